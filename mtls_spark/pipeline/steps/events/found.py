"""Step 3c: describe and score the events."""

import math
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.dated import Axis, Dated, tallied
from mtls_spark.pipeline.reuse.shelf import day_of, unit_key
from mtls_spark.pipeline.reuse.sql import sql_day, sql_joined, sql_set_digest
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.clustering import SentenceBlocks
from mtls_spark.pipeline.steps.events.joining import Joining
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.store.schemas import schema

# Each sentence carries the columns of its event. `event_filed` is the day of the exemplar's article, `members` is a
# digest of the event's sentences, and only the exemplar has its `vector`.
_OF_EVENT = schema(
    "event_filed:date size:int n_articles:int n_sources:int first_published:date best_place:int members"
    " consistency:float"
)
_STORED = pa.schema(
    [*schema("key"), *SENTENCE, *schema("exemplar_id event_id similarity:int vector:bytes"), *_OF_EVENT]
)
_PUBLISHED = Axis(
    sql_day("published"),
    sql_joined("sentence_id", "content", "source", "event_id", "similarity", "size", "n_articles", "best_place"),
)
SCORED_COLUMNS = (*_STORED.names, "salience", "score", "selected")
IS_EXEMPLAR = "sentence_id = exemplar_id"


@dataclass(frozen=True)
class Events:
    """The sentences with their events, which also have `salience`, `score` and `selected`."""

    version: str
    sentences: Dated  # by the day of publication
    selected: Dated  # those of the selected events, along `by_event`
    embedded: Dated  # every sentence's `vector`, by the day that its article is filed under


def by_event(chosen: str = "true") -> Axis:
    """The axis of the events for which a condition holds: all their sentences are read, and the exemplars tallied."""
    member = f"IF({IS_EXEMPLAR}, {sql_joined('event_id', 'members', 'content')}, NULL)"
    return Axis(sql_day("event_filed"), member, f"SELECT * FROM {{stored}} WHERE {chosen}")


def find_events(context: Context, blocks: SentenceBlocks, vectors: Frame) -> Events:
    engine, select = context.engine, context.config.events.select
    clustered, embedded = blocks.cluster(vectors)
    joining = Joining(context, clustered, blocks.version)

    def compute(keys: list[str]) -> Frame:
        slots = list(map(day_of, keys))
        query = f"SELECT /*+ BROADCAST(k) */ k.key, s.* FROM {{s}} s JOIN {{k}} k ON {joining.sql_slot} = k.slot"
        keyed = engine.sql(query, s=joining.sentences(slots), k=engine.table(pa.table({"key": keys, "slot": slots})))
        return describe_events(context, keyed)

    selected = "n_articles > 1 OR best_place <= 0" if select not in ("all", "score") else "true"
    shelf = context.shelf("events", context.version, _STORED, {"published": _PUBLISHED, "selected": by_event(selected)})
    shelf.fill([unit_key(slot, *joining.digest(slot)) for slot in joining.slots], compute)
    sentences = shelf.along("published")
    n_sentences = context.progress.counts["sentences"] = sentences.sizes.total()
    if select == "score":  # the bound hangs on every event
        scored = score_events(context, n_sentences, "true", sentences.whole())
        query = f"SELECT count(*) AS n, sum(score) AS a, sum(score * score) AS b FROM {{s}} WHERE {IS_EXEMPLAR}"
        selected = f"score >= {lower_bound(*engine.collect(engine.sql(query, s=scored)).to_pylist()[0].values())}"
    sentences = sentences.through(partial(score_events, context, n_sentences, selected))
    chosen = tallied(engine, sentences.whole(), by_event("selected")) if select == "score" else shelf.along("selected")
    return Events(blocks.version, sentences, chosen, embedded)


def describe_events(context: Context, sentences: Frame) -> Frame:
    """Add to each sentence what its event's sentences come to, with the consistency of Eq. 4.

    That is 0/0 for an event of one sentence. Nothing confirms that sentence, so it counts as 0.
    """
    return context.engine.sql(
        f"""WITH grouped AS (
                SELECT event_id, max(IF({IS_EXEMPLAR}, article_filed, NULL)) AS event_filed, count(*) AS size,
                       CAST(size(collect_set(article_id)) AS BIGINT) AS n_articles,
                       CAST(size(collect_set(source)) AS BIGINT) AS n_sources, min(published) AS first_published,
                       min(place) AS best_place, {sql_set_digest("sentence_id")} AS members,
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
