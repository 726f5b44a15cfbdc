"""The reports that bear out a published sentence."""

from collections import defaultdict
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from mtls_spark.method.entries.evidence import reports_of
from mtls_spark.present.sql import select
from mtls_spark.present.stories import Row

_OF_EVENTS = """
    SELECT s.sentence_id, s.event_id, s.article_id, s.text, s.date, s.date_stated, s.similarity,
           a.timeline_id, t.parent_id, a.source, a.url, a.title, a.published, a.language, a.chapter_id
    FROM sentences s JOIN articles a USING (article_id) LEFT JOIN timelines t USING (timeline_id)
    WHERE s.event_id IN (SELECT unnest($events)::TEXT) ORDER BY s.sentence_id"""


def find_reports(database: DuckDBPyConnection, entries: Sequence[Row]) -> dict[tuple[str, str], list[Row]]:
    """List the reports that `n_reports` counts, earliest first, by the entry's `timeline_id` and `sentence_id`.

    Its own is marked `own`. The database needs `sentences`, `articles` and `timelines`.
    """
    told = defaultdict(list)
    for row in select(database, _OF_EVENTS, events=list({entry["event_id"] for entry in entries})):
        told[row["event_id"]].append(row)
    found = {}
    for entry in entries:
        rows = told[entry["event_id"]]
        own = next((row for row in rows if row["article_id"] == entry["article_id"]), {})
        story = entry["timeline_id"]
        in_story = [row | {"own": False} for row in rows if story in (row["timeline_id"], row["parent_id"] or "")]
        line = entry | {"title": own.get("title"), "chapter_id": own.get("chapter_id"), "own": True}
        reports = reports_of(line, in_story)
        found[story, entry["sentence_id"]] = sorted(reports, key=lambda row: (row["published"], not row["own"]))
    return found


def first_reports(reports: Sequence[Row]) -> list[Row]:
    """Give a report of each outlet that had it on the first day, if several have it. The earliest come first.

    Publication dates are days, so the outlets of one day share the place.
    """
    outlets: dict[str, Row] = {}
    for report in (report for report in reports if report["source"]):
        outlets.setdefault(report["source"], report)
    return [one for one in outlets.values() if one["published"] == reports[0]["published"]] * (len(outlets) > 1)


def count_reports(reports: Sequence[Row]) -> Row:
    """Count some reports, and their outlets."""
    return {"n_reports": len(reports), "n_sources": len({report["source"] for report in reports} - {None})}
