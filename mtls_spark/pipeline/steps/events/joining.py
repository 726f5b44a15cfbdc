"""Step 3b: join the events that a block's edge has cut.

Time is cut into slots of half a window. Slots n - 1 and n make cell n, so any two exemplars within half a window of
each other meet in a cell.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config.method import EventsConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import join_across_blocks, sentence_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import Unit, keyed
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.blocks import cut
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.clustering import event_ids
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.store.schemas import schema

# An event that is a `part` of a larger one in another block. The columns after that describe the larger one's exemplar.
_OFFERS = schema("cell:int part whole_id smallness:int text_key date:date filed:date vector:bytes")
_MOVED = schema("sentence_id exemplar_id exemplar_filed:date event_id similarity:int")


def plan_slots(context: Context, clustered: Dated) -> list[Unit]:
    """Return a unit for each slot, which reads the `clustered` sentences and the offers that `join_events` needs.

    An event lies in the slot that its exemplar is filed in.
    """
    width = _width(context)
    slots = {day // width for day in clustered.days}

    def days(first: int, last: int) -> range:
        return range(first * width, (last + 1) * width)

    shelf = context.shelf("joins", _OFFERS, {"cells": Axis("cell")})
    cells = sorted(slots | {slot + 1 for slot in slots})
    units = [Unit(cell, [{"cell": cell}], [(clustered, days(cell - 1, cell))]) for cell in cells]
    shelf.fill(units, partial(_find_offers, context))
    offers = shelf.along("cells")
    return [
        Unit(slot, [{"slot": slot}], [(clustered, days(slot - 1, slot + 1)), (offers, range(slot - 2, slot + 4))])
        for slot in sorted(slots)
    ]


def join_events(context: Context, slots: pa.Table, clustered: Frame, offers: Frame) -> Frame:
    """Return the sentences of these slots' events, each with its final exemplar."""
    engine = context.engine
    # An event that itself joins another takes in none, or a chain of small steps could lead anywhere.
    moving = engine.sql(
        """WITH joins AS (
               SELECT *, row_number() OVER (PARTITION BY part ORDER BY smallness, text_key, date, whole_id) AS choice
               FROM (SELECT o.* FROM {offers} o LEFT ANTI JOIN {offers} taken ON o.whole_id = taken.part)
           )
           SELECT c.sentence_id, c.vector, j.whole_id AS exemplar_id, j.filed AS exemplar_filed, j.vector AS exemplar
           FROM {clustered} c JOIN joins j ON c.exemplar_id = j.part AND j.choice = 1""",
        offers=offers,
        clustered=clustered,
    )
    settled = (f"coalesce(m.{name}, c.{name}) AS {name}" for name in _MOVED.names[1:])
    return engine.sql(
        f"""SELECT /*+ BROADCAST(k) */ k.key, s.* FROM (
                SELECT {", ".join(f"c.{name}" for name in SENTENCE.names)}, article_filed, vector, {", ".join(settled)}
                FROM {{clustered}} c LEFT JOIN {{moved}} m ON c.sentence_id = m.sentence_id
            ) s JOIN {{slots}} k ON {_sql_slot(context)} = k.slot""",
        clustered=clustered,
        moved=engine.keep(engine.map(moving, _measure, _MOVED)),
        slots=engine.table(slots),
    )


def _width(context: Context) -> int:
    return (context.config.events.window_days + 1) // 2


def _sql_slot(context: Context) -> str:
    return f"{sql_day('exemplar_filed')} DIV {_width(context)}"


def _find_offers(context: Context, cells: pa.Table, clustered: Frame) -> Frame:
    engine, slot = context.engine, _sql_slot(context)
    context.progress.counts["joins_clustered"] += cells.num_rows
    overlapping = engine.sql(
        f"""SELECT /*+ BROADCAST(k) */ k.key, e.* FROM (
                SELECT block AS home, sentence_id, date, filed, subject, text_key, vector, -size AS smallness,
                       explode(array({slot}, {slot} + 1)) AS cell
                FROM {{clustered}} WHERE sentence_id = exemplar_id
            ) e JOIN {{cells}} k ON e.cell = k.cell""",
        clustered=clustered,
        cells=engine.table(cells),
    )
    # Where cells are over the cap, one of an exemplar's two is cut by subject and the other by size: the largest
    # events are the ones that many blocks share.
    blocks = cut(context, overlapping, "IF(cell % 2 = 0, 0, smallness), subject, text_key, date, sentence_id")
    order = ["smallness", "text_key", "date", "sentence_id"]
    return engine.map_groups(blocks, ["block"], order, partial(_offer_joins, context.config.events), keyed(_OFFERS))


def _offer_joins(config: EventsConfig, exemplars: pa.Table) -> pa.Table:
    blocks = exemplars["home"].combine_chunks().dictionary_encode().indices.to_numpy()
    if not blocks.any():
        return keyed(_OFFERS).empty_table()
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
