"""Records from a table in this process's memory: pandas, Polars, Arrow, or any other that Arrow can take."""

from typing import Any

import pandas as pd
import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import UsageError
from mtls_spark.formats import names, record_from_mapping
from mtls_spark.formats.parquet import table_rows, used_columns
from mtls_spark.pipeline.ingest.parse import Intake, as_row
from mtls_spark.store.tables import STORED_RECORDS


def rows_in_memory(articles: Any, config: InputConfig) -> list[dict[str, Any]]:
    if isinstance(articles, pd.DataFrame):  # its columns may mix types, which Arrow refuses
        frame = articles.reset_index([name for name in articles.index.names if name and name not in articles] or None)
        columns = _checked(list(map(str, frame.columns)), config)
        cells = frame.rename(columns=str)[columns].itertuples(index=False, name=None)
        return [dict(zip(columns, map(_plain, row), strict=True)) for row in cells]
    if not hasattr(articles, "__arrow_c_stream__"):
        raise UsageError(f"articles must be a Spark, pandas, Polars or Arrow table, not a {type(articles).__name__}.")
    table = pa.table(articles)
    return list(table_rows(table.select(_checked(table.column_names, config))))


def records_in_memory(rows: list[dict[str, Any]], engine: Engine, intake: Intake) -> Frame:
    records = (record_from_mapping(row, intake.config, f"row {number}") for number, row in enumerate(rows, 1))
    return engine.table(pa.concat_tables([STORED_RECORDS.empty_table(), *intake.tables(map(as_row, records))]))


def _checked(columns: list[str], config: InputConfig) -> list[str]:
    if role := max({"text", "date"} - names.roles_among(columns, config), default=None):
        raise UsageError(f"articles has no {role} column. Set input.{role}_field to one of {', '.join(columns)}.")
    used = used_columns(tuple(columns), config)
    if repeated := [name for name in used if used.count(name) > 1]:
        raise UsageError(f"articles has more than one column `{repeated[0]}`. Drop all but one.")
    return used


def _plain(cell: Any) -> Any:
    """pandas holds a list as an array."""
    return cell.tolist() if getattr(cell, "ndim", 0) else cell
