"""What the commands that read a run share: their first arguments, and where they write."""

import argparse
import io
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TextIO

from mtls_spark.errors import UsageError

EXPORT_SUFFIXES = {".md": "markdown", ".csv": "csv", ".json": "timelinejs", ".txt": "tilse"}


def add_command(
    commands: Any, name: str, summary: str, handler: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("folder", metavar="DIR", help="the output folder of `mtls run`")
    parser.add_argument("--run", metavar="RUN", help="a run's id or number (default: the newest)")
    parser.set_defaults(handler=handler)
    return parser


def add_chronology_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--chronology", action="store_true", help="give every event, and not only the main dates")


def chosen_format(args: argparse.Namespace, suffixes: Mapping[str, str], default: str) -> str:
    """Take --format, or else what the suffix of --output says."""
    if args.format or not args.output:
        return args.format or default
    suffix = Path(args.output).suffix.lower()
    if suffix not in suffixes:
        raise UsageError(
            f"The name {args.output} does not tell the format. Give --format, or end it in {' or '.join(suffixes)}."
        )
    return suffixes[suffix]


def write_output(output: str | None, kind: str, write: Callable[[TextIO], None]) -> None:
    """Write data in this format to a file, or else to standard output."""
    if not output:
        write(stdout(data=True))
        return
    write(buffer := io.StringIO())
    # Without the byte-order mark, Excel takes UTF-8 for the system's own encoding.
    write_file(output, "\ufeff" * (kind == "csv") + buffer.getvalue())


def stdout(*, data: bool = False) -> TextIO:
    """Data is UTF-8 whatever the locale. Text for the eye spells out what the terminal cannot show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if data else None, errors="backslashreplace")
    return sys.stdout


def write_file(name: str, text: str) -> int:
    """Write a local file, and return its size."""
    if "://" in name:
        raise UsageError(f"Cannot write {name}. Give a local path as --output, and copy the file from there.")
    try:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        return Path(name).write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {name}: {error.strerror}. Give another --output.") from error
