"""Step 3a: affinity propagation over sentences, block by block."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config, as_json
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import cluster, sentence_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.sql import broadcast, sql_day, sql_joined
from mtls_spark.pipeline.steps.blocks import BLOCK, Blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_ORDER = "subject, text_key, date, content, char_start, sentence_id"
# A block's result repeats its sentences' columns, so that no night has to join all sentences to their events.
_GIVEN = pa.schema([*SENTENCE, *schema("filed:date article_filed:date vector:bytes")])
_CLUSTERED = pa.schema([*BLOCK, *_GIVEN, *schema("exemplar_id exemplar_filed:date event_id similarity:int size:int")])
_AXES = {
    "exemplars": Axis(
        sql_day("exemplar_filed"),
        sql_joined("sentence_id", "content", "source", "filed", "article_filed", "block", "exemplar_id"),
    ),
    "articles": Axis(sql_day("article_filed"), "sentence_id"),
}


class SentenceBlocks:
    """The sentences' blocks. Those of `changed_days` need their vectors before they can be clustered."""

    def __init__(self, context: Context, readings: Readings) -> None:
        config, events = context.config, context.config.events
        settings = as_json(config.clustering), events.alpha, events.gamma, events.preference, events.median_preference
        self.version = code_version(
            _cluster_block, Blocks, _ORDER, readings.version, context.encoder_version, *settings
        )
        self._context, self._sentences = context, readings.filed_sentences
        self._blocks = Blocks(context, "blocks", self.version, _CLUSTERED, _AXES, [self._sentences], events.window_days)
        self.changed_days = self._blocks.changed_days

    def cluster(self, vectors: Frame) -> tuple[Dated, Dated]:
        """Return the sentences with their exemplars: by the day that the exemplar is filed under, and the article."""
        engine = self._context.engine

        def compute() -> Frame:
            columns = ", ".join(f"s.{name}" for name in _GIVEN.names[:-1])
            count = sum(self._sentences.sizes[day] for day in self.changed_days)
            query = f"""SELECT {broadcast("s", count)} {columns}, v.vector
                        FROM {{vectors}} v JOIN {{sentences}} s ON s.text_key = v.key"""
            embedded = engine.sql(query, sentences=self._sentences.on(self.changed_days), vectors=vectors)
            step = partial(_cluster_block, self._context.config)
            return engine.map_groups(self._blocks.place(embedded, _ORDER), ["block"], ["in_cell"], step, _CLUSTERED)

        self._blocks.cluster(compute)
        return self._blocks.shelf.along("exemplars"), self._blocks.shelf.along("articles")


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
