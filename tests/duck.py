"""DuckDB with every frame in memory, for tests that look at the frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mtls_spark.engine.dialect import connect, translate, with_spark_types
from mtls_spark.engine.seam import Rows, Task, conform, parquet_files, split_groups

_BATCH = 1000  # rows


class DuckEngine:
    """An engine on one thread, whose frames are Arrow tables."""

    partitions = 1

    def __init__(self) -> None:
        self._database = connect(threads=1)

    def sql(self, query: str, **frames: pa.Table) -> pa.Table:
        with self._database.cursor() as cursor:
            for name, frame in frames.items():
                cursor.register(f"given_{name}", frame)
            text = translate(query, {name: f"given_{name}" for name in frames})
            return with_spark_types(cursor.sql(text)).to_arrow_table()

    def table(self, rows: pa.Table) -> pa.Table:
        return rows

    def read(self, folders: Sequence[str], schema: pa.Schema) -> pa.Table:
        tables = [pq.read_table(file, schema=schema, partitioning=None) for file in parquet_files(folders)]
        return pa.concat_tables([schema.empty_table(), *tables])

    def write(self, frame: pa.Table, folder: str, files: int | None = None, order: Sequence[str] = ()) -> None:
        Path(folder).mkdir(parents=True)
        pq.write_table(_sorted(frame, order) if order else frame, Path(folder, "part-00000.parquet"))

    def write_parts(self, frame: pa.Table, folder: str, column: str) -> None:
        Path(folder).mkdir(parents=True)
        for part in pc.unique(frame[column]).to_pylist():
            self.write(frame.filter(pc.equal(frame[column], part)).drop_columns(column), f"{folder}/{column}={part}")

    def keep(self, frame: pa.Table) -> pa.Table:
        return frame

    def map(self, frame: pa.Table, step: Task, schema: pa.Schema, *, spread_by: str | None = None) -> pa.Table:
        batches = (frame.slice(start, _BATCH).combine_chunks() for start in range(0, frame.num_rows, _BATCH))
        return _joined(map(step, batches), schema)

    def map_tasks(self, tasks: pa.Table, step: Task, schema: pa.Schema) -> pa.Table:
        return self.map(tasks, step, schema)

    def map_groups(
        self, frame: pa.Table, keys: Sequence[str], order: Sequence[str], step: Task, schema: pa.Schema
    ) -> pa.Table:
        return _joined(map(step, split_groups([_sorted(frame, [*keys, *order])], keys)), schema).combine_chunks()

    def collect(self, frame: pa.Table) -> pa.Table:
        return frame

    def count(self, frame: pa.Table) -> int:
        return frame.num_rows


def _joined(results: Iterable[Rows], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([schema.empty_table(), *(table for result in results for table in conform(result, schema))])


def _sorted(rows: pa.Table, columns: Sequence[str]) -> pa.Table:
    """Sort as Spark does, with nulls first."""
    keys = [key for column in columns for key in (rows[column].is_valid(), rows[column])]
    named = pa.table({str(number): key for number, key in enumerate(keys)})
    return rows.take(pc.sort_indices(named, [(name, "ascending") for name in named.column_names]))
