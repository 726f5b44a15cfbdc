"""What its English words say about a sentence or a title: linear models over common words, from `words.txt`.

No name is a feature, and only words that news of every kind and decade uses, so the table knows no story.
"""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from operator import lshift

# Log-odds that a sentence opens a news report, tells an event, or comes from news; and that a title is that of news.
MODELS = ("opens", "event", "news", "title")
BIAS = "<bias>"
# A feature's weights lie side by side in one number, so that one sum adds up those of all the models.
_BITS = 32
_PLACES = {model: _BITS * number for number, model in enumerate(MODELS)}
_MASK, _ZERO = (1 << _BITS) - 1, 1 << _BITS - 1  # each total starts from the middle of its bits
_ZEROS = sum(_ZERO << place for place in _PLACES.values())
# The space and the letters a to z only make it quicker.
_TOKEN = re.compile(r" ?([a-zA-Z]+[^\W\d]*|[^\W\d]+|\d+|['’]s\b|[,:;?!(\"“‘—–])")
_MARKS = {"“": '"', "‘": '"', "–": "—", "’s": "'s"}
_DAYS = dict.fromkeys(("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"), "<Day>")
_MONTHS = "January February March April May June July August September October November December"
_CLASSES = _MARKS | _DAYS | dict.fromkeys(_MONTHS.split(), "<Month>") | {"I": "i"}


@dataclass(frozen=True)
class Lexicon:
    weights: dict[str, int]  # in each of the MODELS, side by side: hundredths, whose sum is the same in any order
    noun_share: dict[str, float]  # of each common word's uses, those that look like a noun's
    event_share: dict[str, float]  # and those that are an event's: "after the crash"
    use: dict[str, float]  # the share of articles that have it in their title or lead


def tokens(text: str, common: Container[str]) -> list[str]:
    """List the `common` words and the marks as they are, and the others by their kind. A whole name is one token."""
    found: list[str] = []
    for word in _TOKEN.findall(text):
        if word in common:
            found.append(word)
        elif word in _CLASSES:
            found.append(_CLASSES[word])
        elif word[0].isupper():
            if (not found or found[-1] == '"') and word.lower() in common:
                found.append(word.lower())
            elif not found or found[-1] != "<Name>":
                found.append("<Name>")
        elif word[0].isalpha():
            found.append("<ed>" if word.endswith("ed") else "<ing>" if word.endswith("ing") else "<word>")
        else:
            found.append("<0>" if word[0].isdigit() else word)
    return found


def features(text: str, common: Container[str]) -> set[str]:
    """Return a text's tokens and pairs of neighbours. The first two tokens also count as such."""
    found = tokens(text, common)
    return {BIAS, *found, *map(" ".join, pairwise(["^", *found, "$"])), " ".join(["^", *found[:2]])}


def title_features(title: str, common: Container[str]) -> set[str]:
    """The same for a title, whose capitals may be those of a house style."""
    return features(" ".join(low if (low := word.lower()) in common else word for word in title.split()), common)


def log_odds(found: Iterable[str], lexicon: Lexicon) -> dict[str, float]:
    """Score some features by each of the `MODELS`."""
    totals = sum(filter(None, map(lexicon.weights.get, found)), _ZEROS)
    return {model: ((totals >> place & _MASK) - _ZERO) / 100 for model, place in _PLACES.items()}


def parse_lexicon(text: str) -> Lexicon:
    """Read lines of a feature, its weights, and for a common word its three shares, in thousandths."""
    lines = [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
    common = [line for line in lines if len(line) > len(MODELS) + 1]
    return Lexicon(
        {line[0]: sum(map(lshift, map(int, line[1:]), _PLACES.values())) for line in lines},
        *({line[0]: int(line[column]) / 1000 for line in common} for column in (-3, -2, -1)),
    )


@cache
def shipped_lexicon() -> Lexicon:
    return parse_lexicon(files(__package__).joinpath("words.txt").read_text(encoding="utf-8"))
