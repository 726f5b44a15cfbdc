"""How the job's time and memory grow with its input and with its history.

    python -m benchmarks.scaling daily DATA     six months against one; the same nights on each; the stock model
    python -m benchmarks.scaling synthetic      200,000 sentences against 2 million; one more night

Each run is a process of its own, with the engine's start-up.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import ENGINES, warm_up
from benchmarks.scaling import daily, planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True)
    real, invented = parts.add_parser("daily"), parts.add_parser("synthetic")
    for part, handler in ((real, daily.measure), (invented, planted.measure)):
        part.set_defaults(handler=handler)
        part.add_argument("--engine", choices=ENGINES, default="spark")
    real.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    real.add_argument(
        "--sample", type=int, default=3000, help="sentences on which the stock model is timed; 0 skips it"
    )
    real.add_argument("--nights", type=int, default=3, help="the last so many days are run as nights")
    real.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth article, for a trial")
    invented.add_argument("--sentences", type=int, default=2_000_000, help="of the large run")
    invented.add_argument("--skip-small", action="store_true", help="leave out the run on a tenth of the sentences")
    args = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        args.handler(args, Path(folder))


if __name__ == "__main__":
    main()
