"""Fit the models of stories and timelines, and write them into the package.

    python -m benchmarks.fit DATA WORK [stories] [timelines] [left-out] [ablations]

WORK keeps the crawls as they were read. `left-out` scores each kind of crawl with models that never saw it, and
`ablations` takes away one part of the method at a time. Neither writes a model.
"""

import argparse
from pathlib import Path

from benchmarks.fit import measuring
from benchmarks.fit.categories import fit_categories, labelled_openings, ship_categories
from benchmarks.fit.links import STORY_KINDS, fit_stories, fit_topics, rehearse_stories
from benchmarks.fit.names import fit_name, namings
from benchmarks.fit.rehearsal import mixture_names, rehearsals
from benchmarks.fit.timelines import fit_date, fit_printable, fit_sentence, lessons_of
from benchmarks.fit.training import ship
from benchmarks.fit.verdicts import fit_verdicts
from mtls_spark.method.network import fitted

_PARTS = ("stories", "timelines", "left-out", "ablations")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", default=_PARTS[:2], help=", ".join(_PARTS))
    args = parser.parse_args()
    mixtures = [
        name for corpus in ("timeline17", "entities") for name in [corpus, *list(mixture_names(args.data, corpus))[::3]]
    ]
    crawls = rehearsals(args.data, args.work, [*STORY_KINDS, "notices", "spanish", *mixtures])
    if "stories" in args.parts:
        for name, network in fit_stories(crawls).items():
            ship(name, network)
    for crawl in crawls.values():
        rehearse_stories(crawl, fitted)
    if "stories" in args.parts:
        ship("topic", fit_topics(crawls))
    for crawl in crawls.values():
        crawl.find_topics(fitted("topic").odds)
    if "stories" in args.parts:
        for name, network in fit_verdicts(crawls).items():
            ship(name, network)
    lessons = lessons_of(args.data, crawls) if {"timelines", "left-out"} & {*args.parts} else []
    if "timelines" in args.parts:
        ship("printable", fit_printable(crawls))
        ship("sentence", fit_sentence(args.data, lessons))
        ship("date", fit_date(lessons, fitted))
        ship_categories(fit_categories(list(labelled_openings(crawls))))
        ship("name", fit_name(list(namings(crawls))))
    if "left-out" in args.parts:
        measuring.timelines_left_out(args.data, lessons)
        measuring.names_left_out(list(namings(crawls)))
        measuring.stories_left_out(args.data, crawls)
    if "ablations" in args.parts:
        measuring.ablations(args.data, crawls)


if __name__ == "__main__":
    main()
