"""Caches for tests and quality experiments, which run the steps on DuckDB with no output folder."""

import atexit
import functools
import tempfile
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.engine.cache import Cache
from mtls_spark.engine.duckdb import DuckDBEngine
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.steps.build import build


class MemoryCache:
    """Arrow tables that last as long as the object. `OnEngine` makes a cache of them."""

    def __init__(self) -> None:
        self.tables: dict[tuple[str, str], list[pa.Table]] = {}

    def pieces(self, name: str, version: str, schema: pa.Schema) -> list[str]:
        return [f"piece {number}" for number in range(len(self.tables.get((name, version), [])))]

    def read(self, name: str, version: str, schema: pa.Schema, pieces: Collection[str] | None = None) -> pa.Table:
        stored = zip(self.pieces(name, version, schema), self.tables.get((name, version), []), strict=True)
        wanted = [rows.cast(schema) for piece, rows in stored if pieces is None or piece in pieces]
        return pa.concat_tables([schema.empty_table(), *wanted])

    def add(self, name: str, version: str, frame: pa.Table) -> None:
        self.tables.setdefault((name, version), []).append(frame)

    def mark_live(self, name: str, keys: Callable[[], pa.Table]) -> None:
        """Keep everything: the next experiment may want it."""

    def recall(self, name: str, version: str, schema: pa.Schema) -> pa.Table:
        return self.tables.get((name, version), [schema.empty_table()])[0]

    def remember(self, name: str, version: str, rows: pa.Table) -> None:
        self.tables[name, version] = [rows]


class VectorCache(MemoryCache):
    """A MemoryCache that also keeps the vectors in a folder, so that each sentence is embedded once and for all."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def pieces(self, name: str, version: str, schema: pa.Schema) -> list[str]:
        if name == "vectors" and (name, version) not in self.tables:
            stored = pa.concat_tables(
                [schema.empty_table(), *map(pq.read_table, self._folder.glob(f"{version}/*.parquet"))]
            )
            # Two benchmarks that ran at once may have embedded the same sentence.
            once = stored.group_by("key", use_threads=False).aggregate([("vector", "first")])
            self.tables[name, version] = [once.rename_columns({"vector_first": "vector"}).select(schema.names)]
        return super().pieces(name, version, schema)

    def add(self, name: str, version: str, frame: pa.Table) -> None:
        super().add(name, version, frame)
        if name == "vectors":
            unfinished = self._folder / version / uuid.uuid4().hex
            unfinished.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(frame, unfinished)
            unfinished.rename(unfinished.with_suffix(".parquet"))


class OnEngine:
    """A cache for an engine, with its rows in a `MemoryCache`."""

    def __init__(self, engine: Engine, kept: MemoryCache) -> None:
        self._engine, self._kept = engine, kept
        self.pieces, self.mark_live, self.recall, self.remember = (
            kept.pieces,
            kept.mark_live,
            kept.recall,
            kept.remember,
        )

    def read(self, name: str, version: str, schema: pa.Schema, pieces: Collection[str] | None = None) -> Frame:
        return self._engine.table(self._kept.read(name, version, schema, pieces))

    def add(self, name: str, version: str, frame: Frame) -> None:
        self._kept.add(name, version, self._engine.collect(frame))


class _SharedVectors:
    """A run's cache, but for the vectors, which all the quality benchmarks share."""

    def __init__(self, own: Cache, vectors: Cache) -> None:
        self._own, self._vectors = own, vectors

    def __getattr__(self, method: str) -> Any:
        return lambda name, *rest: getattr(self._vectors if name == "vectors" else self._own, method)(name, *rest)


def with_vectors(vectors: VectorCache) -> Callable[..., Mapping[str, Frame]]:
    """Return a builder for `pipeline.run.run` that takes its vectors from this cache."""

    def builder(engine: Engine, own: Cache, *rest: Any) -> Mapping[str, Frame]:
        return build(engine, _SharedVectors(own, OnEngine(engine, vectors)), *rest)

    return builder


@functools.cache
def shared_engine() -> DuckDBEngine:
    """Start the engine of all this process's experiments, so that its workers load the model once."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(DuckDBEngine(stack.enter_context(tempfile.TemporaryDirectory())))
