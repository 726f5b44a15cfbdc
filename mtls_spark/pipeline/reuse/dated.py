"""Rows that can be read by the day, and whose days can be compared with last night's without reading them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.reuse.digests import MODULUS, SUM_OF_DIGESTS
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.text.digest import digest

ALL_TIME = 1 << 20  # days: one window for every date up to the year 2870


@dataclass(frozen=True)
class Axis:
    """A way to sort rows into days. Its fields are SQL, over the rows that the query `rows` makes of `{stored}`."""

    day: str  # see `sql_day`
    rows: str = "SELECT * FROM {stored}"  # they have a `row_digest`
    label: str = "''"  # a string by which a day's tally is broken down
    counted: str = "true"  # the rows that make up a day's size

    def tallying(self, key: str = "''") -> str:
        """Spell the query for the columns of `Tally`, and for `key`."""
        return f"""SELECT key, day, label, count_if(counted) AS n, {SUM_OF_DIGESTS} AS digest
                   FROM (SELECT {key} AS key, CAST({self.day} AS BIGINT) AS day, {self.label} AS label,
                                {self.counted} AS counted, row_digest FROM ({self.rows}))
                   GROUP BY key, day, label"""

    def reading(self, days: Collection[int] | None) -> str:
        """Spell the query for the rows of some days, or of all."""
        return self.rows if days is None else f"SELECT * FROM ({self.rows}) WHERE {sql_in(self.day, days)}"


class Tally(NamedTuple):
    """The number of some rows of one day, and a digest of them that their order does not change."""

    day: int
    label: str | None
    n: int
    digest: int


@dataclass(frozen=True)
class Dated:
    """A table of which the driver knows the tallies. `on` reads the rows of some days."""

    tallies: Sequence[Tally]
    on: Callable[[Collection[int]], Frame]

    @cached_property
    def days(self) -> dict[int, list[Tally]]:
        days = defaultdict(list)
        for tally in self.tallies:
            days[tally.day].append(tally)
        return dict(days)

    @cached_property
    def sizes(self) -> Counter[int]:
        return Counter({day: sum(tally.n for tally in own) for day, own in self.days.items()})

    def whole(self) -> Frame:
        return self.on(self.days)

    def digest(self, days: Iterable[int]) -> str:
        """Digest the rows of some days."""
        return digest(*(self._digests[day] for day in sorted(days) if day in self._digests))

    def through(self, view: Callable[[Frame], Frame]) -> "Dated":
        """Give the same days, with a query on top of their rows."""
        return replace(self, on=lambda days: view(self.on(days)))

    def depending_on(self, facts: Iterable[tuple[int, str | None, object]]) -> "Dated":
        """Note what else has shaped the rows of some days: for each, the day, a label and anything with a `str`."""
        noted = (Tally(day, label, 0, as_number(label, fact)) for day, label, fact in facts)
        return replace(self, tallies=[*self.tallies, *noted])

    @cached_property
    def _digests(self) -> dict[int, str]:
        sums = {day: sum(tally.digest for tally in own) % MODULUS for day, own in self.days.items()}
        return {day: f"{day} {self.sizes[day]} {total}" for day, total in sums.items()}


def as_number(*parts: object) -> int:
    """Digest the parts into an integer that SQL can hold."""
    return int(digest(*parts)[:15], 16)


def tallied(engine: Engine, rows: Frame, axis: Axis) -> Dated:
    """Tally a frame that no shelf holds, which reads all of it. See `with_digests`."""
    found = engine.collect(engine.sql(axis.tallying(), stored=rows)).select(Tally._fields)
    tallies = [Tally(**row) for row in found.to_pylist()]
    every = {tally.day for tally in tallies}
    return Dated(tallies, lambda days: engine.sql(axis.reading(None if every <= {*days} else days), stored=rows))


def cut_into_spans(sizes: Mapping[int, int], window_days: int, cap: int) -> dict[str, list[int]]:
    """Name spans of days: calendar windows, halved until they hold at most `cap` rows or are a single day.

    A new row thus changes few spans.
    """
    names = {day: str(day) for day in sizes}
    for halved in reversed(range((window_days - 1).bit_length())):
        parts = {day: f"{halved}/{day // window_days}/{(day % window_days << halved) // window_days}" for day in sizes}
        totals: Counter[str] = Counter()
        for day, part in parts.items():
            totals[part] += sizes[day]
        names |= {day: part for day, part in parts.items() if totals[part] <= cap}
    spans = defaultdict(list)
    for day in sorted(names):
        spans[names[day]].append(day)
    return dict(spans)
