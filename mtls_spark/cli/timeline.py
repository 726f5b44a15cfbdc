"""`mtls timeline`: a timeline chosen afresh, for a story, a name or some words."""

import argparse
import sys
from datetime import date
from functools import partial
from typing import Any

from mtls_spark.cli.output import (
    EXPORT_SUFFIXES,
    add_chronology_argument,
    add_command,
    chosen_format,
    stdout,
    write_output,
)
from mtls_spark.errors import UsageError


def register(commands: Any) -> None:
    parser = add_command(commands, "timeline", "choose a timeline afresh, for a story, a name or some words", _timeline)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--timeline", metavar="ID", help="a story; an old id or the start of an id will do")
    subject.add_argument(
        "--about",
        metavar="WORDS",
        action="append",
        help="a name or some words, sought in all the articles; repeat it for any of several",
    )
    parser.add_argument("--from", dest="first", metavar="DATE", type=_day, help="no event before this day, YYYY-MM-DD")
    parser.add_argument("--to", dest="last", metavar="DATE", type=_day, help="no event after this day")
    parser.add_argument(
        "--source", metavar="NAME", action="append", default=[], help="only this outlet's articles; repeat it for more"
    )
    parser.add_argument("--dates", metavar="N", type=int, help="dates at most (default: the run's timelines.max_dates)")
    parser.add_argument(
        "--format", choices=("text", *EXPORT_SUFFIXES.values()), help="default: by --output's suffix, or text"
    )
    parser.add_argument("--output", metavar="FILE", help="default: standard output")
    add_chronology_argument(parser)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date. Write a day that exists, as YYYY-MM-DD") from None


def _timeline(args: argparse.Namespace) -> None:
    from mtls_spark.present.exports import EXPORTS
    from mtls_spark.present.on_demand import Limits, timeline_about, timeline_of_story
    from mtls_spark.present.safe import plain
    from mtls_spark.present.stories import pick, read_stories
    from mtls_spark.present.terminal import show
    from mtls_spark.present.words import parse_query
    from mtls_spark.store.reader import open_run

    if args.dates is not None and args.dates < 1:
        raise UsageError(f"--dates must be at least 1, not {args.dates}.")
    if args.first and args.last and args.first > args.last:
        raise UsageError(f"--from {args.first} lies after --to {args.last}.")
    kind = chosen_format(args, EXPORT_SUFFIXES, "text")
    limits = Limits(args.first, args.last, args.source, args.dates)
    run = open_run(args.folder, args.run)
    if args.about is None:
        story = timeline_of_story(run, pick(run, read_stories(run, rows=False), [args.timeline])[0], limits)
    else:
        story, subjects = timeline_about(run, list(map(parse_query, args.about)), limits)
        for subject in subjects:
            if not subject.sentences:
                print(f"mtls: No article is about {plain(subject.title)}.", file=sys.stderr)
            elif subject.namesakes:
                others = plain(", ".join(subject.namesakes))
                print(f"mtls: This is about {plain(subject.title)}. The run also knows {others}.", file=sys.stderr)
    story = story.in_full() if args.chronology else story
    if kind != "text":
        write_output(args.output, kind, partial(EXPORTS[kind], [story]))
    elif args.output:
        write_output(args.output, kind, lambda file: show(run, [story], file=file))
    else:
        show(run, [story], file=stdout())
