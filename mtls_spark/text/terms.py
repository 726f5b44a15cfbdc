"""The words that say what a text is about."""

import re
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import cast

from mtls_spark.text.foreign.vocabulary import (
    is_english,
    place_in_english,
    place_stems,
    stem,
    stop_words,
    without_accents,
)
from mtls_spark.text.places import peoples
from mtls_spark.text.remnants import unusual_characters

BUCKETS = 1 << 20  # terms are hashed, so that no vocabulary has to be gathered or kept

# Spaces, punctuation and symbols. Unlike \W, this leaves combining marks in their words.
_MARKS = r"\x00-/:-@\[-`{-¿\u1680\u2000-\u2bff\u3000-\u303f\uff00-\uff0f\uff1a-\uff20।॥،؛؟"
_WORD = re.compile(rf"[^{_MARKS}0-9\uff10-\uff19][^{_MARKS}]{{2,}}")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{2,}")  # Thai, Lao, Japanese and Chinese

STOP_WORDS = frozenset(
    """
    about above according across actually added after again against ago all almost along already also although always
    among and another any anyone anything are aren around asked away back because become been before behind being below
    between both but called came can cannot come could couldn day days did didn does doesn doing don done down during
    each earlier early eight either else enough even ever every everyone everything few first five for former four from
    further get gets getting give going gone got had has hasn have haven having her here hers herself him himself his
    how however including into isn its itself just know last late later least less let like likely lot made make makes
    making many may might month months more most mrs much must near nearly need neither never new next nine none nor not
    nothing now off often once one only onto other others our out over own part people per perhaps put rather really
    said same say saying says see seem seems seen seven several she should since six some someone something still such
    take taken ten than that the their them themselves then there these they thing things think this those though three
    through time times told too took toward towards two under until upon very via want was wasn way week weeks well went
    were weren what whatever when where whether which while who whole whom whose why will with within without would
    wouldn year years yet you your today yesterday tomorrow tonight monday tuesday wednesday thursday friday saturday
    sunday january february march april june july august september october november december
    jan feb aug sept oct nov dec
    """.split()  # noqa: SIM905
)
_SHORT_STOP_WORDS = frozenset("a am an as at be by do he if in is it me my no of oh on or so to up us we".split())  # noqa: SIM905
_ARABIC_PARTICLES = frozenset({"al", "el", "bin", "ben"})


def is_stop_word(word: str, language: str) -> bool:
    """Say whether a lower-case word tells nothing of a text's subject."""
    if is_english(language):
        return word in STOP_WORDS or word in _SHORT_STOP_WORDS
    return word in stop_words(language)


@lru_cache(maxsize=1 << 17)
def term_of(word: str, language: str = "en") -> int | None:
    """Hash a lower-case word's stem. A stop word has no term. A place or its people have that of its English name."""
    if is_stop_word(word, language := "en" if is_english(language) else language):
        return None
    place = (_of_peoples().get(word) if language == "en" else place_stems(language).get(stem(word, language))) or ""
    return _hashed(without_accents(stem(place.lower(), "en") if place else stem(word, language)))


@cache
def _of_peoples() -> dict[str, str]:
    return {word.lower(): country for word, country, _ in peoples() if country.isalpha() and len(country) > 3}


def _terms_in(language: str) -> Callable[[str], int | None]:
    return term_of if is_english(language) else partial(term_of, language=language)


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass")) % BUCKETS


def words(text: str) -> list[str]:
    """List the words of three letters or more. A script without spaces gives its pairs of characters."""
    if runs := _unspaced_runs(text):
        return _WORD.findall(_UNSPACED.sub(" ", text)) + [run[i : i + 2] for run in runs for i in range(len(run) - 1)]
    return _WORD.findall(text)


def count_words(text: str) -> int:
    """Count words, taking two characters of a script without spaces for one."""
    return len(text.split()) + sum(map(len, _unspaced_runs(text))) // 2


def _unspaced_runs(text: str) -> list[str]:
    return _UNSPACED.findall(text) if not text.isascii() and _UNSPACED.search(unusual_characters(text)) else []


@lru_cache(maxsize=1 << 12)  # a story's shortlist is read for its entries, and again for its label
def sentence_terms(text: str, language: str = "en") -> tuple[int, ...]:
    """List a sentence's distinct terms, in order of their numbers."""
    terms = set(map(_terms_in(language), words(text.lower())))
    terms.discard(None)
    return tuple(sorted(cast("set[int]", terms)))


def word_terms(text: str, language: str) -> Counter[int]:
    """Count a text's terms."""
    found = words(text)
    if not is_english(language) and not stop_words(language):  # with no list: most stop words are short
        found = [word for word in found if len(word) >= 6 or not word[0].islower()]
    counts = Counter(map(_terms_in(language), map(str.lower, found)))
    counts.pop(None, None)
    return cast("Counter[int]", counts)


@lru_cache(maxsize=1 << 16)
def name_term(name: str, language: str = "en") -> int:
    """Hash a whole name, to a number above those of words. Syria and Syrian agree; Niger and Nigeria do not.

    A name in another language has the number of the English one, if it is a known place or differs only in accents.
    """
    if not is_english(language):
        first, *rest = without_accents(place_in_english(name, language) or name).split()
        name = " ".join([first, *(word for word in rest if word.lower() not in _ARABIC_PARTICLES)])
    stems = [word if len(word) < 4 else term_of(word.lower()) or word for word in name.split()]
    return BUCKETS + _hashed(repr(stems))
