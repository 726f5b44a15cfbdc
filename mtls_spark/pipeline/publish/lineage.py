"""Lasting ids under edits. They are handed on among the method's own stories, as if nobody had edited those.

So the id of a hidden or a merged story lives on unseen, and is there again when the edit is undone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.edits import Effect
from mtls_spark.pipeline.publish.ids import Succession, count_overlaps, hand_on, levels_of, resolve_ids
from mtls_spark.pipeline.publish.predecessor import Predecessor
from mtls_spark.store.tables import TIMELINE_IDS

_UNEDITED = "coalesce(unedited_timeline_id, timeline_id)"


@dataclass(frozen=True)
class Lineage:
    """The fields of `Commit` that the next run's ids and changes follow from."""

    story_ids: list[tuple[str, str]]
    edits: list[Effect]
    unedited_ids: list[tuple[str, str | None]]
    unedited_topics: list[tuple[str, str | None]]


def trace_lineage(
    engine: Engine, before: Predecessor, built: Mapping[str, Frame], timelines: pa.Table
) -> tuple[Lineage, Succession, pa.Table]:
    """Settle the ids of the `timelines` that are shown. Return also what readers see become of last night's, and the
    `timeline_ids` table."""
    published = _as_mapping(before.timeline_ids)
    old, shown = levels_of(before.timelines), levels_of(timelines)
    overlaps = [] if before.articles is None else count_overlaps(engine, before.articles, built["articles"])
    if not before.edits and "effects" not in built:
        seen = hand_on(overlaps, old, shown, published)
        return Lineage(_differing(seen.ids), [], [], []), seen, resolve_ids(published, seen)

    effects = [Effect(**row) for row in engine.collect(built["effects"]).to_pylist()] if "effects" in built else []
    went_to, split_from = _moves(engine, built)
    rows = engine.collect(built["unedited_topics"]).to_pylist() if "unedited_topics" in built else []
    topics = dict.fromkeys(went_to) | {row["timeline_id"]: row["topic_id"] for row in rows}
    went_to |= {row["topic_id"]: row["shown"] if row["shown"] in shown else None for row in rows}
    split_from = {story: found for story, found in split_from.items() if story not in topics}
    known, old_topics = published | dict(before.unedited_ids), old | dict(before.unedited_topics)
    unedited = hand_on(
        [] if before.articles is None else count_overlaps(engine, before.articles, built["articles"], _UNEDITED),
        {
            name: old_topics.get(name)
            for name, current in ({name: name for name in old} | known).items()
            if name == current
        },
        {name: topics.get(name, shown.get(name)) for name in {*shown, *went_to} - split_from.keys()},
        known,
    )
    ids = unedited.ids | {story: story for story in split_from}
    seen = hand_on(overlaps, old, shown, published, {story: ids[story] for story in shown})

    but_for_edits = _as_mapping(resolve_ids(known, unedited))
    but_for_edits |= {story: ids[parent] for story, parent in split_from.items()}
    leads_to = {ids[story]: ids.get(other or "") for story, other in went_to.items()}
    leads_to |= {name: name for name in seen.ids.values()}
    current = {name: leads_to.get(name) or leads_to.get(last or "") for name, last in sorted(but_for_edits.items())}
    lineage = Lineage(
        _differing(ids),
        [replace(one, stories=[ids[story] for story in one.stories if story in ids]) for one in effects],
        [(name, but_for_edits[name]) for name in current if current[name] != but_for_edits[name]],
        sorted((ids[name], ids.get(topic or "")) for name, topic in topics.items() if name in ids),
    )
    return lineage, seen, pa.table([list(current), list(current.values())], schema=TIMELINE_IDS)


def _moves(engine: Engine, built: Mapping[str, Frame]) -> tuple[dict[str, str | None], dict[str, str]]:
    """Find where most of each edited story's articles are shown, and where most of each split-off one's come from."""
    if "unedited" not in built:
        return {}, {}
    query = """SELECT u.timeline_id AS found, a.timeline_id AS shown, count(*) AS n
               FROM {unedited} u JOIN {articles} a ON u.article_id = a.article_id
               WHERE u.timeline_id <> '' GROUP BY 1, 2"""
    rows = engine.collect(engine.sql(query, unedited=built["unedited"], articles=built["articles"])).to_pylist()
    went_to: dict[str, str | None] = {}
    came_from: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: (-row["n"], row["found"], row["shown"] or "")):
        went_to.setdefault(row["found"], row["shown"])
        came_from.setdefault(row["shown"], row["found"])
    return went_to, {story: found for story, found in came_from.items() if story and story not in went_to}


def _as_mapping(timeline_ids: pa.Table) -> dict[str, str | None]:
    return {row["timeline_id"]: row["current_id"] for row in timeline_ids.to_pylist()}


def _differing(ids: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted((given, kept) for given, kept in ids.items() if given != kept)
