"""The `mtls` command: its parser, its errors and its exit codes."""

import argparse
import atexit
import gc
import os
import re
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from mtls_spark.errors import MtlsError, UsageError, explain_full_disk
from mtls_spark.store.jvm import VERBOSE
from mtls_spark.store.machine import environment

# Each has `register(commands)`, and imports what is heavy only inside its handlers.
COMMAND_MODULES: list[str] = [
    "run",
    "read",
    "timeline",
    "brief",
    "edit",
    "forget",
    "check",
    "cluster",
    "baseline",
]

_VERBOSE = "show each query's seconds, Spark's logs, and the traceback of an error"


class _Once(argparse.Action):
    """Stores a value, and refuses another for the same option, which argparse would take in its place."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        if vars(namespace).setdefault("given", {}).setdefault(self.dest, values) != values:
            parser.error(f"{option_string} is given twice, and takes one value")
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mtls", description="Find the stories in a crawl of news, and write a timeline for each.")
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--verbose", action="store_true", help=_VERBOSE)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMAND_MODULES:
        import_module(f"mtls_spark.cli.{name}").register(commands)
    for command in commands.choices.values():
        command.allow_abbrev = False  # or a later flag could break a script that shortens an earlier one
        command.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=_VERBOSE)
    return parser


def _parse(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> argparse.Namespace:
    """argparse ends a list of `arguments` at the first option. Here they may go on after it, and after `--`."""
    args, rest = parser.parse_known_args(argv)
    end = rest.index("--") if "--" in rest else len(rest)
    if rest and ("arguments" not in args or any(word.startswith("-") and " " not in word for word in rest[:end])):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.arguments = [*args.arguments, *rest[:end], *rest[end + 1 :]]
    return args


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Return 0 if it is done, 1 if it failed, 2 for wrong usage or unusable input, or `NEEDS_A_LOOK`."""
    atexit.register(gc.freeze)  # or Python would search all the libraries' objects for garbage as it exits
    verbose = False
    try:
        parser = make_parser()
        args = _parse(parser, argv)
        verbose = args.verbose
        if args.version:
            print(f"mtls-spark {import_module('mtls_spark.store.release').package_version()}")
            return 0
        if "handler" not in args:
            parser.print_help(sys.stderr)
            return UsageError.exit_code
        with environment({VERBOSE: "1"} if verbose else {}):
            code = args.handler(args) or 0
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        print("mtls: Interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        if verbose:
            traceback.print_exc()
        print(f"mtls: {printable(explain(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, MtlsError) else MtlsError.exit_code


def explain(error: Exception) -> str:
    """Put an error in a line or two. Spark wraps a worker's error in pages of two languages' tracebacks."""
    if isinstance(error, MtlsError):
        return str(error)
    if full := explain_full_disk(error):
        return full
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}. Check the path, its permissions and the free space, and try again."
    text = f"{type(error).__name__}: {error}"
    if ours := re.findall(r"mtls_spark\.errors\.\w+: (.+)", text):
        return ours[-1]
    if "OutOfMemoryError" in text:
        return "Spark ran out of memory. Raise SPARK_DRIVER_MEMORY, or --driver-memory and --executor-memory."
    causes = re.findall(r"^(?:Caused by: |: )?((?:\w+\.)*\w*(?:Error|Exception): .+)", text, re.MULTILINE)
    return f"{(causes or text.splitlines())[-1][:400].rstrip('.')}. --verbose shows the traceback."


def printable(text: str) -> str:
    """Keep a path or a reason from sending commands to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
