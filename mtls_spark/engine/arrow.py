"""Arrow tables into and out of Spark. Spark 4 has public calls for this; in 3.5 the same code lies one level down."""

from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

_PUBLIC = hasattr(DataFrame, "toArrow")


def from_arrow(spark: SparkSession, rows: pa.Table) -> DataFrame:
    if _PUBLIC:
        return spark.createDataFrame(rows)
    from pyspark.sql.pandas.serializers import ArrowStreamSerializer

    session: Any = spark
    columns, tools = from_arrow_schema(rows.schema), session._jvm.PythonSQLUtils
    batches = session.sparkContext._serialize_to_jvm(
        rows.cast(to_arrow_schema(columns)).combine_chunks().to_batches(),
        ArrowStreamSerializer(),
        tools.readArrowStreamFromFile,
        lambda: session._jvm.ArrowIteratorServer(),
    )
    return DataFrame(tools.toDataFrame(batches, columns.json(), session._jsparkSession), spark)


def to_arrow(frame: DataFrame) -> pa.Table:
    if _PUBLIC:
        return frame.toArrow()
    batches = frame._collect_as_arrow()  # type: ignore[operator]
    return pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
