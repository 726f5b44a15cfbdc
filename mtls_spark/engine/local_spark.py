"""The engine on a Spark that has one machine, where the driver is as near to the rows as any executor.

A job costs a tenth of a second however little it does, and a Python worker takes seconds to start. So the driver holds
small frames as Arrow tables, reads and writes their files, and runs Python steps on them. A query on nothing else is
one task. Whatever reads a large frame, or one of unknown size, runs as it does on a cluster.
"""

from collections import deque
from collections.abc import Hashable, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

import pyarrow as pa
from pyspark.sql import SparkSession

from mtls_spark.engine import in_process
from mtls_spark.engine.seam import Frame, ScanStep, Step, parquet_files
from mtls_spark.engine.single_task import Held, Query, SingleTask
from mtls_spark.engine.small_files import read_within, write_folder
from mtls_spark.engine.spark import SparkEngine

SMALL_BYTES = 8 << 20  # of Arrow: all that a query reads
_FILES = 200  # the driver opens no more for one frame
_STEP_BYTES = 4 << 20
_HEAVY_ROWS = 1000  # of a step that is worth spreading: a few seconds of one core
_TINY_BYTES = 1 << 20
_TINY_READINGS = 32  # outlast their users, so that reading the files again sends nothing to the JVM


class LocalSparkEngine:
    """Its frames are `Held`, `Query`, and those of the `SparkEngine` that does the large work."""

    def __init__(self, spark: SparkSession, work_dir: str, partitions: int) -> None:
        self.spark = spark
        self.partitions = partitions
        self._large = SparkEngine(spark, work_dir, partitions)
        self._single = SingleTask(spark)
        self._as_large: WeakKeyDictionary[Held | Query, Frame] = WeakKeyDictionary()
        self._readings: WeakValueDictionary[Hashable, Held] = WeakValueDictionary()
        self._tiny: deque[Held] = deque(maxlen=_TINY_READINGS)
        self._too_large: set[Hashable] = set()

    def sql(self, query: str, **frames: Frame) -> Frame:
        return Query(query, {name: frame for name, frame in frames.items() if f"{{{name}}}" in query})

    def table(self, rows: pa.Table) -> Frame:
        return Held(rows)

    def read(self, folders: Sequence[str], schema: pa.Schema) -> Frame:
        return self._read_small(folders, schema) or self._large.read(folders, schema)

    def write(self, frame: Frame, folder: str, files: int | None = None) -> None:
        if self._large.is_local(folder) and (held := self._held(frame)):
            write_folder(held.rows, folder)
        else:
            self._large.write(self._spread(frame), folder, files)

    def write_parts(self, frame: Frame, folder: str, column: str) -> None:
        if self._large.is_local(folder) and (held := self._held(frame)):
            Path(folder).mkdir(parents=True)
            for name, rows in in_process.split_parts(held.rows, column).items():
                write_folder(rows, f"{folder}/{name}")
        else:
            self._large.write_parts(self._spread(frame), folder, column)

    def keep(self, frame: Frame) -> Frame:
        if held := self._held(frame):
            return held
        folder, columns = self._large.set_aside(self._spread(frame))
        return self._read_small([folder], columns) or self._large.read([folder], columns)

    def map(self, frame: Frame, step: Step, schema: pa.Schema, *, spread_by: str | None = None) -> Frame:
        held = self._held(frame)
        if held and held.size <= _STEP_BYTES and (spread_by is None or held.rows.num_rows <= _HEAVY_ROWS):
            return Held(in_process.map_rows(held.rows, step, schema))
        return self._large.map(self._spread(frame), step, schema, spread_by=spread_by)

    def map_tasks(self, tasks: pa.Table, step: Step, schema: pa.Schema) -> Frame:
        return self._large.map_tasks(tasks, step, schema)

    def map_groups(
        self, frame: Frame, keys: Sequence[str], order: Sequence[str], step: Step, schema: pa.Schema
    ) -> Frame:
        held = self._held(frame)
        if held and held.size <= _STEP_BYTES:
            return Held(in_process.map_groups(held.rows, keys, order, step, schema))
        return self._large.map_groups(self._spread(frame), keys, order, step, schema)

    def scan(self, frame: Frame, keys: Sequence[str], order: Sequence[str], step: ScanStep, schema: pa.Schema) -> Frame:
        if held := self._held(frame):
            return Held(in_process.scan(held.rows, keys, order, step, schema))
        return self._large.scan(self._spread(frame), keys, order, step, schema)

    def collect(self, frame: Frame) -> pa.Table:
        held = self._held(frame)
        return held.rows if held else self._large.collect(self._spread(frame))

    def count(self, frame: Frame) -> int:
        held = self._held(frame)
        return held.rows.num_rows if held else self._large.count(self._spread(frame))

    def _held(self, frame: Frame) -> Held | None:
        """Compute a frame, if all that it reads is small."""
        if not isinstance(frame, Query):
            return frame if isinstance(frame, Held) else None
        if frame.result is None:
            text, leaves = frame.flatten()
            if all(isinstance(leaf, Held) for leaf in leaves) and sum(leaf.size for leaf in leaves) <= SMALL_BYTES:
                frame.result = Held(self._single.run(text, leaves))
        return frame.result

    def _spread(self, frame: Frame) -> Frame:
        """Turn a frame into one of the large engine's."""
        if isinstance(frame, Query):
            frame = frame.result or frame
        elif not isinstance(frame, Held):
            return frame
        if frame not in self._as_large:
            if isinstance(frame, Held):
                self._as_large[frame] = self._large.table(frame.rows)
            else:
                sources = {name: self._spread(source) for name, source in frame.sources.items()}
                self._as_large[frame] = self._large.sql(frame.text, **sources)
        return self._as_large[frame]

    def _read_small(self, folders: Sequence[str], schema: pa.Schema) -> Held | None:
        if not all(map(self._large.is_local, folders)) or len(files := parquet_files(folders)) > _FILES:
            return None
        found = [file.stat() for file in files]
        if sum(one.st_size for one in found) > SMALL_BYTES:
            return None
        # A takedown replaces files under their own names.
        key = (schema, *files, *((one.st_size, one.st_mtime_ns) for one in found))
        if (held := self._readings.get(key)) or key in self._too_large:
            return held
        if (rows := read_within(files, schema, SMALL_BYTES)) is None:
            self._too_large.add(key)
            return None
        held = self._readings[key] = Held(rows)
        if held.size < _TINY_BYTES:
            self._tiny.append(held)
        return held
