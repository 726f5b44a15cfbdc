"""Choose the year of a day or month that is written without one."""

import re
from collections.abc import Callable
from datetime import date

from mtls_spark.text.dates.arithmetic import latest_until
from mtls_spark.text.dates.context import Context, ending
from mtls_spark.text.dates.tense import Tense, tense_at
from mtls_spark.text.dates.words import COUNT, WEEKDAY_NAMES, count_number

STEPS = {"last": -1, "previous": -1, "this": 0, "that": 0, "same": 0, "next": 1, "following": 1}

# How many days after publication a date may lie before it is read as last year's.
_DAYS_AHEAD = {
    Tense.SETTLED: 1,
    Tense.PAST: 7,
    Tense.DISTANT: 45,
    Tense.OPEN: 45,
    Tense.UNKNOWN: 120,
    Tense.PRESENT: 183,
    Tense.FUTURE: 330,
}
_MONTH_DAYS_AHEAD = {Tense.SETTLED: 0, Tense.PAST: 0, Tense.DISTANT: 0, Tense.OPEN: 120}
# After a past verb, a day that is up to this far ahead is as often planned as nearly a year old, and gets no year.
_DOUBTFUL_DAYS_AHEAD = {Tense.PAST: 60, Tense.DISTANT: 60, Tense.OPEN: 150}
_NAMED_AFTER_DAYS = 120
# A date this close to publication is news, whatever years the text has just named.
_CURRENT_DAYS = 45

_THE = ending("(?:the|s) ")
_MODIFIER = ending(r"(last|past|next|coming|this|that|following|previous) ")
WHICH_YEAR = re.compile(r" ?,? (?:of )?(?:(last|this|next)|(?:the )?(that|same|following|previous|next)) year\b")
_SETS_SCENE = re.compile(r"(?:\bIn|\bOn|\bBy|\bon) (?:early |late )?\Z")
_OPENS_CLAUSE = re.compile(
    r"""(?:\A|[.!?:;\n"“”] ?|\b(?:[Bb]ut|[Aa]nd|that),? )"""
    r"""(?:(?:(?:Back )?[Ii]n|During) (?:early |late )?|[A-Z][a-z]+er )?\Z"""
)
_SAME_CLAUSE = re.compile(
    r",? (?:(?!\b(?:and|but|until|since|said|says|told|who|which|that|when|will|now)\b)[\w '’-]){1,100}"
)
CLAUSE_CHARS = 100
_ASIDE = re.compile(r"(?<=\w), [^,.]{1,60},(?= [a-z]+ )(?! (?:s?he|it|they) )")
_SOME_YEAR = re.compile(r"(?:[Yy]ears? (?:earlier|later|before|previously)|(?:That|following|previous) year)\b(.*)")
_PLAIN_ON = ending("on ")
_RIGHT_BEFORE = re.compile(r",? on (?:the )?")
_YEARS_AGO = re.compile(rf",? ({COUNT}) years? ago\b")
_DEADLINE = ending(r"(?:through|until|till|by|to|effective) (?:at least |the end of )?")
_VERB_ON = ending(
    r"(?:[a-z]+ed|sank|began|fell|struck|won|took place|born|held|shot|left|broke out) on (?:the )?|(?-i:On) "
)


def year_of_clause(context: Context, position: int) -> int | None:
    """The year in which the clause at `position` is set: "In 2019, it sank on ...", "It sank last year, on ..."."""
    latest = context.mentions[-1] if context.mentions else None
    if not latest or latest.precision == "day" or position - latest.end > CLAUSE_CHARS:
        return None
    if latest.precision == "month" and not context.text[latest.end - 4 : latest.end].isdigit():
        return None
    opens = context.before(_OPENS_CLAUSE, latest.start) and is_one_clause(context.text[latest.end : position])
    adjoins = _RIGHT_BEFORE.fullmatch(context.text, latest.end, position)
    is_weekday = context.text.startswith(tuple(WEEKDAY_NAMES), position)
    return latest.value.year if opens or (adjoins and not is_weekday) else None


def is_one_clause(words: str) -> bool:
    """Whether the words that follow an opening phrase stay in its clause. An aside between commas does not end it."""
    return bool(_SAME_CLAUSE.fullmatch(_ASIDE.sub("", words)))


def infer_year(
    context: Context, start: int, end: int, on: Callable[[int], date], *, whole_month: bool = False
) -> int | None:
    """Return the year in which `on(year)` is the date that text[start:end] most likely means, or None if unsure."""
    today = context.published.replace(day=1) if whole_month else context.published
    latest = next(context.recent(start), None)
    if trailer := context.after(WHICH_YEAR, end):
        base = latest.value.year if trailer[2] and latest else today.year
        return base + STEPS[trailer[1] or trailer[2]]
    if ago := context.after(_YEARS_AGO, end):
        return today.year - count_number(ago[1])

    modifier = context.before(_MODIFIER, start)
    word = modifier[1].lower() if modifier else ""
    if word in ("that", "following", "previous") and latest and whole_month:
        year = latest.value.year
        if word == "following" and latest.precision != "year":
            return year + (on(year) <= latest.value)
        if word == "previous" and latest.precision != "year":
            return year - (on(year) >= latest.value.replace(day=1))
        return year + STEPS[word]
    if word in ("last", "past"):
        return latest_until(on, today, -1).year
    if word in ("next", "coming"):
        return latest_until(on, today, 0).year + 1

    if clause_year := year_of_clause(context, start):
        return clause_year
    elsewhen = _SOME_YEAR.search(context.text, max(start - CLAUSE_CHARS, 0), start)
    if elsewhen and elsewhen.end() == start and is_one_clause(elsewhen[1]) and not whole_month:
        return None  # "A year earlier, it opened on 3 May", with no year to count from
    sample = on(today.year)
    if not whole_month and (written := context.written_years.get((sample.month, sample.day))):
        return written
    tense = tense_at(context, start, end)
    if whole_month:
        usual = latest_until(on, today, _MONTH_DAYS_AHEAD.get(tense, _DAYS_AHEAD[tense]))
    else:
        if tense in _DOUBTFUL_DAYS_AHEAD and context.before(_DEADLINE, start):  # "shut the schools through 30 April"
            tense = Tense.UNKNOWN
        usual = latest_until(on, today, _DAYS_AHEAD[tense])
    if word == "this" or tense is Tense.FUTURE:
        return usual.year
    if carried := year_of_retrospective(context, start, on, usual):
        return carried
    return usual.year if whole_month or not _is_in_doubt(context, start, on, usual, tense) else None


def _is_in_doubt(context: Context, start: int, on: Callable[[int], date], usual: date, tense: Tense) -> bool:
    """Whether the day that the tense points to is hardly likelier than the same day of another year."""
    days_ahead = (usual - context.published).days
    if tense is Tense.SETTLED:  # "the 7 May attack" keeps that name for years
        return days_ahead < -_NAMED_AFTER_DAYS and bool(context.before(_THE, start))
    if tense in _DOUBTFUL_DAYS_AHEAD:  # "threatened more tariffs on 2 April", but not "sank on 2 April"
        governed = tense is Tense.PAST and context.before(_VERB_ON, start)
        return not governed and usual != latest_until(on, context.published, _DOUBTFUL_DAYS_AHEAD[tense])
    return days_ahead > _CURRENT_DAYS and bool(context.before(_PLAIN_ON, start))  # "turns on his interview on 3 May"


def year_of_retrospective(context: Context, start: int, on: Callable[[int], date], usual: date) -> int | None:
    """Carry a year on through a narrative: "In March 2003 the war began. Baghdad fell on 9 April"."""
    latest = next(context.recent(start), None)
    if not latest or abs((usual - context.published).days) <= _CURRENT_DAYS:
        return None
    if (context.published - latest.value).days < 365 or context.text.count("\n", latest.end, start) > 2:
        return None
    if latest.precision != "day" and not context.before(_SETS_SCENE, latest.start):
        return None  # a year in passing: "Mubarak, in power since 1981, resigned on 11 February"
    year = latest.value.year
    gap = (on(year) - latest.value).days
    if latest.precision != "year" and gap < -240:
        year += 1
    elif latest.precision != "year" and gap > 240:
        return None
    return year if year < usual.year else None
