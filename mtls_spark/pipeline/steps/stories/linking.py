"""Step 4b: link threads into stories, or stories into topics, a span of periods at a time.

A span depends on all those before it and on none after it, so a night links only the last one or two.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.engine.seam import Frame, group_starts
from mtls_spark.method.stories.groups import add_up, key_terms, pack_groups, unpack_groups
from mtls_spark.method.stories.kinds import STORY
from mtls_spark.method.stories.levels import link_level
from mtls_spark.method.stories.linking import Linking
from mtls_spark.method.vectors import in_units
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.reuse.shelf import Unit, keyed
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.stories.candidates import JOINED_TERMS, with_candidates
from mtls_spark.store.schemas import schema

_BLOCKS_A_SPAN = 2  # periods are linked in one task until they hold this many blocks' worth of threads
_KEY = pa.struct(schema("term:int weight:int"))
# A group has the id, the day of filing and the content of its first article.
_GROUP = pa.schema([*schema("id filed:date content size:int profile:bytes"), ("keys", pa.list_(_KEY))])
_ARRIVING = pa.schema([*_GROUP, *schema("period:int")])
# Three kinds of row. An `arrival` has its `home`, its `chapter` and that one's odds. A `group` is as the span left it,
# or has the `home` that took it in. A `relation` leads from `id` to `home`.
_LINKED = pa.schema(
    [
        *schema("kind home chapter similarity:int open_until:int one_matter:float no_routine:float relation"),
        *_GROUP,
    ]
)


@dataclass(frozen=True)
class Linked:
    """What a level comes to."""

    arrivals: Frame  # for each owner's `id`: its `home`, `chapter`, `similarity`, and the chapter's `one_matter`
    groups: Frame  # for each home's `id`: its `size`, and its log-odds of being `one_matter` and `no_routine`
    relations: Frame  # `one`, `other`, `relation` and `similarity`, as each span's `key` had them


def link_spans(context: Context, level: str, threads: Dated) -> Linked:
    """`threads` lie by their `period`. Those with the same `owner` arrive as one group, and stay together."""
    shelf, sizes = context.shelf(f"{level}-links", _LINKED, {}), threads.sizes
    units = [
        Unit(span[0], [{"period": period, "size": sizes[period]} for period in span], [(threads, span)])
        for span in _cut(sizes, _BLOCKS_A_SPAN * context.config.clustering.block_size)
    ]
    shelf.fill_in_turn(units, partial(_link_span, context, level))
    return _summed_up(context, shelf.rows())


def _cut(sizes: Mapping[int, int], cap: int) -> list[list[int]]:
    """Cut from the start, so that later periods never move an earlier cut."""
    spans: list[list[int]] = []
    total = cap
    for period in sorted(sizes):
        if (total := total + sizes[period]) > cap:
            spans.append([])
            total = sizes[period]
        spans[-1].append(period)
    return spans


def _summed_up(context: Context, rows: Frame) -> Linked:
    """A group is taken in by another once at most, since the two are then settled."""
    engine = context.engine
    taken = engine.sql("SELECT id, home FROM {rows} WHERE kind = 'group' AND home <> id", rows=rows)
    arrivals = """SELECT a.id, coalesce(t.home, a.home) AS home, chapter, similarity, one_matter
                  FROM {rows} a LEFT JOIN {taken} t ON a.home = t.id WHERE kind = 'arrival'"""
    groups = """SELECT * FROM {rows} g LEFT SEMI JOIN (
                    SELECT id, max(key) AS key FROM {rows} WHERE kind = 'group' GROUP BY id
                ) l ON g.id = l.id AND g.key = l.key WHERE kind = 'group' AND g.home = g.id"""
    relations = """SELECT key, coalesce(a.home, r.id) AS one, coalesce(b.home, r.home) AS other, relation, similarity
                   FROM {rows} r LEFT JOIN {taken} a ON r.id = a.id LEFT JOIN {taken} b ON r.home = b.id
                   WHERE kind = 'relation'"""
    return Linked(*(engine.sql(query, rows=rows, taken=taken) for query in (arrivals, groups, relations)))


def _link_span(context: Context, level: str, earlier: Frame, periods: pa.Table, threads: Frame) -> Frame:
    engine, before, least = context.engine, _summed_up(context, earlier), context.config.stories.min_articles
    span, key = periods["period"].to_pylist(), periods["key"][0].as_py()
    context.progress.counts[f"{level}_periods_linked"] += len(span)
    n_shares = max(engine.partitions, sum(periods["size"].to_pylist()) // context.config.clustering.block_size)
    query = f"SELECT *, abs(xxhash64(owner) % {n_shares}) AS share FROM {{threads}}"
    shares, order = engine.sql(query, threads=threads), ["period", "owner", "filed", "content", "id"]
    arriving = engine.map_groups(shares, ["share"], order, _by_owner, _ARRIVING)
    columns = ", ".join(f"g.{name}" for name in _GROUP.names)
    remembered = engine.sql(
        f"""SELECT {columns}, CAST({span[0]} AS BIGINT) AS period, CAST(NULL AS STRING) AS bound_to, open_until,
                   true AS remembered FROM {{groups}} g""",
        groups=before.groups,
    )
    asking = engine.sql(
        f"""SELECT {columns}, period, a.home AS bound_to, period + 1 AS open_until, false AS remembered
            FROM {{arriving}} g LEFT JOIN {{arrivals}} a ON g.id = a.id
            UNION ALL SELECT * FROM {{remembered}} WHERE open_until >= {span[0]}""",
        arriving=arriving,
        arrivals=before.arrivals,
        remembered=remembered,
    )
    asking = engine.keep(asking)
    query = f"SELECT * FROM {{remembered}} WHERE open_until < {span[0]} AND size >= {least if level == STORY else 1}"
    n_asking = engine.count(asking) if len(span) == 1 else 0  # only one period can be shared among tasks
    members = with_candidates(context, asking, engine.sql(query, remembered=remembered), n_asking)
    order = ["open_until", "filed", "content", "id"]
    return engine.map_groups(members, ["task"], order, partial(_link_task, level, least, key), keyed(_LINKED))


def _by_owner(threads: pa.Table) -> pa.Table:
    starts = group_starts(threads, ["period", "owner"])
    labels = np.repeat(np.arange(len(starts)), np.diff([*starts, threads.num_rows]))
    firsts = threads.take(starts)
    named = {"id": firsts["owner"], **{name: firsts[name] for name in ("period", "filed", "content")}}
    return pa.table(named | _as_columns(add_up(unpack_groups(threads["profile"].to_pylist()), labels)))


def _as_columns(groups: np.ndarray) -> dict[str, pa.Array]:
    keys = key_terms(groups, np.arange(len(groups)), JOINED_TERMS)
    items = pa.StructArray.from_arrays([keys.indices.astype(np.int64), in_units(keys.data) // 100], fields=list(_KEY))
    return {
        "size": pa.array(groups["size"].astype(np.int64)),
        "profile": pa.array(pack_groups(groups), pa.binary()),
        "keys": pa.ListArray.from_arrays(keys.indptr.astype(np.int32), items),
    }


def _link_task(level: str, min_articles: int, key: str, members: pa.Table) -> list[pa.Table]:
    ids, rows = members["id"].combine_chunks(), np.arange(members.num_rows)
    bound_to = pc.index_in(pc.coalesce(members["bound_to"], ids), ids).to_numpy().astype(np.int64)
    period, open_until, remembered = (members[name].to_numpy() for name in ("period", "open_until", "remembered"))
    state = Linking(unpack_groups(members["profile"].to_pylist()), period, open_until, remembered, bound_to)
    found = link_level(state, level, min_articles)

    def table(kind: str, own: np.ndarray, homes: np.ndarray, **columns: object) -> pa.Table:
        columns |= {"id": ids.take(own), "home": ids.take(homes), "key": [key] * len(own), "kind": [kind] * len(own)}
        return pa.table({name: columns.get(name, pa.nulls(len(own))) for name in keyed(_LINKED).names})

    homes = state.homes
    new, taken = rows[~remembered & (bound_to == rows)], rows[remembered & (homes != rows)]
    fed, chapters = rows[found.fed & (homes == rows)], state.chapters[new]
    groups = state.groups[fed]
    kept = {name: members[name].take(fed) for name in ("open_until", "filed", "content")} | _as_columns(groups)
    pairs = homes[np.array(list(found.related), np.int64).reshape(-1, 2).T]
    relations, scores = zip(*found.related.values(), strict=True) if found.related else ((), ())
    of_new = {"similarity": in_units(found.similarity[new]), "one_matter": found.chapter_odds[chapters]}
    return [
        table("arrival", new, homes[new], chapter=ids.take(chapters), **of_new),
        table("group", taken, homes[taken]),
        table("group", fed, fed, one_matter=groups["verdict"][:, 0], no_routine=groups["verdict"][:, 1], **kept),
        table("relation", *pairs, relation=list(relations), similarity=in_units(np.array(scores))),
    ]
