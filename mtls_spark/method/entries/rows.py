"""The rows that the choice of entries works on: dicts, with the columns of the tables."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from mtls_spark.method.vectors import term_weights
from mtls_spark.text.terms import BUCKETS, sentence_terms

Row = dict[str, Any]
# What is published this many days after a date no longer counts for it, so that an old date's entries stay put.
SETTLES_AFTER = 30


@lru_cache(maxsize=1 << 10)
def terms_of(text: str, language: str | None = None) -> frozenset[int]:
    return frozenset(sentence_terms(text, language or "en"))


def opening_of(article: Row) -> str:
    return f"{article['title'] or ''} {article['lead_text'] or ''}"


@lru_cache(maxsize=256)
def unpacked(packed: bytes) -> Mapping[int, float]:
    """Read the weights of the words that `vectors.pack_counts` has packed, heaviest first."""
    return {term: weight for term, weight in term_weights(packed) if term < BUCKETS}


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """The cosine of two sets of terms."""
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def is_scheduled(sentence: Row) -> bool:
    return sentence["date"] > sentence["published"]
