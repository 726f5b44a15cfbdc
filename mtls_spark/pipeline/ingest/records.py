"""Adding tonight's records to those that are stored, each once."""

from dataclasses import asdict, dataclass, field, replace

import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.delivery import MANIFEST, Delivery
from mtls_spark.pipeline.ingest.parse import WHOLE_FILE, Intake
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.attempt import Attempt
from mtls_spark.store.folder import Segment
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.text.digest import LENGTH

_FAULTY = f"""status = 'rejected'
    AND (position = '{WHOLE_FILE}' OR reason LIKE 'truncated file%' OR reason LIKE 'damaged file%')"""


@dataclass(frozen=True)
class Ingested:
    """The counts of tonight's input. `retired` records were stored before, and read otherwise tonight."""

    read: int = 0
    new: int = 0
    retired: int = 0
    faults: dict[str, str] = field(default_factory=dict)  # the reason, by file
    unread: list[str] = field(default_factory=list)  # files to try again


def ingest(segments: Segments, delivery: Delivery, intake: Intake) -> Ingested:
    """Parse what tonight brings, refuse it if too much is malformed, and list what is new among the records."""
    if delivery.records is None:
        return Ingested()
    engine, base = segments.engine, segments.attempt.base
    noted = segments.finished_before("parsed")
    parsed = Segment(**noted) if noted else segments.write("records", delivery.records(engine, intake))
    tonight = segments.frame([parsed], STORED_RECORDS)

    counts = engine.collect(
        engine.sql(
            f"""SELECT count(*) AS n_read, count(DISTINCT t.article_id) AS n_distinct, count(s.article_id) AS n_known,
                       count(IF(status = 'rejected' AND parsed, 1, NULL)) AS n_rejected,
                       count(IF({_FAULTY} AND parsed, 1, NULL)) AS n_faulty,
                       count(IF({_FAULTY} AND origin IS NULL, 1, NULL)) AS n_unread,
                       count(IF(status IS NULL OR status = 'forgotten', 1, NULL)) AS n_usable
                FROM (SELECT *, run_number = {intake.run_number} AS parsed FROM {{tonight}}) t
                LEFT JOIN (SELECT article_id FROM {{stored}}) s ON t.article_id = s.article_id""",
            tonight=tonight,
            stored=segments.records(),
        )
    ).to_pylist()[0]
    if not counts["n_unread"]:  # or a retry would not see that the file can be read now
        segments.attempt.note("parsed", asdict(parsed))
    first = not segments.of("records")
    _check_usable(engine, tonight, counts, intake.config, first or not delivery.files_skipped)
    result = Ingested(read=counts["n_read"], new=counts["n_read"])
    if counts["n_faulty"]:
        result = _with_faults(result, engine, tonight, intake)
    if base and set(base.parsed_with) - {intake.parsed_with}:
        result = replace(result, retired=_retire_misread(segments, tonight, intake))

    if counts["n_known"] or counts["n_distinct"] < counts["n_read"]:
        fresh = _first_sightings(engine, tonight, segments.records())
        parsed = segments.write("records", fresh)
        result = replace(result, new=engine.count(segments.frame([parsed], STORED_RECORDS)))
    if result.new:
        segments.listed.append(parsed)
    return result


def with_manifest(attempt: Attempt, listed: list[Segment], delivery: Delivery, ingested: Ingested) -> list[Segment]:
    """Return the segments with a manifest that knows tonight's files, but for those that could not be read."""
    if not delivery.states:
        return listed
    manifest = delivery.manifest | dict(delivery.states.values())
    for name in ingested.unread:
        del manifest[delivery.states[name][0]]
    path = attempt.new_path("files")
    attempt.folder.write_table(path, pa.table([list(manifest), list(manifest.values())], schema=MANIFEST))
    return [*(segment for segment in listed if segment.kind != "files"), attempt.seal("files", "", path)]


def _check_usable(engine: Engine, tonight: Frame, counts: dict[str, int], config: InputConfig, whole: bool) -> None:
    """`whole` is false where most of the input was read before: one bad file among it must not stop every night."""
    read, rejected = counts["n_read"], counts["n_rejected"]
    if rejected and not counts["n_usable"] and whole:
        problem, remedy = f"None of the {read:,} records can be used" if read > 1 else "The input cannot be used", ""
    elif rejected > config.max_malformed and rejected > config.max_malformed_share * read:
        problem = f"{rejected:,} of {read:,} records are malformed"
        remedy = "\nMend the input, or raise input.max_malformed_share or input.max_malformed."
    else:
        return
    query = """SELECT reason, count(*) AS n, min(file) AS file FROM {tonight} WHERE status = 'rejected'
               GROUP BY reason ORDER BY n DESC, reason LIMIT 1"""
    top = engine.collect(engine.sql(query, tonight=tonight)).to_pylist()[0]
    place = f" in {top['file']}" if top["file"] else ""
    cause = f"{top['reason']} ({top['n']:,}{', as' if place and top['n'] > 1 else ''}{place})"
    raise UsageError(f"{problem}, so nothing was published. The commonest cause: {cause}.{remedy}")


def _with_faults(result: Ingested, engine: Engine, tonight: Frame, intake: Intake) -> Ingested:
    query = f"""SELECT file, max(reason) AS reason, count(origin) < count(*) AS unread FROM {{tonight}}
                WHERE {_FAULTY} AND run_number = {intake.run_number} GROUP BY file"""
    rows = engine.collect(engine.sql(query, tonight=tonight)).sort_by("file").to_pylist()
    faults = {row["file"]: row["reason"] for row in rows}
    return replace(result, faults=faults, unread=[row["file"] for row in rows if row["unread"]])


def _first_sightings(engine: Engine, tonight: Frame, stored: Frame) -> Frame:
    """Keep one of equal records. Equal rejects are numbered instead, so that each has a row with its position."""
    others = ", ".join(STORED_RECORDS.names[1:])
    return engine.sql(
        f"""WITH numbered AS (
                SELECT *, row_number() OVER (PARTITION BY article_id ORDER BY run_number, file, position) AS nth
                FROM {{tonight}}
            ), named AS (
                SELECT IF(nth = 1, article_id, substr(sha2(concat(article_id, CAST(nth AS STRING)), 256), 1, {LENGTH}))
                    AS article_id, {others}
                FROM numbered WHERE nth = 1 OR (status = 'rejected' AND position <> '{WHOLE_FILE}')
            )
            SELECT n.* FROM named n LEFT ANTI JOIN {{stored}} s ON n.article_id = s.article_id""",
        tonight=tonight,
        stored=stored,
    )


def _retire_misread(segments: Segments, tonight: Frame, intake: Intake) -> int:
    """Set aside what other input settings made of the files that have just been read again.

    The records are kept apart, not deleted: older runs quote them, so `forget` must still be able to find them.
    """
    engine, stored = segments.engine, segments.records()
    query = f"""SELECT s.* FROM {{stored}} s LEFT ANTI JOIN {{tonight}} t ON s.article_id = t.article_id
                WHERE s.parsed_with <> '{intake.parsed_with}'
                  AND s.origin IN (SELECT origin FROM {{tonight}} WHERE status IS NULL AND origin <> '')"""
    stale = engine.sql(query, stored=stored, tonight=tonight)
    count = engine.count(stale)
    if count:
        retired = segments.write("retired", stale, files=1)
        segments.listed.append(retired)
        query = "SELECT s.* FROM {stored} s LEFT ANTI JOIN {stale} t ON s.article_id = t.article_id"
        rest = engine.sql(query, stored=stored, stale=segments.frame([retired], STORED_RECORDS))
        segments.replace(segments.of("records"), rest)
    return count
