"""What the page shows: gathered from a run's tables, and laid out for its script."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import Any

import pyarrow as pa

from mtls_spark.present.safe import plain, source_name, web_url
from mtls_spark.present.sql import connect
from mtls_spark.present.stories import Row, Story, current_ids
from mtls_spark.store.reader import PublishedRun

MOST_EVIDENCE = 6
_EPOCH = date(1970, 1, 1)
_STRAYS = (
    0.005  # this share of the articles may lie before the lanes start, so that one misdated page cannot crush them
)
_LONGEST_TITLE = 200

# Each other article's nearest sentence. The first to be published is always among them.
_EVIDENCE = f"""
    WITH nearest AS (
        SELECT shown.sentence_id, s.article_id, s.text, s.similarity, a.source, a.url, a.title, a.published
        FROM shown
        JOIN sentences s ON s.event_id = shown.event_id AND s.article_id <> shown.article_id
        JOIN articles a ON a.article_id = s.article_id
        QUALIFY row_number() OVER (
            PARTITION BY shown.sentence_id, s.article_id ORDER BY s.similarity DESC, s.sentence_id) = 1
    ), ranked AS (
        SELECT *, row_number() OVER (
            PARTITION BY sentence_id ORDER BY published, similarity DESC, article_id) = 1 AS earliest
        FROM nearest
    )
    SELECT *, row_number() OVER (PARTITION BY sentence_id ORDER BY earliest DESC, similarity DESC, article_id) AS place
    FROM ranked QUALIFY place <= {MOST_EVIDENCE} ORDER BY published, place"""
_OWN = """
    SELECT shown.sentence_id, any_value(a.title) AS title, min(m.expression) AS expression
    FROM shown
    LEFT JOIN articles a USING (article_id)
    LEFT JOIN mentions m ON m.sentence_id = shown.sentence_id AND m.value = shown.date AND m.precision = 'day'
    GROUP BY ALL"""
_COVERAGE = """
    SELECT timeline_id, published, count(*) AS n FROM articles
    WHERE status = 'used' AND timeline_id IS NOT NULL GROUP BY ALL ORDER BY published"""
# A merge is told under the story that remains. A first run has nothing to differ from.
_CHANGES = """
    SELECT *, CASE change WHEN 'merged' THEN other_timeline_id ELSE timeline_id END AS story FROM changes
    WHERE (SELECT previous_run_id FROM run) IS NOT NULL ORDER BY date, position"""
_TOTALS = """
    SELECT count(*) AS articles, count(DISTINCT source) AS sources, max(published) AS newest,
        (SELECT count(*) FROM timelines) AS stories, (SELECT previous_run_id IS NULL FROM run) AS first_run
    FROM articles WHERE status = 'used'"""


@dataclass(frozen=True)
class Facts:
    """Rows for the page. `own` and `evidence` are by sentence_id, `coverage` and `changes` by timeline_id."""

    run_id: str
    stories: Sequence[Story]
    totals: Row
    own: dict[str, list[Row]]
    evidence: dict[str, list[Row]]
    coverage: dict[str, list[Row]]
    changes: dict[str, list[Row]]
    current_ids: dict[str, str | None]


def gather(run: PublishedRun, stories: Sequence[Story]) -> Facts:
    """Query the large tables for just the rows that these stories need."""
    keys = pa.schema([run.schemas["entries"].field(name) for name in ("sentence_id", "event_id", "article_id", "date")])
    shown = pa.Table.from_pylist([row for story in stories for row in story.entries + story.developments], keys)
    with connect(run, ["timelines", "sentences", "mentions", "articles", "changes", "run"]) as database:
        database.register("shown", shown)

        def grouped(query: str, key: str) -> dict[Any, list[Row]]:
            result = database.sql(query)
            groups = defaultdict(list)
            for values in result.fetchall():
                row = dict(zip(result.columns, values, strict=True))
                groups[row[key]].append(row)
            return groups

        [[totals]] = grouped(_TOTALS, "articles").values()
        return Facts(
            run_id=run.run_id,
            stories=stories,
            totals=totals,
            own=grouped(_OWN, "sentence_id"),
            evidence=grouped(_EVIDENCE, "sentence_id"),
            coverage=grouped(_COVERAGE, "timeline_id"),
            changes=grouped(_CHANGES, "story"),
            current_ids=current_ids(run),
        )


def payload(facts: Facts, evidence: int) -> dict[str, Any]:
    """Lay the facts out for the script, with so many other reports for each entry. Dates are days since 1970."""
    cited: dict[tuple[Any, ...], int] = {}
    stories = [_story(facts, story, evidence, cited) for story in facts.stories]
    on_page = {story.timeline_id for story in facts.stories}
    first, last = _span([count for story in stories for count in story["coverage"]])
    return {
        "runId": facts.run_id,
        "firstRun": facts.totals["first_run"],
        "totalStories": facts.totals["stories"],
        "articles": facts.totals["articles"],
        "sources": facts.totals["sources"],
        "newestDay": _day(facts.totals["newest"]),
        "firstDay": first,
        "lastDay": last,
        "gone": sum(row["change"] == "gone" for rows in facts.changes.values() for row in rows),
        "oldIds": sorted(
            (old, new) for old, new in facts.current_ids.items() if new is None or (old != new and new in on_page)
        ),
        "stories": stories,
        "cited": list(cited),
    }


def _story(facts: Facts, story: Story, evidence: int, cited: dict[tuple[Any, ...], int]) -> dict[str, Any]:
    changes = facts.changes[story.timeline_id]
    kinds = Counter(row["change"] for row in changes)
    is_new = bool(kinds["new"] or kinds["split"])
    # In a new story every entry is new, and a mark on each would say nothing.
    edits, removed = _edits(story, [] if is_new else changes)
    coverage = [(_day(row["published"]), row["n"]) for row in facts.coverage[story.timeline_id]]
    entries, developments = (
        [_entry(facts, row, edits.get(row["sentence_id"], {}), evidence, cited) for row in rows]
        for rows in (story.entries, story.developments)
    )
    first, last = _span(coverage or [(entry["day"], 1) for entry in entries])
    # The chart also takes in entries that lie near the coverage, but not background from years before.
    reach = max(14, (last - first) // 2)
    days = [first, last, *(entry["day"] for entry in entries if first - reach <= entry["day"] <= last + reach)]
    return {
        "id": story.timeline_id,
        "rank": story.rank,
        "headline": plain(story.headline),
        "label": plain(story.label),
        "articles": story.n_articles,
        "sources": story.n_sources,
        "activity": story.activity,
        "firstDay": min(days),
        "lastDay": max(days),
        "coverage": coverage,
        "entries": entries,
        "developments": developments,
        "isNew": is_new,
        "split": kinds["split"],
        "merged": kinds["merged"],
        "removed": [(_day(row["date"]), plain(row["old_text"])) for row in removed],
    }


def _edits(story: Story, changes: list[Row]) -> tuple[dict[str, Row], list[Row]]:
    """Return the added and reworded entries by sentence_id, and the removed ones.

    `changes` compares place by place. To a reader, a sentence that only moved within its date has not changed.
    """
    before = {(row["date"], row["old_text"]) for row in changes}
    now = {(entry["date"], entry["text"]) for entry in story.entries}
    edits, removed = {}, []
    for row in changes:
        came = row["change"] in ("added", "reworded") and (row["date"], row["new_text"]) not in before
        went = row["change"] in ("removed", "reworded") and (row["date"], row["old_text"]) not in now
        if came:
            edits[row["sentence_id"]] = row if went else {"change": "added"}
        elif went:
            removed.append(row)
    return edits, removed


def _entry(facts: Facts, row: Row, edit: Row, evidence: int, cited: dict[tuple[Any, ...], int]) -> dict[str, Any]:
    [own] = facts.own[row["sentence_id"]]
    others = {other["article_id"]: other for other in facts.evidence[row["sentence_id"]] if other["place"] <= evidence}
    return {
        "day": _day(row["date"]),
        "text": plain(row["text"]),
        "article": _cite(row | own, cited),
        "reports": row["n_reports"] or 1,
        "stated": bool(row["date_stated"]),
        "scheduled": bool(row["scheduled"]),
        "expression": plain(own["expression"]),
        "dateArticles": row["date_articles"],
        "evidence": [(plain(other["text"]), _cite(other, cited)) for other in others.values()],
        "change": edit.get("change"),
        "was": plain(edit.get("old_text")),
    }


def _cite(row: Row, cited: dict[tuple[Any, ...], int]) -> int:
    """Number an article, so that the page holds it once."""
    title = plain(row["title"])[:_LONGEST_TITLE]
    article = (source_name(row["source"], row["url"]), web_url(row["url"]), title, _day(row["published"]))
    return cited.setdefault(article, len(cited))


def _span(counts: Sequence[tuple[Any, int]]) -> tuple[int, int]:
    """Find the first and the last of some (day, count) pairs, leaving out strays long before the rest."""
    if not counts:
        return 0, 0
    days, numbers = zip(*sorted(counts), strict=True)
    strays = _STRAYS * sum(numbers)
    start = next(day for day, so_far in zip(days, accumulate(numbers), strict=True) if so_far > strays)
    return next(day for day in days if day >= start - (days[-1] - start) // 4), days[-1]


def _day(value: date | None) -> int | None:
    return None if value is None else (value - _EPOCH).days
