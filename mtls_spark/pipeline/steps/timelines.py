"""Step 5: rank each story's dates, choose its sentences, and give it a label and a headline."""

from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.labels import headline, label, story_terms
from mtls_spark.method.summary import Candidate, by_centrality, by_exemplars, relevance
from mtls_spark.method.vectors import UNIT, unpack_terms
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.events import Events
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories import Stories
from mtls_spark.store.schemas import ENTRIES, schema

_LATER_DAYS = 3
_BACKGROUND_DAYS = 30  # a day this long before a story's first article is history that it recalls, not part of it
_DEVELOPMENT_DAYS = 7  # a recent article's sentence about an older day is background, not a development
_WRITTEN = pa.schema([*ENTRIES, *schema("recent:bool headline label")])


@dataclass(frozen=True)
class Written:
    entries: Frame
    developments: Frame
    names: Frame  # timeline_id, name, headline, latest_headline, label, first_date, last_date, n_dates, activity
    chapters: Frame  # chapter_id, headline


def write_timelines(
    job: Job, articles: Frame, readings: Readings, events: Events, stories: Stories, today: date
) -> Written:
    engine, config = job.engine, job.config.timelines
    # A sentence speaks for a story if both its event and its article belong there. The paper asks only for the event.
    exemplars = config.sentences == "exemplars"
    telling = engine.sql(
        f"""SELECT se.timeline_id, s.sentence_id, s.article_id, s.event_id, s.date, s.published, s.date_stated, s.place,
                   s.text, s.text_key, s.content, s.source, s.similarity, s.flaws <> '' AS flawed,
                   e.n_articles AS n_reports, CAST(e.n_sources AS BIGINT) AS n_sources, e.score AS event_score,
                   datediff(DATE '{today}', s.published) < {config.recent_days}
                       AND datediff(DATE '{today}', s.date) BETWEEN 0 AND {_DEVELOPMENT_DAYS} AS is_recent
            FROM {{sentences}} s JOIN {{events}} e ON s.event_id = e.event_id
            JOIN {{story_events}} se ON s.event_id = se.event_id
            LEFT JOIN {{story_articles}} sa ON s.article_id = sa.article_id
            WHERE {"s.sentence_id = s.exemplar_id" if exemplars else "sa.timeline_id = se.timeline_id"}""",
        sentences=events.sentences,
        events=events.events,
        story_events=stories.events,
        story_articles=stories.articles,
    )
    days = _best_days(job, telling, count_votes(job, articles, readings.mentions, stories.articles))
    candidates = _shortlist(job, telling, days, articles, readings.articles)
    step = partial(_write_timeline, config, stories.term_weights)
    order = ["date_rank", "sentence_rank"]
    written = engine.keep(engine.map_groups(candidates, ["timeline_id", "recent"], order, step, _WRITTEN))
    return Written(
        engine.sql(f"SELECT {', '.join(ENTRIES.names)} FROM {{w}} WHERE NOT recent", w=written),
        engine.sql(f"SELECT {', '.join(ENTRIES.names)} FROM {{w}} WHERE recent", w=written),
        engine.sql(
            """SELECT timeline_id, max(headline) AS headline, max(label) AS label, min(date) AS first_date,
                      max(label) AS name, max(headline) AS latest_headline, 0 AS activity,
                      max(date) AS last_date, count_if(position = 1) AS n_dates
               FROM {w} WHERE NOT recent GROUP BY timeline_id""",
            w=written,
        ),
        engine.sql("SELECT timeline_id AS chapter_id, max(headline) AS headline FROM {w} GROUP BY 1", w=written),
    )


def count_votes(job: Job, articles: Frame, mentions: Frame, members: Frame) -> Frame:
    """Score each story's days. An article gives a vote to each day that it names, to the day of its publication, and
    another to a day that it looks back at: what is still recalled days later mattered. Counting sentences would let
    one live blog outvote the rest."""
    return job.engine.sql(
        f"""WITH pointers AS (
                SELECT article_id, published, value AS date, 1 AS named FROM {{mentions}} WHERE `precision` = 'day'
                UNION ALL SELECT article_id, published, published, 0 FROM {{articles}} WHERE status = 'used'
            ), votes AS (
                SELECT m.timeline_id, p.date, p.published, max(named) AS named
                FROM pointers p JOIN {{members}} m ON p.article_id = m.article_id
                GROUP BY m.timeline_id, p.article_id, p.date, p.published
            ), days AS (
                SELECT timeline_id, date, count(*) AS date_articles, min(published) AS first_published,
                       sum(named) + count_if(datediff(published, date) >= {_LATER_DAYS} OR published = date) AS votes
                FROM votes GROUP BY timeline_id, date
            )
            SELECT timeline_id, date, date_articles, votes,
                   datediff(min(first_published) OVER (PARTITION BY timeline_id), date) > {_BACKGROUND_DAYS}
                       AS background
            FROM days""",
        articles=articles,
        mentions=mentions,
        members=members,
    )


def _dates_tried(config: TimelinesConfig) -> int:
    return 3 * config.max_dates // 2 + 1  # some dates turn out to have nothing new to tell


def _best_days(job: Job, telling: Frame, votes: Frame) -> Frame:
    """Rank each story's days, and apart from them, as `recent`, the days that its last few days' articles tell of."""
    config = job.config.timelines
    # The reports of the day's largest event count too: one thing that everyone reported beats many small ones.
    score = "CAST(IF(v.background, 0, coalesce(v.votes, 0) + t.n_reports) AS DOUBLE)"
    if config.dates == "events":
        score = f"CAST(t.event_score AS DOUBLE) / {UNIT}"
    return job.engine.sql(
        f"""WITH told AS (
                SELECT timeline_id, date, max(n_reports) AS n_reports, max(event_score) AS event_score,
                       max(is_recent) AS is_recent
                FROM {{telling}} GROUP BY timeline_id, date
            ), scored AS (
                SELECT t.timeline_id, t.date, coalesce(v.date_articles, 0) AS date_articles, {score} AS date_score,
                       explode(IF(t.is_recent, array(false, true), array(false))) AS recent
                FROM told t LEFT JOIN {{votes}} v ON t.timeline_id = v.timeline_id AND t.date = v.date
            ), ranked AS (
                SELECT *,
                       row_number() OVER (PARTITION BY timeline_id, recent ORDER BY date_score DESC, date) AS date_rank
                FROM scored
            )
            SELECT * FROM ranked WHERE date_rank <= {_dates_tried(config)}""",
        telling=telling,
        votes=votes,
    )


def _shortlist(job: Job, telling: Frame, days: Frame, articles: Frame, terms: Frame) -> Frame:
    """Keep the best sentences of these days, so that a task holds about one block of them however large the story."""
    config = job.config.timelines
    per_date = max(config.sentences_per_date, job.config.clustering.block_size // _dates_tried(config))
    best = "event_score DESC" if config.sentences == "exemplars" else "flawed, n_reports DESC, similarity DESC"
    return job.engine.sql(
        f"""WITH ranked AS (
                SELECT /*+ BROADCAST(d) */ t.*, d.recent, d.date_articles, d.date_score, d.date_rank,
                       row_number() OVER (PARTITION BY t.timeline_id, d.recent, t.date
                                          ORDER BY {best}, text_key, published, content, sentence_id) AS sentence_rank
                FROM {{telling}} t JOIN {{days}} d ON t.timeline_id = d.timeline_id AND t.date = d.date
                WHERE t.is_recent OR NOT d.recent
            )
            SELECT r.*, a.url, a.title, t.terms
            FROM ranked r JOIN {{articles}} a ON r.article_id = a.article_id
            JOIN {{terms}} t ON r.article_id = t.article_id
            WHERE sentence_rank <= {per_date}""",
        telling=telling,
        days=job.keep_if_large(days),
        terms=terms,
        articles=articles,
    )


def _candidates(shortlist: pa.Table, weights: np.ndarray) -> list[Candidate]:
    terms = dict(zip(shortlist["article_id"].to_pylist(), shortlist["terms"].to_pylist(), strict=True))
    relevant = dict(zip(terms, relevance(unpack_terms(list(terms.values())), weights), strict=True))
    as_they_are = ["text", "date_stated", "place", "flawed", "event_id", "n_reports", "date_articles"]
    columns = shortlist.select(as_they_are).to_pydict() | {
        "day": days_of(shortlist["date"]).tolist(),
        "published": days_of(shortlist["published"]).tolist(),
        "event_score": (shortlist["event_score"].to_numpy() / UNIT).tolist(),
        "relevance": [relevant[article_id] for article_id in shortlist["article_id"].to_pylist()],
    }
    return list(map(Candidate, *(columns[name] for name in Candidate._fields)))


def _write_timeline(config: TimelinesConfig, weights: np.ndarray, shortlist: pa.Table) -> pa.Table:
    candidates, recent = _candidates(shortlist, weights), shortlist["recent"][0].as_py()
    if config.sentences == "exemplars":
        choices = by_exemplars(candidates, config.max_dates, config.sentences_per_date)
    else:
        choices = by_centrality(candidates, weights, config.max_dates, config.sentences_per_date, recent)
    chosen = shortlist.take([choice.index for choice in choices])
    names: dict[str, str | None] = {"headline": None, "label": None}
    if not recent:
        texts = [candidate.text for candidate in candidates]
        terms = story_terms(texts, None if config.sentences == "exemplars" else weights)
        # A story is known by its biggest day.
        biggest = candidates[choices[0].index].day
        titles = shortlist["title"].filter(pa.array([one.day == biggest for one in candidates])).to_pylist()
        entries = [candidates[choice.index].text for choice in choices[: config.sentences_per_date]]
        names = {
            "headline": headline([title for title in titles if title], entries, terms),
            "label": label(texts, terms),
        }
    added = {
        "position": [choice.position for choice in choices],
        "score": [round(choice.score, 6) for choice in choices],
        "scheduled": days_of(chosen["date"]) > days_of(chosen["published"]),
        **{name: [text] * len(choices) for name, text in names.items()},
    }
    return pa.table({name: chosen[name] for name in chosen.column_names} | added)
