import numpy as np
import pytest
from scipy import sparse

from mtls_spark.method.vectors import heaviest, used_columns


def small_counts(seed):
    """Rows with many ties, some short and one empty."""
    random = np.random.default_rng(seed)
    return random.integers(1, 4, (20, 12)) * (random.random((20, 12)) < np.linspace(0, 1, 20)[:, None])


@pytest.mark.parametrize("most", [0, 1, 5, 12])
def test_the_heaviest_are_kept_and_of_equal_ones_the_first(most):
    counts = small_counts(most)
    expected = counts.copy()
    np.put_along_axis(expected, np.argsort(-counts, kind="stable")[:, most:], 0, axis=1)
    assert (heaviest(sparse.csr_matrix(counts), most).toarray() == expected).all()


@pytest.mark.parametrize("rows", [1, 3, 20])
def test_used_columns_are_numbered_in_order(rows):
    matrix = sparse.csr_matrix(small_counts(0)[:rows])
    for ours, theirs in zip(used_columns(matrix), np.unique(matrix.indices, return_inverse=True), strict=True):
        assert ours.tolist() == theirs.tolist()
