"""The default: events make threads, threads make chapters and stories, and each story is judged."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config.method import StoriesConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.stories import parameters
from mtls_spark.method.stories.parameters import Parameters
from mtls_spark.method.stories.verdicts import ALONE, NO_SENTENCE, ROUTINE, Coverage, judge
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.sql import sql_digest
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events, exemplars_of
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.pipeline.steps.stories.settling import settle_threads
from mtls_spark.pipeline.steps.stories.threads import link_events
from mtls_spark.store.schemas import schema

_JUDGED = schema("story chapter timeline shown_as unplaced importance:float")


def find_stories(context: Context, readings: Readings, events: Events) -> Stories:
    """An event follows its exemplar's article."""
    engine, p = context.engine, parameters.PARAMETERS
    threads = link_events(context, events, events.selected, readings.filed_articles, context.config.stories.window_days)
    placed, related = settle_threads(context, threads.articles, events.embedded, threads.version, p)
    step = partial(_judge, context.config.stories, p)
    days = _coverage(context, placed, readings, events)
    judged = engine.keep(engine.map_groups(days, ["story"], ["published", "content"], step, _JUDGED))
    articles = engine.sql(
        f"""SELECT a.article_id, a.published, {_named("story", "j.timeline")} AS timeline_id,
                   {_named("chapter", "j.shown_as")} AS chapter_id,
                   IF(j.timeline IS NULL, NULL, p.similarity) AS similarity,
                   CASE WHEN j.chapter IS NOT NULL THEN j.unplaced
                        WHEN p.id IS NULL THEN '{NO_SENTENCE}'
                        WHEN a.news_score < {p.least_news} THEN '{ROUTINE}' ELSE '{ALONE}' END AS unplaced
            FROM {{articles}} a LEFT JOIN {{placed}} p ON a.article_id = p.id
            LEFT JOIN {{judged}} j ON p.chapter = j.chapter""",
        articles=readings.articles.whole(),
        placed=placed,
        judged=judged,
    )
    articles = engine.keep(articles)
    following = """SELECT e.event_id, a.timeline_id, a.similarity
                   FROM {events} e JOIN {articles} a ON e.article_id = a.article_id WHERE a.timeline_id IS NOT NULL"""
    importance = f"""SELECT {_named("story", "timeline")} AS timeline_id, max(importance) AS importance
                     FROM {{judged}} WHERE timeline IS NOT NULL GROUP BY timeline"""
    links = f"""SELECT {_named("story", "story")} AS timeline_id, {_named("story", "other")} AS other_timeline_id,
                       relation, score FROM {{related}}"""
    return Stories(
        articles,
        engine.sql(following, events=exemplars_of(context, events.sentences.whole()), articles=articles),
        engine.sql(importance, judged=judged),
        engine.sql(links, related=related),
    )


def _named(kind: str, column: str) -> str:
    """Spell the id of a story or a chapter, from that of its first article."""
    spelled = f"concat('{kind}', {column})"
    return f"IF({column} IS NULL, NULL, {sql_digest(spelled)})"


def _coverage(context: Context, placed: Frame, readings: Readings, events: Events) -> Frame:
    """Sum up each day of each chapter, for the stories that are large enough to judge."""
    return context.engine.sql(
        f"""WITH echoed AS (
                SELECT DISTINCT article_id FROM {{sentences}} WHERE n_articles > 1
            ), articles AS (
                SELECT p.*, a.published, a.source, a.content, a.news_score, e.article_id IS NOT NULL AS echoed,
                       count(*) OVER (PARTITION BY p.story) AS story_size,
                       min(a.published) OVER (PARTITION BY p.story) AS began
                FROM {{placed}} p JOIN {{articles}} a ON p.id = a.article_id LEFT JOIN echoed e ON p.id = e.article_id
            ), recalls AS (
                SELECT article_id, max(value) AS day FROM {{mentions}}
                WHERE `precision` = 'day' AND datediff(published, value) > {parameters.PARAMETERS.recall_days}
                GROUP BY article_id
            )
            SELECT story, chapter, published, min(content) AS content, count(*) AS articles,
                   count(DISTINCT source) AS sources, sum(CAST(round(news_score * {UNIT}) AS BIGINT)) AS news,
                   count_if(echoed) AS echoed, count_if(coalesce(r.day >= began, false)) AS recalls,
                   sum(story_particularity) AS story_particularity, sum(chapter_particularity) AS chapter_particularity,
                   sum(prominence) AS prominence,
                   max(focus) AS focus, max(greatest_prominence) AS greatest_prominence
            FROM articles a LEFT JOIN recalls r ON a.id = r.article_id
            CROSS JOIN (SELECT max(total) AS greatest_prominence
                        FROM (SELECT sum(prominence) AS total FROM {{placed}} GROUP BY story)) g
            WHERE story_size >= {context.config.stories.min_articles} GROUP BY story, chapter, published""",
        placed=placed,
        articles=readings.articles.whole(),
        mentions=readings.mentions.whole(),
        sentences=events.sentences.whole(),
    )


def _judge(config: StoriesConfig, p: Parameters, days: pa.Table) -> pa.Table:
    chapters = days["chapter"].combine_chunks().dictionary_encode()
    counts = {name: days[name].to_numpy().astype(float) for name in ("articles", "sources", "echoed", "recalls")}
    in_units = ("news", "story_particularity", "chapter_particularity", "prominence", "focus")
    shares = {name: days[name].to_numpy() / UNIT for name in in_units}
    coverage = Coverage(chapters.indices.to_numpy(), days_of(days["published"]), **counts, **shares)
    verdicts = judge(coverage, days["greatest_prominence"][0].as_py() / UNIT, config, p)
    ids, story = chapters.dictionary.to_pylist(), days["story"][0].as_py()
    return pa.table(
        {
            "story": [story] * len(ids),
            "chapter": ids,
            "timeline": [None if v.unplaced else ids[v.shown_as] if v.apart else story for v in verdicts],
            "shown_as": [None if v.unplaced else ids[v.shown_as] for v in verdicts],
            "unplaced": [v.unplaced for v in verdicts],
            "importance": np.round([v.importance for v in verdicts], 6),
        }
    )
