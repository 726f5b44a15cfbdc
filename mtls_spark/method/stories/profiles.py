"""What an article is about: its words and names, weighed by how rare they are in its block and in news at large."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.method.stories.groups import of_articles
from mtls_spark.method.stories.languages import each_language
from mtls_spark.method.vectors import TERMS, unit_rows
from mtls_spark.text.foreign.vocabulary import is_english
from mtls_spark.text.terms import BUCKETS, name_term, term_of, word_terms

_READ = 4000  # characters
_OPENING = 700  # characters that count twice, as the title does: news says first what it is about
_DAMPING = 0.75  # a term weighs its count to this power
_NAME_WEIGHT = 1.5
# A block is weighed as if so many articles of general news stood beside it. In a week of articles on one country, the
# country's name then keeps some weight.
_GENERAL_NEWS = 300
_FEW = 10  # articles, which say little of how common a word is
_OPENINGS = 8  # an article has about so many times the words of its title and lead


def count_terms(title: str, body: str, names: Mapping[str, int], language: str) -> dict[int, float]:
    """Weigh an article's words and its whole names by how often they occur."""
    opening = f"{title}\n{body[:_OPENING]}"
    words = word_terms(opening, language)
    words.update(words.copy() if len(body) <= _OPENING else word_terms(f"{title}\n{body[:_READ]}", language))
    named: Counter[int] = Counter()
    for name, mentions in names.items():
        named[name_term(name, language)] += mentions + (name.rpartition(" ")[2] in opening)
    return {term: n**_DAMPING for term, n in words.items()} | {t: _NAME_WEIGHT * n**_DAMPING for t, n in named.items()}


def profile_block(terms: sparse.csr_matrix, days: np.ndarray, news: np.ndarray, languages: Sequence[str]) -> np.ndarray:
    """Make a group of each article of a block. No other block counts, so later articles never change a weight.

    Each language is weighed by itself, or the commonest words of the smaller one would count as rare.
    """
    rarity, rows = np.zeros(terms.nnz), np.repeat(np.arange(len(days)), np.diff(terms.indptr))
    for language, own in each_language(np.array(languages)).items():
        held, n = terms.indices[own[rows]], own.sum()
        _, term, holding = np.unique(held, return_inverse=True, return_counts=True)
        # With no table for the language, a word is taken to be half as common in general as here. A name is rare.
        use = _general_use()[held] if is_english(language) else (holding[term] - 1) / (2 * n + _FEW) * (held < BUCKETS)
        rarity[own[rows]] = np.log((n + _GENERAL_NEWS + 1) / (holding[term] + _GENERAL_NEWS * use + 1))
    weights = sparse.csr_matrix((terms.data * rarity, terms.indices, terms.indptr), terms.shape)
    return of_articles(unit_rows(weights), unit_rows(terms), days.astype(np.float64), news)


@cache
def _general_use() -> np.ndarray:
    """For each term, about the share of English articles of any subject that have it."""
    shares = np.zeros(TERMS, np.float32)
    for word, use in shipped_lexicon().use.items():
        if (term := term_of(word)) is not None:
            shares[term] += use + 0.0005
    return 1 - np.exp(-_OPENINGS * shares)
