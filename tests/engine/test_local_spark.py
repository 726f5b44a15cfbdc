"""On one machine, small frames stay with the driver, and large ones never reach it."""

import contextlib
import os
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mtls_spark.engine import local_spark
from mtls_spark.store.schemas import schema

pytestmark = pytest.mark.spark

NUMBERS = pa.table({"k": [n % 7 for n in range(3000)], "v": range(3000)})
PROCESS = schema("process:int")


@pytest.fixture
def engine(spark, tmp_path):
    return local_spark.LocalSparkEngine(spark, str(tmp_path / "work"), 2)


@contextlib.contextmanager
def counting_tasks(spark):
    """Give a list, and afterwards put in it the number of tasks of each job."""
    context, group, counts = spark.sparkContext, uuid.uuid4().hex, []
    context.setLocalProperty("spark.jobGroup.id", group)
    try:
        yield counts
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    tracker = context.statusTracker()
    for job in tracker.getJobIdsForGroup(group):
        counts.append(sum(tracker.getStageInfo(stage).numTasks for stage in tracker.getJobInfo(job).stageIds))


def runs_here(engine, frame, **options):
    found = engine.map(frame, lambda _: pa.table({"process": [os.getpid()]}), PROCESS, **options)
    return set(engine.collect(found)["process"].to_pylist()) == {os.getpid()}


def test_small_files_and_steps_need_no_job_and_a_query_needs_one_task(spark, engine, tmp_path):
    with counting_tasks(spark) as counts:
        engine.write(engine.table(NUMBERS), str(tmp_path / "numbers"))
        numbers = engine.read([str(tmp_path / "numbers")], NUMBERS.schema)
        assert runs_here(engine, numbers)
        totals = engine.sql("SELECT k, sum(v) AS total FROM {n} GROUP BY k", n=numbers)
        query = """SELECT /*+ BROADCAST(t) */ n.v, rank() OVER (PARTITION BY total ORDER BY v) AS place
                   FROM {n} n JOIN {t} t ON n.k = t.k"""
        assert engine.count(engine.keep(engine.sql(query, n=numbers, t=totals))) == 3000
    assert counts == [1]


def test_a_small_file_of_many_bytes_is_left_to_the_executors_until_a_query_narrows_it(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(local_spark, "SMALL_BYTES", 1 << 20)
    repeated = NUMBERS.append_column("text", pa.repeat("word " * 200, 3000))
    (tmp_path / "texts").mkdir()
    pq.write_table(repeated, tmp_path / "texts" / "part-0.parquet")
    texts = engine.read([str(tmp_path / "texts")], repeated.schema)
    assert not runs_here(engine, engine.keep(texts))
    query = "SELECT * FROM {texts} WHERE v IN (SELECT v FROM {wanted})"
    few = engine.keep(engine.sql(query, texts=texts, wanted=engine.table(NUMBERS[:5])))
    assert runs_here(engine, few) and engine.count(few) == 5


def test_heavy_steps_on_many_rows_and_tasks_go_to_the_executors(engine):
    assert runs_here(engine, engine.table(NUMBERS[:10]), spread_by="v")
    assert not runs_here(engine, engine.table(NUMBERS), spread_by="v")
    assert not runs_here(engine, engine.map_tasks(NUMBERS[:2], lambda tasks: tasks, NUMBERS.schema))


def test_a_large_file_has_row_groups_that_a_filter_on_its_key_can_skip(spark, engine, tmp_path):
    rows = spark.range(600_000, numPartitions=1).selectExpr("id AS key", "sha2(CAST(id AS STRING), 256) AS text")
    engine.write(rows, str(tmp_path / "large"))
    (file,) = (tmp_path / "large").glob("*.parquet")
    assert pq.read_metadata(file).num_row_groups > 1
    stored = engine.read([str(file.parent)], schema("key:int text"))
    chosen = engine.sql("SELECT key FROM {stored} WHERE key BETWEEN 5 AND 9 AND key IN (5, 9)", stored=stored)
    plan = engine._spread(chosen)._jdf.queryExecution().executedPlan().toString()
    assert "GreaterThanOrEqual(key,5)" in plan.partition("PushedFilters")[2]
    assert sorted(engine.collect(chosen)["key"].to_pylist()) == [5, 9]


def test_a_file_that_is_replaced_is_read_again(engine, tmp_path):
    for size in (3, 2):
        pq.write_table(NUMBERS[:size], tmp_path / "part-0.parquet")
        assert engine.count(engine.read([str(tmp_path)], NUMBERS.schema)) == size


def test_the_session_keeps_its_options_and_gains_no_views(spark, tmp_path):
    before = spark.sql("SET").collect(), spark.catalog.listTables()
    engine = local_spark.LocalSparkEngine(spark, str(tmp_path), 2)
    numbers = engine.table(NUMBERS)
    assert engine.count(engine.sql("SELECT DISTINCT k FROM {n}", n=numbers)) == 7
    assert (spark.sql("SET").collect(), spark.catalog.listTables()) == before
