"""The engine without a JVM: the same steps, with their Spark SQL translated for DuckDB."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import sqlglot

from mtls_spark.engine.seam import ScanStep, Step, conform, scan_groups, split_groups


@cache
def _translate(query: str) -> str:
    return sqlglot.transpile(query, read="spark", write="duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE)[0]


class DuckEngine:
    """An engine whose frames are Arrow tables in memory."""

    partitions = 1

    def __init__(self) -> None:
        self._db = duckdb.connect(config={"threads": 1, "disabled_optimizers": "join_order"})  # as Spark
        self._db.sql("CREATE MACRO xxhash64(value) AS hash(value)")  # only cache keys hang on its values

    def sql(self, query: str, **frames: pa.Table) -> pa.Table:
        for name, frame in frames.items():
            self._db.register(f"frame_{name}", frame)
        result = self._db.sql(_translate(query.format(**{name: f"frame_{name}" for name in frames}))).to_arrow_table()
        for name in frames:
            self._db.unregister(f"frame_{name}")
        # DuckDB sums integers into decimals, where Spark gives integers.
        fields = [
            field.with_type(pa.int64()) if field.type == pa.decimal128(38, 0) else field for field in result.schema
        ]
        return result.cast(pa.schema(fields))

    def table(self, rows: pa.Table) -> pa.Table:
        return rows

    def read(self, folders: Sequence[str], schema: pa.Schema) -> pa.Table:
        files = [file for folder in folders for file in sorted(Path(folder).iterdir()) if file.suffix == ".parquet"]
        tables = [pq.read_table(file, schema=schema, partitioning=None) for file in files]
        return pa.concat_tables([schema.empty_table(), *tables])

    def write(self, frame: pa.Table, folder: str, files: int | None = None) -> None:
        Path(folder).mkdir(parents=True)
        pq.write_table(frame, Path(folder, "part-00000.parquet"))

    def keep(self, frame: pa.Table) -> pa.Table:
        return frame

    def map(self, frame: pa.Table, step: Step, schema: pa.Schema, *, spread_by: str | None = None) -> pa.Table:
        batches = (frame.slice(start, 1000).combine_chunks() for start in range(0, frame.num_rows, 1000))
        results = [table for batch in batches for table in conform(step(batch), schema)]
        return pa.concat_tables([schema.empty_table(), *results])

    def map_groups(
        self, frame: pa.Table, keys: Sequence[str], order: Sequence[str], step: Step, schema: pa.Schema
    ) -> pa.Table:
        ordered = frame.sort_by([(column, "ascending") for column in (*keys, *order)])
        results = [table for group in split_groups([ordered], keys) for table in conform(step(group), schema)]
        return pa.concat_tables([schema.empty_table(), *results]).combine_chunks()

    def scan(
        self, frame: pa.Table, keys: Sequence[str], order: Sequence[str], step: ScanStep, schema: pa.Schema
    ) -> pa.Table:
        ordered = frame.sort_by([(column, "ascending") for column in (*keys, *order)])
        results = conform(scan_groups(step, [ordered], keys), schema)
        return pa.concat_tables([schema.empty_table(), *results]).combine_chunks()

    def collect(self, frame: pa.Table) -> pa.Table:
        return frame

    def count(self, frame: pa.Table) -> int:
        return frame.num_rows
