"""Score the stories against labels, and switch off each rule of stage two in turn.

    python -m benchmarks.stories DATA score OUTPUT {daily,incidents,wire}
    python -m benchmarks.stories DATA ablate

`score` reads an output folder of `mtls run`. `ablate` runs stage one once for each data set.
"""

import argparse
import gzip
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.caches import MemoryCache, OnEngine, VectorCache, shared_engine
from benchmarks.datasets import article_files, as_records, judge, mixtures, read_articles
from benchmarks.measure import report
from benchmarks.quality import DEFAULT_VECTORS, run_product
from mtls_spark.config import Config, load_config
from mtls_spark.method.stories import parameters
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.stories import forward
from mtls_spark.store.reader import open_run

_SECOND_HALF = "2025-05-01"  # of `daily`
# A name with a dot is a setting, and any other a parameter.
ABLATIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "no threads": {"thread_bar": 2.0},
    "no chapters": {"chapter_bar": 2.0},
    "no linking of chapters": {"story_bar": 2.0},
    "chapters blind to time": {"chapter_days": 1e9},
    "stories blind to names": {"name_power": (1e-9, 1e-9)},
    "no cost of a silence": {"after_silence": 1.0},
    "weights from the block alone": {"past_weight": 0.0, "flare": 0.0},
    "no gain for a flaring term": {"flare": 0.0},
    "every crawl taken for broad": {"breadth": (0.1, 0.2)},
    "no side topics": {"side_bar": 2.0},
    "no bar for minor clusters": {"stories.stray_bar": 0.0},
    "beats and routine items kept": {"stories.beat_bar": 0.0},
    "settling at once": {"revisable_days": 0},
}


def score(data: Path, output: str, name: str) -> None:
    scorer = judge(data, "score_discovery")
    with gzip.open(data / "data" / name / "labels.jsonl.gz", "rt", encoding="utf-8") as lines:
        labelled = [json.loads(line) for line in lines]
    labels = {row["id"]: row["stories"] for row in labelled}
    articles = open_run(output).read("articles", ["input_id", "timeline_id", "published", "unplaced"]).to_pylist()
    parts = {"all": articles}
    if name == "daily":
        parts["February to April"] = [row for row in articles if str(row["published"]) < _SECOND_HALF]
        parts["May to July"] = [row for row in articles if str(row["published"]) >= _SECOND_HALF]
    rows = []
    for part, own in parts.items():
        found = scorer.score_discovery({row["input_id"]: row["timeline_id"] for row in own}, labels)
        rows.append({"articles": part} | {key: round(value, 3) for key, value in found.items() if key != "stories"})
    report(name, rows)
    print("Unplaced:", dict(Counter(row["unplaced"] for row in articles if row["unplaced"])))
    if routine := {row["id"] for row in labelled if row.get("routine")}:
        placed = sum(row["input_id"] in routine and row["timeline_id"] is not None for row in articles)
        print(f"Routine notices in a timeline: {placed / len(routine):.1%}")


def _data_sets(data: Path) -> dict[str, tuple[list[Path], dict[str, list[str]]]]:
    """The files of each, and the labels. Of `daily`, the months that were tuned on."""
    read_labels = judge(data, "score_discovery").read_labels
    sets = {
        name: (article_files(data, name)[:3], read_labels(data / "data" / name / "labels.jsonl.gz"))
        for name in ("daily", "wire", "incidents")
    }
    for one in mixtures(data, "timeline17")[-1:] + mixtures(data, "entities")[-1:]:
        topics = {article["id"]: [file.name] for file in one.files for article in read_articles([file])}
        sets[one.name] = (list(one.files), topics)
    return sets


def _stage_one(files: list[Path], vectors: Path) -> tuple:
    """Return the table `articles`, and the arguments of stage two."""
    with patch.object(forward, "find_stories", wraps=forward.find_stories) as watched:
        tables = run_product(as_records(read_articles(files)), Config(), VectorCache(vectors))
    return tables["articles"], *watched.call_args.args[1:]


def ablate(data: Path, vectors: Path) -> None:
    rows: dict[str, dict[str, str]] = {rule: {"system": rule} for rule in ABLATIONS}
    for name, (files, labels) in _data_sets(data).items():
        articles, readings, events = _stage_one(files, vectors)
        originals = {row["input_id"]: row["duplicate_of"] or row["article_id"] for row in articles.to_pylist()}
        engine = shared_engine()
        cache = OnEngine(engine, MemoryCache())
        for rule, changed in ABLATIONS.items():
            config = load_config(None, {key: value for key, value in changed.items() if "." in key})
            values = replace(parameters.PARAMETERS, **{k: value for k, value in changed.items() if "." not in k})
            with patch.object(parameters, "PARAMETERS", values):
                found = forward.find_stories(Context(engine, cache, config, Progress()), readings, events)
            story = dict(
                zip(
                    *engine.collect(found.articles).select(["article_id", "timeline_id"]).to_pydict().values(),
                    strict=True,
                )
            )
            members = {given: story.get(original) for given, original in originals.items()}
            scores = judge(data, "score_discovery").score_discovery(members, labels)
            rows[rule][name] = f"{scores['f1']:.3f} ({scores['timelines']})".lstrip("0")
    report("Story F1 (stories)", list(rows.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    commands = parser.add_subparsers(required=True)
    scoring = commands.add_parser("score")
    scoring.add_argument("output")
    scoring.add_argument("name", choices=("daily", "incidents", "wire"))
    scoring.set_defaults(command=lambda args: score(args.data, args.output, args.name))
    ablating = commands.add_parser("ablate")
    ablating.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    ablating.set_defaults(command=lambda args: ablate(args.data, args.vectors))
    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()
