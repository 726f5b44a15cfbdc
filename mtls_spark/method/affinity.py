"""The affinities of both stages, and affinity propagation on one block of them."""

import numpy as np

from mtls_spark.config.method import ClusteringConfig
from mtls_spark.method.propagation import Clustering, propagate
from mtls_spark.method.vectors import cosines


def date_similarity(days: np.ndarray, gamma: float) -> np.ndarray:
    """Eq. 2, for all pairs of days."""
    distinct, index = np.unique(days, return_inverse=True)
    table = np.exp(-gamma * np.abs(distinct[:, None] - distinct)).astype(np.float32)
    return table[:, index][index]


def sentence_affinity(vectors: np.ndarray, days: np.ndarray, alpha: float, gamma: float) -> np.ndarray:
    """S1 of Eq. 1."""
    affinity = cosines(vectors)
    affinity *= 1 - alpha
    affinity += alpha * date_similarity(days, gamma)
    return affinity


def event_affinity(vectors: np.ndarray, reference: np.ndarray, alpha: float) -> np.ndarray:
    """S2 of Eq. 7, from the events' exemplars and the reference matrix R."""
    affinity = cosines(vectors)
    affinity *= 1 - alpha
    affinity += alpha * reference
    return affinity


def cluster(affinity: np.ndarray, preference: float | None, config: ClusteringConfig) -> Clustering:
    """Run affinity propagation, which may overwrite `affinity`. No preference stands for the median affinity."""
    if preference is None:
        preference = float(np.median(affinity))
    return propagate(affinity, preference, damping=config.damping, max_iterations=config.max_iterations)


def join_across_blocks(affinity: np.ndarray, blocks: np.ndarray, threshold: float) -> np.ndarray:
    """For events in order of falling size, find the first earlier one of another block that is the same event.

    Return its index, or -1. The first, not the nearest, so that all fragments of an event point at one of them.
    """
    same = np.tril(affinity >= threshold, -1) & (blocks[:, None] != blocks)
    return np.where(same.any(axis=1), same.argmax(axis=1), -1)
