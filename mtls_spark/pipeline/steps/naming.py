"""Step 5b: give each story a name and headlines, and each chapter a headline."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.headlines import fit_to_name, headline, latest_headline
from mtls_spark.method.entries.names import MANY_STORIES, MANY_STORIES_SHARE, name_and_label
from mtls_spark.pipeline.steps.caching import Job, sql_day
from mtls_spark.store.schemas import schema

_NAMES = schema("timeline_id name label headline latest_headline")
_CHAPTERS = schema("chapter_id headline")
_TITLED = "article_id, published, source, title, language, content, lead_text, news_score, story_similarity"
_TITLES, _LAST_TITLES = 300, 30  # articles that name a story at most, and the newest that are read beside them
_PERIOD = 28  # days


def name_stories(job: Job, members: Frame, entries: Frame) -> Frame:
    """Name each story by its articles. The paper's may have events and no article: its entries then name it."""
    titled = job.engine.sql(
        f"""SELECT timeline_id, {_TITLED}, everywhere
            FROM {{members}} m LEFT JOIN {{common}} c ON {sql_day("m.began")} DIV {_PERIOD} = c.period
            UNION ALL
            SELECT timeline_id, article_id, published, source, NULL, 'und', text, text, 1.0, NULL, NULL
            FROM {{entries}} e LEFT ANTI JOIN {{members}} m USING (timeline_id)""",
        members=members,
        common=_common_names(job, members),
        entries=entries,
    )
    return _by_titles(job, titled, "timeline_id", _name_story, _NAMES)


def head_chapters(job: Job, members: Frame) -> Frame:
    titled = job.engine.sql(f"SELECT chapter_id, {_TITLED} FROM {{members}}", members=members)
    return _by_titles(job, titled, "chapter_id", _head_chapter, _CHAPTERS)


def _common_names(job: Job, members: Frame) -> Frame:
    """List, for each calendar period, the names that lead articles in many stories of it and of the one before.

    A story goes by the list of the period in which it began, which later articles do not change.
    """
    period = f"{sql_day('published')} DIV {_PERIOD}"
    return job.engine.sql(
        f"""WITH spread AS (
                SELECT timeline_id, main_names, explode(array({period}, {period} + 1)) AS period FROM {{members}}
            ), named AS (
                SELECT period, item.entity AS name, count(DISTINCT timeline_id) AS n
                FROM (SELECT timeline_id, period, explode(main_names) AS item FROM spread) GROUP BY 1, 2
            ), totals AS (
                SELECT period, count(DISTINCT timeline_id) AS total FROM spread GROUP BY period
            )
            SELECT period, collect_list(name) AS everywhere FROM named JOIN totals USING (period)
            WHERE n >= greatest({MANY_STORIES}, {MANY_STORIES_SHARE} * total) GROUP BY period""",
        members=members,
    )


def _by_titles(job: Job, titled: Frame, group: str, step: Callable[..., pa.Table], result: pa.Schema) -> Frame:
    """Run a step on each group's newest articles, and a sample by digest, which changes little as the group grows."""
    last = min(_LAST_TITLES, job.config.clustering.block_size // 4)
    sampled = min(_TITLES, job.config.clustering.block_size - last)
    titles = job.engine.sql(
        f"""SELECT * FROM (
                SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY published DESC, content, article_id) AS age,
                       row_number() OVER (PARTITION BY {group} ORDER BY content, article_id) <= {sampled} AS sampled
                FROM {{titled}} WHERE {group} IS NOT NULL)
            WHERE sampled OR age <= {last}""",
        titled=titled,
    )
    return job.engine.map_groups(titles, [group], ["age"], partial(step, job.config.timelines), result)


def _name_story(config: TimelinesConfig, titles: pa.Table) -> pa.Table:
    articles = fit_to_name(titles.to_pylist()[::-1], config.language)
    sample = [article for article in articles if article["sampled"]] or articles
    name, label = name_and_label(sample, articles[0]["everywhere"] or ())
    row = {"name": name, "label": label, "headline": headline(sample), "latest_headline": latest_headline(articles)}
    return pa.Table.from_pylist([articles[0] | row], _NAMES)


def _head_chapter(config: TimelinesConfig, titles: pa.Table) -> pa.Table:
    articles = fit_to_name(titles.to_pylist(), config.language)
    return pa.table({"chapter_id": [articles[0]["chapter_id"]], "headline": [headline(articles)]})
