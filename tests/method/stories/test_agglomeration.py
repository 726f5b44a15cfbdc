import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

from mtls_spark.method.stories.agglomeration import connected


@pytest.mark.parametrize("links", [0, 30, 100, 150, 1000])
def test_webs_are_the_connected_components_in_order(links):
    ends = np.random.default_rng(links).integers(0, 200, (2, links))
    graph = sparse.csr_matrix((np.ones(links), tuple(ends)), (200, 200))
    webs = np.unique(connected(200, ends), return_inverse=True)[1]
    assert webs.tolist() == csgraph.connected_components(graph, directed=False)[1].tolist()
