"""Divide a corpus into at most ten segments. Each function returns a segment number for every article."""

import warnings

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from mtls_spark.evaluation.baselines.corpus import Corpus, document_frequency, sum_by

MAX_SEGMENTS = 10
SAMPLE = 3000  # articles that fit LDA and measure the silhouette
LSA_DIMENSIONS = 20
LDA_VOCABULARY, LDA_ITERATIONS = 1000, 60
COHERENCE_WORDS, COHERENCE_WINDOW = 10, 110  # C_v as Röder et al. (2015) define it


def divide(corpus: Corpus, method: str, seed: int = 0) -> np.ndarray:
    if method == "none" or corpus.n_articles < 3:
        return np.zeros(corpus.n_articles, int)
    return {"random": at_random, "lda": by_lda, "kmeans": by_kmeans}[method](corpus, seed)


def at_random(corpus: Corpus, seed: int) -> np.ndarray:
    generator = np.random.default_rng([seed, corpus.n_articles])  # or every corpus would draw the same count
    return generator.integers(generator.integers(1, MAX_SEGMENTS + 1), size=corpus.n_articles)


def by_kmeans(corpus: Corpus, seed: int) -> np.ndarray:
    """k-means on latent semantic vectors, with the k of the best silhouette. That is undefined for k = 1."""
    counts = sum_by(corpus.article, corpus.stems)
    counts = counts[:, document_frequency(counts) > 1]
    best, labels = -np.inf, np.zeros(corpus.n_articles, int)
    if counts.shape[1] < 2:
        return labels
    left, weights, _ = randomized_svd(TfidfTransformer().fit_transform(counts), LSA_DIMENSIONS, random_state=seed)
    vectors, sample = normalize(left * weights), _sample(corpus, seed)
    for k in range(2, min(MAX_SEGMENTS, corpus.n_articles - 1) + 1):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct articles than k
            found = KMeans(k, n_init=5, random_state=seed).fit_predict(vectors)
        if len(set(found[sample])) > 1 and (score := silhouette_score(vectors[sample], found[sample])) > best:
            best, labels = score, found
    return labels


def by_lda(corpus: Corpus, seed: int) -> np.ndarray:
    """Give each article to its dominant topic, in the model whose topics have the best mean C_v coherence."""
    counts = sum_by(corpus.article, corpus.stems)
    frequency = document_frequency(counts)
    vocabulary = np.argsort(-frequency, kind="stable")[: min(LDA_VOCABULARY, np.count_nonzero(frequency > 1))]
    if len(vocabulary) < 2:
        return np.zeros(corpus.n_articles, int)
    dense = counts[:, vocabulary].toarray()
    together = window_shares(corpus, vocabulary)
    sample = dense[_sample(corpus, seed)]
    models = [fit_lda(sample, k, seed) for k in range(1, min(MAX_SEGMENTS, corpus.n_articles) + 1)]

    def mean_coherence(topics: np.ndarray) -> float:
        tops = np.argsort(-topics, axis=1, kind="stable")[:, :COHERENCE_WORDS]
        return round(float(np.mean([coherence(together[np.ix_(top, top)]) for top in tops])), 6)

    topics = max(models, key=mean_coherence)
    shares = np.ones((len(dense), len(topics)), np.float32)
    for _ in range(20):
        shares, _ = _update(dense, shares, topics)
    return shares.argmax(axis=1)


def fit_lda(counts: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Batch variational Bayes (Blei et al., 2003), with both priors 1 / k. Returns each topic's weights of words.

    scikit-learn's LDA loops over the articles in Python, which is too slow for ten models of every corpus.
    """
    topics = np.random.default_rng(seed).gamma(100, 0.01, (k, counts.shape[1])).astype(np.float32)
    shares = np.ones((len(counts), k), np.float32)
    for _ in range(LDA_ITERATIONS):
        shares, topics = _update(counts, shares, topics)
    return topics


def _update(counts: np.ndarray, shares: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    theta, beta = (np.exp(digamma(x) - digamma(x.sum(axis=1, keepdims=True))) for x in (shares, topics))
    ratio = theta @ beta
    np.divide(counts, ratio, out=ratio)
    prior = 1 / len(topics)
    return prior + theta * (ratio @ beta.T), prior + beta * (theta.T @ ratio)


def window_shares(corpus: Corpus, vocabulary: np.ndarray) -> np.ndarray:
    """For each pair of words, the share of windows that hold both. A window moves by half its length."""
    article = np.repeat(corpus.article, np.diff(corpus.stems.indptr))
    offset = np.arange(len(article)) - np.searchsorted(article, article)
    half = np.cumsum(offset % (COHERENCE_WINDOW // 2) == 0) - 1
    inner = offset >= COHERENCE_WINDOW // 2  # these words also end the window that began half a window earlier
    cells = np.r_[half, half[inner] - 1], np.r_[corpus.stems.indices, corpus.stems.indices[inner]]
    windows = sparse.csr_array((np.ones(len(cells[0]), bool), cells), (half[-1] + 1, corpus.stems.shape[1]))
    present = windows[:, vocabulary].astype(np.float32)
    return (present.T @ present).toarray().astype(float) / present.shape[0]


def coherence(together: np.ndarray) -> float:
    """C_v: the mean cosine between each word's vector of NPMI values and the sum of those vectors."""
    joint = together + 1e-12
    npmi = np.log(joint / np.outer(together.diagonal(), together.diagonal())) / -np.log(joint)
    return float((normalize(npmi) @ normalize(npmi.sum(axis=0, keepdims=True)).T).mean())


def _sample(corpus: Corpus, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(corpus.n_articles)[:SAMPLE])
