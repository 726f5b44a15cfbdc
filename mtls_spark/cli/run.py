"""`mtls run`, `evaluate`, `demo` and `settings`."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mtls_spark.config import as_toml, load_config, with_settings
from mtls_spark.errors import NEEDS_A_LOOK, UsageError

if TYPE_CHECKING:
    from mtls_spark.evaluation.scoring import Score
    from mtls_spark.pipeline.draft import Outcome
    from mtls_spark.store.reader import PublishedRun


def register(commands: Any) -> None:
    run = commands.add_parser("run", help="add articles to an output folder, and publish its timelines")
    add_run_arguments(run)
    run.set_defaults(handler=run_command)

    evaluate = commands.add_parser("evaluate", help="score a run against reference timelines, or against your own tags")
    evaluate.add_argument("folder", metavar="DIR", help="an output folder")
    evaluate.add_argument("--run", metavar="RUN", help="a kept run's id or number, in place of the newest")
    evaluate.add_argument("--labels", metavar="FILE", help="your tags: a table or JSON Lines of id and story")
    _add_scoring_arguments(evaluate)
    evaluate.set_defaults(handler=_evaluate)

    demo = commands.add_parser("demo", help="run on a small sample of invented news, and print the result")
    demo.add_argument("--output", metavar="DIR", help="keep the output here, to try the other commands on")
    add_setting_arguments(demo)
    add_engine_argument(demo)
    demo.set_defaults(handler=_demo, reset_settings=False)

    settings = commands.add_parser("settings", help="print every setting, with its value and its reason")
    add_setting_arguments(settings)
    settings.set_defaults(handler=lambda args: print(as_toml(load_config(args.config, args.set)), end=""))


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder or glob; or an output folder, for its stored records"
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="a new folder, or one that earlier runs wrote")
    add_setting_arguments(parser)
    parser.add_argument("--reset-settings", action="store_true", help="drop the settings that the folder remembers")
    parser.add_argument("--as-of", metavar="YYYY-MM-DD", help="replay the past: use only what was known on that day")
    parser.add_argument("--query", metavar="WORDS", help="use only the articles that hold all of these words")
    parser.add_argument("--strict", action="store_true", help="fail if any input file cannot be stored in full")
    add_engine_argument(parser)
    _add_scoring_arguments(parser)


def add_engine_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=("auto", "spark", "duckdb"),
        default="auto",
        help="default: auto, which is DuckDB unless a path is remote or Spark is configured",
    )


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings, or a preset such as `paper`")
    parser.add_argument("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change one setting")


def _add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="reference timelines to score against: tilse text, or news-tls timelines.jsonl",
    )
    parser.add_argument(
        "--stopwords", metavar="FILE", help="words that ROUGE leaves out, in place of the built-in list"
    )


def run_command(args: argparse.Namespace, **method: Any) -> int:
    """Run the job on the arguments of `add_run_arguments`. `method` may name another `builder` or `encoder`."""
    flags = {"scope.as_of": args.as_of, "scope.query": args.query, "run.strict": args.strict or None}
    scorer = _scorer(args.reference, args.stopwords) if args.reference or args.stopwords else None
    outcome, scores = _run(args.inputs, args.output, args, flags, scorer, **method)
    if scores:
        from mtls_spark.cli.summary import print_scores

        print()
        print_scores(scores)
    return NEEDS_A_LOOK if outcome.summary["files_cut_off"] else 0


def _run(
    inputs: list[str],
    output: str,
    args: argparse.Namespace,
    flags: dict[str, Any],
    scorer: "Callable[[PublishedRun], list[Score]] | None",
    **method: Any,
) -> "tuple[Outcome, list[Score]]":
    from mtls_spark.cli.summary import print_outcome, print_settings, show_progress
    from mtls_spark.pipeline.opening import newest_commit
    from mtls_spark.pipeline.remembered import settings_for
    from mtls_spark.pipeline.run import run

    last = newest_commit(output)
    config = settings_for(last, args.config, args.set, args.reset_settings)
    config = with_settings(config, {name: value for name, value in flags.items() if value is not None})
    scores: list[Score] = []
    outcome = run(
        inputs,
        output,
        config,
        engine_name=args.engine,
        progress=show_progress(),
        on_published=lambda published: scores.extend(scorer(published) if scorer else ()),
        **method,
    )
    print_settings(last, config)
    print_outcome(outcome, output)
    return outcome, scores


def _scorer(reference_paths: list[str], stopword_path: str | None) -> "Callable[[PublishedRun], list[Score]]":
    """Read the references now, so that a wrong one is refused before any work."""
    from mtls_spark.evaluation.references import read_references, timelines_from_entries
    from mtls_spark.evaluation.scoring import evaluate, read_stopwords
    from mtls_spark.store.scores import write_scores

    if not reference_paths:
        raise UsageError("--stopwords is for scoring. Give --reference too, or leave it out.")
    references = read_references(reference_paths)
    stopwords = read_stopwords(stopword_path) if stopword_path else None

    def score(run: "PublishedRun") -> "list[Score]":
        scores = evaluate(timelines_from_entries(run.read("entries"), run.read("timelines")), references, stopwords)
        write_scores(run, scores)
        return scores

    return score


def _evaluate(args: argparse.Namespace) -> None:
    from mtls_spark.cli.summary import print_scores
    from mtls_spark.evaluation.labels import read_labels, score_stories
    from mtls_spark.store.reader import open_run
    from mtls_spark.store.scores import write_scores

    if not (args.reference or args.labels):
        raise UsageError("Say what to score against, with --reference or --labels.")
    if args.reference or args.stopwords:
        print_scores(_scorer(args.reference, args.stopwords)(open_run(args.folder, args.run)))
    if args.labels:
        labels, run = read_labels(args.labels), open_run(args.folder, args.run)
        articles = run.read("articles", ["input_id", "article_id", "url", "timeline_id"]).to_pylist()
        scores = score_stories(articles, run.read("timelines").to_pylist(), labels)
        write_scores(run, scores)
        print_scores(scores)


def _demo(args: argparse.Namespace) -> None:
    from mtls_spark import sample
    from mtls_spark.cli.summary import print_scores
    from mtls_spark.present.terminal import show

    scorer = _scorer([str(path) for path in sample.reference_paths()], None)
    print("The sample is invented news: none of these people, places or events is real.", file=sys.stderr)
    with contextlib.nullcontext(args.output) if args.output else tempfile.TemporaryDirectory("-mtls-demo") as output:
        outcome, scores = _run([str(sample.articles_path())], output, args, {}, scorer)
        print()
        show(outcome.run, everything=True)
    print("Against the sample's reference timelines, from 0 to 1. docs/scoring.md explains the scores.")
    print_scores(scores)
    if not args.output:
        print("\nThat folder is now deleted. `mtls demo --output DIR` keeps it, for `mtls show`, `sql` and `report`.")
