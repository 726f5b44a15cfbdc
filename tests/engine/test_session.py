import pytest

from mtls_spark.engine.session import expected_cores

FOUR_BY_FOUR = {"spark.executor.instances": "4", "spark.executor.cores": "4"}
DYNAMIC = FOUR_BY_FOUR | {"spark.dynamicAllocation.enabled": "true"}
CAPPED = DYNAMIC | {"spark.dynamicAllocation.maxExecutors": "50"}


@pytest.mark.parametrize(
    ("conf", "megabytes", "cores"),
    [
        (FOUR_BY_FOUR, 1000, 16),
        (FOUR_BY_FOUR | {"spark.dynamicAllocation.maxExecutors": "50"}, 1000, 16),
        ({"spark.cores.max": "12"}, 1000, 12),
        (DYNAMIC, 1, 16),
        (DYNAMIC, 1000, 500),
        (CAPPED, 1000, 200),
        (CAPPED, 0, 200),
    ],
)
def test_only_a_cluster_that_can_grow_is_sized_by_the_data(conf, megabytes, cores):
    assert expected_cores(conf, megabytes << 20) == cores
