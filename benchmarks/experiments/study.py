"""What the parts share: the data, a store of finished timelines to resume from, and the table of scores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.experiments.data import MIXTURES, Article, Topic
from mtls_spark.evaluation.references import Timeline, timelines_from_entries
from mtls_spark.evaluation.scoring import Score, evaluate
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

Timelines = Mapping[str, Timeline]

ENTRIES = schema("timeline_id date:date position:int text")
# A row with no topic scores the whole mixture. `share` is a topic's part of that row's F1.
SCORES = schema(
    "part system reference_pages:bool parameter value:float mixture n_topics:int n_timelines:int topic view metric"
    " precision:float recall:float f1:float share:float"
)


@dataclass(frozen=True)
class Result:
    """One system's timelines for one mixture."""

    system: str
    mixture: str
    timelines: Timelines
    reference_pages: bool = False
    parameter: str | None = None
    value: float | None = None


@dataclass(frozen=True)
class Study:
    topics: Mapping[str, Topic]
    mixtures: list[str]
    sweep_mixtures: list[str]
    stopwords: frozenset[str] | None
    folder: Path
    vectors: Path

    def only(self, mixture: str) -> "Study":
        mixtures, swept = ([mixture] * (mixture in names) for names in (self.mixtures, self.sweep_mixtures))
        return replace(self, mixtures=mixtures, sweep_mixtures=swept)

    def crawl(self, mixture: str, reference_pages: bool = False) -> list[Article]:
        return [article for topic in MIXTURES[mixture] for article in self.topics[topic].crawl(reference_pages)]

    def remembered(self, recipe: object, mixture: str, compute: Callable[[], Timelines]) -> Timelines:
        """Return the timelines that `recipe` gave for these articles before, or compute and store them."""
        key = digest(recipe, *(self.topics[topic].fingerprint for topic in MIXTURES[mixture]))
        file = self.folder / "timelines" / f"{mixture}-{key}.parquet"
        if not file.exists():
            rows = [
                {"timeline_id": name, "date": day, "position": position, "text": text}
                for name, timeline in compute().items()
                for day, texts in timeline.items()
                for position, text in enumerate(texts)
            ]
            write_whole(pa.Table.from_pylist(rows, ENTRIES), file)
        return timelines_from_entries(pq.read_table(file))

    def score(self, part: str, result: Result) -> pa.Table:
        topics = MIXTURES[result.mixture]
        scores = evaluate(result.timelines, {topic: self.topics[topic].reference for topic in topics}, self.stopwords)
        labels = vars(result) | {"part": part, "n_topics": len(topics), "n_timelines": len(result.timelines)}
        return pa.Table.from_pylist([labels | row for row in _by_topic(scores, topics)], SCORES)


def _by_topic(scores: list[Score], topics: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.view, score.metric].append(score)
    for (view, metric), (overall, *pairs) in groups.items():
        yield vars(overall)
        total = sum(pair.f1 for pair in pairs)
        for topic in topics:
            own = [vars(pair) for pair in pairs if pair.reference == topic]
            means = {name: mean([pair[name] for pair in own] or [0.0]) for name in ("precision", "recall", "f1")}
            share = overall.f1 * sum(pair["f1"] for pair in own) / total if total else 0.0
            yield {"view": view, "metric": metric, "topic": topic, "share": share, **means}


def write_whole(table: pa.Table, file: Path) -> None:
    """Write under another name first, so that a run that is killed leaves no half of a file to resume from."""
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, partial := file.with_name(f".{file.name}.partial"))
    partial.replace(file)
