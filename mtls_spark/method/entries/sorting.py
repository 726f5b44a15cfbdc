"""Sorting a timeline into a category, and under the countries that it concerns."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import softmax

from mtls_spark.method.entries.rows import Row, opening_of, terms_of
from mtls_spark.text.foreign.vocabulary import is_english
from mtls_spark.text.places import countries_of, places

_SHARE_OF_FIRST = 1 / 3  # of its votes, which a further country needs
_IN_OPENING = 3  # mentions, for a place in the title or the lead


def categories() -> list[str]:
    """The top level of IPTC's media topics."""
    return _category_model()[0]


def find_category(articles: Sequence[Row]) -> str | None:
    """Let each English article vote, by the common words of its title and lead."""
    names, bias, weights = _category_model()
    votes = []
    for article in articles:
        known = [weights[term] for term in sorted(terms_of(opening_of(article))) if term in weights]
        if known and is_english(article["language"] or "en"):
            votes.append(softmax(bias + np.sum(known, axis=0) / math.sqrt(len(known))))
    return names[np.sum(votes, axis=0).round(6).argmax()] if votes else None


def find_countries(articles: Sequence[Row]) -> list[str]:
    """Let each article share a vote among the places that it names. Return ISO codes, the main country first."""
    votes: dict[frozenset[str], float] = defaultdict(float)
    for article in articles:
        named, opening = Counter[frozenset[str]](), opening_of(article)
        for one in article["entities"] or ():
            if codes := countries_of(one["entity"], article["language"] or "en"):
                named[codes] += one["mentions"] + _IN_OPENING * (one["entity"] in opening)
        for codes, n in named.items():
            votes[codes] += n / (named.total() + 1)
    totals: dict[str, float] = defaultdict(float)
    # A name that fits several countries goes to the one that the others point to, or else to the best known.
    for codes in sorted(votes, key=lambda codes: (len(codes), sorted(codes))):
        totals[max(codes, key=lambda code: (totals.get(code, 0), _known_places()[code], code))] += votes[codes]
    ranked = sorted(totals, key=lambda code: (-round(totals[code], 6), code))
    return [code for code in ranked if totals[code] >= _SHARE_OF_FIRST * totals[ranked[0]]]


@cache
def _known_places() -> Counter[str]:
    return Counter(code for codes in places("en").values() for code in codes)


@cache
def _category_model() -> tuple[list[str], np.ndarray, dict[int, np.ndarray]]:
    stored = json.loads(files("mtls_spark.method").joinpath("fitted", "category.json").read_text(encoding="utf-8"))
    weights: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(stored)))
    for number, own in enumerate(stored.values()):
        for term, tenths in own.items():
            weights[term][number] = tenths / 10
    return list(stored), weights.pop("bias"), {int(term): own for term, own in weights.items()}
