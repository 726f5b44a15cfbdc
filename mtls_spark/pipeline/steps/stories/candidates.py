"""Choosing what a linking task holds: the open groups, and the few settled ones that each of them could join.

All groups are found by a join on their key terms, so a story is remembered however long it has been silent.
"""

from mtls_spark.engine.seam import Frame
from mtls_spark.method.stories.pairs import NEIGHBOURS
from mtls_spark.pipeline.steps.context import Context

JOINED_TERMS = 10  # of a group, whose weights are in thousandths of a unit vector
_TELLING = 80_000  # the least product of a term's two weights. Slighter ones are most of the join, and seldom decide
_HOLDERS = 30  # a term leads to so many groups at most: those in which it weighs most, the larger before the smaller
_BLOCKS_A_TASK = 20  # linking holds nothing for each pair, so a task takes this many blocks' worth of open groups
_DOUBLINGS = 3  # a group is in the task of the one that lies 2 ** 3 steps along the chain of nearest neighbours


def with_candidates(context: Context, asking: Frame, settled: Frame, n_asking: int) -> Frame:
    """Return the rows of `asking`, and those of `settled` that are wanted, with the first `period` that wants each.

    Both have the same columns. Each row also gets its `task`.
    """
    engine, cap = context.engine, _BLOCKS_A_TASK * context.config.clustering.block_size
    wanted = engine.sql(
        f"""SELECT other AS id, min(period) AS period FROM (
                SELECT other, period FROM {{near}} WHERE nth <= {NEIGHBOURS}
                UNION ALL SELECT bound_to, period FROM {{asking}}
            ) GROUP BY other""",
        near=_nearest(context, asking, settled, f"a.weight * h.weight >= {_TELLING}"),
        asking=asking,
    )
    columns = "id, bound_to, open_until, remembered, filed, content, size, profile, keys"
    members = engine.sql(
        f"""SELECT period, {columns} FROM {{asking}}
            UNION ALL SELECT w.period, {columns} FROM {{settled}} s JOIN {{wanted}} w USING (id)""",
        asking=asking,
        settled=settled,
        wanted=wanted,
    )
    if n_asking <= cap:
        return engine.sql("SELECT *, '' AS task FROM {members}", members=members)
    return _shared_out(context, engine.keep(members), -(-2 * n_asking // cap), cap)


def _nearest(context: Context, asking: Frame, others: Frame, chosen: str) -> Frame:
    """Number, for each group of `asking`, the `chosen` others that share a key term with it, the nearest first."""
    each = "SELECT id, period, open_until, size, content, item.* FROM (SELECT *, explode(keys) AS item FROM {{{}}})"
    return context.engine.sql(
        f"""WITH asked AS ({each.format("asking")}), held AS (
                SELECT *, row_number() OVER (PARTITION BY term ORDER BY weight * weight * size DESC, content, id) AS n
                FROM ({each.format("others")}) o LEFT SEMI JOIN asked a ON o.term = a.term
            ), scored AS (
                SELECT a.id, a.period, h.id AS other, h.content, sum(a.weight * h.weight) AS score
                FROM asked a JOIN held h ON a.term = h.term WHERE n <= {_HOLDERS} AND {chosen}
                GROUP BY a.id, a.period, h.id, h.content
            )
            SELECT id, period, other,
                   row_number() OVER (PARTITION BY id, period ORDER BY score DESC, content, other) AS nth
            FROM scored""",
        asking=asking,
        others=others,
    )


def _shared_out(context: Context, members: Frame, n_tasks: int, cap: int) -> Frame:
    """Share one crowded period's groups among tasks. Each goes with its nearest neighbour that is larger than itself,
    and the part of a story goes with the topic that it is bound to."""
    engine = context.engine
    loose = engine.sql("SELECT * FROM {members} WHERE bound_to IS NULL", members=members)
    larger = "(h.size > a.size OR h.size = a.size AND h.content < a.content)"
    leads = engine.sql(
        """SELECT m.id, m.content, coalesce(n.other, m.id) AS leader
           FROM {loose} m LEFT JOIN {near} n ON m.id = n.id AND n.nth = 1""",
        loose=loose,
        near=_nearest(context, loose, loose, larger),
    )
    for _ in range(_DOUBLINGS):
        query = "SELECT a.id, a.content, b.leader FROM {leads} a JOIN {leads} b ON a.leader = b.id"
        leads = engine.sql(query, leads=engine.keep(leads))
    return engine.sql(
        f"""WITH cells AS (
                SELECT a.id, a.content, b.content AS lead, abs(xxhash64(b.content) % {n_tasks}) AS cell
                FROM {{leads}} a JOIN {{leads}} b ON a.leader = b.id
            ), tasks AS (
                SELECT id,
                       concat(cell, '/', row_number() OVER (PARTITION BY cell ORDER BY lead, content, id) DIV {2 * cap})
                    AS task FROM cells
            )
            SELECT m.*, t.task FROM {{members}} m JOIN tasks t ON coalesce(m.bound_to, m.id) = t.id""",
        leads=engine.keep(leads),
        members=members,
    )
