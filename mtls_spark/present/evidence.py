"""The reports that bear out a sentence."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection

from mtls_spark.present.sql import select
from mtls_spark.present.stories import Row
from mtls_spark.store.schemas import schema

_SHOWN = schema("sentence_id event_id article_id date:date scheduled:bool")
# Each article's nearest sentence. What was written before the day cannot report it, and a sentence that two articles
# share, such as a caption, is one report.
_REPORTS = """
    WITH nearest AS (
        SELECT shown.sentence_id AS shown_id, s.sentence_id, s.article_id, s.text, s.similarity,
               s.article_id = shown.article_id AS own, a.source, a.url, a.title, a.published
        FROM shown
        JOIN sentences s ON s.event_id = shown.event_id
        JOIN articles a ON a.article_id = s.article_id
        WHERE s.sentence_id = shown.sentence_id
           OR s.article_id <> shown.article_id AND (shown.scheduled OR a.published >= shown.date)
        QUALIFY row_number() OVER (PARTITION BY shown_id, s.article_id ORDER BY s.similarity DESC, s.sentence_id) = 1
    )
    SELECT * FROM nearest
    QUALIFY row_number() OVER (PARTITION BY shown_id, text ORDER BY own DESC, published, article_id) = 1
    ORDER BY published, similarity DESC, article_id"""


def reports_of(database: DuckDBPyConnection, entries: Sequence[Row]) -> dict[str, list[Row]]:
    """List the reports of each entry's event, earliest first, by the entry's `sentence_id`. Its own is marked `own`.

    The database needs `sentences` and `articles`.
    """
    distinct = {entry["sentence_id"]: entry for entry in entries}
    database.register("shown", pa.Table.from_pylist(list(distinct.values()), _SHOWN))
    reports = defaultdict(list)
    for row in select(database, _REPORTS):
        reports[row["shown_id"]].append(row)
    return reports


def tally(reports: Sequence[Row]) -> Row:
    """Count some reports, and their outlets."""
    return {"n_reports": len(reports), "n_sources": len({report["source"] for report in reports} - {None})}
