"""Rules for dates that count from the publication day ("last Tuesday") or from an earlier mention ("a day later")."""

import re
from datetime import date, timedelta

from mtls_spark.text.dates.arithmetic import shift, weekday_until
from mtls_spark.text.dates.context import Context, Mention, Precision, ending
from mtls_spark.text.dates.tense import Tense, tense_at
from mtls_spark.text.dates.words import COUNT, MONTH, count_number, day_number, weekday_number
from mtls_spark.text.dates.years import CLAUSE_CHARS, STEPS, is_one_clause, year_of_clause

# How many days after publication a weekday may lie before it is read as the one just gone.
_DAYS_AHEAD = {Tense.OPEN: 1, Tense.UNKNOWN: 1, Tense.PRESENT: 3, Tense.FUTURE: 6}
# With no clear tense, a weekday this many days ahead is as often the one just gone, so it gets no day.
_DOUBTFUL_DAYS_AHEAD = {Tense.OPEN: (2, 3), Tense.UNKNOWN: (2, 3), Tense.PRESENT: (4,)}
# A full article is often updated past midnight, or filed from a zone that is a day ahead, and keeps its date. There,
# a past verb with tomorrow's weekday usually means tomorrow; six days back would be "last Tuesday".
_FULL_ARTICLE_CHARS = 1500
# How far back "the next day" may look for its anchor: two or three sentences.
_ANCHOR_CHARS = 400

_PART = r"(?:morning|afternoon|evening|night)"
_DATE_FOLLOWS = re.compile(
    rf"(?: {_PART})? ?[,(–—-]? ?(?:on )?(?:the )?(?:{MONTH}\.? ?\d\d?\b|{MONTH}\.? \d\d?[a-z]{{2}}"
    rf"|\d\d?(?:[a-z]{{2}})?(?: of)? {MONTH}\b|\d\d?/\d\d?\b(?!/)(?=\))|\d{{1,4}}[-/.]\d\d?[-/.]\d\d)",
    re.IGNORECASE,
)
_DAY_NUMBER_FOLLOWS = re.compile(r",? \(?(?:the )?(\d\d?)(?:st|nd|rd|th)\b(?![ -](?!(?:and|at|in|when)\b)\w)")
# "the Friday before the vote", "the last Sunday of January": a weekday of some other week.
_THE_WEEKDAY = ending(r"the (?:(?:very )?(?:last|final|penultimate|fifth|same) )?")
_OTHER_WEEK = re.compile(
    rf" (?:(?:of|in) (?:{MONTH}|(?:the|each|every|this|next|last) month)\b|(?:week|after next|before last)(?= ?[,.;]))"
)
_OWN_NOUN = re.compile(
    rf"(?: {_PART})? (?!(?:in|at|when|that|of|before|after|prior|following|preceding|s?he|they|I|we|{_PART})\b)[A-Za-z]"
)
_PART_FOLLOWS = re.compile(rf" {_PART}\b")
_WEEKDAY_MODIFIER = ending(r"(?:(last|past|next|coming|this)|the (following|previous|next|preceding)|(that)) ")
_WHICH_WEEK = re.compile(r",? (?:of )?(last|this|next) week\b(?!['’]s)")
_WEEK_FIRST = ending(r"(last|next) week,? on ")
_WEEK_OPENS = re.compile(r"(Last|Next) week(.* on )\Z")
_NO_SINGLE_DAY = ending(
    r"(?:every|each|any|one|first|second|third|fourth"
    r"|(?-i:Good|Black|Bloody|Palm|Ash|Easter|Cyber|Super|Fox News|Bowl|Sheffield|(?:Mail|Independent|Scotland) on)) "
)
# A club's name: a name before the weekday, and after it a plural, a score, the club's people or another day.
_NAME_BEFORE = re.compile(r"(?<!\w)(?!(?:On|By|Last|Next|This|Since|Until|But|And)\b)[A-Z][a-z]+ \Z")
_CLUB_AFTER = re.compile(
    r" (?:(?:[a-z]+ed|won|lost) their|have|fans|manager|boss|striker|FC|\d-\d|on [A-Z][a-z]+day)\b"
)
_INDEFINITE = ending(r"an? ")
_NOUN_FOLLOWS = re.compile(rf"(?: {_PART})? (?!(?:in|at|and|or|when|that|{_PART})\b)[A-Za-z]")
_TITLE_GOES_ON = re.compile(
    r" (?:Times|Telegraph|Mirror|Express|Herald|Independent|Mail|Post|Review|Night|Morning|Show|Politics|[Ss]chool"
    r"|Kitchen|People|Sun|editions?|tabloids?|papers?|roasts?|league|mornings|afternoons|evenings|nights)\b"
    r"|-?[a-z]"
)

_NEAR_DAYS = {"today": 0, "tonight": 0, "overnight": 0, "yesterday": -1, "tomorrow": 1}
_TWO_DAYS_OFF = ending(r"(?:the )?day (?:before|after) ")
_OPENS_SENTENCE = re.compile(r"""(?:\A|[.!?:\n"“‘'(`|—–-]\s{0,3}|[”’] )\Z""")
_PROGRAMME = re.compile(r"""["”]? (?:programme|program|show|newspaper)\b|\.com""")
_NOWADAYS_BEFORE = ending(r"(?:even|still|than|of|exists?|world|lives?|alive|true|\w+ (?:is|are)) ")
_PEOPLE_AT_LARGE = ending(r"(?:people|children|kids|teenagers|students|parents|women|men|youth|society|life|world) ")
_GENERAL_TRUTH = re.compile(
    r" (?:(?:are|is)(?! \w+ing\b)|have(?! \w+ed\b)|has(?! \w+ed\b)|do|don|can|face|live|tend|seem)\b"
)
_SOME_TOMORROW = ending(r"(?:better|brighter|no|like) ")
_NOWADAYS_AFTER = re.compile(r"['’]s (?:world|society|money|dollars|standards|economy|youth|young|generation|politic)")
_SUDDENLY = re.compile(
    r" (?:success|sensation|stays?|lending|rates?|loans?|interest|camp|delivery|bag|case|[A-Z]\w+)\b"
)
_SUDDENLY_BEFORE = ending(
    r"(?:happen|change|come|almost|virtually|practically|disappear|solved|fixed|built|stay\w*|that|it) "
)
_DAY_IS_NAMED = re.compile(r" (?:on |into |from )?[A-Z][a-z]{2,5}day")

_COUNTED = ending(rf"(?<![.,–-])({COUNT}) ")
_ROUGHLY = ending(r"(?:about|around|some|nearly|almost|than|over|least|roughly|or|to|half|hundred|within) ")
_DIRECTION = re.compile(
    r" (?:(ago|from now)(?: (today|yesterday))?|(later|earlier|previously)\b(?! than| this| in the))"
    r"| (before|after|afterwards?)(?= ?[,.;])"
)
_POINTED = ending(r"(?:(?:the|that) (?:very )?(same|next|following|previous)|(that)|(this|last|next)) ")
_THE = ending(r"the ")
_WITHIN = ending(
    r"(?:(?:earlier|later|early|late) in|during|throughout|(?:start|end) of|(?:end|finish|clos)(?:e|ed|ing)?) the "
)
_SPAN_NOT_POINT = ending(r"(?:in|over|for|during|within|of|to) (?:the )?")
_OWN_ANCHOR = re.compile(r" (?:that|as|has|will)\b")  # "the same day that the plant closed"
_DETERMINER = ending(r"(?:the|his|her|its|their|my|our|s) ")
_DAY_OF_MONTH = re.compile(
    r"(\d\d?(?:st|nd|rd|th))(?= ?[,.;]| (?:and|he|she|they|the|when|at|in)\b| of (this|last|next) month)"
)
_GOLF = re.compile(
    r"\b(?:putt|birdie|bogey|eagle|pars?\b|tee[sd]?\b|hole[sd]?\b|fairway|bunker|green\b|shots? (?:on|at))"
)
_CLOCK_BEFORE = ending(r"(?:at|as of|by) (?:about |around )?((?:[01]?\d|2[0-3])[:.]?[0-5]\d) ")
_PAGE_STAMP = ending(r"(?:updated|posted|published|modified) ")
_DAY_NEARBY = re.compile(rf"[^.\n]{{0,20}}?(?:day\b|night\b|morrow\b|\b{MONTH}\b)")
_BREAK = re.compile(r"[.!?]\s|\n")
_ON_THAT = ending(r"(?:on|later|earlier|by) that ")
_ON_THE = ending(r"on the ")
_SPOKE = r"(?:said|says|told|recalled|remembered|recounted|testified|heard|described|interview)"
_SPOKE_BEFORE, _SPOKE_AFTER = ending(rf"{_SPOKE}(?: [\w'’]+){{0,4}} "), re.compile(rf",?(?: \w+){{0,3}} {_SPOKE}\b")
_LATER_OR_EARLIER = ending(r"(?:later|earlier) ")
# Times that have no day, and so are no mentions, but that take the story away from the day last named.
_TIME_MOVES_ON = re.compile(
    r"(?:[Ww]eeks?|[Dd]ays|[Mm]onths|[Yy]ears) (?:later|earlier|ago)\b|weekend|\b[Oo]ne (?:day|night|morning|evening)\b"
    r"|\b(?:[Ll]ast|[Nn]ext|following|previous) (?:week|spring|summer|autumn|fall|winter|season)\b"
)


def weekday(context: Context, start: int, end: int) -> list[Mention]:
    """ "Friday", "last Tuesday", "Monday of next week", "the following Sunday"."""
    if context.after(_DATE_FOLLOWS, end) or not _names_one_day(context, start, end):
        return []
    today, wanted = context.published, weekday_number(context.text[start:end])
    if part := context.after(_PART_FOLLOWS, end):
        end = part.end()
    if number := context.after(_DAY_NUMBER_FOLLOWS, end):  # "Tuesday the 27th"
        nearby = (weekday_until(today, wanted, 7 * weeks + 3) for weeks in range(-4, 5))
        fitting = [day for day in nearby if day.day == int(number[1])]
        return [Mention(start, number.end(), fitting[0], "day")] if len(fitting) == 1 else []
    modifier = context.before(_WEEKDAY_MODIFIER, start)
    word = modifier[modifier.lastindex or 0].lower() if modifier else ""
    trailer = context.after(_WHICH_WEEK, end)
    opening = _WEEK_OPENS.search(context.text, max(start - CLAUSE_CHARS, 0), start)
    if (
        week := trailer
        or context.before(_WEEK_FIRST, start)
        or (opening if opening and is_one_clause(opening[2]) else None)
    ):
        value = today + timedelta(7 * STEPS[week[1].lower()] + wanted - today.weekday())
        return [Mention(start, trailer.end() if trailer else end, value, "day")]
    if context.before(_ON_THAT, start):  # "that Friday" is in the week of the day last named
        anchor = _anchor(context, start, "day")
        if not anchor or abs((anchor - today).days) > 6:
            return []
    if modifier and modifier[2]:
        if not (anchor := _anchor(context, start, "day")):
            return []
        value = weekday_until(anchor, wanted, 7 if word in ("following", "next") else -1)
    elif word in ("last", "past"):
        value = weekday_until(today, wanted, -1)
    elif word in ("next", "coming"):
        value = weekday_until(today, wanted, 7)
    elif by_tense := _weekday_by_tense(context, start, end, wanted):
        value = by_tense
    else:
        return []
    return [Mention(modifier.start() if modifier and word != "that" else start, end, value, "day")]


def _names_one_day(context: Context, start: int, end: int) -> bool:
    if context.after(_TITLE_GOES_ON, end) or context.before(_NO_SINGLE_DAY, start):
        return False
    if context.after(_CLUB_AFTER, end) and context.before(_NAME_BEFORE, start):
        return False
    if (the := context.before(_THE_WEEKDAY, start)) and (len(the[0]) > 4 or not context.after(_OWN_NOUN, end)):
        return False
    if context.after(_OTHER_WEEK, end) or year_of_clause(context, start) not in (None, context.published.year):
        return False
    return not context.before(_INDEFINITE, start) or bool(context.after(_NOUN_FOLLOWS, end))  # "a Friday statement"


def _weekday_by_tense(context: Context, start: int, end: int, wanted: int) -> date | None:
    if wanted == context.published.weekday():
        return context.published
    latest, tense = next(context.recent(start), None), tense_at(context, start, end)
    if latest and latest.precision == "day" and context.text[latest.end : start] in (" and ", " to ", " through ", "-"):
        value = weekday_until(latest.value, wanted, 7)
        if (value > context.published or tense is Tense.FUTURE) == (latest.value > context.published):
            return value
    if tense in (Tense.OPEN, Tense.UNKNOWN, Tense.PRESENT):
        for mention in context.recent(start):
            near = abs((mention.value - context.published).days) < 7
            if near and mention.precision == "day" and mention.value.weekday() == wanted:
                return mention.value
    if (wanted - context.published.weekday()) % 7 in _DOUBTFUL_DAYS_AHEAD.get(tense, ()):
        return None
    runs_late = tense is not Tense.SETTLED and len(context.text) >= _FULL_ARTICLE_CHARS
    return weekday_until(context.published, wanted, _DAYS_AHEAD.get(tense, int(runs_late)))


def near_day(context: Context, start: int, end: int) -> list[Mention]:
    """ "today", "overnight", "the day before yesterday"."""
    written = context.text[start:end]
    word, days = written.lower(), _NEAR_DAYS[written.lower()]
    if not written.islower() and not context.before(_OPENS_SENTENCE, start):
        return []  # "USA Today"
    if context.after(_PROGRAMME, end) or context.after(_NOWADAYS_AFTER, end):
        return []
    if word == "today" and context.before(_NOWADAYS_BEFORE, start) and context.text[end : end + 1] in ".,":
        return []
    if word == "today" and context.before(_PEOPLE_AT_LARGE, start) and context.after(_GENERAL_TRUTH, end):
        return []
    if word == "tomorrow" and context.before(_SOME_TOMORROW, start):
        return []
    if word == "overnight":
        figurative = context.after(_SUDDENLY, end) or context.before(_SUDDENLY_BEFORE, start)
        latest = next(context.recent(start), None)
        elsewhen = latest and abs((latest.value - context.published).days) > 1
        if figurative or elsewhen or context.after(_DAY_IS_NAMED, end):
            return []
    if days and (further := context.before(_TWO_DAYS_OFF, start)) and ("before" in further[0]) == (days < 0):
        start, days = further.start(), 2 * days
    if part := context.after(_PART_FOLLOWS, end):
        end = part.end()
    return [Mention(start, end, context.published + timedelta(days), "day")]


def unit(context: Context, start: int, end: int) -> list[Mention]:
    """ "three days ago", "a month later", "last year", "this morning", "the next day"."""
    word = context.text[start:end].removesuffix("s")
    if direction := context.after(_DIRECTION, end):
        return _counted(context, start, word, direction)
    if context.text[end - 1] == "s" or word == "week" or context.text[end : end + 1] == "-":
        return []
    precision: Precision = "year" if word == "year" else "month" if word == "month" else "day"
    if precision == "day" and (context.after(_DAY_IS_NAMED, end) or context.after(_DATE_FOLLOWS, end)):
        return []  # "the next day, Oct. 12"
    if word == "day" and (within := context.before(_WITHIN, start)):
        return _from_anchor(context, within.end() - 4, end, 0, "day")
    pointer = context.before(_POINTED, start)
    if not pointer:
        return []
    step = STEPS[pointer[pointer.lastindex or 0].lower()]
    if not pointer[3]:
        if (step and context.before(_SPAN_NOT_POINT, pointer.start())) or context.after(_OWN_ANCHOR, end):
            return []
        if pointer[2] and precision == "day" and not _is_told_of(context, pointer.start()):
            return []
        return _from_anchor(context, pointer.start(), end, step, precision)
    if context.before(_DETERMINER, pointer.start()):
        return []  # "his last year"
    if precision == "day" and (word == "day" or (step and (step, word) not in ((-1, "night"), (-1, "evening")))):
        return _from_anchor(context, pointer.start(), end, 1, "day") if step == 1 else []
    return [Mention(pointer.start(), end, shift(context.published, step, precision), precision)]


def _counted(context: Context, start: int, word: str, direction: re.Match[str]) -> list[Mention]:
    counted = context.before(_COUNTED, start) or (context.before(_THE, start) if direction[4] else None)
    if not counted or word in ("morning", "afternoon", "evening"):
        return []
    count = count_number(counted[1]) if counted.lastindex else 1
    step = count if direction[0].split()[0] in ("from", "later", "after", "afterward", "afterwards") else -count
    precision: Precision = "year" if word == "year" else "month" if word == "month" else "day"
    span = counted.start(), direction.end()
    if direction[2]:  # "a year ago today"
        origin = context.published + timedelta(_NEAR_DAYS[direction[2]])
        if precision == "day":
            return [Mention(*span, origin + timedelta(step * (7 if word == "week" else 1)), "day")]
        month = shift(origin, step * (12 if word == "year" else 1), "month")
        return [Mention(*span, month.replace(day=origin.day), "day")]
    if word == "week" or (precision == "day" and context.before(_ROUGHLY, counted.start())):
        return []  # "two weeks ago" is a round figure: no day is invented for it
    if direction[1]:
        return [Mention(*span, shift(context.published, step, precision), precision)]
    return _from_anchor(context, *span, step, precision)


def clock(context: Context, start: int, end: int) -> list[Mention]:
    """ "at 14:30 GMT", on the day under discussion, where the sentence names no day of its own."""
    time = context.before(_CLOCK_BEFORE, start)
    if not time or context.before(_PAGE_STAMP, time.start()) or context.after(_DAY_NEARBY, end):
        return []
    latest = context.mentions[-1] if context.mentions else None
    if latest and start - latest.end < 80 and not _BREAK.search(context.text, latest.end, start):
        return []
    days = (mention.value for mention in context.recent(start) if mention.precision == "day")
    return [Mention(time.start(1), end, next(days, context.published), "day")]


def day_of_month(context: Context, start: int, end: int) -> list[Mention]:
    """ "on the 14th", in the month last named or else the current one."""
    match = context.after(_DAY_OF_MONTH, start)
    if not match or not context.before(_ON_THE, start):
        return []
    if not match[2] and day_number(match[1]) <= 18 and _GOLF.search(context.text, max(start - 300, 0), end + 300):
        return []
    origin = shift(context.published, STEPS[match[2]], "month") if match[2] else _anchor(context, start, "month")
    return [Mention(start, match.end(), origin.replace(day=day_number(match[1])), "day")] if origin else []


def _from_anchor(context: Context, start: int, end: int, step: int, precision: Precision) -> list[Mention]:
    anchor = _anchor(context, start, precision)
    if not anchor:
        return []
    value = shift(anchor, step, precision)
    if value > context.published and tense_at(context, start, end) in (Tense.SETTLED, Tense.PAST, Tense.DISTANT):
        return []  # it has happened, so the date last named is not the one that it counts from
    return [Mention(start, end, value, precision)]


def _is_told_of(context: Context, position: int) -> bool:
    """Whether "that night" can be the night of the day last named, and not of one that someone recalled on that day."""
    latest = next(context.recent(position), None)
    if not latest or latest.value == context.published:  # that would be "tonight"
        return False
    recalled = context.before(_SPOKE_BEFORE, latest.start) or context.after(_SPOKE_AFTER, latest.end)
    return not recalled or bool(context.before(_LATER_OR_EARLIER, position))


def _anchor(context: Context, position: int, precision: Precision) -> date | None:
    """The date last named, if it is precise enough: "in 2019 ... the next day" has no day."""
    latest = next(context.recent(position), None)
    if not latest or position - latest.end > _ANCHOR_CHARS:
        return None
    if precision == "day" and _TIME_MOVES_ON.search(context.text, latest.end, position):
        return None
    order = ("day", "month", "year")
    return latest.value if order.index(latest.precision) <= order.index(precision) else None
