"""What an article is about: the terms and the names by which stage two compares it with others."""

from typing import Any

import pyarrow as pa

from mtls_spark.method.stories.profiles import count_terms
from mtls_spark.method.vectors import pack_terms
from mtls_spark.store.schemas import schema
from mtls_spark.text.names import find_names
from mtls_spark.text.titles import is_title_case

PROFILE = pa.schema([*schema("language terms:bytes"), ("entities", pa.list_(pa.struct(schema("entity mentions:int"))))])
_TERMS_KEPT = 150
_BEFORE_TITLE = 7500  # characters: names are sought in little more


def describe(title: str, body: str, language: str) -> dict[str, Any]:
    """Return the columns of `PROFILE`. `body` is the article's text without boilerplate, a sentence a line."""
    plain = not is_title_case(title)  # its capitals show its names, which a feed's short summary may lack
    names = find_names(f"{body[:_BEFORE_TITLE]}\n{title}", "", language) if plain else find_names(body, title, language)
    return {
        "language": language,
        "terms": pack_terms(count_terms(title, body, names, language), _TERMS_KEPT),
        "entities": [{"entity": name, "mentions": count} for name, count in names.most_common()],
    }
