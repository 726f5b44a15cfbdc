"""Step 6: put the steps' results into the published tables."""

from mtls_spark.engine.seam import Frame
from mtls_spark.method.stories.verdicts import NO_ENTRY
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.events import Events
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.pipeline.steps.timelines import Written


def rank_timelines(job: Job, articles: Frame, scores: Frame, stories: Stories, written: Written) -> Frame:
    """Make the `timelines` table. A story's sources include those that only carried copies."""
    best = "s.score" if job.config.stories.select else "i.importance"
    return job.engine.keep(
        job.engine.sql(
            f"""WITH covered AS (
                    SELECT m.timeline_id, count_if(a.status = 'used') AS n_articles,
                           size(collect_set(a.source)) AS n_sources,
                           max(IF(a.status = 'used', a.published, NULL)) AS last_published
                    FROM {{articles}} a JOIN {{members}} m ON coalesce(a.duplicate_of, a.article_id) = m.article_id
                    WHERE a.status IN ('used', 'duplicate') GROUP BY m.timeline_id
                )
                SELECT n.timeline_id,
                       CAST(row_number() OVER (ORDER BY {best} DESC, s.n_events DESC, first_date, label, n.timeline_id)
                            AS BIGINT) AS rank,
                       headline, label, first_date, last_date, coalesce(n_articles, 0) AS n_articles,
                       CAST(coalesce(n_sources, 0) AS BIGINT) AS n_sources, salience, coherence,
                       activity, n_events, n_dates, last_published, name, latest_headline
                FROM {{names}} n JOIN {{scores}} s ON n.timeline_id = s.timeline_id
                LEFT JOIN covered c ON n.timeline_id = c.timeline_id
                LEFT JOIN {{importance}} i ON n.timeline_id = i.timeline_id""",
            articles=articles,
            members=stories.articles,
            importance=stories.importance,
            names=written.names,
            scores=scores,
        )
    )


def make_tables(
    job: Job, articles: Frame, readings: Readings, events: Events, stories: Stories, written: Written, timelines: Frame
) -> dict[str, Frame]:
    """Return the tables of `store.schemas.BUILT`, without the stories that have no row in `timelines`."""
    sql = job.engine.sql

    def published(frame: Frame, column: str = "timeline_id") -> Frame:
        return sql(
            f"SELECT f.* FROM {{f}} f LEFT SEMI JOIN {{t}} t ON f.{column} = t.timeline_id", f=frame, t=timelines
        )

    members = published(stories.articles)
    return {
        "timelines": timelines,
        "entries": published(written.entries),
        "developments": published(written.developments),
        "events": sql(
            f"""SELECT e.event_id, s.timeline_id, date, exemplar_id, size, salience, consistency, selected,
                       CAST(n_articles AS BIGINT) AS n_articles, CAST(n_sources AS BIGINT) AS n_sources,
                       first_published, CAST(s.similarity AS DOUBLE) / {UNIT} AS story_similarity
                FROM {{events}} e LEFT JOIN {{stories}} s ON e.event_id = s.event_id""",
            events=events.events,
            stories=published(stories.events),
        ),
        "sentences": sql(
            f"""SELECT sentence_id, article_id, event_id, char_start, char_end, text, date, date_stated,
                       CAST(similarity AS DOUBLE) / {UNIT} AS similarity, place, report_score FROM {{sentences}}""",
            sentences=events.sentences,
        ),
        "mentions": sql(
            "SELECT sentence_id, expression, value, `precision` FROM {m} WHERE sentence_id IS NOT NULL",
            m=readings.mentions,
        ),
        "articles": sql(
            f"""SELECT a.article_id, input_id, url, source, title, published, status, reason, duplicate_of,
                       m.timeline_id, language, file, position, m.chapter_id,
                       IF(status = 'used' AND m.timeline_id IS NULL, coalesce(o.unplaced, '{NO_ENTRY}'), NULL)
                           AS unplaced,
                       CAST(m.similarity AS DOUBLE) / {UNIT} AS story_similarity
                FROM {{articles}} a LEFT JOIN {{members}} m
                ON IF(a.status = 'duplicate', a.duplicate_of, a.article_id) = m.article_id
                LEFT JOIN {{own}} o ON a.article_id = o.article_id""",
            articles=articles,
            members=members,
            own=stories.articles,
        ),
        "chapters": sql(
            """SELECT m.chapter_id, m.timeline_id, h.headline, min(a.published) AS first_date,
                      max(a.published) AS last_date, count(*) AS n_articles
               FROM {members} m JOIN {articles} a ON m.article_id = a.article_id
               LEFT JOIN {headlines} h ON m.chapter_id = h.chapter_id GROUP BY 1, 2, 3""",
            members=members,
            articles=articles,
            headlines=written.chapters,
        ),
        "related": published(published(stories.related), "other_timeline_id"),
        "entities": sql(
            """SELECT article_id, item.entity AS entity, item.mentions AS mentions
               FROM (SELECT article_id, explode(entities) AS item FROM {articles})""",
            articles=readings.articles,
        ),
    }
