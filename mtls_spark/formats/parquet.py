"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names
from mtls_spark.formats.record import Row, Unreadable, rejected

_BATCH_ROWS = 128
_BATCH_BYTES = 8 << 20


def read_parquet(file: BinaryIO, config: InputConfig, part: tuple[int, int]) -> Iterator[Row]:
    """Read one share of the row groups."""
    share, shares = part
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="ms")
        keys = tuple(table.schema_arrow.names)
    except (pa.ArrowException, OSError, ValueError) as error:
        if share:
            return
        file.seek(max(0, file.seek(0, 2) - 4))
        cause = f"damaged file: {error}" if file.read(4) == b"PAR1" else "truncated file: the Parquet footer is missing"
        raise Unreadable(cause) from None
    columns = used_columns(keys, config)
    first = 0
    for index in range(table.num_row_groups):
        group = table.metadata.row_group(index)
        if index * shares // table.num_row_groups == share:
            yield from _read_group(table, index, columns, first)
        first += group.num_rows


def used_columns(keys: tuple[str, ...], config: InputConfig) -> list[str]:
    """Unused columns (HTML, vectors) can be most of a table. They are read only to be named in a rejection."""
    used = {role: names.used_keys(keys, role, config) for role in names.ROLES}
    wanted = set().union(*used.values(), {"description", "summary"}) if used["text"] and used["date"] else set(keys)
    return [key for key in keys if key in wanted]


def table_rows(table: pa.Table | pa.RecordBatch) -> Iterator[dict[str, Any]]:
    return (
        dict(zip(table.schema.names, cells, strict=True)) for cells in zip(*map(_cells, table.columns), strict=True)
    )


def _read_group(table: pq.ParquetFile, index: int, columns: list[str], number: int) -> Iterator[Row]:
    group = table.metadata.row_group(index)
    last = number + group.num_rows
    size = max(1, min(_BATCH_ROWS, _BATCH_BYTES * group.num_rows // max(1, group.total_byte_size)))
    try:
        for batch in table.iter_batches(size, [index], columns, use_threads=False):
            for fields in table_rows(batch):
                number += 1
                yield Row(fields, f"row {number}")
    except (pa.ArrowException, OSError, ValueError) as error:
        yield rejected(f"rows {number + 1} to {last}", f"damaged file: {error}")


def _cells(column: pa.Array) -> list[Any]:
    if pa.types.is_map(column.type):
        return [None if pairs is None else dict(pairs) for pairs in column.to_pylist()]
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        return [_cell(scalar) for scalar in column]


def _cell(scalar: pa.Scalar) -> Any:
    """Convert a value that Python may have no form for, so that one bad value costs one row."""
    try:
        return scalar.as_py()
    except UnicodeDecodeError:
        return scalar.as_buffer().to_pybytes() if hasattr(scalar, "as_buffer") else None
    except (ValueError, OverflowError):
        return f"a {scalar.type} out of range"
