"""What a run costs on real news: beside another commit, as the crawl grows, and on one worker or two.

    python -m benchmarks.scaling DATA against --commit COMMIT
    python -m benchmarks.scaling DATA growth [--engines duckdb spark]
    python -m benchmarks.scaling DATA workers

`against` runs February and March of `feeds`, and `daily`, on DuckDB with this checkout and with the commit.
`growth` runs the first tenth of `feeds`, then all of it but the last day, and then that day as a night. The first
engine also runs that night on the last two weeks alone. With two engines, it compares their tables.
`workers` runs that tenth on a Spark cluster of one worker, and of two. Each worker is a process with one core.
"""

import argparse
import io
import subprocess
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

from benchmarks.datasets import article_files, read_articles
from benchmarks.engines import differing_rows
from benchmarks.measure import (
    CHECKOUT,
    ENGINES,
    cores,
    mtls_run,
    report,
    side_by_side,
    warm_up,
    watch_job,
    write_articles,
    write_by,
)
from mtls_spark import sample


def against(args: argparse.Namespace, folder: Path) -> None:
    packed = subprocess.run(["git", "archive", args.commit], cwd=CHECKOUT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder / "commit", filter="tar")

    def theirs(inputs: list[Path], output: Path) -> dict[str, float]:
        arguments = ["-m", "mtls_spark", "run", *inputs, "--output", output, "--engine", "duckdb"]
        return watch_job(arguments, output, checkout=folder / "commit").column()

    theirs([sample.articles_path()], folder / "warm")
    crawls = {
        "feeds": sorted(args.data.glob("data/feeds/articles/2023-0[23]*")),
        "daily": article_files(args.data, "daily"),
    }
    for name, files in crawls.items():
        ours = mtls_run(files, folder / name, "duckdb").column()
        columns = {"checkout": ours, args.commit: theirs(files, folder / f"{name}-then")}
        report(f"{name} on {cores()} cores", side_by_side(columns, ("checkout", args.commit)))


def growth(args: argparse.Namespace, folder: Path) -> None:
    inputs = _cut_feeds(args.data, folder)
    for engine in args.engines:
        runs = {name: (name, name) for name in ("tenth", "all")} | {"night": ("night", "all")}
        if engine == args.engines[0]:
            runs |= {"two weeks": ("two weeks", "two weeks"), "night on two weeks": ("night", "two weeks")}
        columns = {}
        for name, (given, output) in runs.items():
            columns[name] = mtls_run(inputs[given], folder / engine / output, engine).column()
            ratios = ("all", "tenth"), ("night", "all"), ("night", "night on two weeks")
            report(f"feeds on {engine} and {cores()} cores", side_by_side(columns, *ratios))
    if len(args.engines) > 1:
        report("Rows without a twin", [differing_rows(*(folder / engine / "all" for engine in args.engines))])


def workers(args: argparse.Namespace, folder: Path) -> None:
    tenth, columns = _cut_feeds(args.data, folder)["tenth"], {}
    for name, count in (("one", 1), ("two", 2)):
        options = ["--master", f"local-cluster[{count},1,1536]", "--executor-memory", "1536m"]
        columns[name] = mtls_run(tenth, folder / name, "spark", options).column()
        columns[name]["two plain loops, s"] = _plain_loops(count)
    report(f"Workers on {cores()} cores", side_by_side(columns, ("one", "two")))


def _plain_loops(processes: int) -> float:
    """Show what the machine itself gains from a second process: two threads of one core gain little."""
    start = time.perf_counter()
    with ProcessPoolExecutor(processes) as pool:
        list(pool.map(sum, [range(300_000_000)] * 2))
    return round(time.perf_counter() - start, 2)


def _cut_feeds(data: Path, folder: Path) -> dict[str, list[Path]]:
    items = sorted(read_articles(article_files(data, "feeds")), key=lambda item: item["published"])
    last_day = items[-1]["published"][:10]
    earlier, since = [one for one in items if one["published"] < last_day], date.fromisoformat(last_day) - timedelta(14)
    return {
        "tenth": write_by(earlier[: len(earlier) // 10], "day", folder / "tenth"),
        "all": write_by(earlier, "day", folder / "all"),
        "two weeks": write_by([one for one in earlier if one["published"] >= str(since)], "day", folder / "two weeks"),
        "night": [write_articles(items[len(earlier) :], folder / "night.jsonl.gz")],
    }


def main() -> None:
    parts = {"against": against, "growth": growth, "workers": workers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve(), help="the folder that holds data/")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=sorted(ENGINES))
    parser.add_argument("--keep", type=Path, help="a new folder, in which to leave the inputs and the outputs")
    args = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (args.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        parts[args.part](args, folder)


if __name__ == "__main__":
    main()
