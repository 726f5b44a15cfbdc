"""One scan for the words that every date contains; the rule for such a word then reads only its surroundings."""

import re
from collections.abc import Callable
from datetime import date

from mtls_spark.text.dates import explicit, relative
from mtls_spark.text.dates.context import Context, Mention, any_of
from mtls_spark.text.dates.languages import language_codes, load_language
from mtls_spark.text.dates.multilingual import find_in_language
from mtls_spark.text.dates.offsets import shift_by_offset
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

_NUMBER = r"[0-9](?:[0-9]{3}\b|[0-9]?(?=[-/.]\d\d?[-/.]\d|(st|nd|rd|th)\b))"
_TRIGGER = re.compile(rf"(?<!\w)(?:{any_of(_RULES)}(?![^\W\d])|{_NUMBER})")
# Replaced one for one, so that offsets hold.
_ODD_SPACES = "\t\xa0\u2009\u202f"


def find_dates(text: str, published: date, language: str = "en") -> list[Mention]:
    """Return the dates named in `text`, a sentence or a whole article, in order and without overlaps.

    Relative dates count from `published`. Of a datetime, its own calendar day is used, whatever its zone.
    `language` is a code such as "en" or "pt-BR". A language that the tagger does not know gives no mentions.
    """
    code = language.replace("_", "-").partition("-")[0].lower()
    if code != "en" and code not in language_codes():
        return []
    for space in _ODD_SPACES:
        text = text.replace(space, " ")
    today = date(published.year, published.month, published.day)
    return _find_in_english(text, today) if code == "en" else find_in_language(text, today, load_language(code))


def _find_in_english(text: str, published: date) -> list[Mention]:
    context = Context(text, published)
    for trigger in _TRIGGER.finditer(text):
        if (start := trigger.start()) < context.done:
            continue
        rule = _RULES.get(trigger[0]) or (relative.day_of_month if trigger[1] else explicit.digits)
        try:
            found = rule(context, start, trigger.end())
            if len(found) == 1 and found[0].precision == "day":
                found = [shifted] if (shifted := shift_by_offset(context, found[0])) else []
        except (ValueError, OverflowError):  # the calendar has no such day: "31 April", or the day before year 1
            continue
        context.add(found)
    return context.mentions
