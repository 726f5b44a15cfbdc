"""Python steps on whole Arrow tables, in the calling process."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from mtls_spark.engine.seam import Rows, ScanStep, Step, conform, scan_groups, split_groups
from mtls_spark.store.jvm import environment

_BATCH = 1000  # rows
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Hold libraries to one thread, as in a worker: the engine uses the other cores, and they would fight for them."""
    with environment(_ONE_THREAD), threadpool_limits(1):
        yield


def map_rows(rows: pa.Table, step: Step, schema: pa.Schema) -> pa.Table:
    batches = (rows.slice(start, _BATCH).combine_chunks() for start in range(0, rows.num_rows, _BATCH))
    return _joined(map(step, batches), schema)


def map_groups(rows: pa.Table, keys: Sequence[str], order: Sequence[str], step: Step, schema: pa.Schema) -> pa.Table:
    return _joined(map(step, split_groups([_sorted(rows, [*keys, *order])], keys)), schema).combine_chunks()


def scan(rows: pa.Table, keys: Sequence[str], order: Sequence[str], step: ScanStep, schema: pa.Schema) -> pa.Table:
    return _joined([scan_groups(step, [_sorted(rows, [*keys, *order])], keys)], schema).combine_chunks()


def split_parts(rows: pa.Table, column: str) -> dict[str, pa.Table]:
    """Return the rows of each folder that `Engine.write_parts` makes, by its name."""
    parts = pc.unique(rows[column]).to_pylist()
    return {f"{column}={part}": rows.filter(pc.equal(rows[column], part)).drop_columns(column) for part in parts}


def _joined(results: Iterable[Rows], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([schema.empty_table(), *(table for result in results for table in conform(result, schema))])


def _sorted(rows: pa.Table, columns: Sequence[str]) -> pa.Table:
    """Sort as Spark does, with nulls first."""
    keys = [key for column in columns for key in (rows[column].is_valid(), rows[column])]
    named = pa.table({str(number): key for number, key in enumerate(keys)})
    return rows.take(pc.sort_indices(named, [(name, "ascending") for name in named.column_names]))
