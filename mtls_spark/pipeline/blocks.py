"""Cutting rows into blocks under a size cap, and clustering only the blocks whose content has changed."""

from collections.abc import Callable

import pyarrow as pa

from mtls_spark.pipeline.caching import Job, fill, sql_day, sql_set_digest
from mtls_spark.pipeline.engine import Frame

ALL_TIME = 1 << 20  # days: one window for every date up to the year 2870


def by_date(job: Job, rows: Frame, window_days: int, order: str) -> Frame:
    """Add a `block` to rows that have a `date` and a `subject`.

    A block is a calendar window. One over the cap is halved, down to single days; a heavy day is split by subject;
    and one subject's heavy day is cut in equal parts along `order`. A new row thus changes few blocks.
    """
    cap = job.config.clustering.block_size
    spans = [
        f"concat('{halved}/', day DIV {window_days}, '/', (day % {window_days}) * {1 << halved} DIV {window_days})"
        for halved in range((window_days - 1).bit_length())
    ]
    fitting = " ".join(f"WHEN sum(n) OVER (PARTITION BY {span}) <= {cap} THEN {span}" for span in spans)
    cells = job.engine.sql(
        f"""WITH days AS (SELECT date, {sql_day("date")} AS day, count(*) AS n FROM {{rows}} GROUP BY date),
            spans AS (
                SELECT date, CASE WHEN false THEN '' {fitting} ELSE CAST(day AS STRING) END AS span,
                       IF(n <= {cap}, 1, CAST(power(2, ceil(log2(1.5 * n / {cap}))) AS BIGINT)) AS shares
                FROM days
            )
            SELECT /*+ BROADCAST(s) */ r.*, concat(s.span, '/', r.subject % s.shares) AS cell
            FROM {{rows}} r JOIN spans s ON r.date = s.date""",
        rows=rows,
    )
    return cut(job, cells, order)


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
    job: Job, name: str, version: str, schema: pa.Schema, placed: Frame, compute: Callable[[Frame], Frame]
) -> Frame:
    """Return the results of all blocks, from the cache where it has them.

    `placed` has a `block`, and a `member` that stands for all that a row brings to it. `compute` gets the rows of
    the changed blocks, with their block's `key`.
    """
    engine = job.engine
    keys = engine.keep(
        engine.sql(f"SELECT block, {sql_set_digest('member')} AS key FROM {{p}} GROUP BY block", p=placed)
    )

    def compute_missing(missing: Frame, count: int) -> Frame:
        job.progress.counts[f"{name}_clustered"] += count
        rows = "SELECT /*+ BROADCAST(m) */ p.*, m.key FROM {p} p JOIN {m} m ON p.block = m.block"
        return compute(engine.sql(rows, p=placed, m=missing))

    results = fill(job, name, version, schema, keys, compute_missing)
    return engine.sql("SELECT r.* FROM {r} r LEFT SEMI JOIN {k} k ON r.key = k.key", r=results, k=keys)
