"""Fitting the verdicts on a group: whether it is one story, and whether it is routine."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from benchmarks.fit.labels import TOPICS, lines_of
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.training import Examples, joined, train
from mtls_spark.method.network import Network
from mtls_spark.method.stories.groups import add_up
from mtls_spark.method.stories.linking import PERIOD
from mtls_spark.method.stories.pairs import Surroundings
from mtls_spark.method.stories.verdicts import VERDICTS, describe_groups

_ROUTINE_TONES = {"recipes", "reviews", "album reviews", "quizzes", "best of", "features", "letters"}
_MOST = 0.7  # of a group's articles, whose label is then the group's


def fit_verdicts(crawls: Mapping[str, Rehearsal], without: Collection[str] = ()) -> dict[str, Network]:
    """The groups of `groups.txt` teach both. The wire's notices and the Guardian's tones add examples of routine."""
    used = {name: crawl for name, crawl in crawls.items() if name.partition("/")[0] not in without}
    one_story, no_routine = [], []
    for name, crawl in used.items():
        labels = {}
        for own, label, listed in lines_of("groups.txt"):
            if own == name and (rows := crawl.rows_of(listed)):
                group, n = Counter(crawl.stories[rows].tolist()).most_common(1)[0]
                labels |= {group: label} if n >= _MOST * len(rows) else {}
        if labels:
            one_story.append(_examples(crawl, crawl.stories, {g: label == "story" for g, label in labels.items()}))
            no_routine.append(_examples(crawl, crawl.stories, {g: label != "routine" for g, label in labels.items()}))
    by_labels = [
        _examples(crawl, groups, labels)
        for crawl in used.values()
        for groups in (crawl.stories, crawl.topics)
        if (labels := _routine_by_labels(crawl, groups))
    ]
    fitted = train([joined(one_story)], 1e-2), train([joined(no_routine), joined(by_labels)], 3e-3)
    return dict(zip(VERDICTS, fitted, strict=True))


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
