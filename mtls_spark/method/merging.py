"""Joining threads into stories.

Affinity propagation makes round clusters, and a story is not round: it drifts for months and has side topics. So
threads are merged, nearest first. The more evidence there is that the lighter of two is a story by itself, the
nearer they must be.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mtls_spark.config.method import StoriesConfig

_PRIOR_ARTICLES = 3000
_TIME_WEIGHT = 0.4  # two clusters that never overlap in time lose this share of their similarity
_TIME_BLUR = 14  # days; no cluster counts as shorter than this
# A cluster's mass is its articles times their mean similarity: the evidence that it is a story by itself.
_HALF_HEAVY = 6.0  # the mass at which merging asks for a similarity halfway between merge_light and merge_heavy
_SIDE_TOPIC = (0.12, 0.8, 21.0)  # the same three figures, for the side topic of a story of twice the size or more
_SUBJECT_TERMS, _SUBJECT_SHARE = 3, 0.38  # a side topic holds this share of its story's heaviest terms
BROAD = (8, 14)  # sizeable clusters: a crawl with the first number was gathered about them; the second is general news
SIZEABLE = 25  # articles


@dataclass(frozen=True)
class Clusters:
    """Groups of articles, as sums over their articles, so that merging is adding."""

    profiles: sparse.csr_matrix  # of unit term vectors
    sizes: np.ndarray
    days: np.ndarray  # of the days of publication
    squared_days: np.ndarray

    def sums(self) -> np.ndarray:
        """Stack the three sums that place a cluster in time, with a column for each cluster."""
        return np.array([self.sizes, self.days, self.squared_days], np.float64)


def term_weights(holding: np.ndarray, n_articles: int) -> np.ndarray:
    """Inverse document frequency, as if the crawl were part of a larger one about other things.

    Plain IDF would give a story's own name no weight in a crawl that is mostly about that story. A term of one
    article links nothing.
    """
    return np.where(holding > 1, np.log((n_articles + _PRIOR_ARTICLES) / np.maximum(holding, 1)), 0).astype(np.float16)


def merge(clusters: Clusters, config: StoriesConfig) -> np.ndarray:
    """Return for each cluster the index of the one that it ends up in."""
    products = (clusters.profiles @ clusters.profiles.T).toarray()
    sums = clusters.sums()
    labels = np.arange(len(products))
    alive = np.ones(len(products), bool)

    def nearness(one: int) -> np.ndarray:
        squares = np.maximum(products.diagonal(), 1e-12)
        cosines = products[one] / np.sqrt(squares * squares[one])
        cosines[one] = 0
        close = np.flatnonzero(alive & (cosines >= min(config.merge_light, config.merge_heavy)))
        near = cosines[close] * _timing(sums[:, close], sums[:, one])
        mass = np.minimum(squares[close] / sums[0, close], squares[one] / sums[0, one])
        row = np.zeros(len(cosines), np.float32)
        row[close] = near * (near >= _rising(mass, config.merge_light, config.merge_heavy, _HALF_HEAVY))
        return row

    table = np.array([nearness(one) for one in range(len(labels))])
    best = table.argmax(axis=1)
    rows = np.arange(len(table))
    while table[one := int(table[rows, best].argmax()), best[one]] > 0:
        one, other = sorted((one, int(best[one])))
        products[one] += products[other]
        products[:, one] += products[:, other]
        sums[:, one] += sums[:, other]
        labels[labels == other], alive[other] = one, False
        table[other] = table[:, other] = 0
        table[one] = table[:, one] = nearness(one)
        stale = alive & ((best == one) | (best == other) | (rows == one))
        best[table[one] > table[rows, best]] = one
        best[stale] = table[stale].argmax(axis=1)
    return labels


def absorb_side_topics(clusters: Clusters) -> np.ndarray:
    """Return for each cluster the index of the much larger one whose side topic it is, or its own."""
    products = (clusters.profiles @ clusters.profiles.T).toarray()
    squares = np.maximum(products.diagonal(), 1e-12)
    near = products / np.sqrt(squares[:, None] * squares)
    needed = _rising(squares / clusters.sizes, *_SIDE_TOPIC)
    sums = clusters.sums()
    share = _SUBJECT_SHARE * np.interp(np.count_nonzero(clusters.sizes >= SIZEABLE), BROAD, (0, 1))
    labels = np.arange(len(near))
    for one in np.argsort(-clusters.sizes, kind="stable"):
        offers = near[one] * _timing(sums, sums[:, one]) * (clusters.sizes >= 2 * clusters.sizes[one])
        for parent in np.argsort(-offers, kind="stable")[: np.count_nonzero(offers >= needed[one])][:3]:
            if _subject_share(clusters, one, parent) >= share:
                labels[one] = labels[parent]
                break
    return labels


def _subject_share(clusters: Clusters, one: int, parent: int) -> float:
    """How much a cluster's articles speak of what the parent is chiefly about, and do not just sound like it."""
    own, theirs = (clusters.profiles[row].toarray().ravel() / clusters.sizes[row] for row in (one, parent))
    subject = np.argsort(-theirs, kind="stable")[:_SUBJECT_TERMS]
    return float(np.minimum(own, theirs)[subject].sum() / theirs[subject].sum())


def _rising(mass: np.ndarray, low: float, high: float, half: float) -> np.ndarray:
    """Go from `low` to `high` as the mass grows, passing the middle at `half`."""
    return low + (high - low) * mass**2 / (mass**2 + half**2)


def _timing(sums: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Discount each cluster by how little its time overlaps with that of one, taking both for normal curves."""
    (mean, variance), (own_mean, own_variance) = _curve(sums), _curve(own)
    both = variance + own_variance
    overlap = np.sqrt(2 * np.sqrt(variance * own_variance) / both) * np.exp(-((mean - own_mean) ** 2) / (4 * both))
    return 1 - _TIME_WEIGHT + _TIME_WEIGHT * overlap


def _curve(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = sums[1] / sums[0]
    return mean, np.maximum(sums[2] / sums[0] - mean**2, 0) + _TIME_BLUR**2
