"""Step 3a: cluster the sentences into events, block by block, and score them."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config, as_json
from mtls_spark.config.method import EventsConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.affinity import cluster, sentence_affinity
from mtls_spark.method.vectors import UNIT, in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.steps.blocks import by_date, cluster_changed, count_fallbacks
from mtls_spark.pipeline.steps.caching import Job, sql_set_digest
from mtls_spark.pipeline.steps.joining import event_ids, join_cut_events
from mtls_spark.pipeline.steps.sentences import SENTENCE, Readings, with_vectors
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema

_ORDER = "subject, text_key, date, content, char_start, sentence_id"
# A block's result repeats its sentences' columns, so that no night has to join all sentences to their events.
# Only an exemplar's row has the last two.
_CLUSTERED = pa.schema(
    [*SENTENCE, *schema("key filed:date exemplar_id event_id similarity:int converged:bool size:int vector:bytes")]
)


@dataclass(frozen=True)
class Events:
    """The events, and the sentences with their `event_id` and `similarity` to its exemplar."""

    version: str
    events: Frame
    sentences: Frame


def find_events(job: Job, readings: Readings, vectors: Frame, encoder_version: str) -> Events:
    engine, config = job.engine, job.config
    member = "concat(sentence_id, content, CAST(filed AS STRING), coalesce(source, ''))"
    members = engine.sql(f"SELECT *, {member} AS member FROM {{s}}", s=readings.sentences)
    placed = by_date(job, members, config.events.window_days)

    def compute(rows: Frame) -> Frame:
        embedded = with_vectors(job, rows, vectors)
        return engine.map_groups(embedded, ["key"], _ORDER.split(", "), partial(_cluster_block, config), _CLUSTERED)

    settings = as_json(config.clustering), _clustering(config.events), config.stories.merge
    version = code_version(
        _cluster_block, cluster_changed, _CLUSTERED, _ORDER, readings.version, encoder_version, *settings
    )
    clustered = cluster_changed(job, "blocks", version, _CLUSTERED, placed, _ORDER, compute)
    count_fallbacks(job, clustered)
    exemplars = engine.sql("SELECT * FROM {c} WHERE sentence_id = exemplar_id", c=clustered)
    sentences = join_cut_events(job, clustered, exemplars, vectors, version)
    return Events(version, score_events(job, sentences, exemplars), sentences)


def score_events(job: Job, sentences: Frame, exemplars: Frame) -> Frame:
    """Describe each event, with its salience (Eq. 3) and consistency (Eq. 4), and mark the selected ones."""
    engine, config = job.engine, job.config.events
    job.progress.counts["sentences"] = n_sentences = engine.count(sentences)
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
            **{name: block[name] for name in (*SENTENCE.names, "key", "filed")},
            "exemplar_id": exemplar_ids,
            "event_id": event_ids(exemplar_ids),
            "similarity": in_units(paired_cosines(vectors, vectors[found.exemplars])),
            "converged": np.full(len(rows), found.converged),
            "size": pa.array(np.bincount(found.exemplars, minlength=len(rows))).take(own),
            "vector": block["vector"].take(own),
        }
    )
