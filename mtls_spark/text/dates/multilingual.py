"""The rules for every language but English. They know no word: all come from the language's table."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from mtls_spark.text.dates.arithmetic import full_year, latest_until, on_day, shift, weekday_until
from mtls_spark.text.dates.context import Context, Mention, Precision
from mtls_spark.text.dates.languages import Language, Meaning
from mtls_spark.text.dates.languages.passage import ANCHOR_CHARS, FUTURE, PAST, UNSURE, Passage
from mtls_spark.text.dates.years import year_of_retrospective

# How many days after publication a day without a year may lie, by the direction of its clause.
_DAYS_AHEAD = {PAST: 7, UNSURE: 150, FUTURE: 330}
# After a past verb, a day that is up to this far ahead is as often planned as nearly a year old.
_DOUBTFUL_DAYS_AHEAD = 60
# With no verb to go by, a weekday is the one just gone if that is this recent, and otherwise gets no day.
_UNSURE_DAYS_BACK = 2
_CLAUSE_REACH = 70

_OPENS_SENTENCE = re.compile(r"""(?:\A|[.!?:\n"“„«»¿¡()|—–-]\s{0,3})\Z""")
_SURPLUS_SPACE = re.compile(r"(?<= ) ")
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?![-/.]?\d)")
_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<! )\d\d)(?![-/.,]?\w)")
_NUMERIC_WITHOUT_YEAR = re.compile(r"(\d\d?)(?:\. ?(\d\d?)\.|/(\d\d))(?![\w/])")
_CLOCK = re.compile(r"(?<!\w)(?:[01]?\d|2[0-4])([.:][0-5]\d)?(?!\w|[.,:]\d| ?%)")
_INSIDE_NUMBER = re.compile(r"(?:[$£€#]|\D/|\d[.,:])\Z")
_NUMBER_GOES_ON = re.compile(r"\w|[.,:]\d| ?[%€$]")
_BRACKETED_DAY = re.compile(r" \((\d\d?)º?\)")
_NEXT_WORD = re.compile(r" ?,? ([\w-]+)")


def find_in_language(text: str, published: date, language: Language) -> list[Mention]:
    """The rules expect one space between words, so they read the text without its surplus ones."""
    surplus = (
        [space.start() - before for before, space in enumerate(_SURPLUS_SPACE.finditer(text))] if "  " in text else []
    )
    mentions = _find(_SURPLUS_SPACE.sub("", text) if surplus else text, published, language)
    return [
        replace(m, start=m.start + bisect_right(surplus, m.start), end=m.end + bisect_left(surplus, m.end))
        for m in mentions
    ]


def _find(text: str, published: date, language: Language) -> list[Mention]:
    # Both replacements keep the offsets: İ is the one letter whose lower case is longer.
    context = Context(text.replace("İ", "I").replace("’", "'").lower(), published)
    passage = Passage(context, text, language)
    for trigger in language.trigger.finditer(" " + context.text):
        start, end = trigger.start(), trigger.end() - 1
        if start < context.done:
            continue
        try:
            meaning = language.meanings.get(trigger[1])
            context.add(_RULES[meaning.kind](passage, start, end, meaning) if meaning else _digits(passage, start, end))
        except (ValueError, OverflowError):  # the calendar has no such day
            continue
    return sorted([*context.mentions, *_times_of_day(passage)], key=lambda mention: mention.start)


def _month(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    """ "3 et 4 avril", "am 3. März 2020", "en mayo"."""
    context, language = passage.context, passage.language
    written = context.after(language.year_after_month, end)
    listed = context.before(language.days_before_month, start)
    if meaning.kind == "short month" and not (listed and (written or context.text.startswith(".", end))):
        return []
    if listed and listed.start() >= context.done:
        return _days_of_month(passage, listed, end, meaning.number, written)
    if written:
        return [Mention(start, written.end(), date(int(written[1]), meaning.number, 1), "month")]
    if not passage.cue_before("before_month", start) and not passage.pointer(start, end):
        return []
    year = _infer_year(passage, start, end, on_day(meaning.number, 1), "month")
    return [Mention(start, _past_year_words(passage, end), date(year, meaning.number, 1), "month")] if year else []


def _days_of_month(
    passage: Passage, listed: re.Match[str], end: int, month: int, written: re.Match[str] | None
) -> list[Mention]:
    context, language = passage.context, passage.language
    days = [
        (day.start(), day.end(), int(day[1]) if day[1] else language.numbers[day[2]])
        for day in language.day.finditer(context.text, *listed.span(1))
    ]
    first = len(days) - 1
    if first and context.text[days[-2][1] : days[-1][0]].strip(" .") != ",":
        while first and days[first - 1][2] < days[first][2]:
            first -= 1
    days = days[first:]
    start, on = days[0][0], on_day(month, days[0][2])
    if passage.cue_before("not_a_date", start):
        return []
    weekday = context.before(language.weekday_before_date, start)
    year: int | None
    if written:
        year, end = int(written[1]), written.end()
        context.written_years[month, days[0][2]] = year
    elif closing := context.after(language.range_end, end):
        year = int(closing[2]) - (language.meanings[closing[1]].number < month)
    else:
        year = _infer_year(passage, weekday.start() if weekday else start, end, on, "day")
        # Next to publication, a weekday that does not fit is a slip of the pen, not a sign of another year.
        if weekday and not (year and abs((on(year) - context.published).days) <= 31):
            middle, wanted = year or context.published.year, language.meanings[weekday[1]].number
            year = next((y for y in (middle, middle - 1, middle + 1) if on(y).weekday() == wanted), year)
        end = _past_year_words(passage, end)
    if not year:
        return []
    spans = [[a, b] for a, b, _ in days]
    spans[-1][1] = end
    if weekday and weekday.start() >= context.done:
        spans[0][0] = weekday.start()
    return [Mention(a, b, date(year, month, day), "day") for (a, b), (_, _, day) in zip(spans, days, strict=True)]


_WHICH_YEAR = {"last_year": -1, "this_year": 0, "next_year": 1}


def _past_year_words(passage: Passage, end: int) -> int:
    """The end of "3 de mayo del año pasado", given the end of "3 de mayo"."""
    return next((words.end() for cue in _WHICH_YEAR if (words := passage.cue_after(cue, end))), end)


def _infer_year(passage: Passage, start: int, end: int, on: Callable[[int], date], precision: Precision) -> int | None:
    context = passage.context
    today = context.published if precision == "day" else context.published.replace(day=1)
    for cue, step in _WHICH_YEAR.items():
        if passage.cue_after(cue, end):
            return today.year + step
    if pointer := passage.pointer(start, end):
        return latest_until(on, today, -1).year + (pointer == FUTURE)
    if year := _year_of_sentence(passage, start):
        return year
    sample = on(today.year)
    if precision == "day" and (year := context.written_years.get((sample.month, sample.day))):
        return year
    direction = passage.direction(start, end)
    usual = latest_until(on, today, _DAYS_AHEAD[direction])
    if direction != FUTURE and (year := year_of_retrospective(context, start, on, usual)):
        return year
    doubtful = direction == PAST and precision == "day" and usual != latest_until(on, today, _DOUBTFUL_DAYS_AHEAD)
    return None if doubtful else usual.year


def _year_of_sentence(passage: Passage, position: int) -> int | None:
    """The year with which the sentence opens, if at most that phrase's comma lies between."""
    latest = next(passage.context.recent(position), None)
    if not latest or latest.precision != "year" or not 0 <= latest.start - passage.sentence_start(position) <= 12:
        return None
    return None if "," in passage.context.text[latest.end + 2 : position] else latest.value.year


def _weekday(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    """ "am Montagabend", "lundi dernier", "el martes de la semana pasada", "nesta segunda (4)"."""
    context, language = passage.context, passage.language
    today, wanted = context.published, meaning.number
    if context.after(language.date_after_word, end):
        return []
    if number := context.after(_BRACKETED_DAY, end):
        nearby = (weekday_until(today, wanted, 7 * weeks + 3) for weeks in range(-2, 3))
        return [Mention(start, number.end(), day, "day") for day in nearby if day.day == int(number[1])]
    if meaning.kind == "short weekday" or context.text.endswith("-", 0, start):
        return []
    for cue, weeks in (("last_week", -1), ("next_week", 1)):
        if passage.cue_after(cue, end) or passage.cue_before(cue, start):
            return [Mention(start, end, today + timedelta(7 * weeks + wanted - today.weekday()), "day")]
    if passage.cue_before("habit", start) or passage.cue_after("other_week", end):
        return []
    if passage.cue_before("last_before", start) and context.after(language.of_month, end):
        return []  # "am letzten Sonntag im Januar"
    if pointer := passage.pointer(start, end):
        return [Mention(start, end, weekday_until(today, wanted, 7 if pointer == FUTURE else -1), "day")]
    if language.weekday_needs_cue and not passage.cue_before("before_weekday", start):
        return []
    if _year_of_sentence(passage, start) not in (None, today.year):
        return []
    direction = passage.direction(start, end) or passage.weak_direction(start, end)
    value = weekday_until(today, wanted, 6 if direction == FUTURE else 0)
    return [Mention(start, end, value, "day")] if direction or (today - value).days <= _UNSURE_DAYS_BACK else []


def _near(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    """ "gestern", "hoy, lunes", "l'année dernière"."""
    context, language = passage.context, passage.language
    opens_sentence = context.before(_OPENS_SENTENCE, start)
    if passage.written[start].isupper() and not opens_sentence:
        return []  # a name, as in "De Morgen", or a German noun
    may_be_nowadays = context.text[start:end] in language.nowadays and not opens_sentence
    if may_be_nowadays and not passage.direction(start, end, reach=_CLAUSE_REACH):
        return []  # in a clause that tells of nothing done or planned, "heute" is "these days"
    value = shift(context.published, meaning.number, meaning.precision)
    if meaning.precision == "day":
        if passage.cue_after("other_week", end):
            return []
        following = context.after(_NEXT_WORD, end)
        if following and language.meanings.get(following[1]) == Meaning("weekday", value.weekday()):
            end = following.end()
        if context.after(language.date_after_word, end):
            return []
    return [Mention(start, end, value, meaning.precision)]


def _anchored(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    """ "am Tag darauf", "ese mismo día": counted from the day last named."""
    anchor = passage.anchor(start)
    if (
        not anchor
        or passage.context.after(passage.language.date_after_word, end)
        or passage.cue_after("own_anchor", end)
    ):
        return []
    value = anchor + timedelta(meaning.number)
    if value > passage.context.published and passage.direction(start, end) == PAST:
        return []
    return [Mention(start, end, value, "day")]


def _ago(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    """ "hace tres días", "twee jaar geleden"."""
    for precision, pattern in passage.language.counted.items():
        if counted := passage.context.before(pattern, end):
            written = counted[counted.lastindex or 0]
            count = passage.language.numbers.get(written) or int(written)
            if precision == "day" and count in _ROUND_DAYS:
                return []
            return [Mention(counted.start(), end, shift(passage.context.published, -count, precision), precision)]
    return []


# These stand for "a week" or "a fortnight", as in "il y a quinze jours".
_ROUND_DAYS = frozenset({8, 14, 15})


def _holiday(passage: Passage, start: int, end: int, meaning: Meaning) -> list[Mention]:
    on = on_day(*divmod(meaning.number, 100))
    if passage.cue_before("offset", start):
        return []
    if written := passage.context.after(passage.language.year_after_month, end):
        return [Mention(start, written.end(), on(int(written[1])), "day")]
    year = _infer_year(passage, start, end, on, "day")
    return [Mention(start, end, on(year), "day")] if year else []


def _digits(passage: Passage, start: int, end: int) -> list[Mention]:
    """ "2020-03-12", "12.03.2020", "am 12.3.", "en 2019", "el día 12"."""
    context = passage.context
    if _INSIDE_NUMBER.search(context.text, max(start - 2, 0), start):
        return []
    if end - start == 4:
        if iso := context.after(_ISO, start):
            return [Mention(start, iso.end(), date(int(iso[1]), int(iso[2]), int(iso[3])), "day")]
        year = int(context.text[start:end])
        counts = context.after(_NUMBER_GOES_ON, end) or passage.cue_after("quantity", end)
        if 1500 <= year <= context.published.year + 100 and not counts and passage.cue_before("before_year", start):
            return [Mention(start, end, date(year, 1, 1), "year")]
    if end - start > 2:
        return []
    if numeric := context.after(_NUMERIC, start):
        year = int(numeric[4]) if len(numeric[4]) == 4 else full_year(int(numeric[4]), context.published)
        day, month = int(numeric[1]), int(numeric[3])
        value = date(year, month, day) if passage.language.day_first else date(year, day, month)
        return [Mention(start, numeric.end(), value, "day")] if 1500 <= year < 2200 else []
    if context.after(passage.language.date_list, start):
        return []
    return _day_number(passage, start, end)


def _day_number(passage: Passage, start: int, end: int) -> list[Mention]:
    context = passage.context
    cue = passage.cue_before("before_day_number", start)
    if not cue and not context.before(passage.language.weekday_before_date, start):
        return []
    if (numeric := context.after(_NUMERIC_WITHOUT_YEAR, start)) and passage.language.day_first:
        on = on_day(int(numeric[2] or numeric[3]), int(numeric[1]))
        year = _infer_year(passage, start, numeric.end(), on, "day")
        return [Mention(start, numeric.end(), on(year), "day")] if year else []
    if not cue or not passage.cue_before("day_word", start) or context.after(_NUMBER_GOES_ON, end):
        return []
    latest, day = next(context.recent(start), None), int(context.text[start:end])
    direction = passage.pointer(cue.start(), end)
    if not direction and latest and abs((latest.value - context.published).days) > 31:
        return [Mention(start, end, latest.value.replace(day=day), "day")] if latest.precision != "year" else []
    if not (direction := direction or passage.direction(start, end)):
        return []
    months = direction if (day - context.published.day) * direction < 0 else 0
    return [Mention(start, end, shift(context.published, months, "month").replace(day=day), "day")]


def _times_of_day(passage: Passage) -> Iterator[Mention]:
    """ "um 14.30 Uhr" is on a day that its sentence names, or else on the day last named."""
    text, mentions = passage.context.text, passage.context.mentions
    starts = [mention.start for mention in mentions]
    for time in _CLOCK.finditer(text) if mentions else ():
        start, end = time.span()
        has_unit = passage.cue_after("clock", (passage.context.after(passage.language.clock_range, end) or time).end())
        signs = bool(time[1]) + bool(has_unit) + bool(passage.cue_before("before_clock", start))
        signs += bool(passage.cue_after("only_clock", end))
        if signs < 2 or passage.cue_after("quantity", end) or _INSIDE_NUMBER.search(text, max(start - 2, 0), start):
            continue
        index = bisect_right(starts, start)
        before, after = mentions[index - 1] if index else None, mentions[index] if index < len(mentions) else None
        if (before and before.end > start) or (after and after.start < end):
            continue
        named = before if before and start - before.end <= ANCHOR_CHARS else None
        if (
            after
            and passage.sentence_start(after.start) <= start
            and not (named and passage.sentence_start(start) <= named.start)
        ):
            named = after
        if named and named.precision == "day":
            yield Mention(start, end, named.value, "day")


_RULES: dict[str, Callable[[Passage, int, int, Meaning], list[Mention]]] = {
    "month": _month,
    "short month": _month,
    "weekday": _weekday,
    "short weekday": _weekday,
    "near": _near,
    "anchored": _anchored,
    "ago": _ago,
    "holiday": _holiday,
    "lookalike": lambda passage, start, end, meaning: [],
}
