"""Days that are counted from another day: "a week from Monday", "the Friday before Christmas"."""

import re
from dataclasses import replace
from datetime import timedelta

from mtls_spark.text.dates.arithmetic import weekday_until
from mtls_spark.text.dates.context import Context, Mention, ending
from mtls_spark.text.dates.words import COUNT, WEEKDAY_NAMES, count_number, weekday_number

_UNIT_DAYS = {"day": 1, "night": 1, "week": 7, "fortnight": 14}
_LINKS = ("from ", "on ", "before ", "after ", "ago ", "to ", "of ", "week ", "weeks ", "fortnight ", "ing ", "this ")
_COUNTED = ending(
    rf"(?:(?<![.,–-])({COUNT}|the) )?(?<!-)(day|night|week|fortnight|month|year)s? "
    r"(?:(from|on|before|after|prior to|ahead of|ago(?: on| this)?) )?"
)
_EVE = ending(r"the eve of ")
_WEEKDAY_AROUND = ending(rf"the (?:last |first )?({'|'.join(WEEKDAY_NAMES)}) (before|preceding|after|following) ")
# "shut for a week from Monday", "its third fall in a week on Monday", "£90 a week from Monday": the day is Monday.
_LENGTH_OR_RATE = ending(
    r"(?:for|in|within|of|to|last\w*|spen[dt]\w*|next|past|first|once|twice|times|[a-z]*(?:hour|day|night)s|\d[\w,.]*)"
    r" (?:(?:about|almost|nearly|over|(?:more|less) than|at least|up to|just|another) )?"
)
_ROUGHLY = ending(r"(?:about|around|some|nearly|almost|than|over|under|least|roughly|or|half|few|several) ")
# In "two days after Monday's vote", Monday is the day of the vote.
_DESCRIBES_NOUN = re.compile(r" ?['’] ?s\b")
_BY_NAME = re.compile(r"(?:last |next |this )?(?:[A-Z][a-z]+day|today|tomorrow|yesterday|tonight)\b(?!,? \w*\.? ?\d)")


def shift_by_offset(context: Context, mention: Mention) -> Mention | None:
    """Apply the offset that stands before a day, if there is one. None where it leaves the day in doubt."""
    if not context.text.endswith(_LINKS, 0, mention.start) or context.after(_DESCRIBES_NOUN, mention.end):
        return mention
    if around := context.before(_WEEKDAY_AROUND, mention.start):
        ahead = 7 if around[2].lower() in ("after", "following") else -1
        value = weekday_until(mention.value, weekday_number(around[1]), ahead)
        return replace(mention, start=around.start(), value=value)
    if eve := context.before(_EVE, mention.start):
        return replace(mention, start=eve.start(), value=mention.value - timedelta(1))
    counted = context.before(_COUNTED, mention.start)
    if not counted:
        return mention
    count, unit, link = ((group or "").lower() for group in counted.groups())
    by_name = context.after(_BY_NAME, mention.start)
    if link.startswith("ago"):  # "ten years ago on Tuesday" is the anniversary's weekday
        return None if by_name and unit not in ("day", "night") else mention
    if link in ("", "on", "from"):
        if count in ("", "the") or (link != "from" and not (by_name and unit in ("week", "fortnight"))):
            return mention
        if (count, unit) == ("a", "day") or context.before(_LENGTH_OR_RATE, counted.start()):
            return mention
        if not by_name or by_name[0].startswith(("last", "yesterday")):  # "it runs two weeks from 3 May"
            return None
        if not link and by_name[0][0].isupper():  # "stocks ended a week Friday"
            return mention
    vague = not count or unit not in _UNIT_DAYS or (count == "the" and (_UNIT_DAYS[unit] > 1 or "s " in counted[0]))
    if vague or context.before(_ROUGHLY, counted.start()):
        return None
    days = (1 if count == "the" else count_number(count)) * _UNIT_DAYS[unit]
    if link in ("before", "prior to", "ahead of"):
        return replace(mention, start=counted.start(), value=mention.value - timedelta(days))
    # "A week on Monday" counts from the coming Monday, whatever the verb.
    origin = mention.value if link == "after" else weekday_until(context.published, mention.value.weekday(), 6)
    return replace(mention, start=counted.start(), value=origin + timedelta(days))
