"""The method from top to bottom: stored records in, tables out."""

from datetime import date

from mtls_spark.config import Config
from mtls_spark.engine.seam import Cache, Engine, Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.articles import newest_day, parse_records, settle_articles
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.events import Events, find_events
from mtls_spark.pipeline.steps.ranking import score_stories
from mtls_spark.pipeline.steps.sentences import embed_sentences, read_articles
from mtls_spark.pipeline.steps.stories import Stories, find_stories
from mtls_spark.pipeline.steps.timelines import Written, write_timelines
from mtls_spark.store.schemas import BUILT
from mtls_spark.text.encoder import Encoder

_LARGE = 50_000  # records


def build(
    engine: Engine, cache: Cache, records: Frame, config: Config, encoder: Encoder, progress: Progress
) -> dict[str, Frame]:
    """Return the tables of `store.schemas.BUILT`. They depend on the records and the settings alone: the cache only
    saves time. Their `timeline_id`s are provisional."""
    with progress.stage("clean", "cleaning texts and folding copies"):
        job = Job(engine, cache, config, progress, large=engine.count(records) >= _LARGE)
        today = newest_day(job, records)
        texts = parse_records(job, records)
        articles = settle_articles(job, records, texts, _languages(config, encoder), today)
    with progress.stage("sentences", "picking and dating sentences"):
        readings = read_articles(job, articles, texts)
    with progress.stage("embed", "looking for new sentences"):
        vectors = embed_sentences(job, readings.sentences, encoder)
    with progress.stage("events", "clustering sentences into events"):
        events = find_events(job, readings, vectors, encoder.fingerprint)
    with progress.stage("stories", "clustering events into stories"):
        stories = find_stories(job, readings.articles, events, today)
    with progress.stage("timelines", "choosing dates and sentences"):
        written = write_timelines(job, articles, readings, events, stories, today)
        timelines = _timelines(
            job, articles, score_stories(job, events.events, stories.events), stories, written, today
        )
    return _tables(engine, articles, readings.mentions, events, stories, written, timelines)


def _languages(config: Config, encoder: Encoder) -> list[str] | None:
    wanted = config.encoder.languages.lower().replace(",", " ").split()
    if wanted == ["auto"]:
        return None if encoder.multilingual else ["en"]
    return None if wanted == ["all"] else wanted


def _timelines(job: Job, articles: Frame, scores: Frame, stories: Stories, written: Written, today: date) -> Frame:
    """A story's sources include those that only carried copies. Its articles are the independent reports."""
    best = "s.score DESC" if job.config.stories.select else "n_articles DESC"
    return job.engine.keep(
        job.engine.sql(
            f"""WITH covered AS (
                    SELECT m.timeline_id, count_if(a.status = 'used') AS n_articles,
                           size(collect_set(a.source)) AS n_sources,
                           max(IF(a.status = 'used', a.published, NULL)) AS last_published,
                           count_if(a.status = 'used'
                                    AND datediff(DATE '{today}', a.published) < {job.config.timelines.recent_days})
                               AS activity
                    FROM {{articles}} a JOIN {{members}} m ON coalesce(a.duplicate_of, a.article_id) = m.article_id
                    WHERE a.status IN ('used', 'duplicate') GROUP BY m.timeline_id
                )
                SELECT n.timeline_id,
                       CAST(row_number() OVER (ORDER BY {best}, s.n_events DESC, first_date, label, n.timeline_id)
                            AS BIGINT) AS rank,
                       headline, label, first_date, last_date, coalesce(n_articles, 0) AS n_articles,
                       CAST(coalesce(n_sources, 0) AS BIGINT) AS n_sources, salience, coherence,
                       coalesce(c.activity, 0) AS activity, n_events, n_dates, last_published, name, latest_headline
                FROM {{names}} n JOIN {{scores}} s ON n.timeline_id = s.timeline_id
                LEFT JOIN covered c ON n.timeline_id = c.timeline_id""",
            articles=articles,
            members=stories.articles,
            names=written.names,
            scores=scores,
        )
    )


def _tables(
    engine: Engine,
    articles: Frame,
    mentions: Frame,
    events: Events,
    stories: Stories,
    written: Written,
    timelines: Frame,
) -> dict[str, Frame]:
    def published(frame: Frame) -> Frame:
        query = "SELECT f.* FROM {f} f LEFT SEMI JOIN {t} t ON f.timeline_id = t.timeline_id"
        return engine.sql(query, f=frame, t=timelines)

    return {
        "timelines": timelines,
        **{name: engine.table(BUILT[name].empty_table()) for name in ("chapters", "related", "entities")},
        "entries": published(written.entries),
        "developments": published(written.developments),
        "events": engine.sql(
            f"""SELECT e.event_id, s.timeline_id, date, exemplar_id, size, salience, consistency, selected,
                       CAST(n_articles AS BIGINT) AS n_articles, CAST(n_sources AS BIGINT) AS n_sources,
                       first_published, CAST(s.similarity AS DOUBLE) / {UNIT} AS story_similarity
                FROM {{events}} e LEFT JOIN {{stories}} s ON e.event_id = s.event_id""",
            events=events.events,
            stories=published(stories.events),
        ),
        "sentences": engine.sql(
            f"""SELECT sentence_id, article_id, event_id, char_start, char_end, text, date, date_stated,
                       CAST(similarity AS DOUBLE) / {UNIT} AS similarity FROM {{sentences}}""",
            sentences=events.sentences,
        ),
        "mentions": engine.sql(
            "SELECT sentence_id, expression, value, `precision` FROM {m} WHERE sentence_id IS NOT NULL", m=mentions
        ),
        "articles": engine.sql(
            """SELECT a.article_id, input_id, url, source, title, published, status, reason, duplicate_of,
                      m.timeline_id, language, file, position, m.chapter_id, CAST(NULL AS STRING) AS unplaced
               FROM {articles} a LEFT JOIN {members} m
               ON IF(a.status = 'duplicate', a.duplicate_of, a.article_id) = m.article_id""",
            articles=articles,
            members=published(stories.articles),
        ),
    }
