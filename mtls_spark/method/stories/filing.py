"""Under which day an article is filed: its own, unless it arrives when that day has settled."""

from collections.abc import Iterator, Mapping
from itertools import groupby

RECALL_DAYS = 14  # a sentence about a day further from its publication is clustered in the week of its publication
_LATE_DAYS = 21
_BACKFILL = 0.05  # of the stored articles


def late_arrivals(counts: Mapping[tuple[int, int], int]) -> Iterator[tuple[int, int, int]]:
    """From the articles of each (run, day of publication), yield (run, day, the day to file them under).

    They are filed under the newest day of the runs before, and so join history without reopening it. A run that
    brings many old articles is a backfill, and does reopen it.
    """
    newest, stored = None, 0
    for run, keys in groupby(sorted(counts), key=lambda key: key[0]):
        days = {day: counts[run, day] for _, day in keys}
        if newest is not None:
            late = [day for day in days if day < newest - _LATE_DAYS]
            if sum(days[day] for day in late) <= _BACKFILL * stored:
                yield from ((run, day, newest) for day in late)
        newest, stored = max(*days, newest or min(days)), stored + sum(days.values())
