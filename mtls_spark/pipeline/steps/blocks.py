"""Cutting rows into blocks under a size cap, and clustering only the blocks whose content has changed."""

import math
from collections.abc import Mapping, Sequence

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.dated import Axis, Dated, cut_into_spans
from mtls_spark.pipeline.reuse.shelf import Step, Unit
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

BLOCK = schema("block converged:bool")  # every stored row has these
_COUNTED = Axis(
    "0", "SELECT DISTINCT key, block, converged, 0 AS row_digest FROM {stored}", "CAST(converged AS STRING)"
)


class Blocks:
    """The blocks of one clustering. A block is a span of days; a day that is over the cap is split by subject."""

    def __init__(
        self,
        context: Context,
        name: str,
        columns: pa.Schema,
        axes: Mapping[str, Axis],
        inputs: Sequence[Dated],
        window_days: int,
    ) -> None:
        """The first of `inputs` has the rows to cluster, by day of filing."""
        self._context, self._name = context, name
        self.shelf = context.shelf(name, columns, {**axes, "blocks": _COUNTED})
        sizes, cap = inputs[0].sizes, context.config.clustering.block_size
        self._units = [
            Unit(
                days[0],
                [{"span": span, "day": day, "size": sizes[day], "shares": _shares(sizes[day], cap)} for day in days],
                [(one, days) for one in inputs],
            )
            for span, days in cut_into_spans(sizes, window_days, cap).items()
        ]
        self._changed = self.shelf.missing(self._units)
        self.changed_days = [row["day"] for unit in self._changed for row in unit.given]

    def cluster(self, step: Step) -> int:
        """Store what a step makes of the changed days and their inputs. Return the number of all blocks."""
        self.shelf.fill(self._units, step)
        tallies = {unit: self.shelf.tallies("blocks", unit) for unit in self._units}
        counts = self._context.progress.counts
        if self._changed:
            counts[f"{self._name}_clustered"] += sum(tally.n for unit in self._changed for tally in tallies[unit])
        counts["ap_fallbacks"] += sum(tally.n for own in tallies.values() for tally in own if tally.label == "false")
        return sum(tally.n for own in tallies.values() for tally in own)


def into_blocks(context: Context, days: pa.Table, rows: Frame, order: str) -> Frame:
    """Add `key` and `block` to rows that have `filed` and `subject`. `days` is what `Blocks` gives to its step."""
    query = f"""SELECT /*+ BROADCAST(d) */ r.*, d.key, concat(d.span, '/', r.subject % d.shares) AS cell
                FROM {{rows}} r JOIN {{days}} d ON {sql_day("r.filed")} = d.day"""
    return cut(context, context.engine.sql(query, rows=rows, days=context.engine.table(days)), order)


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
