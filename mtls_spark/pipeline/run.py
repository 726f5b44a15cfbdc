"""One run, from the inputs to a published commit."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from mtls_spark.config import Config, as_json, shaping
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import Damaged, MtlsError, explain_full_disk
from mtls_spark.method.edits import Edit
from mtls_spark.pipeline.health import judge_night
from mtls_spark.pipeline.ingest.inputs import list_inputs
from mtls_spark.pipeline.ingest.parse import Intake
from mtls_spark.pipeline.ingest.plan import InputPlan, parsing_digest, plan_input
from mtls_spark.pipeline.ingest.records import Ingested, account_for_files, ingest
from mtls_spark.pipeline.opening import derive, finished_ledger, open_base
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.counts import Totals, count_articles, repeat_totals, write_run_table
from mtls_spark.pipeline.publish.lineage import Lineage
from mtls_spark.pipeline.publish.predecessor import HANDED_ON, read_predecessor, salvage_predecessor
from mtls_spark.pipeline.publish.tables import repeat_tables, write_tables
from mtls_spark.pipeline.remembered import told
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.segments import Segments
from mtls_spark.pipeline.takedown import erase_from_edits, finish_takedowns, resolve_pending
from mtls_spark.store.corrections.edits import read_edits
from mtls_spark.store.corrections.takedowns import Ledger, read_ledger
from mtls_spark.store.folder import Commit, Folder, Night
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import cache_version
from mtls_spark.store.schemas import RECORDS
from mtls_spark.store.scrub import nameless
from mtls_spark.store.tables import OF_RUN
from mtls_spark.store.transaction import LostRace, Transaction, mark_finished, was_interrupted
from mtls_spark.store.upkeep import gather_scores, point_latest, retire_runs, since_last_night, sweep
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder

# As `pipeline.steps.build.build`.
Builder = Callable[[Engine, Cache, Frame, Config, Encoder, Progress, Sequence[Edit]], Mapping[str, Frame]]


@dataclass(frozen=True)
class RunContext:
    """How a run is made."""

    config: Config
    runtime: Runtime
    progress: Progress = field(default_factory=Progress)
    builder: Builder | None = None
    started: datetime = field(default_factory=partial(datetime.now, UTC))
    repairing: bool = False  # the tables of the run before may be damaged, and the records are that run's
    damaged_runs: frozenset[int] = frozenset()  # to unpublish, once this one stands in their place
    editing: bool = False  # it is made to show edits


@dataclass(frozen=True)
class Outcome:
    """What a run did. `summary` is its row of the `run` table."""

    run: PublishedRun
    summary: dict[str, Any]
    faults: dict[str, str] = field(default_factory=dict)  # truncated or unreadable files, with the reason
    causes: list[tuple[str, int]] = field(default_factory=list)  # why tonight's records were set aside
    ahead: list[dict[str, Any]] = field(default_factory=list)  # the first few articles dated ahead of the crawl
    rebuilt: list[str] = field(default_factory=list)  # damaged files of caches, whose rows were computed again
    unchanged: bool = False  # there was nothing new, so the tables are those of the run before
    resumed: bool = False  # nothing was published: an interrupted run had been, and only its clean-up was left


def run(
    inputs: Sequence[str],
    output: str,
    config: Config,
    *,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "auto",
    progress: Progress | None = None,
    on_published: Callable[[PublishedRun], None] = lambda run: None,
) -> Outcome:
    """Add the inputs to an output folder, and publish a run. By default it is 2SAPS, with the configured model."""
    started = datetime.now(UTC)
    folder = Folder.at(str(output))
    base = open_base(folder, config, incremental=True)
    listed = list_inputs(inputs, folder)
    for other in listed.runs:
        finished_ledger(other)
    plan = plan_input(listed, folder, base, config.input)
    stored = sum(segment.size for segment in base.segments if segment.kind == "records") if base else 0
    data_bytes = max(stored, sum(file.size for file in listed.files))
    local = all(one.files.local for one in (folder, *(other.folder for other in listed.runs)))
    local = local and all(file.local for file in listed.files)
    with Runtime(config, engine, encoder, engine_name=engine_name, local=local, data_bytes=data_bytes) as runtime:
        runtime.encoder()
        folder.claim()
        for other in listed.runs:
            derive(folder, other)
        outcome = publish_run(RunContext(config, runtime, progress or Progress(), builder, started), folder, base, plan)
        on_published(outcome.run)
    mark_finished(outcome.run)
    return outcome


def publish_run(context: RunContext, folder: Folder, base: Commit | None, plan: InputPlan) -> Outcome:
    """Store the input, build the tables, commit, and tidy up. With an empty plan, this republishes what is stored."""
    while True:
        ledger = read_ledger(folder)  # after the commit was read: a takedown that it has applied is never missed
        try:
            with Transaction(folder, base, digest(plan.fingerprint, *sorted(ledger.asked))) as transaction:
                outcome = _make_run(context, transaction, plan, ledger)
            break
        except LostRace:
            # Edits leave the records as they were, so the plan still holds, and the next try adopts this one's work.
            recent = since_last_night(folder.commits())
            if context.editing or context.repairing or not base or recent[0].number > base.number:
                raise
            base = recent[-1]
            context.progress.on_stage("resume", "an edit was published meanwhile")
    try:
        _tidy(context, outcome.run, ledger)
    except Damaged as damage:
        damage.consequence = f"Run {outcome.run.run_id} is published, but its clean-up is not finished."
        raise
    except OSError as error:
        cause = explain_full_disk(error, folder.root) or f"{error}. Run again to finish it."
        raise MtlsError(f"Run {outcome.run.run_id} is published, but the clean-up after it failed: {cause}") from error
    return outcome


def _make_run(context: RunContext, transaction: Transaction, plan: InputPlan, ledger: Ledger) -> Outcome:
    config, progress, base, before = context.config, context.progress, transaction.base, transaction.before
    if before and plan.incremental and not context.repairing:
        before.verify(*HANDED_ON)
    config_digest = _config_digest(context)
    same_config = base is not None and base.config_digest == config_digest
    outdated = not same_config or bool(ledger.pending or transaction.damaged_caches or context.repairing)
    log = read_edits(transaction.folder)
    outdated = outdated or not (base and log.is_shown_by(base))
    only_edits = context.editing and not ledger.pending
    arrivals = base.arrivals if base and plan.incremental else 0

    segments, ingested = None, Ingested()
    if plan.records or outdated:
        segments = _start_engine(context, transaction)
        with progress.stage("read", f"{len(plan.to_read):,} file(s)" if plan.to_read else "stored records"):
            if plan.records and not plan.incremental:
                transaction.remove(transaction.segments("records"))
            blocklist = resolve_pending(segments, ledger)
            stamps = {digest(file.path): file.stamp for file in plan.to_read}
            intake = Intake(config.input, parsing_digest(config.input), arrivals + 1, blocklist, stamps)
            ingested = ingest(segments, plan, intake, new_settings=not (same_config or only_edits))
            if ledger.asked and any(edit.text for edit in log.edits.values()):
                erase_from_edits(segments)
                log = read_edits(transaction.folder)
    if before and only_edits and before.segments("inputs") and before.is_intact("inputs"):
        transaction.copy_table("inputs", before)  # which files may be deleted is still true
        counts = {}
    else:
        counts = account_for_files(transaction, plan, ingested, config.run.strict, bool(ledger.pending))

    unchanged = False
    if before and plan.incremental and not outdated and not ingested.changed and before.is_intact(*OF_RUN):
        if was_interrupted(before):
            transaction.abandon()
            return Outcome(before, before.read("run").to_pylist()[0], resumed=True)
        repeat_tables(transaction, before)
        last = before.commit
        lineage = Lineage(last.story_ids, last.edits, last.unedited_ids, last.unedited_topics)
        unchanged, totals = True, repeat_totals(before)
    else:
        segments = segments or _start_engine(context, transaction)
        lineage, totals = _build_tables(context, segments, plan, log.in_force, arrivals, same_config)
        with progress.stage("compact"):
            if ledger.pending:
                # The kept runs share `texts`, so `scrub` edits it in place. Without all records, it cannot.
                segments.purge(spare=("texts",) if plan.incremental else ())
            elif not only_edits:  # a night that is under way builds on the segments as they are
                if not same_config:
                    segments.drop_unread_caches()
                segments.compact()

    progress.counts.update(ingested.counts | totals.counts)
    if lapsed := sum(effect.lapsed is not None for effect in lineage.edits):
        progress.counts["edits_lapsed"] = lapsed
    nights, alerts = _health(
        context, transaction, plan, ledger, segments if ingested.new > ingested.replacing else None
    )
    described = {"settings": as_json(config), "model": context.runtime.encoder().name, "alerts": alerts}
    summary = write_run_table(transaction, context.started, described | counts | totals.columns, progress)
    if base is None:
        gather_scores(transaction.folder, transaction.number)
    parsed_with = {*(base.parsed_with if base else ()), *([parsing_digest(config.input)] if ingested.read else ())}
    published = transaction.commit(
        settings=as_json(config),
        told=told(config),
        nights=nights,
        # The next night must still do what new code asks of the records and the caches.
        config_digest=config_digest if same_config or not only_edits else "",
        **vars(lineage),
        only_edits=only_edits,
        arrivals=arrivals + plan.arrivals,
        parsed_with=sorted(parsed_with),
        incremental=plan.incremental,
    )
    rebuilt = [damage.path for damage in transaction.damaged_caches]
    return Outcome(published, summary, ingested.faults, totals.causes, totals.ahead, rebuilt, unchanged)


def _health(
    context: RunContext, transaction: Transaction, plan: InputPlan, ledger: Ledger, segments: Segments | None
) -> tuple[list[Night], list[str]]:
    """Judge a night on a crawl. Any other run hands on the last one's alerts. `segments` is None if nothing is new."""
    base, before = transaction.base, transaction.before
    nights = base.nights if base else []
    standing = (before.read("run", ["alerts"])["alerts"][0].as_py() or []) if before and before.is_intact("run") else []
    standing = nameless(standing) if ledger.pending else standing
    if not plan.of_crawl:
        return nights, standing
    tonight = Night(context.started.timestamp(), (base.arrivals if base else 0) + 1)
    return judge_night(nights, tonight, (segments.engine, segments.records()) if segments else None, standing)


def _start_engine(context: RunContext, transaction: Transaction) -> Segments:
    with context.progress.stage("start", "DuckDB" if context.runtime.engine_name == "duckdb" else "Spark"):
        return Segments(context.runtime.engine(transaction.folder, transaction.work), transaction)


def _build_tables(
    context: RunContext, segments: Segments, plan: InputPlan, edits: list[Edit], arrivals: int, same_config: bool
) -> tuple[Lineage, Totals]:
    """Run the method and write its tables."""
    from mtls_spark.pipeline.steps.build import build

    engine, transaction, progress = segments.engine, segments.transaction, context.progress
    records = segments.frame(transaction.segments("records"), RECORDS)
    builder: Builder = context.builder or build
    built = builder(engine, segments, records, context.config, context.runtime.encoder(), progress, edits)
    with progress.stage("publish", "tables"):
        before = transaction.before if plan.incremental else None
        if before and context.repairing:
            predecessor = salvage_predecessor(engine, before, built, same_config)
        else:
            predecessor = read_predecessor(engine, before)
        lineage, sizes = write_tables(engine, transaction, built, predecessor)
        totals = count_articles(engine, transaction, records, arrivals)
    return lineage, replace(totals, columns=totals.columns | sizes)


def _tidy(context: RunContext, published: PublishedRun, ledger: Ledger) -> None:
    """Each step can be done again, so whatever a crash leaves undone here, the next run does."""
    folder, database = published.folder, context.config.run.catalog_database
    folder.make_spares()
    try:
        point_latest(folder)
        if database:
            from mtls_spark.pipeline.views import register_in_catalog

            register_in_catalog(context.runtime.spark(), published, database)
    except (OSError, MtlsError):
        if ledger.pending:  # nothing may keep a takedown from being finished
            _clear_up(context, published, ledger)
        raise
    _clear_up(context, published, ledger)


def _clear_up(context: RunContext, published: PublishedRun, ledger: Ledger) -> None:
    folder = published.folder
    oldest = since_last_night(folder.commits(), context.config.run.keep_runs)[0].number
    retire_runs(folder, {*(number for number in folder.numbers() if number < oldest), *context.damaged_runs})
    sweep(folder)
    folder.delete(f"work/{published.run_id}/frames")
    if ledger.pending:
        context.progress.on_stage("forget", "earlier runs")
        finish_takedowns(context.runtime.engine(folder, f"work/{published.run_id}"), published, ledger)
    gather_scores(folder, folder.numbers()[0])


def _config_digest(context: RunContext) -> str:
    """Digest all that shapes the tables but the records. Nothing is known of another builder, so it never repeats."""
    return cache_version(
        context.runtime.encoder().fingerprint, shaping(context.config), context.builder and uuid.uuid4()
    )
