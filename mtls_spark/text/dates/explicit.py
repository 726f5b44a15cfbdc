"""Rules for dates that are written out: with a month's name, in digits, as a year or as a holiday."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from mtls_spark.text.dates.arithmetic import full_year, on_day
from mtls_spark.text.dates.context import Context, Mention, ending
from mtls_spark.text.dates.words import MONTH, MONTHS, ORDINALS, WEEKDAY_OR_SHORT, day_number, weekday_number
from mtls_spark.text.dates.years import WHICH_YEAR, infer_year, year_of_clause

_DIGITS = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_ORDINAL = "|".join(sorted(ORDINALS, key=len, reverse=True))
_JOIN = r"(?: ?[-–—/&] ?| ?,? (?:and|or|to|through|until) | ?, )"
_UNIT = (
    r"(?:%|per ?cent|[ap]\.?m\b|o'clock|[mb]illion|thousand|hundred|(?:year|month|week|day|hour|minute|mile|point)s?\b"
    r"|people|others|more\b|of\b(?! (?:that|this|last|next|the same|\d{4}))|men\b|women|times\b)"
)
_NUMBER_ENDS = r"(?!\w|[.,:]\d)"
_YEAR = rf"((?:1[5-9]|2[01])\d\d){_NUMBER_ENDS}"
_ZONE = r"(?:GMT|UTC|BST|hrs|[ECMP][SD]T)\b"
_PLURAL = r"(?:people|staff|men|women|children|police|(?:work|soldi|protest|offic|oth|memb|passeng)ers|troops|jobs)\b"

_DAY = re.compile(rf"{_DIGITS}|{_ORDINAL}", re.IGNORECASE | re.ASCII)
_DAYS_BEFORE = re.compile(
    rf"(?<![\w$£€#])(?<!\d[.,:])(?<![A-Za-z]-)((?:{_DIGITS}{_JOIN}(?:the )?){{0,5}}{_DIGITS}(?= |-)"
    rf"|(?:{_ORDINAL})(?= of))"
    r"(?: of |[ -])\Z",
    re.IGNORECASE | re.ASCII,
)
_DAYS_AFTER = re.compile(
    rf"(?: ?\.)?(?: the | )?({_DIGITS}{_NUMBER_ENDS}|(?<=the )(?:{_ORDINAL})\b(?! [a-z]{{4}}))"
    r"(?! ?%| per ?cent| [mb]illion)"
)
_MORE_DAYS = re.compile(rf"({_JOIN})({_DIGITS}){_NUMBER_ENDS}(?![ -]?{_UNIT}| {MONTH}\b)")
_CLOSES_LIST = re.compile(r"(?! (?!(?:in|on|at|to|as|and|for|of|when|with|after|will|this|last|is)\b)[a-z])")
_YEAR_AFTER = re.compile(rf"(?: ?\.)?(?: ?, ?| of | (?:back )?in |[ -]){_YEAR}(?! {_PLURAL}| {_ZONE})")
_SHORT_YEAR, _CLIPPED_YEAR = re.compile(r"-(\d\d)\b"), re.compile(r"\.?,? ['’‘](\d\d)\b(?!['’])")
_RANGE_END = re.compile(rf"{_JOIN}(?:{_DIGITS} )?({MONTH})\.?(?: {_DIGITS})? ?,? {_YEAR}")
_WEEKDAY_BEFORE = ending(
    rf"({WEEKDAY_OR_SHORT})(?:(?<!day)\.)?(?: (?:morning|afternoon|evening|night))? ?(?:, ?|\( ?)?(?:the )?"
)
_AT_A_TIME = ending(r"(?:on|before|after|since|by|until|last|this|next) ")
_ON, _IN = ending("on "), ending("in ")
_COUNTED = ending(r"(?:aged?|page|no\.|number|chapter|section|article|room|flight|top|about|some|least|than) ")
# Dates that have become names, of a year that the text does not give.
_NAMED_AFTER_DAY = re.compile(r" (?:[Yy]outh|[Mm]ovement|[Bb]ridge|Street|Square|City|Brigade|[Cc]oalition)\b")
_NINE_ELEVEN = re.compile(r" (?:attacks|terror|hijack|[Cc]ommission|victims|[Mm]emorial)")

_BEFORE_MONTH = ending(
    r"(?:in|since|until|till|from|by|of|for|to|through|during|before|after|between|and|last|next|this|that|early|late"
    r"|mid|following|previous|past|coming|the|an?|s|as)[ -]"
)
_SURELY_BEFORE_MONTH = ending(
    r"(?:in|since|until|till|during|through|last|next|this|early|late|mid|(?:end|start) of)[ -]"
)
_NAME_GOES_ON = re.compile(r" [A-Z][a-z]| (?:for|on|of) (?:[A-Z]|our\b)")
_ALSO_NAMES = frozenset(["May", "March", "April", "June", "August"])

_BEFORE_YEAR = ending(
    r"(?:(in|since|until|till|during|early|late|mid|year|circa|(?:end|start|half|quarter|spring|summer|autumn|fall"
    r"|winter|as) of)|from|by|of|for|to|through|before|after|between|and|the|an?|his|her|its|their|s)[ -]"
)
_QUANTITY = re.compile(rf" ?{_UNIT}| {_PLURAL}| {_ZONE}")
_COUNTS_THINGS = re.compile(
    r" (?!(?:was|has|is|as|elections|polls|protests|attacks|primaries|midterms)\b)[a-z]+[^\Wsui]s\b"
)
_SUBJECT = re.compile(
    rf"(?: [a-z]+)?{_COUNTS_THINGS.pattern} (?:were|are|had|have|will|[a-z]+ed|sank|fell|left|took)\b"
)
_WHOLE_YEAR = re.compile(_YEAR)
_YEAR_RANGE = re.compile(rf" ?[-–] ?{_YEAR}")

_ISO = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?![-/.]?\d|[A-SU-Za-z])")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)(?![-/.]?\w)")
_DIGITS_BEFORE = re.compile(r"[\w$£€#/.:-]")

_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "Christmas Eve": on_day(12, 24),
    "Christmas Day": on_day(12, 25),
    "Boxing Day": on_day(12, 26),
    "New Year's Eve": on_day(12, 31),
    "New Year's Day": on_day(1, 1),
    "Valentine's Day": on_day(2, 14),
    "Thanksgiving": lambda year: date(year, 11, 22) + timedelta((3 - date(year, 11, 22).weekday()) % 7),
}
_HOLIDAY = re.compile("|".join(_HOLIDAYS).replace("'", "['’]") + r"(?: Day|(?! week| holiday| break| recess))")


def named_month(context: Context, start: int, end: int) -> list[Mention]:
    """ "3 and 4 April", "Sept. 15, 2008", "March 2020", "in May"."""
    name = context.text[start:end]
    month = MONTHS[name[:3].lower()]
    floor = context.done
    days = _days_after(context, end)
    before = context.before(_DAYS_BEFORE, start)
    if before and before.start() >= floor and not context.before(_COUNTED, before.start()):
        if not days or context.before(_ON, before.start()):  # "on 3 May 12 people died"
            days = _days_before(context, before, end)
    elif days and context.before(_IN, start) and _counts(context, days[0][1]):
        days = []
    if name.islower() and not days:
        return []
    if days:
        return _days_of_month(context, [(min(start, days[0][0]), *days[0][1:]), *days[1:]], month)
    if year := context.after(_YEAR_AFTER, end):
        return [Mention(start, year.end(), date(int(year[1]), month, 1), "month")]
    if year := context.after(_CLIPPED_YEAR, end):
        return [Mention(start, year.end(), date(full_year(int(year[1]), context.published), month, 1), "month")]
    if (len(name) <= 4 and name not in ("May", "June", "July")) or name.isupper():
        return []
    closing = context.after(_RANGE_END, end)
    if name in _ALSO_NAMES:
        in_range = closing or (context.mentions and start - floor <= 5 and context.before(_BEFORE_MONTH, start))
        cue = _SURELY_BEFORE_MONTH if name == "May" else _BEFORE_MONTH
        if not in_range and not context.before(cue, start):
            return []
        if context.after(_NAME_GOES_ON, end) and not context.before(_SURELY_BEFORE_MONTH, start):
            return []
    found = _range_year(closing, month) or infer_year(context, start, end, on_day(month, 1), whole_month=True)
    return [Mention(start, _with_trailer(context, end), date(found, month, 1), "month")] if found else []


def _counts(context: Context, position: int) -> bool:
    """ "in May 12 people died", "in January 20 ferries were cancelled", but not "charged in January 6 riots"."""
    return bool(context.after(_QUANTITY, position) or context.after(_SUBJECT, position))


def _days_after(context: Context, position: int) -> list[tuple[int, int, int]]:
    """The (start, end, day) of each day in "April 3, 4 and 7"."""
    first = context.after(_DAYS_AFTER, position)
    if not first:
        return []
    days = [(*first.span(1), day_number(first[1]))]
    certain = 1
    while len(days) < 7 and (more := context.after(_MORE_DAYS, days[-1][1])) and day_number(more[2]) > days[-1][2]:
        days.append((*more.span(2), day_number(more[2])))
        # "On April 3, 12 died" and "on April 3 and 12 died" list no days.
        if len(more[1]) == 1 or (more[1].strip() != "," and context.after(_CLOSES_LIST, more.end())):
            certain = len(days)
    return days[:certain]


def _days_before(context: Context, listed: re.Match[str], end: int) -> list[tuple[int, int, int]]:
    """The (start, end, day) of each day in "3, 4 and 7 April"; the last one takes in the month."""
    days = [(*day.span(), day_number(day[0])) for day in _DAY.finditer(context.text, *listed.span(1))]
    first = len(days) - 1
    if first and context.text[days[-2][1] : days[-1][0]].strip() != ",":
        while first and days[first - 1][2] < days[first][2]:
            first -= 1
    return [*days[first:-1], (days[-1][0], end, days[-1][2])]


def _days_of_month(context: Context, days: list[tuple[int, int, int]], month: int) -> list[Mention]:
    start, end = days[0][0], days[-1][1]
    weekday = context.before(_WEEKDAY_BEFORE, start)
    on = on_day(month, days[0][2])
    if written := context.after(_YEAR_AFTER, end):
        year, end = int(written[1]), written.end()
        context.written_years[month, days[0][2]] = year
    elif written := context.after(_SHORT_YEAR if "-" in context.text[days[-1][0] : end] else _CLIPPED_YEAR, end):
        year, end = full_year(int(written[1]), context.published), written.end()
    elif context.after(_NAMED_AFTER_DAY, end) or (
        (month, days[0][2]) == (9, 11) and context.published.year > 2001 and context.after(_NINE_ELEVEN, end)
    ):
        return []
    else:
        found = _range_year(context.after(_RANGE_END, end), month) or infer_year(context, start, end, on)
        if weekday:
            found = year_of_clause(context, weekday.start()) or _year_by_weekday(context, found, on, weekday[1])
        if not found:
            return []
        year = on(found).year
    spans = [[a, b] for a, b, _ in days]
    spans[-1][1] = _with_trailer(context, end)
    if weekday and "(" not in weekday[0]:
        spans[0][0] = weekday.start()
    return [Mention(a, b, date(year, month, day), "day") for (a, b), (_, _, day) in zip(spans, days, strict=True)]


def _year_by_weekday(context: Context, likely: int | None, on: Callable[[int], date], weekday: str) -> int | None:
    """The year, next to the likely one, in which the day falls on the weekday written with it."""
    middle = likely or context.published.year
    fitting = (year for year in (middle, middle - 1, middle + 1) if on(year).weekday() == weekday_number(weekday))
    return next((year for year in fitting if year == likely or (on(year) - context.published).days < 330), likely)


def _with_trailer(context: Context, end: int) -> int:
    """The end of "3 May last year", given the end of "3 May"."""
    trailer = context.after(WHICH_YEAR, end)
    return trailer.end() if trailer else end


def _range_year(closing: re.Match[str] | None, month: int) -> int | None:
    """The year in which a range opens when only its end has one: "28 December to 3 January 2020"."""
    return int(closing[2]) - (MONTHS[closing[1][:3].lower()] < month) if closing else None


def digits(context: Context, start: int, end: int) -> list[Mention]:
    """ "2020-03-12", "25/12/2019", "in 2019"."""
    if start and context.after(_DIGITS_BEFORE, start - 1) and not context.text.endswith("mid-", 0, start):
        return []
    if iso := context.after(_ISO, start):
        if not 1500 <= int(iso[1]) < 2200:
            return []
        return [Mention(start, iso.end(), date(int(iso[1]), int(iso[3]), int(iso[4])), "day")]
    if numeric := context.after(_DAY_AND_MONTH, start):
        return _day_and_month(context, numeric)
    return _year(context, start, end) if end - start == 4 else []


def _day_and_month(context: Context, match: re.Match[str]) -> list[Mention]:
    a, b, year = int(match[1]), int(match[3]), int(match[4])
    year = full_year(year, context.published) if len(match[4]) == 2 else year
    if not 1500 <= year < 2200:
        return []
    readings = {date(year, month, day) for day, month in ((a, b), (b, a)) if month <= 12}
    if len(readings) > 1:  # 3/4/2024 has a day only if one reading is in the news
        readings = {day for day in readings if abs((day - context.published).days) <= 14}
    return [Mention(*match.span(), readings.pop(), "day")] if len(readings) == 1 else []


def _year(context: Context, start: int, end: int) -> list[Mention]:
    year = int(context.text[start:end])
    if not 1500 <= year <= context.published.year + 100 or not context.after(_WHOLE_YEAR, start):
        return []
    cue, closing = context.before(_BEFORE_YEAR, start), context.after(_YEAR_RANGE, end)
    if not cue or context.after(_QUANTITY, end):
        return []
    if not cue[1] and (year < 1900 or context.after(_COUNTS_THINGS, end)):
        return []
    mentions = [Mention(start, end, date(year, 1, 1), "year")]
    if closing and int(closing[1]) > year:
        mentions.append(Mention(*closing.span(1), date(int(closing[1]), 1, 1), "year"))
    return mentions


def holiday(context: Context, start: int, end: int) -> list[Mention]:
    match = context.after(_HOLIDAY, start)
    if not match:
        return []
    name = match[0].replace("’", "'")
    if name == "Thanksgiving" and not context.before(_AT_A_TIME, start):
        return []  # the custom, as in "how to celebrate Thanksgiving"
    on = _HOLIDAYS.get(name) or _HOLIDAYS[name.removesuffix(" Day")]
    if year := context.after(_YEAR_AFTER, match.end()):
        return [Mention(start, year.end(), on(int(year[1])), "day")]
    found = infer_year(context, start, match.end(), on)
    return [Mention(start, match.end(), on(found), "day")] if found else []
