"""What libraries know of a language other than English: stopwords-iso's list, Snowball's stems and CLDR's places.

A language that a library lacks has no stop words, whole words for stems, or no places.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_PARTS = re.compile(r"[\s'’-]+")
_LONGEST_ARTICLE = 3


def is_english(language: str) -> bool:
    """Text whose language is undetermined is read as English."""
    return language in ("en", "und")


@cache
def stop_words(language: str) -> frozenset[str]:
    """The words that tell nothing of a text's subject, in lower case. Months and weekdays are among them."""
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language)) | calendar_words(language)


@cache
def calendar_words(language: str) -> frozenset[str]:
    """The names of the months and the weekdays, in lower case."""
    locale = _locale(language)
    tables = [own[use]["wide"] for own in (locale.months, locale.days) for use in own] if locale else []
    return frozenset(word for table in tables for name in table.values() for word in _PARTS.split(name.lower()))


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str) -> str:
    """Reduce a lower-case word to its stem."""
    return _stemmer(language)(word.encode("utf-8", "replace")).decode()


def place_in_english(name: str, language: str) -> str | None:
    """Translate the name of a country, a region of the world or a time zone's city, which is often a capital."""
    return _places(language).get(_place_key(name))


@cache
def place_stems(language: str) -> dict[str, str]:
    """The English names of one word, by the stem that the same place has in this language."""
    pairs = [(own, english) for own, english in _place_names(language) if own.isalpha() and english.isalpha()]
    return {stem(own.lower(), language): english for own, english in pairs}


def without_accents(text: str) -> str:
    """Spell Latin letters as English news does."""
    return unicodedata.normalize("NFC", re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text)))


@cache
def _places(language: str) -> dict[str, str]:
    places = {}
    for own, english in _place_names(language):
        first, *rest = _PARTS.split(own.lower())
        if rest and len(first) <= _LONGEST_ARTICLE and first in stop_words(language):  # "El Cairo", and "al Cairo"
            places[_place_key("".join(rest))] = english
        places[_place_key(own)] = english
    return places


@lru_cache(maxsize=1 << 14)
def _place_key(name: str) -> str:
    return without_accents(_PARTS.sub("", name.lower()))


def _place_names(language: str) -> list[tuple[str, str]]:
    """List each place's own name with the English one. Countries come last, and so win where a name is both."""
    own, english = _locale(language), _locale("en")
    if not (own and english):
        return []
    cities = [(zone.get("city"), key.rpartition("/")[2].replace("_", " ")) for key, zone in own.time_zones.items()]
    countries = [(name, english.territories.get(code)) for code, name in own.territories.items() if code != "001"]
    return [(name, other) for name, other in (*cities, *countries) if name and other]


@cache
def _stemmer(language: str) -> Callable[[bytes], bytes]:
    import Stemmer

    try:
        return Stemmer.Stemmer(language, maxCacheSize=0).stemWord
    except KeyError:
        return bytes


@cache
def _locale(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError):
        return None
