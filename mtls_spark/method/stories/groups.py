"""Groups of articles, held as sums, so that a chapter or a story needs none of its articles again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import TERMS, sum_rows

GISTS = 1 << 16  # columns


class Extent(NamedTuple):
    """How much of a crawl each group covers, and when. Days count from any fixed one."""

    size: np.ndarray  # articles
    days: np.ndarray  # the sum of their days of publication
    first: np.ndarray
    last: np.ndarray
    prominence: np.ndarray  # the sum, over its articles, of the share of their block that their chapter took

    def at(self, index: object) -> "Extent":
        return Extent(*(column[index] for column in self))  # type: ignore[call-overload]


JOIN: tuple[np.ufunc, ...] = (np.add, np.add, np.minimum, np.maximum, np.add)  # for each column of an Extent


@dataclass(frozen=True)
class Groups:
    """`ids` (n,) names each group after its first article. `profiles` (n, TERMS) are sums of term vectors.

    `gists` (n, GISTS) are sums too, and empty in a crawl of one language: see `languages`.
    """

    ids: np.ndarray
    profiles: sparse.csr_matrix
    extent: Extent
    gists: sparse.csr_matrix

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: np.ndarray) -> "Groups":
        return Groups(self.ids[index], self.profiles[index], self.extent.at(index), self.gists[index])

    def __add__(self, other: "Groups") -> "Groups":
        extent = Extent(*map(np.concatenate, zip(self.extent, other.extent, strict=True)))
        profiles = sparse.vstack([self.profiles, other.profiles], "csr")
        gists = sparse.vstack([self.gists, other.gists], "csr")
        return Groups(np.concatenate([self.ids, other.ids]), profiles, extent, gists)

    def joined(self, labels: np.ndarray) -> "Groups":
        """Add up the groups that share a label. Labels run from 0 without gaps."""
        if not len(self):
            return self
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        extent = Extent(*(join.reduceat(own[order], starts) for join, own in zip(JOIN, self.extent, strict=True)))
        gists = sum_rows(self.gists, labels) if self.gists.nnz else no_gists(len(starts))
        return Groups(self.ids[order[starts]], sum_rows(self.profiles, labels), extent, gists)


def no_groups() -> Groups:
    profiles = sparse.csr_matrix((0, TERMS), dtype=np.float32)
    return Groups(np.zeros(0, str), profiles, Extent(*np.zeros((5, 0))), no_gists(0))


def no_gists(n: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((n, GISTS), dtype=np.float32)


def in_order(labels: np.ndarray) -> np.ndarray:
    """Renumber labels from 0, in the order in which they first appear."""
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[labels]


def silence(a: Extent, b: Extent) -> np.ndarray:
    """The days between the end of one group and the start of the other, or 0 if they overlap."""
    return np.maximum(0, np.maximum(a.first - b.last, b.first - a.last))
