"""Giving each story a name and headlines, and each chapter a headline."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.headlines import fit_to_name, headline, latest_headline
from mtls_spark.method.entries.names import MANY_STORIES, MANY_STORIES_SHARE, name_and_label
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.reuse.memo import Row, recompute
from mtls_spark.pipeline.reuse.sql import sql_day, sql_in, sql_joined, sql_set_digest
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

NAMES = schema("timeline_id name label headline latest_headline")
_HEADLINES = schema("timeline_id chapter_id headline")
_COMMON = schema("key everywhere:text[]")
_TITLED = "article_id, published, source, title, language, content, lead_text, news_score, story_similarity"
_TITLES, _LAST_TITLES = 300, 30  # articles that name a story at most, and the newest that are read beside them
_PERIOD = 28  # days


def name_stories(context: Context, members: Frame, chosen: Frame, everywhere: Mapping[str, Collection[str]]) -> Frame:
    """Name each story by its articles. The paper's may have events and no article: its entries then name it."""
    titled = context.engine.sql(
        f"""SELECT timeline_id, {_TITLED} FROM {{members}}
            UNION ALL
            SELECT timeline_id, article_id, published, source, NULL, 'und', text, text, 1.0, NULL
            FROM {{chosen}} e LEFT ANTI JOIN {{members}} m USING (timeline_id) WHERE NOT development""",
        members=members,
        chosen=chosen,
    )
    return _by_titles(context, titled, ["timeline_id"], partial(_name_story, everywhere), NAMES)


def describe_chapters(context: Context, members: Frame, known: Mapping[str, str]) -> Frame:
    """Return the rows of the table `chapters`, each with a `key`. `known` has the headlines of some keys."""
    engine = context.engine
    member = sql_joined("article_id", "source", "content", "story_similarity", "lead_text")
    chapters = engine.sql(
        f"""SELECT c.*, k.headline FROM (
                SELECT timeline_id, chapter_id, min(published) AS first_date, max(published) AS last_date,
                       count(*) AS n_articles, {sql_set_digest(member)} AS key
                FROM {{members}} GROUP BY timeline_id, chapter_id) c LEFT JOIN {{known}} k ON c.key = k.key""",
        members=members,
        known=engine.table(pa.table([list(known), list(known.values())], schema=schema("key headline"))),
    )
    query = f"""SELECT timeline_id, chapter_id, {_TITLED} FROM {{members}} m
                JOIN {{chapters}} c USING (timeline_id, chapter_id) WHERE headline IS NULL"""
    titled = engine.sql(query, members=members, chapters=chapters)
    return engine.sql(
        """SELECT timeline_id, chapter_id, coalesce(c.headline, h.headline) AS headline, first_date, last_date,
                  n_articles, key FROM {chapters} c LEFT JOIN {headlines} h USING (timeline_id, chapter_id)""",
        chapters=chapters,
        headlines=_by_titles(context, titled, ["timeline_id", "chapter_id"], _head_chapter, _HEADLINES),
    )


def common_names(context: Context, placed: Dated, read: Dated, began: Mapping[str, int]) -> dict[str, list[str]]:
    """List for each story the names that lead articles in many stories, so that it should not be named after them.

    They are those of the calendar period in which it `began` and of the one before, which later articles leave alone.
    """

    def days_up_to(periods: Collection[int]) -> set[int]:
        return {day for period in periods for day in range((period - 1) * _PERIOD, (period + 1) * _PERIOD)}

    def compute(periods: list[int]) -> dict[int, Row]:
        period, days = f"{sql_day('p.published')} DIV {_PERIOD}", days_up_to(periods)
        query = f"""WITH spread AS (
                        SELECT timeline_id, slice(entities, 1, 3) AS main_names,
                               explode(array({period}, {period} + 1)) AS period
                        FROM {{placed}} p JOIN {{read}} r ON p.article_id = r.article_id WHERE timeline_id IS NOT NULL
                    ), named AS (
                        SELECT period, item.entity AS name, count(DISTINCT timeline_id) AS n
                        FROM (SELECT timeline_id, period, explode(main_names) AS item FROM spread) GROUP BY 1, 2
                    ), totals AS (
                        SELECT period, count(DISTINCT timeline_id) AS total FROM spread GROUP BY period
                    )
                    SELECT period, sort_array(collect_list(name)) AS everywhere FROM named JOIN totals USING (period)
                    WHERE n >= greatest({MANY_STORIES}, {MANY_STORIES_SHARE} * total) AND {sql_in("period", periods)}
                    GROUP BY period"""
        found = context.engine.collect(context.engine.sql(query, placed=placed.on(days), read=read.on(days)))
        return {row["period"]: row for row in found.to_pylist()}

    keys = {
        period: digest(period, placed.digest(days_up_to([period])), read.digest(days_up_to([period])))
        for period in sorted({day // _PERIOD for day in began.values()})
    }
    names = recompute(context.cache, ("names", context.version, _COMMON), keys, compute)
    return {story: names[day // _PERIOD]["everywhere"] or [] for story, day in began.items()}


def _by_titles(
    context: Context, titled: Frame, keys: list[str], step: Callable[..., pa.Table], result: pa.Schema
) -> Frame:
    """Run a step on each group's newest articles, and a sample by digest, which changes little as the group grows."""
    last = min(_LAST_TITLES, context.config.clustering.block_size // 4)
    sampled = min(_TITLES, context.config.clustering.block_size - last)
    group = ", ".join(keys)
    titles = context.engine.sql(
        f"""SELECT * FROM (
                SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY published DESC, content, article_id) AS age,
                       row_number() OVER (PARTITION BY {group} ORDER BY content, article_id) <= {sampled} AS sampled
                FROM {{titled}})
            WHERE sampled OR age <= {last}""",
        titled=titled,
    )
    return context.engine.map_groups(titles, keys, ["age"], partial(step, context.config.timelines), result)


def _name_story(everywhere: Mapping[str, Collection[str]], config: TimelinesConfig, titles: pa.Table) -> pa.Table:
    articles = fit_to_name(titles.to_pylist()[::-1], config.language)
    sample = [article for article in articles if article["sampled"]] or articles
    name, label = name_and_label(sample, everywhere.get(articles[0]["timeline_id"], ()))
    row = {"name": name, "label": label, "headline": headline(sample), "latest_headline": latest_headline(articles)}
    return pa.Table.from_pylist([articles[0] | row], NAMES)


def _head_chapter(config: TimelinesConfig, titles: pa.Table) -> pa.Table:
    articles = fit_to_name(titles.to_pylist(), config.language)
    return pa.Table.from_pylist([articles[0] | {"headline": headline(articles)}], _HEADLINES)
