from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark import UsageError, build_timelines, open_run
from mtls_spark.engine.arrow import to_arrow
from mtls_spark.pipeline import api
from mtls_spark.pipeline.runtime import Runtime
from tests.duck import DuckEngine
from tests.nightly import MARCH, night, save, tables


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr(Runtime, "encoder", lambda _: WordEncoder())


def frame(spark, articles):
    def noon(article):
        return datetime.fromisoformat(article["published"]).replace(hour=12, tzinfo=UTC)

    rows = [(one["id"], one["title"], one["url"], one["source"], noon(one), one["text"], [0.5]) for one in articles]
    return spark.createDataFrame(rows, ["ID", "title", "url", "source", "Published", "Text", "unused"])


@pytest.mark.spark
def test_the_result_depends_on_the_frame_alone_and_the_session_stays_as_it_was(spark, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("A work folder may hold other things.")
    with monkeypatch.context() as patch:  # an earlier call on more articles, quickly
        records = api._records
        patch.setattr(Runtime, "engine", lambda *_: DuckEngine())
        patch.setattr(api, "_records", lambda rows, *rest: records(to_arrow(rows), *rest))
        build_timelines(frame(spark, MARCH), work_dir=tmp_path)

    conf = spark.sql("SET").collect()
    articles = [*MARCH[:20], MARCH[20] | {"text": None}]
    result = build_timelines(frame(spark, articles).repartition(7), work_dir=tmp_path)
    assert spark.sql("SET").collect() == conf
    night(save(tmp_path / "a.jsonl", articles), tmp_path / "files")
    same = {"ignore": ("file", "position"), "skip": ("run", "texts")}
    assert tables(result.folder, **same) == tables(tmp_path / "files", **same)
    assert result.entries.count() and result.texts.count() == 20
    assert result.run.first()["records_rejected"] == 1
    with pytest.raises(UsageError, match="made by build_timelines"):
        night(tmp_path / "a.jsonl", result.folder)


@pytest.mark.spark
def test_wrong_arguments_are_refused_by_name(spark, tmp_path):
    with pytest.raises(UsageError, match="no column `text`, only body, published"):
        build_timelines(spark.sql("SELECT 'a' AS body, 1 AS published"), work_dir=tmp_path)
    with pytest.raises(UsageError, match="load_config"):
        build_timelines(frame(spark, MARCH[:1]), {"run.keep_runs": 1}, work_dir=tmp_path)
    assert not list(tmp_path.iterdir())


def dated_by_index(rows):
    frame = pd.DataFrame(rows).assign(unused=[1, "a"] * 10 + [None])
    return frame.set_index(pd.to_datetime(frame.pop("published")).dt.tz_localize("Asia/Tokyo"))


@pytest.mark.parametrize("make", [pa.Table.from_pylist, pl.DataFrame, dated_by_index])
def test_a_table_in_memory_gives_what_its_file_gives_as_arrow(make, tmp_path, monkeypatch):
    monkeypatch.setattr(Runtime, "spark", lambda _: pytest.fail("It must need no Java."))
    monkeypatch.setattr(Runtime, "engine", lambda self, *_: self._engine or {"duckdb": DuckEngine()}[self.engine_name])
    articles = [*MARCH[:20], MARCH[20] | {"text": None}]
    result = build_timelines(make(articles), work_dir=tmp_path)
    night(save(tmp_path / "a.jsonl", articles), tmp_path / "files")
    same = {"ignore": ("file", "position"), "skip": ("run",)}
    assert tables(result.folder, **same) == tables(tmp_path / "files", **same)
    assert result.entries.num_rows and result.entries == open_run(result.folder).read("entries")
    assert result.texts.num_rows == 20


@pytest.mark.parametrize(
    ("articles", "message"),
    [
        ([], "must be a Spark, pandas, Polars or Arrow table"),
        (pa.table({"story": ["a"], "date": [1]}), "input.text_field to one of story, date"),
        (pd.DataFrame([["a", "b", 1]], columns=["text", "text", "date"]), "more than one column `text`"),
    ],
)
def test_a_wrong_table_is_refused_before_anything_is_written(tmp_path, articles, message):
    with pytest.raises(UsageError, match=message):
        build_timelines(articles, work_dir=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("table", "columns", "cause"), [("entry", None, "no table"), ("entries", ["day"], "no column")]
)
def test_a_misspelt_table_or_column_is_named(table, columns, cause):
    with pytest.raises(UsageError, match=cause):
        open_run(Path(__file__).parents[1] / "store/format-3").read(table, columns)
