"""Cutting a long timeline into stretches, so that a night writes only the last.

A stretch is written from its own articles and those of a month on either side.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from mtls_spark.method.entries.rows import SETTLES_AFTER, Row

_WINDOW = 84  # days. A stretch ends with a calendar window of whole fortnights, and so with a chapter


@dataclass(frozen=True)
class Stretch:
    """By default, all of a timeline. `unread` has the number of articles of each day before those that it reads."""

    first: date = date.min
    last: date = date.max
    unread: tuple[tuple[date, int], ...] = ()

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last

    def reads(self, day: date) -> bool:
        return max(self.first - day, day - self.last).days <= SETTLES_AFTER

    def prints(self, line: Row, pinned: Collection[str]) -> bool:
        """A line belongs to the stretch of its date. One that recalls an earlier stretch is offered to it."""
        recalls = line["date"] < line["published"] or line["sentence_id"] in pinned
        return self.holds(line["date"]) or (recalls and self.holds(line["published"]))


WHOLE = Stretch()


def cut_timeline(daily: Mapping[date, int], least: int) -> list[Stretch]:
    """From the articles of each day, make stretches of at least `least`. All but the last have settled."""
    windows = Counter[int]()
    for day, n in daily.items():
        windows[day.toordinal() + -day.toordinal() % _WINDOW] += n
    ends, held, left = [], 0, windows.total()
    for end in sorted(windows):
        held, left = held + windows[end], left - windows[end]
        if min(held, left) >= least and max(daily).toordinal() > end + SETTLES_AFTER:
            ends.append(date.fromordinal(end))
            held = 0
    return [
        Stretch(first, last, tuple(sorted((day, n) for day, n in daily.items() if (first - day).days > SETTLES_AFTER)))
        for first, last in zip([date.min, *(end + timedelta(1) for end in ends)], [*ends, date.max], strict=True)
    ]


def join_lines(stretches: Iterable[Sequence[Row]], pinned: Collection[str]) -> list[Row]:
    """Make one chronology. A date keeps the lines of the first stretch that tells it, and those that are pinned."""
    lines: list[Row] = []
    for own in stretches:
        told = {line[name] for line in lines for name in ("date", "text", "sentence_id")}
        lines += [
            line
            for line in own
            if line["sentence_id"] not in told
            and (line["sentence_id"] in pinned or told.isdisjoint((line["date"], line["text"])))
        ]
    by_date = defaultdict(list)
    for line in sorted(lines, key=lambda line: (line["date"], line["sentence_id"] not in pinned)):
        by_date[line["date"]].append(line)
    return [line | {"position": n} for own in by_date.values() for n, line in enumerate(own, start=1)]
