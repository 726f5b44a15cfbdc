"""Step 3b: join the events that a block's edge has cut."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config.method import EventsConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import join_across_blocks, sentence_affinity
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.steps.blocks import cluster_changed
from mtls_spark.pipeline.steps.caching import Job, prefilter, sql_day
from mtls_spark.pipeline.steps.sentences import SENTENCE, with_vectors
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_MANY_MOVED = 100_000  # sentences; Spark would shuffle the others to join these, at every use
# A row for each event of a block. All but `key` and `part` describe the event that it would join, or are null.
_OFFERS = schema("key part whole_id smallness:int text_key date:date vector:bytes")


def join_cut_events(job: Job, clustered: Frame, exemplars: Frame, vectors: Frame, version: str) -> Frame:
    """Return the sentences of `clustered`, each with its final event. `version` is that of their blocks."""
    engine = job.engine
    moved = _moved(job, clustered, _offers(job, exemplars, version), vectors)
    settled = (f"coalesce(m.{name}, c.{name}) AS {name}" for name in ("exemplar_id", "event_id", "similarity"))
    sentences = engine.sql(
        f"""SELECT {", ".join(f"c.{name}" for name in SENTENCE.names)}, {", ".join(settled)}
            FROM {{clustered}} c LEFT JOIN {{moved}} m ON c.sentence_id = m.sentence_id""",
        clustered=clustered,
        moved=moved,
    )
    return engine.keep(sentences) if job.large and engine.count(moved) > _MANY_MOVED else sentences


def event_ids(exemplar_ids: pa.ChunkedArray) -> pa.Array:
    return pa.array([digest(f"event{exemplar_id}") for exemplar_id in exemplar_ids.to_pylist()], pa.string())


def _offers(job: Job, exemplars: Frame, version: str) -> Frame:
    """Pair each event that is a `part` of a larger one in another block with that one's exemplar, `whole_id`."""
    engine, config = job.engine, job.config.events
    # Each exemplar goes to two overlapping spans, so that any two within half a window of each other meet.
    # Where spans are over the cap, one of the two is cut by subject and the other by size: the largest events are
    # the ones that many blocks share.
    span = f"{sql_day('filed')} DIV {(config.window_days + 1) // 2}"
    overlapping = engine.sql(
        f"""SELECT key AS home, sentence_id, date, subject, text_key, vector, -size AS smallness,
                   concat(key, sentence_id) AS member, explode(array({span}, {span} + 1)) AS cell FROM {{e}}""",
        e=exemplars,
    )

    def compute(rows: Frame) -> Frame:
        order = ["smallness", "text_key", "date", "sentence_id"]
        return engine.map_groups(rows, ["key"], order, partial(_offer_joins, config), _OFFERS)

    order = "IF(cell % 2 = 0, 0, smallness), subject, text_key, date, sentence_id"
    version = code_version(_offers, version, config.join)
    offers = cluster_changed(job, "joins", version, _OFFERS, overlapping, order, compute)
    return engine.sql("SELECT * FROM {offers} WHERE whole_id IS NOT NULL", offers=offers)


def _moved(job: Job, clustered: Frame, offers: Frame, vectors: Frame) -> Frame:
    """Return a new `exemplar_id`, `event_id` and `similarity` for each sentence whose event joins another."""
    engine = job.engine
    # An event that itself joins another takes in none, or a chain of small steps could lead anywhere.
    moving = engine.sql(
        """WITH joins AS (
               SELECT *, row_number() OVER (PARTITION BY part ORDER BY smallness, text_key, date, whole_id) AS choice
               FROM (SELECT o.* FROM {offers} o LEFT ANTI JOIN {offers} taken ON o.whole_id = taken.part)
           )
           SELECT c.sentence_id, c.text_key, j.whole_id AS exemplar_id, j.vector AS exemplar
           FROM {clustered} c JOIN joins j ON c.exemplar_id = j.part AND j.choice = 1""",
        offers=offers,
        clustered=prefilter(job, clustered, "exemplar_id", offers, "part"),
    )
    moved = schema("sentence_id exemplar_id event_id similarity:int")
    return engine.keep(engine.map(with_vectors(job, moving, vectors), _measure, moved))


def _offer_joins(config: EventsConfig, exemplars: pa.Table) -> pa.Table:
    blocks = exemplars["home"].combine_chunks().dictionary_encode().indices.to_numpy()
    wholes = np.full(len(blocks), -1)
    if blocks.any():
        vectors = unpack_vectors(exemplars["vector"].to_pylist())
        affinity = sentence_affinity(vectors, days_of(exemplars["date"]), config.alpha, config.gamma)
        wholes = join_across_blocks(affinity, blocks, config.join)
    offered = exemplars.take(pa.array(wholes, mask=wholes < 0)).rename_columns({"sentence_id": "whole_id"})
    own = offered.drop_columns("key").append_column("key", exemplars["key"])
    return own.append_column("part", exemplars["sentence_id"])


def _measure(moving: pa.Table) -> pa.Table:
    own, exemplar = (unpack_vectors(moving[name].to_pylist()) for name in ("vector", "exemplar"))
    measured = moving.append_column("similarity", pa.array(in_units(paired_cosines(own, exemplar))))
    return measured.append_column("event_id", event_ids(moving["exemplar_id"]))
