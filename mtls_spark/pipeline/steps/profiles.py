"""What an article is about: the terms and the names by which stage two compares it with others."""

from typing import Any

from mtls_spark.method.vectors import pack_counts
from mtls_spark.store.schemas import schema
from mtls_spark.text.names import find_names
from mtls_spark.text.terms import article_terms

RULES = "1"
PROFILE = schema("terms:bytes entities:text[] entity_mentions:int[]")
_TERMS_KEPT = 100


def describe(title: str, body: str, language: str) -> dict[str, Any]:
    """Return the columns of `PROFILE`. `body` is the article's text without boilerplate, a sentence a line."""
    names = find_names(body, title, language).most_common()
    return {
        "terms": pack_counts(article_terms(body, language), _TERMS_KEPT),
        "entities": [name for name, _ in names],
        "entity_mentions": [count for _, count in names],
    }
