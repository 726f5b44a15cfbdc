"""Each operation of the seam means the same on every engine."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mtls_spark.engine.duckdb import DuckDBEngine
from mtls_spark.engine.seam import collect_all, parquet_files
from mtls_spark.store.schemas import schema
from tests.duck import DuckEngine

pytestmark = pytest.mark.oldest_spark

NUMBERS = pa.table({"k": [n % 7 for n in range(3000)], "v": [None, *range(2999, 0, -1)]})
TYPES = schema("text day:date n:int x:float flag:bool blob:bytes many:int[]")
ROW = dict(zip(TYPES.names, ["it's {a} ü", date(1500, 2, 3), 1 << 60, 0.1, True, b"\0\xff", [1, 2]], strict=True))


@pytest.fixture(params=["memory", "duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request, tmp_path):
    if request.param == "spark":
        from mtls_spark.engine.spark import SparkEngine

        yield SparkEngine(request.getfixturevalue("spark"), str(tmp_path / "work"), 2)
    elif request.param == "duckdb":
        with DuckDBEngine(str(tmp_path / "work"), 2) as started:
            yield started
    else:
        yield DuckEngine()


def rows(engine, frame):
    return sorted(engine.collect(frame).to_pylist(), key=str)


def test_every_type_survives_a_folder_with_an_awkward_name(engine, tmp_path):
    given = [ROW, dict.fromkeys(ROW)]
    folder = str(tmp_path / "it's [1] {a,b}* c\\d" / "n=5")
    engine.write(engine.keep(engine.table(pa.Table.from_pylist(given, TYPES))), folder)
    assert rows(engine, engine.read([folder], TYPES)) == sorted(given, key=str)
    assert engine.count(engine.read([folder], TYPES)) == 2


def test_a_column_that_older_files_lack_is_null(engine, tmp_path):
    for name, table in {"old": pa.table({"a": ["x"]}), "new": pa.table({"b": [1], "a": ["y"]})}.items():
        (tmp_path / name).mkdir()
        pq.write_table(table, tmp_path / name / "part-0.parquet")
    frame = engine.read([str(tmp_path / "old"), str(tmp_path / "new")], schema("a b:int c"))
    assert rows(engine, frame) == [{"a": "x", "b": None, "c": None}, {"a": "y", "b": 1, "c": None}]


def test_an_empty_frame_keeps_its_columns_and_calls_no_step(engine, tmp_path):
    empty = engine.keep(engine.read([], TYPES))
    engine.write(empty, str(tmp_path / "empty"))
    assert pq.read_table(tmp_path / "empty").column_names == engine.collect(empty).column_names == TYPES.names
    assert engine.count(engine.map(empty, lambda _: 1 / 0, TYPES)) == 0
    assert engine.count(engine.map_groups(empty, ["n"], [], lambda _: 1 / 0, TYPES)) == 0


def test_each_part_is_a_folder_of_its_rows_without_the_column(engine, tmp_path):
    folder = tmp_path / "it's [1]"
    engine.write_parts(engine.table(NUMBERS), str(folder), "k")
    assert sorted(path.name for path in folder.glob("k=*")) == [f"k={k}" for k in range(7)]
    for k in range(7):
        (file,) = parquet_files([str(folder / f"k={k}")])
        assert pq.read_schema(file).names == ["v"]
        expected = [{"v": row["v"]} for row in NUMBERS.to_pylist() if row["k"] == k]
        assert rows(engine, engine.read([str(file.parent)], schema("v:int"))) == sorted(expected, key=str)
    engine.write_parts(engine.table(NUMBERS[:0]), str(tmp_path / "none"), "k")
    assert not list((tmp_path / "none").glob("k=*"))


def test_rows_are_sorted_from_the_first_file_to_the_last(engine, tmp_path):
    numbers = pa.table({"k": np.arange(300_000) * 7919 % 1009, "v": -np.arange(300_000)})  # several row groups
    engine.write(engine.table(numbers), str(tmp_path / "sorted"), order=["k", "v"])
    written = pa.concat_tables(map(pq.read_table, parquet_files([str(tmp_path / "sorted")])))
    assert written.to_pydict() == numbers.sort_by([("k", "ascending"), ("v", "ascending")]).to_pydict()


def test_frames_are_collected_together_and_a_small_table_comes_straight_back(engine):
    given = engine.table(NUMBERS)
    counts = [engine.sql(f"SELECT count(*) AS n FROM {{given}} WHERE k < {k}", given=given) for k in range(6)]
    back, *counted = collect_all(engine, [given, *counts])
    assert back is NUMBERS and engine.count(given) == 3000
    assert [table["n"][0].as_py() for table in counted] == [sum(n % 7 < k for n in range(3000)) for k in range(6)]


def test_groups_are_whole_and_sorted_with_nulls_first(engine):
    def listed(group):
        return pa.table({"values": [group["v"].to_pylist()], "k": group["k"][:1]})

    found = rows(engine, engine.map_groups(engine.table(NUMBERS), ["k"], ["v"], listed, schema("k:int values:int[]")))
    expected = [[row["v"] for row in NUMBERS.to_pylist() if row["k"] == k] for k in range(7)]
    assert [row["values"] for row in found] == [sorted(values, key=lambda v: v or 0) for values in expected]


def test_each_task_is_run_once(engine):
    def spelled_out(tasks):
        return pa.table({"n": [n for last in tasks["last"].to_pylist() for n in range(last)]})

    found = engine.map_tasks(pa.table({"last": [1, 3]}), spelled_out, schema("n:int"))
    assert [row["n"] for row in rows(engine, found)] == [0, 0, 1, 2]


def test_queries_nest_with_their_own_names_comments_and_order(engine):
    few = engine.sql(
        "WITH own AS (SELECT * FROM {n} WHERE v <= 3) SELECT v, '{{}}' AS x FROM own", n=engine.table(NUMBERS)
    )
    query = """WITH own AS (SELECT a.v * b.v AS v, a.x FROM {a} a JOIN {b} b ON a.v = b.v)
               SELECT * FROM own ORDER BY v DESC -- squares"""
    assert engine.collect(engine.sql(query, a=few, b=few)).to_pydict() == {"v": [9, 4, 1], "x": ["{}"] * 3}


def test_sums_are_integers_and_hints_change_nothing(engine):
    query = "SELECT /*+ BROADCAST(b) */ sum({a}.v) AS total FROM {a} LEFT SEMI JOIN {b} b ON {a}.k = b.k"
    total = engine.collect(engine.sql(query, a=engine.table(NUMBERS), b=engine.table(pa.table({"k": [1]}))))
    assert total["total"].type == pa.int64() and total["total"][0].as_py() == sum(range(2999, 0, -7))


def test_collecting_nothing_but_nulls_gives_an_empty_list(engine):
    rows = engine.table(pa.table({"source": pa.nulls(2, pa.string())}))
    query = "SELECT size(collect_set(source)) AS a, size(collect_list(source)) AS b FROM {rows}"
    assert engine.collect(engine.sql(query, rows=rows)).to_pylist() == [{"a": 0, "b": 0}]


def test_the_hash_behind_cache_keys_is_spark_s(engine):
    texts = engine.table(pa.table({"text": [None, "", "Spark", "ü" * 40]}))
    found = engine.collect(engine.sql("SELECT xxhash64(text) AS h FROM {texts} ORDER BY text", texts=texts))
    assert found["h"].to_pylist() == [42, -7444071767201028348, -4294468057691064905, -7293016135497780812]
