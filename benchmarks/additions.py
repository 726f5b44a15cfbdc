"""What each of the default's additions to the paper does beyond Timeline17, whose topics are easy to tell apart.

    python -m benchmarks.additions DATA [--only SETTING...]

The settings of `sentences` are left out: they would embed every sentence of the crawl.
"""

import argparse
from pathlib import Path
from statistics import mean
from typing import Any

import pyarrow as pa

from benchmarks.caches import VectorCache
from benchmarks.datasets import as_records, crawl_files, mixtures, read_articles
from benchmarks.experiments.product import ablated_settings, ablated_systems
from benchmarks.measure import report
from benchmarks.quality import DEFAULT_VECTORS, b_cubed, run_product, score_crawl, score_mixture
from mtls_spark.config import Config


def scores(data: Path, config: Config, cache: VectorCache) -> dict[str, Any]:
    def run(articles: list[dict[str, Any]]) -> dict[str, pa.Table]:
        return run_product(as_records(articles), config, cache)

    crawl = score_crawl(data, run(read_articles(crawl_files(data)))["entries"])
    events = read_articles((data / "data" / "events").glob("*.jsonl.gz"))
    short = b_cubed(run(events)["articles"], {article["id"]: article["cluster"] for article in events})
    people = [score_mixture(data, one, run(read_articles(one.files))["entries"]) for one in mixtures(data, "entities")]
    return {
        "crawl: timelines": crawl["timelines"],
        "stories found": crawl["found"],
        "timelines for each": round(crawl["timelines_per_story"], 2),
        "key dates": round(crawl["key_date_recall"], 2),
        "events: B-cubed F1": round(short["f1"], 3),
        "entities: align+m:1 R1": round(mean(one["matched"]["align_m1_r1"] for one in people), 3),
    }


def main() -> None:
    settings = {name: value for name, value in ablated_settings().items() if not name.startswith("sentences.")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("--only", nargs="+", choices=settings, default=list(settings), metavar="SETTING")
    parser.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    args = parser.parse_args()
    systems = ablated_systems({name: settings[name] for name in args.only})
    cache = VectorCache(args.vectors)
    report("One setting changed", [{"system": one.name} | scores(args.data, one.config, cache) for one in systems])


if __name__ == "__main__":
    main()
