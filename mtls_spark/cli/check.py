"""`mtls check`."""

import argparse
from typing import TYPE_CHECKING, Any

from mtls_spark.cli.run import add_engine_argument
from mtls_spark.errors import NEEDS_A_LOOK, MtlsError, UsageError

if TYPE_CHECKING:
    from mtls_spark.pipeline.check.inspection import Inspection

_LISTED = 20  # damaged files


def register(commands: Any) -> None:
    parser = commands.add_parser("check", help="verify every file of an output folder, and repair it")
    parser.add_argument("folder", metavar="DIR", help="an output folder")
    parser.add_argument("--repair", action="store_true", help="rebuild all that the stored records allow")
    parser.add_argument(
        "--accept-loss",
        action="store_true",
        help="with --repair, give up damaged records, and lost takedowns and edits",
    )
    add_engine_argument(parser)
    parser.set_defaults(handler=_check)


def _check(args: argparse.Namespace) -> int:
    from mtls_spark.cli.summary import print_alerts, print_published, show_progress
    from mtls_spark.pipeline.check.inspection import inspect_folder
    from mtls_spark.present.safe import plain
    from mtls_spark.store.reader import open_run

    if args.accept_loss and not args.repair:
        raise UsageError("--accept-loss is for repairing. Give --repair too, or leave it out.")
    found = inspect_folder(args.folder)
    _print_findings(found)
    if found.damage and args.repair:
        from mtls_spark.pipeline.check.repair import repair

        done = repair(found, accept_loss=args.accept_loss, engine_name=args.engine, progress=show_progress())
        for action in done.actions:
            print(plain(action))
        if done.outcome:
            print_published(done.outcome, args.folder)
        found = inspect_folder(args.folder)
        _print_findings(found)
    elif found.records:
        print("Nothing can rebuild records. Restore them from a backup, or go on without them: --repair --accept-loss.")
    elif found.damage:
        print(f"`mtls check {plain(args.folder)} --repair` rebuilds all that the records allow.")
    if found.damage:
        return MtlsError.exit_code
    alerts = open_run(args.folder).read("run", ["alerts"])["alerts"][0].as_py() if found.commits else None
    print_alerts(alerts)
    return NEEDS_A_LOOK if alerts else 0


def _print_findings(found: "Inspection") -> None:
    from mtls_spark.present.safe import counted, plain
    from mtls_spark.store.corrections.takedowns import read_ledger

    root, damage = plain(found.folder.root), found.damage
    if damage:
        print(f"{root} has {counted(len(damage), 'fault')}:")
        for one in damage[:_LISTED]:
            print(f"  {plain(one.path)} {one.problem}{' (records)' if one in found.records else ''}")
        if len(damage) > _LISTED:
            print(f"  and {len(damage) - _LISTED:,} more")
        return
    print(f"{root} is sound: {counted(len(found.commits), 'run')}, and {found.size / 1e6:,.1f} MB with checksums.")
    if found.unlisted:
        print("Files of format 1 have no checksums in their commit. They were read through, and Parquet's verified.")
    if read_ledger(found.folder).pending:
        print(f"A takedown is unfinished. `mtls forget {root}` or the next run finishes it.")
