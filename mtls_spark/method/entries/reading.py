"""The few sentences of an article that can tell an event, each with the day of that event."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from mtls_spark.config.entries import SentencesConfig
from mtls_spark.text.captions import opens_with_credit
from mtls_spark.text.dates import Mention, find_dates
from mtls_spark.text.standalone import flaws, trim
from mtls_spark.text.terms import count_words

TITLE = -1  # the `place` of a sentence that is its article's title
NOT_PROSE = frozenset({"boilerplate", "byline", "caption", "markup"})
# What sets a day apart from the sentence's own event: "since Monday", "Monday's vote", "who was arrested on Monday".
_BOUNDS = re.compile(r"\b(?:[Ss]ince|[Uu]ntil|[Bb]efore|[Aa]fter|ahead of|from|following|[Bb]y) (?:last |the )?\Z")
_SUBORDINATE = re.compile(
    r"\b(?:[Aa]fter|who|whose|which|where|[Ww]hen|[Bb]efore|[Ss]ince|[Ff]ollowing|ahead of|[Dd]espite|amid|because)\b"
    r"[^,;:—–]*\Z"
)
# "Survivors of the March 12 flood": the day only names an earlier event.
_NAMES_AN_EVENT = re.compile(r" (?:the|a|an|his|her|its|their) \Z"), re.compile(r" [a-z]")
_POSSESSIVE = re.compile(r"(?: night| morning| evening| afternoon)?['’]s\b")


@dataclass(frozen=True)
class Article:
    """`spans` are the sentences of `text` that are not boilerplate."""

    title: str
    published: date
    text: str
    spans: Sequence[tuple[int, int]]
    language: str = "en"


@dataclass(frozen=True)
class Sentence:
    """A span of an article. `place` counts the article's sentences of prose before it. `day_is_aside` says that the
    sentence names a day only in passing, and not as that of its main clause."""

    start: int
    end: int
    place: int
    date: date
    date_stated: bool
    day_is_aside: bool
    flaws: frozenset[str]
    mentions: tuple[Mention, ...]


def pick_sentences(article: Article, config: SentencesConfig) -> list[Sentence]:
    """Take the opening sentences, and those that name a day."""
    picked: list[Sentence] = []
    for sentence in candidates(article, config):
        if not sentence.flaws & NOT_PROSE:
            picked.append(sentence)
            if len(picked) == config.most:
                break
    return picked


def candidates(article: Article, config: SentencesConfig) -> Iterator[Sentence]:
    """Yield the same, and the captions, bylines and the like among them, which take no place."""
    text, language = article.text, "en" if article.language == "und" else article.language
    mentions = sorted(find_dates(text, article.published, language), key=lambda mention: mention.start)
    place = passed = 0
    for start, end in article.spans:
        first = passed
        while passed < len(mentions) and mentions[passed].start < end:
            passed += 1
        nearby = mentions[first:passed]
        if place >= config.lead and not (nearby and any(mention.precision == "day" for mention in nearby)):
            place += 1
            continue
        kept = trim(text[start:end], article.title)
        start, end = start + kept[0], start + kept[1]
        words = text[start:end]
        if not config.min_words <= count_words(words) <= config.max_words:
            continue
        if words == article.title and len(article.spans) > 1:
            continue
        found = flaws(words, language)
        if opens_with_credit(text[end : end + 60].partition("\n")[0]):
            found |= {"caption"}
        own = tuple(mention for mention in nearby if start <= mention.start and mention.end <= end)
        days = [mention for mention in own if mention.precision == "day"]
        if place < config.lead or days:
            main = _of_main_clause(article, start, days)
            # A lead reports what is new, so a day that it names in passing is not the day of its event.
            aside = [day for day in days if place and not _names_an_event(text, start, day)]
            day = next((mention.value for mention in main or aside), None)
            yield Sentence(start, end, place, day or article.published, bool(day), bool(days and not main), found, own)
        place += not found & NOT_PROSE


def _of_main_clause(article: Article, start: int, days: list[Mention]) -> list[Mention]:
    """Keep the days that are not named in passing, and put those that have come before those that are planned."""
    if article.language in ("en", "und"):
        days = [day for day in days if not _is_aside(article.text, start, day)]
    return sorted(days, key=lambda day: day.value > article.published)


def _is_aside(text: str, start: int, day: Mention) -> bool:
    before = text[start : day.start]
    bounded = _POSSESSIVE.match(text, day.end) or _BOUNDS.search(before[-20:]) or _SUBORDINATE.search(before)
    return bool(bounded) or _names_an_event(text, start, day)


def _names_an_event(text: str, start: int, day: Mention) -> bool:
    article, noun = _NAMES_AN_EVENT
    return bool(article.search(text, max(start, day.start - 8), day.start) and noun.match(text, day.end))
