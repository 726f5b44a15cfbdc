"""Gathering what the timelines are written from: a row for each of their articles, with its sentences."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.digests import digest_groups, with_digests
from mtls_spark.pipeline.reuse.sql import sql_day, sql_in
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import IS_EXEMPLAR, Events
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.store.schemas import schema

_A_DAY = 64  # so many articles stand for all those of one chapter and day
_BLOCKS_A_TASK = 4  # nothing is held for each pair of articles, so a task takes this many blocks' worth
_MEMBER = schema("timeline_id article_id published:date chapter_id similarity:int")
_OF_SENTENCE = ("sentence_id", "event_id", "text", "date", "date_stated", "place", "report_score", "event_score")

Found = tuple[Articles, Readings, Events, Stories]


@dataclass(frozen=True)
class Gathered:
    """The `key` of a row is that of its timeline. A topic has its stories' rows again."""

    members: Frame  # the columns of `wanted` and of `_MEMBER`
    events: Frame  # those of `wanted`, and `event_id`


def digest_material(context: Context, found: Found) -> dict[str, int]:
    """Digest all that the timelines are written from, each day of each under `timeline_id/day`."""
    engine, (articles, readings, events, stories) = context.engine, found
    query = f"""SELECT article_id, row_digest, id || '/' || {sql_day("published")} AS name
                FROM (SELECT *, explode(array(timeline_id, nullif(topic_id, timeline_id))) AS id FROM {{placed}})"""
    members = engine.sql(query, placed=with_digests(engine, stories.articles, _MEMBER, also=["topic_id"]))
    query = "SELECT coalesce(duplicate_of, article_id) AS article_id, row_digest FROM {records}"
    records = engine.sql(query, records=articles.records.whole())
    return digest_groups(engine, members, [records, readings.articles.whole(), events.sentences.whole()])


def gather(context: Context, found: Found, wanted: pa.Table) -> Gathered:
    """`wanted` has a row for each `holder` of a timeline's articles: itself and, for a topic, each of its stories."""
    engine, (*_, stories), holders = context.engine, found, context.engine.table(wanted)
    members = f"""SELECT /*+ BROADCAST(w) */ w.*, {", ".join(_MEMBER.names[1:])}
                  FROM {{placed}} p JOIN {{wanted}} w ON p.timeline_id = w.holder"""
    told = "SELECT /*+ BROADCAST(w) */ w.*, event_id FROM {events} e JOIN {wanted} w ON e.timeline_id = w.holder"
    return Gathered(
        engine.keep(engine.sql(members, placed=stories.articles, wanted=holders)),
        engine.sql(told, events=stories.events, wanted=holders),
    )


def with_sentences(
    context: Context, found: Found, gathered: Gathered, days: Collection[int], pinned: Collection[str]
) -> Frame:
    """Return articles as `method.entries.material` takes them, but that `weight` is still `n_alike`, the number of
    those of the same chapter and day. Of more than a task holds, each chapter and day keeps its share."""
    engine, config, (articles, readings, events, _) = context.engine, context.config, found
    owners, link = (gathered.events, "event_id") if context.method.by_events else (gathered.members, "article_id")
    scored = f"IF({IS_EXEMPLAR} AND {context.method.by_events}, CAST(score AS DOUBLE) / {UNIT}, NULL)"
    sentences = engine.sql(f"SELECT *, {scored} AS event_score FROM {{sentences}}", sentences=events.sentences.on(days))
    fields = ", ".join(f"'{name}', s.{name}" for name in _OF_SENTENCE)
    return engine.sql(
        f"""WITH told AS (
                SELECT o.key, o.timeline_id, o.is_topic, s.article_id,
                       collect_list(named_struct({fields})) AS sentences,
                       max({sql_in("sentence_id", pinned)}) AS pinned, max(event_score) AS best
                FROM {{sentences}} s JOIN {{owners}} o ON s.{link} = o.{link}
                WHERE {sql_day("s.published")} BETWEEN o.since AND o.until
                GROUP BY o.key, o.timeline_id, o.is_topic, s.article_id
            ), joined AS (
                SELECT t.*, a.published, a.source, a.url, a.title, a.language, r.content, r.news_score, r.named_days,
                       r.entities, m.chapter_id, m.is_own, CAST(m.similarity AS DOUBLE) / {UNIT} AS story_similarity
                FROM told t JOIN {{records}} a ON t.article_id = a.article_id
                JOIN {{read}} r ON t.article_id = r.article_id
                LEFT JOIN {{members}} m ON t.key = m.key AND t.article_id = m.article_id
            ), alike AS (
                SELECT *, count(*) OVER (PARTITION BY key, chapter_id, published) AS n_alike,
                       row_number() OVER (PARTITION BY key, chapter_id, published
                                          ORDER BY pinned DESC, best DESC, content, article_id) AS nth
                FROM joined
            )
            SELECT * FROM (
                SELECT *, row_number() OVER (PARTITION BY key ORDER BY pinned DESC, nth, content, article_id) AS n
                FROM alike WHERE pinned OR nth <= {_A_DAY}
            ) WHERE pinned OR n <= {_BLOCKS_A_TASK * config.clustering.block_size}""",
        sentences=sentences,
        owners=owners,
        members=gathered.members,
        records=articles.records.on(days),
        read=readings.articles.on(days),
    )


def with_settled(context: Context, material: Frame, settled: Frame, columns: Sequence[str]) -> Frame:
    """Give the first article of each timeline, as a list, the rows that its settled stretches came to."""
    fields = ", ".join(f"'{name}', `{name}`" for name in columns)
    query = f"""SELECT m.*, s.settled FROM {{material}} m LEFT JOIN (
                    SELECT timeline_id, 1 AS n, collect_list(named_struct({fields})) AS settled
                    FROM {{settled}} GROUP BY timeline_id
                ) s ON m.timeline_id = s.timeline_id AND m.n = s.n"""
    return context.engine.sql(query, material=material, settled=settled)
