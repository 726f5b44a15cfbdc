"""Article vectors, weighted by their own block and those before it, so that later articles never change them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.parameters import Parameters, blend
from mtls_spark.method.vectors import heaviest, unit_rows, used_columns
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
    columns = used_columns(terms)[1]
    holding = np.bincount(columns, None if counted is None else np.repeat(counted, np.diff(terms.indptr)))
    return _heaviest_of(terms, np.log(among / (holding + 1))[columns], kept)


def weigh_against_past(
    terms: sparse.csr_matrix, past: sparse.csr_matrix, n_past: float, focus: float, p: Parameters
) -> sparse.csr_matrix:
    """Like `weigh`, but in a broad crawl the earlier articles count too, and a term that has just flared up gains.

    Within its own fortnight a tournament's name is common. Against the months before, it is what the story is.

    past: (1, TERMS), with sorted indices: how many of the `n_past` earlier articles hold each term.
    """
    n, broad = terms.shape[0], 1 - focus
    distinct, columns = used_columns(terms)
    holding = np.bincount(columns)
    at = np.searchsorted(past.indices, distinct)
    before = np.where(np.append(past.indices, -1)[at] == distinct, np.append(past.data, 0)[at], 0)
    among = n * blend(p.surroundings, focus) + blend(p.prior, focus) + p.past_weight * broad * n_past
    weights = np.log(among / (holding + p.past_weight * broad * before + 1))
    if n_past > 2 * n:
        weights *= 1 + p.flare * broad * np.log(np.maximum(1, holding / (1 + before * n / n_past)))
    return _heaviest_of(terms, weights[columns], p.article_terms)


def _heaviest_of(terms: sparse.csr_matrix, weights: np.ndarray, kept: int) -> sparse.csr_matrix:
    weighted = sparse.csr_matrix((terms.data * weights, terms.indices, terms.indptr), terms.shape)
    return unit_rows(heaviest(weighted, kept))


def breadth(terms: sparse.csr_matrix, kept: int) -> float:
    """1 / the mean similarity of all pairs, by their `kept` commonest terms: k, for k unrelated, equal subjects."""
    vectors = unit_rows(heaviest(terms, kept))
    total = np.bincount(used_columns(vectors)[1], vectors.data)
    return vectors.shape[0] ** 2 / max(float(total @ total), vectors.shape[0])
