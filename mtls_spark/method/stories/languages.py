"""Stories in a crawl of several languages. With one language, nothing here changes a result.

Two languages share some names and hardly a word. So each article also has a gist: its language, and the direction of
its sentences' multilingual vectors. Across languages, the likeness of two gists stands in for that of the words.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.agglomeration import Comparison
from mtls_spark.method.stories.groups import GISTS, Extent, Groups
from mtls_spark.method.vectors import compact, unpack_vectors

_UNDETERMINED = "und"
_LANGUAGES = 36**3  # the first columns of a gist, one for each code of up to three letters
_SAME_LANGUAGES = 0.9  # at this cosine of their shares of each language, two groups can be compared by their words
_POWER = 4  # within one language, cos(words) is near cos(sentence vectors) ** _POWER


def is_mixed(languages: Iterable[str]) -> bool:
    return len(set(languages) - {_UNDETERMINED}) > 1


def make_gists(languages: Sequence[str], sentences: Sequence[Sequence[bytes] | None]) -> sparse.csr_matrix:
    """Return (n, GISTS), from each article's language and the packed vectors of its sentences. An article without
    vectors, or of no known language, has an empty row."""
    columns, values = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
    lengths = np.zeros(len(languages) + 1, np.int64)
    for row, (language, packed) in enumerate(zip(languages, sentences, strict=True)):
        if packed and language != _UNDETERMINED:
            total = _unit(_unit(unpack_vectors(sorted(packed))).sum(axis=0))
            columns.append(np.r_[int(language.partition("-")[0][:3], 36), _LANGUAGES + np.arange(len(total))])
            values.append(np.r_[np.float32(1), total])
            lengths[row + 1] = 1 + len(total)
    return sparse.csr_matrix(
        (np.concatenate(values), np.concatenate(columns), lengths.cumsum()), (len(languages), GISTS)
    )


def each_language(languages: np.ndarray) -> list[np.ndarray]:
    """Split a block's rows by language. Those of no known language go with the commonest."""
    known = languages != _UNDETERMINED
    codes, counts = np.unique(languages[known], return_counts=True)
    if len(codes) < 2:
        return [np.arange(len(languages))]
    filled = np.where(known, languages, codes[counts.argmax()])
    return [np.flatnonzero(filled == code) for code in codes]


def within_languages(
    weigh: Callable[[np.ndarray], sparse.csr_matrix], languages: Sequence[np.ndarray]
) -> sparse.csr_matrix:
    """Weigh the rows of each language among themselves, or the commonest words of the smaller would count as rare."""
    if len(languages) == 1:
        return weigh(languages[0])
    return sparse.vstack(list(map(weigh, languages)), "csr")[np.argsort(np.concatenate(languages))]


def bridge_words(comparison: Comparison, groups: Groups) -> Comparison:
    """Extend a comparison of the cosines of names and of words to groups in different languages."""
    columns = groups.gists.indices
    if len(np.unique(columns[columns < _LANGUAGES])) < 2:
        return comparison

    def likeness(cosines: list[np.ndarray], a: Extent, b: Extent) -> np.ndarray:
        names, words, languages, meanings = cosines
        estimate = np.maximum(meanings, 0) ** _POWER * (languages < _SAME_LANGUAGES)
        return comparison.likeness([names, np.maximum(words, estimate)], a, b)

    gists, used = compact(groups.gists)
    dense = np.hsplit(gists.toarray(), [np.searchsorted(used, _LANGUAGES)])
    return replace(comparison, matrices=[*comparison.matrices, *dense], likeness=likeness)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
