"""One scan for the words that every date contains; the rule for such a word then reads only its surroundings."""

import re
from collections.abc import Callable
from datetime import date

from mtls_spark.text.dates import explicit, relative
from mtls_spark.text.dates.context import Context, Mention
from mtls_spark.text.dates.words import MONTH_SPELLINGS, WEEKDAY_NAMES

Rule = Callable[[Context, int, int], list[Mention]]


def _in_any_case(words: list[str]) -> list[str]:
    return [spelling for word in words for spelling in (word.lower(), word.title(), word.upper())]


_RULES: dict[str, Rule] = {
    **dict.fromkeys(_in_any_case(MONTH_SPELLINGS), explicit.named_month),
    **dict.fromkeys(["Christmas", "Boxing", "New Year", "Valentine", "Thanksgiving"], explicit.holiday),
    **dict.fromkeys(_in_any_case(WEEKDAY_NAMES), relative.weekday),
    **dict.fromkeys(_in_any_case(["today", "tonight", "overnight", "yesterday", "tomorrow"]), relative.near_day),
    **dict.fromkeys(["day", "days", "week", "weeks", "month", "months", "year", "years"], relative.unit),
    **dict.fromkeys(["morning", "afternoon", "evening", "night", "nights"], relative.unit),
    **dict.fromkeys(["GMT", "UTC", "BST", "CET", "EST", "EDT", "PST", "PDT"], relative.clock),
}
del _RULES["may"], _RULES["march"]


def _trigger() -> re.Pattern[str]:
    """Branch on the first letter: `re` tries alternatives one by one, and most words are then dropped at once."""
    initials = sorted({word[0] for word in _RULES})
    branches = (f"{i}(?:{'|'.join(word[1:] for word in _RULES if word[0] == i)})" for i in initials)
    words = rf"(?=[{''.join(initials)}])(?:{'|'.join(branches)})(?![^\W\d])"
    return re.compile(rf"\b(?:{words}|[0-9](?:[0-9]{{3}}\b|[0-9]?(?=[-/.]\d\d?[-/.]\d|(st|nd|rd|th)\b)))")


_TRIGGER = _trigger()
# Replaced one for one, so that offsets hold.
_ODD_SPACE = re.compile("[\t\xa0\u2009\u202f]")


def find_dates(text: str, published: date, language: str = "en") -> list[Mention]:
    """Return the dates named in `text`, a sentence or a whole article, in order and without overlaps.

    Relative dates count from `published`. Of a datetime, its own calendar day is used, whatever its zone.
    `language` is a code such as "en" or "pt-BR". A language that the tagger does not know gives no mentions.
    """
    if language.replace("_", "-").partition("-")[0].lower() != "en":
        return []
    context = Context(_ODD_SPACE.sub(" ", text), date(published.year, published.month, published.day))
    done = 0
    for trigger in _TRIGGER.finditer(context.text):
        start, end = trigger.span()
        if start < done:
            continue
        rule = _RULES.get(trigger[0]) or (relative.day_of_month if trigger[1] else explicit.digits)
        try:
            found = rule(context, start, end)
        except (ValueError, OverflowError):  # the calendar has no such day: "31 April", or the day before year 1
            continue
        for mention in found:
            if mention.start >= done:
                context.mentions.append(mention)
                done = mention.end
    return context.mentions
