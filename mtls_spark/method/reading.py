"""What the method takes from one article: its terms, and the few sentences that can tell an event."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from mtls_spark.config.entries import SentencesConfig
from mtls_spark.text.dates import Mention, find_dates
from mtls_spark.text.standalone import flaws, trim
from mtls_spark.text.terms import count_words

_NOT_PROSE = frozenset({"boilerplate", "byline", "markup"})


@dataclass(frozen=True)
class Sentence:
    """A span of an article. `place` counts the article's sentences of prose before it."""

    start: int
    end: int
    place: int
    date: date
    date_stated: bool
    flaws: frozenset[str]
    mentions: tuple[Mention, ...]


def pick_sentences(
    text: str, spans: Iterable[tuple[int, int]], published: date, tag_dates: bool, config: SentencesConfig
) -> list[Sentence]:
    """Take the opening sentences and those that name a day. Each is dated by the first day that it names."""
    mentions = sorted(find_dates(text, published), key=lambda mention: mention.start) if tag_dates else []
    picked: list[Sentence] = []
    place = passed = 0
    for start, end in spans:
        first = passed
        while passed < len(mentions) and mentions[passed].start < end:
            passed += 1
        nearby = mentions[first:passed]
        if place >= config.lead and not any(mention.precision == "day" for mention in nearby):
            place += 1
            continue
        kept = trim(text[start:end])
        start, end = start + kept[0], start + kept[1]
        if not config.min_words <= count_words(text[start:end]) <= config.max_words:
            continue
        found = flaws(text[start:end])
        if found & _NOT_PROSE:
            continue
        own = tuple(mention for mention in nearby if start <= mention.start and mention.end <= end)
        days = [mention.value for mention in own if mention.precision == "day"]
        if place < config.lead or days:
            picked.append(Sentence(start, end, place, days[0] if days else published, bool(days), found, own))
        place += 1
        if len(picked) == config.most:
            break
    return picked


def printable(sentences: list[Sentence]) -> list[Sentence]:
    """Keep the sentences that can stand alone. An article that has none, such as a bare headline, keeps its first."""
    return [sentence for sentence in sentences if not sentence.flaws] or sentences[:1]
