"""Score the product on every data set, with the scorers of the data folder.

    python -m benchmarks.quality DATA [--only timeline17 entities crawl events] [--config FILE] [--set KEY=VALUE]...

It runs the product's own steps without a JVM, and embeds each sentence once, into --vectors. `--compare D8 D24`
also runs `mtls run` on those mixtures and checks that the entries are the same.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.caches import MemoryCache, OnEngine, VectorCache, shared_engine
from benchmarks.datasets import Mixture, as_records, crawl_files, judge, mixtures, read_articles
from mtls_spark.config import Config, load_config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.text.encoder import load_encoder

DEFAULT_VECTORS = Path.home() / ".cache" / "mtls-spark" / "benchmark-vectors"


def run_product(records: pa.Table, config: Config, cache: MemoryCache) -> dict[str, pa.Table]:
    """Build the tables as `mtls run` does. Pass the same `VectorCache` again, and only what differs is redone."""
    engine, encoder = shared_engine(), load_encoder(config.encoder)
    built = build(engine, OnEngine(engine, cache), engine.table(records), config, encoder, Progress())
    return {name: engine.collect(frame) for name, frame in built.items()}


def as_timelines(entries: pa.Table) -> list[dict[date, str]]:
    """Put entries in the form that the scorers take."""
    timelines: defaultdict[str, dict[date, str]] = defaultdict(dict)
    for row in entries.sort_by([("date", "ascending"), ("position", "ascending")]).to_pylist():
        days = timelines[row["timeline_id"]]
        days[row["date"]] = f"{days.get(row['date'], '')} {row['text']}".strip()
    return list(timelines.values())


def score_mixture(shared: Path, mixture: Mixture, entries: pa.Table) -> dict[str, Any]:
    scorer = judge(shared)
    return scorer.score(as_timelines(entries), [scorer.read_text_timeline(path) for path in mixture.references])


def score_crawl(shared: Path, entries: pa.Table) -> dict[str, Any]:
    stories = json.loads((shared / "judge" / "crawl_stories.json").read_text())
    return judge(shared, "score_stories").score_stories(as_timelines(entries), stories)


def b_cubed(articles: pa.Table, truth: dict[str, str]) -> dict[str, float]:
    """B-cubed precision, recall and F1 of the articles' stories. An article of no story is a cluster of its own."""
    rows = articles.to_pylist()
    ours = np.array([row["timeline_id"] or row["article_id"] for row in rows])
    theirs = np.array([truth[row["input_id"]] for row in rows])
    together, belonging = ours[:, None] == ours, theirs[:, None] == theirs
    both = (together & belonging).sum(axis=1)
    precision, recall = (both / together.sum(axis=1)).mean(), (both / belonging.sum(axis=1)).mean()
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall)}


def _mixtures(shared: Path, corpus: str, config: Config, cache: MemoryCache) -> dict[str, Any]:
    scores = {}
    for mixture in mixtures(shared, corpus):
        tables = run_product(as_records(read_articles(mixture.files)), config, cache)
        selected = tables["timelines"].filter(pc.field("selected"))["timeline_id"].combine_chunks()
        entries = tables["entries"].filter(pc.field("timeline_id").isin(selected))
        scores[mixture.name] = score = score_mixture(shared, mixture, entries)
        print(mixture.name, f"{score['timelines']}/{score['references']}", _row(score["matched"]), flush=True)
    views = ("matched", "paper")
    mean = {view: {key: np.mean([one[view][key] for one in scores.values()]) for key in score[view]} for view in views}
    miscount = np.mean([abs(one["timelines"] - one["references"]) for one in scores.values()])
    print(f"{corpus}: timelines off by {miscount:.2f}", *(f"{view}: {_row(mean[view])}" for view in views), sep="\n")
    return {"mixtures": scores, "mean": mean, "miscount": miscount}


def _crawl(shared: Path, config: Config, cache: MemoryCache) -> dict[str, Any]:
    score = score_crawl(shared, run_product(as_records(read_articles(crawl_files(shared))), config, cache)["entries"])
    print("crawl:", {name: value for name, value in score.items() if name != "stories"}, *score["stories"], sep="\n")
    return score


def _events(shared: Path, config: Config, cache: MemoryCache) -> dict[str, float]:
    articles = read_articles((shared / "data" / "events").glob("*.jsonl.gz"))
    tables = run_product(as_records(articles), config, cache)
    score = b_cubed(tables["articles"], {article["id"]: article["cluster"] for article in articles})
    print(f"events: {tables['timelines'].num_rows} timelines, B-cubed", _row(score))
    return score


def _equals_the_job(mixture: Mixture, config: Config, cache: MemoryCache, options: Sequence[str]) -> bool:
    ours = run_product(as_records(read_articles(mixture.files)), config, cache)["entries"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mtls_spark", "run", *map(str, mixture.files), "--output", f"{folder}/out"]
        subprocess.run([*command, *options], check=True)
        theirs = pq.read_table(f"{folder}/out/latest/entries")
    same = sorted(map(str, as_timelines(ours))) == sorted(map(str, as_timelines(theirs)))
    print(f"{mixture.name}: the entries of `mtls run` are {'the same' if same else 'DIFFERENT'}")
    return same


def _row(scores: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in scores.items())


def main() -> None:
    parts = ("timeline17", "entities", "crawl", "events")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--compare", nargs="+", default=[], metavar="MIXTURE")
    parser.add_argument("--config")
    parser.add_argument("--set", action="append", default=[], dest="settings")
    parser.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    parser.add_argument("--output", type=Path, help="a JSON file for all the scores")
    args = parser.parse_args()
    config, cache = load_config(args.config, args.settings), VectorCache(args.vectors)
    results: dict[str, Any] = {}
    for part in args.only:
        if part in ("timeline17", "entities"):
            results[part] = _mixtures(args.data, part, config, cache)
        else:
            results[part] = (_crawl if part == "crawl" else _events)(args.data, config, cache)
    options = [f"--set={text}" for text in args.settings] + ([f"--config={args.config}"] if args.config else [])
    by_name = {mixture.name: mixture for corpus in parts[:2] for mixture in mixtures(args.data, corpus)}
    results["equals_the_job"] = {name: _equals_the_job(by_name[name], config, cache, options) for name in args.compare}
    if args.output:
        args.output.write_text(json.dumps(results, indent=1))
    sys.exit(not all(results["equals_the_job"].values()))


if __name__ == "__main__":
    main()
