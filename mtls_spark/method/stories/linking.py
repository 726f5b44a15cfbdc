"""What makes a chapter, and what makes a story. Time and wording make the first; shared names make the second."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.agglomeration import Comparison, agglomerate
from mtls_spark.method.stories.groups import Extent, Groups, in_order, silence
from mtls_spark.method.stories.languages import bridge_words
from mtls_spark.method.stories.parameters import Parameters, blend
from mtls_spark.method.vectors import compact, heaviest, names_and_words, unit_rows


def link_threads(groups: Groups, new: np.ndarray, settled: np.ndarray, p: Parameters) -> np.ndarray:
    """Label chapters and new threads with their chapters.

    Two groups are as alike as their articles are on average. Unlike the cosine of their sums, that gives a large,
    vague group no pull.
    """

    def likeness(products: list[np.ndarray], a: Extent, b: Extent) -> np.ndarray:
        return products[0] / (a.size * b.size) * np.exp(-np.abs(a.days / a.size - b.days / b.size) / p.chapter_days)

    comparison = Comparison([groups.profiles], groups.extent, likeness, cosine=False)
    return agglomerate(comparison, new, settled, p.chapter_bar, p.most_compared)


def outlines(chapters: Groups, p: Parameters) -> Groups:
    """Reduce chapters to their leading names and words. Each counts in its story by the root of its size, so that
    one flood of coverage does not stand for the whole."""
    names, words = names_and_words(chapters.profiles)
    outline = unit_rows(heaviest(names, p.story_names)) + unit_rows(heaviest(words, p.story_words))
    outline.data *= np.repeat(np.sqrt(chapters.extent.size), np.diff(outline.indptr))
    gists = chapters.gists.copy()
    gists.data /= np.repeat(np.sqrt(chapters.extent.size), np.diff(gists.indptr))
    return replace(chapters, profiles=outline, gists=gists)


def story_likeness(
    p: Parameters, focus: float, floor: float, cosines: list[np.ndarray], a: Extent, b: Extent
) -> np.ndarray:
    """Groups that share no name are unrelated, however alike their wording. A silence between them leaves as little
    as `floor` of their likeness."""
    patience = blend(p.silence_days, focus) + focus * p.silence_share * np.maximum(a.last - a.first, b.last - b.first)
    timing = floor + (1 - floor) * np.exp(-silence(a, b) / patience)
    power = blend(p.name_power, focus)
    return cosines[0] ** power * cosines[1] ** (1 - power) * timing


def link_chapters(groups: Groups, settled: np.ndarray, focus: float, p: Parameters) -> np.ndarray:
    """Label settled stories, and the outlines of unsettled chapters, with their stories."""
    likeness = partial(story_likeness, p, focus, p.after_silence)
    comparison = Comparison(names_and_words(groups.profiles), groups.extent, likeness, cosine=True)
    return agglomerate(bridge_words(comparison, groups), ~settled, settled, p.story_bar, p.most_compared)


def prominence_bar(sizes: np.ndarray, focus: float, greatest: float, p: Parameters) -> np.ndarray:
    """The prominence that stories of these sizes need. Among many stories, a small one is news. Beside a few large
    ones it is not, unless it took a good share of the coverage while it ran."""
    return focus * np.minimum(np.clip(p.prominent_rate * sizes, *p.prominent), p.prominent_share * greatest)


def absorb_side_topics(stories: Groups, settled: np.ndarray, bar: np.ndarray | float, p: Parameters) -> np.ndarray:
    """Label stories, so that each unsettled one with a prominence under `bar` joins the prominent one most like it.

    It must dwell on that one's leading names, or a story that starts slowly would be lost in its neighbour.
    """
    prominent = stories.extent.prominence >= bar
    labels = np.arange(len(stories))
    if prominent.any():

        def likeness(cosines: list[np.ndarray], a: Extent, b: Extent) -> np.ndarray:
            return np.sqrt(cosines[0] * cosines[1]) * np.exp(-silence(a, b) / p.side_days) * prominent

        names, words = names_and_words(stories.profiles)
        comparison = Comparison([names, words], stories.extent, likeness, cosine=True)
        both = compact(sparse.vstack([unit_rows(names), unit_rows(heaviest(names, p.leading_names))], "csr"))[0]
        own, leading = both[: len(stories)], both[len(stories) :].T.tocsr()
        for rows, table in bridge_words(comparison, stories).rows(np.flatnonzero(~prominent & ~settled)):
            table *= (own[rows] @ leading).toarray() >= p.side_names
            labels[rows] = np.where(table.max(axis=1) >= p.side_bar, table.argmax(axis=1), rows)
    return in_order(labels)
