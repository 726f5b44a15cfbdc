"""Kill the real job at points spread over a night, fail its writes, and race it, all on the shipped sample.

    python -m benchmarks.nightly.crashes [--kills 20]

Each trial checks that a reader sees a whole run, and that the retry ends with the tables of an undisturbed night.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import report
from mtls_spark import sample
from mtls_spark.store.reader import open_run

# Publishing takes too short a time to hit by the clock, so these kills wait for a file to appear.
_PUBLISHING = ("runs/000002-*", "runs/000002-*/changes", "runs/000002-*/run", "commits/000002.json")

Tables = dict[str, list[str]]


def start(crawl: Path, output: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "mtls_spark", "run", str(crawl), "--output", str(output)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(crawl: Path, output: Path) -> None:
    job = start(crawl, output)
    log = job.communicate()[1]
    if job.returncode:
        raise SystemExit(f"The job failed on {output}:\n{log}")


def tables(output: Path) -> Tables:
    run = open_run(str(output))
    names = run.schemas.keys() - {"run", "inputs"}
    return {name: sorted(map(repr, run.read(name).to_pylist())) for name in names}


def wait(job: subprocess.Popen[str], output: Path, moment: float | str) -> None:
    """Wait for so many seconds, or for a path to appear."""
    began = time.monotonic()
    while job.poll() is None:
        if any(output.glob(moment)) if isinstance(moment, str) else time.monotonic() - began >= moment:
            return
        time.sleep(0.002)


def kill(job: subprocess.Popen[str]) -> None:
    """Kill the Python driver alone, as a scheduler does. Its JVM has to notice by itself."""
    job.kill()


def fail_writes(job: subprocess.Popen[str]) -> None:
    """From now on, let no process of the job write a file of more than 100 bytes."""
    with contextlib.suppress(psutil.NoSuchProcess):
        driver = psutil.Process(job.pid)
        for process in (driver, *driver.children(recursive=True)):
            process.rlimit(psutil.RLIMIT_FSIZE, (100, 100))


def trial(
    place: Path, harm: Callable[[subprocess.Popen[str]], None], moment: float | str, runs: dict[str, Tables]
) -> dict[str, Any]:
    output = Path(shutil.copytree(place / "base", Path(tempfile.mkdtemp(dir=place), "out"), symlinks=True))
    job = start(place / "april.jsonl", output)
    wait(job, output, moment)
    harm(job)
    log = job.communicate()[1].splitlines()
    seen = next((name for name, expected in runs.items() if tables(output) == expected), "neither")
    if job.returncode:
        finish(place / "april.jsonl", output)
    stages = [line.partition("] ")[2].partition(":")[0] for line in log if line.startswith("[")]
    return {
        "harm": harm.__name__,
        "at": moment if isinstance(moment, str) else f"{moment:.1f} s",
        "stage": stages[-1] if stages else "",
        "exit": job.returncode,
        "readable run": seen,
        "embedded by the retry": open_run(str(output)).read("run")["sentences_embedded"][0].as_py(),
        "passed": seen != "neither" and tables(output) == runs["tonight's"],
    }


def race(place: Path, lines: list[str], expected: Tables) -> dict[str, Any]:
    output = Path(shutil.copytree(place / "base", place / "race", symlinks=True))
    halves = [place / f"half{half}.jsonl" for half in (0, 1)]
    for half, path in enumerate(halves):
        path.write_text("".join(lines[half::2]))
    jobs = [start(path, output) for path in halves]
    logs = [job.communicate()[1] for job in jobs]
    losers = [(path, log) for path, log, job in zip(halves, logs, jobs, strict=True) if job.returncode]
    for path, _ in losers:
        finish(path, output)
    whole = all(tables(output)[name] == expected[name] for name in ("texts", "sentences"))
    said = len(losers) == 1 and "this one lost" in losers[0][1]
    return {"harm": "race", "exit": sorted(job.returncode for job in jobs), "passed": whole and said}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=1, help="trials that run side by side")
    args = parser.parse_args()
    kills = max(args.kills, 1)
    lines = sample.articles_path().read_text().splitlines(keepends=True)
    april = [line for line in lines if json.loads(line)["published"] >= "2024-04"]
    with tempfile.TemporaryDirectory() as scratch:
        place = Path(scratch)
        (place / "march.jsonl").write_text("".join(line for line in lines if line not in april))
        (place / "april.jsonl").write_text("".join(april))
        finish(place / "march.jsonl", place / "base")
        calm = [place / ("calm" + "+" * number) for number in range(args.at_once)]
        for folder in calm:
            shutil.copytree(place / "base", folder, symlinks=True)
        began = time.monotonic()
        with ThreadPoolExecutor(args.at_once) as pool:  # as slow as the trials will be, so that the kills spread
            list(pool.map(lambda folder: finish(place / "april.jsonl", folder), calm))
        seconds = time.monotonic() - began
        runs = {"last night's": tables(place / "base"), "tonight's": tables(place / "calm")}
        timed = max(0, kills - len(_PUBLISHING))
        moments: list[float | str] = [seconds * (step + 1) / (timed + 1) for step in range(timed)]
        with ThreadPoolExecutor(args.at_once) as pool:
            rows = []
            for row in pool.map(lambda moment: trial(place, kill, moment, runs), [*moments, *_PUBLISHING][-kills:]):
                rows.append(row)
                print(row, file=sys.stderr)
        rows += [trial(place, fail_writes, _PUBLISHING[0], runs), race(place, april, runs["tonight's"])]
    report("Crashes", rows)
    sys.exit(not all(row["passed"] for row in rows))


if __name__ == "__main__":
    main()
