"""What the steps need from an engine.

Steps are Spark SQL and functions on Arrow tables. Naming those few operations here keeps Spark's traps in one
place (`spark.py`), and lets DuckDB run the very same steps without a JVM (`duckdb.py`).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Frame = Any  # a lazy table of the engine's own, such as a Spark DataFrame
Rows: TypeAlias = pa.Table | Iterable[pa.Table]
Task = Callable[[pa.Table], Rows]  # the Python part of a step

ENGINES = ("spark", "duckdb")
_AT_ONCE = 4  # queries


class Engine(Protocol):
    """Runs steps."""

    partitions: int

    def sql(self, query: str, **frames: Frame) -> Frame:
        """Run Spark SQL in which `{name}` stands for `frames[name]`. Users' text goes in by `table`, never here."""

    def table(self, rows: pa.Table) -> Frame:
        """Make a frame of a small table. That costs nothing, and nor does collecting or counting the frame."""

    def read(self, folders: Sequence[str], schema: pa.Schema) -> Frame:
        """Read these columns from folders of Parquet files. No folders give an empty frame."""

    def write(self, frame: Frame, folder: str, files: int | None = None, order: Sequence[str] = ()) -> None:
        """Write a new folder of Parquet files: as many as suit the engine, or else about `files`.

        With an `order`, the rows are sorted by those columns, from the first file's name to the last's.
        """

    def write_parts(self, frame: Frame, folder: str, column: str) -> None:
        """Write a new folder that holds a folder `column=N` of Parquet files for each value N of a column.

        The values are integers from 0, and the files lack the column. A frame without rows leaves no such folder.
        """

    def keep(self, frame: Frame) -> Frame:
        """Compute a frame once, into the work folder, so that no later use runs its steps again."""

    def map(self, frame: Frame, step: Task, schema: pa.Schema, *, spread_by: str | None = None) -> Frame:
        """Run a step on batches of rows. `spread_by` first shuffles them by that column, over all partitions."""

    def map_tasks(self, tasks: pa.Table, step: Task, schema: pa.Schema) -> Frame:
        """Run a step on a few rows that each name much work, such as files to read, and share them over the cores."""

    def map_groups(
        self, frame: Frame, keys: Sequence[str], order: Sequence[str], step: Task, schema: pa.Schema
    ) -> Frame:
        """Run a step on each group of rows with equal, non-null `keys`, sorted by `order`, one group at a time."""

    def collect(self, frame: Frame) -> pa.Table:
        """Bring a small frame to the driver."""

    def count(self, frame: Frame) -> int:
        """Count a frame's rows."""


def collect_all(engine: Engine, frames: Sequence[Frame]) -> list[pa.Table]:
    """Collect small frames at once: one query is planned while another runs."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(engine.collect, frames))


def days_of(dates: pa.ChunkedArray) -> np.ndarray:
    """Turn a column of dates into days since 1970."""
    return dates.cast(pa.int32()).to_numpy().astype(np.int64)


def conform(rows: Rows, schema: pa.Schema) -> Iterator[pa.Table]:
    """Select a step's columns by name, and cast them: Spark would bind them by position."""
    for table in [rows] if isinstance(rows, pa.Table) else rows:
        if table.num_rows:
            yield table.select(schema.names).cast(schema)


def group_starts(table: pa.Table, keys: Sequence[str]) -> list[int]:
    """List the rows of a sorted table at which a new key starts."""
    changed = pa.repeat(False, table.num_rows - 1)
    for key in keys:
        column = table[key].combine_chunks()
        changed = pc.or_(changed, pc.not_equal(column[1:], column[:-1]))
    return [0, *(index + 1 for index in pc.indices_nonzero(changed).to_pylist())]


def split_groups(tables: Iterable[pa.Table], keys: Sequence[str]) -> Iterator[pa.Table]:
    """Cut a stream of rows that are sorted by `keys` into one table for each key."""
    pending: list[pa.Table] = []
    current = None
    for table in tables:
        if not table.num_rows:
            continue
        starts = group_starts(table, keys)
        for start, end in zip(starts, [*starts[1:], table.num_rows], strict=True):
            value = [table[key][start].as_py() for key in keys]
            if pending and value != current:
                yield pa.concat_tables(pending).combine_chunks()
                pending = []
            current = value
            pending.append(table.slice(start, end - start))
    if pending:
        yield pa.concat_tables(pending).combine_chunks()


def parquet_files(folders: Iterable[str]) -> list[Path]:
    """List the files that Spark would read from these local folders."""
    listed = (sorted(path.iterdir()) if not path.is_file() else [path] for path in map(Path, folders))
    return [file for files in listed for file in files if file.suffix == ".parquet" and file.name[0] not in "._"]


class Gatherer:
    """Joins a step's small outputs into batches that are worth handing over."""

    def __init__(self) -> None:
        self._pending: list[pa.Table] = []
        self._rows = self._size = 0

    def add(self, table: pa.Table) -> list[pa.Table]:
        """Return a batch if one is full."""
        self._pending.append(table)
        self._rows += table.num_rows
        self._size += table.nbytes
        return self.flush() if self._rows >= 4096 or self._size >= 1 << 22 else []

    def flush(self) -> list[pa.Table]:
        pending, self._pending, self._rows, self._size = self._pending, [], 0, 0
        return [pa.concat_tables(pending).combine_chunks()] if pending else []
