"""Step 3c: describe and score the events."""

import math
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.dated import Axis, Dated, tallied
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.blocks import Blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.clustering import cluster_sentences
from mtls_spark.pipeline.steps.events.joining import join_events, plan_slots
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.store.schemas import schema

# Each sentence carries the columns of its event. `event_filed` is the day of the exemplar's article, and only the
# exemplar has its `vector`.
_OF_EVENT = schema(
    "event_filed:date size:int n_articles:int n_sources:int first_published:date best_place:int consistency:float"
)
_STORED = pa.schema([*SENTENCE, *schema("exemplar_id event_id similarity:int vector:bytes"), *_OF_EVENT])
SCORED_COLUMNS = (*_STORED.names, "row_digest", "salience", "score", "selected")
IS_EXEMPLAR = "sentence_id = exemplar_id"


@dataclass(frozen=True)
class Events:
    """The sentences with their events, which also have `salience`, `score` and `selected`."""

    sentences: Dated  # by the day of publication
    selected: Dated  # those of the selected events, along `by_event`
    embedded: Dated  # every sentence's `vector`, by the day that its article is filed under


def by_event(chosen: str = "true") -> Axis:
    """The axis of the events for which a condition holds: all their sentences are read, and the exemplars counted."""
    return Axis(sql_day("event_filed"), f"SELECT * FROM {{stored}} WHERE {chosen}", counted=IS_EXEMPLAR)


def find_events(context: Context, blocks: Blocks, vectors: Frame) -> Events:
    """`blocks` are the `sentence_blocks`."""
    engine, select = context.engine, context.config.events.select
    blocks.cluster(partial(cluster_sentences, context, vectors))
    selected = "n_articles > 1 OR best_place <= 0" if select == "reports" else "true"
    shelf = context.shelf("events", _STORED, {"published": Axis(sql_day("published")), "selected": by_event(selected)})
    slots = plan_slots(context, blocks.shelf.along("exemplars"))
    shelf.fill(slots, lambda *given: describe_events(context, join_events(context, *given)))
    sentences = shelf.along("published")
    n_sentences = context.progress.counts["sentences"] = sentences.sizes.total()
    if select == "score":  # the bound hangs on every event
        scored = score_events(context, n_sentences, "true", sentences.whole())
        query = f"SELECT count(*) AS n, sum(score) AS a, sum(score * score) AS b FROM {{s}} WHERE {IS_EXEMPLAR}"
        selected = f"score >= {lower_bound(*engine.collect(engine.sql(query, s=scored)).to_pylist()[0].values())}"
    sentences = sentences.through(partial(score_events, context, n_sentences, selected))
    chosen = tallied(engine, sentences.whole(), by_event("selected")) if select == "score" else shelf.along("selected")
    return Events(sentences, chosen, blocks.shelf.along("articles"))


def describe_events(context: Context, sentences: Frame) -> Frame:
    """Add to each sentence what its event's sentences come to, with the consistency of Eq. 4.

    That is 0/0 for an event of one sentence. Nothing confirms that sentence, so it counts as 0.
    """
    return context.engine.sql(
        f"""WITH grouped AS (
                SELECT event_id, max(IF({IS_EXEMPLAR}, article_filed, NULL)) AS event_filed, count(*) AS size,
                       CAST(size(collect_set(article_id)) AS BIGINT) AS n_articles,
                       CAST(size(collect_set(source)) AS BIGINT) AS n_sources, min(published) AS first_published,
                       min(place) AS best_place,
                       CAST(sum(IF({IS_EXEMPLAR}, 0, similarity)) AS DOUBLE) / greatest(count(*) - 1, 1) / {UNIT}
                           AS consistency
                FROM {{sentences}} GROUP BY event_id
            )
            SELECT s.key, {", ".join(SENTENCE.names)}, exemplar_id, similarity,
                   IF({IS_EXEMPLAR}, vector, NULL) AS vector, g.*
            FROM {{sentences}} s JOIN grouped g ON s.event_id = g.event_id""",
        sentences=sentences,
    )


def score_events(context: Context, n_sentences: int, selected: str, sentences: Frame) -> Frame:
    """Add the salience of Eq. 3, the score, and the condition `selected`. They change with the number of sentences."""
    zeta = context.config.events.zeta
    return context.engine.sql(
        f"""SELECT *, {selected} AS selected FROM (
                SELECT *, CAST(round({UNIT} * ({zeta} * salience + {1 - zeta} * consistency)) AS BIGINT) AS score
                FROM (SELECT *, round(ln(size) / ln({max(n_sentences, 2)}), 9) AS salience FROM {{sentences}}))""",
        sentences=sentences,
    )


def exemplars_of(context: Context, sentences: Frame) -> Frame:
    """Keep one row for each event."""
    return context.engine.sql(f"SELECT * FROM {{sentences}} WHERE {IS_EXEMPLAR}", sentences=sentences)


def lower_bound(n: int, total: int, squares: int) -> int:
    """The paper's threshold, for events and for timelines: the mean of n scores less one standard deviation."""
    return -((math.isqrt(n * squares - total**2) - total) // n) if n else 0
