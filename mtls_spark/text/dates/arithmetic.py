"""Counting on the calendar, in any language."""

from calendar import isleap
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, date, timedelta

from mtls_spark.text.dates.context import Precision


def weekday_until(origin: date, wanted: int, days_ahead: int) -> date:
    """The last such weekday that is at most `days_ahead` days after `origin`."""
    limit = origin + timedelta(days_ahead)
    return limit - timedelta((limit.weekday() - wanted) % 7)


def shift(origin: date, step: int, precision: Precision) -> date:
    """Count days, months or years from `origin`. A month or a year is given by its first day."""
    if precision == "day":
        return origin + timedelta(step)
    if precision == "year":
        return date(origin.year + step, 1, 1)
    year, month = divmod(origin.year * 12 + origin.month - 1 + step, 12)
    return date(year, month + 1, 1)


def on_day(month: int, day: int) -> Callable[[int], date]:
    """The day in any year; 29 February falls back on the leap year before."""

    def on(year: int) -> date:
        while (month, day) == (2, 29) and not isleap(year):
            year -= 1
        return date(year, month, day)

    return on


def latest_until(on: Callable[[int], date], today: date, days_ahead: int) -> date:
    """The last time that a yearly day comes round, at most `days_ahead` days after `today`."""
    years = (year for year in (today.year + 1, today.year, today.year - 1) if MINYEAR <= year <= MAXYEAR)
    return next((day for day in map(on, years) if (day - today).days <= days_ahead), None) or on(today.year - 2)


def full_year(two_digits: int, published: date) -> int:
    horizon = published.year + 10
    return horizon - (horizon - two_digits) % 100
