"""The date words of a language other than English: CLDR's, through Babel, and those of its TOML table in this folder.

es.toml explains a table's keys. All words are matched in lower case.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from mtls_spark.text.dates.context import Precision, any_of

Kind = Literal["month", "short month", "weekday", "short weekday", "near", "anchored", "ago", "holiday", "lookalike"]

_UNIT_DAYS: dict[Precision, int] = {"day": 1, "month": 30, "year": 365}
_CUES = (
    "last_before last_after next_before next_after last_week next_week last_year this_year next_year before_month"
    " before_year before_weekday before_day_number habit other_week since past future quantity before_clock clock"
    " day_word own_anchor offset not_a_date before_ordinal not_verbs participles present only_clock"
)


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a trigger word stands for. `number` is a month from 1, a weekday from 0, an offset, or a holiday's MMDD."""

    kind: Kind
    number: int = 0
    precision: Precision = "day"


@dataclass(frozen=True)
class Language:
    """`before[cue]` finds a table's list at the end of a stretch of text, and `after[cue]` at its start."""

    meanings: dict[str, Meaning]
    numbers: dict[str, int]
    trigger: re.Pattern[str]
    before: dict[str, re.Pattern[str]]
    after: dict[str, re.Pattern[str]]
    days_before_month: re.Pattern[str]
    day: re.Pattern[str]
    year_after_month: re.Pattern[str]
    range_end: re.Pattern[str]
    weekday_before_date: re.Pattern[str]
    clock_range: re.Pattern[str]
    date_list: re.Pattern[str]
    date_after_word: re.Pattern[str]
    counted: dict[Precision, re.Pattern[str]]
    of_month: re.Pattern[str]
    verb: re.Pattern[str]
    participle: re.Pattern[str]
    present: re.Pattern[str]
    nowadays: frozenset[str]
    day_first: bool
    weekday_needs_cue: bool
    abbreviations: frozenset[str]


@cache
def language_codes() -> frozenset[str]:
    """The languages that have a table."""
    names = (path.name for path in files(__name__).iterdir())
    return frozenset(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


@cache
def load_language(code: str) -> Language:
    return compile_language(code, _read_table(code))


def _read_table(code: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{code}.toml").read_text(encoding="utf-8"))


def compile_language(code: str, table: dict[str, Any]) -> Language:
    """Join CLDR's words for a language with its table, in which every key is optional."""
    numbers = {word: n for n, words in enumerate(table.get("numbers", ()), 1) for word in words.split("/")}
    number = rf"\d{{1,3}}|{any_of(numbers)}"
    counted, units = _counted_units(code, number)
    meanings = _names_in_cldr(code, table.get("parts_of_day", ())) | units | _names_in_table(table)
    month = any_of(word for word, meaning in meanings.items() if meaning.kind.endswith("month"))
    weekday = any_of(word for word, meaning in meanings.items() if meaning.kind.endswith("weekday"))
    cues = {cue: _any_phrase(table.get(cue, ())) for cue in _CUES.split()}
    of, join, filler = (_any_phrase(table.get(key, ())) for key in ("of", "and", "filler"))
    day = rf"(?:(?:3[01]|[12]\d|0?[1-9])(?!\d){any_of(['', *table.get('ordinal_endings', ())])}|{any_of(numbers)})"
    of, year = rf"(?:{of} )?", r"((?:1[5-9]|2[01])\d\d)(?!\w|[.,:]\d)"
    between = rf"(?: ?[-–/] ?| ?, | {join} )"
    gap = rf" ?[,(]? ?(?:{filler} ){{0,3}}"
    return Language(
        meanings=meanings,
        numbers=numbers,
        trigger=re.compile(rf"\W(?:({any_of(meanings)})(?![\w-]\w|\w)|\d+)"),
        before={cue: re.compile(rf"(?<!\w){words}(?:[ -]|(?<='))\Z") for cue, words in cues.items()},
        after={cue: re.compile(rf" ?{words}(?!\w)") for cue, words in cues.items()},
        days_before_month=re.compile(rf"(?<![\w$£€])(?<!\d[.,:])((?:{day}{between}){{0,4}}{day})(?: |(?<=\.)){of}\Z"),
        day=re.compile(rf"(\d+)|\b({any_of(numbers)})\b"),
        year_after_month=re.compile(rf"\.? {of}{year}(?! {cues['quantity']}(?!\w))"),
        range_end=re.compile(rf"(?: ?[-–] ?| {join} ){day} {of}({month})\.? {of}{year}"),
        weekday_before_date=re.compile(rf"(?<!\w)({weekday})\.?{gap}\Z"),
        clock_range=re.compile(rf"{between}\d\d?(?:[.:]\d\d)?"),
        date_list=re.compile(rf"(?:{day}{between}){{0,4}}{day} ?{of}{month}(?!\w)"),
        date_after_word=re.compile(
            rf"{gap}(?:{day} ?{of}{month}(?!\w)|\d\d?[./-]\d\d?[./-]\d\d|\d\d?\.[01]?\d\.(?!\S))"
        ),
        counted=counted,
        verb=re.compile(rf"(?<!\w)(?:{cues['not_verbs']}|({cues['future']})|({cues['past']}))(?!\w)"),
        of_month=re.compile(rf" (?:{of}|{cues['before_month']} ){month}(?!\w)"),
        participle=re.compile(rf"(?<!\w)(?!{cues['not_verbs']}(?!\w)){cues['participles']}(?!\w)"),
        present=re.compile(rf"(?<!\w){cues['present']}(?!\w)"),
        nowadays=frozenset(table.get("nowadays", ())),
        day_first=_day_comes_first(code),
        weekday_needs_cue="before_weekday" in table,
        abbreviations=frozenset(table.get("abbreviations", ())),
    )


def _names_in_cldr(code: str, parts_of_day: Iterable[str]) -> dict[str, Meaning]:
    from babel.dates import get_day_names, get_month_names

    meanings = {}
    for number, name in get_month_names("abbreviated", locale=code).items():
        meanings[name.lower().rstrip(".")] = Meaning("short month", number)
    for context in ("format", "stand-alone"):
        for number, name in get_month_names("wide", context, locale=code).items():
            meanings[name.lower()] = Meaning("month", number)
    for number, name in get_day_names("wide", locale=code).items():
        meanings |= {name.lower() + part: Meaning("weekday", number) for part in ("", *parts_of_day)}
    return meanings


def _day_comes_first(code: str) -> bool:
    from babel.dates import get_date_format

    pattern = get_date_format("short", locale=code).pattern
    return pattern.index("d") < pattern.index("M")


def _names_in_table(table: dict[str, Any]) -> dict[str, Meaning]:
    meanings = dict.fromkeys(table.get("lookalikes", ()), Meaning("lookalike"))
    sections: dict[str, tuple[Kind, Precision]] = {
        "months": ("month", "month"),
        "weekdays": ("weekday", "day"),
        "short_weekdays": ("short weekday", "day"),
        "holidays": ("holiday", "day"),
        "near_days": ("near", "day"),
        "near_months": ("near", "month"),
        "near_years": ("near", "year"),
        "anchored_days": ("anchored", "day"),
    }
    for section, (kind, precision) in sections.items():
        for number, words in table.get(section, {}).items():
            meanings |= dict.fromkeys(words, Meaning(kind, int(number), precision))
    return meanings


def _counted_units(code: str, number: str) -> tuple[dict[Precision, re.Pattern[str]], dict[str, Meaning]]:
    """CLDR's way to say "3 days ago", as a pattern for each unit, and the last word of each as its trigger."""
    from babel.dates import format_timedelta

    patterns = {}
    triggers: dict[str, Meaning] = {}
    for unit, days in _UNIT_DAYS.items():
        phrases = [
            format_timedelta(timedelta(-count * days), unit, threshold=12, add_direction=True, locale=code).lower()
            for count in (1, 3)
        ]
        phrases = [re.sub(r"\d", "#", phrase).replace("’", "'").replace("\xa0", " ") for phrase in phrases]
        spellings = "|".join(re.escape(phrase).replace(r"\#", f"({number})") for phrase in phrases)
        patterns[unit] = re.compile(rf"(?<!\w)(?:{spellings})\Z")
        triggers |= {phrase.split()[-1]: Meaning("ago") for phrase in phrases}
    return patterns, triggers


def _any_phrase(phrases: Iterable[str]) -> str:
    """A pattern for a table's list, in which `*` stands for any letters."""
    ordered = sorted(phrases, key=len, reverse=True)
    spelled = [re.escape(phrase).replace(r"\*", r"[^\W\d]{0,20}") for phrase in ordered if "*" in phrase]
    return f"(?:{'|'.join([*spelled, any_of(phrase for phrase in ordered if '*' not in phrase)])})"
