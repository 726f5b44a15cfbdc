"""Which countries a name stands for, from ISO 3166 as pycountry has it, and from CLDR as Babel has it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import pycountry
from babel import Locale
from babel.core import get_global

from mtls_spark.text.foreign.vocabulary import is_english, place_in_english, without_accents

# What news calls a country, or its government, and neither library does.
_EVERYDAY = {
    "US": ("US", "USA", "America", "White House", "Pentagon", "New York City", "Washington DC"),
    "GB": ("UK", "Britain", "Great Britain", "Briton", "Scottish", "Downing Street"),
    "RU": ("Kremlin",),
    "CN": ("Beijing",),
    "TR": ("Turkey",),
    "AE": ("UAE",),
    "SA": ("Saudi",),
    "AF": ("Afghan",),
    "PS": ("West Bank",),
    "PT": ("Portuguese",),
    "XK": ("Kosovo",),
}
_SPOKEN_ABROAD = ("English", "Arabic", "Portuguese", "European", "Latin")  # most of their speakers are another people
_ASIDES = re.compile(r"\s*[,(\[].*")  # "Palestine, State of", "Wales [Cymru GB-CYM]"
_BEARINGS = re.compile(r"(?:(?:North|South|East|West|Centr|Upper|Lower|Capital|Coast|Gulf|Midland)[\w]*[ -]?)+", re.I)


def countries_of(name: str, language: str) -> frozenset[str]:
    """Give the ISO code of each country that a name may stand for: it is one, lies in one, or is its people's."""
    if not is_english(language):
        name = place_in_english(name, language) or name
    return places("en" if is_english(language) else language).get(without_accents(name), frozenset())


@cache
def places(language: str) -> dict[str, frozenset[str]]:
    """Give the codes for each name. A country's own name is never taken for a city's or a people's."""
    codes = defaultdict(set)
    for name, code in (*_cities(), *((word, code) for word, _, code in peoples())):
        codes[without_accents(name)].add(code)
    codes |= {without_accents(name): {code} for name, code in _countries()}
    for name, code in _regions(language):
        codes[without_accents(name)].add(code)
    return {name: frozenset(own) for name, own in codes.items()}


def _countries() -> Iterator[tuple[str, str]]:
    english = Locale("en").territories
    for country in pycountry.countries:
        for name in (english[country.alpha_2], country.name, getattr(country, "common_name", country.name)):
            yield _ASIDES.sub("", name), country.alpha_2
    yield from ((name, code) for code, names in _EVERYDAY.items() for name in names)


def peoples() -> Iterator[tuple[str, str, str]]:
    """Yield words for peoples, each with a name and the code of their country. The surer ones come last.

    Most are the name with an ending. The others name a language: "Dutch", "Swiss French".
    """
    english = Locale("en")
    for language, name in english.languages.items():
        base, _, region = language.partition("_")
        home = region or get_global("likely_subtags").get(base, "").rpartition("_")[2]
        if _is_official(base, home) and not name.startswith(_SPOKEN_ABROAD):
            yield name.split()[0] if region else name, english.territories[home], home
    for name, code in sorted(_countries(), key=lambda country: len(country[0])):
        if not name.isupper():
            bare = name.rstrip("aeoy")
            words = [stem + ending for stem in (name, bare) for ending in ("n", "an", "ian")]
            words.append(bare if bare.endswith("i") else f"{name}i")  # Somali and Iraqi, but no Francis of France
            for word in (*words, *(f"{word}s" for word in words), f"{bare}ese"):
                yield word, name, code


def _cities() -> Iterator[tuple[str, str]]:
    """Those that name a time zone."""
    for zone, code in get_global("zone_territories").items():
        if zone.startswith(("Africa", "America", "Asia", "Australia", "Europe", "Pacific/Auckland")):
            yield zone.rpartition("/")[2].replace("_", " "), code


def _regions(language: str) -> Iterator[tuple[str, str]]:
    """News names a foreign region with its country. Alone, such a name more often means something else."""
    for region in pycountry.subdivisions:
        if _is_official(language, region.country_code) and not _BEARINGS.fullmatch(region.name):
            yield _ASIDES.sub("", region.name), region.country_code


def _is_official(language: str, country: str) -> bool:
    return bool(get_global("territory_languages").get(country, {}).get(language, {}).get("official_status"))
