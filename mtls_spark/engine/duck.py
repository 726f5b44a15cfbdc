"""DuckDB with every frame in memory, for tests and experiments that look at the frames."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.engine import in_process
from mtls_spark.engine.dialect import connect, translate, with_spark_types
from mtls_spark.engine.seam import ScanStep, Step, parquet_files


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

    def write(self, frame: pa.Table, folder: str, files: int | None = None) -> None:
        Path(folder).mkdir(parents=True)
        pq.write_table(frame, Path(folder, "part-00000.parquet"))

    def write_parts(self, frame: pa.Table, folder: str, column: str) -> None:
        Path(folder).mkdir(parents=True)
        for name, rows in in_process.split_parts(frame, column).items():
            self.write(rows, f"{folder}/{name}")

    def keep(self, frame: pa.Table) -> pa.Table:
        return frame

    def map(self, frame: pa.Table, step: Step, schema: pa.Schema, *, spread_by: str | None = None) -> pa.Table:
        return in_process.map_rows(frame, step, schema)

    def map_tasks(self, tasks: pa.Table, step: Step, schema: pa.Schema) -> pa.Table:
        return self.map(tasks, step, schema)

    def map_groups(
        self, frame: pa.Table, keys: Sequence[str], order: Sequence[str], step: Step, schema: pa.Schema
    ) -> pa.Table:
        return in_process.map_groups(frame, keys, order, step, schema)

    def scan(
        self, frame: pa.Table, keys: Sequence[str], order: Sequence[str], step: ScanStep, schema: pa.Schema
    ) -> pa.Table:
        return in_process.scan(frame, keys, order, step, schema)

    def collect(self, frame: pa.Table) -> pa.Table:
        return frame

    def count(self, frame: pa.Table) -> int:
        return frame.num_rows
