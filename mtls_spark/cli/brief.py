"""`mtls brief`: what happened since an earlier run."""

import argparse
from functools import partial
from typing import Any

from mtls_spark.cli.output import add_command, chosen_format, write_output

_SUFFIXES = {".md": "markdown", ".json": "json", ".atom": "atom", ".xml": "atom"}


def register(commands: Any) -> None:
    parser = add_command(commands, "brief", "list the new stories and developments since an earlier run", _brief)
    parser.add_argument(
        "--follow",
        metavar="WORDS",
        action="append",
        default=[],
        help="only this name or these words; repeat it for more",
    )
    parser.add_argument(
        "--since",
        metavar="RUN",
        help="a kept run's id or number (default: the run before; a feed has all the kept runs)",
    )
    parser.add_argument(
        "--format", choices=("markdown", "json", "atom"), help="default: by --output's suffix, or markdown"
    )
    parser.add_argument("--output", metavar="FILE", help="default: standard output")


def _brief(args: argparse.Namespace) -> None:
    from mtls_spark.present.brief.formats import FORMATS
    from mtls_spark.present.brief.items import make_brief
    from mtls_spark.present.words import parse_query
    from mtls_spark.store.reader import open_run

    kind = chosen_format(args, _SUFFIXES, "markdown")
    follow = [parse_query(words) for words in args.follow]
    run = open_run(args.folder, args.run)
    since = None if args.since is None else open_run(args.folder, args.since)
    write_output(args.output, kind, partial(FORMATS[kind], make_brief(run, since, follow, whole=kind == "atom")))
