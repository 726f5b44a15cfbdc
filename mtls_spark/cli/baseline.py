"""`mtls baseline`."""

import argparse
from typing import Any

from mtls_spark.cli.run import add_run_arguments, run_command
from mtls_spark.evaluation.baselines import DIVISIONS, SUMMARIES


def register(commands: Any) -> None:
    parser = commands.add_parser("baseline", help="write the timelines of one of the paper's baselines, to compare")
    add_run_arguments(parser)
    parser.add_argument("--divide", choices=DIVISIONS, default="kmeans", help="how to find stories (default: kmeans)")
    parser.add_argument(
        "--summarize", choices=SUMMARIES, default="ghalandari", help="how to write a timeline (default: ghalandari)"
    )
    parser.set_defaults(handler=_baseline)


def _baseline(args: argparse.Namespace) -> int:
    from mtls_spark.pipeline.baseline import Baseline, check_output

    check_output(args.output)
    # With the nightly job's settings file, the catalog's views would turn to the baseline's tables.
    args.set = [*args.set, "run.catalog_database="]
    baseline = Baseline(args.divide, args.summarize)
    return run_command(args, builder=baseline.build, encoder=baseline)
