"""The paper's second affinity propagation: over events, block by block, with the reference matrix R."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.seam import Frame
from mtls_spark.method.affinity import cluster, event_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import ALL_TIME, Dated
from mtls_spark.pipeline.reuse.shelf import keyed
from mtls_spark.pipeline.steps.blocks import BLOCK, Blocks, into_blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import IS_EXEMPLAR
from mtls_spark.store.schemas import schema

_LINKED = pa.schema([*BLOCK, *schema("id exemplar similarity:int")])


def link_events(context: Context, points: Dated, window_days: int, level: int = 0) -> tuple[Frame, int]:
    """Give each event in `points` its `exemplar`, and count the blocks, in which events lie by their articles."""
    blocks = Blocks(context, f"threads{level or ''}", _LINKED, {}, [points], window_days or ALL_TIME)
    count = blocks.cluster(partial(_link_blocks, context))
    return blocks.shelf.rows(), count


def _link_blocks(context: Context, days: pa.Table, sentences: Frame) -> Frame:
    engine = context.engine
    query = f"""SELECT event_id AS id, event_filed AS filed, subject, content, char_start, vector, size
                FROM {{sentences}} WHERE {IS_EXEMPLAR}"""
    events = engine.sql(query, sentences=sentences)
    placed = engine.keep(into_blocks(context, days, events, "subject, content, char_start, id"))
    query = "SELECT p.*, r.refers FROM {placed} p LEFT JOIN {references} r ON p.id = r.event_id"
    loaded = engine.sql(query, placed=placed, references=count_references(context, placed, sentences))
    return engine.map_groups(loaded, ["block"], ["in_cell"], partial(_link_block, context.config), keyed(_LINKED))


def count_references(context: Context, placed: Frame, sentences: Frame) -> Frame:
    """The numerator of Eq. 6: for two events of one block, the pairs of their sentences that share an article (Eq. 5).

    Each event gets a list `refers` of the later events of its block, each with its number of pairs.
    """
    return context.engine.sql(
        """WITH told AS (
               SELECT p.block, s.article_id, s.event_id, count(*) AS n
               FROM {sentences} s JOIN {placed} p ON s.event_id = p.id GROUP BY p.block, s.article_id, s.event_id
           ), pairs AS (
               SELECT a.event_id, b.event_id AS other, sum(a.n * b.n) AS n
               FROM told a JOIN told b ON a.block = b.block AND a.article_id = b.article_id
                   AND a.event_id < b.event_id
               GROUP BY a.event_id, b.event_id
           )
           SELECT event_id, collect_list(named_struct('other', other, 'n', CAST(n AS BIGINT))) AS refers
           FROM pairs GROUP BY event_id""",
        placed=placed,
        sentences=sentences,
    )


def reference_matrix(events: pa.Table) -> np.ndarray:
    """R of Eq. 6, from rows of `id`, `size` and `refers`."""
    index = {event_id: row for row, event_id in enumerate(events["id"].to_pylist())}
    sizes = events["size"].to_pylist()
    matrix = np.zeros((len(index), len(index)), np.float32)
    for row, refers in enumerate(events["refers"].to_pylist()):
        for pair in refers or ():
            other = index[pair["other"]]
            matrix[row, other] = matrix[other, row] = pair["n"] / (sizes[row] * sizes[other])
    return matrix


def _link_block(config: Config, events: pa.Table) -> pa.Table:
    stories, vectors = config.stories, unpack_vectors(events["vector"].to_pylist())
    affinity = event_affinity(vectors, reference_matrix(events), stories.alpha)
    found = cluster(affinity, None if stories.median_preference else stories.preference, config.clustering)
    return pa.table(
        {
            **{name: events[name] for name in ("key", "block", "id")},
            "exemplar": events["id"].take(found.exemplars),
            "similarity": in_units(paired_cosines(vectors, vectors[found.exemplars])),
            "converged": np.full(events.num_rows, found.converged),
        }
    )
