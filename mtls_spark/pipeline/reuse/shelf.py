"""A step's results, kept from night to night in units: all the rows of a day, a block or a timeline."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.reuse.dated import Axis, Dated, Tally
from mtls_spark.pipeline.reuse.digests import DIGEST, with_digests
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_INDEX = schema("piece key axis day:int label n:int digest:int")
_NO_PIECE = ""  # of a unit without rows
_PRESENT = "SELECT DISTINCT key, 0 AS day, '' AS label, 0 AS n, 0 AS digest FROM {stored}"

# Takes a table of what some units were `given`, with each one's `key`, and then a frame for each of their `reads`.
# Returns their rows, each with its unit's `key`.
Step = Callable[..., Frame]


@dataclass(frozen=True, eq=False)
class Unit:
    """Rows that are computed and stored together. It is computed again when anything here has changed."""

    day: int  # units are stored in this order, so that Parquet can skip the others
    given: Sequence[Mapping[str, Any]]  # a few rows that tell the step what to compute
    reads: Sequence[tuple[Dated, Collection[int]]] = ()  # the days that it needs of each input
    depends_on: object = None  # whatever else shapes its rows

    @cached_property
    def key(self) -> str:
        return f"{self.day:07d}-{digest(self.given, self.depends_on, *(one.digest(days) for one, days in self.reads))}"


def keyed(columns: pa.Schema) -> pa.Schema:
    """Return the columns in which a step gives its rows."""
    return pa.schema([*schema("key"), *columns])


def _read_inputs(units: Sequence[Unit]) -> list[Frame]:
    """Read each input on all the days that these units need."""
    reads = zip(*(unit.reads for unit in units), strict=True)
    return [own[0][0].on({day for _, days in own for day in days}) for own in reads]


class Shelf:
    """Its index is a memo of where each unit lies, and of its tallies along each axis.

    So the driver knows which units are missing, and which days of the others have changed, without reading a row.
    """

    def __init__(
        self, engine: Engine, cache: Cache, name: str, version: str, columns: pa.Schema, axes: Mapping[str, Axis]
    ) -> None:
        """The stored rows have the `key` of their unit and the `columns`. With `axes`, they also get a `row_digest`."""
        self._engine, self._cache, self._axes, self._columns = engine, cache, axes, columns
        self._name, self._version = name, version
        self._stored = keyed(columns).append(DIGEST) if axes else keyed(columns)
        queries = {"": _PRESENT} | {own: axis.tallying("key") for own, axis in axes.items()}
        self._tallying = " UNION ALL ".join(f"SELECT *, '{own}' AS axis FROM ({one})" for own, one in queries.items())
        self._index_name = (f"{name}-index", digest(version, self._tallying))
        self._index: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by key, oldest first
        self._live: Collection[str] = ()
        pieces = {_NO_PIECE, *cache.pieces(name, version, self._stored)}
        self._enter(row for row in cache.recall(*self._index_name, _INDEX).to_pylist() if row["piece"] in pieces)
        self._index_new_pieces()

    def missing(self, units: Iterable[Unit]) -> list[Unit]:
        return [unit for unit in units if unit.key not in self._index]

    def fill(self, units: Sequence[Unit], step: Step) -> None:
        """Make these the units of this run, and have the step compute the missing ones, all at once."""
        if missing := self.missing(units):
            given = pa.Table.from_pylist([{**row, "key": unit.key} for unit in missing for row in unit.given])
            self._cache.add(self._name, self._version, self._to_store(step(given, *_read_inputs(missing))))
            self._index_new_pieces()
            self._enter([{"piece": _NO_PIECE, "key": unit.key, "axis": ""} for unit in self.missing(missing)])
        self._live = live = {unit.key for unit in units}
        self._cache.mark_live(self._name, lambda: self._engine.table(pa.table({"key": pa.array(live, pa.string())})))
        index = [row for key, own in self._index.items() for row in own if row["piece"] or key in live]
        self._cache.remember(*self._index_name, pa.Table.from_pylist(index, _INDEX))

    def fill_in_turn(self, units: Iterable[Unit], step: Step) -> None:
        """Do the same for units that each depend on those before. The step first takes the rows of those."""
        done: list[Unit] = []
        for unit in units:
            done.append(replace(unit, depends_on=(unit.depends_on, done[-1].key)) if done else unit)
            if self.missing(done[-1:]):
                self.fill(done, partial(step, self.rows(done[:-1])))
        self.fill(done, step)

    def rows(self, units: Iterable[Unit] | None = None) -> Frame:
        """Read some stored units, or else those of this run."""
        return self._read(self._live if units is None else [unit.key for unit in units])

    def last_stored(self, days: Collection[int]) -> Frame:
        """Read the newest unit of each of these days, whatever it was computed from."""
        newest = {int(key.partition("-")[0]): key for key in self._index}
        return self._read([key for day, key in newest.items() if day in days])

    def tallies(self, axis: str, unit: Unit) -> list[Tally]:
        return self._tallies(axis, unit.key)

    def along(self, axis: str) -> Dated:
        """Give the units of this run, by the days of an axis."""
        tallies = {key: self._tallies(axis, key) for key in sorted(self._live)}
        days_of = {key: {tally.day for tally in own} for key, own in tallies.items()}

        def on(days: Collection[int]) -> Frame:
            wanted = set(days)
            keys = [key for key, own in days_of.items() if not wanted.isdisjoint(own)]
            held = {day for key in keys for day in days_of[key]}
            query = self._axes[axis].reading(None if held <= wanted else held & wanted)
            return self._engine.sql(query, stored=self._read(keys))

        return Dated([tally for own in tallies.values() for tally in own], on)

    def _to_store(self, rows: Frame) -> Frame:
        if self._axes:
            return with_digests(self._engine, rows, self._columns, also=["key"])
        return self._engine.sql(f"SELECT `{'`, `'.join(self._stored.names)}` FROM {{rows}}", rows=rows)

    def _tallies(self, axis: str, key: str) -> list[Tally]:
        return [Tally(*(row[name] for name in Tally._fields)) for row in self._index[key] if row["axis"] == axis]

    def _read(self, keys: Collection[str]) -> Frame:
        pieces = {self._index[key][0]["piece"] for key in keys} - {_NO_PIECE}
        rows = self._cache.read(self._name, self._version, self._stored, pieces)
        others = {key for key, own in self._index.items() if own[0]["piece"] in pieces}.difference(keys)
        if not others:
            return rows
        first, last = min(keys), max(keys)
        between = [key for key in others if first < key < last]
        chosen = f"NOT ({sql_in('key', between)})" if len(between) < len(keys) else sql_in("key", keys)
        query = f"SELECT * FROM {{rows}} WHERE key BETWEEN '{first}' AND '{last}' AND {chosen}"
        return self._engine.sql(query, rows=rows)

    def _index_new_pieces(self) -> None:
        known = {own[0]["piece"] for own in self._index.values()}
        for piece in self._cache.pieces(self._name, self._version, self._stored):
            if piece not in known:
                stored = self._cache.read(self._name, self._version, self._stored, [piece])
                found = self._engine.collect(self._engine.sql(self._tallying, stored=stored))
                self._enter(row | {"piece": piece} for row in found.to_pylist())

    def _enter(self, rows: Iterable[dict[str, Any]]) -> None:
        for row in rows:
            self._index[row["key"]].append(row)
