"""Fitting the verdicts on a group: whether it is one story or one subject, and whether it is routine."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from benchmarks.fit.labels import TOPICS, lines_of
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.training import Examples, joined, train
from mtls_spark.method.network import Network
from mtls_spark.method.stories.groups import add_up
from mtls_spark.method.stories.linking import PERIOD
from mtls_spark.method.stories.pairs import Surroundings
from mtls_spark.method.stories.verdicts import describe_groups

_ROUTINE_TONES = {"recipes", "reviews", "album reviews", "quizzes", "best of", "features", "letters"}
_MOST = 0.7  # of a group's articles, whose label is then the group's


def fit_verdicts(crawls: Mapping[str, Rehearsal]) -> dict[str, Network]:
    """The groups of `groups.txt` teach the stories' two. The wire's notices and the Guardian's tones add examples of
    routine. Those of `topics.txt`, and the topics that match a label, teach what a subject is."""
    found = defaultdict(list)
    for name, crawl in crawls.items():
        if labels := _model_labelled(name, crawl.stories, crawl, "groups.txt"):
            found["story"].append(_examples(crawl, crawl.stories, {g: own == "story" for g, own in labels.items()}))
            found["news"].append(_examples(crawl, crawl.stories, {g: own != "routine" for g, own in labels.items()}))
        subjects = {g: own == "subject" for g, own in _model_labelled(name, crawl.topics, crawl, "topics.txt").items()}
        if subjects := subjects | (_subjects_by_labels(crawl) if name != "feeds" and "/" not in name else {}):
            found["subject"].append(_examples(crawl, crawl.topics, subjects))
        for groups in (crawl.stories, crawl.topics):
            if labels := _routine_by_labels(crawl, groups):
                found["tones"].append(_examples(crawl, groups, labels))
    return {
        "one_story": train([joined(found["story"])], 1e-2),
        "no_routine": train([joined(found["news"]), joined(found["tones"])], 3e-3),
        "one_subject": train([joined(found["subject"])], 3e-3),
    }


def _model_labelled(name: str, groups: np.ndarray, crawl: Rehearsal, file: str) -> dict[int, str]:
    labels = {}
    for own, label, listed in lines_of(file):
        if own == name and (rows := crawl.rows_of(listed)):
            group, n = Counter(groups[rows].tolist()).most_common(1)[0]
            labels |= {group: label} if n >= _MOST * len(rows) else {}
    return labels


def _subjects_by_labels(crawl: Rehearsal) -> dict[int, bool]:
    """Find the topics that are more than one story, and mostly of one label."""
    given = [crawl.lines.get(one, {}).get("stories", ()) for one in crawl.crawl.articles["input_id"].to_pylist()]
    shared = Counter((topic, label) for topic, own in zip(crawl.topics.tolist(), given, strict=True) for label in own)
    sizes, largest = np.bincount(crawl.topics), np.zeros(len(crawl.topics) + 1)
    np.maximum.at(largest, crawl.topics, np.bincount(crawl.stories)[crawl.stories])
    return {
        topic: True
        for (topic, _), n in shared.items()
        if n >= _MOST * sizes[topic] and sizes[topic] >= max(largest[topic], 3) + 3
    }


def _routine_by_labels(crawl: Rehearsal, groups: np.ndarray) -> dict[int, bool]:
    """Say of each group, where the labels do, that it is no routine."""
    lines = [crawl.lines.get(given, {}) for given in crawl.crawl.articles["input_id"].to_pylist()]
    told = crawl.labels.of_level[TOPICS].getnnz(axis=1) > 0
    routine = np.array([line.get("routine", line.get("tone") in _ROUTINE_TONES) for line in lines]) & ~told
    sizes = np.bincount(groups)
    shares = (np.bincount(groups, marked) / np.maximum(sizes, 1) for marked in (routine, told))
    return {
        group: verdict
        for share, verdict in zip(shares, (False, True), strict=True)
        for group in np.flatnonzero((share >= _MOST) & (sizes >= 3)).tolist()
    }


def _examples(crawl: Rehearsal, groups: np.ndarray, labels: Mapping[int, bool]) -> Examples:
    """A group is described as it was when its last period ended. A larger one weighs more."""
    own, examples = np.isin(groups, list(labels)), []
    summed, targets = add_up(crawl.articles[own], groups[own]), np.array([labels[g] for g in sorted(labels)], float)
    for period in np.unique(summed["last"] // PERIOD):
        rows = summed["last"] // PERIOD == period
        features = describe_groups(summed[rows], Surroundings(crawl.articles[crawl.days // PERIOD == period]))
        examples.append(Examples(features, targets[rows], np.log(summed["size"][rows])))
    return joined(examples)
