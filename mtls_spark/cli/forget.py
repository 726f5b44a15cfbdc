"""`mtls forget`."""

import argparse
from typing import Any

from mtls_spark.cli.run import add_engine_argument
from mtls_spark.config import with_settings
from mtls_spark.errors import UsageError


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "forget", help="remove articles from an output folder for good, and mend its timelines"
    )
    parser.add_argument("folder", metavar="DIR", help="an output folder")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--url", **several, help="an article's address, in any spelling")
    parser.add_argument("--id", **several, help="an article_id or an input_id")
    parser.add_argument("--source", **several, help="a publisher as the `source` column names it, or a site")
    parser.add_argument("--keep-copies", action="store_true", help="keep the same text where others published it")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change one of the last run's settings"
    )
    add_engine_argument(parser)
    parser.set_defaults(handler=_forget)


def _forget(args: argparse.Namespace) -> None:
    from mtls_spark.cli.summary import print_published, show_progress
    from mtls_spark.pipeline.forget.request import forget, last_settings, preview, request
    from mtls_spark.present.safe import plain
    from mtls_spark.present.stories import counted

    config = with_settings(last_settings(args.folder), args.set)
    # Records keep a source as it was spelled, so the name that the tables show stands for all its spellings.
    names, given = config.sources.names(), {source.strip().lower() for source in args.source}
    spellings = [spelling for spelling, name in names.items() if name.lower() in given]
    asked = request(args.url, args.id, [*args.source, *spellings], args.keep_copies)
    named = bool(args.url or args.id or args.source)
    if args.dry_run and named:
        matches = preview(args.folder, asked, config, engine_name=args.engine)
        for row in matches.to_pylist():
            print("  ".join(plain(value) for value in row.values() if value is not None))
        print(f"Would forget {counted(matches.num_rows, 'article')}. Nothing was changed.")
        return
    result = None
    if not args.dry_run:
        result = forget(args.folder, asked, config, engine_name=args.engine, progress=show_progress())
    if result is None or result.outcome is None:
        if not named:
            raise UsageError("Say what to forget, with --url, --id or --source.")
        print("Another run has carried out the takedown.")
        return
    print(f"Forgot {counted(result.articles, 'article')}.")
    if not result.articles and (args.url or args.source):
        print("No stored article matched, or it was forgotten before. Any that arrives later will be left out.")
    print_published(result.outcome, args.folder)
