"""Step 3b: join the events that a block's edge has cut.

Time is cut into slots of half a window. Slots n - 1 and n make cell n, so any two exemplars within half a window of
each other meet in a cell.
"""

from collections.abc import Collection, Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config.method import EventsConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import join_across_blocks, sentence_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import day_of, unit_key
from mtls_spark.pipeline.reuse.sql import sql_day, sql_joined
from mtls_spark.pipeline.steps.blocks import cut
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.clustering import event_ids
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema

# An event that is a `part` of a larger one in another block. The columns after that describe the larger one's exemplar.
_OFFERS = schema("key cell:int part whole_id smallness:int text_key date:date filed:date vector:bytes")
_MOVED = schema("sentence_id exemplar_id exemplar_filed:date event_id similarity:int")
_BY_CELL = {"cells": Axis("cell", sql_joined("part", "whole_id", "smallness", "filed"))}


class Joining:
    """Gives the final events of some slots. An event lies in the slot that its exemplar is filed in."""

    def __init__(self, context: Context, clustered: Dated, version: str) -> None:
        """`clustered` are the blocks' sentences, by their exemplar's day, and `version` is that of the blocks."""
        self._context, self._clustered = context, clustered
        self._width = (context.config.events.window_days + 1) // 2
        self.slots: dict[int, list[int]] = {}  # with their days
        for day in clustered.days:
            self.slots.setdefault(day // self._width, []).append(day)
        self.sql_slot = f"{sql_day('exemplar_filed')} DIV {self._width}"
        self._offers = self._find_offers(code_version(Joining, version, context.config.events.join, self._width))

    def digest(self, slot: int) -> tuple[str, str]:
        """Digest all that the events of a slot depend on."""
        return self._clustered.digest(self._days(_around([slot], 1, 1))), self._offers.digest(_around([slot], 2, 3))

    def sentences(self, slots: Collection[int]) -> Frame:
        """Return at least the sentences of these slots' events, each with its final exemplar."""
        engine = self._context.engine
        clustered = self._clustered.on(self._days(_around(slots, 1, 1)))
        # An event that itself joins another takes in none, or a chain of small steps could lead anywhere.
        moving = engine.sql(
            """WITH joins AS (
                   SELECT *,
                          row_number() OVER (PARTITION BY part ORDER BY smallness, text_key, date, whole_id) AS choice
                   FROM (SELECT o.* FROM {offers} o LEFT ANTI JOIN {offers} taken ON o.whole_id = taken.part)
               )
               SELECT c.sentence_id, c.vector, j.whole_id AS exemplar_id, j.filed AS exemplar_filed,
                      j.vector AS exemplar
               FROM {clustered} c JOIN joins j ON c.exemplar_id = j.part AND j.choice = 1""",
            offers=self._offers.on(_around(slots, 2, 3)),
            clustered=clustered,
        )
        settled = (f"coalesce(m.{name}, c.{name}) AS {name}" for name in _MOVED.names[1:])
        return engine.sql(
            f"""SELECT {", ".join(f"c.{name}" for name in SENTENCE.names)}, article_filed, vector, {", ".join(settled)}
                FROM {{clustered}} c LEFT JOIN {{moved}} m ON c.sentence_id = m.sentence_id""",
            clustered=clustered,
            moved=engine.keep(engine.map(moving, _measure, _MOVED)),
        )

    def _days(self, slots: Iterable[int]) -> list[int]:
        return [day for slot in slots for day in self.slots.get(slot, ())]

    def _find_offers(self, version: str) -> Dated:
        context, engine = self._context, self._context.engine

        def compute(keys: list[str]) -> Frame:
            cells = list(map(day_of, keys))
            context.progress.counts["joins_clustered"] += len(cells)
            overlapping = engine.sql(
                f"""SELECT /*+ BROADCAST(k) */ k.key, e.* FROM (
                        SELECT block AS home, sentence_id, date, filed, subject, text_key, vector, -size AS smallness,
                               explode(array({self.sql_slot}, {self.sql_slot} + 1)) AS cell
                        FROM {{clustered}} WHERE sentence_id = exemplar_id
                    ) e JOIN {{keys}} k ON e.cell = k.cell""",
                clustered=self._clustered.on(self._days(_around(cells, 1, 0))),
                keys=engine.table(pa.table({"key": keys, "cell": cells})),
            )
            # Where cells are over the cap, one of an exemplar's two is cut by subject and the other by size: the
            # largest events are the ones that many blocks share.
            blocks = cut(context, overlapping, "IF(cell % 2 = 0, 0, smallness), subject, text_key, date, sentence_id")
            order = ["smallness", "text_key", "date", "sentence_id"]
            return engine.map_groups(blocks, ["block"], order, partial(_offer_joins, context.config.events), _OFFERS)

        shelf = context.shelf("joins", version, _OFFERS, _BY_CELL)
        cells = _around(self.slots, 0, 1)
        shelf.fill([unit_key(cell, self._clustered.digest(self._days([cell - 1, cell]))) for cell in cells], compute)
        return shelf.along("cells")


def _around(slots: Iterable[int], before: int, after: int) -> set[int]:
    return {slot + step for slot in slots for step in range(-before, after + 1)}


def _offer_joins(config: EventsConfig, exemplars: pa.Table) -> pa.Table:
    blocks = exemplars["home"].combine_chunks().dictionary_encode().indices.to_numpy()
    if not blocks.any():
        return _OFFERS.empty_table()
    vectors = unpack_vectors(exemplars["vector"].to_pylist())
    affinity = sentence_affinity(vectors, days_of(exemplars["date"]), config.alpha, config.gamma)
    wholes = join_across_blocks(affinity, blocks, config.join)
    parts = np.flatnonzero(wholes >= 0)
    offered = exemplars.take(wholes[parts]).rename_columns({"sentence_id": "whole_id"})
    return offered.append_column("part", exemplars["sentence_id"].take(parts))


def _measure(moving: pa.Table) -> pa.Table:
    own, exemplar = (unpack_vectors(moving[name].to_pylist()) for name in ("vector", "exemplar"))
    measured = moving.append_column("similarity", pa.array(in_units(paired_cosines(own, exemplar))))
    return measured.append_column("event_id", event_ids(moving["exemplar_id"]))
