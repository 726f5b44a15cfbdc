"""Measure the readers' peak memory on a small and a large file of each format, and their speed.

    python -m benchmarks.inputs.reading [--megabytes 1024]

Each file is generated in a temporary folder, read in a fresh process and deleted. The large WARC has the given size,
nearly all of it in 300 kB images, because extracting a gigabyte of pages takes long. The others have a quarter of it.
"""

import argparse
import gzip
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from benchmarks.inputs import spellings
from benchmarks.measure import report

_SMALL_MEGABYTES = 4


def _article() -> dict[str, Any]:
    words = random.Random(0).choices(["flood", "river", "town", "said", "the", "officials", "after", "rain"], k=750)
    text = "\n".join(" ".join(words[i : i + 25]).capitalize() + "." for i in range(0, len(words), 25))
    return {"id": "1", "published": "2024-03-05", "title": "Flood", "text": text, "url": "https://news.example/1"}


def _filled(size: int, unit: bytes, head: bytes = b"", tail: bytes = b"") -> Iterator[bytes]:
    return chain([head], repeat(unit, size // len(unit)), [tail])


def _files() -> dict[str, Callable[[int], Iterator[bytes]]]:
    article, fetched = _article(), datetime(2024, 3, 6, tzinfo=UTC)
    image = spellings.response("https://news.example/1.jpg", fetched, random.Random(0).randbytes(300_000), "image/jpeg")
    warc = b"".join(map(gzip.compress, [*spellings.archive([article]), image]))
    line = spellings.json_lines([article])
    header, _, row = spellings.table([article]).partition(b"\n")
    return {
        "WARC, gzip": partial(_filled, unit=warc),
        "JSON Lines": partial(_filled, unit=line),
        "JSON envelope": partial(_filled, unit=b"," + line.strip(), head=b'{"articles": [' + line.strip(), tail=b"]}"),
        "CSV": partial(_filled, unit=row, head=header + b"\n"),
    }


def _read(path: Path) -> dict[str, Any]:
    start = time.process_time()
    statuses = Counter(r.status for r in spellings.read_file(path))
    return {
        "usable": statuses[None],
        "rejected": statuses["rejected"],
        "CPU s": round(time.process_time() - start, 1),
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10),
    }


def _measure(pieces: Iterator[bytes]) -> dict[str, Any]:
    # A fork server's children start small, and do not inherit this process's peak.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("forkserver").Pool(1) as pool:
        path = Path(folder, "crawl")
        with path.open("wb") as file:
            file.writelines(pieces)
        return {"file MB": round(path.stat().st_size / 2**20)} | pool.apply(_read, [path])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    megabytes = parser.parse_args().megabytes
    rows = []
    for name, pieces in _files().items():
        sizes = (_SMALL_MEGABYTES, megabytes if name.startswith("WARC") else megabytes // 4)
        small, large = (_measure(pieces(size << 20)) for size in sizes)
        rows += [{"format": name} | small, {"format": name} | large]
        rows[-1]["peak ratio"] = round(large["peak MB"] / small["peak MB"], 2)
    report("Reading", rows)


if __name__ == "__main__":
    main()
