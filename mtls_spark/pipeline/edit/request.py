"""Making or undoing an edit: store it first, and then publish a run that shows it."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from mtls_spark.engine.seam import Engine
from mtls_spark.errors import Damaged, UsageError
from mtls_spark.method.edits import Edit
from mtls_spark.pipeline.draft import Builder, Outcome, RunContext
from mtls_spark.pipeline.edit.commands import at_place
from mtls_spark.pipeline.edit.drafts import draft
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.opening import existing_folder
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.remembered import settings_of
from mtls_spark.pipeline.run import make_edited, publish_run
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store.corrections.edits import Undoing, read_edits, record_edit, record_undoing
from mtls_spark.store.integrity import find_lost_corrections, without_corrections
from mtls_spark.store.reader import PublishedRun, open_run
from mtls_spark.store.transaction import LostRace, mark_finished
from mtls_spark.text.encoder import Encoder


def make_edit(output: str, kind: str, arguments: Sequence[str], who: str) -> Edit:
    """Check an edit against the newest run, and store it. Any later run shows it."""
    return make_edits(output, {"": [kind, *arguments]}, who)[0]


def make_edits(output: str, asked: Mapping[str, Sequence[str]], who: str) -> list[Edit]:
    """Check some edits, and store all or none. Each has the words of its command, under the place where it stood."""
    run = open_run(output)
    if not run.commit.incremental or run.baseline:
        maker = "`mtls baseline`" if run.commit.incremental else "build_timelines"
        raise UsageError(f"{output} was made by {maker}, which takes no edits. Give a folder that `mtls run` made.")
    log, drafts = read_edits(run.folder), []
    blank = Edit(kind="", arguments=[], who=who, when=_now())
    if len(asked) > 1:
        blank = replace(blank, batch=uuid.uuid4().hex, batch_size=len(asked))
    for place, (kind, *arguments) in asked.items():
        with at_place(place):
            drafts.append(draft(run, log, replace(blank, kind=kind, arguments=arguments)))
    return [record_edit(run.folder, edit) for edit in drafts]


def undo_edit(output: str, number: int, who: str) -> None:
    """Store that an edit is undone. Undoing it again changes nothing."""
    folder = existing_folder(output)
    if number not in read_edits(folder).edits:
        raise UsageError(f"{output} has no edit {number}. `mtls edit {output} list` gives their numbers.")
    record_undoing(folder, number, Undoing(who, _now()))


def publish_edits(
    output: str,
    *,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "auto",
    progress: Progress | None = None,
) -> Outcome | None:
    """Publish the stored records under the last run's settings, with the edits. Return None if a run shows them."""
    while not read_edits((newest := open_run(output)).folder).is_shown_by(newest.commit):
        folder, config = newest.folder, settings_of(newest.commit)
        try:
            with Runtime(config, engine, encoder, engine_name=engine_name, local=folder.files.local) as runtime:
                context = RunContext(config, runtime, progress or Progress(), builder)
                base = without_corrections(newest.commit, lost_edits(newest))
                outcome = publish_run(context, folder, base, InputPlan(arrivals=0), make_edited)
        except LostRace:
            continue  # a night was quicker, which may have begun before the edit was made
        mark_finished(outcome.run)
        return outcome
    return None


def lost_edits(run: PublishedRun) -> list[Damaged]:
    """List the edits that are gone with their spares. The next edit gives them up: it is how they are made again."""
    return [one for one in find_lost_corrections(run.folder, run.commit) if one.path.startswith("edits/")]


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
