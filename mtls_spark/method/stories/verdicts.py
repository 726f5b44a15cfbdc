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
    story_particularity: np.ndarray  # see `particularity`
    chapter_particularity: np.ndarray
    prominence: np.ndarray  # see `groups.Extent`
    focus: np.ndarray  # of the crawl at that time; no sum


class Verdict(NamedTuple):
    """What becomes of a chapter. It is `shown_as` part of that chapter, in a story of its own if `apart`."""

    unplaced: str | None
    shown_as: int = 0
    apart: bool = False
    importance: float = 0.0


def judge(coverage: Coverage, greatest: float, config: StoriesConfig, p: Parameters) -> list[Verdict]:
    """Return a verdict for each chapter. `greatest` is the highest prominence of any cluster.

    A cluster is a story if it was one in any period, so a later period never takes a story away.
    """
    chapters = range(coverage.chapter.max() + 1)
    focus = coverage.focus.min()
    if coverage.prominence.sum() < config.stray_bar * prominence_bar(coverage.articles.sum(), focus, greatest, p):
        return [Verdict(MINOR) for _ in chapters]
    why_not = _why_no_story(coverage, coverage.story_particularity, focus, config, p)
    if why_not is None:
        score = importance(coverage, p)
        return [Verdict(None, shown, False, score) for shown in shown_chapters(coverage, p).tolist()]
    verdicts = []
    for chapter in chapters:  # a real incident within a beat is a story of its own
        own = Coverage(*(column[coverage.chapter == chapter] for column in coverage))
        large = own.articles.sum() >= config.min_articles
        apart = large and _why_no_story(own, own.chapter_particularity, focus, config, p) is None
        verdicts.append(Verdict(None, chapter, True, importance(own, p)) if apart else Verdict(why_not))
    return verdicts


def _why_no_story(
    coverage: Coverage, particularity: np.ndarray, focus: float, config: StoriesConfig, p: Parameters
) -> str | None:
    """In some period, a story has names of its own, and articles that report the same events. The more articles, the
    less is asked of each. A crawl that was gathered about a few subjects is taken to want them."""
    periods = np.unique(coverage.day // p.period_days, return_inverse=True)[1]
    articles = np.bincount(periods, coverage.articles)
    named, echoed = (np.bincount(periods, sums) / articles for sums in (particularity, coverage.echoed))
    demand = (1 - focus) * (config.beat_bar > 0)
    if named.max() < p.least_particular * demand or coverage.news.sum() < p.least_reports * demand:
        return ROUTINE
    evidence = named * (1 + echoed) * articles**p.size_power * (named >= p.least_particular * demand)
    return BEAT if evidence.max() < config.beat_bar * p.beat_scale * demand else None


def shown_chapters(coverage: Coverage, p: Parameters) -> np.ndarray:
    """For each chapter, the one that it is shown in. An article or two are no burst: they go to the largest real
    chapter of their time or, if there is none, gather with the next few."""
    sizes = np.bincount(coverage.chapter, coverage.articles)
    first, last = coverage.day[np.unique(coverage.chapter, return_index=True)[1]], np.zeros(len(sizes))
    np.maximum.at(last, coverage.chapter, coverage.day)
    shown = np.arange(len(sizes))
    is_head = sizes >= p.chapter_articles
    for one in np.flatnonzero(~is_head):
        near = is_head & (first <= first[one] + p.chapter_days) & (last >= first[one] - p.month)
        running = near & (last >= first[one] - p.chapter_days)
        if near.any():
            shown[one] = np.argmax(sizes * (running if running.any() else near))
        else:
            is_head[one] = True
    return shown


def importance(coverage: Coverage, p: Parameters) -> float:
    """Add up the bursts: each day's reports beyond the story's usual rate, times the root of their outlets. Add the
    articles that recall its earlier days. Steady coverage, however much, earns little."""
    days = coverage.day - coverage.day[0]
    weight = coverage.news * (1 + coverage.echoed / coverage.articles) / 2
    reports, sources = np.bincount(days, weight), np.bincount(days, coverage.sources)
    usual = reports.sum() / max(len(reports), p.month)
    bursts = np.maximum(reports - p.usual_times * usual - p.burst_floor, 0) @ np.sqrt(np.maximum(sources, 1))
    named = coverage.story_particularity.sum() / coverage.articles.sum()
    return float((bursts + p.recall_weight * coverage.recalls.sum() + np.sqrt(reports.sum())) * named**p.named_power)
