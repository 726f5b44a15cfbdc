"""Step 4: find the stories, and the articles and events of each."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from mtls_spark.engine.seam import Frame
from mtls_spark.method.merging import BROAD, SIZEABLE
from mtls_spark.pipeline.steps.caching import Job, sql_digest
from mtls_spark.pipeline.steps.events import Events
from mtls_spark.pipeline.steps.linking import link_events
from mtls_spark.pipeline.steps.merging import merge_threads, weigh_terms

_AMONG_FEW, _AMONG_MANY = 20, 8  # articles that make a story beside a few large ones, and in a broad crawl
_NO_BEAT = 100  # articles; so much coverage is worth a timeline, whatever it is
_BREAKING = 4  # articles in the last few days make a story of any size: it may just have begun


@dataclass(frozen=True)
class Stories:
    """Which story each article and each event belongs to. Those of no story are left out."""

    articles: Frame  # article_id, timeline_id, chapter_id, and the similarity to the rest of its chapter
    events: Frame  # event_id, timeline_id, and the similarity to its thread
    term_weights: np.ndarray


def find_stories(job: Job, articles: Frame, events: Events, today: date) -> Stories:
    """`articles` are those of `Readings`."""
    selected = job.engine.sql("SELECT * FROM {events} WHERE selected", events=events.events)
    weights = weigh_terms(job, articles)
    if job.config.stories.merge:
        return _by_merging(job, articles, events, selected, weights, today)
    return _by_propagation_alone(job, articles, events, selected, weights)


def _by_merging(
    job: Job, articles: Frame, events: Events, selected: Frame, weights: np.ndarray, today: date
) -> Stories:
    """Events make threads, articles join threads, and threads merge. An event follows its exemplar's article."""
    engine, config = job.engine, job.config.stories
    linked = link_events(job, events, selected, articles, config.window_days)
    _count_level(job, linked)
    threaded = engine.sql(
        """SELECT l.key, concat(l.key, l.thread) AS thread, a.article_id, a.content, a.published, a.terms
           FROM {linked} l JOIN {articles} a ON l.id = a.article_id WHERE l.is_article""",
        linked=linked,
        articles=articles,
    )
    members = _keep_stories(job, merge_threads(job, threaded, weights), linked, articles, events, today)
    following = (
        "SELECT e.event_id, m.timeline_id, m.similarity FROM {events} e JOIN {members} m ON e.article_id = m.article_id"
    )
    return Stories(members, engine.sql(following, events=events.events, members=members), weights)


def _keep_stories(job: Job, clusters: Frame, linked: Frame, articles: Frame, events: Events, today: date) -> Frame:
    """Return the articles of the clusters that are neither strays nor beats.

    Where a few large stories hold nearly everything, the small clusters are strays. Among dozens of stories, one of
    the same size is news. So the bar falls with the number of sizeable clusters. In a small crawl it is at most a
    sixth of the typical size, which is that of a random article's cluster.

    A broad crawl also has beats, such as taxes: articles on one subject, few of which report the same event.
    """
    config, (focused, broad) = job.config.stories, BROAD
    return job.engine.keep(
        job.engine.sql(
            f"""WITH threads AS (SELECT story, explode(threads) AS thread FROM {{clusters}}),
                echoed AS (
                    SELECT DISTINCT s.article_id FROM {{sentences}} s JOIN {{events}} e ON s.event_id = e.event_id
                    WHERE e.n_articles > 1
                ), members AS (
                    SELECT a.article_id, l.similarity, t.story, IF(e.article_id IS NULL, 0, 1) AS echoed,
                           datediff(DATE '{today}', a.published) < {job.config.timelines.recent_days} AS recent
                    FROM {{linked}} l JOIN threads t ON concat(l.key, l.thread) = t.thread
                    JOIN {{articles}} a ON l.id = a.article_id LEFT JOIN echoed e ON l.id = e.article_id
                ), stories AS (
                    SELECT story, count(*) AS size, sum(echoed) AS echoed, count_if(recent) AS recent
                    FROM members GROUP BY story
                ), whole AS (
                    SELECT *, sum(size * size) OVER () / sum(size) OVER () AS typical,
                           sum(echoed) OVER () / sum(size) OVER () AS usually_echoed FROM stories
                ), counted AS (
                    SELECT *, sum(IF(size >= least(typical / 2, {SIZEABLE}), 1, 0)) OVER () AS sizeable FROM whole
                ), judged AS (
                    SELECT story, size, recent,
                           size < {config.stray_bar}
                               * least(typical / 6, {_AMONG_FEW} - {_AMONG_FEW - _AMONG_MANY} * breadth) AS stray,
                           size < {_NO_BEAT} AND echoed / size < {config.beat_bar} * usually_echoed * breadth AS beat
                    FROM (SELECT *, least(1, greatest(0, (sizeable - {focused}) / {broad - focused})) AS breadth
                          FROM counted)
                )
                SELECT m.article_id, {sql_digest("m.story")} AS timeline_id,
                       {sql_digest("m.story")} AS chapter_id, m.similarity
                FROM members m JOIN judged j ON m.story = j.story
                WHERE j.size >= {config.min_articles} AND (j.recent >= {_BREAKING} OR NOT stray) AND NOT beat""",
            clusters=clusters,
            linked=linked,
            articles=articles,
            sentences=events.sentences,
            events=events.events,
        )
    )


def _by_propagation_alone(job: Job, articles: Frame, events: Events, selected: Frame, weights: np.ndarray) -> Stories:
    """The paper's way: a cluster of events is a story. The exemplars of several blocks are clustered again, until
    one block holds them. An article goes where most of its sentences are."""
    engine, config = job.engine, job.config.stories
    roots = engine.sql(
        "SELECT event_id, event_id AS root, CAST(NULL AS BIGINT) AS similarity FROM {selected}", selected=selected
    )
    points, window_days, level = selected, config.window_days, 0
    while True:
        linked = link_events(job, events, points, articles, window_days, level)
        roots = engine.keep(
            engine.sql(
                """SELECT r.event_id, l.thread AS root, coalesce(r.similarity, l.similarity) AS similarity
                   FROM {r} r JOIN {l} l ON r.root = l.id""",
                r=roots,
                l=linked,
            )
        )
        level_counts = _count_level(job, linked)
        if level_counts["blocks"] <= 1 or (level and level_counts["exemplars"] == level_counts["points"]):
            break
        points = engine.sql("SELECT e.* FROM {e} e LEFT SEMI JOIN {r} r ON e.event_id = r.root", e=selected, r=roots)
        window_days, level = 0, level + 1
    job.progress.counts["merge_levels"] = level + 1
    told = engine.keep(
        engine.sql(
            """SELECT s.article_id, r.root AS timeline_id, count(*) AS n, min(s.place) AS place
               FROM {sentences} s JOIN {roots} r ON s.event_id = r.event_id GROUP BY s.article_id, r.root""",
            sentences=events.sentences,
            roots=roots,
        )
    )
    kept = engine.sql(
        f"SELECT timeline_id FROM {{told}} GROUP BY timeline_id HAVING count(*) >= {config.min_articles}", told=told
    )
    members = engine.sql(
        """SELECT article_id, timeline_id, timeline_id AS chapter_id, CAST(NULL AS BIGINT) AS similarity FROM (
               SELECT t.*, row_number() OVER (PARTITION BY article_id ORDER BY n DESC, place) AS choice
               FROM {told} t JOIN {kept} k ON t.timeline_id = k.timeline_id
           ) WHERE choice = 1""",
        told=told,
        kept=kept,
    )
    in_stories = "SELECT r.event_id, k.timeline_id, r.similarity FROM {roots} r JOIN {kept} k ON r.root = k.timeline_id"
    return Stories(engine.keep(members), engine.sql(in_stories, roots=roots, kept=kept), weights)


def _count_level(job: Job, linked: Frame) -> dict[str, int]:
    query = """SELECT count(DISTINCT key) AS blocks, count(*) AS points, count_if(id = thread) AS exemplars,
                      count_if(fallback) AS fallbacks FROM {linked}"""
    counts = job.engine.collect(job.engine.sql(query, linked=linked)).to_pylist()[0]
    job.progress.counts["ap_fallbacks"] += counts["fallbacks"] or 0
    return counts
