"""Step 3a: affinity propagation over sentences, block by block."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import cluster, sentence_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import keyed
from mtls_spark.pipeline.reuse.sql import broadcast, sql_day
from mtls_spark.pipeline.steps.blocks import BLOCK, Blocks, into_blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_ORDER = "subject, text_key, date, content, char_start, sentence_id"
# A block's result repeats its sentences' columns, so that no night has to join all sentences to their events.
_GIVEN = pa.schema([*SENTENCE, *schema("filed:date article_filed:date vector:bytes")])
_CLUSTERED = pa.schema([*BLOCK, *_GIVEN, *schema("exemplar_id exemplar_filed:date event_id similarity:int size:int")])
_AXES = {"exemplars": Axis(sql_day("exemplar_filed")), "articles": Axis(sql_day("article_filed"))}


def sentence_blocks(context: Context, sentences: Dated) -> Blocks:
    """Those of its `changed_days` need their vectors before they can be clustered."""
    return Blocks(context, "blocks", _CLUSTERED, _AXES, [sentences], context.config.events.window_days)


def cluster_sentences(context: Context, vectors: Frame, days: pa.Table, sentences: Frame) -> Frame:
    engine, columns = context.engine, ", ".join(f"s.{name}" for name in _GIVEN.names[:-1])
    query = f"""SELECT {broadcast("s", sum(days["size"].to_pylist()))} {columns}, v.vector
                FROM {{vectors}} v JOIN {{sentences}} s ON s.text_key = v.key"""
    placed = into_blocks(context, days, engine.sql(query, sentences=sentences, vectors=vectors), _ORDER)
    return engine.map_groups(placed, ["block"], ["in_cell"], partial(_cluster_block, context.config), keyed(_CLUSTERED))


def event_ids(exemplar_ids: pa.ChunkedArray) -> pa.Array:
    return pa.array([digest(f"event{exemplar_id}") for exemplar_id in exemplar_ids.to_pylist()], pa.string())


def _cluster_block(config: Config, block: pa.Table) -> pa.Table:
    vectors = unpack_vectors(block["vector"].to_pylist())
    affinity = sentence_affinity(vectors, days_of(block["date"]), config.events.alpha, config.events.gamma)
    preference = None if config.events.median_preference else config.events.preference
    found = cluster(affinity, preference, config.clustering)
    exemplar_ids = block["sentence_id"].take(found.exemplars)
    return pa.table(
        {
            **{name: block[name] for name in ("key", "block", *_GIVEN.names)},
            "exemplar_id": exemplar_ids,
            "exemplar_filed": block["filed"].take(found.exemplars),
            "event_id": event_ids(exemplar_ids),
            "similarity": in_units(paired_cosines(vectors, vectors[found.exemplars])),
            "converged": np.full(block.num_rows, found.converged),
            "size": np.bincount(found.exemplars)[found.exemplars],
        }
    )
