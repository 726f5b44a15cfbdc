"""Fitting the model that names a timeline: on the data's own labels, and on the model-labelled `names.txt`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks.fit.labels import lines_of
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.timelines import as_articles
from benchmarks.fit.training import Examples, train_ranker
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.names import articles_to_name, describe_phrases
from mtls_spark.method.entries.phrases import Phrase, Phrases
from mtls_spark.method.network import Features, Network

_LABELLED = ("daily", "feeds", "key-reports")  # their labels are names
_WEIGHTS = {"daily": 2, "feeds": 1, "key-reports": 2, "model-labelled": 8}
_SMALLEST = 5  # articles


@dataclass(frozen=True)
class Naming:
    """A group's candidates, and how near each comes to the `wanted` name."""

    kind: str
    wanted: str
    candidates: list[Phrase]
    features: Features
    worth: np.ndarray


def namings(crawls: Mapping[str, Rehearsal]) -> Iterator[Naming]:
    for name, crawl in crawls.items():
        groups = [("model-labelled", *one) for one in _model_labelled(name, crawl)]
        groups += [(name, *one) for one in _by_labels(crawl)] if name in _LABELLED else []
        articles = as_articles(crawl) if groups else []
        for kind, wanted, rows in groups:
            phrases = Phrases(articles_to_name(Material(articles[row] for row in rows).articles))
            candidates, features = describe_phrases(phrases)
            spelled = list(map(phrases.spelled, candidates))
            worth = [max(likeness(one, other) for other in wanted.split(" | ")) for one in spelled]
            yield Naming(kind, wanted, candidates, features, np.array(worth))


def fit_name(found: list[Naming]) -> Network:
    """Only the best candidates matter, so the others are all of about the same worth."""
    kinds = defaultdict(list)
    for one in found:
        if len(one.worth) and one.worth.max() >= 0.65:
            kinds[one.kind].append(Examples(one.features, one.worth**10, np.ones(len(one.worth))))
    return train_ranker([kinds[kind] for kind, times in _WEIGHTS.items() for _ in range(times)], decay=2e-3, hidden=8)


def likeness(one: str, other: str) -> float:
    """The F1 of two names' words."""
    a, b = (
        {word[:5] for word in re.findall(r"[^\W\d_]{2,}", name.lower())} - {"the", "and", "of", "in"}
        for name in (one, other)
    )
    return 2 * len(a & b) / max(len(a) + len(b), 1)


def _model_labelled(name: str, crawl: Rehearsal) -> Iterator[tuple[str, np.ndarray]]:
    for own, listed, *wanted in lines_of("names.txt"):
        if own == name and (rows := crawl.rows_of(listed)):
            yield " ".join(wanted), np.flatnonzero(crawl.stories == Counter(crawl.stories[rows]).most_common(1)[0][0])


def _by_labels(crawl: Rehearsal) -> Iterator[tuple[str, np.ndarray]]:
    """Pair each label with the story or topic that is most like it, if they are mostly the same."""
    labelled = defaultdict(list)
    for row, given in enumerate(crawl.crawl.articles["input_id"].to_pylist()):
        for label in crawl.lines.get(given, {}).get("stories", ()):
            labelled[label].append(row)
    for label, rows in labelled.items():
        groups = [np.flatnonzero(own == np.bincount(own[rows]).argmax()) for own in (crawl.stories, crawl.topics)]
        alike, best = max(
            (2 * len(np.intersect1d(rows, own)) / (len(rows) + len(own)), at) for at, own in enumerate(groups)
        )
        if len(rows) >= _SMALLEST and alike >= 0.5:
            yield label, groups[best]
