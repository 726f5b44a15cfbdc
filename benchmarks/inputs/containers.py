"""The same articles as JSON Lines, as RSS files in a zip, as a workbook and as a Delta table.

    python -m benchmarks.inputs.containers DATA/data/feeds/articles/2023-02.jsonl.gz [--days 3]

All the articles are read from each, and their records compared. Then the job runs on each, from nothing, or with
--days on the first days alone.
"""

import argparse
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from deltalake import write_deltalake

from benchmarks.datasets import read_articles
from benchmarks.inputs.spellings import Articles, read_file, save
from benchmarks.measure import report
from mtls_spark.config import Config
from mtls_spark.pipeline.ingest.inputs import list_inputs
from mtls_spark.pipeline.run import run
from mtls_spark.store.folder import Folder

_FORMATS = ("jsonl", "rss-zip", "xlsx", "delta")
_CONTENT = ("input_id", "url", "source", "title", "published", "text", "status")


def _saved(articles: Articles, kind: str, place: Path) -> str:
    if kind != "delta":
        return str(save(articles, kind, place))
    write_deltalake(place, pa.Table.from_pylist(articles[:9]))  # rows that the next version replaces
    write_deltalake(place, pa.Table.from_pylist(articles), mode="overwrite")
    return str(place)


def _read(path: str) -> tuple[set[tuple], float]:
    start = time.perf_counter()
    records = [record for file in list_inputs([path], Folder.at("none")).files for record in read_file(Path(file.path))]
    return {tuple(getattr(record, name) for name in _CONTENT) for record in records}, time.perf_counter() - start


def _run(path: str) -> tuple[list[list[str]], float, float]:
    outcome = run([path], f"{path}-out", Config(), engine_name="duckdb")
    tables = [sorted(map(repr, outcome.run.read(name).to_pylist())) for name in ("timelines", "entries")]
    return tables, dict(outcome.summary["stage_seconds"])["read"], outcome.summary["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped JSON Lines")
    parser.add_argument("--days", type=int)
    args = parser.parse_args()
    articles = read_articles(args.files)
    days = sorted({article["published"] for article in articles})[: args.days]
    some = [article for article in articles if article["published"] in days]
    with tempfile.TemporaryDirectory() as scratch:
        read = {kind: _read(_saved(articles, kind, Path(scratch, kind))) for kind in _FORMATS}
        rows = [
            {"format": kind, "records": len(records), "differ": len(records - read["jsonl"][0]), "s": round(seconds, 1)}
            for kind, (records, seconds) in read.items()
        ]
        report("Reading", rows)
        runs = {kind: _run(_saved(some, kind, Path(scratch, f"some-{kind}"))) for kind in _FORMATS}
        rows = [
            {"format": kind, "timelines": len(tables[0]), "equal": tables == runs["jsonl"][0], "s": round(seconds)}
            | {"reading's share": round(reading / seconds, 3)}
            for kind, (tables, reading, seconds) in runs.items()
        ]
        report(f"Runs on {len(some):,} articles", rows)


if __name__ == "__main__":
    main()
