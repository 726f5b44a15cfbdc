"""The `changes` table. Applied to last night's entries, by timeline, date and position, it gives tonight's."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.method.edits import Effect
from mtls_spark.pipeline.publish.ids import Succession
from mtls_spark.store.tables import CHANGES

_SLOT = ["timeline_id", "date", "position"]
_RECENT_DAYS = 7  # before last night's newest article


def made_or_undone(before: Sequence[Effect], tonight: Sequence[Effect]) -> list[Effect]:
    """List the effects of the edits that apply in only one of two runs."""
    old, new = ({one.number: one for one in effects if not one.lapsed} for effects in (before, tonight))
    return [(old | new)[number] for number in sorted(old.keys() ^ new.keys())]


def list_changes(
    succession: Succession, before: dict[str, pa.Table], tonight: dict[str, pa.Table], edits: Sequence[Effect] = ()
) -> pa.Table:
    """Compare two runs' `timelines` and `entries`, both with their published ids. `edits` came or went between them."""
    edited = {story for effect in edits for story in effect.stories}
    renamed = {story for effect in edits if effect.kind == "rename" for story in effect.stories}
    rows = pa.concat_tables(
        [
            _story_changes(succession, before["timelines"], tonight["timelines"], renamed),
            _entry_changes(before["entries"], tonight["entries"]),
        ]
    )
    causes = _causes(rows, succession, before["timelines"], edited)
    rows = rows.set_column(rows.column_names.index("cause"), "cause", causes)
    return rows.sort_by([(column, "ascending") for column in _SLOT])


def _causes(changes: pa.Table, succession: Succession, before: pa.Table, edited: set[str]) -> pa.Array:
    """News is a new story, or a new entry on a recent date, in a story that has taken a new article. The other changes
    of an `edited` story are the edit's, and in the rest the method has thought again."""
    newest = pc.max(before["last_published"]).as_py()

    def cause(row: dict) -> str:
        recent = row["change"] == "added" and (newest is None or (newest - row["date"]).days <= _RECENT_DAYS)
        by_edit = row["timeline_id"] in edited or row["other_timeline_id"] in edited
        if row["timeline_id"] in succession.fed and (recent or (row["change"] == "new" and not by_edit)):
            return "news"
        return "edit" if by_edit else "revision" if before.num_rows else "news"

    rows = changes.select(["timeline_id", "other_timeline_id", "change", "date"]).to_pylist()
    return pa.array(list(map(cause, rows)), pa.string())


def _story_changes(succession: Succession, before: pa.Table, tonight: pa.Table, renamed: set[str]) -> pa.Table:
    old, new = (
        dict(zip(*t.select(["timeline_id", "headline"]).to_pydict().values(), strict=True)) for t in (before, tonight)
    )
    born = [
        {"timeline_id": name, "change": "split" if other else "new", "other_timeline_id": other, "new_text": new[name]}
        for name, other in succession.born.items()
    ]
    ended = [
        {
            "timeline_id": name,
            "change": "merged" if other else "gone",
            "other_timeline_id": other,
            "old_text": old[name],
        }
        for name, other in succession.ended.items()
    ]
    named = [
        {"timeline_id": name, "change": "renamed", "old_text": old[name], "new_text": new[name]}
        for name in sorted(renamed & old.keys() & new.keys())
    ]
    return pa.Table.from_pylist(born + ended + named, CHANGES)


def _entry_changes(before: pa.Table, tonight: pa.Table) -> pa.Table:
    columns = [*_SLOT, "sentence_id", "text", "article_id"]
    old = before.select(columns).rename_columns([*_SLOT, "old_sentence_id", "old_text", "old_article_id"])
    new = tonight.select(columns).rename_columns([*_SLOT, "sentence_id", "new_text", "article_id"])
    slots = old.join(new, _SLOT, join_type="full outer", use_threads=False)
    same = pc.and_(
        pc.equal(slots["old_sentence_id"], slots["sentence_id"]), pc.equal(slots["old_text"], slots["new_text"])
    )
    slots = slots.filter(pc.invert(pc.fill_null(same, False)))
    removed_or_reworded = pc.if_else(pc.is_null(slots["new_text"]), "removed", "reworded")
    values = {name: slots[name] for name in slots.column_names} | {
        "change": pc.if_else(pc.is_null(slots["old_text"]), "added", removed_or_reworded),
        "other_timeline_id": pa.nulls(slots.num_rows, pa.string()),
        "cause": pa.nulls(slots.num_rows, pa.string()),
        "sentence_id": pc.coalesce(slots["sentence_id"], slots["old_sentence_id"]),
    }
    return pa.table([values[name] for name in CHANGES.names], schema=CHANGES)
