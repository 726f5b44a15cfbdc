"""The engine on Spark."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from mtls_spark.engine.seam import Gatherer, Rows, ScanStep, Step, conform, scan_groups, split_groups

# A kept frame is read a few times and whole, and is mostly digests: dictionaries and statistics would be wasted on it.
_PLAIN = {"parquet.enable.dictionary": "false", "parquet.column.statistics.enabled": "false"}


class SparkEngine:
    """Runs steps on a SparkSession, and breaks lineage through Parquet, which survives a lost executor."""

    def __init__(self, spark: SparkSession, work_dir: str, partitions: int) -> None:
        self.spark = spark
        self.partitions = partitions
        self._folders = (f"{work_dir}/{number}" for number in count())

    def sql(self, query: str, **frames: DataFrame) -> DataFrame:
        return self.spark.sql(query, **frames)  # type: ignore[arg-type]

    def table(self, rows: pa.Table) -> DataFrame:
        if rows.num_rows:
            return self.spark.createDataFrame(rows)
        columns = from_arrow_schema(rows.schema)
        nulls = (f"CAST(NULL AS {column.dataType.simpleString()}) AS `{column.name}`" for column in columns)
        return self.spark.sql(f"SELECT {', '.join(nulls)} WHERE false")

    def read(self, folders: Sequence[str], schema: pa.Schema) -> DataFrame:
        if not folders:
            return self.table(schema.empty_table())
        return self.spark.read.schema(from_arrow_schema(schema)).parquet(*map(_literal, folders))

    def write(self, frame: DataFrame, folder: str, files: int | None = None) -> None:
        (frame if files is None else frame.repartition(files)).write.parquet(folder, compression="zstd")

    def keep(self, frame: DataFrame) -> DataFrame:
        folder = next(self._folders)
        frame.write.options(**_PLAIN).parquet(folder, compression="snappy")
        return self.spark.read.schema(frame.schema).parquet(_literal(folder))

    def map(self, frame: DataFrame, step: Step, schema: pa.Schema, *, spread_by: str | None = None) -> DataFrame:
        if spread_by is not None:
            frame = frame.repartition(self.partitions, spread_by)
        return frame.mapInArrow(partial(_run, step, schema, ()), from_arrow_schema(schema))

    def map_groups(
        self, frame: DataFrame, keys: Sequence[str], order: Sequence[str], step: Step, schema: pa.Schema
    ) -> DataFrame:
        # The number is explicit, or adaptive execution would put all the small but CPU-heavy groups in one task.
        grouped = frame.repartition(self.partitions, *keys).sortWithinPartitions(*keys, *order)
        return grouped.mapInArrow(partial(_run, step, schema, tuple(keys)), from_arrow_schema(schema))

    def scan(
        self, frame: DataFrame, keys: Sequence[str], order: Sequence[str], step: ScanStep, schema: pa.Schema
    ) -> DataFrame:
        ordered = frame.repartition(1).sortWithinPartitions(*keys, *order)
        return ordered.mapInArrow(partial(_scan, step, schema, tuple(keys)), from_arrow_schema(schema))

    def collect(self, frame: DataFrame) -> pa.Table:
        return frame.toArrow()

    def count(self, frame: DataFrame) -> int:
        return frame.count()


def _literal(path: str) -> str:
    """Escape a path, which Spark's reader would take for a glob."""
    return "".join(f"\\{char}" if char in "\\*?[]{}" else char for char in path)


def _run(
    step: Step, schema: pa.Schema, keys: Sequence[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    tables = _tables(batches)
    results = (step(table) for table in (split_groups(tables, keys) if keys else tables))
    return _batches(results, schema)


def _scan(
    step: ScanStep, schema: pa.Schema, keys: Sequence[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    return _batches([scan_groups(step, _tables(batches), keys)], schema)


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
