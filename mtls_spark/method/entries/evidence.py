"""Which of an event's sentences report the very thing that an entry tells."""

from collections import defaultdict
from collections.abc import Iterable

from mtls_spark.method.entries.rows import SETTLES_AFTER, Row, is_scheduled, likeness, terms_of

_SAME_FACT = 0.25  # likeness; an event of stage one also holds the comment and the side news around it
_NEXT_DAYS = 1
_OF_LINE = (
    *("date", "text", "event_id", "sentence_id", "article_id", "url", "source", "published", "date_stated"),
    *("chapter_id", "score", "position", "date_articles", "date_score", "may_be_entry"),
)


def as_lines(rows: Iterable[Row], sentences: Iterable[Row]) -> list[Row]:
    """Make lines of the sentences that were chosen from a timeline's, with the count of their reports.

    A line `is_own` unless a topic has it from one of its stories.
    """
    in_event, lines = defaultdict(list), []
    for sentence in sentences:
        in_event[sentence["event_id"]].append(sentence)
    for row in rows:
        reports = reports_of(row, in_event[row["event_id"]])
        counts = {"n_reports": len(reports), "n_sources": len({report["source"] for report in reports} - {None})}
        marks = {"scheduled": is_scheduled(row), "is_own": row.get("is_own") is not False}
        lines.append({name: row[name] for name in _OF_LINE} | counts | marks)
    return lines


def is_report(entry: Row, other: Row) -> bool:
    """Whether a sentence of the entry's event bears it out. Both have `text`, `date`, `date_stated` and `published`.

    It must give the same day, or name none and appear on that day or the next. What was written before the day is no
    report of it; only the announcement of a plan is borne out by others.
    """
    lag = (other["published"] - entry["date"]).days
    if (lag < 0) != is_scheduled(entry) or lag > max(SETTLES_AFTER, (entry["published"] - entry["date"]).days):
        return False
    if other["date"] != entry["date"] and (other["date_stated"] or not 0 <= lag <= _NEXT_DAYS):
        return False
    terms = [terms_of(one["text"], other.get("language")) for one in (entry, other)]
    return other["text"] == entry["text"] or likeness(*terms) >= _SAME_FACT


def reports_of(entry: Row, sentences: Iterable[Row]) -> list[Row]:
    """Return a sentence for each article that `n_reports` counts, the entry's own first.

    `sentences` are those of its event and story. Rows also have `article_id` and `source`. An outlet that prints the
    same words twice has reported once.
    """
    found = [entry, *(other for other in sentences if is_report(entry, other))]
    found.sort(key=lambda one: (one["article_id"] != entry["article_id"], one["text"] != entry["text"], one["text"]))
    by_article: dict[str, Row] = {}
    for one in found:
        by_article.setdefault(one["article_id"], one)
    by_words: dict[tuple[str | None, str], Row] = {}
    for one in by_article.values():
        by_words.setdefault((one["source"], one["text"]), one)
    return list(by_words.values())
