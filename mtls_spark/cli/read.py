"""The commands that read a published run: show, sql, report and export."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtls_spark.cli.output import (
    EXPORT_SUFFIXES,
    add_chronology_argument,
    add_command,
    chosen_format,
    stdout,
    write_file,
    write_output,
)
from mtls_spark.errors import MtlsError, UsageError

if TYPE_CHECKING:
    from mtls_spark.present.stories import Story
    from mtls_spark.store.reader import PublishedRun
    from mtls_spark.text.encoder import Encoder

_TIMELINE = "only this story; an old id or the start of an id will do; repeat it for more"


def register(commands: Any) -> None:
    show = add_command(commands, "show", "print timelines", _show)
    choice = show.add_mutually_exclusive_group()
    choice.add_argument("--timeline", metavar="ID", action="append", help=_TIMELINE)
    choice.add_argument("--query", metavar="TEXT", help="find stories by their words and by their meaning")
    show.add_argument("--all", action="store_true", help="print every story whole, however many there are")
    add_chronology_argument(show)

    sql = add_command(commands, "sql", "query the tables with DuckDB", _sql)
    sql.add_argument("query", metavar="QUERY", help="the SQL, or - to read it from standard input")
    sql.add_argument("--format", choices=("table", "csv", "json"), default="table", help="default: table")

    report = add_command(commands, "report", "write the timelines as one HTML page", _report)
    report.add_argument("--output", metavar="FILE", required=True, help="the page to write")
    report.add_argument(
        "--top", metavar="N", type=int, default=5000, help="the first N stories, and all with news (default: 5000)"
    )

    export = add_command(commands, "export", "write the timelines in another tool's format", _export)
    export.add_argument(
        "--format", choices=(*EXPORT_SUFFIXES.values(), "delta"), help="default: by --output's suffix, or markdown"
    )
    export.add_argument(
        "--output", metavar="PATH", help="a file, or for tilse and delta a folder (default: standard output)"
    )
    export.add_argument("--timeline", metavar="ID", action="append", help=_TIMELINE)
    add_chronology_argument(export)


def _show(args: argparse.Namespace) -> None:
    from mtls_spark.present.search import find_stories
    from mtls_spark.present.terminal import show
    from mtls_spark.present.words import parse_query

    run, stories = _stories(args.folder, args.run, args.timeline)
    if args.query is not None:
        query = parse_query(args.query)
        stories = find_stories(run, stories, query, _encoder(run))
        if not stories:
            raise UsageError(
                f"No story matches {query.text!r}. Try other words, or search every article with `mtls timeline`."
            )
    stories = [story.in_full() for story in stories] if args.chronology else stories
    show(run, stories, everything=args.all or bool(args.timeline), file=stdout())


def _encoder(run: "PublishedRun") -> "Encoder | None":
    """Load the whole of the run's own model, which knows its languages."""
    from mtls_spark.config import EncoderConfig
    from mtls_spark.present.safe import plain
    from mtls_spark.text.encoder import load_encoder
    from mtls_spark.text.encoder.files import STATIC

    try:
        encoder = load_encoder(
            EncoderConfig(model=json.loads(run.commit.settings)["encoder"]["model"].removesuffix(STATIC))
        )
        encoder.encode([])  # a damaged model shows only when it is first used
    except MtlsError as error:
        print(f"mtls: Searching by words only, for want of a model. {plain(error)}", file=sys.stderr)
        return None
    return encoder


def _sql(args: argparse.Namespace) -> None:
    from mtls_spark.present.rows import write_csv, write_json, write_table
    from mtls_spark.present.sql import query
    from mtls_spark.store.reader import open_run

    run = open_run(args.folder, args.run)
    writers: dict[str, Callable[..., None]] = {"table": write_table, "csv": write_csv, "json": write_json}
    with query(run, sys.stdin.read() if args.query == "-" else args.query) as (names, rows):
        if names:
            writers[args.format](names, rows, stdout(data=args.format != "table"))


def _report(args: argparse.Namespace) -> None:
    from mtls_spark.present.page import render_page, stories_for_page
    from mtls_spark.present.safe import counted, plain

    if args.top < 1:
        raise UsageError(f"--top must be at least 1, not {args.top}.")
    run, stories = _stories(args.folder, args.run, None)
    shown = stories_for_page(stories, args.top)
    size = write_file(args.output, render_page(run, shown))
    count = counted(len(stories), "timeline")
    held = count if len(shown) == len(stories) else f"{len(shown):,} of {count} (--top takes more)"
    print(f"Wrote {plain(args.output)}: {held}, {size / 1e6:.2f} MB.", file=stdout())


def _export(args: argparse.Namespace) -> None:
    from mtls_spark.present.exports import EXPORTS

    kind = chosen_format(args, EXPORT_SUFFIXES, "markdown")
    if kind == "delta":
        return _export_delta(args)
    _, stories = _stories(args.folder, args.run, args.timeline)
    stories = [story.in_full() for story in stories] if args.chronology else stories
    if kind == "tilse" and args.output and Path(args.output).suffix.lower() != ".txt":
        for story in stories:
            write_output(str(Path(args.output) / f"{story.timeline_id}.txt"), kind, partial(EXPORTS[kind], [story]))
    elif kind == "tilse" and len(stories) != 1:
        raise UsageError("A tilse file holds one timeline. Choose it with --timeline, or give a folder as --output.")
    else:
        write_output(args.output, kind, partial(EXPORTS[kind], stories))


def _export_delta(args: argparse.Namespace) -> None:
    from mtls_spark.pipeline.opening import finished_ledger
    from mtls_spark.present.delta import export_delta
    from mtls_spark.present.safe import plain
    from mtls_spark.store.reader import open_run

    if args.timeline or not args.output:
        raise UsageError("A Delta export holds whole tables. Give a place as --output, and no --timeline.")
    takedowns = finished_ledger(open_run(args.folder))  # first, so that the run is one without what they name
    export_delta(run := open_run(args.folder, args.run), takedowns, args.output)
    print(f"Wrote the {len(run.schemas)} tables of run {run.run_id} to {plain(args.output)}.", file=stdout())


def _stories(folder: str, run_id: str | None, ids: list[str] | None) -> "tuple[PublishedRun, list[Story]]":
    from mtls_spark.present.stories import pick, read_stories
    from mtls_spark.store.reader import open_run

    run = open_run(folder, run_id)
    stories = read_stories(run)
    return run, pick(run, stories, ids) if ids else stories
