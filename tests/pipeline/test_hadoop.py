"""A scheme other than `file`: a viewfs mount, under which no local path works."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

from mtls_spark.config import Config
from mtls_spark.engine.spark import SparkEngine
from mtls_spark.pipeline.forget.request import preview, request
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store import integrity
from mtls_spark.store.folder import Folder
from mtls_spark.store.reader import open_run
from mtls_spark.store.scrub import scrub
from tests.nightly import MARCH, everything_in, night, rows, save, tables

pytestmark = pytest.mark.spark
MOUNT = "viewfs://nightly/mount"


@pytest.fixture(scope="module")
def disk(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewfs")
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.nightly.link./mount", folder.as_uri())
    return folder


@pytest.fixture(scope="module")
def second_night(disk):
    """The first night is made on the disk itself, and the second by Spark through the mount."""
    night(save(disk / "first.jsonl", MARCH[:10]), disk / "out")
    save(disk / "in/a b [1].jsonl", MARCH[8:16])
    save(disk / "in/deep/_hidden.jsonl", [*MARCH[16:20], "not JSON", "not JSON"])
    save(disk / "in/_SUCCESS", [])
    return night(f"{MOUNT}/i*", f"{MOUNT}/out", "run.catalog_database=nightly", engine=None)


def test_a_night_on_another_scheme_gives_the_tables_of_a_local_one(spark, disk, second_night, tmp_path):
    assert (second_night.summary["files_read"], second_night.summary["records_repeated"]) == (2, 2)
    for crawl in ("first.jsonl", "in"):
        night(disk / crawl, tmp_path / "local")
    assert tables(f"{MOUNT}/out") == tables(tmp_path / "local")
    assert spark.table("nightly.entries").count() == second_night.summary["total_entries"] > 0
    spark.sql("DROP DATABASE nightly CASCADE")
    assert night(f"{MOUNT}/in", f"{MOUNT}/out", engine=None).unchanged


@pytest.mark.skipif(pyspark.__version__ < "4", reason="the recipe uses variables, which came with Spark 4")
def test_the_documented_recipe_works_in_spark_sql(spark, second_night):
    page = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    recipe = re.search(r"```sql\n(-- Spark SQL.*?);\n```", page, re.DOTALL)[1]
    for statement in recipe.replace("/data/timelines", f"{MOUNT}/out").split(";"):
        spark.sql(statement)
    joined = spark.sql("SELECT * FROM entries JOIN texts USING (article_id)")
    assert joined.count() == second_night.summary["total_entries"]


def test_an_article_is_found_and_scrubbed_from_the_runs(spark, disk, second_night):
    entry = rows(f"{MOUNT}/out", "entries", 1)[0]
    matches = [row["article_id"] for row in preview(f"{MOUNT}/out", request(urls=[entry["url"]]), Config()).records]
    assert entry["article_id"] in matches
    scrub(open_run(f"{MOUNT}/out"), matches, [])
    assert entry["url"] not in everything_in(disk / "out/runs")
    assert spark.read.parquet(*second_night.run.folders["articles"]).where("status = 'forgotten'").count()


@pytest.mark.parametrize("remote", [False, True])
def test_tasks_take_the_checksums_of_a_large_segment(spark, disk, second_night, monkeypatch, remote):
    monkeypatch.setattr(integrity, "_WORTH_TASKS", 1)
    folder = Runtime(Config(), spark=spark).at_work_on(Folder.at(f"{MOUNT}/out" if remote else str(disk / "out")))
    segment = max(open_run(folder.root).commit.segments, key=lambda one: one.size)
    wrong = replace(segment, files=(replace(segment.files[0], crc32="0"), *segment.files[1:]))
    with monkeypatch.context() as patch:
        patch.setattr(integrity, "ThreadPoolExecutor", None)  # the driver's way
        assert not integrity.find_damage(folder, segment)
        assert ["checksum differs" in str(one) for one in integrity.find_damage(folder, wrong)] == [True]


@pytest.mark.parametrize("least", [0, 9])
def test_a_sorted_table_is_written_and_counted_even_if_it_is_empty(spark, disk, least):
    engine, numbers = SparkEngine(spark, f"{MOUNT}/work", 2), pa.table({"n": [2, 3, 1]})
    query = f"SELECT DISTINCT n FROM {{numbers}} WHERE n > {least}"
    engine.write(engine.sql(query, numbers=engine.table(numbers)), f"{MOUNT}/sorted{least}", order=["n"])
    assert pq.read_table(disk / f"sorted{least}")["n"].to_pylist() == [n for n in (1, 2, 3) if n > least]


def test_a_commit_is_created_only_once(disk):
    folder = Folder.at(f"{MOUNT}/once")
    folder.write_json("commits/1.json", "first", exclusive=True)
    with pytest.raises(FileExistsError):
        folder.write_json("commits/1.json", "second", exclusive=True)
    assert folder.read_json("commits/1.json") == "first" and folder.names("commits") == ["1.json"]
