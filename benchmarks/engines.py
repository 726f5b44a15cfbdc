"""Whether Spark and DuckDB give equal tables, and can take turns on one folder.

    python -m benchmarks.engines DATA

It runs each engine on 30 days of the daily crawl, and then adds the next nights to both folders: to DuckDB's on DuckDB,
and to Spark's on each engine in turn. Equal counts of work show that each engine uses the other's caches.
It exits with 1 if a table differs by more than a float's rounding.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa

from benchmarks.datasets import article_files, read_articles
from benchmarks.measure import mtls_run, report, write_by
from mtls_spark.store.reader import open_run

_OWN = ("run", "evaluation")  # these name the run, and time it
_DIGITS = 9  # Spark's logarithm and DuckDB's differ in the last bit
_WORK = ("sentences_embedded", "blocks_clustered")
_DAYS, _TURNS = 30, ("duckdb", "spark", "duckdb")


def differing_rows(one: Path, other: Path) -> dict[str, int]:
    """Count, for each table, the rows of either folder that the other lacks."""
    runs, counts = [open_run(str(folder)) for folder in (one, other)], {}
    for table, schema in runs[0].schemas.items():
        if table not in _OWN:
            rounded = (f'round("{c.name}", {_DIGITS})' if c.type == pa.float64() else f'"{c.name}"' for c in schema)
            columns = ", ".join(rounded)
            ours, theirs = (duckdb.from_arrow(run.read(table)).project(columns) for run in runs)
            counts[table] = len(ours.except_(theirs)) + len(theirs.except_(ours)) + abs(len(ours) - len(theirs))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/")
    articles = sorted(read_articles(article_files(parser.parse_args().data, "daily")), key=lambda one: one["published"])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        days, alone, other = write_by(articles, "day", Path(scratch, "days")), Path(scratch, "a"), Path(scratch, "b")
        month, nights = days[-_DAYS - len(_TURNS) : -len(_TURNS)], days[-len(_TURNS) :]
        for inputs, engine in [
            (month, "spark"),
            *(([night], turn) for night, turn in zip(nights, _TURNS, strict=True)),
        ]:
            runs = mtls_run(inputs, alone, "duckdb"), mtls_run(inputs, other, engine)
            work = {name.replace("_", " "): " / ".join(str(run.counts[name]) for run in runs) for name in _WORK}
            differing = ", ".join(f"{table}: {n}" for table, n in differing_rows(alone, other).items() if n)
            rows.append(
                {"days": len(inputs), "engines": f"duckdb / {engine}", **work, "rows without a twin": differing}
            )
    report("A folder on DuckDB alone / a folder that Spark began", rows)
    sys.exit(any(row["rows without a twin"] for row in rows))


if __name__ == "__main__":
    main()
