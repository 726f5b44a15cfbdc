"""The rows that the choice of entries works on: dicts, with the columns of the tables."""

import math
from typing import Any

from mtls_spark.text.terms import sentence_terms

Row = dict[str, Any]
# What is published this many days after a date no longer counts for it, so that an old date's entries stay put.
SETTLES_AFTER = 30


def terms_of(text: str) -> frozenset[int]:
    return frozenset(sentence_terms(text))


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """The cosine of two sets of terms."""
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def is_scheduled(sentence: Row) -> bool:
    return sentence["date"] > sentence["published"]
