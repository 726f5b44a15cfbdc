"""Handing each story's id on from the run before, by the articles that the two share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.identity import IDENTIFYING, article_identity
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import TIMELINE_IDS
from mtls_spark.text.digest import digest

# Last night's id, tonight's provisional id, and the articles that they share. An id is None where that night did
# not use the articles, and empty where they were in no story.
Overlap = tuple[str | None, str | None, int]


@dataclass(frozen=True)
class Succession:
    """What became of last night's stories, and where tonight's come from."""

    ids: dict[str, str]  # the published id of each provisional one
    born: dict[str, str | None]  # each id that last night lacked, and the story that it split from
    ended: dict[str, str | None]  # each id that tonight lacks, and the story that it merged into
    fed: set[str] = field(default_factory=set)  # the ids of those with an article that last night lacked


def count_overlaps(engine: Engine, before: Frame, tonight: Frame, story: str = "timeline_id") -> list[Overlap]:
    """Count the articles that each pair of stories shares. A corrected article is the same one.

    `story` spells an article's story in SQL.
    """

    def members(articles: Frame) -> Frame:
        query = f"SELECT {', '.join(IDENTIFYING)}, {story} AS timeline_id FROM {{articles}} WHERE status = 'used'"
        return engine.map(engine.sql(query, articles=articles), _identify, schema("article timeline_id"))

    pairs = engine.sql(
        """SELECT a.timeline_id AS old_id, b.timeline_id AS new_id, count(*) AS shared
           FROM {a} a FULL JOIN {b} b ON a.article = b.article GROUP BY a.timeline_id, b.timeline_id""",
        a=members(before),
        b=members(tonight),
    )
    return [(row["old_id"], row["new_id"], row["shared"]) for row in engine.collect(pairs).to_pylist()]


def _identify(articles: pa.Table) -> pa.Table:
    rows = articles.to_pylist()
    return pa.table(
        {"article": list(map(article_identity, rows)), "timeline_id": [r["timeline_id"] or "" for r in rows]}
    )


def hand_on(
    overlaps: Iterable[Overlap],
    old_ids: Iterable[str],
    new_ids: Iterable[str],
    published: Mapping[str, str | None],
    settled: Mapping[str, str] | None = None,
) -> Succession:
    """Pair stories, the largest overlap first, wherever the overlap is at least a third of either one.

    `published` has every id that the folder has ever used. If the ids are `settled`, only their story is told.
    """
    old, new = set(old_ids), set(new_ids)
    old_size: Counter[str | None] = Counter()
    new_size: Counter[str | None] = Counter()
    pairs, fed = [], set()
    for before, after, shared in overlaps:
        old_size[before] += shared
        new_size[after] += shared
        if before is None and after in new:
            fed.add(after)
        if before in old and after in new:
            pairs.append((shared, str(before), str(after)))
    pairs.sort(key=lambda pair: (-pair[0], old_size[pair[1]] + new_size[pair[2]], pair))

    ids = dict(settled or {})
    taken = set(ids.values())
    parents: dict[str, str] = {}
    absorbers: dict[str, str] = {}
    for shared, before, after in pairs:
        went, came = 3 * shared >= old_size[before], 3 * shared >= new_size[after]
        if (went or came) and before not in taken and after not in ids:
            ids[after] = before
            taken.add(before)
        if went:
            absorbers.setdefault(before, after)
        if came:
            parents.setdefault(after, before)

    born = {name: parents.get(after) for after, name in sorted(ids.items()) if name not in old}
    for after in sorted(new - ids.keys()):
        name = after
        if after in old and after not in taken and after not in absorbers:
            ids[after] = after  # the same digest, for a story that has no article of its own to go by
        else:
            # A story that comes back with its first digest has its first id again. No other may have that id.
            while name in old or name in taken or (name != after and name in published):
                name = digest(name, "again")
            ids[after], born[name] = name, parents.get(after)
        taken.add(name)
    ended = {before: ids[absorbers[before]] if before in absorbers else None for before in sorted(old - taken)}
    return Succession(ids, born, ended, {ids[str(after)] for after in fed})


def resolve_ids(published: Mapping[str, str | None], succession: Succession) -> pa.Table:
    """Make the `timeline_ids` table: where each id that was ever published leads tonight."""
    current = {name: succession.ended.get(last, last) if last else None for name, last in published.items()}
    current |= {name: name for name in succession.ids.values()}
    names = sorted(current)
    return pa.table([names, [current[name] for name in names]], schema=TIMELINE_IDS)
