"""Which of a story's days matter, and whether the story is in the news now."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.rows import Row

RECALLED_AFTER = 3  # days; an article that still names a day then shows that it mattered
LOOKS_BACK = 3  # days; a report that names no day may be retelling the news of so long ago
# A day's votes: what each of these counts of articles is worth.
VOTES = {"n_published": 1.0, "n_announcing": 1.0, "n_naming": 1.0, "n_recalling": 2.0, "n_reporting": 1.0}
_SPREAD = 0.15  # the k-th best day of a chapter keeps k ** -_SPREAD of its votes
_BACKGROUND = 0.3  # and a day long before the story's first article keeps this share
_STILL_RUNNING = 7  # days


def dates_tried(config: TimelinesConfig) -> int:
    """How many dates `rank_dates` returns at most. Some turn out to have nothing new to tell."""
    return 2 * config.max_dates + config.recent_days + LOOKS_BACK + 1


def rank_dates(days: Sequence[Row], config: TimelinesConfig, today: date | None = None) -> list[Row]:
    """Return a story's best days and its last ones, best first, each with its `date_score` and `date_rank`.

    A day has `date`, the counts of `VOTES`, and `background`. If a sentence tells of it, it also has the `chapter_id`
    and `report_score` of the best one, and its best `event_score`.
    """
    told = [day for day in days if day["report_score"] is not None]
    if config.dates == "events":
        scored = [day | {"date_score": day["event_score"]} for day in told]
    else:
        scored, taken = [], Counter[str]()
        for day in sorted(told, key=lambda day: (-votes(day), -day["report_score"], day["date"])):
            taken[day["chapter_id"]] += 1
            scored.append(day | {"date_score": round(votes(day) * taken[day["chapter_id"]] ** -_SPREAD, 6)})
    scored.sort(key=lambda day: (-day["date_score"], -day["report_score"], day["date"]))
    return [
        day | {"date_rank": rank}
        for rank, day in enumerate(scored)
        if rank < 2 * config.max_dates or (today and 0 <= (today - day["date"]).days <= config.recent_days + LOOKS_BACK)
    ]


def votes(day: Row) -> float:
    """Articles vote, and not sentences, or one live blog could outvote the rest."""
    return sum(worth * day[count] for count, worth in VOTES.items()) * (_BACKGROUND if day["background"] else 1)


def activity(days: Sequence[Row], config: TimelinesConfig, today: date) -> int:
    """Count a story's articles of the last days. One alone, after a silence, is more often a stray than news."""
    ages = [((today - day["date"]).days, day["n_published"]) for day in days]
    recent = sum(n for age, n in ages if age < config.recent_days)
    running = sum(n for age, n in ages if age < config.recent_days + _STILL_RUNNING)
    return recent if running > 1 else 0
