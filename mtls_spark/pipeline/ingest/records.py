"""Adding tonight's records to those that are stored, each once."""

from dataclasses import asdict, dataclass, field, replace

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.inputs import InputFile
from mtls_spark.pipeline.ingest.manifest import (
    CUT_OFF,
    FAULT_OF_FILE,
    FileReading,
    Manifest,
    after_takedown,
    assess_files,
    inputs_table,
    read_manifest,
    require_all_stored,
    write_manifest,
)
from mtls_spark.pipeline.ingest.parse import WHOLE_FILE, Intake
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.ingest.rereading import clear_logins, retire_misread, returned_versions, settle_ambiguous_dates
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.folder import Segment
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.store.transaction import Transaction
from mtls_spark.text.digest import LENGTH, digest


@dataclass(frozen=True)
class Ingested:
    """What came of tonight's input."""

    read: int = 0
    new: int = 0
    retired: int = 0  # records that were stored before, and read otherwise tonight
    replacing: int = 0  # those of the new ones that stand in their place
    redated: int = 0  # records whose ambiguous date the settings now settle
    files: Manifest = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # the reason, by file

    @property
    def changed(self) -> bool:
        return bool(self.new or self.retired or self.redated)

    @property
    def counts(self) -> dict[str, int]:
        return {name: n for name, n in (("records_retired", self.retired), ("records_redated", self.redated)) if n}


def ingest(segments: Segments, plan: InputPlan, intake: Intake, new_settings: bool) -> Ingested:
    """Add the plan's new records to the transaction, and mend the stored ones that can now be read better."""
    if new_settings:
        clear_logins(segments)
    result = _store_input(segments, plan, intake) if plan.records else Ingested()
    takes_over = len(plan.states) > len(plan.to_read)
    if intake.config.date_order != "auto" and (new_settings or takes_over):
        result = replace(result, redated=settle_ambiguous_dates(segments, intake))
    return result


def account_for_files(
    transaction: Transaction, plan: InputPlan, ingested: Ingested, strict: bool, taking_down: bool
) -> dict[str, int]:
    """Write the manifest and the `inputs` table. Return the input's columns of the `run` table."""
    manifest = after_takedown(read_manifest(transaction.folder, transaction.base)) if taking_down else plan.manifest
    manifest = {**manifest, **{path: FileReading(state) for path, state in plan.states.items()}, **ingested.files}
    inputs = inputs_table(plan.files, manifest, ingested.files)
    if strict:
        require_all_stored(inputs)
    if plan.states or taking_down:
        write_manifest(transaction, manifest)
    transaction.write_table("inputs", inputs)
    return {
        "files_read": len(plan.to_read),
        "files_skipped": len(plan.files) - len(plan.to_read),
        "files_faulty": len(ingested.faults),
        "files_cut_off": sum(_is_newly_cut_off(file, plan, ingested) for file in plan.to_read),
        "files_not_stored": inputs["safe_to_delete"].to_pylist().count(False),
        "records_read": ingested.read,
        "records_repeated": ingested.read - ingested.new + ingested.replacing,
    }


def _is_newly_cut_off(file: InputFile, plan: InputPlan, ingested: Ingested) -> bool:
    before, now = (readings.get(digest(file.path)) for readings in (plan.manifest, ingested.files))
    met = before and now and before.reason == now.reason and before.stamp in (None, now.stamp)
    return not met and ingested.faults.get(file.shown, "").startswith(CUT_OFF)


def _store_input(segments: Segments, plan: InputPlan, intake: Intake) -> Ingested:
    """Parse what tonight brings, refuse it if too much is malformed, and keep what is new."""
    assert plan.records is not None
    engine, transaction = segments.engine, segments.transaction
    stored = segments.records()
    noted = map(Segment.from_json, transaction.noted_by_others("parsed", same_input=True))
    parsed = next(filter(transaction.is_intact, noted), None) or segments.write("records", plan.records(engine, intake))
    tonight = segments.frame([parsed])

    counts = engine.collect(
        engine.sql(
            f"""SELECT count(*) AS n_read, count(DISTINCT t.article_id) AS n_distinct, count(s.article_id) AS n_known,
                       count(IF(status = 'rejected' AND parsed, 1, NULL)) AS n_rejected,
                       count(IF({FAULT_OF_FILE} AND origin IS NULL, 1, NULL)) AS n_unread,
                       count(IF(status IS NULL OR status = 'forgotten', 1, NULL)) AS n_usable
                FROM (SELECT *, run_number = {intake.run_number} AS parsed FROM {{tonight}}) t
                LEFT JOIN (SELECT article_id FROM {{stored}}) s ON t.article_id = s.article_id""",
            tonight=tonight,
            stored=stored,
        )
    ).to_pylist()[0]
    if not counts["n_unread"]:  # or a retry would not see that the file can be read now
        transaction.note("parsed", asdict(parsed))
    whole = not transaction.segments("records") or len(plan.to_read) == len(plan.files)
    _check_usable(engine, tonight, counts, intake.config, whole)
    result = Ingested(read=counts["n_read"], new=counts["n_read"])
    own = engine.sql(f"SELECT * FROM {{tonight}} WHERE run_number = {intake.run_number}", tonight=tonight)
    if plan.to_read:
        files, faults = assess_files(engine, own, plan.to_read, plan.states)
        result = replace(result, files=files, faults=faults)
    returned = (
        returned_versions(segments, own, plan.rewritten, intake) if counts["n_known"] and plan.rewritten else None
    )
    read_before = not plan.manifest or any(path in plan.manifest for path in plan.states)
    retired, renumbered = 0, tonight
    if transaction.base and read_before and set(transaction.base.parsed_with) - {intake.parsed_with}:
        retired, renumbered = retire_misread(segments, tonight, intake)
    if retired or counts["n_known"] or counts["n_distinct"] < counts["n_read"]:
        if returned is not None:
            renumbered = engine.sql("SELECT * FROM {a} UNION ALL SELECT * FROM {b}", a=renumbered, b=returned)
        parsed = segments.write("records", _first_sightings(engine, renumbered, segments.records()))
        stored = segments.frame([parsed])
        query = f"SELECT 1 AS one FROM {{stored}} WHERE run_number < {intake.run_number}"
        replacing = engine.count(engine.sql(query, stored=stored)) if retired else 0
        result = replace(result, new=engine.count(stored), retired=retired, replacing=replacing)
    if result.new:
        transaction.add(parsed)
    return result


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
