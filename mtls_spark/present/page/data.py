"""The page's facts, laid out for its script. Dates are days since 1970, and what is empty or false is left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import accumulate
from typing import Any

from mtls_spark.method.stories.kinds import TOPIC
from mtls_spark.present.evidence import count_reports, first_reports
from mtls_spark.present.page.facts import Facts
from mtls_spark.present.safe import plain, source_name, web_url
from mtls_spark.present.stories import Row, Story

_EPOCH = date(1970, 1, 1)
# This share of the articles may lie before the lanes start, so that one misdated page cannot crush them.
_EARLY_SHARE = 0.005
_LONGEST_TITLE = 200
_OF_ID = 10  # characters, which are enough for a command

Cited = dict[str, tuple[int, tuple[Any, ...]]]  # each article's number, and what the page holds of it


def payload(facts: Facts, evidence: int) -> dict[str, Any]:
    """Lay the facts out, with so many other reports for each entry."""
    cited: Cited = {}
    stories = [_story(facts, story, evidence, cited) for story in facts.stories]
    on_page = {story.timeline_id for story in facts.stories}
    first, last = _span([count for story in stories for count in story["coverage"]])
    gone = [row for rows in facts.changes.values() for row in rows if row["change"] == "gone"]
    return {
        "runId": facts.run_id,
        "firstRun": facts.totals["first_run"],
        "totalStories": facts.totals["stories"],
        "articles": facts.totals["articles"],
        "sources": facts.totals["sources"],
        "newestDay": _day(facts.totals["newest"]),
        "firstDay": first,
        "lastDay": last,
        "gone": [(row["timeline_id"], plain(row["old_text"])) for row in gone if row["cause"] != "edit"],
        "oldIds": sorted(
            (old, new) for old, new in facts.current_ids.items() if new is None or (old != new and new in on_page)
        ),
        "stories": stories,
        "cited": [article for _, article in cited.values()],
    }


def _story(facts: Facts, story: Story, evidence: int, cited: Cited) -> dict[str, Any]:
    changes = facts.changes[story.timeline_id]
    kinds = Counter(row["change"] for row in changes)
    is_new = bool(kinds["new"] or kinds["split"])
    # In a new story every entry is new, and a mark on each would say nothing.
    changed, removed = _entry_changes(story, [] if is_new else changes)
    coverage = [(_day(row["published"]), row["n"]) for row in facts.coverage[story.timeline_id]]
    entries = {row["sentence_id"] for row in story.entries}
    once = {row["sentence_id"]: row for row in (*story.developments, *story.entries, *story.chronology)}
    rows = [
        _row(facts, row, evidence, cited) | changed.get(name, {}) | ({"isEntry": True} if name in entries else {})
        for name, row in sorted(once.items(), key=lambda item: (item[1]["date"], item[1]["position"]))
    ]
    first, last = _span(coverage or [(row["day"], 1) for row in rows])
    # The chart also takes in entries that lie near the coverage, but not background from years before.
    reach = max(14, (last - first) // 2)
    days = [first, last, *(row["day"] for row in rows if first - reach <= row["day"] <= last + reach)]
    return {
        "id": story.timeline_id,
        "rank": story.rank,
        "isTopic": story.kind == TOPIC,
        "parent": story.parent_id,
        "title": plain(story.title),
        "headline": plain(story.subtitle),
        "label": "" if story.name else plain(story.label),
        "category": story.category,
        "countries": story.countries,
        "momentum": story.momentum,
        "names": _main_names([plain(row["entity"]) for row in facts.names[story.timeline_id]]),
        "related": [(row["relation"], row["other"]) for row in facts.related[story.timeline_id]],
        "chapters": _chapters(facts, story),
        "articles": story.n_articles,
        "sources": story.n_sources,
        "firstDay": min(days),
        "lastDay": max(days),
        "coverage": coverage,
        "rows": rows,
        "isNew": is_new,
        "isNews": any(row["change"] == "new" and row["cause"] in ("news", None) for row in changes),
        "split": kinds["split"],
        "merged": [plain(row["old_text"]) for row in changes if row["change"] == "merged"],
        "removed": [(_day(row["date"]), plain(row["old_text"])) for row in removed],
    }


def _main_names(names: Sequence[str]) -> list[str]:
    """Within one story, a surname is that of the person who is also named in full."""
    return [name for name in names if not any(other.endswith(f" {name}") and " " not in name for other in names)]


def _chapters(facts: Facts, story: Story) -> list[dict[str, Any]]:
    """Lay out a story's chapters, each with its outlets. A run of format 1 has one for each story."""
    chapters = facts.chapters[story.timeline_id]
    if not chapters and not story.parts and (days := [row["published"] for row in facts.coverage[story.timeline_id]]):
        whole = {"chapter_id": story.timeline_id, "headline": "", "n_articles": story.n_articles}
        chapters = [whole | {"first_date": days[0], "last_date": days[-1]}]
    return [
        {
            "id": chapter["chapter_id"][:_OF_ID],
            "headline": plain(chapter["headline"]),
            "firstDay": _day(chapter["first_date"]),
            "lastDay": _day(chapter["last_date"]),
            "articles": chapter["n_articles"],
            "outlets": [(plain(row["source"]), row["n"]) for row in facts.outlets[chapter["chapter_id"]]],
        }
        for chapter in chapters
    ]


def _entry_changes(story: Story, changes: list[Row]) -> tuple[dict[str, Row], list[Row]]:
    """Return what the page says of each added or reworded entry, by its sentence_id, and the removed ones.

    `changes` compares place by place. To a reader, a sentence that only moved within its date has not changed.
    """
    before = {(row["date"], row["old_text"]) for row in changes}
    now = {(entry["date"], entry["text"]) for entry in story.entries}
    changed: dict[str, Row] = {}
    removed = []
    for row in changes:
        came = row["change"] in ("added", "reworded") and (row["date"], row["new_text"]) not in before
        went = row["change"] in ("removed", "reworded") and (row["date"], row["old_text"]) not in now
        if came and went:
            changed[row["sentence_id"]] = {"change": "reworded", "was": plain(row["old_text"])}
        elif came:
            changed[row["sentence_id"]] = {"change": "added", "isNews": row["cause"] in ("news", None)}
        elif went:
            removed.append(row)
    return changed, removed


def _row(facts: Facts, row: Row, evidence: int, cited: Cited) -> dict[str, Any]:
    """Only entries and developments have their other reports on the page."""
    reports = facts.reports.get((row["timeline_id"], row["sentence_id"]), [])
    own = next((report for report in reports if report["own"]), row | {"title": ""})
    # Format 1 counted previews and repeated captions too.
    counts = count_reports(reports) if row["n_sources"] is None and reports else row
    laid_out = {
        "id": row["sentence_id"][:_OF_ID],
        "text": plain(row["text"]),
        "chapter": (own.get("chapter_id") or "")[:_OF_ID],
        "reports": counts["n_reports"] or 1,
        "sources": counts["n_sources"],
        "stated": row["date_stated"],
        "scheduled": row["scheduled"],
        "redated": row["sentence_id"] in facts.redated,
        "expression": plain(facts.expressions.get(row["sentence_id"])),
        "dateArticles": row["date_articles"],
        "first": _first(reports, facts.coverage[row["timeline_id"]]),
        "evidence": [(plain(other["text"]), _cite(other, cited)) for other in _others(reports, evidence)],
    }
    return {"day": _day(row["date"]), "article": _cite(own, cited)} | {k: v for k, v in laid_out.items() if v}


def _first(reports: Sequence[Row], coverage: Sequence[Row]) -> list[str]:
    """Name the outlets of an event's first day. One alone has a scoop only if no other wrote of the story that day."""
    first = first_reports(reports)
    if len(first) == 1 and any(row["published"] == first[0]["published"] and row["outlets"] > 1 for row in coverage):
        return []
    return [plain(report["source"]) for report in first]


def _others(reports: Sequence[Row], most: int) -> list[Row]:
    """Keep the earliest of the other reports and those nearest to the event, in the order of publication."""
    others = [report for report in reports if not report["own"]]
    nearest = sorted(range(1, len(others)), key=lambda index: -others[index]["similarity"])
    return [others[index] for index in sorted([0, *nearest][: min(most, len(others))])]


def _cite(row: Mapping[str, Any], cited: Cited) -> int:
    """Number an article, so that the page holds it once."""
    number, known = cited.get(row["article_id"], (len(cited), None))
    if known is None or (row["title"] and not known[2]):
        source, title = source_name(row["source"], row["url"]), plain(row["title"])[:_LONGEST_TITLE]
        article = (source, web_url(row["url"]), title, _day(row["published"]), row["article_id"][:_OF_ID])
        cited[row["article_id"]] = number, article
    return number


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
