"""Local Parquet files that are small enough for the driver to read and write without a job."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

_BATCH = 1024  # rows


def read_within(files: Sequence[Path], schema: pa.Schema, limit: int) -> pa.Table | None:
    """Read these columns, or give up at `limit` bytes: a file's size does not bound that of its rows."""
    tables, size = [schema.empty_table()], 0
    for path in files:
        with pq.ParquetFile(path) as file:
            stored = set(file.schema_arrow.names)
            for batch in file.iter_batches(_BATCH, columns=[name for name in schema.names if name in stored]):
                columns = [batch[one.name] if one.name in stored else pa.nulls(len(batch), one.type) for one in schema]
                tables.append(pa.table(columns, schema.names).cast(schema))
                if (size := size + tables[-1].nbytes) > limit:
                    return None
    return pa.concat_tables(tables)


def write_folder(rows: pa.Table, folder: str) -> None:
    """Write a new folder of one file, with the options that Spark's writer has."""
    Path(folder).mkdir(parents=True)
    columns = pa.schema(field.with_nullable(True) for field in rows.schema)
    pq.write_table(
        rows.cast(columns),
        Path(folder, f"part-00000-{uuid.uuid4()}.zstd.parquet"),
        compression="zstd",
        store_schema=False,
        write_page_checksum=True,
    )
