"""Mending an output folder: bookkeeping from its spares, and all else from the records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mtls_spark.engine.seam import Engine
from mtls_spark.errors import Damaged, MtlsError
from mtls_spark.pipeline.check.inspection import Inspection, inspect_folder, sound_record
from mtls_spark.pipeline.check.salvage import guess_commit, with_sound_records
from mtls_spark.pipeline.draft import Builder, Outcome, RunContext
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.remembered import settings_of
from mtls_spark.pipeline.run import make_repair, publish_run
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store.corrections.takedowns import read_ledger
from mtls_spark.store.folder import FORMAT_VERSION, MARKER, SPARES, Commit, Folder
from mtls_spark.store.integrity import last_published, without_corrections
from mtls_spark.store.transaction import mark_finished
from mtls_spark.store.upkeep import gather_scores, retire_runs, sweep
from mtls_spark.text.encoder import Encoder


@dataclass(frozen=True)
class Repaired:
    """`outcome` is the run that rebuilt the tables, if one was needed."""

    actions: list[str]
    outcome: Outcome | None = None


def repair(
    found: Inspection,
    *,
    accept_loss: bool = False,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "auto",
    progress: Progress | None = None,
) -> Repaired:
    """Rebuild all that the records allow. Damaged records are refused, unless their loss is accepted."""
    folder = found.folder
    actions = list(_mend_bookkeeping(folder, found.bookkeeping))
    if actions:
        found = inspect_folder(folder.root)
    base, lost_records = found.commits[-1] if found.commits else None, found.records
    if unrecorded := last_published(folder, base.number if base else 0):
        base, lost_records = guess_commit(folder, base, unrecorded)
        actions.append(f"Gathered the records of run {unrecorded}, whose commit record is lost.")
    if lost_records and not accept_loss:
        raise MtlsError(
            f"{lost_records[0].root}/{lost_records[0].path} {lost_records[0].problem}, and nothing can rebuild records."
            " Restore them from a backup. Or add --accept-loss to go on without the damaged files: their records"
            " then come back from the input files that you still have."
        )
    if found.corrections and not accept_loss:
        raise MtlsError(
            f"{folder.path(found.corrections[0].path)} is lost with its spare. Restore it from a backup. Or add"
            " --accept-loss, and then give the command that made it again."
        )
    for damage in found.scores:
        folder.delete(damage.path)
        actions.append(f"Deleted {damage.path}. `mtls evaluate` scores a kept run again.")
    if base is None:
        return Repaired(actions)

    # The runs before a loss quote records that no takedown could find any more.
    damaged_runs = frozenset(folder.numbers() if lost_records else found.runs)
    outcome = None
    base = without_corrections(base, found.corrections)
    if unrecorded or found.corrections or found.caches or base.number in damaged_runs or read_ledger(folder).pending:
        base = with_sound_records(folder, base) if unrecorded or lost_records else _without(base, found.caches)
        config = settings_of(base)
        with Runtime(config, engine, encoder, engine_name=engine_name, local=folder.files.local) as runtime:
            context = RunContext(config, runtime, progress or Progress(), builder)
            plan = InputPlan(arrivals=0, incremental=base.incremental)
            outcome = publish_run(context, folder, base, plan, make_repair, damaged_runs)
        mark_finished(outcome.run)
    else:
        retire_runs(folder, damaged_runs)
        sweep(folder)
        gather_scores(folder, folder.numbers()[0])
    actions += [f"Gave up {damage.path}. Run `mtls run` to read the input again." for damage in lost_records]
    actions += [f"Gave up {damage.path}. Give the command that made it again." for damage in found.corrections]
    actions += [f"Removed run {number}, which could not be read in full." for number in sorted(damaged_runs)]
    return Repaired(actions, outcome)


def _mend_bookkeeping(folder: Folder, damage: list[Damaged]) -> Iterator[str]:
    for path in dict.fromkeys(one.path for one in damage):
        twin = path.removeprefix(f"{SPARES}/") if path.startswith(SPARES) else f"{SPARES}/{path}"
        record = {"format_version": FORMAT_VERSION} if path == MARKER else sound_record(folder, twin)
        if record is None and path.startswith("takedowns/") and not path.endswith(".done.json"):
            raise MtlsError(
                f"The takedown {folder.path(path)} is lost or damaged, and has no sound spare. Restore it from a"
                " backup. Or delete it and its spare, repair with --accept-loss, and give its `mtls forget` again."
            )
        if record is None and path.startswith("edits/"):
            raise MtlsError(
                f"The edit {folder.path(path)} is lost or damaged, and has no sound spare. Restore it from a backup."
                " Or delete it and its spare, and give its `mtls edit` command again."
            )
        if record is None and not folder.exists(path):
            continue
        folder.delete(path)
        if record is not None:
            folder.write_sealed(path, record)
        yield f"Restored {path}." if record is not None else f"Deleted {path}, which has no sound copy."


def _without(commit: Commit, damage: list[Damaged]) -> Commit:
    places = {place for one in damage for place in (one.path, one.path.rpartition("/")[0])}
    return replace(commit, segments=[segment for segment in commit.segments if segment.path not in places])
