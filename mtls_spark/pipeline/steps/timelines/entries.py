"""Ranking each story's dates, choosing its sentences, and counting their reports."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.dates import OPENINGS_A_DAY, RECALLED_AFTER, VOTES, activity, dates_tried, rank_dates
from mtls_spark.method.entries.evidence import is_report
from mtls_spark.method.entries.rows import SETTLES_AFTER, Row
from mtls_spark.method.entries.summary import by_exemplars
from mtls_spark.method.entries.timeline import choose_developments, choose_sentences, exemplars_of_last_days
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.timelines.material import Material
from mtls_spark.store.schemas import schema

_DAYS = schema(
    "timeline_id date:date date_rank:int date_score:float votes:float key_terms:bytes focus:float"
    " date_articles:int activity:int"
)
_CHOSEN = schema(
    "timeline_id date:date position:int text event_id sentence_id article_id source published:date date_stated:bool"
    " date_articles:int date_score:float score:float activity:int development:bool"
)
_REPORTS = schema("timeline_id sentence_id article_id source text own:bool")


@dataclass(frozen=True)
class Written:
    chosen: Frame  # the entries, and those that are a `development`
    entries: Frame  # the same, with their reports counted
    announced: Frame  # for each story, the days that lay ahead of the articles that told of them


@dataclass(frozen=True)
class _Strategy:
    """Which sentences speak for a story, the column that orders those of a day, and who chooses among them."""

    speaking: str
    merit: str
    entries: Callable[[Sequence[Row], TimelinesConfig, Collection[str]], list[Row]]
    developments: Callable[[Sequence[Row], Sequence[Row], TimelinesConfig, date], list[Row]]


_STRATEGIES = {
    # Nothing here hangs on an event's story: an old day is clustered again whenever an article recalls it.
    "central": _Strategy(
        f"""SELECT s.*, m.timeline_id, m.chapter_id, m.story_similarity, m.language, m.terms,
                   m.news_score, coalesce(m.title, '') <> '' AS titled
            FROM {{sentences}} s JOIN {{members}} m ON s.article_id = m.article_id
            WHERE s.pinned OR datediff(s.published, greatest(s.date, m.began)) <= {SETTLES_AFTER}""",
        "report_score",
        choose_sentences,
        choose_developments,
    ),
    "exemplars": _Strategy(
        """SELECT s.*, e.timeline_id, e.timeline_id AS chapter_id, CAST(NULL AS DOUBLE) AS story_similarity,
                  CAST(NULL AS STRING) AS language, CAST(NULL AS BINARY) AS terms, 1.0 AS news_score, false AS titled
           FROM {sentences} s JOIN {story_events} e ON s.event_id = e.event_id
           WHERE s.pinned OR s.sentence_id = s.exemplar_id""",
        "event_score",
        by_exemplars,
        exemplars_of_last_days,
    ),
}


def write_entries(
    context: Context, material: Material, sentences: Frame, today: date, pinned: Collection[str]
) -> Written:
    """Choose among `sentences`. `pinned` are the ids of those that must be printed."""
    engine, config, members = context.engine, context.config.timelines, material.members
    strategy = _STRATEGIES[config.sentences]
    ranked = engine.keep(_ranked_sentences(context, strategy, material, sentences, pinned))
    days = _count_days(context, ranked, members, material.mentions, today)
    best_days = engine.map_groups(days, ["timeline_id"], ["date"], partial(_rank_dates, config, today), _DAYS)
    step, order = partial(_choose, strategy, config, today), ["date_rank", "sentence_rank"]
    shortlist = _shortlist(context, ranked, best_days)
    chosen = engine.keep(engine.map_groups(shortlist, ["timeline_id"], order, step, _CHOSEN))
    announced = (
        "SELECT timeline_id, collect_set(date) AS announced FROM {r} WHERE date > published GROUP BY timeline_id"
    )
    entries = _with_reports(context, chosen, sentences, members, material.records)
    return Written(chosen, entries, engine.sql(announced, r=ranked))


def _ranked_sentences(
    context: Context, strategy: _Strategy, material: Material, sentences: Frame, pinned: Collection[str]
) -> Frame:
    """Number the sentences of each story's day, best first. Ties break by content."""
    query = (
        f"SELECT *, {sql_in('sentence_id', pinned)} AS pinned, CAST(score AS DOUBLE) / {UNIT} AS event_score FROM {{s}}"
    )
    return context.engine.sql(
        f"""SELECT timeline_id, chapter_id, story_similarity, sentence_id, article_id, event_id, text, date,
                   date_stated, place, published, source, language, titled, news_score, terms, report_score,
                   event_score, pinned, row_number() OVER (PARTITION BY timeline_id, date
                       ORDER BY pinned DESC, {strategy.merit} DESC, text_key, published, content, sentence_id)
                       AS sentence_rank
            FROM ({strategy.speaking})""",
        sentences=context.engine.sql(query, s=sentences),
        story_events=material.story_events,
        members=material.members,
    )


def _count_days(context: Context, ranked: Frame, members: Frame, mentions: Frame, today: date) -> Frame:
    """Count the articles behind each story's days. Of more than a block holds, keep the last and the busiest."""
    config = context.config.timelines
    counts = ", ".join(f"coalesce({count}, 0) AS {count}" for count in (*VOTES, "n_agreeing", "date_articles"))
    return context.engine.sql(
        f"""WITH pointers AS (
                SELECT article_id, value AS date, true AS named FROM {{mentions}} WHERE `precision` = 'day'
                UNION ALL SELECT article_id, published, false FROM {{members}}
            ), once AS (
                SELECT m.timeline_id, p.date, m.began, datediff(m.published, p.date) AS lag, max(named) AS named
                FROM pointers p JOIN {{members}} m ON p.article_id = m.article_id
                WHERE datediff(m.published, greatest(p.date, m.began)) <= {SETTLES_AFTER}
                GROUP BY m.timeline_id, p.article_id, p.date, m.published, m.began
            ), pointed AS (
                SELECT timeline_id, date, count(*) AS date_articles, count_if(lag = 0) AS n_published,
                       count_if(lag < 0) AS n_announcing, count_if(lag >= {RECALLED_AFTER}) AS n_recalling,
                       count_if(named AND lag BETWEEN 0 AND {RECALLED_AFTER - 1}) AS n_naming,
                       datediff(min(began), date) > {SETTLES_AFTER} AS background
                FROM once GROUP BY timeline_id, date
            ), told AS (
                SELECT timeline_id, date, max(report_score) AS report_score, max(event_score) AS event_score,
                       max(IF(sentence_rank = 1, chapter_id, NULL)) AS chapter_id, max(pinned) AS pinned,
                       count(DISTINCT IF(published >= date, article_id, NULL)) AS n_reporting
                FROM {{ranked}} GROUP BY timeline_id, date
            ), agreed AS (
                SELECT timeline_id, date, max(n) AS n_agreeing
                FROM (SELECT timeline_id, date, count(DISTINCT article_id) AS n FROM {{ranked}}
                      GROUP BY timeline_id, date, event_id)
                GROUP BY timeline_id, date
            ), opened AS (
                SELECT timeline_id, published AS date, sort_array(collect_list(opening)) AS openings
                FROM (SELECT timeline_id, published,
                             named_struct('text', concat_ws(' ', title, lead_text), 'language', language) AS opening,
                             row_number() OVER (PARTITION BY timeline_id, published ORDER BY content, title) AS n
                      FROM {{members}})
                WHERE n <= {OPENINGS_A_DAY} GROUP BY timeline_id, published
            ), days AS (
                SELECT timeline_id, date, {counts}, coalesce(background, false) AS background,
                       report_score, event_score, chapter_id, openings, coalesce(pinned, false) AS pinned
                FROM pointed FULL JOIN told USING (timeline_id, date) LEFT JOIN agreed USING (timeline_id, date)
                LEFT JOIN opened USING (timeline_id, date)
            ), numbered AS (
                SELECT *, row_number() OVER (PARTITION BY timeline_id ORDER BY pinned DESC,
                    datediff(DATE '{today}', date) BETWEEN 0 AND {config.recent_days} DESC,
                    date_articles DESC, date) AS n
                FROM days WHERE report_score IS NOT NULL OR n_published > 0
            )
            SELECT * FROM numbered WHERE n <= {max(context.config.clustering.block_size, dates_tried(config))}""",
        ranked=ranked,
        members=members,
        mentions=mentions,
    )


def _shortlist(context: Context, ranked: Frame, days: Frame) -> Frame:
    """Keep the best sentences of these days, so that a task holds about one block of them however large the story."""
    config, block = context.config.timelines, context.config.clustering.block_size
    per_date = max(config.sentences_per_date, block // dates_tried(config))
    return context.engine.sql(
        f"""SELECT * FROM (
                SELECT r.*, d.date_rank, d.date_score, d.votes, d.key_terms, d.focus, d.date_articles, d.activity,
                       row_number() OVER (PARTITION BY r.timeline_id ORDER BY pinned DESC, sentence_rank, date_rank)
                           AS n
                FROM {{ranked}} r JOIN {{days}} d ON r.timeline_id = d.timeline_id AND r.date = d.date
                WHERE pinned OR sentence_rank <= {per_date})
            WHERE n <= {max(block, config.max_dates * config.sentences_per_date)}""",
        ranked=ranked,
        days=days,
    )


def _with_reports(context: Context, chosen: Frame, sentences: Frame, members: Frame, articles: Frame) -> Frame:
    """Add `n_reports` and `n_sources`, as `evidence.reports_of` counts them, a pair of sentences at a time."""
    pairs = context.engine.sql(
        """SELECT c.timeline_id, c.sentence_id, c.text AS entry_text, c.date AS entry_date,
                  c.published AS entry_published, s.article_id, s.source, s.text, s.date, s.date_stated, s.published,
                  s.text = c.text AS own, m.language
           FROM (SELECT DISTINCT timeline_id, sentence_id, event_id, text, date, published FROM {chosen}) c
           JOIN {sentences} s ON c.event_id = s.event_id LEFT JOIN {members} m ON s.article_id = m.article_id
           WHERE m.timeline_id = c.timeline_id OR s.sentence_id = c.sentence_id""",
        chosen=chosen,
        sentences=sentences,
        members=members,
    )
    return context.engine.sql(
        """WITH by_article AS (
               SELECT timeline_id, sentence_id, source, min(IF(own, '', text)) AS words
               FROM {reports} GROUP BY timeline_id, sentence_id, article_id, source
           ), counted AS (
               SELECT timeline_id, sentence_id, count(*) AS n_reports, count(DISTINCT source) AS n_sources
               FROM (SELECT DISTINCT * FROM by_article) GROUP BY timeline_id, sentence_id
           )
           SELECT c.*, c.date > c.published AS scheduled, a.url, n.n_reports, n.n_sources
           FROM {chosen} c JOIN counted n ON c.timeline_id = n.timeline_id AND c.sentence_id = n.sentence_id
           JOIN {articles} a ON c.article_id = a.article_id""",
        chosen=chosen,
        reports=context.engine.map(pairs, _keep_reports, _REPORTS),
        articles=articles,
    )


def _rank_dates(config: TimelinesConfig, today: date, counted: pa.Table) -> pa.Table:
    days = counted.to_pylist()
    story = {"activity": activity(days, config, today)}
    return pa.Table.from_pylist([day | story for day in rank_dates(days, config, today)], _DAYS)


def _choose(strategy: _Strategy, config: TimelinesConfig, today: date, shortlist: pa.Table) -> pa.Table:
    candidates = shortlist.to_pylist()
    entries = strategy.entries(candidates, config, {row["sentence_id"] for row in candidates if row["pinned"]})
    developments = strategy.developments(candidates, entries, config, today) if candidates[0]["activity"] else []
    rows = [row | {"development": False} for row in entries] + [row | {"development": True} for row in developments]
    return pa.Table.from_pylist(rows, _CHOSEN)


def _keep_reports(pairs: pa.Table) -> pa.Table:
    def entry(row: Row) -> Row:
        return {name: row[f"entry_{name}"] for name in ("text", "date", "published")}

    return pairs.filter(pa.array([is_report(entry(row), row) for row in pairs.to_pylist()], pa.bool_()))
