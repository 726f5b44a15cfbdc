"""A night on the sample with very large articles in it, on each engine, and the memory of all its processes together.

    python -m benchmarks.inputs.large [--engine duckdb]

A night that passes 4 GB is killed, as a container's limit would have it.
"""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.measure import ENGINES, report
from mtls_spark import sample
from mtls_spark.store.reader import open_run

_MEGABYTES = (30, 40, 1.9, 1.9, 1.9)  # the last are just short enough to be used
_CAP = 4_000_000_000


def _article(number: int, megabytes: float, words: list[str]) -> str:
    chance = random.Random(number)
    sentences = (f"The {' '.join(chance.choices(words, k=14))}." for _ in range(int(megabytes * 20_000)))
    text = " ".join(sentences)[: int(megabytes * 1e6)]
    return json.dumps({"url": f"https://large.example/{number}", "published": "2024-03-20", "text": text})


def _peak_mb(process: subprocess.Popen[bytes]) -> int:
    peak, job = 0, psutil.Process(process.pid)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [job, *job.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
            for one in family if peak > _CAP else ():
                one.kill()
        time.sleep(0.1)
    return peak >> 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=ENGINES, action="append")
    lines = sample.articles_path().read_text().splitlines()
    words = [word for line in lines for word in json.loads(line)["text"].split() if word.isalpha()]
    with tempfile.TemporaryDirectory() as scratch:
        crawl = Path(scratch, "crawl.jsonl")
        crawl.write_text("\n".join([*lines, *(_article(*one, words) for one in enumerate(_MEGABYTES))]) + "\n")
        for engine in parser.parse_args().engine or ENGINES:
            output = f"{scratch}/{engine}"
            command = [sys.executable, "-m", "mtls_spark", "run", str(crawl), "--output", output, "--engine", engine]
            peak = _peak_mb(process := subprocess.Popen(command))
            statuses = Counter(open_run(output).read("articles")["status"].to_pylist())
            report(engine, [{"exit code": process.returncode, "peak MB, all processes": peak, **statuses}])


if __name__ == "__main__":
    main()
