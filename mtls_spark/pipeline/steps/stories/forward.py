"""The default: articles make threads, threads make stories, stories make topics, and each group is judged."""

from collections.abc import Collection

from scipy.special import logit

from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.rows import IS_NEWS
from mtls_spark.method.stories.kinds import ALONE, BEAT, NO_SENTENCE, OUTLETS, ROUTINE, STORY, TOPIC
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.dated import Axis, Dated, tallied
from mtls_spark.pipeline.reuse.digests import with_digests
from mtls_spark.pipeline.reuse.sql import sql_digest, sql_in
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events, exemplars_of
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.pipeline.steps.stories.linking import Linked, link_spans
from mtls_spark.pipeline.steps.stories.threads import thread_articles
from mtls_spark.store.schemas import schema

_MOST_RELATED = 3
_LARGE = 100  # articles. A wrong story costs by its size, so one of five times this needs five to one against routine


def find_stories(context: Context, readings: Readings, events: Events) -> Stories:
    """An event follows its exemplar's article."""
    engine = context.engine
    threaded, threads = thread_articles(context, readings, events)
    stories = link_spans(context, STORY, threads)
    # A story goes to its topic a period after it began, when it has settled.
    query = """SELECT a.*, t.row_digest AS of_thread, t.outlets, t.period, t.filed, t.content,
                      greatest(t.period, min(t.period) OVER (PARTITION BY a.home) + 1) AS handed_on
               FROM {threads} t JOIN {arrivals} a ON t.id = a.id"""
    linked = engine.keep(engine.sql(query, threads=threads.whole(), arrivals=stories.arrivals))
    topics = link_spans(context, TOPIC, _by_story(context, threads, linked))

    articles = engine.keep(_place(context, readings, _judge(context, threaded, linked, stories, topics)))
    following = """SELECT e.event_id, a.timeline_id, a.similarity
                   FROM {events} e JOIN {articles} a ON e.article_id = a.article_id WHERE a.timeline_id IS NOT NULL"""
    following = engine.sql(following, events=exemplars_of(context, events.sentences.whole()), articles=articles)
    return Stories(articles, following, _related(context, stories.relations, articles))


def _by_story(context: Context, threads: Dated, linked: Frame) -> Dated:
    """Give the threads again, each owned by its story and lying in the period in which it is handed on."""
    handed_on = with_digests(context.engine, linked, schema("of_thread:int home handed_on:int"))
    tallies = tallied(context.engine, handed_on, Axis("handed_on")).tallies

    def on(periods: Collection[int]) -> Frame:
        query = f"""SELECT t.id, l.home AS owner, l.handed_on AS period, t.filed, t.content, t.profile
                    FROM {{threads}} t JOIN {{linked}} l ON t.id = l.id WHERE {sql_in("handed_on", periods)}"""
        return context.engine.sql(query, threads=threads.on({*periods, *(one - 1 for one in periods)}), linked=linked)

    return Dated(tallies, on)


def _judge(context: Context, threaded: Frame, linked: Frame, stories: Linked, topics: Linked) -> Frame:
    """Give each article its `story` and its `topic`, where those pass. A group that is no story may hold a chapter that
    is one."""
    config = context.config.stories
    least, bar = config.min_articles, min(max(float(logit(config.beat_bar)), -1000), 1000)
    return context.engine.sql(
        f"""WITH members AS (
                SELECT a.id, a.content, l.period, l.home, l.chapter, l.one_matter AS chapter_odds, g.size, g.one_matter,
                       g.size >= {least} AND g.no_routine < ln(greatest(g.size, {_LARGE}) / {_LARGE})
                           AND {bar > -1000} AS routine,
                       a.similarity * l.similarity DIV {UNIT} AS similarity,
                       IF(t.one_matter + t.no_routine >= 0, t.id, NULL) AS topic,
                       count(*) OVER (PARTITION BY l.chapter) AS chapter_size,
                       max(l.outlets) OVER (PARTITION BY l.chapter) AS outlets
                FROM {{threaded}} a JOIN {{linked}} l ON a.thread = l.id JOIN {{stories}} g ON l.home = g.id
                JOIN {{arrivals}} p ON l.home = p.id JOIN {{topics}} t ON p.home = t.id
            )
            SELECT *, CASE WHEN size >= {least} AND one_matter >= {bar} AND NOT routine THEN home
                           WHEN chapter_size >= {least}
                                AND (chapter_odds >= {bar} AND NOT routine OR outlets >= {OUTLETS})
                           THEN chapter END AS story
            FROM members""",
        threaded=threaded,
        linked=linked,
        stories=stories.groups,
        arrivals=topics.arrivals,
        topics=topics.groups,
    )


def _place(context: Context, readings: Readings, judged: Frame) -> Frame:
    """A topic is published if it has two parts, each a story or as many other articles as a story needs.

    A chapter that is too small for a story is shown as part of the largest of its period. A topic's other articles are
    a chapter for each period.
    """
    least = context.config.stories.min_articles
    return context.engine.sql(
        f"""WITH parts AS (
                SELECT topic FROM {{judged}} WHERE topic IS NOT NULL GROUP BY topic
                HAVING {least} * count(DISTINCT story) + count_if(story IS NULL AND NOT routine) >= {2 * least}
            ), placed AS (
                SELECT j.id, story, size, routine, similarity, IF(story = home, one_matter, chapter_odds) AS odds,
                       IF(story IS NULL AND routine, NULL, p.topic) AS topic,
                       CASE WHEN story IS NULL THEN concat(p.topic, '/', period)
                            WHEN chapter_size >= {least} THEN chapter
                            ELSE first_value(chapter)
                                 OVER (PARTITION BY story, period ORDER BY chapter_size DESC, content, id)
                       END AS chapter
                FROM {{judged}} j LEFT JOIN parts p ON j.topic = p.topic
            )
            SELECT a.article_id, a.published,
                   coalesce({_named(STORY, "story")}, {_named(TOPIC, "topic")}) AS timeline_id,
                   {_named(TOPIC, "topic")} AS topic_id,
                   IF(coalesce(story, topic) IS NULL, NULL, {_named("chapter", "chapter")}) AS chapter_id,
                   IF(coalesce(story, topic) IS NULL, NULL, similarity) AS similarity,
                   CAST(IF(story IS NULL, 0, round({UNIT} / (1 + exp(-odds)))) AS BIGINT) AS chance,
                   CASE WHEN coalesce(story, topic) IS NOT NULL THEN NULL
                        WHEN p.id IS NULL THEN '{NO_SENTENCE}'
                        WHEN routine OR size < {least} AND a.news_score < {IS_NEWS} THEN '{ROUTINE}'
                        WHEN size < {least} THEN '{ALONE}' ELSE '{BEAT}' END AS unplaced
            FROM {{articles}} a LEFT JOIN placed p ON a.article_id = p.id""",
        judged=context.engine.keep(judged),
        articles=readings.articles.whole(),
    )


def _related(context: Context, relations: Frame, articles: Frame) -> Frame:
    """Keep the pairs of stories in which one is among the other's nearest, as they stood when either last grew."""
    return context.engine.sql(
        f"""WITH named AS (
                SELECT key, {_named(STORY, "one")} AS one, {_named(STORY, "other")} AS other, relation, similarity
                FROM {{relations}} WHERE one <> other
            ), latest AS (
                SELECT *, row_number() OVER (PARTITION BY least(one, other), greatest(one, other)
                                             ORDER BY key DESC, similarity DESC, relation, one) AS age
                FROM named n LEFT SEMI JOIN {{articles}} a ON n.one = a.timeline_id
                LEFT SEMI JOIN {{articles}} b ON n.other = b.timeline_id
            ), sides AS (
                SELECT one AS side, * FROM latest WHERE age = 1 UNION ALL SELECT other, * FROM latest WHERE age = 1
            ), kept AS (
                SELECT DISTINCT one, other, relation, CAST(similarity AS DOUBLE) / {UNIT} AS score FROM (
                    SELECT *, rank() OVER (PARTITION BY side ORDER BY similarity DESC) AS nth FROM sides)
                WHERE nth <= {_MOST_RELATED}
            )
            SELECT one AS timeline_id, other AS other_timeline_id, relation, score FROM kept
            UNION ALL SELECT other, one, relation, score FROM kept WHERE relation = 'related'""",
        relations=relations,
        articles=articles,
    )


def _named(kind: str, column: str) -> str:
    """Spell the id of a story, a topic or a chapter, from that of its first article."""
    spelled = f"concat('{kind}', {column})"
    return f"IF({column} IS NULL, NULL, {sql_digest(spelled)})"
