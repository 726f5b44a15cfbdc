"""An invented crawl at two sizes, and one more night on the larger."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from benchmarks.measure import Measured, cores, report, side_by_side, watch_job, write_by
from benchmarks.synthetic import planted_crawl, share_recovered
from mtls_spark.store.reader import open_run

_START = date(2024, 1, 1)
_DAYS = 90
_SENTENCES_AN_ARTICLE = 5
_ARTICLES_A_STORY = 2000
_HEAVY_SHARE = 40  # one sentence in this many is on one day: 50,000 of 2 million


def measure(args: argparse.Namespace, folder: Path) -> None:
    title = f"Planted stories on {args.engine} and {cores()} cores"
    sizes = ({} if args.skip_small else {"small": args.sentences // 10}) | {"large": args.sentences}
    runs: dict[str, Measured] = {}

    def show() -> None:
        columns = {name: run.column() for name, run in runs.items()}
        report(title, side_by_side(columns, ("large", "small"), ("night", "large")))

    for name, sentences in sizes.items():
        articles = sentences // _SENTENCES_AN_ARTICLE
        stories = max(articles // _ARTICLES_A_STORY, 3)
        planted = planted_crawl(articles, stories, _DAYS, heavy_day=articles // _HEAVY_SHARE, start=_START)
        truth: dict[str, str] = {}
        runs[name] = _run(planted, truth, folder / f"{name}-input", folder / name, args.engine)
        show()
    tonight = planted_crawl(articles // _DAYS, stories, 1, start=_START + timedelta(_DAYS), seed=1)
    runs["night"] = night = _run(tonight, truth, folder / "night-input", folder / "large", args.engine)
    show()
    row = {
        "seconds": round(night.seconds, 1),
        "share of the large run": round(night.seconds / runs["large"].seconds, 3),
        "core-ms a stored article, at most": round(1000 * cores() * night.seconds / articles, 3),
    }
    if args.engine == "spark":
        row["JVM's peak MB in any run"] = max(run.peaks["JVM"] for run in runs.values())
    report("One more night", [row])


def _run(
    articles: Iterable[dict[str, str]], truth: dict[str, str], inputs: Path, output: Path, engine: str
) -> Measured:
    """Add articles to a folder. Their true stories go into `truth`, by id, and not into the input."""

    def unlabelled(article: dict[str, str]) -> dict[str, str]:
        truth[article["id"]] = article.pop("story")
        return article

    write_by(map(unlabelled, articles), "day", inputs)
    measured = watch_job(["-m", "benchmarks.scaling.hashed_run", inputs, output, engine], output)
    rows = open_run(str(output)).read("articles", ["input_id", "timeline_id"]).to_pylist()
    share = share_recovered((truth[row["input_id"]], row["timeline_id"]) for row in rows)
    recovery = {"planted_stories": len(set(truth.values())), "share_recovered": round(share, 3)}
    return replace(measured, counts=measured.counts | recovery)
