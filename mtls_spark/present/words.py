"""Finding a reader's words in crawled text. The page's script follows the same rules."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from mtls_spark.errors import UsageError
from mtls_spark.present.safe import plain

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_INITIALS = re.compile(r"\b[^\W\d_](?:\.[^\W\d_])+\b\.?")
_WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0eff]+")  # \w alone would part a word at each Indic or Thai vowel sign
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_UNSPACED = "\u0e00"  # from Thai on, scripts may have no spaces between words
_GLUE = frozenset({"a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "to"})


def folded(text: str) -> str:
    """Drop accents, and write "U.K." as "UK". Case is kept."""
    bare = (
        text if text.isascii() else unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    )
    return _INITIALS.sub(lambda match: match[0].replace(".", "").upper(), bare)


def words_of(text: str) -> list[str]:
    """List a text's folded words, without those that only join others."""
    words = _WORD.findall(_POSSESSIVE.sub("", folded(text)))
    return [word for word in words if word.lower() not in _GLUE] or words


@dataclass(frozen=True)
class Query:
    """What a reader typed, and a pattern for each of its words, to be tried on folded text."""

    text: str
    words: list[str]
    patterns: list[re.Pattern[str]]

    def missing_from(self, text: str) -> list[re.Pattern[str]]:
        bare = folded(text)
        return [pattern for pattern in self.patterns if not pattern.search(bare)]

    def held_by(self, text: str) -> bool:
        return holds(text, self.patterns)


def parse_query(text: str) -> Query:
    words = words_of(text)
    if not words:
        raise UsageError(f'{plain(text)!r} holds no words. Give a name or a few words, such as "river flood".')
    return Query(plain(text).strip(), words, [_pattern(word) for word in words])


def holds(text: str, patterns: Sequence[re.Pattern[str]]) -> bool:
    bare = folded(text)
    return all(pattern.search(bare) for pattern in patterns)


def singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def _pattern(word: str) -> re.Pattern[str]:
    """Match a word whole, in any case and with or without a plural's ending.

    One typed in capitals must start with a capital, so that "WHO" and "US" find no pronouns, and "NATO" finds "Nato".
    """
    if word >= _UNSPACED:
        return re.compile(word)
    if word.isupper():
        return re.compile(rf"(?<!\w){word[0]}(?i:{word[1:]})s?(?!\w)")
    return re.compile(rf"(?<!\w){singular(word)}(?:e?s)?(?!\w)", re.IGNORECASE)
