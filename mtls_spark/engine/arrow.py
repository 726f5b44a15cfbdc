"""Arrow tables into and out of Spark. Spark 3.5 has no public calls for this."""

import functools
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.serializers import ArrowStreamSerializer
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

_PUBLIC = hasattr(DataFrame, "toArrow")
_BATCH = 2048  # rows


def from_arrow(spark: SparkSession, rows: pa.Table, session: Any = None) -> Any:
    """Return the JVM's DataFrame of these rows: in the session of `spark`, or in another of the JVM's."""
    given: Any = spark
    columns, tools = from_arrow_schema(rows.schema), _tools(given._jvm)
    # Spark expects a batch, and Arrow makes none of no rows.
    plain = rows.cast(to_arrow_schema(columns))
    batches = given.sparkContext._serialize_to_jvm(
        plain.combine_chunks().to_batches(_BATCH) if plain.num_rows else [pa.RecordBatch.from_pylist([], plain.schema)],
        ArrowStreamSerializer(),
        tools.readArrowStreamFromFile,
        lambda: given._jvm.ArrowIteratorServer(),
    )
    return tools.toDataFrame(batches, columns.json(), session or given._jsparkSession)


@functools.cache
def _tools(jvm: Any) -> Any:
    """To find a class by its short name, py4j tries each imported package, and searches every jar for it."""
    return jvm.PythonSQLUtils


def to_arrow(frame: DataFrame) -> pa.Table:
    if _PUBLIC:
        return frame.toArrow()
    batches = frame._collect_as_arrow()  # type: ignore[operator]
    return pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
