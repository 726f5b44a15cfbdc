"""Which day is today. The articles tell, and not the clock, so that the same records always give the same tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

AHEAD = "dated ahead of the crawl"  # the reason of an article past the horizon
NOT_FRESH = "no date: only a fetch time, and nothing shows that the crawl then fetched fresh pages"
FRESH_DAYS = 3  # a page that is fetched within so many days of its date is fresh
_EVIDENCE_DAYS = 30
_MISDATED_DAYS = 300  # past the horizon: so far ahead, the year is wrong
_FEW = 5  # articles: more than these, close together, are believed whatever their date
_AGREEING = 3  # articles of one day, which show that it has come if it is at most a week away
_THIN_AT_MOST = 25  # articles on a day that is too thin to believe
_WEEK = 7  # days
_RECENT_DAYS = 30  # the last so many days with articles give the crawl's pace


@dataclass(frozen=True, order=True)
class Day:
    """The articles that are dated on one day."""

    date: date
    articles: int
    crawled_then: bool = False  # one of them was fetched within a day of it, so the day has come


@dataclass(frozen=True)
class Today:
    day: date
    horizon: date  # a later article is used, but does not show how far the crawl has come

    @property
    def last_used(self) -> date:
        """A later article waits until the crawl comes near its day."""
        return self.horizon + timedelta(days=min(_MISDATED_DAYS, (date.max - self.horizon).days))


def find_today(days: Sequence[Day]) -> Today:
    """Return the newest day that the crawl has reached at its own pace.

    Only the very newest articles are doubted: five, or one in 200, and never over a quarter. Their day is believed if
    it follows a believed one after a usual gap, ends a stretch of more than five articles, or has three and lies within
    a week. It never is if it has under a tenth of a usual day's. With articles on every day up to 10 May, one dated
    13 May leaves today on the 10th.
    """
    settled = sorted(days)
    if not settled:
        return Today(date(1970, 1, 1), date.max)
    total = sum(day.articles for day in settled)
    room = min(max(_FEW, total // 200), total // 4)
    doubted: list[Day] = []
    while not settled[-1].crawled_then and (room := room - settled[-1].articles) >= 0:
        doubted.insert(0, settled.pop())
    recent = settled[-_RECENT_DAYS:]
    usual_articles = median(day.articles for day in recent)
    gaps = sorted((later.date - earlier.date).days for earlier, later in pairwise(recent)) or [1]
    usual_gap = gaps[len(gaps) * 3 // 4]  # three gaps in four are no longer

    today = previous = settled[-1].date
    stretch = 0
    for day in doubted:
        if 10 * day.articles < usual_articles and day.articles <= _THIN_AT_MOST:
            continue
        follows = (day.date - previous).days <= usual_gap
        stretch = day.articles + (stretch if follows else 0)
        agreed = day.articles >= _AGREEING and (day.date - today).days <= _WEEK
        if (follows and previous == today) or stretch > _FEW or agreed:
            today = day.date
        previous = day.date
    # A daily crawl allows one day, for time zones. A sparse one allows about three of its longer pauses.
    long_gap = gaps[len(gaps) * 9 // 10]
    allowed = max(3 * long_gap - 2, _WEEK if total <= _FEW else 0)  # so few articles show no pace
    return Today(today, today + timedelta(days=min(allowed, (date.max - today).days)))


def fetches_fresh_pages(day: date, fresh_shares: Mapping[date, float]) -> bool:
    """Tell whether a fetch time on this day can date a page, from the share of fresh ones among each day's dated pages.

    The nearest day with any decides.
    """
    near = (day + timedelta(days=way * gap) for gap in range(_EVIDENCE_DAYS + 1) for way in (-1, 1))
    return next((fresh_shares[one] > 0.5 for one in near if one in fresh_shares), False)
