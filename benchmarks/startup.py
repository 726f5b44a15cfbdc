"""The fixed cost of a run: `mtls run` on the sample, on each engine, against an earlier release.

    python -m benchmarks.startup EARLIER [--runs 3]

EARLIER is a checkout of that release, which runs in this environment. The sides take turns, after a warm-up of each.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import CHECKOUT, ENGINES, cores, report, watch
from mtls_spark import sample

_EARLIER = "the earlier release"


def _seconds(checkout: Path, *options: str) -> float:
    """Time a run into a new folder."""
    with tempfile.TemporaryDirectory() as output:
        return watch(["-m", "mtls_spark", "run", sample.articles_path(), "--output", output, *options], checkout)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="EARLIER", help="the root of the earlier release's source")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each side")
    args = parser.parse_args()
    if not (args.checkout / "mtls_spark" / "__main__.py").is_file():
        parser.error(f"{args.checkout} is no checkout of mtls-spark.")
    sides = {_EARLIER: (args.checkout.resolve(),)} | {engine: (CHECKOUT, "--engine", engine) for engine in ENGINES}
    for side in sides.values():
        _seconds(*side)
    times: dict[str, list[float]] = {name: [] for name in sides}
    for done in range(1, args.runs + 1):
        for name, side in sides.items():
            times[name].append(_seconds(*side))
        rows = [
            {
                "side": name,
                "runs, s": ", ".join(f"{one:.2f}" for one in seconds),
                "median, s": round(median(seconds), 2),
                f"share of {_EARLIER}": round(median(seconds) / median(times[_EARLIER]), 3),
            }
            for name, seconds in times.items()
        ]
        report(f"The sample on {cores()} cores, after {done} of {args.runs} rounds", rows)


if __name__ == "__main__":
    main()
