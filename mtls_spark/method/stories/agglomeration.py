"""Merging groups, the most alike first. Chapters and stories differ only in what makes two groups alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from mtls_spark.method.stories.groups import JOIN, Extent, in_order
from mtls_spark.method.vectors import compact

_ROWS = 256  # compared with all the others at once

Matrix: TypeAlias = sparse.csr_matrix | np.ndarray


@dataclass(frozen=True)
class Comparison:
    """Groups as one or more matrices, whose rows add up when groups merge.

    `likeness(products, a, b)` gets, for each matrix, the products of some rows with others: cosines if `cosine`,
    and else plain products. `a` and `b` are the extents of those rows, shaped to broadcast.
    """

    matrices: Sequence[Matrix]
    extent: Extent
    likeness: Callable[[list[np.ndarray], Extent, Extent], np.ndarray]
    cosine: bool

    def rows(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield some of the `chosen` groups at a time, with their likeness to every group. That to itself is 0."""
        matrices = list(map(_narrow, self.matrices))
        turned = [matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr() for matrix in matrices]
        squares = list(map(_squares, matrices))
        for start in range(0, len(chosen), _ROWS):
            rows = chosen[start : start + _ROWS]
            products = [_dense(matrix[rows] @ other) for matrix, other in zip(matrices, turned, strict=True)]
            yield rows, self.measure(products, squares, self.extent, rows)

    def measure(
        self, products: list[np.ndarray], squares: list[np.ndarray], extent: Extent, rows: np.ndarray
    ) -> np.ndarray:
        if self.cosine:
            scales = [1 / np.sqrt(np.maximum(own, 1e-12)) for own in squares]
            products = [own * scale[rows, None] * scale for own, scale in zip(products, scales, strict=True)]
        table = self.likeness(products, extent.at((rows, None)), extent)
        table[np.arange(len(rows)), rows] = 0
        return table


def _narrow(matrix: Matrix) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) else compact(matrix)[0]


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _squares(matrix: Matrix) -> np.ndarray:
    squared = matrix * matrix if isinstance(matrix, np.ndarray) else matrix.multiply(matrix)
    return np.asarray(squared.sum(axis=1)).ravel()


def agglomerate(comparison: Comparison, new: np.ndarray, settled: np.ndarray, bar: float, most: int) -> np.ndarray:
    """Label the groups, merging while two are at least `bar` alike. Labels are numbered in the groups' order.

    new: (n,) bool, the groups that have not been compared yet; a merge begins with one of them.
    settled: (n,) bool, the groups that never merge with each other.
    most: the groups in one dense matrix. A larger web of similar groups is merged in parts.
    """
    n = len(new)
    labels = np.arange(n)
    links = [np.zeros((2, 0), np.int64)]
    for rows, table in comparison.rows(np.flatnonzero(new)):
        own, other = np.nonzero(table >= bar)
        links.append(np.array([rows[own], other]))
    ends = np.concatenate(links, axis=1)
    if ends.size:
        webs = connected(n, ends)
        for part in _parts(np.unique(ends), webs, most):
            labels[part] = part[_merge(comparison, part, webs[part], settled[part], bar)]
    return in_order(labels)


def connected(n: int, ends: np.ndarray) -> np.ndarray:
    """Label n groups with the first one that links lead to. scipy's csgraph takes far longer to load than this to run.

    ends: (2, links) int, the two groups of each link.
    """
    webs = np.arange(n)
    while ((linked := webs[ends])[0] != linked[1]).any():
        np.minimum.at(webs, linked.max(axis=0), linked.min(axis=0))
        while (webs[webs] != webs).any():
            webs = webs[webs]
    return webs


def _parts(linked: np.ndarray, webs: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Yield large webs alone, and small ones several at a time, which is quicker and changes no result."""
    ordered = linked[np.argsort(webs[linked], kind="stable")]
    small: list[np.ndarray] = []
    for web in np.split(ordered, np.flatnonzero(np.diff(webs[ordered])) + 1):
        if len(web) > min(_ROWS, most):
            yield from np.array_split(web, -(-len(web) // most))
            continue
        small.append(web)
        if sum(map(len, small)) > _ROWS:
            yield np.concatenate(small)
            small = []
    if small:
        yield np.concatenate(small)


def _merge(comparison: Comparison, part: np.ndarray, webs: np.ndarray, settled: np.ndarray, bar: float) -> np.ndarray:
    """Return for each group of `part` the first of those that it ends up with."""
    grams = [_dense(own @ own.T) for own in (_narrow(matrix[part]) for matrix in comparison.matrices)]
    extent, every = comparison.extent.at(part), np.arange(len(part))
    labels, alive = every.copy(), np.ones(len(part), bool)

    def likeness(rows: np.ndarray) -> np.ndarray:
        table = comparison.measure([gram[rows] for gram in grams], [gram.diagonal() for gram in grams], extent, rows)
        return (table * (alive & (webs == webs[rows, None]) & ~(settled & settled[rows, None]))).astype(np.float32)

    table = np.concatenate([likeness(every[start : start + _ROWS]) for start in range(0, len(part), _ROWS)])
    best, value = table.argmax(axis=1), table.max(axis=1)
    while value[one := int(value.argmax())] >= np.float32(bar):
        one, other = sorted((one, int(best[one])))
        for gram in grams:
            gram[one] += gram[other]
            gram[:, one] += gram[:, other]
        for join, column in zip(JOIN, extent, strict=True):
            column[one] = join(column[one], column[other])
        labels[labels == other], alive[other], settled[one] = one, False, settled[one] | settled[other]
        table[other] = table[:, other] = value[other] = 0
        table[one] = table[:, one] = likeness(every[one : one + 1])[0]
        stale = np.flatnonzero(alive & ((best == one) | (best == other) | (every == one) | (table[one] > value)))
        best[stale] = table[stale].argmax(axis=1)
        value[stale] = table[stale, best[stale]]
    return labels
