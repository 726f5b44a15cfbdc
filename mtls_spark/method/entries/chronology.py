"""Choosing the lines of a timeline's chronology. docs/method.md tells how."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.dates import describe_days
from mtls_spark.method.entries.evidence import as_lines
from mtls_spark.method.entries.lines import describe_sentences, judge_sentences
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.network import Model

BAR = 0.5  # a line's chance of being fit to print, on a day of one article. It falls with the root of their number.
_FURTHER_BAR = 0.4  # that of a day's further lines, at most. Theirs falls with the articles for each line.
_RETOLD_THAT_DAY, _RETOLD = 0.35, 0.5  # the likeness at which a sentence adds nothing to a line
# The articles of a date, or else of the two months around it, that earn it a second entry.
_BIG_DAY, _IN_FULL_FLOW = 12, 40
_RECALLED_BY = 0.25  # a share of the articles


def write_chronology(material: Material, config: TimelinesConfig, model: Model, bar: float) -> list[Row]:
    """Return the lines of the material's stretch, by date. A line `may_be_entry` if its date is chosen."""
    if not material.rows:
        return []
    lines = _Lines(material, config, model)
    told, days, rows = lines.by_reports(bar), lines.days, []
    big = (days.articles >= _BIG_DAY) | (days.around >= _IN_FULL_FLOW)
    shown = {day: min(len(own), config.sentences_per_date if big[day] else 1) for day, own in told.items()}
    for day, row in lines.of_silent_chapters(told):
        told[day].append(row)
    for day in sorted(told):
        of_day = {"date_articles": round(days.articles[day]), "date_score": lines.date_scores[day]}
        for position, row in enumerate(told[day], start=1):
            may_be_entry = position <= shown.get(day, 0) or row["sentence_id"] in material.pinned
            if material.stretch.prints(row, material.pinned):
                rows.append(row | of_day | {"position": position, "may_be_entry": may_be_entry})
    return as_lines(rows, material.sentences)


class _Lines:
    """Chooses the sentences of each day. A day is known by its place in `days`."""

    def __init__(self, material: Material, config: TimelinesConfig, model: Model) -> None:
        self._rows, self._config = material.rows, config
        features, self._alike = describe_sentences(material)
        self._merit, self._printable = judge_sentences(material, features, model)
        self._ordinals, self._retold = material.days, np.zeros(len(self._rows), bool)
        self._pinned = [row["sentence_id"] in material.pinned for row in self._rows]
        self._agreed = (features["in_event"] > 0) & (features["report_score"] > 0)
        # Neither a lead, nor dated, nor told by another article: as a further line, it needs the whole bar.
        self._is_detail = (features["lead"] + features["stated"] + features["in_event"] + features["confirmed"]) == 0
        self._said: set[str] = set()
        self.days = describe_days(material, features, self._merit, self._printable)
        # A day long before the first article is where the story began only if many recall it.
        many = np.clip(_RECALLED_BY * len(material.articles), 2, 5)
        self._is_aside = self.days.features["background"] & (self.days.articles < many)
        self.date_scores = model("date").chance(self.days.features).tolist()

    def by_reports(self, bar: float) -> dict[int, list[Row]]:
        """Each day gets its first line before any gets a second, and a day that matters more chooses first."""
        order = sorted(range(len(self.date_scores)), key=lambda day: -self.date_scores[day])
        told = {day: [self._take(row) for row in self.days.rows(day) if self._pinned[row]] for day in order}
        order = [day for day in order if not self._is_aside[day]]
        for day in order:
            if not told[day] and (best := self._best(day, bar / math.sqrt(self.days.telling[day]), [])):
                told[day].append(best)
        for day in order:
            while told[day] and len(told[day]) < math.log2(2 + self.days.articles[day]):
                further = min(_FURTHER_BAR, bar * math.sqrt(len(told[day]) / self.days.telling[day]))
                if not (best := self._best(day, further, told[day])):
                    break
                told[day].append(best)
        return defaultdict(
            list, {day: own for day, own in told.items() if own} or [self._of_the_rest(range(len(self._rows)))]
        )

    def of_silent_chapters(self, told: dict[int, list[Row]]) -> list[tuple[int, Row]]:
        """Give a line to each chapter that has none."""
        silent, heard = defaultdict(list), {row["chapter_id"] for own in told.values() for row in own}
        for number, row in enumerate(self._rows):
            if row["chapter_id"] not in heard:
                silent[row["chapter_id"]].append(number)
        return [(day, own[0]) for day, own in map(self._of_the_rest, silent.values())]

    def _best(self, day: int, bar: float, told: Sequence[Row]) -> Row | None:
        """A further line is of another article and event than the day's others, in the same language.

        Once any sentence clears the bar, one in the preferred language needs only half of it.
        """
        free = [
            number
            for number in self.days.rows(day)
            if not self._retold[number]
            and (row := self._rows[number])["text"] not in self._said
            and all(
                row["article_id"] != one["article_id"]
                and row["event_id"] != one["event_id"]
                and row["language"] == one["language"]
                for one in told
            )
        ]
        fit = [n for n in free if self._printable[n] >= (_FURTHER_BAR if told and self._is_detail[n] else bar)]
        if not fit:
            return None
        own = [number for number in free if self._rows[number]["language"] == self._config.language]
        preferred = [number for number in own if number in fit] or [n for n in own if self._printable[n] >= bar / 2]
        return self._take(max(preferred or fit, key=self._merit.__getitem__))

    def _of_the_rest(self, rows: Iterable[int]) -> tuple[int, list[Row]]:
        """Where nothing is fit to print, take the best there is, even a plan: first what two articles agree on."""
        agreed = (self._agreed & ~self._retold).astype(int) + ~self._retold
        best = max(rows, key=lambda row: (agreed[row], self._rows[row]["report_score"], self._merit[row]))
        return int(self.days.ordinals.searchsorted(self._ordinals[best])), [self._take(best)]

    def _take(self, row: int) -> Row:
        others, likeness = self._alike.of(row)
        bars = np.where(self._ordinals[others] == self._ordinals[row], _RETOLD_THAT_DAY, _RETOLD)
        self._retold[others[likeness >= bars]] = True
        self._said.add(self._rows[row]["text"])
        return self._rows[row] | {"score": float(self._merit[row])}
