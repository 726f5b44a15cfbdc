"""The commands that read a published run: show, sql, report and export."""

import argparse
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from mtls_spark.errors import MtlsError, UsageError

if TYPE_CHECKING:
    from mtls_spark.present.stories import Story
    from mtls_spark.store.reader import PublishedRun
    from mtls_spark.text.encoder import Encoder

_SUFFIXES = {".md": "markdown", ".csv": "csv", ".json": "timelinejs", ".txt": "tilse"}
_TIMELINE = "only this story; an old id or the start of an id will do; repeat it for more"


def register(commands: Any) -> None:
    def command(name: str, summary: str, handler: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parser.add_argument("folder", metavar="DIR", help="the output folder of `mtls run`")
        parser.add_argument("--run", metavar="RUN", help="a run's id or number (default: the newest)")
        parser.set_defaults(handler=handler)
        return parser

    show = command("show", "print timelines", _show)
    choice = show.add_mutually_exclusive_group()
    choice.add_argument("--timeline", metavar="ID", action="append", help=_TIMELINE)
    choice.add_argument("--query", metavar="TEXT", help="find stories by their words and by their meaning")
    show.add_argument("--all", action="store_true", help="print every story whole, however many there are")

    sql = command("sql", "query the tables with DuckDB", _sql)
    sql.add_argument("query", metavar="QUERY", help="the SQL, or - to read it from standard input")
    sql.add_argument("--format", choices=("table", "csv", "json"), default="table", help="default: table")

    report = command("report", "write the timelines as one HTML page", _report)
    report.add_argument("--output", metavar="FILE", required=True, help="the page to write")
    report.add_argument(
        "--top", metavar="N", type=int, default=2000, help="the first N stories and N/10 most active (default: 2000)"
    )

    export = command("export", "write the timelines in another tool's format", _export)
    export.add_argument(
        "--format", choices=tuple(_SUFFIXES.values()), help="default: by --output's suffix, or markdown"
    )
    export.add_argument("--output", metavar="PATH", help="a file, or for tilse a folder (default: standard output)")
    export.add_argument("--timeline", metavar="ID", action="append", help=_TIMELINE)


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
                f"No story matches {query.text!r}. Try other words, or `mtls timeline --about`, which searches every article."
            )
    show(run, stories, everything=args.all or bool(args.timeline), file=_stdout())


def _encoder(run: "PublishedRun") -> "Encoder | None":
    """Load the run's own model, which knows its languages."""
    from mtls_spark.config import EncoderConfig
    from mtls_spark.present.safe import plain
    from mtls_spark.text.encoder import load_encoder

    try:
        encoder = load_encoder(EncoderConfig(model=json.loads(run.commit.settings)["encoder"]["model"]))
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
            writers[args.format](names, rows, _stdout(data=args.format != "table"))


def _report(args: argparse.Namespace) -> None:
    from mtls_spark.present.page import render_page, stories_for_page
    from mtls_spark.present.safe import plain
    from mtls_spark.present.stories import counted

    if args.top < 1:
        raise UsageError(f"--top must be at least 1, not {args.top}.")
    run, stories = _stories(args.folder, args.run, None)
    shown = stories_for_page(stories, args.top)
    size = _write(args.output, render_page(run, shown))
    count = counted(len(stories), "story", "stories")
    held = count if len(shown) == len(stories) else f"{len(shown):,} of {count} (--top takes more)"
    print(f"Wrote {plain(args.output)}: {held}, {size / 1e6:.2f} MB.", file=_stdout())


def _export(args: argparse.Namespace) -> None:
    from mtls_spark.present.exports import EXPORTS

    suffix = Path(args.output or "").suffix.lower()
    if args.output and not args.format and suffix not in _SUFFIXES:
        raise UsageError(f"The name {args.output} does not tell the format. Give --format, or end it in .md or .csv.")
    kind = args.format or _SUFFIXES.get(suffix, "markdown")
    _, stories = _stories(args.folder, args.run, args.timeline)

    def text(some: "list[Story]") -> str:
        EXPORTS[kind](some, buffer := io.StringIO())
        return buffer.getvalue()

    if kind == "tilse" and args.output and suffix != ".txt":
        for story in stories:
            _write(str(Path(args.output) / f"{story.timeline_id}.txt"), text([story]))
    elif kind == "tilse" and len(stories) != 1:
        raise UsageError("A tilse file holds one timeline. Choose it with --timeline, or give a folder as --output.")
    elif args.output:
        # Without the byte-order mark, Excel takes UTF-8 for the system's own encoding.
        _write(args.output, "\ufeff" * (kind == "csv") + text(stories))
    else:
        EXPORTS[kind](stories, _stdout(data=True))


def _stories(folder: str, run_id: str | None, ids: list[str] | None) -> "tuple[PublishedRun, list[Story]]":
    from mtls_spark.present.stories import pick, read_stories
    from mtls_spark.store.reader import open_run

    run = open_run(folder, run_id)
    stories = read_stories(run)
    return run, pick(run, stories, ids) if ids else stories


def _stdout(*, data: bool = False) -> TextIO:
    """Data is UTF-8 whatever the locale. Text for the eye spells out what the terminal cannot show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if data else None, errors="backslashreplace")
    return sys.stdout


def _write(name: str, text: str) -> int:
    """Write a local file, and return its size."""
    if "://" in name:
        raise UsageError(f"Cannot write {name}. Give a local path as --output, and copy the file from there.")
    try:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        return Path(name).write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {name}: {error.strerror}. Give another --output.") from error
