from datetime import UTC, datetime

import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark import UsageError, build_timelines
from mtls_spark.engine.arrow import to_arrow
from mtls_spark.pipeline import api
from mtls_spark.pipeline.runtime import Runtime
from tests.duck import DuckEngine
from tests.nightly import MARCH, night, save, tables

pytestmark = pytest.mark.spark


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr(Runtime, "encoder", lambda _: WordEncoder())


def frame(spark, articles):
    def noon(article):
        return datetime.fromisoformat(article["published"]).replace(hour=12, tzinfo=UTC)

    rows = [(one["id"], one["title"], one["url"], one["source"], noon(one), one["text"], [0.5]) for one in articles]
    return spark.createDataFrame(rows, ["ID", "title", "url", "source", "Published", "Text", "unused"])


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


def test_wrong_arguments_are_refused_by_name(spark, tmp_path):
    with pytest.raises(UsageError, match="no column `text`, only body, published"):
        build_timelines(spark.sql("SELECT 'a' AS body, 1 AS published"), work_dir=tmp_path)
    with pytest.raises(UsageError, match="must be a Spark DataFrame"):
        build_timelines([], work_dir=tmp_path)
    with pytest.raises(UsageError, match="load_config"):
        build_timelines(frame(spark, MARCH[:1]), {"run.keep_runs": 1}, work_dir=tmp_path)
    assert not list(tmp_path.iterdir())
