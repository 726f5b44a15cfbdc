"""The `run` table, and the counts of articles that go into it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.today import AHEAD
from mtls_spark.pipeline.progress import Progress
from mtls_spark.store.folder import FORMAT_VERSION
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import package_version
from mtls_spark.store.schemas import ARTICLES
from mtls_spark.store.tables import RUN, RUN_COUNTS
from mtls_spark.store.transaction import Transaction

# In `run.counts`, these start the keys that count all of the folder's articles, and not only this run's work.
UNPLACED = "unplaced: "
OTHER_LANGUAGE = "language not in encoder.languages: "
NO_OUTLET = "no outlet"
_NAMED = 10  # articles dated ahead of the crawl


@dataclass(frozen=True)
class Totals:
    """What a run's articles add up to."""

    columns: dict[str, Any]  # of the `run` table
    counts: dict[str, int]  # for its column `counts`
    causes: list[tuple[str, int]] = field(default_factory=list)  # why tonight's were set aside, the commonest first
    ahead: list[dict[str, Any]] = field(default_factory=list)


def count_articles(engine: Engine, transaction: Transaction, records: Frame, after: int) -> Totals:
    """Count the articles by status: all, and tonight's, whose run numbers lie above `after`."""
    query = f"""SELECT a.status, t.article_id IS NOT NULL AS tonight,
                       IF(a.status IN ('rejected', 'excluded'), split_part(a.reason, ':', 1), '') AS cause,
                       CASE WHEN a.status = 'used' THEN '{UNPLACED}' || a.unplaced
                            WHEN a.reason LIKE '{OTHER_LANGUAGE}%' THEN a.reason END AS counted_as,
                       coalesce(a.reason, '') LIKE '{AHEAD}%' AS ahead,
                       count(*) AS n, count(a.source) AS sourced, max(a.published) AS newest
                FROM {{articles}} a LEFT JOIN (SELECT article_id FROM {{records}} WHERE run_number > {after}) t
                ON a.article_id = t.article_id GROUP BY 1, 2, 3, 4, 5"""
    articles = engine.read([transaction.table_folder("articles")], ARTICLES)
    rows = engine.collect(engine.sql(query, articles=articles, records=records)).to_pylist()
    columns, counts, causes = Counter[str](), Counter[str](), Counter[str]()
    for row in rows:
        for name in ("total_records", f"total_{row['status']}", *[f"records_{row['status']}"] * row["tonight"]):
            columns[name] += row["n"]
        if row["counted_as"]:
            counts[row["counted_as"]] += row["n"]
        if row["status"] == "used" and row["n"] > row["sourced"]:
            counts[NO_OUTLET] += row["n"] - row["sourced"]
        if row["ahead"]:
            counts[AHEAD] += row["n"]
        if row["tonight"] and row["cause"]:
            causes[f"{row['status']}: {row['cause']}"] += row["n"]
    columns["total_unplaced"] = sum(n for name, n in counts.items() if name.startswith(UNPLACED))
    newest = max((row["newest"] for row in rows if row["status"] == "used" and not row["ahead"]), default=None)
    return Totals(
        {**columns, "newest_published": newest},
        dict(counts),
        sorted(causes.items(), key=lambda pair: (-pair[1], pair)),
        _first_ahead(engine, articles) if counts[AHEAD] else [],
    )


def repeat_totals(before: PublishedRun) -> Totals:
    row = before.read("run").to_pylist()[0]
    return Totals(
        {name: value for name, value in row.items() if name.startswith("total_") or name == "newest_published"},
        {name: n for name, n in row["counts"] if name.startswith((UNPLACED, OTHER_LANGUAGE, AHEAD, NO_OUTLET))},
    )


def write_run_table(
    transaction: Transaction, started: datetime, values: Mapping[str, Any], progress: Progress
) -> dict[str, Any]:
    """Write the `run` table, and return its row."""
    base = transaction.base
    row = {
        "run_id": transaction.run_id,
        "number": transaction.number,
        "previous_run_id": base.run_id if base and base.incremental else None,
        "format_version": FORMAT_VERSION,
        "package_version": package_version(),
        "started": started,
        "seconds": (datetime.now(UTC) - started).total_seconds(),
        **{name: progress.counts[name] for name in RUN_COUNTS},
        "counts": dict(sorted(progress.counts.items())),
        "stage_seconds": dict(progress.seconds),
        **values,
    }
    transaction.write_table("run", pa.Table.from_pylist([row], RUN))
    return row


def _first_ahead(engine: Engine, articles: Frame) -> list[dict[str, Any]]:
    query = f"""SELECT published, article_id, status, coalesce(url, title) AS name FROM {{articles}}
                WHERE reason LIKE '{AHEAD}%' ORDER BY published, article_id LIMIT {_NAMED}"""
    return engine.collect(engine.sql(query, articles=articles)).to_pylist()
