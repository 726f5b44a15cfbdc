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


def pack_terms(weights: Mapping[int, float], most: int) -> bytes:
    """Keep the `most` heaviest terms, heaviest first."""
    packed = np.array(list(weights.items()), _TERM)
    return packed[np.lexsort((packed["term"], -packed["weight"]))[:most]].tobytes()


def heaviest_term(packed: bytes) -> int:
    return int(np.frombuffer(packed, _TERM)["term"][0]) if packed else 0


def unpack_terms(packed: Sequence[bytes]) -> sparse.csr_matrix:
    """Make a matrix with a row for each term vector."""
    flat = np.frombuffer(b"".join(packed), _TERM)
    ends = np.cumsum([0, *map(len, packed)]) // _TERM.itemsize
    return sparse.csr_matrix((flat["weight"].astype(np.float64), flat["term"].copy(), ends), (len(packed), TERMS))


def compact(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    """Drop the empty columns, whose number would set the cost of every product."""
    terms, columns = np.unique(matrix.indices, return_inverse=True)
    return sparse.csr_matrix((matrix.data, columns, matrix.indptr), (matrix.shape[0], max(len(terms), 1)))


def unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    norms = np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0]))
    data = (matrix.data / np.maximum(norms, 1e-12)[rows]).astype(np.result_type(matrix.dtype, np.float32))
    return sparse.csr_matrix((data, matrix.indices.copy(), matrix.indptr), matrix.shape)
