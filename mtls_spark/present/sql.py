"""SQL over a published run, in DuckDB."""

import glob
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.present.safe import plain
from mtls_spark.store.aliases import without_backslash
from mtls_spark.store.reader import PublishedRun

_BATCH = 2048


@contextmanager
def connect(run: PublishedRun, tables: Iterable[str]) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open a database with a view of each of these tables. DuckDB's errors become ours."""
    # Left alone, DuckDB downloads extensions, takes this frame's variables for tables, and draws on stdout.
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute("SET python_enable_replacements = false")
        with suppress(duckdb.InvalidInputException):  # a notebook without widgets has no bar, and refuses the setting
            database.execute("SET enable_progress_bar = false")
        try:
            for table in tables:
                _create_view(database, run, table)
            yield database
        except duckdb.Error as error:
            raise MtlsError(f"Run {run.run_id} cannot be read: {_one_line(error)}") from error


def select(database: duckdb.DuckDBPyConnection, text: str, **values: Any) -> list[dict[str, Any]]:
    """Run one of our own queries, with a value for each `$name` in it."""
    result = database.execute(text, values)
    names = [column[0] for column in result.description or ()]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def query(run: PublishedRun, text: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Run a user's SQL, and give the names of the last statement's columns and a stream of its rows."""
    words = set(re.findall(r"\w+", text.lower()))
    # A table that is not on this disk is fetched whole, so it is fetched only if the query names it.
    tables = [table for table in run.schemas if table in words or _local_files(run, table) or not run.folders[table]]
    with connect(run, tables) as database:
        try:
            if not database.extract_statements(text):
                raise UsageError("The query is empty. Try: SELECT rank, headline FROM timelines ORDER BY rank")
            result = database.execute(text)
            yield [column[0] for column in result.description or ()], _rows(result)
        except duckdb.Error as error:
            message = _one_line(error)
            if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
                message = f"{message.partition('!')[0]}. The tables are {', '.join(run.schemas)}."
            raise UsageError(f"The query failed. {message}") from error


def _rows(result: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while batch := result.fetchmany(_BATCH):
        yield from batch


def _create_view(database: duckdb.DuckDBPyConnection, run: PublishedRun, table: str) -> None:
    files = _local_files(run, table)
    if not files:
        database.register(table, run.read(table))
        return
    empty = database.from_arrow(run.schemas[table].empty_table())
    nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in zip(empty.columns, empty.types, strict=True))
    columns = ", ".join(f'"{name}"' for name in empty.columns)
    paths = ", ".join("'" + glob.escape(without_backslash(str(file))).replace("'", "''") + "'" for file in files)
    # Joined by name to an empty table, the files of any release show exactly the public columns.
    database.execute(f"""
        CREATE VIEW "{table}" AS SELECT {columns} FROM (
            SELECT {nulls} WHERE false
            UNION ALL BY NAME FROM read_parquet([{paths}], hive_partitioning = false, union_by_name = true)
        )""")


def _local_files(run: PublishedRun, table: str) -> list[Path]:
    """List a table's files, or none unless all of it lies on this disk."""
    folders = [sorted(Path(folder).glob("*.parquet")) for folder in run.folders[table] if run.folder.files.local]
    return [file for files in folders for file in files] if all(folders) else []


def _one_line(error: duckdb.Error) -> str:
    """Keep DuckDB's cause and hint, and drop its drawing of where in the query they lie."""
    return plain(re.split(r"\n\s*LINE \d+:", str(error))[0].strip())[:400]
