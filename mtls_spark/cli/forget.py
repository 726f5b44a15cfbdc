"""`mtls forget`."""

import argparse
from typing import TYPE_CHECKING, Any

from mtls_spark.cli.run import add_engine_argument
from mtls_spark.config import with_settings
from mtls_spark.errors import UsageError

if TYPE_CHECKING:
    from mtls_spark.pipeline.reach import Reach


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "forget", help="remove articles from an output folder for good, and mend its timelines"
    )
    parser.add_argument("folder", metavar="DIR", help="an output folder")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--url", **several, help="an article's address, in any spelling")
    parser.add_argument("--id", **several, help="an article_id or an input_id")
    parser.add_argument("--source", **several, help="a publisher's name, or a site; beside --id, it narrows that")
    parser.add_argument("--keep-copies", action="store_true", help="keep the same text where others published it")
    parser.add_argument("--yes", action="store_true", help="go ahead even if that reaches past the request")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change one of the last run's settings"
    )
    add_engine_argument(parser)
    parser.set_defaults(handler=_forget)


def _forget(args: argparse.Namespace) -> None:
    from mtls_spark.cli.summary import print_published, show_progress
    from mtls_spark.pipeline.forget.request import TooFar, forget, last_settings, preview, request
    from mtls_spark.pipeline.opening import existing_folder
    from mtls_spark.present.safe import counted, plain
    from mtls_spark.store.corrections.derived import derived_roots

    config = with_settings(last_settings(args.folder), args.set)
    # Records keep a source as it was spelled, so the name that the tables show stands for all its spellings.
    names, given = config.sources.names(), {source.strip().lower() for source in args.source}
    spellings = [spelling for spelling, name in names.items() if name.lower() in given]
    asked = request(args.url, args.id, [*args.source, *spellings], args.keep_copies)
    named, unnamed = args.url or args.id or args.source, UsageError("Say what to forget, with --url, --id or --source.")
    if args.dry_run:
        if not named:
            raise unnamed
        reach = preview(args.folder, asked, config, engine_name=args.engine)
        _list(reach)
        for root in derived_roots(existing_folder(args.folder)):
            print(f"It would also go from {plain(root)}, which was made from this folder.")
        print(f"Would forget {counted(len(reach.records), 'article')}. Nothing was changed. {_advice(reach)}".strip())
        return
    try:
        result = forget(args.folder, asked, config, yes=args.yes, engine_name=args.engine, progress=show_progress())
    except TooFar as refusal:
        _list(refusal.reach)
        raise UsageError(f"{refusal} {_advice(refusal.reach)}") from None
    if result.outcome:
        print(f"Forgot {counted(result.articles, 'article')}.")
        if not result.articles and (args.url or args.source):
            print("No stored article matched, or it was forgotten before. Any that arrives later will be left out.")
        print_published(result.outcome, args.folder)
    elif named:
        print("Another run has carried out the takedown.")
    elif not result.derived:
        raise unnamed
    for root, articles in result.derived.items():
        if articles is None:
            print(f"{plain(root)} was made from this folder, and is gone. If it was moved, run `mtls forget` on it.")
        else:
            print(f"Forgot {counted(articles, 'article')} in {plain(root)}, which was made from this folder.")


def _list(reach: "Reach") -> None:
    from mtls_spark.present.safe import plain

    for row in reach.records:
        values = (row[name] for name in ("article_id", "published", "source", "url", "title"))
        print(
            "  ".join(plain(value) for value in values if value is not None)
            + f"  ({row['beyond']})" * bool(row["beyond"])
        )


def _advice(reach: "Reach") -> str:
    from mtls_spark.pipeline.reach import COPY, SHARED

    narrower = {SHARED: " Or narrow it: by --source beside --id, or by an article_id.", COPY: " Or add --keep-copies."}
    advice = "".join(words for why, words in narrower.items() if why in reach.beyond)
    return f"Add --yes to forget all that is listed.{advice}" if reach.beyond else ""
