"""Step 3: cluster the sentences into events, block by block, and join what a block's edge has cut."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config, as_json
from mtls_spark.config.method import EventsConfig
from mtls_spark.method.affinity import cluster, join_across_blocks, sentence_affinity
from mtls_spark.method.vectors import paired_cosines, unpack_vectors
from mtls_spark.pipeline.blocks import by_date, cluster_changed
from mtls_spark.pipeline.caching import Job, narrow, sql_day, sql_set_digest
from mtls_spark.pipeline.engine import Frame, days_of
from mtls_spark.pipeline.sentences import SENTENCE, Readings
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_RULES = "3"  # raise it when a change to the code changes a block's events
# Similarities are whole numbers of this unit, since a sum of floats would depend on the order of the rows.
UNIT = 100_000
_MANY_MOVED = 100_000  # sentences; Spark would shuffle the others to join these, at every use
_ORDER = "subject, text_key, date, content, char_start, sentence_id"
# A block's result repeats its sentences' columns, so that no night has to join all sentences to their events.
# Only an exemplar's row has the last two.
_CLUSTERED = pa.schema(
    [*SENTENCE, *schema("key exemplar_id event_id similarity:int fallback:bool size:int vector:bytes")]
)
_OFFERS = schema("key part whole_id smallness:int text_key date:date vector:bytes")


@dataclass(frozen=True)
class Events:
    """The events, and the sentences with their `event_id` and `similarity` to its exemplar."""

    version: str
    events: Frame
    sentences: Frame


def find_events(job: Job, readings: Readings, vectors: Frame, encoder_version: str) -> Events:
    engine, config = job.engine, job.config
    members = engine.sql("SELECT *, concat(sentence_id, content) AS member FROM {s}", s=readings.sentences)
    placed = by_date(job, members, config.events.window_days)

    def compute(rows: Frame) -> Frame:
        embedded = _with_vectors(job, rows, vectors)
        return engine.map_groups(embedded, ["key"], _ORDER.split(", "), partial(_cluster_block, config), _CLUSTERED)

    version = digest(_RULES, readings.version, encoder_version, as_json(config.clustering), _clustering(config.events))
    clustered = cluster_changed(job, "blocks", version, _CLUSTERED, placed, _ORDER, compute)
    exemplars = engine.sql("SELECT * FROM {c} WHERE sentence_id = exemplar_id", c=clustered)
    moved = _join_cut_events(job, clustered, _offers(job, exemplars, version), vectors)
    settled = (f"coalesce(m.{name}, c.{name}) AS {name}" for name in ("exemplar_id", "event_id", "similarity"))
    sentences = engine.sql(
        f"""SELECT {", ".join(f"c.{name}" for name in SENTENCE.names)}, {", ".join(settled)}, c.fallback
            FROM {{clustered}} c LEFT JOIN {{moved}} m ON c.sentence_id = m.sentence_id""",
        clustered=clustered,
        moved=moved,
    )
    if job.large and engine.count(moved) > _MANY_MOVED:
        sentences = engine.keep(sentences)
    return Events(version, score_events(job, sentences, exemplars), sentences)


def score_events(job: Job, sentences: Frame, exemplars: Frame) -> Frame:
    """Describe each event, with its salience (Eq. 3) and consistency (Eq. 4), and mark the selected ones."""
    engine, config = job.engine, job.config.events
    totals = engine.collect(engine.sql("SELECT count(*) AS n, count_if(fallback) AS fallbacks FROM {s}", s=sentences))
    job.progress.counts["sentences"] = n_sentences = totals["n"][0].as_py()
    job.progress.counts["ap_fallbacks"] += totals["fallbacks"][0].as_py() or 0
    # Eq. 4 is 0/0 for an event of one sentence. Nothing confirms that sentence, so it counts as 0.
    events = engine.keep(
        engine.sql(
            f"""WITH grouped AS (
                    SELECT event_id, exemplar_id, count(*) AS size, size(collect_set(article_id)) AS n_articles,
                           size(collect_set(source)) AS n_sources, min(published) AS first_published,
                           min(place) AS best_place, {sql_set_digest("sentence_id")} AS members,
                           round(ln(count(*)) / ln({max(n_sentences, 2)}), 9) AS salience,
                           CAST(sum(IF(sentence_id = exemplar_id, 0, similarity)) AS DOUBLE)
                               / greatest(count(*) - 1, 1) / {UNIT} AS consistency
                    FROM {{sentences}} GROUP BY event_id, exemplar_id
                )
                SELECT g.*, e.date, e.article_id, e.content, e.char_start, e.vector,
                       CAST(round({UNIT} * ({config.zeta} * salience + {1 - config.zeta} * consistency)) AS BIGINT)
                           AS score
                FROM grouped g JOIN {{exemplars}} e ON g.exemplar_id = e.sentence_id""",
            sentences=sentences,
            exemplars=exemplars,
        )
    )
    if config.select == "score":
        selected = f"score >= {lower_bound(job, events)}"
    else:
        selected = "true" if config.select == "all" else "n_articles > 1 OR best_place = 0"
    return engine.sql(f"SELECT *, {selected} AS selected FROM {{events}}", events=events)


def lower_bound(job: Job, scored: Frame) -> int:
    """The paper's threshold, for events and for timelines: the mean `score` less one standard deviation."""
    sums = job.engine.sql("SELECT count(*) AS n, sum(score) AS total, sum(score * score) AS squares FROM {s}", s=scored)
    n, total, squares = job.engine.collect(sums).to_pylist()[0].values()
    return -((math.isqrt(n * squares - total**2) - total) // n) if n else 0


def _with_vectors(job: Job, sentences: Frame, vectors: Frame) -> Frame:
    query = "SELECT s.*, v.vector FROM {s} s JOIN {v} v ON s.text_key = v.key"
    return job.engine.sql(query, s=sentences, v=narrow(job, vectors, "key", sentences, "text_key"))


def _clustering(config: EventsConfig) -> tuple:
    return config.alpha, config.gamma, config.preference, config.median_preference


def _cluster_block(config: Config, block: pa.Table) -> pa.Table:
    vectors = unpack_vectors(block["vector"].to_pylist())
    affinity = sentence_affinity(vectors, days_of(block["date"]), config.events.alpha, config.events.gamma)
    preference = None if config.events.median_preference else config.events.preference
    found = cluster(affinity, preference, config.clustering)
    rows = np.arange(block.num_rows)
    own = pa.array(rows, mask=found.exemplars != rows)
    exemplar_ids = block["sentence_id"].take(found.exemplars)
    return pa.table(
        {
            **{name: block[name] for name in (*SENTENCE.names, "key")},
            "exemplar_id": exemplar_ids,
            "event_id": _event_ids(exemplar_ids),
            "similarity": in_units(paired_cosines(vectors, vectors[found.exemplars])),
            "fallback": (rows == 0) & (not found.converged),
            "size": pa.array(np.bincount(found.exemplars, minlength=len(rows))).take(own),
            "vector": block["vector"].take(own),
        }
    )


def _event_ids(exemplar_ids: pa.ChunkedArray) -> pa.Array:
    return pa.array([digest(f"event{exemplar_id}") for exemplar_id in exemplar_ids.to_pylist()], pa.string())


def _offers(job: Job, exemplars: Frame, version: str) -> Frame:
    """Pair each event that is a `part` of a larger one in another block with that one's exemplar, `whole_id`."""
    engine, config = job.engine, job.config.events
    # Each exemplar goes to two overlapping spans, so that any two within half a window of each other meet.
    # Where spans are over the cap, one of the two is cut by subject and the other by size: the largest events are
    # the ones that many blocks share.
    span = f"{sql_day('date')} DIV {(config.window_days + 1) // 2}"
    overlapping = engine.sql(
        f"""SELECT key AS home, sentence_id, date, subject, text_key, vector, -size AS smallness,
                   concat(key, sentence_id) AS member, explode(array({span}, {span} + 1)) AS cell FROM {{e}}""",
        e=exemplars,
    )

    def compute(rows: Frame) -> Frame:
        order = ["smallness", "text_key", "date", "sentence_id"]
        return engine.map_groups(rows, ["key"], order, partial(_offer_joins, config), _OFFERS)

    order = "IF(cell % 2 = 0, 0, smallness), subject, text_key, date, sentence_id"
    offers = cluster_changed(job, "joins", digest(version, config.join), _OFFERS, overlapping, order, compute)
    return engine.sql("SELECT * FROM {offers} WHERE part IS NOT NULL", offers=offers)


def _join_cut_events(job: Job, clustered: Frame, offers: Frame, vectors: Frame) -> Frame:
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
        clustered=narrow(job, clustered, "exemplar_id", offers, "part"),
    )
    moved = schema("sentence_id exemplar_id event_id similarity:int")
    return engine.keep(engine.map(_with_vectors(job, moving, vectors), _measure, moved))


def _offer_joins(config: EventsConfig, exemplars: pa.Table) -> pa.Table:
    blocks = exemplars["home"].combine_chunks().dictionary_encode().indices.to_numpy()
    wholes = np.full(len(blocks), -1)
    if blocks.any():
        vectors = unpack_vectors(exemplars["vector"].to_pylist())
        affinity = sentence_affinity(vectors, days_of(exemplars["date"]), config.alpha, config.gamma)
        wholes = join_across_blocks(affinity, blocks, config.join)
    # The first event joins none. Its row of nulls shows the cache that the block has been seen.
    rows = np.append(0, np.flatnonzero(wholes >= 0))
    offered = exemplars.take(pa.array(wholes[rows], mask=rows == 0)).rename_columns({"sentence_id": "whole_id"})
    part = exemplars["sentence_id"].take(pa.array(rows, mask=rows == 0))
    return offered.drop_columns("key").append_column("key", exemplars["key"].take(rows)).append_column("part", part)


def _measure(moving: pa.Table) -> pa.Table:
    own, exemplar = (unpack_vectors(moving[name].to_pylist()) for name in ("vector", "exemplar"))
    measured = moving.append_column("similarity", pa.array(in_units(paired_cosines(own, exemplar))))
    return measured.append_column("event_id", _event_ids(moving["exemplar_id"]))


def in_units(similarity: np.ndarray) -> np.ndarray:
    return np.rint(similarity * UNIT).astype(np.int64)
