"""How the job's time and memory grow with its input.

    python -m benchmarks.scaling crawl DATA     a tenth of the crawl against all; one more night; the stock model
    python -m benchmarks.scaling synthetic      200,000 sentences against 2 million; one more night

Each run is a process of its own, with Spark's start-up.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

from benchmarks.datasets import crawl_files, read_articles
from benchmarks.measure import Measured, cores, mtls_run, report, side_by_side, watch_job, write_articles
from benchmarks.synthetic import WordEncoder, planted_crawl, share_recovered
from mtls_spark.config import load_config
from mtls_spark.store.reader import open_run

_START = date(2024, 1, 1)
_DAYS = 90
_SENTENCES_AN_ARTICLE = 5
_ARTICLES_A_STORY = 2000
_HEAVY_SHARE = 40  # one sentence in this many is on one day: 50,000 of 2 million


def crawl(args: argparse.Namespace, folder: Path) -> None:
    articles = sorted(read_articles(crawl_files(args.data))[:: args.every], key=lambda article: article["published"])
    tonight = [article for article in articles if article["published"] == articles[-1]["published"]]
    earlier = articles[: -len(tonight)]
    last_day = _write_by(tonight, 10, folder / "night-input")
    columns, runs = {}, {}
    for name, inputs, output in (
        ("tenth", _write_by(earlier[::10], 7, folder / "tenth-input"), "tenth"),
        ("all", _write_by(earlier, 7, folder / "all-input"), "all"),
        ("one more night", last_day, "all"),
        ("nothing new", last_day, "all"),
    ):
        runs[name] = mtls_run([inputs], folder / output)
        columns[name] = runs[name].column() | _counts(folder / output)
    report(f"The crawl on {cores()} cores", side_by_side(columns, ("all", "tenth")))

    texts = sorted(set(open_run(str(folder / "all")).read("sentences", ["text"])["text"].to_pylist()))
    sample = random.Random(0).sample(texts, min(args.sample, len(texts)))
    others = runs["all"].seconds - runs["all"].stages["embed"]
    rows = []
    for batch in (1, 32):
        stock = _stock_seconds(sample, batch) * len(texts) / len(sample)
        row = {"batch": batch, "stock int8, s": round(stock), "our embedding, s": round(runs["all"].stages["embed"])}
        rows.append(row | {"all but embedding, s": round(others), "its share of stock": round(others / stock, 2)})
    report(f"The stock model's time for the {len(texts):,} sentences, from a random {len(sample):,}", rows)


def synthetic(args: argparse.Namespace, folder: Path) -> None:
    columns = {}
    for name, sentences in (("small", args.sentences // 10), ("large", args.sentences)):
        articles = sentences // _SENTENCES_AN_ARTICLE
        stories = max(articles // _ARTICLES_A_STORY, 3)
        planted = planted_crawl(articles, stories, _DAYS, heavy_day=articles // _HEAVY_SHARE, start=_START)
        truth: dict[str, str] = {}
        measured = _planted_run(planted, truth, folder / f"{name}-input", folder / name)
        columns[name] = measured.column() | _counts(folder / name) | _recovery(truth, folder / name)
    tonight = planted_crawl(articles // _DAYS, stories, 1, start=_START + timedelta(_DAYS), seed=1)
    measured = _planted_run(tonight, truth, folder / "night-input", folder / "large")
    columns["one more night"] = measured.column() | _counts(folder / "large") | _recovery(truth, folder / "large")
    report(f"Planted stories on {cores()} cores", side_by_side(columns, ("large", "small")))
    share = measured.seconds / columns["large"]["total, s"]
    report("One more night", [{"seconds": round(measured.seconds, 1), "share of the large run": round(share, 3)}])


def _planted_run(articles: Iterable[dict[str, str]], truth: dict[str, str], inputs: Path, output: Path) -> Measured:
    def unlabelled(article: dict[str, str]) -> dict[str, str]:
        truth[article["id"]] = article.pop("story")
        return article

    _write_by(map(unlabelled, articles), 10, inputs)
    return watch_job(["-m", "benchmarks.scaling", "job", inputs, output], output)


def _job(args: argparse.Namespace, folder: Path) -> None:
    """Do what `mtls run` does, with hashed words for vectors. Invented words are in no language."""
    from mtls_spark.cli.summary import show_progress
    from mtls_spark.pipeline.run import run

    config = load_config(settings={"encoder.languages": "all"})
    run([args.input], args.output, config, encoder=WordEncoder(), progress=show_progress())


def _write_by(articles: Iterable[dict[str, str]], characters: int, folder: Path) -> Path:
    """Write articles that are in order of date into a file for each month (7 characters) or day (10)."""
    folder.mkdir()
    for period, group in groupby(articles, lambda article: article["published"][:characters]):
        write_articles(group, folder / f"{period}.jsonl.gz")
    return folder


def _counts(output: Path) -> dict[str, float]:
    (row,) = open_run(str(output)).read("run").to_pylist()
    names = ("records_read", "sentences_embedded", "blocks_clustered", "ap_fallbacks", "total_timelines")
    return {name.replace("_", " "): row[name] or 0 for name in names}


def _recovery(truth: dict[str, str], output: Path) -> dict[str, float]:
    rows = open_run(str(output)).read("articles", ["input_id", "timeline_id"]).to_pylist()
    share = share_recovered((truth[row["input_id"]], row["timeline_id"]) for row in rows)
    return {"planted stories": len(set(truth.values())), "share recovered": round(share, 3)}


def _stock_seconds(texts: list[str], batch: int) -> float:
    """Time the stock model as Spark would run it: a process on every core, all at once. Loading is not counted."""
    shares = [texts[core :: cores()] for core in range(cores())]
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        return max(pool.map(_stock_share, shares, [batch] * cores()))


def _stock_share(texts: list[str], batch: int) -> float:
    from benchmarks.encoder import stock_encoder

    os.environ["OMP_NUM_THREADS"] = "1"
    encode = stock_encoder(batch)
    start = time.perf_counter()
    encode(texts)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True, metavar="crawl|synthetic")
    real, planted, job = (parts.add_parser(name) for name in ("crawl", "synthetic", "job"))
    for part, handler in ((real, crawl), (planted, synthetic), (job, _job)):
        part.set_defaults(handler=handler)
    real.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    real.add_argument("--sample", type=int, default=3000, help="sentences on which the stock model is timed")
    real.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth article, for a trial")
    planted.add_argument("--sentences", type=int, default=2_000_000, help="of the large run")
    job.add_argument("input")
    job.add_argument("output")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.handler(args, Path(folder))


if __name__ == "__main__":
    main()
