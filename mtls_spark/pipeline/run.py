"""One run, from the inputs to a published commit."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from mtls_spark.config import Config, as_json
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.pipeline.forget.takedown import forgotten_ids, resolve_pending
from mtls_spark.pipeline.ingest.delivery import Delivery, parsing_digest, plan_delivery
from mtls_spark.pipeline.ingest.inputs import list_inputs
from mtls_spark.pipeline.ingest.parse import Intake
from mtls_spark.pipeline.ingest.records import Ingested, ingest, with_manifest
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.tables import count_statuses, repeat_tables, write_run_table, write_tables
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.attempt import Attempt, journal_path
from mtls_spark.store.folder import Commit, Folder, Segment
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import code_digest
from mtls_spark.store.schemas import RECORDS
from mtls_spark.store.scrub import scrub
from mtls_spark.store.tables import TEXTS
from mtls_spark.store.takedowns import Ledger, inherit, read_ledger, record_done
from mtls_spark.store.upkeep import gather_scores, point_latest, retire_runs, sweep
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder

Builder = Callable[..., Mapping[str, Frame]]  # as `pipeline.steps.build.build`


@dataclass(frozen=True)
class Outcome:
    """What a run did. `summary` is its row of the `run` table."""

    run: PublishedRun
    summary: dict[str, Any]
    faults: dict[str, str] = field(default_factory=dict)  # truncated or unreadable files, with the reason
    causes: list[tuple[str, int]] = field(default_factory=list)  # why tonight's records were set aside
    unchanged: bool = False  # there was nothing new, so the tables are those of the run before
    resumed: bool = False  # nothing was published: an interrupted run had been, and only its clean-up was left


@dataclass(frozen=True)
class Night:
    """What the stages of a run share."""

    attempt: Attempt
    config: Config
    runtime: Runtime
    builder: Builder | None
    progress: Progress
    delivery: Delivery
    started: datetime

    @property
    def before(self) -> PublishedRun | None:
        return PublishedRun(self.attempt.folder, self.attempt.base) if self.attempt.base else None


def run(
    inputs: Sequence[str],
    output: str,
    config: Config,
    *,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "spark",
    progress: Progress | None = None,
    on_published: Callable[[PublishedRun], None] = lambda run: None,
) -> Outcome:
    """Add the inputs to an output folder, and publish a run. The defaults are 2SAPS, the configured model and Spark."""
    started = datetime.now(UTC)
    folder = Folder.at(str(output))
    base = open_base(folder, config, remembers=True)
    listed = list_inputs(inputs, folder)
    ledgers = [_finished_ledger(other) for other in listed.runs]
    delivery = plan_delivery(listed, folder, base, config.input)
    stored = sum(segment.size for segment in base.segments if segment.kind == "records") if base else 0
    data_bytes = max(stored, sum(file.size for file in listed.files))
    with Runtime(config, engine, encoder, data_bytes=data_bytes, engine_name=engine_name) as runtime:
        runtime.encoder()
        folder.claim()
        for ledger in ledgers:
            inherit(folder, ledger)
        night = Night(Attempt(folder, base), config, runtime, builder, progress or Progress(), delivery, started)
        outcome = publish_night(night)
        on_published(outcome.run)
    close_night(outcome.run)
    return outcome


def publish_night(night: Night) -> Outcome:
    """Make the next run, publish it, and tidy up."""
    attempt = night.attempt
    ledger = read_ledger(attempt.folder)  # after the commit was read: a takedown that it has applied is never missed
    with attempt.guarded():
        outcome = _make(night, ledger)
        if not outcome.resumed:
            attempt.publish(outcome.run.commit)
    try:
        _tidy(night, outcome.run, ledger)
    except OSError as error:
        raise MtlsError(
            f"Run {outcome.run.run_id} is published, but the clean-up after it failed: {error}. Run again to finish it."
        ) from error
    return outcome


def close_night(published: PublishedRun) -> None:
    """Say that the run has ended well. Until then a retry finishes it, and does not hide its changes behind another."""
    published.folder.delete(f"work/{published.run_id}")


def open_base(folder: Folder, config: Config, remembers: bool) -> Commit | None:
    """Return the commit to build on, and refuse to mix a replay or a query with a folder's own stories."""
    if folder.files.local and ":" in folder.root and set(folder.root) & set("\\*?[]{}"):
        raise UsageError(f"Spark cannot read a path with both a colon and a glob character: {folder.root}. Rename it.")
    base = folder.newest() if folder.is_ours() else None
    if base is None:
        return None
    if base.remembers != remembers:
        maker = "`mtls run`" if base.remembers else "build_timelines"
        raise UsageError(f"{folder.root} was made by {maker}, which keeps its records otherwise. Give another folder.")
    theirs, ours = json.loads(base.settings)["scope"], config.scope
    moves_on = ours.as_of >= theirs["as_of"] if theirs["as_of"] else not ours.as_of
    if remembers and (theirs["query"] != ours.query or not moves_on):
        raise UsageError(
            f"{folder.root} holds {_scope(theirs)}, and this run is for {_scope(asdict(ours))}."
            f" Give it an --output of its own, with {folder.root} as its INPUT to use the records stored there."
        )
    return base


def _scope(scope: Mapping[str, Any]) -> str:
    stories = f"the stories of the query {scope['query']!r}" if scope["query"] else "all stories"
    return f"{stories} as of {scope['as_of'] or 'now'}"


def _finished_ledger(other: PublishedRun) -> Ledger:
    ledger = read_ledger(other.folder)
    if ledger.pending:
        root = other.folder.root
        raise UsageError(f"{root} has an unfinished takedown. Finish it first, with `mtls forget {root}`.")
    return ledger


def _make(night: Night, ledger: Ledger) -> Outcome:
    attempt, config, progress, delivery, base = (
        night.attempt,
        night.config,
        night.progress,
        night.delivery,
        night.attempt.base,
    )
    settled = bool(base and base.recipe == _recipe(night) and not ledger.pending)
    if base and settled and delivery.records is None:
        return _repeat(night, base.segments, Ingested())

    with progress.stage("start", "Spark"):
        engine = night.runtime.engine(attempt.folder, attempt.work)
    segments = Segments(engine, attempt, digest(delivery.fingerprint, *sorted(ledger.asked)))
    if delivery.records and not delivery.remembers:
        segments.listed = [segment for segment in segments.listed if segment.kind != "records"]
    with progress.stage("read", f"{delivery.files_read:,} file(s)" if delivery.files_read else "stored records"):
        blocklist = resolve_pending(engine, night.before, segments, ledger)
        intake = Intake(config.input, parsing_digest(config.input), _arrivals(night) + 1, blocklist)
        ingested = ingest(segments, delivery, intake)
    if settled and delivery.remembers and not ingested.new and not ingested.retired:
        return _repeat(night, segments.listed, ingested)

    records = segments.frame(segments.of("records"), RECORDS)
    built = _builder(night)(engine, segments, records, config, night.runtime.encoder(), progress)
    with progress.stage("publish", "tables"):
        totals = write_tables(engine, attempt, built, night.before if delivery.remembers else None)
        counts, causes = count_statuses(engine, attempt, records, _arrivals(night))
    with progress.stage("compact"):
        segments.purge() if ledger.pending else segments.compact()
    return replace(_outcome(night, segments.listed, ingested, totals | counts), causes=causes)


def _repeat(night: Night, listed: list[Segment], ingested: Ingested) -> Outcome:
    before = night.before
    assert before is not None
    if before.folder.exists(journal_path(before.run_id)):
        night.attempt.abandon()
        return Outcome(before, before.read("run").to_pylist()[0], resumed=True)
    night.attempt.note("unchanged", True)
    return replace(_outcome(night, listed, ingested, repeat_tables(night.attempt, before)), unchanged=True)


def _outcome(night: Night, listed: list[Segment], ingested: Ingested, counts: Mapping[str, Any]) -> Outcome:
    """Write the last small tables, and draw up the commit."""
    attempt, delivery, base = night.attempt, night.delivery, night.attempt.base
    listed = with_manifest(attempt, listed, delivery, ingested)
    if not any(segment.kind == "texts" for segment in listed):  # an empty table is still a readable one
        path = attempt.new_path("texts")
        attempt.folder.write_table(path, TEXTS.empty_table())
        listed = [*listed, attempt.seal("texts", "", path)]
    if base is None:
        gather_scores(attempt.folder, attempt.number)
    if ingested.retired:
        night.progress.counts["records_retired"] = ingested.retired
    values = {
        "settings": as_json(night.config),
        "model": night.runtime.encoder().name,
        "files_read": delivery.files_read,
        "files_skipped": delivery.files_skipped,
        "files_faulty": len(ingested.faults),
        "records_read": ingested.read,
        "records_repeated": ingested.read - ingested.new,
        **counts,
    }
    summary = write_run_table(attempt, night.started, values, night.progress)
    parsed_with = {*(base.parsed_with if base else ()), *[parsing_digest(night.config.input)] * bool(ingested.read)}
    commit = Commit(
        number=attempt.number,
        run_id=attempt.run_id,
        texts=[segment.path for segment in listed if segment.kind == "texts"],
        segments=listed,
        settings=as_json(night.config),
        recipe=_recipe(night),
        ancestors=attempt.ancestors,
        arrivals=_arrivals(night) + delivery.arrivals,
        parsed_with=sorted(parsed_with),
        remembers=delivery.remembers,
    )
    return Outcome(PublishedRun(attempt.folder, commit), summary, ingested.faults)


def _tidy(night: Night, published: PublishedRun, ledger: Ledger) -> None:
    """Each step can be done again, so whatever a crash leaves undone here, the next run does."""
    folder, database = published.folder, night.config.run.catalog_database
    point_latest(folder)
    if database:
        from mtls_spark.pipeline.views import register_in_catalog

        register_in_catalog(night.runtime.spark(), published, database)
    retire_runs(folder, night.config.run.keep_runs)
    sweep(folder)
    gather_scores(folder, folder.numbers()[0])
    folder.delete(f"work/{published.run_id}/frames")
    if ledger.pending:
        night.progress.on_stage("forget", "earlier runs")
        scrub(published, forgotten_ids(night.runtime.engine(folder, night.attempt.work), published))
        record_done(folder, ledger.pending)


def _arrivals(night: Night) -> int:
    return night.attempt.base.arrivals if night.attempt.base and night.delivery.remembers else 0


def _builder(night: Night) -> Builder:
    from mtls_spark.pipeline.steps.build import build

    return night.builder or build


def _recipe(night: Night) -> str:
    """Digest all that shapes the tables but the records. Nothing is known of another builder, so it never repeats."""
    shaping = {name: section for name, section in asdict(night.config).items() if name != "run"}
    method = uuid.uuid4() if night.builder else code_digest()
    return digest(method, night.runtime.encoder().fingerprint, json.dumps(shaping, sort_keys=True))
