"""Which clusters are stories, how their chapters are shown, and how much each matters."""

from typing import NamedTuple

import numpy as np

from mtls_spark.config.method import StoriesConfig
from mtls_spark.method.stories.linking import prominence_bar
from mtls_spark.method.stories.parameters import Parameters

# The values of `articles.unplaced`.
NO_SENTENCE = "no usable sentence"
ALONE = "too few reports"
ROUTINE = "routine"
BEAT = "beat"
MINOR = "minor beside the main stories"
NO_ENTRY = "nothing to print"


class Coverage(NamedTuple):
    """A cluster's articles, summed for each chapter and day, in order of days. Chapters are numbered as they begin."""

    chapter: np.ndarray
    day: np.ndarray
    articles: np.ndarray
    sources: np.ndarray
    echoed: np.ndarray  # articles that tell an event which another article tells too
    recalls: np.ndarray  # articles that name a much earlier day of the cluster's life
    news: np.ndarray  # the sum of the articles' chances of being news reports
    similarity: np.ndarray  # to the cluster
    prominence: np.ndarray  # see `groups.Extent`
    focus: np.ndarray  # of the crawl at that time; no sum


class Verdict(NamedTuple):
    """What becomes of a chapter. It is `shown_as` part of that chapter, in a story of its own if `apart`."""

    unplaced: str | None
    shown_as: int = 0
    apart: bool = False
    importance: float = 0.0


def judge(coverage: Coverage, greatest: float, config: StoriesConfig, p: Parameters) -> list[Verdict]:
    """Return a verdict for each chapter."""
    n = coverage.chapter.max() + 1
    if coverage.prominence.sum() < config.stray_bar * prominence_bar(coverage.focus.min(), greatest, p):
        return [Verdict(MINOR)] * n
    return [Verdict(None, i, False, coverage.articles.sum()) for i in range(n)]
