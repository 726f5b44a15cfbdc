"""Martschat and Markert (2018): greedily maximize coverage + diversity + date references, a submodular sum.

This is their model with timeline constraints, similarity reweighted by time, and date references.
"""

import numpy as np
from scipy import sparse

from mtls_spark.evaluation.baselines.corpus import sum_by
from mtls_spark.evaluation.baselines.segment import (
    MAX_DATES,
    SENTENCES_PER_DATE,
    Segment,
    Summary,
    date_weighted_vectors,
    repeats,
    similarities,
)

SENTENCES_PER_CLUSTER, MAX_CLUSTERS = 5, 1000


def summarize(segment: Segment, seed: int = 0) -> Summary:
    rows = segment.candidates()
    if not len(rows):
        return {}
    day = segment.day[rows]
    days, day_number = np.unique(day, return_inverse=True)
    vectors = date_weighted_vectors(segment.counts[rows], day_number)
    reward = summed_similarity(vectors, day)
    cluster = _clusters(vectors, seed)
    # Each of the three terms is scaled as in the authors' code.
    coverage = reward / reward.sum()
    reward /= np.sqrt(np.bincount(cluster, reward)).sum()
    references = np.bincount(day_number, day != segment.published[rows]).astype(float)
    references /= max(references.sum(), 1)

    summary: Summary = {}
    earned, taken = np.zeros(cluster.max() + 1), np.zeros(len(days), int)
    allowed = np.ones(len(rows), bool)
    while allowed.any():
        diversity = np.sqrt(earned[cluster] + reward) - np.sqrt(earned[cluster])
        gain = coverage + diversity + np.where(taken, 0, references)[day_number]
        best = int(np.where(allowed, gain, -1).argmax())
        summary.setdefault(int(day[best]), []).append(segment.sentences[rows[best]])
        earned[cluster[best]] += reward[best]
        taken[day_number[best]] += 1
        has_room = (taken < SENTENCES_PER_DATE) & ((taken > 0) | (len(summary) < MAX_DATES))
        allowed &= has_room[day_number] & ~repeats(vectors, best)
    return summary


def summed_similarity(vectors: sparse.csr_array, day: np.ndarray) -> np.ndarray:
    """For each sentence, the sum over all of cosine / sqrt(days apart + 1), without forming the pairs."""
    days, day_number = np.unique(day, return_inverse=True)
    weights = (1 / np.sqrt(np.abs(days[:, None] - days) + 1)).astype(np.float32)
    parts = similarities(vectors, sum_by(day_number, vectors))
    return np.concatenate([(by_day * weights[day_number[rows]]).sum(axis=1, dtype=float) for rows, by_day in parts])


def _clusters(vectors: sparse.csr_array, seed: int) -> np.ndarray:
    """The first step of k-means: each sentence joins the nearest of some drawn at random."""
    n = vectors.shape[0]
    centres = np.random.default_rng(seed).permutation(n)[: min(n // SENTENCES_PER_CLUSTER + 1, MAX_CLUSTERS)]
    return np.concatenate([part.argmax(axis=1) for _, part in similarities(vectors, vectors[centres])])
