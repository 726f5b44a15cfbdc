"""The engine on Spark."""

import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, Observation, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from mtls_spark.engine.arrow import from_arrow, to_arrow
from mtls_spark.engine.naming import named_query
from mtls_spark.engine.seam import (
    Frame,
    Gatherer,
    Rows,
    Task,
    conform,
    parquet_files,
    split_groups,
)
from mtls_spark.errors import MtlsError
from mtls_spark.store.files import escape_glob
from mtls_spark.store.hadoop import default_is_local

# Whatever the cluster is set to, a file that cannot be read fails the job.
EVERY_FILE = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false"}
# The second algorithm, which some clusters choose, shows the files of tasks that fail.
_COMMITTER = {"mapreduce.fileoutputcommitter.algorithm.version": "1"}
# A filter on a key can skip most of a large file. And a task holds a whole row group in the heap as it writes.
_ROW_GROUPS = {"parquet.block.size": str(16 << 20)}
# A kept frame is read a few times and whole, and is mostly digests: dictionaries and statistics would be wasted on it.
_PLAIN = _ROW_GROUPS | {"parquet.enable.dictionary": "false", "parquet.column.statistics.enabled": "false"}


@dataclass(frozen=True, eq=False)
class _Small:
    """A table that enters the JVM only when a query needs it."""

    rows: pa.Table
    sent: Callable[[], DataFrame]


def _spark(frame: Frame) -> DataFrame:
    return frame.sent() if isinstance(frame, _Small) else frame


class SparkEngine:
    """Runs steps on a SparkSession, and breaks lineage through Parquet, which survives a lost executor.

    A job costs a tenth of a second however little it does. So rows are counted without one where they can be.
    """

    def __init__(self, spark: SparkSession, work_dir: str, partitions: int) -> None:
        self.spark = spark
        self.partitions = partitions
        self._work_dir = work_dir
        self._numbers = count()
        self._counters: WeakKeyDictionary[DataFrame, Callable[[], int]] = WeakKeyDictionary()
        self._plain_is_local = default_is_local()

    def sql(self, query: str, **frames: Frame) -> DataFrame:
        # Given the frames, `spark.sql` would do the same, but give one name to a frame that is joined with itself.
        views = {name: f"mtls_{uuid.uuid4().hex}" for name in frames}
        try:
            for name, frame in frames.items():
                _spark(frame).createOrReplaceTempView(views[name])
            return self.spark.sql(query.format(**views))
        finally:
            for view in views.values():
                self.spark.catalog.dropTempView(view)

    def table(self, rows: pa.Table) -> Frame:
        return _Small(rows, cache(partial(from_arrow, self.spark, rows)))

    def read(self, folders: Sequence[str], schema: pa.Schema) -> DataFrame:
        if not folders:
            frame = from_arrow(self.spark, schema.empty_table())
        else:
            reader = self.spark.read.options(**EVERY_FILE).schema(from_arrow_schema(schema))
            frame = reader.parquet(*map(escape_glob, folders), datetimeRebaseMode="CORRECTED")
        if all(map(self._is_local, folders)):
            self._counters[frame] = lambda: sum(pq.read_metadata(file).num_rows for file in parquet_files(folders))
        return frame

    def write(self, frame: Frame, folder: str, files: int | None = None, order: Sequence[str] = ()) -> None:
        frame = _spark(frame) if files is None else _spark(frame).repartition(files)
        self._save(frame.orderBy(*order) if order else frame, folder, _ROW_GROUPS | {"compression": "zstd"})

    def write_parts(self, frame: Frame, folder: str, column: str) -> None:
        together = self.sql(f"SELECT /*+ REBALANCE(`{column}`) */ * FROM {{rows}}", rows=frame)
        self._save(together, folder, _ROW_GROUPS | {"compression": "zstd"}, column)

    def keep(self, frame: Frame) -> DataFrame:
        frame, folder = _spark(frame), f"{self._work_dir}/{next(self._numbers)}"
        self._save(frame, folder, _PLAIN | {"compression": "snappy"})
        return self.read([folder], to_arrow_schema(frame.schema))

    def _save(self, frame: DataFrame, folder: str, options: dict[str, str], part: str | None = None) -> None:
        """Write a frame. An object store renames by copying, so there the files must be shown to be the tasks'."""
        made = None if self._is_local(folder) else Observation()
        counted = frame.observe(made, functions.count("*").alias("n")) if made is not None else frame
        with self._described("write"):
            counted.write.options(**options, **_COMMITTER).parquet(folder, partitionBy=part)
        if made is not None:
            reader = self.spark.read.options(**EVERY_FILE, recursiveFileLookup="true").schema("unread INT")
            if (found := reader.parquet(escape_glob(folder)).count()) != made.get["n"]:
                raise MtlsError(
                    f"{folder} holds {found:,} rows, and the tasks that succeeded wrote {made.get['n']:,}."
                    " Nothing was published. Run again."
                )

    def map(self, frame: Frame, step: Task, schema: pa.Schema, *, spread_by: str | None = None) -> DataFrame:
        frame = _spark(frame) if spread_by is None else self._spread(frame, [spread_by])
        return frame.mapInArrow(partial(_run, step, schema, ()), from_arrow_schema(schema))

    def map_tasks(self, tasks: pa.Table, step: Task, schema: pa.Schema) -> DataFrame:
        # Spark gives each row of so small a table a partition, with no shuffle.
        return self.map(self.table(tasks), step, schema)

    def map_groups(
        self, frame: Frame, keys: Sequence[str], order: Sequence[str], step: Task, schema: pa.Schema
    ) -> DataFrame:
        grouped = self._spread(frame, keys).sortWithinPartitions(*keys, *order)
        return grouped.mapInArrow(partial(_run, step, schema, tuple(keys)), from_arrow_schema(schema))

    def _spread(self, frame: Frame, keys: Sequence[str]) -> DataFrame:
        """Shuffle into all the partitions. Adaptive execution would put small but CPU-heavy groups in few tasks.

        Given the bare keys, Spark would make do with an earlier shuffle by them, which it has already shrunk.
        """
        return _spark(frame).repartition(self.partitions, functions.xxhash64(*keys))

    def collect(self, frame: Frame) -> pa.Table:
        if isinstance(frame, _Small):
            return frame.rows
        with self._described("collect"):
            return to_arrow(frame)

    def count(self, frame: Frame) -> int:
        if isinstance(frame, _Small):
            return frame.rows.num_rows
        with self._described("count"):
            return self._counters.get(frame, frame.count)()

    @contextlib.contextmanager
    def _described(self, action: str) -> Iterator[None]:
        context = self.spark.sparkContext
        before: Any = context.getLocalProperty("spark.job.description")
        with named_query(action) as name:
            context.setJobDescription(name)
            try:
                yield
            finally:
                with contextlib.suppress(Exception):  # a JVM that has died must not hide the error that says so
                    context.setJobDescription(before)

    def _is_local(self, folder: str) -> bool:
        return self._plain_is_local and folder.startswith("/")


def _run(
    step: Task, schema: pa.Schema, keys: Sequence[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    tables = _tables(batches)
    results = (step(table) for table in (split_groups(tables, keys) if keys else tables))
    return _batches(results, schema)


def _tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([batch]) for batch in batches if batch.num_rows)


def _batches(results: Iterable[Rows], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    gatherer = Gatherer()
    for result in results:
        for table in conform(result, schema):
            for gathered in gatherer.add(table):
                yield from gathered.to_batches()
    for gathered in gatherer.flush():
        yield from gathered.to_batches()
