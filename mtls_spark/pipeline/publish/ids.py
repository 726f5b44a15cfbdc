"""Handing each story's id on from the run before, by the articles that the two share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.identity import IDENTIFYING, article_identity
from mtls_spark.method.stories.kinds import TOPIC
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import TIMELINE_IDS
from mtls_spark.text.digest import digest

_DESCRIBING = (*IDENTIFYING, "title")
# Last night's id, tonight's provisional id, and the articles that they share. An id is None where that night did
# not use the articles, and empty where they were in no story.
Overlap = tuple[str | None, str | None, int]
Levels = Mapping[str, str | None]  # a night's timelines, each with its topic. A topic is its own


@dataclass(frozen=True)
class Succession:
    """What became of last night's stories, and where tonight's come from."""

    ids: dict[str, str]  # the published id of each provisional one
    born: dict[str, str | None]  # each id that last night lacked, and the story that it split from
    ended: dict[str, str | None]  # each id that tonight lacks, and the story that it merged into
    fed: set[str] = field(default_factory=set)  # the ids of those with an article that last night lacked


def count_overlaps(engine: Engine, before: Frame, tonight: Frame, story: str = "timeline_id") -> list[Overlap]:
    """Count the articles that each pair of stories shares. A corrected article is the same one. So is one whose address
    or id is read otherwise tonight, if no other has its title and date.

    `story` spells an article's story in SQL.
    """
    columns = ", ".join(_DESCRIBING)
    query = f"SELECT {columns}, coalesce({story}, '') AS story FROM {{articles}} WHERE status = 'used'"
    # Nearly all articles meet by their ids. Only the others need their identity.
    unmatched = (f"IF(a.story IS NULL OR b.story IS NULL, coalesce(a.{c}, b.{c}), NULL) AS {c}" for c in _DESCRIBING)
    counted = engine.sql(
        f"""SELECT old_id, new_id, {columns}, count(*) AS n FROM (
                SELECT a.story AS old_id, b.story AS new_id, {", ".join(unmatched)}
                FROM {{a}} a FULL JOIN {{b}} b ON a.article_id = b.article_id)
            GROUP BY old_id, new_id, {columns}""",
        a=engine.sql(query, articles=before),
        b=engine.sql(query, articles=tonight),
    )
    paired = "max(old_id) AS old_id, max(new_id) AS new_id, max(n) AS n"
    pairs = engine.sql(
        f"""WITH by_name AS (SELECT name, max(heading) AS heading, {paired} FROM {{named}} GROUP BY name),
            renamed AS (
                SELECT *, IF(count(old_id) OVER w = 1 AND count(new_id) OVER w = 1, heading, name) AS last_name
                FROM by_name WINDOW w AS (PARTITION BY heading)
            )
            SELECT old_id, new_id, sum(n) AS shared FROM (SELECT {paired} FROM renamed GROUP BY last_name)
            GROUP BY old_id, new_id""",
        named=engine.map(counted, _identify, schema("name heading old_id new_id n:int")),
    )
    return [(row["old_id"], row["new_id"], row["shared"]) for row in engine.collect(pairs).to_pylist()]


def _identify(counted: pa.Table) -> pa.Table:
    """Name a single article by its identity, and a count of matched ones by their two stories."""
    rows = counted.to_pylist()
    for row in rows:
        row["name"] = article_identity(row) if row["article_id"] else digest(row["old_id"], row["new_id"])
        row["heading"] = digest(row["title"], row["published"]) if row["title"] else row["name"]
    return pa.Table.from_pylist(rows)


def hand_on(
    overlaps: Iterable[Overlap],
    old_ids: Levels,
    new_ids: Levels,
    published: Mapping[str, str | None],
    settled: Mapping[str, str] | None = None,
) -> Succession:
    """Pair timelines, the most alike first, wherever their overlap is at least a third of either one. A story and a
    topic are paired only if they are mostly the same.

    `published` has every id that the folder has ever used. If the ids are `settled`, only their story is told.
    """
    old, new = set(old_ids), set(new_ids)
    old_size: Counter[str | None] = Counter()
    new_size: Counter[str | None] = Counter()
    common: Counter[tuple[str, str]] = Counter()
    fed: set[str] = set()
    for before, after, shared in overlaps:
        olds, news = _with_topic(before, old_ids), _with_topic(after, new_ids)
        old_size.update(dict.fromkeys(olds, shared))
        new_size.update(dict.fromkeys(news, shared))
        common.update(dict.fromkeys(product(olds, news), shared))
        fed.update(news if before is None else ())
    alike = {(before, after): 2 * n / (old_size[before] + new_size[after]) for (before, after), n in common.items()}

    ids = dict(settled or {})
    taken = set(ids.values())
    parents: dict[str, str] = {}
    absorbers: dict[str, str] = {}
    # A new topic may hold little more than an old story, so a pair on one level comes first.
    level = {(before, after): (old_ids[before] == before) == (new_ids[after] == after) for before, after in alike}
    for before, after in sorted(alike, key=lambda pair: (-alike[pair] * (1 + level[pair]), pair)):
        went, came = (3 * common[before, after] >= size for size in (old_size[before], new_size[after]))
        carries_on = (went or came) if level[before, after] else alike[before, after] > 0.5
        if carries_on and before not in taken and after not in ids:
            ids[after] = before
            taken.add(before)
        if went:
            absorbers.setdefault(before, after)
        if came and level[before, after]:
            parents.setdefault(after, before)
    # However its articles were scattered, an id leads to where most of them are, or else to its topic.
    for (before, after), _ in sorted(common.items(), key=lambda item: (-item[1], new_size[item[0][1]], item)):
        absorbers.setdefault(before, after)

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
    heirs = {before: ids[after] for before, after in absorbers.items()} | {name: name for name in taken}
    ended = {before: heirs.get(before) or heirs.get(old_ids[before] or "") for before in sorted(old - taken)}
    return Succession(ids, born, ended, {ids[after] for after in fed})


def _with_topic(timeline: str | None, levels: Levels) -> set[str]:
    return {name for name in (timeline, levels.get(timeline or "")) if name and name in levels}


def levels_of(timelines: pa.Table) -> dict[str, str | None]:
    rows = timelines.select(["timeline_id", "kind", "parent_id"]).to_pylist()
    return {row["timeline_id"]: row["timeline_id"] if row["kind"] == TOPIC else row["parent_id"] for row in rows}


def resolve_ids(published: Mapping[str, str | None], succession: Succession) -> pa.Table:
    """Make the `timeline_ids` table: where each id that was ever published leads tonight."""
    current = {name: succession.ended.get(last, last) if last else None for name, last in published.items()}
    current |= {name: name for name in succession.ids.values()}
    names = sorted(current)
    return pa.table([names, [current[name] for name in names]], schema=TIMELINE_IDS)
