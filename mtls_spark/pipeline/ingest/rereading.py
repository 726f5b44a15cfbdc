"""What comes of meeting a stored record again: it may be read better, or its page may have gone back to it.

Misread ones are retired, not deleted: older runs quote them, so `forget` must still be able to find them.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.formats import record_from_mapping
from mtls_spark.pipeline.ingest.inputs import InputFile
from mtls_spark.pipeline.ingest.parse import AMBIGUOUS_DATE, Intake, as_row, without_logins
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.folder import IRREPLACEABLE
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.text.digest import LENGTH

_READ = ("input_id", "url", "source", "title", "published", "fetched", "text", "status", "reason")


def retire_misread(segments: Segments, parsed: Frame, intake: Intake) -> tuple[int, Frame]:
    """Retire what other settings or readers made of the records that have just been read again.

    Return how many, and `parsed` with each new reading in the run of the old one, so that versions keep their order.
    A file with the same name and start may be another night's export. So a record with text makes way only for a
    usable one in its own position: from the very same file, or else with its text and its address.
    """
    engine = segments.engine
    differs = " OR ".join(f"o.{name} IS DISTINCT FROM p.{name}" for name in _READ)
    stale = engine.sql(
        f"""WITH other AS (
                SELECT s.* FROM {{stored}} s LEFT ANTI JOIN {{parsed}} p ON s.article_id = p.article_id
                WHERE s.parsed_with <> '{intake.parsed_with}' AND {_file_of("s")} IN (
                    SELECT {_file_of("p")} FROM {{parsed}} p WHERE status IS NULL AND origin <> '')
            )
            SELECT * FROM other WHERE text IS NULL
            UNION ALL
            SELECT o.* FROM other o LEFT SEMI JOIN {{parsed}} p
                ON {_file_of("o")} = {_file_of("p")} AND o.position = p.position
                AND (p.status IS NULL OR o.status IS NOT NULL) AND ({differs})
                AND ((o.origin = p.origin AND length(o.origin) > {LENGTH})
                     OR (o.text = p.text AND coalesce(o.url = p.url, o.published = p.published, true)))
            WHERE o.text IS NOT NULL""",
        stored=segments.records(),
        parsed=parsed,
    )
    stale = engine.keep(stale)
    run = "coalesce(max(o.run_number) OVER (PARTITION BY p.article_id), p.run_number) AS run_number"
    columns = ", ".join(run if name == "run_number" else f"p.{name}" for name in STORED_RECORDS.names)
    renumbered = engine.sql(
        f"""SELECT {columns} FROM {{parsed}} p LEFT JOIN (
                SELECT {_file_of("s")} AS file, position, max(run_number) AS run_number FROM {{stale}} s
                WHERE status IS NULL GROUP BY 1, 2
            ) o ON {_file_of("p")} = o.file AND p.position = o.position""",
        parsed=parsed,
        stale=stale,
    )
    return _retire(segments, stale), renumbered


def _file_of(alias: str) -> str:
    return f"substr({alias}.origin, 1, {LENGTH})"


def returned_versions(segments: Segments, parsed: Frame, files: Sequence[InputFile], intake: Intake) -> Frame | None:
    """Find the pages without a fetch time that these files show to have gone back to an earlier text.

    Such a record is stored already, so it gets a new id, under which it is the newest version. It shows nothing where
    it stands as it always did, or where the newest text comes after it in its file, or in another of these.
    """
    engine = segments.engine
    page = "coalesce(url, concat(input_id, '/', coalesce(source, ''), '/', CAST(published AS STRING)))"
    paged = f"SELECT *, {page} AS page, lpad(position, 200, ' ') AS place FROM {{rows}} WHERE status IS NULL"
    stored = engine.sql(paged, rows=segments.records())
    names = engine.table(pa.table({"file": pa.array([file.shown for file in files], pa.string())}))
    tonight = engine.sql(f"{paged} AND file IN (SELECT file FROM {{names}})", rows=parsed, names=names)
    outdated = engine.sql(
        f"""WITH latest AS (
                SELECT article_id, page, file, run_number,
                       rank() OVER (PARTITION BY page ORDER BY run_number DESC) AS age
                FROM {{stored}} WHERE page IN (SELECT page FROM {{tonight}} WHERE fetched IS NULL))
            SELECT t.article_id, t.page, t.file, t.place, l.article_id AS newest
            FROM {{tonight}} t JOIN {{stored}} s ON t.article_id = s.article_id
            JOIN latest l ON t.page = l.page AND l.age = 1
            WHERE t.fetched IS NULL AND l.run_number > s.run_number
              AND ({_file_of("t")} <> {_file_of("s")} OR t.place <> s.place OR l.file = t.file)""",
        tonight=tonight,
        stored=stored,
    )
    if not engine.count(outdated := engine.keep(outdated)):
        return None
    renamed = f"substr(sha2(concat(article_id, '@{intake.run_number}'), 256), 1, {LENGTH})"
    return engine.sql(
        f"""WITH followed AS (
                SELECT o.file, o.place FROM {{outdated}} o JOIN {{stored}} s ON o.newest = s.article_id
                JOIN {{tonight}} t ON s.page = t.page AND s.text = t.text WHERE t.file <> o.file OR t.place >= o.place)
            SELECT {renamed} AS article_id, {", ".join(STORED_RECORDS.names[1:])} FROM {{tonight}} t
            LEFT SEMI JOIN {{outdated}} o ON t.article_id = o.article_id AND t.file = o.file AND t.place = o.place
            LEFT ANTI JOIN followed f ON t.file = f.file AND t.place = f.place""",
        tonight=tonight,
        stored=stored,
        outdated=outdated,
    )


def clear_logins(segments: Segments) -> None:
    """Take out of the stored addresses the secrets that a folder of format 1 or 2 may hold."""
    engine = segments.engine
    for kind in filter(segments.transaction.segments, IRREPLACEABLE):
        addresses = engine.sql("SELECT url, input_id FROM {records}", records=segments.records(kind))
        if engine.count(engine.map(addresses, _with_logins, schema("url"))):
            cleared = engine.map(segments.records(kind), without_logins, STORED_RECORDS)
            segments.replace(segments.transaction.segments(kind), cleared)


def _with_logins(addresses: pa.Table) -> pa.Table:
    return addresses[:0] if without_logins(addresses).equals(addresses) else addresses[:1]


def settle_ambiguous_dates(segments: Segments, intake: Intake) -> int:
    """Date by `input.date_order` the records that were rejected for want of it. Return how many.

    Their reason quotes the date as it was written, so their files are not needed.
    """
    engine = segments.engine
    query = f"SELECT * FROM {{stored}} WHERE status = 'rejected' AND reason LIKE '{AMBIGUOUS_DATE}%'"
    ambiguous = engine.sql(query, stored=segments.records())
    if count := _retire(segments, ambiguous):
        others = ", ".join(STORED_RECORDS.names)
        dated = engine.sql(
            f"""SELECT {others} FROM (
                    SELECT d.*, row_number() OVER (PARTITION BY d.article_id ORDER BY run_number, file, position) AS nth
                    FROM {{dated}} d LEFT ANTI JOIN {{stored}} s ON d.article_id = s.article_id
                ) WHERE nth = 1""",
            dated=engine.map(ambiguous, partial(_dated, intake), STORED_RECORDS),
            stored=segments.records(),
        )
        segments.transaction.add(segments.write("records", dated))
    return count


def _retire(segments: Segments, stale: Frame) -> int:
    engine, transaction = segments.engine, segments.transaction
    if count := engine.count(stale):
        retired = segments.write("retired", stale, files=1)
        transaction.add(retired)
        query = "SELECT s.* FROM {stored} s LEFT ANTI JOIN {stale} t ON s.article_id = t.article_id"
        rest = engine.sql(query, stored=segments.records(), stale=segments.frame([retired]))
        segments.replace(transaction.segments("records"), rest)
    return count


def _dated(intake: Intake, records: pa.Table) -> Iterator[pa.Table]:
    config = InputConfig(date_order=intake.config.date_order, max_record_mb=intake.config.max_record_mb)
    rows = []
    for old in records.to_pylist():
        written = old["reason"].removeprefix(AMBIGUOUS_DATE).rpartition(";")[0].strip()
        fields = {name: old[name] for name in ("url", "source", "title", "text", "fetched") if old[name] is not None}
        record = record_from_mapping(fields | {"id": old["input_id"], "published": written}, config, old["position"])
        kept = {"run_number": old["run_number"], "parsed_with": intake.parsed_with}
        rows.append(as_row(record, old["file"], old["origin"]) | kept)
    yield intake.admit(pa.Table.from_pylist(rows, STORED_RECORDS))
