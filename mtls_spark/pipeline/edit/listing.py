"""How each of a folder's edits stands in a run."""

from dataclasses import dataclass

from mtls_spark.method.edits import Edit
from mtls_spark.store.corrections.edits import read_edits
from mtls_spark.store.reader import PublishedRun


@dataclass(frozen=True)
class Standing:
    """`about` is what the run shows of an edit's subject: its story's name, or its sentence."""

    edit: Edit
    state: str
    about: str | None


def list_edits(run: PublishedRun) -> list[Standing]:
    log, effects = read_edits(run.folder), {effect.number: effect for effect in run.commit.edits}
    words = {row["timeline_id"]: row["name"] for row in run.read("timelines", ["timeline_id", "name"]).to_pylist()}
    if sentences := [name for effect in effects.values() for name in effect.sentences]:
        rows = run.rows_with("sentences", "sentence_id", sentences).to_pylist()
        words |= {row["sentence_id"]: row["text"] for row in rows}
    listed = []
    for number, edit in log.edits.items():
        effect, undoing = effects.get(number), log.undone.get(number)
        if undoing:
            state = f"undone by {undoing.who} at {undoing.when}" + (", and waiting for a run" if effect else "")
        elif not log.is_whole(edit):
            state = "not applied: its file was not stored in full"
        elif effect is None:
            state = "waiting for a run"
        else:
            state = f"no longer applies: {effect.lapsed}" if effect.lapsed else "applied"
        subjects = effect.sentences or effect.stories if effect else []
        about = edit.text if edit.kind == "rename" else words.get(subjects[0]) if subjects else None
        listed.append(Standing(edit, state, about))
    return listed
