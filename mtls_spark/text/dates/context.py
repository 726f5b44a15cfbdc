"""What a rule may look at: the words around an expression, the publication day and the mentions so far."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Literal

Precision = Literal["day", "month", "year"]

# Every look around an expression has a fixed reach, which keeps the tagger linear.
_WORDS_REACH = 40
_ANCHOR_REACH = 700
_ANCHORS = 6


@dataclass(frozen=True, slots=True)
class Mention:
    """`text[start:end]` names `value`. For a month or a year, `value` is its first day."""

    start: int
    end: int
    value: date
    precision: Precision


@dataclass(frozen=True, slots=True)
class Context:
    text: str
    published: date
    mentions: list[Mention] = field(default_factory=list)
    # (month, day) -> year, for the days that the text has written in full.
    written_years: dict[tuple[int, int], int] = field(default_factory=dict)

    @property
    def done(self) -> int:
        """Where the last mention ends."""
        return self.mentions[-1].end if self.mentions else 0

    def add(self, found: Iterable[Mention]) -> None:
        """Keep the mentions that overlap no earlier one."""
        for mention in found:
            if mention.start >= self.done:
                self.mentions.append(mention)

    def before(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        """Match a pattern made by `ending` against the words just before `position`."""
        return pattern.search(self.text, max(position - _WORDS_REACH, 0), position)

    def after(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.match(self.text, position)

    def recent(self, position: int) -> Iterator[Mention]:
        """The mentions that a reader at `position` still has in mind, latest first."""
        for mention in self.mentions[: -_ANCHORS - 1 : -1]:
            if position - mention.end > _ANCHOR_REACH:
                return
            yield mention


def ending(words: str) -> re.Pattern[str]:
    """Compile a pattern for whole words, in any letter case, at the end of the text searched."""
    return re.compile(rf"\b(?:{words})\Z", re.IGNORECASE | re.ASCII)


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of these words. It branches letter by letter, as `re` tries alternatives one by one."""
    ordered = sorted(set(words))
    branches = [
        re.escape(initial) + any_of(word[1:] for word in group)
        for initial, group in groupby(filter(None, ordered), key=lambda word: word[0])
    ]
    if "" in ordered:
        return f"(?:{'|'.join(branches)})?" if branches else ""
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches) or '(?!)'})"
