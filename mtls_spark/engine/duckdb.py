"""The engine on DuckDB: one machine, all its cores, no Java, and a bound on memory.

A frame is a query that has not run yet. What is kept, and what a Python step returns, goes into a table of DuckDB's,
which moves it to the work folder when memory is short. Rows pass through Python only in batches.
"""

import contextlib
import errno
import os
import re
import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from mtls_spark.engine.dialect import connect, literal, quoted, translate, with_spark_types, without_progress_bar
from mtls_spark.engine.naming import named_query
from mtls_spark.engine.seam import (
    Gatherer,
    Task,
    conform,
    group_starts,
    parquet_files,
    split_groups,
)
from mtls_spark.engine.workers import Work, Workers
from mtls_spark.errors import MtlsError
from mtls_spark.store.aliases import without_backslash
from mtls_spark.store.machine import count_cores, default_memory_mb

_BATCH = 2048  # rows
_HEAVY_BATCH = 256  # rows of a step that is worth spreading
_GROUPS_BATCH = 512  # rows; small groups are joined into tasks of at least this many
_THREAD_MB = 512  # each of DuckDB's threads sorts 122,880 rows in memory, so this allows for rows of 4 KB


@dataclass(frozen=True, eq=False)
class Query:
    """A frame. It holds on to its `sources`, since a table is dropped with the last frame that reads it."""

    text: str
    sources: tuple["Query", ...] = ()
    rows: pa.Table | None = None  # of a frame that was made from a small table


class DuckDBEngine(contextlib.ExitStack):
    """Runs steps on DuckDB and on worker processes. Leaving it ends the workers and deletes what was spilled."""

    def __init__(self, work_dir: str, partitions: int = 0, memory_mb: int = 0) -> None:
        """`partitions` bounds the cores used, and `memory_mb` DuckDB's memory. 0 chooses by the machine."""
        super().__init__()
        cores = min(partitions or count_cores(), count_cores())
        self.partitions = partitions or cores
        self._memory_mb = memory_mb or default_memory_mb()
        self._spill = Path(work_dir, f"spill-{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a folder that is only read may be read-only
            self.enter_context(_folder_while_needed(self._spill))
        self._database = self.enter_context(
            connect(
                threads=max(1, min(cores, self._memory_mb // _THREAD_MB)),
                memory_limit=f"{self._memory_mb}MiB",
                temp_directory=without_backslash(str(self._spill)),
                preserve_insertion_order=False,
            )
        )
        self._workers = self.enter_context(Workers(cores if self._spill.is_dir() else 1, self._spill))
        self._names = map("kept_{}".format, count())  # unlike a generator, it can be shared by threads
        self._unused: list[str] = []
        self._unstored: weakref.WeakKeyDictionary[Query, str] = weakref.WeakKeyDictionary()  # with their names
        self._storing = threading.Lock()

    def sql(self, query: str, **frames: Query) -> Query:
        text = translate(query, {name: f"({self._text(frame)})" for name, frame in frames.items()})
        return Query(text, tuple(frames.values()))

    def table(self, rows: pa.Table) -> Query:
        name = next(self._names)
        frame = Query(f"SELECT * FROM {name}", rows=rows)
        self._unstored[frame] = name
        return frame

    def read(self, folders: Sequence[str], schema: pa.Schema) -> Query:
        paths = [
            re.sub(r"[*?\[]", r"[\g<0>]", without_backslash(str(path))) for path in parquet_files(folders)
        ]  # they are globs
        with self._cursor() as cursor:
            types = cursor.from_arrow(schema.empty_table()).types
            source, found = "(SELECT 1) WHERE false", []
            if paths:
                listed = ", ".join(map(literal, paths))
                source = f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
                found = cursor.sql(f"FROM {source}").columns
        columns = (
            f"CAST({quoted(name) if name in found else 'NULL'} AS {kind}) AS {quoted(name)}"
            for name, kind in zip(schema.names, types, strict=True)
        )
        return Query(f"SELECT {', '.join(columns)} FROM {source}")

    def write(self, frame: Query, folder: str, files: int | None = None, order: Sequence[str] = ()) -> None:
        Path(folder).mkdir(parents=True)
        name = f"part-{uuid.uuid4().hex}"
        options = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '16MB'"
        target = without_backslash(f"{folder}/{name}-0.parquet")
        if files != 1 and not order:  # DuckDB keeps an order only within one file
            options += f", FILE_SIZE_BYTES '128MB', FILENAME_PATTERN '{name}-{{i}}'"
            target = without_backslash(folder)
        with named_query("write"), self._cursor(folder) as cursor:
            rows = self._rows(cursor, frame, order)
            cursor.execute(f"COPY ({rows.sql_query()}) TO {literal(target)} ({options})")

    def write_parts(self, frame: Query, folder: str, column: str) -> None:
        # DuckDB's own partitioned write holds rows of every part in memory. In a sorted table, each is found at once.
        name = quoted(column)
        ordered = self.keep(Query(f"SELECT * FROM ({self._text(frame)}) ORDER BY {name}", (frame,)))
        Path(folder).mkdir(parents=True)
        for part in self.collect(Query(f"SELECT DISTINCT {name} FROM ({ordered.text})"))[column].to_pylist():
            rows = Query(f"SELECT * EXCLUDE ({name}) FROM ({ordered.text}) WHERE {name} = {part}")
            self.write(rows, f"{folder}/{column}={part}")

    def keep(self, frame: Query) -> Query:
        with named_query("keep"), self._cursor() as cursor:
            return self._store(self._rows(cursor, frame))

    def map(self, frame: Query, step: Task, schema: pa.Schema, *, spread_by: str | None = None) -> Query:
        size = _BATCH if spread_by is None else _HEAVY_BATCH
        if frame.rows is not None:  # as on Spark, each of a few rows is a task
            size = max(1, min(size, -(-frame.rows.num_rows // self.partitions)))
        work = partial(_run, step, schema, ())
        return self._gather(frame, (), size, schema, partial(self._workers.run, work))

    def map_tasks(self, tasks: pa.Table, step: Task, schema: pa.Schema) -> Query:
        return self.map(self.table(tasks), step, schema)

    def map_groups(
        self, frame: Query, keys: Sequence[str], order: Sequence[str], step: Task, schema: pa.Schema
    ) -> Query:
        def run(batches: Iterator[pa.Table], deliver: Callable[[pa.Table], None]) -> None:
            work: Work = partial(_run, step, schema, tuple(keys))
            self._workers.run(work, _whole_groups(batches, keys), deliver)

        return self._gather(frame, (*keys, *order), _GROUPS_BATCH, schema, run)

    def collect(self, frame: Query) -> pa.Table:
        if frame.rows is not None:
            return frame.rows
        with named_query("collect"), self._cursor() as cursor:
            return self._rows(cursor, frame).to_arrow_table()

    def count(self, frame: Query) -> int:
        if frame.rows is not None:
            return frame.rows.num_rows
        with named_query("count"), self._cursor() as cursor:
            return cursor.execute(f"SELECT count(*) FROM ({self._text(frame)})").fetchall()[0][0]

    def _rows(self, cursor: Any, frame: Query, order: Sequence[str] = ()) -> duckdb.DuckDBPyRelation:
        rows = with_spark_types(cursor.sql(self._text(frame)))
        return rows.order(", ".join(f"{quoted(column)} NULLS FIRST" for column in order)) if order else rows

    def _text(self, frame: Query) -> str:
        """Spell a frame for a query. A small table enters the database only now."""
        with self._storing:
            if name := self._unstored.pop(frame, None):
                with self._cursor() as cursor:
                    cursor.from_arrow(frame.rows).create(name)
                weakref.finalize(frame, self._unused.append, name)
        return frame.text

    def _gather(
        self,
        frame: Query,
        order: Sequence[str],
        size: int,
        schema: pa.Schema,
        run: Callable[[Iterator[pa.Table], Callable[[pa.Table], None]], None],
    ) -> Query:
        """Stream a frame's rows into `run`, in batches of `size`, and store what it delivers."""
        with named_query("map"), self._cursor() as reading, self._cursor() as writing:
            source, name = self._rows(reading, frame, order), next(self._names)
            result = self._store(writing.from_arrow(schema.empty_table()), name)
            gatherer = Gatherer()

            def insert(tables: Iterable[pa.Table]) -> None:
                for rows in tables:
                    writing.from_arrow(rows).insert_into(name)

            batches = (pa.Table.from_batches([batch]) for batch in source.to_arrow_reader(size) if batch.num_rows)
            run(batches, lambda rows: insert(gatherer.add(rows)))
            insert(gatherer.flush())
        return result

    def _store(self, rows: duckdb.DuckDBPyRelation, name: str = "") -> Query:
        name = name or next(self._names)
        rows.create(name)
        frame = Query(f"SELECT * FROM {name}")
        weakref.finalize(frame, self._unused.append, name)
        return frame

    @contextlib.contextmanager
    def _cursor(self, target: str = "") -> Iterator[Any]:
        """Give a connection for one thread's use, and put DuckDB's complaints about room in a user's terms."""
        try:
            with without_progress_bar(self._database.cursor()) as cursor:
                with contextlib.suppress(IndexError):
                    while True:
                        cursor.execute(f"DROP TABLE {self._unused.pop()}")
                yield cursor
        except (duckdb.Error, OSError) as error:  # a stream hands on DuckDB's errors as OSErrors
            text = str(error)
            if isinstance(error, OSError) and error.errno:
                raise
            if os.strerror(errno.ENOSPC) in text or "max_temp_directory_size" in text:
                place = target if target and str(self._spill) not in text else str(self._spill)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), place) from error
            if "Out of Memory" in text:
                raise MtlsError(
                    f"DuckDB needs more than {self._memory_mb:,} MB here. Raise run.memory_limit_mb."
                ) from error
            if isinstance(error, duckdb.IOException):
                raise OSError(errno.EIO, text.partition("\n")[0]) from error
            raise


def _run(step: Task, schema: pa.Schema, keys: Sequence[str], task: pa.Table) -> Iterator[pa.Table]:
    gatherer = Gatherer()
    for rows in split_groups([task], keys) if keys else [task]:
        for result in conform(step(rows), schema):
            yield from gatherer.add(result)
    yield from gatherer.flush()


def _whole_groups(batches: Iterable[pa.Table], keys: Sequence[str]) -> Iterator[pa.Table]:
    """Cut a sorted stream again, so that no group lies in two batches."""
    pending: list[pa.Table] = []
    for batch in batches:
        last = group_starts(batch, keys)[-1]
        if last or (pending and pending[-1].select(keys)[-1:] != batch.select(keys)[:1]):
            yield pa.concat_tables([*pending, batch[:last]])
            pending = []
        pending.append(batch[last:])
    if pending:
        yield pa.concat_tables(pending)


@contextlib.contextmanager
def _folder_while_needed(folder: Path) -> Iterator[None]:
    """Make a folder. Afterwards remove it, and the parents made for it, where they are empty."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for path in made:
                path.rmdir()
