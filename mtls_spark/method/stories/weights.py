"""Article vectors, weighted by their own block alone, so that later articles never change them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import heaviest, unit_rows
from mtls_spark.text.terms import name_term, word_terms

_READ = 4000  # characters
_OPENING = 700  # characters that count twice, as the title does: news says first what it is about
_DAMPING = 0.75  # a term weighs its count to this power
_NAME_WEIGHT = 1.5


def count_terms(title: str, body: str, names: Mapping[str, int], language: str) -> dict[int, float]:
    """Weigh an article's words and its whole names by how often they occur."""
    opening = f"{title}\n{body[:_OPENING]}"
    words = word_terms(f"{title}\n{opening}\n{body[:_READ]}", language)
    named: Counter[int] = Counter()
    for name, mentions in names.items():
        named[name_term(name, language)] += mentions + (name.rpartition(" ")[2] in opening)
    return {term: n**_DAMPING for term, n in words.items()} | {t: _NAME_WEIGHT * n**_DAMPING for t, n in named.items()}


def weigh(terms: sparse.csr_matrix, among: float, kept: int, counted: np.ndarray | None = None) -> sparse.csr_matrix:
    """Return unit vectors of each article's `kept` heaviest terms, as if they stood `among` so many articles.

    counted: (n,) bool, the rows that count towards a term's frequency; all by default.
    """
    columns = np.unique(terms.indices, return_inverse=True)[1]
    holding = np.bincount(columns, None if counted is None else np.repeat(counted, np.diff(terms.indptr)))
    weights = terms.data * np.log(among / (holding + 1))[columns]
    return unit_rows(heaviest(sparse.csr_matrix((weights, terms.indices, terms.indptr), terms.shape), kept))


def breadth(vectors: sparse.csr_matrix) -> float:
    """1 / the mean similarity of all pairs: k, for articles on k unrelated subjects with equal coverage."""
    total = np.bincount(np.unique(vectors.indices, return_inverse=True)[1], vectors.data)
    return vectors.shape[0] ** 2 / max(float(total @ total), vectors.shape[0])
