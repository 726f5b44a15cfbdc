"""Read a date field. The day is the one written, in the writer's zone; the machine's clock and zone play no part."""

import functools
import numbers
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from mtls_spark.formats.record import Unreadable

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_SECONDS = 86_400
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# What programs write for "no date": zero on the Unix clock, seen from any zone, and in spreadsheets and databases.
_PLACEHOLDERS = {date(1969, 12, 31), date(1970, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1)}
_FIRST_YEAR, _LAST_YEAR = 1800, 2098
_ENOUGH_EVIDENCE = 1000

_MONTH_LANGUAGES = ("en", "en_GB", "fr", "de", "de_AT", "es", "pt", "it", "nl", "ru")
_FULL_MONTH_LANGUAGES = ("sv", "pl", "tr", "id")  # their short forms are words and names elsewhere
_ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONE_HOURS |= {"bst": 1, "cet": 1, "cest": 2}

_ISO = re.compile(r"\d{4}(?:-\d\d-\d\d|\d{4}t)")
_NUMBER = re.compile(r"-?\d{1,19}(?:\.\d+)?")
_SCIENTIFIC = re.compile(r"(?:\d\.\d{7,}|1\.\d{6})e\+?[01]?\d")  # with fewer digits, a spreadsheet has lost the day
_COMPACT = re.compile(
    r"((?:1[89]|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:([01]\d|2[0-3])([0-5]\d)(?:([0-5]\d)(?:\d{3})?)?)?(?:\.0+)?"
)
# In /2024/04/12-hurt-in-crash, 12 is no day.
_URL_DATE = re.compile(
    r"/((?:19|20)\d\d)[/-](\d\d?|[a-z]{3})[/-](\d\d?)(?=[/?#]|\.[a-z]|$)"
    r"|[/_-]((?:19|20)\d\d)[_-](\d\d)[_-](\d\d)(?=[/_.?#-]|$)|/(20\d\d)/?(\d\d)(\d\d)/"
)
_TIME = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"|(?<!\.\d\d)(?<!\.\d)\.\d\d(?= ?(?:[ap]\.?m|gmt|utc|bst|e[sd]t|uhr)\b)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?: ?(?P<zone>[a-z]{1,4}\b))?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d/.-]))?"
)
_YEAR_FIRST = re.compile(r"\D*(\d{4}) ?[-/.年년 ] ?(\d\d?) ?[-/.月월 ] ?(\d\d?)(?:[+-]\d\d:\d\d)?\D*")
_YEAR_LAST = re.compile(r"\D*(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d)\D*")


@dataclass(frozen=True)
class Moment:
    """A calendar day, and the time in seconds since the epoch. A time with no zone is taken as UTC."""

    day: date
    seconds: int


class AmbiguousDate(Unreadable):
    """Day and month could be either way round."""


def read_moment(value: Any, order: str = "auto") -> Moment:
    """Read a date in any usual spelling. `order` is the setting date_order. Raises Unreadable, with the cause."""
    try:
        moment = _as_datetime(value, order)
    except (ValueError, ArithmeticError):
        raise Unreadable(f"unreadable date: {_shown(value)}") from None
    day = date(moment.year, moment.month, moment.day)
    if day in _PLACEHOLDERS or not _FIRST_YEAR <= day.year <= _LAST_YEAR:
        raise Unreadable(f"implausible date: {_shown(value)}")
    return Moment(day, (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1))


def settle_order(values: Iterable[Any]) -> str:
    """Return "dmy" or "mdy" if that is how all the dates that can be told are written, and otherwise "auto"."""
    orders = []
    for value in values:
        if isinstance(value, str) and (match := _YEAR_LAST.fullmatch(_TIME.sub(" ", _tidy(value), 1))):
            first, second = int(match[1]), int(match[2])
            if 0 < min(first, second) <= 12 < max(first, second) <= 31:
                orders.append("dmy" if first > 12 else "mdy")
                if len(orders) == _ENOUGH_EVIDENCE:
                    break
    return orders[0] if len(set(orders)) == 1 else "auto"


def url_date(url: str | None) -> date | None:
    for match in _URL_DATE.finditer(url or ""):
        with suppress(Unreadable):
            return read_moment("-".join(filter(None, match.groups()))).day
    return None


@functools.cache
def _months() -> dict[str, int]:
    from babel import Locale

    return {"mrz": 3} | {
        name.lower().rstrip("."): number
        for language in _MONTH_LANGUAGES + _FULL_MONTH_LANGUAGES
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated" if language in _MONTH_LANGUAGES else "wide")
        for number, name in Locale.parse(language).months[context][width].items()
    }


def _shown(value: Any) -> str:
    return str(value)[:60] if isinstance(value, str | date | numbers.Number) else f"a {type(value).__name__}"


def _tidy(text: str) -> str:
    return " ".join(text[:200].lower().replace("−", "-").replace("–", "-").split()).strip("'\"=")


def _as_datetime(value: Any, order: str) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, Mapping) and len(value) == 1 and (key := next(iter(value))) in ("$date", "$numberLong"):
        return _as_datetime(value[key], order)  # MongoDB's export
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise ValueError
    text = _tidy(str(value))
    if _ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
    if _SCIENTIFIC.fullmatch(text):
        text = f"{Decimal(text):f}"
    if match := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
        return datetime(year, month, day, hour, minute, second)
    if _NUMBER.fullmatch(text):
        return _from_number(float(text))
    time = _TIME.search(text)
    if time is None:
        return _day(text, order)
    zone = time["zone"] or ""
    # What follows a time is its zone, unless it is the month, as in "10:30 May 5, 2024".
    return _at(_day(f"{text[: time.start()]} {zone if zone in _months() else ''} {text[time.end() :]}", order), time)


def _from_number(number: float) -> datetime:
    if 20_000 <= number < 70_000:  # days, as a spreadsheet counts them: 1954 to 2091
        return _SPREADSHEET_EPOCH + timedelta(days=number)
    if abs(number) <= 1:
        return _EPOCH
    while abs(number) >= 1e10:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    if abs(number) < 365 * _DAY_SECONDS:  # a year, an id or a mistyped 20240230, rather than a second of 1970
        raise ValueError
    return _EPOCH + timedelta(seconds=number)


def _day(text: str, order: str) -> datetime:
    words = [word for word in re.findall(r"[^\W\d_]+", text.removesuffix(" ago")) if word in _months()]
    # In French, Spanish and Italian, a leading "mar" is Tuesday. An Italian "ago" is August, but never the last word.
    months = {_months()[word] for word in words[len(words) > 1 and bool(re.match(r"mar\b", text)) :]}
    digits = re.findall(r"\d+", text)
    if len(months) == 1 and len(digits) == 2:
        day, year = digits[::-1] if len(digits[0]) == 4 else digits
        return datetime(_year(year), months.pop(), int(day))
    if match := _YEAR_FIRST.fullmatch(text):
        return datetime(int(match[1]), int(match[2]), int(match[3]))
    if months or not (match := _YEAR_LAST.fullmatch(text)):
        raise ValueError
    first, second = int(match[1]), int(match[2])
    if order == "auto" and first != second and 0 < first <= 12 and 0 < second <= 12:
        raise AmbiguousDate(f"ambiguous date: {match[0].strip()}; set input.date_order to dmy or mdy")
    day_first = first > 12 or (second <= 12 and order == "dmy")
    return datetime(_year(match[3]), *((second, first) if day_first else (first, second)))


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 69 else 1900)  # the POSIX rule


def _at(day: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second, hours, minutes = (
        int(time[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if time["sign"] == "-" else 1)
    zone = timezone(offset if time["sign"] else timedelta(hours=_ZONE_HOURS.get(time["zone"], 0)))
    clock = (23, 59, 59) if hour == 24 else (hour, minute, min(second, 59))
    return datetime(day.year, day.month, day.day, *clock, tzinfo=zone)
