"""Print the experiments' tables as Markdown, and save their plot."""

import argparse
import sys

from benchmarks.experiments.tables import all_tables, markdown, read_scores
from mtls_spark.errors import UsageError


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments.report", description=__doc__)
    parser.add_argument("folder", metavar="DIR", help="the output folder of the experiments")
    parser.add_argument("--plot", metavar="FILE", help="save the sweeps as this .svg, .png or .pdf")
    args = parser.parse_args(argv)
    try:
        scores = read_scores(args.folder)
    except UsageError as error:
        parser.error(str(error))
    for title, table in all_tables(scores).items():
        print(f"### {title}\n\n{markdown(table)}\n")
    if args.plot:
        from benchmarks.experiments.plots import sweeps

        if (figure := sweeps(scores)) is None:
            parser.error("There is nothing to plot. Run the experiments with --only sweeps.")
        figure.savefig(args.plot)
    return 0


if __name__ == "__main__":
    sys.exit(main())
