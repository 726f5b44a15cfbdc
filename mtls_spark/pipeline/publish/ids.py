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
    query = f"SELECT {', '.join(IDENTIFYING)}, coalesce({story}, '') AS story FROM {{articles}} WHERE status = 'used'"
    # Nearly all articles meet by their ids. Only the others need their identity.
    unmatched = [f"IF(a.story IS NULL OR b.story IS NULL, coalesce(a.{name}, b.{name}), NULL)" for name in IDENTIFYING]
    counted = engine.sql(
        f"""SELECT old_id, new_id, {", ".join(IDENTIFYING)}, count(*) AS n FROM (
                SELECT a.story AS old_id, b.story AS new_id,
                       {", ".join(f"{value} AS {name}" for value, name in zip(unmatched, IDENTIFYING, strict=True))}
                FROM {{a}} a FULL JOIN {{b}} b ON a.article_id = b.article_id)
            GROUP BY old_id, new_id, {", ".join(IDENTIFYING)}""",
        a=engine.sql(query, articles=before),
        b=engine.sql(query, articles=tonight),
    )
    pairs = engine.sql(
        """SELECT old_id, new_id, sum(n) AS shared
           FROM (SELECT max(old_id) AS old_id, max(new_id) AS new_id, max(n) AS n FROM {named} GROUP BY name)
           GROUP BY old_id, new_id""",
        named=engine.map(counted, _identify, schema("name old_id new_id n:int")),
    )
    return [(row["old_id"], row["new_id"], row["shared"]) for row in engine.collect(pairs).to_pylist()]


def _identify(counted: pa.Table) -> pa.Table:
    """Name a single article by its identity, and a count of matched ones by their two stories."""
    rows = counted.to_pylist()
    names = [article_identity(row) if row["article_id"] else digest(row["old_id"], row["new_id"]) for row in rows]
    return counted.append_column("name", pa.array(names, pa.string()))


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
