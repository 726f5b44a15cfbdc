"""Under which day an article is filed: its own, unless it arrives when that day has settled."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from mtls_spark.method.stories.parameters import Parameters


def late_arrivals(counts: Mapping[tuple[int, int], int], p: Parameters) -> Iterator[tuple[int, int, int]]:
    """From the articles of each (run, day of publication), yield (run, day, the day to file them under).

    They are filed under the newest day of the runs before, and so join history without reopening it. A run that
    brings many old articles is a backfill, and does reopen it.
    """
    newest, stored = None, 0
    for run, keys in groupby(sorted(counts), key=lambda key: key[0]):
        days = {day: counts[run, day] for _, day in keys}
        if newest is not None:
            late = [day for day in days if day < newest - p.late_days]
            if sum(days[day] for day in late) <= p.backfill_share * stored:
                yield from ((run, day, newest) for day in late)
        newest, stored = max(*days, newest or min(days)), stored + sum(days.values())
