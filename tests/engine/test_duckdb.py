"""What is particular to the engine on DuckDB: its limits, its workers, and its refusals."""

import os
import time
from functools import partial

import duckdb
import psutil
import pyarrow as pa
import pytest

from mtls_spark.engine import workers
from mtls_spark.engine.duckdb import DuckDBEngine
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.store.schemas import schema
from tests.nightly import APRIL, MARCH, night, save, tables

PIDS = schema("pid:int")


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setattr("mtls_spark.engine.duckdb.count_cores", lambda: 2)
    with DuckDBEngine(str(tmp_path / "work"), memory_mb=100) as started:
        yield started


def in_two_processes(engine, tmp_path, monkeypatch, action):
    """Map two rows. This process holds on to the first until a worker has taken the second, and done `action`."""

    def step(caller, flag, _):
        if os.getpid() != caller:
            flag.touch()
            action()
        deadline = time.monotonic() + 120
        while not flag.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return pa.table({"pid": [os.getpid()]})

    monkeypatch.setattr(workers, "_PATIENCE", 0)
    frame = engine.map(engine.table(pa.table({"n": [1, 2]})), partial(step, os.getpid(), tmp_path / "flag"), PIDS)
    return set(engine.collect(frame)["pid"].to_pylist())


def test_a_long_step_is_shared_with_a_worker_that_ends_with_the_engine(engine, tmp_path, monkeypatch):
    (worker,) = in_two_processes(engine, tmp_path, monkeypatch, lambda: print("noise")) - {os.getpid()}
    engine.close()
    assert not psutil.pid_exists(worker)


def test_a_short_step_starts_no_worker(engine, monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 120)
    frame = engine.map(engine.table(pa.table({"n": [1, 2]})), lambda _: pa.table({"pid": [os.getpid()]}), PIDS)
    assert engine.collect(frame)["pid"].to_pylist() == [os.getpid()] * 2
    assert not [child for child in psutil.Process().children() if "LokyProcess" in str(child.cmdline())]


def test_a_worker_s_error_keeps_its_class(engine, tmp_path, monkeypatch):
    def refuse():
        raise UsageError("No such field.")

    with pytest.raises(UsageError, match="No such field"):
        in_two_processes(engine, tmp_path, monkeypatch, refuse)


def test_a_worker_that_dies_fails_the_step(engine, tmp_path, monkeypatch):
    with pytest.raises(MtlsError, match="A worker process has died"):
        in_two_processes(engine, tmp_path, monkeypatch, lambda: os._exit(3))


def test_what_exceeds_the_limit_is_spilled_and_deleted_afterwards(engine, tmp_path):
    seeds = engine.table(pa.table({"n": range(200_000)}))
    wide = engine.keep(engine.sql("SELECT n, repeat(md5(CAST(n AS STRING)), 24) AS text FROM {seeds}", seeds=seeds))
    assert sum(file.stat().st_size for file in (tmp_path / "work").rglob("*") if file.is_file()) > 1 << 20
    sizes = engine.map(wide, lambda rows: pa.table({"n": [rows.num_rows]}), schema("n:int"))
    counts = engine.collect(sizes)["n"].to_pylist()
    assert sum(counts) == 200_000 and max(counts) <= 2048
    engine.close()
    assert not (tmp_path / "work").exists()


def test_a_query_that_cannot_spill_names_the_setting(engine):
    seeds = engine.table(pa.table({"n": range(200_000)}))
    with pytest.raises(MtlsError, match=r"Raise run\.memory_limit_mb"):
        engine.collect(engine.sql("SELECT collect_list(repeat(CAST(n AS STRING), 200)) FROM {seeds}", seeds=seeds))


@pytest.mark.parametrize("expression", ["hash(n)", "xxhash64(n)", "sha2('a', 384)", "sentences('a')", "n +"])
def test_sql_that_would_mean_something_else_fails(engine, expression):
    with pytest.raises((MtlsError, duckdb.Error)):
        engine.collect(engine.sql(f"SELECT {expression} FROM {{t}}", t=engine.table(pa.table({"n": [1]}))))


def test_nights_give_the_tables_of_the_engine_in_memory(tmp_path):
    for name, articles in (("march", MARCH), ("april", APRIL)):
        crawl = save(tmp_path / f"{name}.jsonl", articles)
        night(crawl, tmp_path / "memory")
        with DuckDBEngine(str(tmp_path / "work")) as engine:
            night(crawl, tmp_path / "duckdb", engine=engine)
    assert tables(tmp_path / "duckdb") == tables(tmp_path / "memory")
