"""The wording that keeps a sentence off a timeline, and the small words around names: from `wording.toml`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Wording:
    """A language's table. That of a language without one matches nothing."""

    after_determiner: re.Pattern[str]  # finds the word
    particles: frozenset[str]
    noun_endings: tuple[str, ...]
    offices: tuple[str, ...]
    personal: frozenset[str]
    leans_back: re.Pattern[str]
    boilerplate: re.Pattern[str]

    @property
    def capitalizes_nouns(self) -> bool:
        return bool(self.noun_endings)


@cache
def wording_of(language: str) -> Wording:
    table = tomllib.loads(files(__package__).joinpath("wording.toml").read_text(encoding="utf-8")).get(language, {})

    def words(key: str) -> tuple[str, ...]:
        return tuple(table.get(key, "").split())

    def any_of(key: str) -> str:
        return "|".join(table.get(key, ["(?!)"]))

    # Where nouns have capitals, the words in lower case before one are adjectives, and a number counts too.
    determiner = "|".join(words("determiners")) or "(?!)"
    before = rf"(?i:{determiner}|\d+)(?: [a-zäöüß]+){{0,2}}" if words("noun_endings") else f"(?i:{determiner})"
    return Wording(
        re.compile(rf"\b{before} (?=(\w+))"),
        frozenset(words("particles")),
        words("noun_endings"),
        words("offices"),
        frozenset(words("personal")),
        re.compile(rf"(?:{any_of('leans_back')})[ ,]"),
        re.compile(rf"\b(?:{any_of('boilerplate')})"),
    )


def foreign_flaws(own: str, language: str) -> list[str]:
    """Name the flaws in a reporter's own words, as `standalone.flaws` does for English."""
    wording, lower = wording_of(language), own.lower()
    words = _LETTERS.findall(own)
    # A capital inside the sentence belongs to a name.
    personal = not wording.personal.isdisjoint([*words, *map(str.lower, words[:1])])
    found = {
        "dangling": wording.leans_back.match(lower),
        "personal": personal,
        "boilerplate": wording.boilerplate.search(lower),
    }
    return [flaw for flaw, applies in found.items() if applies]
