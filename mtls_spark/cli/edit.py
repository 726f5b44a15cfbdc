"""`mtls edit`."""

import argparse
import getpass
import sys
from typing import Any

from mtls_spark.cli.output import stdout
from mtls_spark.cli.run import add_engine_argument
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.edit.commands import ACTIONS, check_arguments, read_commands


def register(commands: Any) -> None:
    lines = (f"  {f'{name} {arguments}':<26}{summary}" for name, (arguments, summary) in ACTIONS.items())
    parser = commands.add_parser(
        "edit",
        help="correct stories and entries, for every later run too",
        description="Correct stories and entries. An edit shows at once, and holds in every later run.",
        epilog="actions:\n" + "\n".join(lines),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", metavar="DIR", help="the output folder of `mtls run`")
    parser.add_argument("action", metavar="ACTION", choices=ACTIONS, help="one of those below")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs="*", default=[], help="an id may be old, or cut short")
    parser.add_argument("--by", metavar="NAME", help="who makes the edit (default: your login name)")
    add_engine_argument(parser)
    parser.set_defaults(handler=_edit)


def _edit(args: argparse.Namespace) -> None:
    from mtls_spark.cli.summary import print_lapsed, print_published, show_progress
    from mtls_spark.pipeline.edit.request import lost_edits, make_edits, publish_edits, undo_edit
    from mtls_spark.store.reader import open_run

    check_arguments(args.action, args.arguments)
    stdout()
    if args.action == "list":
        return _list(args.folder)
    for lost in lost_edits(open_run(args.folder)):
        print(
            f"Warning: {lost.path} is lost, and is now given up. Make that edit again if you need it.", file=sys.stderr
        )
    if args.action == "undo":
        undo_edit(args.folder, number := int(args.arguments[0]), _who(args))
        numbers = [number]
        print(f"Edit {number} is undone.", flush=True)
    else:
        asked = read_commands(args.arguments[0]) if args.action == "apply" else {"": [args.action, *args.arguments]}
        numbers = [edit.number for edit in make_edits(args.folder, asked, _who(args))]
        print(f"Stored edit{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}.", flush=True)
    try:
        outcome = publish_edits(args.folder, engine_name=args.engine, progress=show_progress())
    except BaseException:
        print("mtls: That is stored, and the next run will show it. Publishing it now did not finish.", file=sys.stderr)
        raise
    run = outcome.run if outcome else open_run(args.folder)
    if outcome:
        print_published(outcome, args.folder)
    else:
        print_lapsed(run)
        print(f"Run {run.run_id} shows that.")
    for effect in run.commit.edits:
        if effect.number in numbers and effect.kind == "split" and effect.stories:
            print(f"The new story is {effect.stories[0]}.")


def _who(args: argparse.Namespace) -> str:
    try:
        return args.by or getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("This account has no login name. Say who makes the edit, with --by.") from None


def _list(folder: str) -> None:
    from mtls_spark.pipeline.edit.listing import list_edits
    from mtls_spark.present.safe import plain
    from mtls_spark.store.reader import open_run

    listed = list_edits(open_run(folder))
    for one in listed:
        edit = one.edit
        print(
            plain(f"{edit.number:>3}  {edit.when}  {edit.who}  {edit.kind} {' '.join(edit.arguments)}  ({one.state})")
        )
        if one.about:
            print(f"     {plain(one.about)}")
    if not listed:
        print(f"{plain(folder)} has no edits.")
