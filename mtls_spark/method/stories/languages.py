"""Stories in a crawl of several languages. With one language, nothing here changes a result.

Two languages share some names and hardly a word. So a group also has `tongues`, its articles in each language, and a
`gist`, the direction of its sentences' multilingual vectors. Across languages, the likeness of two gists stands in for
that of the words.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from mtls_spark.method.stories.groups import GIST, TONGUES
from mtls_spark.method.vectors import unpack_vectors

_UNDETERMINED = "und"
_SAME_LANGUAGES = 0.9  # at this cosine of their tongues, two groups can be compared by their words
_POWER = 4  # within one language, cos(words) is near cos(sentence vectors) ** _POWER


def is_mixed(languages: Iterable[str]) -> bool:
    return len(set(languages) - {_UNDETERMINED}) > 1


def each_language(languages: np.ndarray) -> dict[str, np.ndarray]:
    """Mark a block's rows of each language. Those of no known language go with the commonest."""
    known = languages != _UNDETERMINED
    codes, counts = np.unique(languages[known], return_counts=True)
    if not len(codes):
        return {_UNDETERMINED: ~known}
    filled = np.where(known, languages, codes[counts.argmax()])
    return {str(code): filled == code for code in codes}


def add_gists(articles: np.ndarray, languages: Sequence[str], sentences: Sequence[Sequence[bytes] | None]) -> None:
    """Fill in the articles of a known language that have packed vectors. A vector of any width is folded to GIST."""
    for article, language, packed in zip(articles, languages, sentences, strict=True):
        if packed and language != _UNDETERMINED:
            total = _unit(unpack_vectors(sorted(packed))).sum(axis=0)
            article["gist"] = _unit(np.bincount(np.arange(len(total)) % GIST, total, GIST))
            article["tongues"] = _unit(np.random.default_rng(list(language.encode())).normal(size=TONGUES))


def bridge(groups: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Estimate, for each pair of groups in different languages, the cosine of their words in one. The others get 0."""
    if not groups["tongues"].any():
        return np.zeros(len(a))
    tongues, gists = _unit(groups["tongues"]), _unit(groups["gist"])
    estimates, apart = np.zeros(len(a)), np.einsum("ij,ij->i", tongues[a], tongues[b]) < _SAME_LANGUAGES
    estimates[apart] = np.maximum(np.einsum("ij,ij->i", gists[a[apart]], gists[b[apart]]), 0) ** _POWER
    return estimates


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
