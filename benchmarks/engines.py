"""Whether Spark and DuckDB give equal tables, and can take turns on one folder.

    python -m benchmarks.engines DATA [--only mixture daily feeds] [--mixture D8]

`mixture` runs each engine on a mixture of Timeline17. `daily` runs each on 30 days of the daily crawl, and then adds
the next nights to both folders: to DuckDB's on DuckDB, and to Spark's on each engine in turn. Equal counts of work
show that each engine uses the other's caches. `feeds` runs each on February and March of the feeds.
It exits with 1 if a table differs by more than a float's rounding.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from math import isclose, isnan
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.datasets import mixtures, read_articles
from benchmarks.measure import mtls_run, report, side_by_side, write_articles
from benchmarks.scaling.archive import cut_daily
from mtls_spark.store.reader import open_run

_OWN = ("run", "evaluation")  # these name the run, and time it
_TOLERANCE = 1e-12  # Spark's logarithm and DuckDB's differ in the last bit
_WORK = ("sentences_embedded", "blocks_clustered")
_NIGHTS = 3
Step = tuple[str, Sequence[Path], str]  # a name, its input, and the engine that is compared with DuckDB


def _tables(output: Path) -> dict[str, pa.Table]:
    run = open_run(str(output))
    return {name: run.read(name) for name in run.schemas if name not in _OWN}


def _floats_by_row(table: pa.Table) -> dict[str, list[list[float]]]:
    """Group the rows' floats by the rest of the row, so that the order of rows plays no part."""
    groups = defaultdict(list)
    for row in table.to_pylist():
        floats = {name: value for name, value in row.items() if isinstance(value, float) and not isnan(value)}
        groups[repr(row | dict.fromkeys(floats, 0.0))].append(list(floats.values()))
    return {rest: sorted(rows) for rest, rows in groups.items()}


def _without_twin(ours: pa.Table, theirs: pa.Table) -> int:
    """Count the rows, of both tables, that the other one lacks."""
    others = _floats_by_row(theirs)
    twins = sum(
        all(isclose(a, b, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE) for a, b in zip(row, other, strict=True))
        for rest, rows in _floats_by_row(ours).items()
        for row, other in zip(rows, others.get(rest, []), strict=False)
    )
    return ours.num_rows + theirs.num_rows - 2 * twins


def _compare(steps: Sequence[Step], folder: Path) -> Iterator[dict[str, Any]]:
    """Give two folders the same steps, one on DuckDB alone, and compare them after each."""
    for name, inputs, engine in steps:
        alone, other = mtls_run(inputs, folder / "alone", "duckdb"), mtls_run(inputs, folder / "other", engine)
        report(name, side_by_side({"alone": alone.column(), engine: other.column()}, (engine, "alone")))
        ours, theirs = _tables(folder / "alone"), _tables(folder / "other")
        unpaired = {table: _without_twin(rows, theirs[table]) for table, rows in ours.items()}
        yield {
            "input": name,
            "engines": f"duckdb / {engine}",
            "seconds": f"{alone.seconds:.1f} / {other.seconds:.1f}",
            **{work.replace("_", " "): f"{alone.counts[work]} / {other.counts[work]}" for work in _WORK},
            "tables": len(ours),
            "rows": sum(rows.num_rows for rows in ours.values()),
            "entries": ours["entries"].num_rows,
            "equal": not any(unpaired.values()),
            "rows without a twin": ", ".join(f"{table}: {count}" for table, count in unpaired.items() if count),
        }


def _mixture(args: argparse.Namespace, folder: Path) -> list[Step]:
    files = {mixture.name: mixture for mixture in mixtures(args.data, "timeline17")}[args.mixture].files
    if args.every > 1:
        files = (write_articles(read_articles(files)[:: args.every], folder / "some.jsonl.gz"),)
    return [(args.mixture, files, "spark")]


def _daily(args: argparse.Namespace, folder: Path) -> list[Step]:
    crawl = cut_daily(args.data, args.every, _NIGHTS, folder)
    turns = enumerate(zip(crawl.nights, cycle(("duckdb", "spark"))), 1)
    return [("30 days", crawl.month, "spark"), *((f"night {n}", [night], engine) for n, (night, engine) in turns)]


def _feeds(args: argparse.Namespace, folder: Path) -> list[Step]:
    return [("February and March", sorted(args.data.glob("data/feeds/articles/2023-0[23]*")), "spark")]


def main() -> None:
    parts = {"mixture": _mixture, "daily": _daily, "feeds": _feeds}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--mixture", default="D8")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth article, for a trial")
    args = parser.parse_args()
    rows = []
    for part in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            for row in _compare(parts[part](args, Path(scratch)), Path(scratch)):
                rows.append(row)
                report("A folder on DuckDB alone / a folder that Spark began", rows)
    sys.exit(not all(row["equal"] for row in rows))


if __name__ == "__main__":
    main()
