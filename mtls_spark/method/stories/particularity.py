"""Whether a group of articles has names of its own, which is what tells a story from a subject."""

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import heaviest, names_and_words, sum_rows


def particularity(vectors: sparse.csr_matrix, labels: np.ndarray, best: int) -> np.ndarray:
    """For each article, how well its group's `best` names pick out that group from all these articles, 0 to 1.

    A name scores (articles of the group that hold it - 1) / (articles that are in the group or hold it). A trial's
    defendant scores high. A country or a prime minister, named in many other articles, scores low, and recipes and
    earnings notices share no name at all.
    """
    if not len(labels):
        return np.zeros(0)
    labels = np.unique(labels, return_inverse=True)[1]
    held = names_and_words(vectors)[0].sign()
    scores = sum_rows(held, labels)
    names, holding = np.unique(held.indices, return_counts=True)
    sizes = np.repeat(np.bincount(labels), np.diff(scores.indptr))
    scores.data = (scores.data - 1) / (sizes + holding[np.searchsorted(names, scores.indices)] - scores.data)
    return (heaviest(scores, best).sum(axis=1).A1 / best)[labels]
