"""One look at all the records: which day is today, and what has changed since the last run."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import reduce
from operator import xor

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.formats.record import DATED_BY_CRAWL
from mtls_spark.method.today import FRESH_DAYS, Day, Today, fetches_fresh_pages, find_today
from mtls_spark.pipeline.reuse.digests import spell_row
from mtls_spark.pipeline.reuse.sql import day_number, sql_day, sql_in
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import RECORDS, schema

BY_CRAWL = f"(coalesce(reason, '') LIKE '%{DATED_BY_CRAWL}%')"  # holds for a record that has only its fetch time
_LAG = "abs(fetched DIV 86400 - datediff(published, DATE '1970-01-01'))"
_DESCRIBED = pa.schema([one for one in RECORDS if one.name not in ("text", "title", "url")])  # the id has those
# Stands for a `Crawl` in the next run.
SUMMARY = schema("last_run:int digest today:date horizon:date unfresh:date[]")


@dataclass(frozen=True)
class Crawl:
    """What the records come to."""

    today: Today  # `scope.as_of`, or else the newest day that the crawl has reached
    unfresh: list[date]  # the days on which a fetch time dates nothing
    days: list[int]  # of publication; 0 stands for none
    last_run: int
    digest: str
    # A condition on records that holds for the new ones, and for those that have come into scope or left it. It is
    # empty if there are none, and None if nothing of the last run can be built on.
    news: str | None

    def summary(self) -> dict[str, object]:
        values = self.last_run, self.digest, self.today.day, self.today.horizon, self.unfresh
        return dict(zip(SUMMARY.names, values, strict=True))


def survey_crawl(context: Context, records: Frame, before: dict | None) -> Crawl:
    """`before` is the last run's `Crawl.summary`."""
    scope, since = context.config.scope, before["last_run"] if before else 0
    days = context.engine.sql(
        f"""SELECT published, max(run_number) AS last_run, bit_xor(hashed) AS digest,
                   bit_xor(IF(run_number <= {since}, hashed, 0)) AS old_digest,
                   count(DISTINCT IF(status IS NULL, coalesce(url || coalesce(title, ''), article_id), NULL)) AS usable,
                   count(IF(status IS NULL AND {_LAG} <= 1, 1, NULL)) > 0 AS crawled_then, by_crawl
            FROM (SELECT *, xxhash64({spell_row(_DESCRIBED)}) AS hashed, {BY_CRAWL} AS by_crawl FROM {{records}})
            GROUP BY published, by_crawl""",
        records=records,
    )
    rows = context.engine.collect(days).to_pylist()
    unfresh = _unfresh(context, records, [row["published"] for row in rows if row["by_crawl"] and row["usable"]])
    if scope.as_of:
        today = Today(date.fromisoformat(scope.as_of), date.fromisoformat(scope.as_of))
    else:
        today = find_today(_days([row for row in rows if not (row["by_crawl"] and row["published"] in unfresh)]))
    whole, old = (str(reduce(xor, (row[name] for row in rows), 0)) for name in ("digest", "old_digest"))
    last_run = max((row["last_run"] for row in rows), default=0)
    published = [row["published"] for row in rows if row["published"]]

    def scope_of(day: date, then: Today) -> tuple[bool, ...]:
        return day > then.horizon, day > then.last_used, 0 < scope.window_days <= (then.day - day).days

    news = None
    if before and before["digest"] == old:
        earlier = Today(before["today"], before["horizon"])
        crossed = [day_number(day) for day in published if scope_of(day, earlier) != scope_of(day, today)]
        crossed += map(day_number, unfresh ^ set(before["unfresh"]))
        news = f"run_number > {since} OR {sql_in(sql_day('published'), crossed)}" if crossed or whole != old else ""
    return Crawl(today, sorted(unfresh), sorted({0, *map(day_number, published)}), last_run, whole, news)


def _days(rows: list[dict]) -> list[Day]:
    usable = Counter[date]()
    for row in rows:
        usable[row["published"]] += row["usable"]
    crawled = {row["published"] for row in rows if row["crawled_then"]}
    return [Day(day, n, day in crawled) for day, n in usable.items() if n]


def _unfresh(context: Context, records: Frame, days: list[date]) -> set[date]:
    if not days or context.config.input.fresh_crawl:
        return set()
    query = f"""SELECT fetched DIV 86400 AS day, count(IF({_LAG} <= {FRESH_DAYS}, 1, NULL)) AS fresh, count(*) AS n
                FROM {{records}} WHERE status IS NULL AND fetched IS NOT NULL AND NOT {BY_CRAWL} GROUP BY 1"""
    rows = context.engine.collect(context.engine.sql(query, records=records)).to_pylist()
    shares = {date(1970, 1, 1) + timedelta(row["day"]): row["fresh"] / row["n"] for row in rows}
    return {day for day in days if not fetches_fresh_pages(day, shares)}
