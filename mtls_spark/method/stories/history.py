"""Reading a crawl forward, a block at a time, so that what has settled never changes.

An article settles two to four weeks after its publication. From then on its chapter and its story are fixed: they
can grow, but never merge with another settled one, or split. All that later articles need of it is in `History`.
"""

import io
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.groups import GISTS, Extent, Groups, in_order, no_gists, no_groups
from mtls_spark.method.stories.languages import each_language, within_languages
from mtls_spark.method.stories.linking import (
    absorb_side_topics,
    link_chapters,
    link_threads,
    outlines,
    prominence_bar,
)
from mtls_spark.method.stories.parameters import Parameters
from mtls_spark.method.stories.particularity import particularity
from mtls_spark.method.stories.weights import breadth, weigh_against_past
from mtls_spark.method.vectors import TERMS, heaviest, names_and_words, sum_rows, unit_rows

_QUIET = 3  # articles added to every block, so that one article in an empty week is not all of its news


class Block(NamedTuple):
    """Articles, each with its day of publication, the day that it is `filed` under, its terms and its thread."""

    ids: np.ndarray
    published: np.ndarray
    filed: np.ndarray
    terms: sparse.csr_matrix
    threads: np.ndarray
    languages: np.ndarray
    gists: sparse.csr_matrix


class Placed(NamedTuple):
    """Settled articles, each with the ids of its chapter and its story, and its similarity to that story."""

    ids: np.ndarray
    chapters: np.ndarray
    stories: np.ndarray
    similarity: np.ndarray
    prominence: np.ndarray
    story_particularity: np.ndarray
    chapter_particularity: np.ndarray
    focus: np.ndarray  # of the crawl, when the article settled


def _indexes() -> np.ndarray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class History:
    """The stories so far, the chapters that can still grow, and the articles that have not settled."""

    stories: Groups = field(default_factory=no_groups)  # the sums of the outlines of their closed chapters
    chapters: Groups = field(default_factory=no_groups)
    story_of: np.ndarray = field(default_factory=_indexes)  # each chapter's story, or -1 until it settles
    articles: Groups = field(default_factory=no_groups)
    chapter_of: np.ndarray = field(default_factory=_indexes)
    filed: np.ndarray = field(default_factory=_indexes)
    read: np.ndarray = field(default_factory=lambda: np.zeros(2))  # articles so far, and the sum of their ln(breadth)
    holding: sparse.csr_matrix = field(default_factory=lambda: sparse.csr_matrix((1, TERMS)))  # articles with a term

    def focus(self, p: Parameters) -> float:
        return p.focus(np.exp(self.read[1] / max(self.read[0], 1)))

    def whole_stories(self, p: Parameters) -> Groups:
        """The stories with their open chapters."""
        fixed = np.flatnonzero(self.story_of >= 0)
        owners = np.concatenate([np.arange(len(self.stories)), self.story_of[fixed]])
        return (self.stories + outlines(self.chapters[fixed], p)).joined(owners)


def due_before(history: History, day: int, p: Parameters) -> int | None:
    """Before a block that begins on `day` is read, the articles filed before the returned day settle."""
    if len(history.filed) > p.most_unsettled:
        return int(np.median(history.filed)) + 1
    cutoff = day // p.period_days * p.period_days - p.revisable_days
    return cutoff if (history.filed < cutoff).any() else None


def read_block(history: History, block: Block, p: Parameters) -> History:
    """Add a block's articles. Its threads join open chapters, or begin new ones."""
    n, n_past = len(block.ids), history.read[0]
    languages = each_language(block.languages)
    for rows in languages:  # a subject that is told in two languages is still one
        wide = breadth(block.terms[rows], p.breadth_terms)
        history = replace(history, read=history.read + len(rows) * np.array([1, np.log(wide)]))
    focus = history.focus(p)
    vectors = within_languages(
        lambda rows: weigh_against_past(block.terms[rows], history.holding, n_past, focus, p), languages
    )
    days = block.published.astype(float)
    extent = Extent(np.ones(n), days, days, days, np.zeros(n))
    articles, threads = Groups(block.ids, vectors.astype(np.float32), extent, block.gists), in_order(block.threads)

    groups = history.chapters + articles.joined(threads)
    known = len(history.chapters)
    story_of = np.concatenate([history.story_of, np.full(len(groups) - known, -1)])
    labels = link_threads(groups, np.arange(len(groups)) >= known, story_of >= 0, p)
    chapters = groups.joined(labels)
    own = labels[known + threads]
    articles.extent.prominence[:] = np.bincount(own)[own] / (n + _QUIET)
    np.add.at(chapters.extent.prominence, own, articles.extent.prominence)
    merged_story_of = np.full(len(chapters), -1)
    np.maximum.at(merged_story_of, labels, story_of)
    return replace(
        history,
        chapters=chapters,
        story_of=merged_story_of,
        articles=history.articles + articles,
        chapter_of=np.concatenate([labels[history.chapter_of], own]),
        filed=np.concatenate([history.filed, block.filed]),
        holding=history.holding + sum_rows(block.terms.copy().sign(), np.zeros(n, int)),
    )


def settle(history: History, cutoff: float, p: Parameters) -> tuple[History, Placed]:
    """Fix the articles filed before `cutoff`, and their chapters' stories. The later articles are evidence for that."""
    focus, known = history.focus(p), len(history.stories)
    young = np.flatnonzero(history.story_of < 0)
    groups = history.whole_stories(p) + outlines(history.chapters[young], p)
    labels = link_chapters(groups, np.arange(len(groups)) < known, focus, p)
    linked = groups.joined(labels)  # settled stories never merge, so they keep their places
    if focus:
        bar = prominence_bar(linked.extent.size, focus, linked.extent.prominence.max(), p)
        absorbed = absorb_side_topics(linked, np.arange(len(linked)) < known, bar, p)
        labels, linked = absorbed[labels], linked.joined(absorbed)

    due = history.filed < cutoff
    chapter_of, settling = history.chapter_of[due], history.articles[np.flatnonzero(due)]
    proposed = history.story_of.copy()
    proposed[young] = labels[known:]
    own = unit_rows(linked.profiles)[proposed[chapter_of]].multiply(settling.profiles)
    placed = Placed(
        settling.ids,
        history.chapters.ids[chapter_of],
        linked.ids[proposed[chapter_of]],
        np.asarray(own.sum(axis=1)).ravel(),
        settling.extent.prominence,
        particularity(history.articles.profiles, proposed[history.chapter_of], p.leading_names)[due],
        particularity(history.articles.profiles, history.chapter_of, p.leading_names)[due],
        np.full(len(settling), focus),
    )

    fixed = np.union1d(chapter_of, np.flatnonzero(history.story_of >= 0))
    founded = np.setdiff1d(proposed[fixed], np.arange(known))
    story_of = np.full(len(proposed), -1)
    story_of[fixed] = np.searchsorted(np.concatenate([np.arange(known), founded]), proposed[fixed])
    rest = np.flatnonzero(~due)
    history = replace(
        history,
        stories=history.stories + _empty(linked.ids[founded]),
        story_of=story_of,
        articles=history.articles[rest],
        chapter_of=history.chapter_of[rest],
        filed=history.filed[rest],
    )
    return _forget_faintest(_close_chapters(history, cutoff, p), p), placed


def _empty(ids: np.ndarray) -> Groups:
    zeros, never = np.zeros(len(ids)), np.full(len(ids), np.inf)
    profiles = sparse.csr_matrix((len(ids), TERMS), dtype=np.float32)
    return Groups(ids, profiles, Extent(zeros, zeros, never, -never, zeros), no_gists(len(ids)))


def _close_chapters(history: History, cutoff: float, p: Parameters) -> History:
    """Fold the chapters whose articles have all settled into their stories. Time has cut them off from new threads."""
    still_open = np.isin(np.arange(len(history.chapters)), history.chapter_of) | (
        history.chapters.extent.last >= cutoff
    )
    closing = replace(history, story_of=np.where(still_open, -1, history.story_of))
    stories = closing.whole_stories(p)
    names, words = names_and_words(stories.profiles)
    kept = np.flatnonzero(still_open)
    return replace(
        history,
        stories=replace(stories, profiles=heaviest(names, 4 * p.story_names) + heaviest(words, 4 * p.story_words)),
        chapters=history.chapters[kept],
        story_of=history.story_of[kept],
        chapter_of=np.searchsorted(kept, history.chapter_of),
    )


def _forget_faintest(history: History, p: Parameters) -> History:
    """Bound the memory: past `most_remembered` stories, those that are smallest for their age can no longer wake."""
    if len(history.stories) <= p.most_remembered:
        return history
    extent = history.stories.extent
    with np.errstate(invalid="ignore"):
        worth = extent.size**2 / (p.month + extent.last.max() - extent.last)
    is_open = np.isin(np.arange(len(worth)), history.story_of)
    kept = np.union1d(np.argsort(-worth, kind="stable")[: p.most_remembered], np.flatnonzero(is_open))
    story_of = np.where(history.story_of < 0, -1, np.searchsorted(kept, history.story_of))
    return replace(history, stories=history.stories[kept], story_of=story_of)


_GROUPS = ("stories", "chapters", "articles")
_ARRAYS = ("story_of", "chapter_of", "filed", "read")


def pack_history(history: History) -> bytes:
    arrays = [getattr(history, name) for name in _ARRAYS]
    arrays += [history.holding.data, history.holding.indices, history.holding.indptr]
    for groups in (getattr(history, name) for name in _GROUPS):
        arrays += [groups.ids, np.array(groups.extent)]
        for matrix in (groups.profiles, groups.gists):
            arrays += [matrix.data, matrix.indices, matrix.indptr]
    np.savez(stream := io.BytesIO(), *arrays)
    return stream.getvalue()


def unpack_history(packed: bytes) -> History:
    arrays = iter(np.load(io.BytesIO(packed)).values())
    values = {name: next(arrays) for name in _ARRAYS}
    values["holding"] = sparse.csr_matrix(tuple(islice(arrays, 3)), (1, TERMS))
    for name in _GROUPS:
        ids, extent = next(arrays), Extent(*next(arrays))
        profiles, gists = (sparse.csr_matrix(tuple(islice(arrays, 3)), (len(ids), n)) for n in (TERMS, GISTS))
        values[name] = Groups(ids, profiles, extent, gists)
    return History(**values)
