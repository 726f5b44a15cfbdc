"""A cache of units: all the rows of a day, a week or a block, stored together under one key."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import pyarrow as pa

from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.reuse.dated import Axis, Dated, Tally
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_INDEX = schema("piece key axis day:int label n:int digest:int")
_NO_PIECE = ""  # of a unit without rows
_PRESENT = "SELECT DISTINCT key, 0 AS day, '' AS label, 0 AS n, 0 AS digest FROM {stored}"


def unit_key(day: int, *inputs: object) -> str:
    """Name a unit by all that it is computed from. Keys sort by day, so that Parquet can skip the others."""
    return f"{day:07d}-{digest(*inputs)}"


def day_of(key: str) -> int:
    return int(key.partition("-")[0])


class Shelf:
    """Its index is a memo of where each unit lies, and of its tallies along each axis.

    So the driver knows which units are missing, and which days of the others have changed, without reading a row.
    """

    def __init__(
        self, engine: Engine, cache: Cache, name: str, version: str, columns: pa.Schema, axes: Mapping[str, Axis]
    ) -> None:
        self._engine, self._cache, self._axes = engine, cache, axes
        self._name, self._version, self._columns = name, version, columns
        queries = {"": _PRESENT} | {own: axis.tallying("key") for own, axis in axes.items()}
        self._tallying = " UNION ALL ".join(f"SELECT *, '{own}' AS axis FROM ({one})" for own, one in queries.items())
        self._index_name = (f"{name}-index", digest(version, self._tallying))
        self._units: dict[str, list[dict[str, Any]]] = defaultdict(list)  # the index's rows, by key, oldest first
        self._live: Collection[str] = ()
        pieces = {_NO_PIECE, *cache.pieces(name, version, columns)}
        self._enter(row for row in cache.recall(*self._index_name, _INDEX).to_pylist() if row["piece"] in pieces)
        self._index_new_pieces()

    @property
    def stored(self) -> Collection[str]:
        """The keys of all units, oldest first."""
        return self._units.keys()

    def fill(self, keys: Collection[str], compute: Callable[[list[str]], Frame]) -> list[str]:
        """Make these the units of this run. `compute` gives the rows of the missing ones, which are returned."""
        missing = sorted(key for key in keys if key not in self._units)
        if missing:
            self._cache.add(self._name, self._version, self._in_order(compute(missing)))
            self._index_new_pieces()
            self._enter({"piece": _NO_PIECE, "key": key, "axis": ""} for key in missing if key not in self._units)
        self._live = live = set(keys)
        self._cache.mark_live(self._name, lambda: self._engine.table(pa.table({"key": pa.array(live, pa.string())})))
        index = [row for key, own in self._units.items() for row in own if row["piece"] or key in live]
        self._cache.remember(*self._index_name, pa.Table.from_pylist(index, _INDEX))
        return missing

    def rows(self, keys: Collection[str]) -> Frame:
        """Read some stored units, from the pieces that hold them."""
        pieces = {self._units[key][0]["piece"] for key in keys} - {_NO_PIECE}
        rows = self._cache.read(self._name, self._version, self._columns, pieces)
        others = {key for key, own in self._units.items() if own[0]["piece"] in pieces}.difference(keys)
        if not others:
            return rows
        first, last = min(keys), max(keys)
        between = [key for key in others if first < key < last]
        chosen = f"NOT ({sql_in('key', between)})" if len(between) < len(keys) else sql_in("key", keys)
        query = f"SELECT * FROM {{rows}} WHERE key BETWEEN '{first}' AND '{last}' AND {chosen}"
        return self._engine.sql(query, rows=rows)

    def tallies(self, axis: str, key: str) -> list[Tally]:
        return [Tally(*(row[name] for name in Tally._fields)) for row in self._units[key] if row["axis"] == axis]

    def along(self, axis: str) -> Dated:
        """Give the units of this run, by the days of an axis."""
        tallies = {key: self.tallies(axis, key) for key in sorted(self._live)}
        days_of = {key: {tally.day for tally in own} for key, own in tallies.items()}

        def on(days: Collection[int]) -> Frame:
            wanted = set(days)
            keys = [key for key, own in days_of.items() if not wanted.isdisjoint(own)]
            held = {day for key in keys for day in days_of[key]}
            query = self._axes[axis].reading(None if held <= wanted else held & wanted)
            return self._engine.sql(query, stored=self.rows(keys))

        return Dated([tally for own in tallies.values() for tally in own], on)

    def _in_order(self, rows: Frame) -> Frame:
        return self._engine.sql(f"SELECT `{'`, `'.join(self._columns.names)}` FROM {{rows}}", rows=rows)

    def _index_new_pieces(self) -> None:
        known = {own[0]["piece"] for own in self._units.values()}
        for piece in self._cache.pieces(self._name, self._version, self._columns):
            if piece not in known:
                stored = self._cache.read(self._name, self._version, self._columns, [piece])
                found = self._engine.collect(self._engine.sql(self._tallying, stored=stored))
                self._enter(row | {"piece": piece} for row in found.to_pylist())

    def _enter(self, rows: Iterable[dict[str, Any]]) -> None:
        for row in rows:
            self._units[row["key"]].append(row)
