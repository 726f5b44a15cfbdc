"""Cutting rows into blocks under a size cap, and clustering only the blocks whose content has changed."""

import math
from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.dated import Axis, Dated, cut_into_spans
from mtls_spark.pipeline.reuse.shelf import Shelf, unit_key
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

BLOCK = schema("key block converged:bool")  # every stored row has these
_COUNTED = Axis("0", "block", "SELECT DISTINCT key, block, converged FROM {stored}", "CAST(converged AS STRING)")
_DAYS = schema("key span day:int shares:int")


class Blocks:
    """The blocks of one clustering. A block is a span of days; a day that is over the cap is split by subject."""

    def __init__(
        self,
        context: Context,
        name: str,
        version: str,
        columns: pa.Schema,
        axes: Mapping[str, Axis],
        inputs: Sequence[Dated],
        window_days: int,
    ) -> None:
        """The first of `inputs` tallies the rows to cluster, by day of filing. The others shape the result too."""
        self._context, self._name = context, name
        self.shelf: Shelf = context.shelf(name, version, columns, {**axes, "blocks": _COUNTED})
        self._sizes = inputs[0].sizes
        cap = context.config.clustering.block_size
        self._spans = {
            unit_key(days[0], span, cap, *(one.digest(days) for one in inputs)): (span, days)
            for span, days in cut_into_spans(self._sizes, window_days, cap).items()
        }
        changed = (days for key, (_, days) in self._spans.items() if key not in self.shelf.stored)
        self.changed_days = [day for days in changed for day in days]

    def cluster(self, compute: Callable[[], Frame]) -> int:
        """Store what `compute` makes of the changed days, if there are any. Return the number of all blocks."""
        new = self.shelf.fill(self._spans, lambda keys: compute())
        tallies = {key: self.shelf.tallies("blocks", key) for key in self._spans}
        counts = self._context.progress.counts
        if new:
            counts[f"{self._name}_clustered"] += sum(tally.n for key in new for tally in tallies[key])
        counts["ap_fallbacks"] += sum(tally.n for own in tallies.values() for tally in own if tally.label == "false")
        return sum(tally.n for own in tallies.values() for tally in own)

    def place(self, rows: Frame, order: str) -> Frame:
        """Add `key` and `block` to the rows of the changed days, which have `filed` and `subject`."""
        engine, cap = self._context.engine, self._context.config.clustering.block_size
        days = [
            {"key": key, "span": span, "day": day, "shares": _shares(self._sizes[day], cap)}
            for key, (span, own) in self._spans.items()
            if key not in self.shelf.stored
            for day in own
        ]
        in_cells = engine.sql(
            f"""SELECT /*+ BROADCAST(d) */ r.*, d.key, concat(d.span, '/', r.subject % d.shares) AS cell
                FROM {{rows}} r JOIN {{days}} d ON {sql_day("r.filed")} = d.day""",
            rows=rows,
            days=engine.table(pa.Table.from_pylist(days, _DAYS)),
        )
        return cut(self._context, in_cells, order)


def _shares(rows: int, cap: int) -> int:
    return 1 if rows <= cap else 1 << math.ceil(math.log2(1.5 * rows / cap))


def cut(context: Context, rows: Frame, order: str) -> Frame:
    """Add a `block` to rows that have a `cell`: the cell itself, or an equal part of one that is over the cap."""
    cap = context.config.clustering.block_size
    whole = f"OVER (PARTITION BY cell ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    return context.engine.sql(
        f"""SELECT *, concat(cell, '/', (in_cell - 1) * ((cell_size + {cap - 1}) DIV {cap}) DIV cell_size) AS block
            FROM (SELECT *, CAST(row_number() OVER (PARTITION BY cell ORDER BY {order}) AS BIGINT) AS in_cell,
                         count(*) {whole} AS cell_size
                  FROM {{rows}})""",
        rows=rows,
    )
