"""Sentence vectors and term vectors, as bytes for tables and as matrices for the method."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from mtls_spark.text.terms import BUCKETS

# Similarities are whole numbers of this unit, since a sum of floats would depend on the order of the rows.
UNIT = 100_000
TERMS = 2 * BUCKETS  # the columns of a term vector: words, and then whole names
_TERM = np.dtype([("term", "<i4"), ("weight", "<f4")])


def pack_vectors(vectors: np.ndarray) -> list[bytes]:
    """Round each vector to int8: a quarter of the bytes, for an error near 0.001 in a cosine."""
    scale = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return [row.tobytes() for row in np.rint(vectors * scale).astype(np.int8)]


def unpack_vectors(packed: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1).astype(np.float32)


def cosines(vectors: np.ndarray) -> np.ndarray:
    """Compare all pairs. Unpacked vectors hold small integers, whose float32 sums are exact in any order."""
    products = vectors @ vectors.T
    inverse = 1 / np.sqrt(np.maximum(products.diagonal(), 1e-9))
    products *= inverse[:, None]
    products *= inverse
    return products


def paired_cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Compare each row of `a` with the same row of `b`."""
    norms = np.sqrt((a * a).sum(axis=1, dtype=np.float64) * (b * b).sum(axis=1, dtype=np.float64))
    return (a * b).sum(axis=1, dtype=np.float64) / np.maximum(norms, 1e-9)


def in_units(similarity: np.ndarray) -> np.ndarray:
    return np.rint(similarity * UNIT).astype(np.int64)


def pack_terms(terms: np.ndarray, weights: np.ndarray, most: int) -> bytes:
    """Keep the `most` heaviest terms, heaviest first."""
    order = np.lexsort((terms, -weights))[:most]
    packed = np.empty(len(order), _TERM)
    packed["term"], packed["weight"] = terms[order], weights[order]
    return packed.tobytes()


def pack_counts(counts: Mapping[int, float], most: int) -> bytes:
    return pack_terms(np.fromiter(counts, np.int32), np.fromiter(counts.values(), np.float32), most)


def term_at(packed: bytes, place: int) -> int:
    """Return the term at this place in the order of weight, or the last if there are fewer."""
    terms = np.frombuffer(packed, _TERM)["term"]
    return int(terms[min(place, len(terms) - 1)]) if len(terms) else 0


def unpack_terms(packed: Sequence[bytes]) -> sparse.csr_matrix:
    """Make a matrix with a row for each term vector."""
    flat = np.frombuffer(b"".join(packed), _TERM)
    ends = np.cumsum([0, *map(len, packed)]) // _TERM.itemsize
    return sparse.csr_matrix((flat["weight"].astype(np.float64), flat["term"].copy(), ends), (len(packed), TERMS))


def used_columns(matrix: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """The same as `np.unique(matrix.indices, return_inverse=True)`, whose indirect sort is twice as slow."""
    ordered = np.sort(matrix.indices.astype(np.int64) << 32 | np.arange(len(matrix.indices)))
    columns, places = ordered >> 32, ordered & 0xFFFFFFFF
    is_first = np.diff(columns, prepend=-1) > 0
    numbers = np.empty(len(ordered), np.int64)
    numbers[places] = np.cumsum(is_first) - 1
    return columns[is_first].astype(matrix.indices.dtype), numbers


def compact(matrix: sparse.csr_matrix) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Drop the empty columns, whose number would set the cost of every product. Return the terms of the others too."""
    terms, columns = used_columns(matrix)
    return sparse.csr_matrix((matrix.data, columns, matrix.indptr), (matrix.shape[0], max(len(terms), 1))), terms


def unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    norms = np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0]))
    data = (matrix.data / np.maximum(norms, 1e-12)[rows]).astype(np.result_type(matrix.dtype, np.float32))
    return sparse.csr_matrix((data, matrix.indices.copy(), matrix.indptr), matrix.shape)


def heaviest(matrix: sparse.csr_matrix, most: int) -> sparse.csr_matrix:
    """Keep the `most` largest values of each row. Of equal ones, those that are stored first."""
    lengths = np.diff(matrix.indptr)
    least = np.full(len(lengths), -np.inf)  # the last value that each row keeps
    ends, long = matrix.indptr.tolist(), np.flatnonzero(lengths > most).tolist()
    least[long] = [np.sort(matrix.data[ends[row] : ends[row + 1]])[-most] for row in long] if most else np.inf
    bars = np.repeat(least, lengths)
    kept, tied = matrix.data > bars, np.flatnonzero(matrix.data == bars)
    room = most - np.diff(np.searchsorted(np.flatnonzero(kept), matrix.indptr))
    firsts = np.searchsorted(tied, matrix.indptr)  # where each row's ties begin
    kept[tied[np.arange(len(tied)) < np.repeat(firsts[:-1] + room, np.diff(firsts))]] = True
    return _only(matrix, kept)


def names_and_words(matrix: sparse.csr_matrix) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Split term vectors into two that add up to them."""
    is_name = matrix.indices >= BUCKETS
    return _only(matrix, is_name), _only(matrix, ~is_name)


def _only(matrix: sparse.csr_matrix, kept: np.ndarray) -> sparse.csr_matrix:
    places = np.flatnonzero(kept)
    ends = np.searchsorted(places, matrix.indptr)
    only = sparse.csr_matrix((matrix.data[places], matrix.indices[places], ends), matrix.shape)
    only.sort_indices()  # or adding two of them would take a pass over every column
    return only
