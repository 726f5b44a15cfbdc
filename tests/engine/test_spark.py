"""The same tables from Spark however the work is divided, and from the tests' engine in memory."""

import random
import shutil
from datetime import date

import pyarrow as pa
import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.formats.record import DATED_BY_CRAWL
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.store.schemas import BUILT
from tests.duck import DuckEngine
from tests.nightly import engine_cache, night, note, save, tables, toy_build_on_any_engine, toy_night

pytestmark = pytest.mark.spark


def rows(engine, cache, articles, config):
    built = build(engine, cache, engine.table(as_records(articles)), config, WordEncoder(), Progress())
    collected = {
        name: engine.collect(frame).select(BUILT[name].names).cast(BUILT[name]) for name, frame in built.items()
    }
    return {name: sorted(table.to_pylist(), key=str) for name, table in collected.items()}


@pytest.mark.parametrize(("preset", "partitions"), [("default", 1), ("default", 7), ("paper", 2)])
def test_partitions_and_order_change_nothing(spark, tmp_path, preset, partitions):
    from mtls_spark.engine.spark import SparkEngine

    articles = list(planted_crawl(150, 3, 30, heavy_day=40))
    articles += [one | {"id": f"copy{n}", "url": f"https://wire.example/{n}"} for n, one in enumerate(articles[:5])]
    articles += [articles[6] | {"text": text, "run_number": 2} for text in ("Sign in.", articles[7]["text"] + " More.")]
    for one, lag, reason in (
        (articles[9], 0, None),
        (articles[10], 0, DATED_BY_CRAWL),
        (articles[100], 90, None),
        (articles[101], 0, DATED_BY_CRAWL),
    ):
        one |= {
            "fetched": (date.fromisoformat(str(one["published"])) - date(1970, 1, 1)).days * 86400 + lag * 86400,
            "reason": reason,
        }
    config = load_config(preset, ["encoder.languages=all", "clustering.block_size=60"])
    expected = rows(DuckEngine(), MemoryCache(), articles, config)
    random.Random(partitions).shuffle(articles)
    engine = SparkEngine(spark, str(tmp_path / "work [1]"), partitions)
    assert expected["entries"] and rows(engine, engine_cache(engine), articles, config) == expected


def test_records_come_and_go_as_they_do_in_memory(spark, tmp_path):
    from mtls_spark.engine.spark import SparkEngine

    builder = toy_build_on_any_engine
    nights = [
        [note("flood", 1, text=text, story=f"{text} Again."), note("vote", 2)] for text in ("One.", "Two.", "One.")
    ]
    crawls = [save(tmp_path / f"{number}.jsonl", articles) for number, articles in enumerate(nights)]
    toy_night(crawls[0], tmp_path / "memory")
    toy_night(crawls[1], tmp_path / "memory")
    shutil.copytree(tmp_path / "memory", tmp_path / "spark", symlinks=True)
    for name, engine in (("memory", DuckEngine()), ("spark", SparkEngine(spark, str(tmp_path / "work"), 1))):
        counts = night(crawls, tmp_path / name, "input.max_depth=9", engine=engine, builder=builder).summary
        assert counts["total_records"] == 4
        counts = night(crawls, tmp_path / name, "input.text_field=story", engine=engine, builder=builder).summary
        assert counts["counts"]["records_retired"] == 3
    assert tables(tmp_path / "spark", skip=("run", "texts")) == tables(tmp_path / "memory", skip=("run", "texts"))


def test_groups_get_every_task_though_a_window_has_gathered_them(spark, tmp_path):
    from mtls_spark.engine.spark import SparkEngine

    engine = SparkEngine(spark, str(tmp_path / "work"), int(spark.conf.get("spark.sql.shuffle.partitions")))
    rows = engine.keep(engine.table(pa.table({"k": range(100)})))
    numbered = engine.sql("SELECT k, row_number() OVER (PARTITION BY k ORDER BY k) AS n FROM {rows}", rows=rows)
    mapped = engine.map_groups(numbered, ["k"], ["n"], lambda group: group, pa.schema([("k", pa.int64())]))
    assert mapped.rdd.getNumPartitions() == engine.partitions
