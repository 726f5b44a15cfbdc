"""Cutting rows into blocks under a size cap, and clustering only the blocks whose content has changed."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.steps.caching import Job, fill, sql_day, sql_digest, sql_set_digest

ALL_TIME = 1 << 20  # days: one window for every date up to the year 2870


def by_date(job: Job, rows: Frame, window_days: int) -> Frame:
    """Add a `cell` to rows that have a date `filed` and a `subject`.

    A cell is a calendar window. One over the cap is halved, down to single days, and a heavy day is split by subject.
    A new row thus changes few cells.
    """
    engine, cap = job.engine, job.config.clustering.block_size
    query = f"SELECT {sql_day('filed')} AS day, count(*) AS n FROM {{rows}} GROUP BY filed"
    sizes = {row["day"]: row["n"] for row in engine.collect(engine.sql(query, rows=rows)).to_pylist()}
    spans = _spans(sizes, window_days, cap)
    shares = [1 if n <= cap else 1 << math.ceil(math.log2(1.5 * n / cap)) for n in sizes.values()]
    days = {
        "day": pa.array(sizes, pa.int64()),
        "span": pa.array([spans[day] for day in sizes], pa.string()),
        "shares": pa.array(shares, pa.int64()),
    }
    return engine.sql(
        f"""SELECT /*+ BROADCAST(d) */ r.*, concat(d.span, '/', r.subject % d.shares) AS cell
            FROM {{rows}} r JOIN {{days}} d ON {sql_day("r.filed")} = d.day""",
        rows=rows,
        days=engine.table(pa.table(days)),
    )


def _spans(sizes: Mapping[int, int], window_days: int, cap: int) -> dict[int, str]:
    """Name for each day the longest part of its window that fits the cap, or else the day itself."""
    spans = {day: str(day) for day in sizes}
    for halved in reversed(range((window_days - 1).bit_length())):
        parts = {day: f"{halved}/{day // window_days}/{(day % window_days << halved) // window_days}" for day in sizes}
        totals: Counter[str] = Counter()
        for day, part in parts.items():
            totals[part] += sizes[day]
        spans |= {day: part for day, part in parts.items() if totals[part] <= cap}
    return spans


def cut(job: Job, rows: Frame, order: str) -> Frame:
    """Add a `block` to rows that have a `cell`: the cell itself, or an equal part of one that is over the cap."""
    cap = job.config.clustering.block_size
    whole = f"OVER (PARTITION BY cell ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    return job.engine.sql(
        f"""SELECT *, concat(cell, '/', (in_cell - 1) * ((cell_size + {cap - 1}) DIV {cap}) DIV cell_size) AS block
            FROM (SELECT *, CAST(row_number() OVER (PARTITION BY cell ORDER BY {order}) AS BIGINT) AS in_cell,
                         count(*) {whole} AS cell_size
                  FROM {{rows}})""",
        rows=rows,
    )


def cluster_changed(
    job: Job, name: str, version: str, schema: pa.Schema, rows: Frame, order: str, compute: Callable[[Frame], Frame]
) -> Frame:
    """Return the results of all blocks, from the cache where it has them. Only the changed cells are sorted and cut.

    `rows` have a `cell`, and a `member` that stands for all that a row brings to it. `compute` gets the rows of
    the changed blocks, with their block's `key`.
    """
    engine, cap = job.engine, job.config.clustering.block_size
    keys = engine.keep(
        engine.sql(
            f"""WITH cells AS (SELECT cell, {sql_set_digest("member")} AS members, count(*) AS n
                               FROM {{rows}} GROUP BY cell)
                SELECT cell, concat(cell, '/', part) AS block,
                       {sql_digest("concat(cell, '/', members, '/', part)")} AS key
                FROM (SELECT cell, members, explode(sequence(0, (n - 1) DIV {cap})) AS part FROM cells)""",
            rows=rows,
        )
    )

    def compute_missing(missing: Frame, count: int) -> Frame:
        job.progress.counts[f"{name}_clustered"] += count
        changed = "SELECT /*+ BROADCAST(m) */ r.* FROM {r} r LEFT SEMI JOIN {m} m ON r.cell = m.cell"
        placed = cut(job, engine.sql(changed, r=rows, m=missing), order)
        keyed = "SELECT /*+ BROADCAST(m) */ p.*, m.key FROM {p} p JOIN {m} m ON p.block = m.block"
        return compute(job.keep_if_large(engine.sql(keyed, p=placed, m=missing)))

    results = fill(job, name, version, schema, keys, compute_missing)
    return engine.sql("SELECT r.* FROM {r} r LEFT SEMI JOIN {k} k ON r.key = k.key", r=results, k=keys)


def count_fallbacks(job: Job, clustered: Frame) -> None:
    """Note the blocks in which affinity propagation has not `converged`."""
    unsettled = job.engine.sql("SELECT DISTINCT key FROM {c} WHERE NOT converged", c=clustered)
    job.progress.counts["ap_fallbacks"] += job.engine.count(unsettled)
