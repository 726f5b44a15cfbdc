"""A timeline from plain rows: what a run does for each story, for any set of articles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.dates import LOOKS_BACK, OPENINGS_A_DAY, RECALLED_AFTER, VOTES, rank_dates
from mtls_spark.method.entries.evidence import reports_of
from mtls_spark.method.entries.rows import SETTLES_AFTER, Row, is_scheduled, opening_of
from mtls_spark.method.entries.summary import best_of_the_rest, by_exemplars, by_reports
from mtls_spark.text.digest import digest

_COLUMNS = (
    "date position text event_id sentence_id article_id url source published date_stated date_articles date_score score"
)
_UNSCORED = 0.8  # what a sentence counts for in tables from before `report_score`, which held no flawed ones
_PER_DATE = 50  # sentences


def choose_entries(
    sentences: Iterable[Row],
    articles: Iterable[Row],
    mentions: Iterable[Row],
    config: TimelinesConfig,
    *,
    pinned: Collection[str] = frozenset(),
    dropped: Collection[str] = frozenset(),
) -> list[Row]:
    """Write one timeline from rows of the public tables. Return rows of `entries`, less `timeline_id`, by date.

    Only the sentences of `articles` count. `pinned` and `dropped` hold the ids of sentences to print and to pass over.
    The choice is always the default's: the paper's needs the scores of events.
    """
    by_id = {article["article_id"]: article for article in articles}
    rows = [_with_article(one, by_id[one["article_id"]]) for one in sentences if one["article_id"] in by_id]
    if not rows:
        return []
    owners = {row["sentence_id"]: by_id[row["article_id"]] for row in rows}
    named = {
        (owners[mention["sentence_id"]]["article_id"], mention["value"])
        for mention in mentions
        if mention["precision"] == "day" and mention["sentence_id"] in owners
    }
    began = min(article["published"] for article in by_id.values())
    on_day: dict[date, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (-row["report_score"], row["text"], row["published"], row["sentence_id"])):
        wanted = row["sentence_id"] not in dropped and _counts_for(row["date"], row["published"], began)
        if row["sentence_id"] in pinned or (wanted and len(on_day[row["date"]]) < _PER_DATE):
            on_day[row["date"]].append(row)
    leads = {row["article_id"]: row["text"] for row in sorted(rows, key=lambda row: -(row.get("char_start") or 0))}
    by_id = {name: {"title": None} | one | {"lead_text": leads.get(name)} for name, one in by_id.items()}
    days = _count_days(by_id, named, on_day, began)
    ranked = rank_dates(days, replace(config, dates="mentions", max_dates=len(days) if pinned else config.max_dates))
    shared = ("votes", "key_terms", "focus", "date_score", "date_articles")
    candidates = [row | {name: day[name] for name in shared} for day in ranked for row in on_day[day["date"]]]
    in_event = defaultdict(list)
    for row in rows:
        in_event[row["event_id"]].append(row)
    chosen = choose_sentences(candidates, config, pinned)
    entries = [_entry(row, reports_of(row, in_event[row["event_id"]])) for row in chosen]
    return sorted(entries, key=lambda entry: (entry["date"], entry["position"]))


def choose_sentences(candidates: Sequence[Row], config: TimelinesConfig, pinned: Collection[str] = ()) -> list[Row]:
    """Choose a story's entries from the candidates of its ranked dates."""
    if pinned and not by_reports(candidates, config):  # a pin must not take the place of the best of the rest
        pinned = {*pinned, *(row["sentence_id"] for row in best_of_the_rest(candidates, config))}
    return by_reports(candidates, config, pinned) or best_of_the_rest(candidates, config)


def choose_developments(
    candidates: Sequence[Row], entries: Sequence[Row], config: TimelinesConfig, today: date
) -> list[Row]:
    """Choose the events of the last days from a story's candidates, whether or not they make its timeline."""
    # The sentences just before them stay, as unfit to print, to show what was already known.
    rows = [
        row if _is_recent(row, config, today) else row | {"report_score": 0.0}
        for row in candidates
        if (today - row["date"]).days <= config.recent_days + LOOKS_BACK
    ]
    return by_reports(rows, config, told=[row for row in entries if (today - row["date"]).days > config.recent_days])


def exemplars_of_last_days(
    candidates: Sequence[Row], entries: Sequence[Row], config: TimelinesConfig, today: date
) -> list[Row]:
    """The same for the paper's summary, which does not ask whether `entries` have told them."""
    return by_exemplars([row for row in candidates if _is_recent(row, config, today)], config)


def _is_recent(row: Row, config: TimelinesConfig, today: date) -> bool:
    """Whether an article of the last days tells of one of them, or of the day before."""
    happened = 0 <= (today - row["date"]).days <= config.recent_days and not is_scheduled(row)
    return happened and (today - row["published"]).days < config.recent_days


def _with_article(sentence: Row, article: Row) -> Row:
    score = sentence.get("report_score")
    names = ("published", "source", "url", "language", "chapter_id", "story_similarity", "terms")
    shared = {name: article.get(name) for name in names} | {"titled": bool(article.get("title")), "news_score": 1}
    return (
        sentence | shared | {"report_score": _UNSCORED if score is None else score, "place": sentence.get("place") or 0}
    )


def _counts_for(day: date, published: date, began: date) -> bool:
    return (published - max(day, began)).days <= SETTLES_AFTER


def _count_days(
    articles: dict[str, Row], named: set[tuple[str, date]], on_day: dict[date, list[Row]], began: date
) -> list[Row]:
    """Count the articles behind each day, as the run's own query does."""
    counts = Counter((article["published"], "n_published") for article in articles.values())
    pointing = {(name, article["published"]) for name, article in articles.items()}
    for name, day in named:
        if _counts_for(day, articles[name]["published"], began):
            lag = (articles[name]["published"] - day).days
            counts[day, "n_announcing" if lag < 0 else "n_naming" if lag < RECALLED_AFTER else "n_recalling"] += 1
            pointing.add((name, day))
    date_articles = Counter(day for _, day in pointing)
    openings = defaultdict(list)
    for article in articles.values():
        openings[article["published"]].append({"text": opening_of(article), "language": article.get("language")})

    def counted(day: date) -> Row:
        rows = on_day.get(day, [])
        events = Counter(event for event, _ in {(row["event_id"], row["article_id"]) for row in rows})
        return {count: counts[day, count] for count in VOTES} | {
            **{name: rows[0][name] if rows else None for name in ("chapter_id", "report_score")},
            "date": day,
            "n_reporting": len({row["article_id"] for row in rows if not is_scheduled(row)}),
            "n_agreeing": max(events.values(), default=0),
            "date_articles": date_articles[day],
            "background": (began - day).days > SETTLES_AFTER,
            "openings": sorted(openings[day], key=lambda one: digest(one["text"]))[:OPENINGS_A_DAY],
        }

    return [counted(day) for day in sorted({*on_day, *openings})]


def _entry(row: Row, reports: Sequence[Row]) -> Row:
    return {name: row[name] for name in _COLUMNS.split()} | {
        "scheduled": is_scheduled(row),
        "n_reports": len(reports),
        "n_sources": len({report["source"] for report in reports} - {None}),
    }
