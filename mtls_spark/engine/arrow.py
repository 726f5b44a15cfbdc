"""Small Arrow tables into and out of Spark. Spark 3.5 has no calls for this, so there they cross as Python rows."""

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

_KNOWS_ARROW = hasattr(DataFrame, "toArrow")


def from_arrow(spark: SparkSession, rows: pa.Table) -> DataFrame:
    columns = from_arrow_schema(rows.schema)
    if not _KNOWS_ARROW:
        return spark.createDataFrame(rows.to_pylist(), columns)
    return spark.createDataFrame(rows.cast(to_arrow_schema(columns)).combine_chunks(), columns)


def to_arrow(frame: DataFrame) -> pa.Table:
    if not _KNOWS_ARROW:
        return pa.Table.from_pylist([row.asDict(True) for row in frame.collect()], to_arrow_schema(frame.schema))
    return frame.toArrow()
