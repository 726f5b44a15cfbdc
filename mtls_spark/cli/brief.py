"""`mtls brief`: what happened since an earlier run."""

import argparse
import re
from functools import partial
from pathlib import Path
from typing import Any

from mtls_spark.cli.output import add_command, chosen_format, stdout, write_output
from mtls_spark.errors import UsageError
from mtls_spark.present.safe import counted, plain

_SUFFIXES = {".md": "markdown", ".json": "json", ".atom": "atom", ".xml": "atom", ".html": "html", ".htm": "html"}


def register(commands: Any) -> None:
    parser = add_command(commands, "brief", "give the news since an earlier run, the most important first", _brief)
    parser.add_argument("--top", metavar="N", type=int, help="only the first N items")
    for option, value, summary in (
        ("--category", "NAME", "only this category, such as sport or economy; repeat it for more"),
        ("--country", "CODE", "only this country, such as FR; repeat it for more"),
    ):
        parser.add_argument(option, metavar=value, action="append", default=[], help=summary)
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--watchlist", metavar="FILE", help="a table of clients and their names: a briefing for each")
    whose.add_argument(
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
        "--format", choices=("markdown", "json", "atom", "html"), help="default: by --output's suffix, or markdown"
    )
    parser.add_argument(
        "--output", metavar="PATH", help="a file, or for a watchlist a folder (default: standard output)"
    )


def _brief(args: argparse.Namespace) -> None:
    from mtls_spark.present.brief.filters import category_named, country_named, cut, narrowed
    from mtls_spark.present.brief.formats import FORMATS
    from mtls_spark.present.brief.items import make_brief
    from mtls_spark.present.brief.mentions import briefs_for
    from mtls_spark.present.brief.watchlist import read_watchlist
    from mtls_spark.present.words import parse_query
    from mtls_spark.store.reader import open_run

    if args.top is not None and args.top < 1:
        raise UsageError(f"--top must be at least 1, not {args.top}.")
    kind = (args.format or "markdown") if args.watchlist else chosen_format(args, _SUFFIXES, "markdown")
    wanted = list(map(category_named, args.category)), list(map(country_named, args.country))
    clients = read_watchlist(args.watchlist) if args.watchlist else []
    outputs = _files(args.output, [client.title for client in clients], kind) if clients else [args.output]
    run = open_run(args.folder, args.run)
    since = None if args.since is None else open_run(args.folder, args.since)
    brief = make_brief(run, since, list(map(parse_query, args.follow)), whole=kind == "atom")
    for output, one in zip(outputs, briefs_for(run, brief, clients) if clients else [brief], strict=True):
        one = cut(narrowed(run, one, *wanted), args.top, each_run=kind == "atom")
        write_output(output, kind, partial(FORMATS[kind], one))
        if clients and output:
            print(f"Wrote {plain(output)}: {counted(len(one.items), 'item')}.", file=stdout())


def _files(folder: str | None, clients: list[str], kind: str) -> list[str | None]:
    """Name each client's file. One client's briefing must never land in another's."""
    if not folder:
        if len(clients) > 1 and kind != "markdown":
            raise UsageError(f"Each client gets a file of {kind}. Give a folder as --output.")
        return [None] * len(clients)
    if Path(folder).suffix.lower() in _SUFFIXES:
        raise UsageError(f"Each client gets a file of its own. Give a folder as --output, and not {plain(folder)}.")
    names = ["-".join(re.findall(r"\w+", client.casefold()))[:50] for client in clients]
    if twice := [client for client, name in zip(clients, names, strict=True) if names.count(name) > 1]:
        raise UsageError(f"The clients {plain(twice[0])!r} and {plain(twice[1])!r} would share a file. Rename one.")
    suffix = next(suffix for suffix, own in _SUFFIXES.items() if own == kind)
    return [f"{folder}/{name}{suffix}" for name in names]
