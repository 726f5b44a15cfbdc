"""What the rules of a language's table can ask about the words around a date."""

import re
from dataclasses import dataclass
from datetime import date

from mtls_spark.text.dates.context import Context
from mtls_spark.text.dates.languages import Language

PAST, UNSURE, FUTURE = -1, 0, 1
_SENTENCE_REACH = 200
ANCHOR_CHARS = 400
_SENTENCE_END = re.compile(r"""\n|(?:[^\W\d]{3}|\d{4}|[)"”“»]) ?[.!?]["”“»]? |[;:] """)


@dataclass(frozen=True, slots=True)
class Passage:
    """A text being tagged. `context.text` is in lower case, and `written` is the same text as it was given."""

    context: Context
    written: str
    language: Language

    def cue_before(self, cue: str, position: int) -> re.Match[str] | None:
        return self.context.before(self.language.before[cue], position)

    def cue_after(self, cue: str, position: int) -> re.Match[str] | None:
        return self.context.after(self.language.after[cue], position)

    def pointer(self, start: int, end: int) -> int:
        """Where "last" or "next", on either side of text[start:end], points."""
        if self.cue_before("last_before", start) or self.cue_after("last_after", end):
            return PAST
        return FUTURE if self.cue_before("next_before", start) or self.cue_after("next_after", end) else UNSURE

    def sentence_start(self, position: int) -> int:
        floor = max(position - _SENTENCE_REACH, 0)
        return max((stop.end() for stop in _SENTENCE_END.finditer(self.context.text, floor, position)), default=floor)

    def sentence_end(self, start: int, end: int) -> int:
        stop = _SENTENCE_END.search(self.context.text, max(end - 4, start), end + _SENTENCE_REACH)
        return stop.end() if stop else end + _SENTENCE_REACH

    def direction(self, start: int, end: int, reach: int = 2 * _SENTENCE_REACH) -> int:
        """Whether the nearest verb of the sentence looks back or ahead. One beyond a comma counts as further off."""
        if self.cue_before("since", start):
            return PAST
        text = self.context.text
        nearest = (reach, UNSURE)
        for verb in self.language.verb.finditer(text, self.sentence_start(start), self.sentence_end(start, end)):
            if verb.lastindex:
                between = text[verb.end() : start] if verb.start() < start else text[end : verb.start()]
                distance = len(between) + 60 * between.count(",") + 15 * (verb.start() > start)
                nearest = min(nearest, (distance, FUTURE if verb[1] else PAST))
        return nearest[1]

    def weak_direction(self, start: int, end: int) -> int:
        """For a sentence with no telling verb: a participle looks back, and else a plain present looks ahead."""
        sentence = self.context.text[self.sentence_start(start) : self.sentence_end(start, end)]
        if self.language.participle.search(sentence):
            return PAST
        return FUTURE if self.language.present.search(sentence) else UNSURE

    def anchor(self, position: int) -> date | None:
        """The day last named, if nothing vaguer has been named since."""
        latest = next(self.context.recent(position), None)
        return latest.value if latest and latest.precision == "day" and position - latest.end <= ANCHOR_CHARS else None
