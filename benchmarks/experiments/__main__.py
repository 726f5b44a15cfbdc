"""Run the experiments. A second run takes up where the first stopped."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from benchmarks.experiments import baselines, product
from benchmarks.experiments.data import MIXTURES, load_topics
from benchmarks.experiments.study import Result, Study, write_whole
from benchmarks.quality import DEFAULT_VECTORS
from mtls_spark.errors import MtlsError
from mtls_spark.evaluation.scoring import read_stopwords

PARTS: dict[str, Callable[[Study], Iterator[Result]]] = {
    "baselines": baselines.table_5,
    "single": baselines.table_4,
    "product": product.presets,
    "selection": product.selection,
    "preferences": product.preferences,
    "sweeps": product.sweeps,
    "additions": product.additions,
    "blocks": product.blocks,
}


def run_parts(study: Study, parts: Sequence[str]) -> None:
    """Take one mixture through all the parts before the next, since they share most of their work."""
    tables = defaultdict(list)
    for mixture in dict.fromkeys(study.mixtures + study.sweep_mixtures):
        for part in parts:
            for result in PARTS[part](study.only(mixture)):
                tables[part].append(study.score(part, result))
                print(f"{part}: {mixture}, {result.system}: {len(result.timelines)} timelines", file=sys.stderr)
    for part, scores in tables.items():
        write_whole(pa.concat_tables(scores), study.folder / "scores" / f"{part}.parquet")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path, help="the data folder, or Timeline17 as released")
    parser.add_argument("--output", metavar="DIR", type=Path, required=True)
    for flag, choices, metavar, text in (
        ("--only", PARTS, "PART", f"run these parts, of: {', '.join(PARTS)}"),
        ("--mixtures", MIXTURES, "NAME", "use only these mixtures, of D1 to D25"),
        ("--sweep-mixtures", MIXTURES, "NAME", "use only these in the sweeps"),
    ):
        parser.add_argument(flag, nargs="+", action="extend", choices=choices, metavar=metavar, help=text)
    parser.add_argument("--stopwords", metavar="FILE", type=Path, help="default: DATA/judge/stopwords.txt if it exists")
    parser.add_argument("--vectors", metavar="DIR", type=Path, default=DEFAULT_VECTORS, help="keeps sentence vectors")
    return parser


def main(argv: list[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    mixtures = list(dict.fromkeys(args.mixtures or MIXTURES))
    swept = list(dict.fromkeys(args.sweep_mixtures or mixtures))
    stopwords = args.stopwords or next(args.data.glob("judge/stopwords.txt"), None)
    print(f"Stop words: {stopwords or 'the built-in list; published figures use that of ROUGE-1.5.5'}", file=sys.stderr)
    try:
        topics = load_topics(args.data, sorted({topic for name in mixtures + swept for topic in MIXTURES[name]}))
        words = read_stopwords(stopwords) if stopwords else None
        study = Study(topics, mixtures, swept, words, args.output, args.vectors)
        run_parts(study, list(dict.fromkeys(args.only or PARTS)))
    except MtlsError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    print(f"For the tables: python -m benchmarks.experiments.report {args.output}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
