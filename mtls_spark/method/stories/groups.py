"""Groups of articles, each summed up in one record of a fixed size. An article alone is a group too."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import TERMS, unit_rows
from mtls_spark.text.compiled import compiled
from mtls_spark.text.terms import BUCKETS

NAMES, WIDTH = 32, 128  # a group keeps its heaviest terms: so many names, and then words up to this width
GIST, TONGUES = 128, 8  # see `languages`
WEIGHT, PLAIN, HELD = range(3)
UNJUDGED = -99.0  # the verdict on a group that is too small for one
_SUMS = [
    ("size", "<f8"),  # articles
    ("days", "<f8"),  # the sum of their days
    ("squares", "<f8"),  # and of the squares of those
    ("news", "<f8"),  # the sum of their chances of being news reports
    ("length", "<f8"),  # the sum of the logarithms of their numbers of terms
    ("alone", "<f8", 2),  # the sum of their squared weights, of names and of words
    ("gist", "<f4", GIST),
    ("tongues", "<f4", TONGUES),
]
# In each of its two parts, `terms` ascends and is filled up with TERMS. A term has three sums over the articles: its
# WEIGHT in a unit vector that favours rare terms, its PLAIN weight in one that does not, and 1 where it is HELD.
# `norms` are the squared lengths of the first two, for the names and for the words.
_TERMS = [("terms", "<i4", WIDTH), ("values", "<f4", (WIDTH, 3)), ("norms", "<f8", (2, 2))]
# `verdict` holds the highest log-odds that it has had since it settled, of being one matter and of being no routine.
GROUP = np.dtype([*_TERMS, ("first", "<f8"), ("last", "<f8"), ("verdict", "<f8", 2), *_SUMS])


def of_articles(weights: sparse.csr_matrix, plain: sparse.csr_matrix, days: np.ndarray, news: np.ndarray) -> np.ndarray:
    """Make a group of each article. `weights` and `plain` are (n, TERMS), and store the same terms in one order."""
    groups = np.zeros(len(days), GROUP)
    values = np.stack([weights.data, plain.data, np.ones(weights.nnz)], axis=1, dtype=np.float32)
    _gather(weights.indptr.astype(np.int64), weights.indices.astype(np.int32), values, groups)
    groups["first"] = groups["last"] = groups["days"] = days
    groups["size"], groups["squares"], groups["news"], groups["verdict"] = 1, days**2, news, UNJUDGED
    groups["length"], groups["alone"] = np.log1p(np.diff(weights.indptr)), groups["norms"][:, :, WEIGHT]
    return groups


def add_up(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Join the groups that share a label, and return them in the order of their labels."""
    order = np.argsort(labels, kind="stable")
    groups, starts = groups[order], np.unique(labels[order], return_index=True)[1]
    joined = np.zeros(len(starts), GROUP)
    if len(starts):
        for name, *_ in _SUMS:
            joined[name] = np.add.reduceat(groups[name], starts)
        joined["verdict"] = groups["verdict"][starts]
        joined["first"] = np.minimum.reduceat(groups["first"], starts)
        joined["last"] = np.maximum.reduceat(groups["last"], starts)
        ends = np.append(starts, len(groups)) * WIDTH
        _gather(ends, groups["terms"].ravel(), groups["values"].reshape(-1, 3), joined)
    return joined


def cohesion(groups: np.ndarray) -> np.ndarray:
    """Return (n, 2): the mean likeness of two of a group's articles, in names and in words. One article has 0."""
    size = groups["size"][:, None]
    return np.maximum(groups["norms"][:, :, WEIGHT] - groups["alone"], 0) / np.maximum(size * (size - 1), 1)


def middle(groups: np.ndarray) -> np.ndarray:
    return groups["days"] / groups["size"]


def spread(groups: np.ndarray) -> np.ndarray:
    """The standard deviation of the articles' days."""
    return np.sqrt(np.maximum(groups["squares"] / groups["size"] - middle(groups) ** 2, 0))


def likeness(groups: np.ndarray, one: np.ndarray, others: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the cosine of each of the rows `one` of `groups` with the same one of the rows `other` of `others`."""
    return key_terms(groups, one, WIDTH - 1).multiply(key_terms(others, other, WIDTH - 1)).sum(axis=1).A1


def key_terms(groups: np.ndarray, rows: np.ndarray, most: int) -> sparse.csr_matrix:
    """Return (rows, TERMS): a unit vector of about the `most` heaviest terms of each of these groups."""
    weights = groups["values"][:, :, WEIGHT][rows]
    kept = weights > np.sort(weights, axis=1)[:, -most - 1 : -most] * (1 - 1e-6)
    ends = np.r_[0, kept.sum(axis=1).cumsum()]
    return unit_rows(sparse.csr_matrix((weights[kept], groups["terms"][rows][kept], ends), (len(rows), TERMS)))


def pack_groups(groups: np.ndarray) -> list[bytes]:
    return [group.tobytes() for group in groups]


def unpack_groups(packed: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(bytearray().join(packed), GROUP)


def _gather(ends: np.ndarray, terms: np.ndarray, values: np.ndarray, groups: np.ndarray) -> None:
    _keep_heaviest(ends, terms, values, groups["terms"], groups["values"])
    for part, sums in enumerate(np.split(groups["values"][:, :, :HELD], [NAMES], axis=1)):
        groups["norms"][:, part] = np.square(sums, dtype=np.float64).sum(axis=1)


@compiled
def _keep_heaviest(ends: np.ndarray, terms: np.ndarray, values: np.ndarray, kept: np.ndarray, sums: np.ndarray) -> None:
    """Add up the values of each term between two `ends`, and write the heaviest into a row of `kept` and `sums`."""
    for row in range(len(ends) - 1):
        order = ends[row] + np.argsort(terms[ends[row] : ends[row + 1]], kind="mergesort")
        distinct, totals, n = np.empty(len(order), np.int32), np.zeros((len(order), 3), np.float32), 0
        for at in order:
            if terms[at] < TERMS:
                if n == 0 or distinct[n - 1] != terms[at]:
                    distinct[n] = terms[at]
                    n += 1
                for kind in range(3):
                    totals[n - 1, kind] += values[at, kind]
        n_words = np.searchsorted(distinct[:n], BUCKETS)
        kept[row] = TERMS
        for low, high, place, room in ((n_words, n, 0, NAMES), (0, n_words, NAMES, WIDTH - NAMES)):
            chosen = np.ones(high - low, np.bool_)
            if high - low > room:
                chosen[np.argsort(-totals[low:high, WEIGHT], kind="mergesort")[room:]] = False
            for nth, at in enumerate(low + np.flatnonzero(chosen)):
                kept[row, place + nth] = distinct[at]
                for kind in range(3):
                    sums[row, place + nth, kind] = totals[at, kind]
