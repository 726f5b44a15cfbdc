"""The page's facts, laid out for its script."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from typing import Any

from mtls_spark.method.stories.kinds import TOPIC
from mtls_spark.present.evidence import count_reports
from mtls_spark.present.page.facts import Facts
from mtls_spark.present.safe import plain, source_name, web_url
from mtls_spark.present.stories import Row, Story

_EPOCH = date(1970, 1, 1)
# This share of the articles may lie before the lanes start, so that one misdated page cannot crush them.
_EARLY_SHARE = 0.005
_LONGEST_TITLE = 200


def payload(facts: Facts, evidence: int) -> dict[str, Any]:
    """Lay the facts out for the script, with so many other reports for each entry. Dates are days since 1970."""
    cited: dict[tuple[Any, ...], int] = {}
    stories = [_story(facts, story, evidence, cited) for story in facts.stories]
    headlines = {row["chapter_id"]: plain(row["headline"]) for rows in facts.chapters.values() for row in rows}
    chapters: dict[str, int] = {}
    for story, laid_out in zip(facts.stories, stories, strict=True):
        shown = {row["sentence_id"] for row in story.entries}
        laid_out["lines"] = [
            (
                _day(row["date"]),
                plain(row["text"]),
                _cite(row | {"title": ""}, cited),
                row["n_reports"],
                row["n_sources"],
                chapters.setdefault(headlines.get(row["chapter_id"], ""), len(chapters)),
            )
            for row in story.chronology
            if row["sentence_id"] not in shown
        ]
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
        "chapters": list(chapters),
    }


def _story(facts: Facts, story: Story, evidence: int, cited: dict[tuple[Any, ...], int]) -> dict[str, Any]:
    changes = facts.changes[story.timeline_id]
    kinds = Counter(row["change"] for row in changes)
    is_new = bool(kinds["new"] or kinds["split"])
    is_news = any(row["change"] == "new" and row["cause"] in ("news", None) for row in changes)
    # In a new story every entry is new, and a mark on each would say nothing.
    changed, removed = _entry_changes(story, [] if is_new else changes)
    coverage = [(_day(row["published"]), row["n"]) for row in facts.coverage[story.timeline_id]]
    entries, developments = (
        [_entry(facts, row, changed.get(row["sentence_id"], {}), evidence, cited) for row in rows]
        for rows in (story.entries, story.developments)
    )
    first, last = _span(coverage or [(entry["day"], 1) for entry in entries])
    # The chart also takes in entries that lie near the coverage, but not background from years before.
    reach = max(14, (last - first) // 2)
    days = [first, last, *(entry["day"] for entry in entries if first - reach <= entry["day"] <= last + reach)]
    return {
        "id": story.timeline_id,
        "rank": story.rank,
        "isTopic": story.kind == TOPIC,
        "parent": story.parent_id,
        "title": plain(story.title),
        "headline": plain(story.subtitle),
        "latest": plain(story.latest),
        "label": "" if story.name else plain(story.label),
        "names": [plain(row["entity"]) for row in facts.names[story.timeline_id]],
        "related": [(row["relation"], row["other"]) for row in facts.related[story.timeline_id]],
        "chapters": _chapters(facts, story),
        "articles": story.n_articles,
        "sources": story.n_sources,
        "activity": story.activity,
        "firstDay": min(days),
        "lastDay": max(days),
        "coverage": coverage,
        "entries": entries,
        "developments": developments,
        "isNew": is_new,
        "isNews": is_news,
        "split": kinds["split"],
        "merged": kinds["merged"],
        "removed": [(_day(row["date"]), plain(row["old_text"])) for row in removed],
    }


def _chapters(facts: Facts, story: Story) -> list[dict[str, Any]]:
    """Lay out a story's chapters, each with its outlets, earliest first. A run of format 1 has one for each story."""
    chapters = facts.chapters[story.timeline_id]
    if not chapters and (days := [row["published"] for row in facts.coverage[story.timeline_id]]):
        whole = {"chapter_id": story.timeline_id, "headline": "", "n_articles": story.n_articles}
        chapters = [whole | {"first_date": days[0], "last_date": days[-1]}]
    return [
        {
            "headline": plain(chapter["headline"]),
            "firstDay": _day(chapter["first_date"]),
            "lastDay": _day(chapter["last_date"]),
            "articles": chapter["n_articles"],
            "outlets": [(plain(r["source"]), r["n"], _day(r["first"])) for r in facts.outlets[chapter["chapter_id"]]],
        }
        for chapter in chapters
    ]


def _entry_changes(story: Story, changes: list[Row]) -> tuple[dict[str, Row], list[Row]]:
    """Return the added and reworded entries by sentence_id, and the removed ones.

    `changes` compares place by place. To a reader, a sentence that only moved within its date has not changed.
    """
    before = {(row["date"], row["old_text"]) for row in changes}
    now = {(entry["date"], entry["text"]) for entry in story.entries}
    changed, removed = {}, []
    for row in changes:
        came = row["change"] in ("added", "reworded") and (row["date"], row["new_text"]) not in before
        went = row["change"] in ("removed", "reworded") and (row["date"], row["old_text"]) not in now
        if came:
            changed[row["sentence_id"]] = row if went else {"change": "added", "cause": row["cause"]}
        elif went:
            removed.append(row)
    return changed, removed


def _entry(facts: Facts, row: Row, change: Row, evidence: int, cited: dict[tuple[Any, ...], int]) -> dict[str, Any]:
    reports = facts.reports[row["timeline_id"], row["sentence_id"]]
    own = next(report for report in reports if report["own"])
    # Format 1 counted previews and repeated captions too.
    counts = count_reports(reports) if row["n_sources"] is None else row
    return {
        "day": _day(row["date"]),
        "text": plain(row["text"]),
        "article": _cite(own, cited),
        "reports": counts["n_reports"] or 1,
        "sources": counts["n_sources"],
        "stated": bool(row["date_stated"]),
        "scheduled": bool(row["scheduled"]),
        "expression": plain(facts.expressions.get(row["sentence_id"])),
        "dateArticles": row["date_articles"],
        "evidence": [(plain(other["text"]), _cite(other, cited)) for other in _others(reports, evidence)],
        "change": change.get("change"),
        "isNews": change.get("change") == "added" and change["cause"] in ("news", None),
        "was": plain(change.get("old_text")),
    }


def _others(reports: Sequence[Row], most: int) -> list[Row]:
    """Keep the earliest of the other reports and those nearest to the event, in the order of publication."""
    others = [report for report in reports if not report["own"]]
    nearest = sorted(range(1, len(others)), key=lambda index: -others[index]["similarity"])
    return [others[index] for index in sorted([0, *nearest][: min(most, len(others))])]


def _cite(row: Row, cited: dict[tuple[Any, ...], int]) -> int:
    """Number an article, so that the page holds it once."""
    title = plain(row["title"])[:_LONGEST_TITLE]
    article = (source_name(row["source"], row["url"]), web_url(row["url"]), title, _day(row["published"]))
    return cited.setdefault(article, len(cited))


def _span(counts: Sequence[tuple[Any, int]]) -> tuple[int, int]:
    """Find the first and the last of some (day, count) pairs, leaving out the few long before the rest."""
    if not counts:
        return 0, 0
    days, numbers = zip(*sorted(counts), strict=True)
    ignored = _EARLY_SHARE * sum(numbers)
    start = next(day for day, so_far in zip(days, accumulate(numbers), strict=True) if so_far > ignored)
    return next(day for day in days if day >= start - (days[-1] - start) // 4), days[-1]


def _day(value: date | None) -> int | None:
    return None if value is None else (value - _EPOCH).days
