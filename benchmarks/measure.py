"""What the speed benchmarks share: running a command under watch, and printing a table."""

import contextlib
import gzip
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from mtls_spark.store.reader import open_run


@dataclass(frozen=True)
class Measured:
    """Wall-clock seconds, in all and by stage, and the peak resident MB of the largest process of each kind."""

    seconds: float
    stages: dict[str, float]
    peaks: dict[str, int]

    def column(self) -> dict[str, float]:
        timed = {**self.stages, "the rest": self.seconds - sum(self.stages.values()), "total": self.seconds}
        seconds = {f"{name}, s": round(value, 1) for name, value in timed.items()}
        return seconds | {f"{kind}, peak MB": peak for kind, peak in self.peaks.items()}


def cores() -> int:
    """Count the cores that a benchmark may use. `taskset` narrows them, for both sides of a comparison."""
    return len(os.sched_getaffinity(0))


def write_articles(articles: Iterable[Mapping[str, Any]], path: Path) -> Path:
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(json.dumps(article) + "\n" for article in articles)
    return path


def watch(arguments: Sequence[object]) -> tuple[float, dict[str, int]]:
    """Run Python on these arguments, and return its seconds and peaks. Its output goes to stderr. Linux only."""
    peaks: dict[str, int] = {}
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    start = time.perf_counter()
    with psutil.Popen([sys.executable, *map(str, arguments)], stdout=sys.stderr, env=env) as driver:
        while driver.poll() is None:
            with contextlib.suppress(psutil.Error):
                for process in [driver, *driver.children(recursive=True)]:
                    _note_peak(process, process is driver, peaks)
            with contextlib.suppress(psutil.TimeoutExpired):
                driver.wait(1)
    if driver.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed.")
    return time.perf_counter() - start, peaks


def _note_peak(process: psutil.Process, is_driver: bool, peaks: dict[str, int]) -> None:
    """Read the kernel's own high-water mark, which no spike between two looks escapes."""
    with contextlib.suppress(psutil.Error, OSError):
        command = " ".join(process.cmdline())
        kind = "JVM" if "SparkSubmit" in command else "Python worker" if "pyspark.daemon" in command else None
        mark = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        if mark and (kind := "driver" if is_driver else kind):
            peaks[kind] = max(peaks.get(kind, 0), int(mark[1]) // 1024)


def watch_job(arguments: Sequence[object], output: Path) -> Measured:
    """Watch a command that publishes a run in `output`, and take its stages from the `run` table."""
    seconds, peaks = watch(arguments)
    (row,) = open_run(str(output)).read("run").to_pylist()
    return Measured(seconds, dict(row["stage_seconds"]), peaks)


def mtls_run(inputs: Sequence[Path], output: Path) -> Measured:
    """Watch the real command, start-up included."""
    return watch_job(["-m", "mtls_spark", "run", *inputs, "--output", output], output)


def side_by_side(columns: Mapping[str, Mapping[str, float]], ratio: tuple[str, str]) -> list[dict[str, Any]]:
    """Make a row of each measure, with the ratio of two of the columns where both have it."""
    above, below = (columns[name] for name in ratio)
    return [
        {"measure": measure}
        | {name: column.get(measure, "") for name, column in columns.items()}
        | {
            " / ".join(ratio): round(above[measure] / below[measure], 2)
            if measure in above and below.get(measure)
            else ""
        }
        for measure in dict.fromkeys(measure for column in columns.values() for measure in column)
    ]


def report(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as one line of JSON, and as a Markdown table."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    print(json.dumps({title: rows}), f"\n{title}\n", sep="\n")
    for cells in [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
