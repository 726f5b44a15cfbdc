"""Threads: the second affinity propagation. In each block it gathers the articles that tell one piece of news."""

import numpy as np

from mtls_spark.config.method import ClusteringConfig
from mtls_spark.method.affinity import cluster
from mtls_spark.method.network import Features, Network
from mtls_spark.method.propagation import Clustering
from mtls_spark.method.stories.pairs import Surroundings, describe_pairs, distinct_pairs, neighbours


def thread_pairs(articles: np.ndarray, echoes: np.ndarray, link: Network) -> tuple[np.ndarray, np.ndarray, Features]:
    """Pair each article with its neighbours, and with those whose sentences stand for its own events.

    echoes: (2, k), the row of each sentence's article, and of its event's exemplar's. This is R of Eq. 5 turned around:
    two articles refer to each other where they share an event.
    """
    rows = np.arange(len(articles))
    one, other = distinct_pairs(*np.concatenate([neighbours(articles, rows, rows), echoes], axis=1))
    shared = np.isin(one * len(rows) + other, echoes.min(axis=0) * len(rows) + echoes.max(axis=0))
    odds = link.odds(describe_pairs(articles, one, other, Surroundings(articles))) if len(one) else np.zeros(0)
    return one, other, {"link": odds, "share_an_event": shared}


def find_threads(
    n: int,
    pairs: tuple[np.ndarray, np.ndarray],
    chances: np.ndarray,
    preference: float | None,
    config: ClusteringConfig,
) -> Clustering:
    """The affinity of two of the `n` articles is the fitted chance that they tell one story."""
    affinity = np.zeros((n, n), np.float32)
    affinity[pairs] = affinity[pairs[::-1]] = chances
    return cluster(affinity, preference, config)
