"""What the speed benchmarks share: running a command under watch, and printing a table."""

import contextlib
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import psutil

from mtls_spark import sample
from mtls_spark.store.reader import open_run

CHECKOUT = Path(__file__).resolve().parents[1]
ENGINES = ("spark", "duckdb")
_COUNTS = ("records_read", "total_records", "sentences_embedded", "blocks_clustered", "ap_fallbacks", "total_timelines")
_LOOK_EVERY = 0.25  # seconds between two readings of memory
# A kind of child process, by what its command line holds. The first match counts. Spark's workers are forks of a
# daemon, and keep its command line. On DuckDB the driver is the first worker too.
_KINDS = {
    "SparkSubmit": "JVM",
    "CoarseGrainedExecutorBackend": "executor's JVM",
    "jobs/build_timelines.py": "driver",
    "pyspark.daemon": "Python worker",
    "popen_loky": "Python worker",
}


@dataclass(frozen=True)
class Measured:
    """Wall-clock seconds, in all and by stage; the peak resident MB of the largest process of each kind; and counts."""

    seconds: float
    stages: dict[str, float]
    peaks: dict[str, int]
    counts: dict[str, float] = field(default_factory=dict)

    def timed(self) -> dict[str, float]:
        return {**self.stages, "the rest": self.seconds - sum(self.stages.values()), "total": self.seconds}

    def column(self) -> dict[str, float]:
        seconds = {f"{name}, s": round(value, 2) for name, value in self.timed().items()}
        peaks = {f"{kind}, peak MB": peak for kind, peak in self.peaks.items()}
        return seconds | peaks | {name.replace("_", " "): count for name, count in self.counts.items()}


def cores() -> int:
    """Count the cores that a benchmark may use. `taskset` narrows them, for both sides of a comparison."""
    return len(os.sched_getaffinity(0))


def write_articles(articles: Iterable[Mapping[str, Any]], path: Path) -> Path:
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(json.dumps(article) + "\n" for article in articles)
    return path


def write_by(articles: Iterable[Mapping[str, Any]], period: Literal["month", "day"], folder: Path) -> list[Path]:
    """Write articles that are in order of date into a file for each month or day."""
    folder.mkdir()
    length = {"month": len("2024-01"), "day": len("2024-01-31")}[period]
    groups = groupby(articles, lambda article: article["published"][:length])
    return [write_articles(group, folder / f"{name}.jsonl.gz") for name, group in groups]


def watch(
    arguments: Sequence[object], program: object = sys.executable, checkout: Path = CHECKOUT
) -> tuple[float, dict[str, int]]:
    """Run a program on these arguments, and return its seconds and peaks. Its output goes to stderr. Linux only.

    It and its workers import from the checkout, whichever copy is installed. Give absolute paths: it starts there.
    """
    peaks: dict[str, int] = {}
    ended = threading.Event()
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    env |= {"PYTHONPATH": str(checkout), "PYSPARK_PYTHON": sys.executable, "PYSPARK_DRIVER_PYTHON": sys.executable}
    env |= {"SPARK_LOCAL_IP": "127.0.0.1"}
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, [program, *arguments])), stdout=sys.stderr, env=env, cwd=checkout) as driver:
        looking = threading.Thread(target=_follow, args=(psutil.Process(driver.pid), ended, peaks), daemon=True)
        looking.start()
        driver.wait()
        seconds = time.perf_counter() - start
    ended.set()
    looking.join()
    if driver.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed.")
    return seconds, peaks


def _follow(driver: psutil.Process, ended: threading.Event, peaks: dict[str, int]) -> None:
    while not ended.wait(_LOOK_EVERY):
        with contextlib.suppress(psutil.Error):
            for process in [driver, *driver.children(recursive=True)]:
                _note_peak(process, process is driver, peaks)


def _note_peak(process: psutil.Process, is_driver: bool, peaks: dict[str, int]) -> None:
    """Read the kernel's own high-water mark, which no spike between two looks escapes."""
    with contextlib.suppress(psutil.Error, OSError):
        command = " ".join(process.cmdline())
        kind = next((kind for sign, kind in _KINDS.items() if sign in command), "driver" if is_driver else None)
        mark = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        if mark and kind:
            peaks[kind] = max(peaks.get(kind, 0), int(mark[1]) // 1024)


def watch_job(
    arguments: Sequence[object], output: Path, program: object = sys.executable, checkout: Path = CHECKOUT
) -> Measured:
    """Watch a command that publishes a run in `output`, and take its stages and counts from the `run` table."""
    before = _files(output)
    seconds, peaks = watch(arguments, program, checkout)
    written = sum(size for _, _, size in _files(output) - before)
    (row,) = open_run(str(output)).read("run").to_pylist()
    counts = {name: row[name] or 0 for name in _COUNTS} | {"new_files, MB": round(written / 1e6, 2)}
    return Measured(seconds, dict(row["stage_seconds"]), peaks, counts)


def _files(folder: Path) -> set[tuple[int, int, int]]:
    """List each file's inode, time and size. A new hard link adds nothing, and an inode that is used again does."""
    stats = (Path(place, name).lstat() for place, _, names in os.walk(folder) for name in names)
    return {(stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats}


def mtls_run(inputs: Sequence[Path], output: Path, engine: str, spark_options: Sequence[str] = ()) -> Measured:
    """Watch the real command, start-up included: `mtls run` for DuckDB, and `spark-submit` for Spark."""
    arguments = [*map(Path.absolute, inputs), "--output", output.absolute(), "--engine", engine]
    if engine != "spark":
        return watch_job(["-m", "mtls_spark", "run", *arguments], output)
    with tempfile.TemporaryDirectory() as logs:
        settings = {"enabled": "true", "dir": logs, "compress": "false", "rolling.enabled": "false"}
        options = [word for name, value in settings.items() for word in ("--conf", f"spark.eventLog.{name}={value}")]
        options += ["--conf", "spark.log.level=ERROR", "--conf", "spark.ui.enabled=false", *spark_options]
        submit = Path(sys.executable).with_name("spark-submit")
        measured = watch_job([*options, "jobs/build_timelines.py", *arguments], output, submit)
        longest = max(_task_seconds(Path(logs)))
    return replace(measured, counts=measured.counts | {"longest_task, s": longest})


def _task_seconds(logs: Path) -> Iterator[float]:
    for log in logs.glob("[!.]*"):
        with log.open(encoding="utf-8") as lines:
            for task in (json.loads(line)["Task Info"] for line in lines if '"SparkListenerTaskEnd"' in line[:40]):
                yield (task["Finish Time"] - task["Launch Time"]) / 1000


def warm_up() -> None:
    """Run the sample, so that no timed run pays for what an installation compiles and fetches only once."""
    with tempfile.TemporaryDirectory() as output:
        mtls_run([sample.articles_path()], Path(output), "duckdb")


def side_by_side(columns: Mapping[str, Mapping[str, float]], *ratios: tuple[str, str]) -> list[dict[str, Any]]:
    """Make a row of each measure, with the ratio of each pair of columns where both have it."""
    rows = []
    for measure in dict.fromkeys(measure for column in columns.values() for measure in column):
        values = {name: column[measure] for name, column in columns.items() if measure in column}
        row = {"measure": measure} | {name: values.get(name, "") for name in columns}
        for above, below in ratios:
            if above in values and values.get(below):
                row[f"{above} / {below}"] = round(values[above] / values[below], 3)
        rows.append(row)
    return rows


def report(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as one line of JSON, and as a Markdown table."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    print(json.dumps({title: rows}), f"\n{title}\n", sep="\n")
    for cells in [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
