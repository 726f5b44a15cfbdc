"""Threads: the clusters that affinity propagation finds among a week's events, and the articles that tell them.

Sentence vectors alone cannot tell one country's uprising from its neighbour's. The names in the articles can.
"""

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.parameters import Parameters
from mtls_spark.method.stories.weights import weigh
from mtls_spark.method.vectors import compact, sum_rows, unit_rows


def local_profiles(terms: sparse.csr_matrix, is_article: np.ndarray, p: Parameters) -> sparse.csr_matrix:
    """Weigh the terms of articles, and of the events that they tell, by how rare they are among these articles."""
    return weigh(compact(terms)[0], is_article.sum() + p.thread_prior, p.article_terms, is_article)


def add_names(affinity: np.ndarray, profiles: sparse.csr_matrix, weight: float) -> None:
    """Blend into S2 how alike the events' articles are in their terms: R counts only the very same article."""
    single = profiles.astype(np.float32)
    affinity *= 1 - weight
    affinity += weight * (single @ single.T).toarray()


def attach_articles(
    articles: sparse.csr_matrix, events: sparse.csr_matrix, exemplars: np.ndarray, bar: float
) -> np.ndarray:
    """Give each article the number of its nearest thread or, if none reaches `bar`, a number of its own."""
    labels = -1 - np.arange(articles.shape[0])
    if len(exemplars) and len(labels):
        threads = unit_rows(sum_rows(events, np.unique(exemplars, return_inverse=True)[1]))
        nearness = (articles @ threads.T).toarray()
        near = nearness.max(axis=1) >= bar
        labels[near] = nearness[near].argmax(axis=1)
    return np.unique(labels, return_inverse=True)[1]
