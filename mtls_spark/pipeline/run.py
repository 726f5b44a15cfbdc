"""One run, from the inputs to a published commit."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from mtls_spark.config import Config
from mtls_spark.engine.seam import Engine
from mtls_spark.errors import Damaged, MtlsError, explain_full_disk
from mtls_spark.pipeline.draft import Builder, Draft, Outcome, RunContext
from mtls_spark.pipeline.ingest.inputs import list_inputs
from mtls_spark.pipeline.ingest.plan import InputPlan, plan_input
from mtls_spark.pipeline.opening import derive, finished_ledger, open_base
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.predecessor import HANDED_ON, salvage_predecessor
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.takedown import finish_takedowns
from mtls_spark.store.corrections.takedowns import Ledger, read_ledger
from mtls_spark.store.folder import Commit, Folder
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.tables import OF_RUN
from mtls_spark.store.transaction import LostRace, Transaction, mark_finished, was_interrupted
from mtls_spark.store.upkeep import gather_scores, point_latest, retire_runs, since_last_night, sweep
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder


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


def make_night(draft: Draft) -> Outcome:
    """Store the input, and build the tables if anything has changed."""
    before, outdated = draft.before, draft.is_outdated
    if before:
        before.verify(*HANDED_ON)
    if draft.plan.records or outdated:
        draft.store_input(new_settings=not draft.same_method)
    draft.list_files()
    if before and not outdated and not draft.ingested.changed and before.is_intact(*OF_RUN):
        if was_interrupted(before):
            draft.transaction.abandon()
            return Outcome(before, before.read("run").to_pylist()[0], resumed=True)
        return replace(draft.commit(*draft.repeat(before)), unchanged=True)
    written = draft.write(draft.build())
    draft.compact()
    return draft.commit(*written)


def make_edited(draft: Draft) -> Outcome:
    """Leave the records and the segments as they are: a night that is under way builds on them."""
    before = draft.before
    if draft.ledger.pending or not before:
        return make_night(draft)
    before.verify(*HANDED_ON)
    draft.store_input(new_settings=False)
    if before.segments("inputs") and before.is_intact("inputs"):
        draft.transaction.copy_table("inputs", before)  # which files may be deleted is still true
    else:
        draft.list_files()
    return draft.commit(*draft.write(draft.build()), only_edits=True)


def make_repair(draft: Draft) -> Outcome:
    """The tables of the run before may be damaged, and the records are that run's."""
    draft.store_input(new_settings=not draft.same_method)
    draft.list_files()
    built, before = draft.build(), draft.before
    salvaged = salvage_predecessor(draft.segments.engine, before, built, draft.same_method) if before else None
    written = draft.write(built, salvaged)
    draft.compact()
    return draft.commit(*written)


def publish_run(
    context: RunContext,
    folder: Folder,
    base: Commit | None,
    plan: InputPlan,
    make: Callable[[Draft], Outcome] = make_night,
    damaged_runs: Collection[int] = (),
) -> Outcome:
    """Make a run in one transaction, and tidy up. The `damaged_runs` are unpublished once it stands in their place."""
    at_work = context.runtime.at_work_on(folder)
    while True:
        ledger = read_ledger(folder)  # after the commit was read: a takedown that it has applied is never missed
        try:
            with Transaction(at_work, base, digest(plan.fingerprint, *sorted(ledger.asked))) as transaction:
                outcome = make(Draft(context, transaction, plan, ledger))
            break
        except LostRace:
            # Edits leave the records as they were, so the plan still holds, and the next try adopts this one's work.
            recent = since_last_night(folder.commits())
            if make is not make_night or not base or recent[0].number > base.number:
                raise
            base = recent[-1]
            context.progress.on_stage("resume", "an edit was published meanwhile")
    try:
        _tidy(context, outcome.run, ledger, damaged_runs)
    except Damaged as damage:
        damage.consequence = f"Run {outcome.run.run_id} is published, but its clean-up is not finished."
        raise
    except OSError as error:
        cause = explain_full_disk(error, folder.root) or f"{error}. Run again to finish it."
        raise MtlsError(f"Run {outcome.run.run_id} is published, but the clean-up after it failed: {cause}") from error
    return replace(outcome, run=replace(outcome.run, folder=folder))


def _tidy(context: RunContext, published: PublishedRun, ledger: Ledger, damaged_runs: Collection[int]) -> None:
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
            _clear_up(context, published, ledger, damaged_runs)
        raise
    _clear_up(context, published, ledger, damaged_runs)


def _clear_up(context: RunContext, published: PublishedRun, ledger: Ledger, damaged_runs: Collection[int]) -> None:
    folder = published.folder
    oldest = since_last_night(folder.commits(), context.config.run.keep_runs)[0].number
    retire_runs(folder, {*(number for number in folder.numbers() if number < oldest), *damaged_runs})
    sweep(folder)
    folder.delete(f"work/{published.run_id}/frames")
    if ledger.pending:
        context.progress.on_stage("forget", "earlier runs")
        finish_takedowns(context.runtime.engine(folder, f"work/{published.run_id}"), published, ledger)
    gather_scores(folder, folder.numbers()[0])
