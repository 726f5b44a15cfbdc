"""The same nights on six months of a real crawl and on one month, and what an article costs."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.measure import Measured, cores, mtls_run, report, side_by_side
from benchmarks.scaling.archive import cut_daily
from benchmarks.scaling.stock import against_stock

_LONG, _SHORT = "six months", "one month"
Runs = Mapping[str, Sequence[Measured]]  # by the name of their folder


def measure(args: argparse.Namespace, folder: Path) -> None:
    crawl = cut_daily(args.data, args.every, args.nights, folder)
    where = f"on {args.engine} and {cores()} cores"

    full = {_LONG: [mtls_run(crawl.archive, folder / _LONG, args.engine)]}
    if args.sample:
        against_stock(full[_LONG][0], folder / _LONG, args.sample)
    full[_SHORT] = [mtls_run(crawl.month, folder / _SHORT, args.engine)]
    report(f"A full run {where}", side_by_side({name: run.column() for name, (run,) in full.items()}, (_LONG, _SHORT)))

    nights: dict[str, list[Measured]] = {_LONG: [], _SHORT: []}
    for number, night in enumerate(crawl.nights, 1):
        for name, runs in nights.items():
            runs.append(mtls_run([night], folder / name, args.engine))
        columns = {name: runs[-1].column() for name, runs in nights.items()}
        report(f"Night {number} {where}", side_by_side(columns, (_LONG, _SHORT)))
    sums = {name: _summed(runs) for name, runs in nights.items()}
    report(f"The {len(crawl.nights)} nights together {where}", side_by_side(sums, (_LONG, _SHORT)))

    costs = {"a new article": _core_ms(full), "a stored article": _core_ms(nights)}
    report(f"Milliseconds of a core {where}", side_by_side(costs))

    idle = {name: mtls_run(crawl.nights[-1:], folder / name, args.engine).column() for name in nights}
    report(f"A night with nothing new {where}", side_by_side(idle, (_LONG, _SHORT)))


def _summed(runs: Sequence[Measured]) -> dict[str, float]:
    stages = dict.fromkeys(stage for run in runs for stage in run.timed())
    seconds = {f"{stage}, s": round(sum(run.timed().get(stage, 0) for run in runs), 2) for stage in stages}
    return seconds | {"new files, MB a night": round(mean(run.counts["new_files, MB"] for run in runs), 2)}


def _core_ms(runs: Runs) -> dict[str, float]:
    """Give each stage's cores × (long folder's time - short one's) / (long folder's articles - short one's).

    The fixed cost cancels. Between the full runs, what is left is the cost of new articles. Between the nights, which
    bring both folders the same articles, it is that of stored ones.
    """
    pairs = list(zip(runs[_LONG], runs[_SHORT], strict=True))
    articles = sum(long.counts["total_records"] - short.counts["total_records"] for long, short in pairs)
    costs = {}
    for stage in dict.fromkeys(stage for pair in pairs for run in pair for stage in run.timed()):
        seconds = sum(long.timed().get(stage, 0) - short.timed().get(stage, 0) for long, short in pairs)
        costs[stage] = round(1000 * cores() * seconds / articles, 2)
    return costs
