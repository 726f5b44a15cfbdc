"""The same tables from Spark however the work is divided, and from the tests' engine in memory."""

import random

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.store.schemas import BUILT
from tests.duck import DuckEngine
from tests.nightly import engine_cache

pytestmark = pytest.mark.spark


def rows(engine, cache, articles, config):
    tables = build(engine, cache, engine.table(as_records(articles)), config, WordEncoder(), Progress())
    collected = {
        name: engine.collect(frame).select(BUILT[name].names).cast(BUILT[name]) for name, frame in tables.items()
    }
    return {name: sorted(table.to_pylist(), key=str) for name, table in collected.items()}


@pytest.mark.parametrize(("preset", "partitions"), [("default", 1), ("default", 7), ("paper", 2)])
def test_partitions_and_order_change_nothing(spark, tmp_path, preset, partitions):
    from mtls_spark.engine.spark import SparkEngine

    articles = list(planted_crawl(150, 3, 30, heavy_day=40))
    articles += [one | {"id": f"copy{n}", "url": f"https://wire.example/{n}"} for n, one in enumerate(articles[:5])]
    config = load_config(preset, ["encoder.languages=all", "clustering.block_size=60"])
    expected = rows(DuckEngine(), MemoryCache(), articles, config)
    random.Random(partitions).shuffle(articles)
    engine = SparkEngine(spark, str(tmp_path / "work [1]"), partitions)
    assert expected["entries"] and rows(engine, engine_cache(engine), articles, config) == expected
