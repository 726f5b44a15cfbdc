"""The rows that the choice of entries works on: dicts, with the columns of the tables."""

import math
from functools import lru_cache
from typing import Any

from mtls_spark.text.terms import sentence_terms

Row = dict[str, Any]
IS_NEWS = 0.5  # an article's `news_score`
SETTLES_AFTER = 30  # days; what is written so long after a date's first telling no longer changes its sentences
LOOKS_BACK = 3  # days; a report that names no day may be retelling the news of so long ago


@lru_cache(maxsize=1 << 10)
def terms_of(text: str, language: str | None = None) -> frozenset[int]:
    return frozenset(sentence_terms(text, language or "en"))


def opening_of(article: Row) -> str:
    return f"{article['title'] or ''} {article['lead_text']}"


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """The cosine of two sets of terms."""
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def is_scheduled(sentence: Row) -> bool:
    return sentence["date"] > sentence["published"]
