"""Keeping each record's status and boilerplate from night to night, and revising what tonight's records touch."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import Unit
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.pipeline.steps.articles.boilerplate import dropped_lines, find_boilerplate, with_dropped_lines
from mtls_spark.pipeline.steps.articles.crawl import SUMMARY, Crawl, survey_crawl
from mtls_spark.pipeline.steps.articles.parsing import parse_records
from mtls_spark.pipeline.steps.articles.relatives import with_relatives
from mtls_spark.pipeline.steps.articles.versions import SETTLED, settle_records
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

_STORED = pa.schema([*SETTLED, *schema("dropped")])
_LAST_RUN = pa.schema([*SUMMARY, *schema("days:int[] revisions:text[]")])  # and the crawl that last changed each day
_COLUMNS = ", ".join(SETTLED.names)
_AXES = {
    "records": Axis("day"),
    "used": Axis("day", "SELECT * FROM {stored} WHERE status = 'used'", label="CAST(arrived AS STRING)"),
}


@dataclass(frozen=True)
class Articles:
    """The rows of `records` and `used` have the columns of `versions.SETTLED`, and `dropped`."""

    today: date
    records: Dated  # all of them. A copy or an earlier version lies on the day of the article that stands for it
    used: Dated  # by the day of publication, and labelled with the run in which they arrived
    texts: Frame


@dataclass(frozen=True)
class _Revision:
    """The days whose rows have changed. The frames may hold other days too."""

    days: Collection[int]
    articles: Frame
    boilerplate: Frame


def settle_articles(context: Context, records: Frame, languages: list[str] | None) -> Articles:
    """`languages` are the ones to use, or None for all."""
    cache, texts = context.cache, parse_records(context, records)
    shelf = context.shelf("articles", _STORED, _AXES)
    before, revisions = None, {}
    for memo in cache.recall("crawl", context.version, _LAST_RUN).to_pylist():
        if not shelf.missing(_units(listed := dict(zip(memo["days"], memo["revisions"], strict=True)))):
            before, revisions = memo, listed
    crawl = survey_crawl(context, records, before)

    if crawl.news == "":
        revision = _Revision((), None, None)
    elif crawl.news and (own := with_relatives(context, records, texts, crawl.news)):
        settled = settle_records(context, *own, languages, crawl)
        revision = _revise(context, shelf.rows(_units(revisions)), settled, own[1], texts)
    else:
        revision = _settle_all(context, records, texts, languages, crawl)
    revisions = revisions if crawl.news is not None else {}
    revisions |= dict.fromkeys(revision.days, f"{crawl.digest} {crawl.today}")
    shelf.fill(_units(revisions), partial(_revised, context, revision))
    memo = crawl.summary() | {"days": sorted(revisions), "revisions": [revisions[day] for day in sorted(revisions)]}
    cache.remember("crawl", context.version, pa.Table.from_pylist([memo], _LAST_RUN))
    return Articles(crawl.today.day, shelf.along("records"), shelf.along("used"), texts)


def _units(revisions: Mapping[int, str]) -> list[Unit]:
    return [Unit(day, [{"day": day}], depends_on=revision) for day, revision in revisions.items()]


def _revised(context: Context, revision: _Revision, days: pa.Table) -> Frame:
    engine = context.engine
    query = "SELECT /*+ BROADCAST(d) */ d.key, a.* FROM {a} a JOIN {days} d ON a.day = d.day"
    own = engine.sql(f"SELECT * FROM {{b}} WHERE {sql_in('day', days['day'].to_pylist())}", b=revision.boilerplate)
    return with_dropped_lines(context, engine.sql(query, a=revision.articles, days=engine.table(days)), own)


def _settle_all(context: Context, records: Frame, texts: Frame, languages: list[str] | None, crawl: Crawl) -> _Revision:
    articles = settle_records(context, records, texts, languages, crawl)
    return _Revision(crawl.days, articles, find_boilerplate(context, articles, texts))


def _revise(context: Context, stored: Frame, settled: Frame, own_texts: Frame, texts: Frame) -> _Revision:
    """Put newly `settled` records in the place of their `stored` rows, and judge again each line that they hold."""
    engine = context.engine
    articles = engine.sql(
        f"""SELECT {_COLUMNS} FROM {{stored}} o LEFT ANTI JOIN {{settled}} s ON o.article_id = s.article_id
            UNION ALL SELECT {_COLUMNS} FROM {{settled}}""",
        stored=stored,
        settled=settled,
    )
    changed = engine.sql(
        f"""SELECT article_id, day FROM (
                SELECT {_COLUMNS} FROM {{stored}} o LEFT SEMI JOIN {{settled}} s ON o.article_id = s.article_id
                UNION ALL SELECT {_COLUMNS} FROM {{settled}})
            GROUP BY {_COLUMNS} HAVING count(*) = 1""",
        stored=stored,
        settled=settled,
    )
    query = """SELECT DISTINCT line FROM (
                   SELECT explode(_lines) AS line FROM {texts} t LEFT SEMI JOIN {changed} c ON t.key = c.article_id)"""
    lines = engine.keep(engine.sql(query, texts=own_texts, changed=changed))
    frames = {
        "before": dropped_lines(context, stored),
        "now": engine.keep(find_boilerplate(context, articles, texts, lines)),
        "lines": lines,
    }
    days = engine.sql(
        """SELECT day FROM (
               SELECT b.* FROM {before} b LEFT SEMI JOIN {lines} l ON b.line = l.line UNION ALL SELECT * FROM {now})
           GROUP BY article_id, day, line HAVING count(*) = 1
           UNION SELECT day FROM {changed}""",
        changed=changed,
        **frames,
    )
    query = "SELECT b.* FROM {before} b LEFT ANTI JOIN {lines} l ON b.line = l.line UNION ALL SELECT * FROM {now}"
    return _Revision(engine.collect(days)["day"].to_pylist(), articles, engine.sql(query, **frames))
