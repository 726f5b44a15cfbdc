"""Which of a story's days matter, and whether the story is in the news now."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import accumulate, chain

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.rows import Row, terms_of
from mtls_spark.method.vectors import pack_counts

RECALLED_AFTER = 3  # days; an article that still names a day then shows that it mattered
LOOKS_BACK = 3  # days; a report that names no day may be retelling the news of so long ago
# A day's votes: what each of these counts of articles is worth.
VOTES = {"n_published": 1.0, "n_announcing": 1.0, "n_naming": 1.0, "n_recalling": 2.0, "n_reporting": 1.0}
_FREE_DATES, _SPREAD = 5, 0.3  # past its fifth, a chapter's k-th best day keeps (k / 5) ** -0.3 of its votes
_PEAK, _PEAK_DAYS = 2, 10  # a day with no better one so near counts so many times
_WARMED_UP, _WARM_UP = 100, 0.4  # coverage takes some articles to build up, so a story's first days have few votes
_BACKGROUND = 0.3  # a day long before the story's first article keeps this share of its votes
OPENINGS_A_DAY = 8
_OPENINGS, _OPENINGS_AHEAD = 100, 7  # a day's key terms are those of so many articles, up to so many days after it
_KEY_TERMS = 40
_STILL_RUNNING = 7  # days


def dates_tried(config: TimelinesConfig) -> int:
    """How many dates `rank_dates` returns at most. Some turn out to have nothing new to tell."""
    return 2 * config.max_dates + config.recent_days + LOOKS_BACK + 1


def rank_dates(days: Sequence[Row], config: TimelinesConfig, today: date | None = None) -> list[Row]:
    """Return a story's best days and its last ones, best first, each with `date_rank`, `date_score`, `votes`,
    `key_terms` (what the story was about at that time) and `focus` (about the cosine of its openings with them).

    A day has `date`, the counts of `VOTES`, `background`, and the `openings` of some of its articles: each has the
    `text` of a title and a lead, and a `language`. If a sentence tells of it, it also has the `chapter_id` and
    `report_score` of the best one, its best `event_score`, and as `n_agreeing` the articles of its largest event.
    A day that is `pinned` is always returned. `days` are in order of date.
    """
    told = [day for day in days if day["report_score"] is not None]
    scored = [day | {"date_score": day["event_score"]} for day in told] if config.dates == "events" else _score(days)
    scored.sort(key=lambda day: (-day["date_score"], -day["report_score"], day["date"]))
    openings = [(day["date"].toordinal(), terms_of(**one)) for day in days for one in day["openings"] or ()]

    def subject(day: Row) -> Row:
        until = max(day["date"].toordinal(), openings[0][0] if openings else 0) + _OPENINGS_AHEAD
        end = bisect_right(openings, until, key=lambda opening: opening[0])
        recent = [terms for _, terms in openings[max(end - _OPENINGS, 0) : end]]
        counts = Counter(chain.from_iterable(recent))
        shared = math.hypot(*(n for n in sorted(counts.values(), reverse=True)[:_KEY_TERMS] if n > 1))
        focus = shared / math.sqrt(len(recent) * counts.total() or 1)
        return {"key_terms": pack_counts(counts, _KEY_TERMS), "focus": round(focus, 4)}

    return [
        day | {"date_rank": rank, "votes": votes(day)} | subject(day)
        for rank, day in enumerate(scored)
        if rank < 2 * config.max_dates
        or day.get("pinned")
        or (today and 0 <= (today - day["date"]).days <= config.recent_days + LOOKS_BACK)
    ]


def _score(days: Sequence[Row]) -> list[Row]:
    """Weigh each day's votes: more for a story's first days and for a local peak, less for a chapter's lesser ones.

    The reports of its largest event count again, since one thing that everyone reported beats many small ones.
    """
    weighed = []
    for day, earlier in zip(days, accumulate((day["n_published"] for day in days), initial=0), strict=False):
        if day["report_score"] is not None:
            early = ((10 + _WARMED_UP) / (10 + min(earlier, _WARMED_UP))) ** _WARM_UP
            weighed.append(((votes(day) + day["n_agreeing"] * _share(day)) * early, day))
    scored, taken, better = [], Counter[str](), set[int]()
    for weight, day in sorted(weighed, key=lambda pair: (-pair[0], -pair[1]["report_score"])):
        taken[day["chapter_id"]] += 1
        spread = max(taken[day["chapter_id"]] / _FREE_DATES, 1) ** -_SPREAD
        ordinal = day["date"].toordinal()
        peak = _PEAK if better.isdisjoint(range(ordinal - _PEAK_DAYS, ordinal + _PEAK_DAYS + 1)) else 1
        better.add(ordinal)
        scored.append(day | {"date_score": round(weight * spread * peak, 6)})
    return scored


def votes(day: Row) -> float:
    """Articles vote, and not sentences, or one live blog could outvote the rest."""
    return sum(worth * day[count] for count, worth in VOTES.items()) * _share(day)


def _share(day: Row) -> float:
    return _BACKGROUND if day["background"] else 1


def is_current(last_published: date, announced: Iterable[date], config: TimelinesConfig, today: date) -> bool:
    """Say whether the date of today can shape a story's timeline: whether any of its days is a recent one.

    `announced` are its days that lay ahead of the article that told of them.
    """
    reach = config.recent_days + max(_STILL_RUNNING, LOOKS_BACK)
    return (today - last_published).days <= reach or any(0 <= (today - day).days <= reach for day in announced)


def activity(days: Sequence[Row], config: TimelinesConfig, today: date) -> int:
    """Count a story's articles of the last days. One alone, after a silence, is more often a stray than news."""
    ages = [((today - day["date"]).days, day["n_published"]) for day in days]
    recent = sum(n for age, n in ages if age < config.recent_days)
    running = sum(n for age, n in ages if age < config.recent_days + _STILL_RUNNING)
    return recent if running > 1 else 0
