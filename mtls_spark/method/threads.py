"""Threads: the clusters that affinity propagation finds among a few weeks' events, and the articles that tell them.

Sentence vectors alone cannot tell one country's uprising from its neighbour's. The names in the articles can.
"""

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import compact, sum_rows, unit_rows

_LOCAL_PRIOR = 30
_NEAREST = 0.2  # an article less like every thread than this starts its own


def local_profiles(terms: sparse.csr_matrix, is_article: np.ndarray) -> sparse.csr_matrix:
    """Weigh the terms by how rare they are among this block's articles, so that a block depends on itself alone."""
    matrix, _ = compact(terms)
    holding = np.bincount(matrix[is_article].indices, minlength=matrix.shape[1])
    matrix.data *= np.log((is_article.sum() + _LOCAL_PRIOR) / np.maximum(holding, 1))[matrix.indices]
    return unit_rows(matrix)


def add_names(affinity: np.ndarray, profiles: sparse.csr_matrix, weight: float) -> None:
    """Blend into S2 how alike the events' articles are in their terms: R counts only the very same article."""
    single = profiles.astype(np.float32)
    affinity *= 1 - weight
    affinity += weight * (single @ single.T).toarray()


def attach_articles(
    articles: sparse.csr_matrix, events: sparse.csr_matrix, exemplars: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each article the number of its nearest thread, or a number of its own, and its similarity to that thread."""
    labels, similarity = -1 - np.arange(articles.shape[0]), np.ones(articles.shape[0])
    if len(exemplars) and len(labels):
        threads = unit_rows(sum_rows(events, np.unique(exemplars, return_inverse=True)[1]))
        nearness = (articles @ threads.T).toarray()
        near = nearness.max(axis=1) >= _NEAREST
        labels[near], similarity[near] = nearness[near].argmax(axis=1), nearness[near].max(axis=1)
    return np.unique(labels, return_inverse=True)[1], similarity
