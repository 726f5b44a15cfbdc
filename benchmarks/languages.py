"""Score the multilingual preset on Spanish news, alone and beside English news of the same stories.

    python -m benchmarks.languages DATA [--only spanish mixed] [--set KEY=VALUE]...

It runs the product's own steps without a JVM, and embeds each sentence once, into --vectors.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.caches import VectorCache
from benchmarks.datasets import as_records, judge, read_articles
from benchmarks.quality import DEFAULT_VECTORS, as_timelines, run_product
from mtls_spark.config import Config, load_config
from mtls_spark.engine.cache import Cache

_IN_BOTH = ("egypt", "libya", "syria")


def spanish(shared: Path, config: Config, cache: Cache) -> dict[str, pa.Table]:
    root, scorer = shared / "data/languages/es", judge(shared)
    tables = run_product(as_records(read_articles([root / "articles.jsonl.gz"])), config, cache)
    _print_stories(shared, tables, _spanish_labels(shared))
    references = [scorer.read_text_timeline(path) for path in sorted((root / "timelines").glob("*.txt"))]
    matched = scorer.score(as_timelines(tables["entries"]), references)["matched"]
    print("matched:", *(f"{name} {value:.3f}" for name, value in matched.items()))
    return tables


def mixed(shared: Path, config: Config, cache: Cache) -> dict[str, pa.Table]:
    articles, labels = read_articles([shared / "data/languages/es/articles.jsonl.gz"]), _spanish_labels(shared)
    for topic in _IN_BOTH:
        for article in read_articles([shared / f"data/timeline17/articles/{topic}.jsonl.gz"]):
            articles.append(article)
            labels.setdefault(article["id"], []).append(topic)
    tables = run_product(as_records(articles), config, cache)
    _print_stories(shared, tables, labels)
    return tables


def _spanish_labels(shared: Path) -> dict[str, list[str]]:
    return judge(shared, "score_discovery").read_labels(shared / "data/languages/es/labels.jsonl.gz")


def _print_stories(shared: Path, tables: dict[str, pa.Table], labels: dict[str, list[str]]) -> None:
    """Print each timeline with the true stories and the languages of its articles, and the languages of its entries."""
    articles, entries = tables["articles"].to_pylist(), tables["entries"].to_pylist()
    language = {row["article_id"]: row["language"] for row in articles}
    for timeline in tables["timelines"].sort_by("rank").to_pylist():
        own = [row for row in articles if row["timeline_id"] == timeline["timeline_id"]]
        told = Counter(f"{story}/{row['language']}" for row in own for story in labels[row["input_id"]])
        printed = Counter(
            language[row["article_id"]] for row in entries if row["timeline_id"] == timeline["timeline_id"]
        )
        print(f"{timeline['name']} ({timeline['label']}), {timeline['n_dates']} dates, entries {_listed(printed)}")
        print("   ", _listed(told))
    membership = {row["input_id"]: row["timeline_id"] for row in articles}
    score = judge(shared, "score_discovery").score_discovery(membership, labels)
    each = ", ".join(f"{row['story']} {row['f1']:.3f}" for row in score["stories"])
    print(f"{score['timelines']} timelines, story F1 {score['f1']:.3f} ({each})")


def _listed(counts: Counter[Any]) -> str:
    return ", ".join(f"{name} {n}" for name, n in counts.most_common())


def main() -> None:
    parts = {"spanish": spanish, "mixed": mixed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--set", action="append", default=[], dest="settings")
    parser.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    args = parser.parse_args()
    config, cache = load_config("multilingual", args.settings), VectorCache(args.vectors)
    for part in args.only:
        print(f"== {part}")
        parts[part](args.data, config, cache)


if __name__ == "__main__":
    main()
