"""A long timeline is written in stretches, and a night writes only the last."""

from datetime import date, timedelta

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.method.entries import stretches
from mtls_spark.method.entries.stretches import WHOLE, cut_timeline, join_lines
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from tests.duck import DuckEngine
from tests.nightly import engine_cache

CRAWL = list(planted_crawl(200, 1, 250))
MONDAY = date(2024, 1, 1)


def run(articles, cache, engine=None):
    engine, progress = engine or DuckEngine(), Progress()
    config = load_config(None, ["encoder.languages=all", "clustering.block_size=60"])
    built = build(engine, cache, engine.table(as_records(articles)), config, WordEncoder(), progress)
    names = ("timelines", "entries", "chronology", "chapters")
    return {name: sorted(engine.collect(built[name]).to_pylist(), key=str) for name in names}, progress.counts


@pytest.fixture(scope="module")
def in_stretches():
    tables, counts = run(CRAWL, MemoryCache())
    assert counts["stretches_settled"] >= 2 and len(tables["timelines"]) == 1
    return tables


def test_a_stretch_settles_a_month_after_its_end_and_never_moves():
    def cut(days, least=10):
        return cut_timeline({MONDAY + timedelta(day): 1 for day in range(days)}, least)

    first, second, third, last = cut(270)
    assert (first.first, first.last.weekday(), last.last) == (date.min, 6, date.max)
    assert second.first - first.last == timedelta(1) and (second.last - first.last).days == 84
    assert sum(n for _, n in third.unread) == (third.first - MONDAY).days - 30
    after = (first.last - MONDAY).days + 1
    assert cut(after + 30) == cut(270, least=150) == [WHOLE] and cut(after + 31)[0] == first


def test_a_date_keeps_the_lines_of_its_first_stretch_and_those_that_are_pinned():
    def lines(*given):
        return [{"date": day, "text": name.lower(), "sentence_id": name} for day, name in given]

    earlier, later = lines((1, "a"), (3, "b")), lines((1, "recalls"), (2, "fills"), (3, "pinned"), (4, "B"), (5, "c"))
    joined = [(row["date"], row["position"], row["text"]) for row in join_lines([earlier, later], {"pinned"})]
    assert joined == [(1, 1, "a"), (2, 1, "fills"), (3, 1, "pinned"), (3, 2, "b"), (5, 1, "c")]


def test_stretches_make_nearly_the_timeline_that_is_written_whole(in_stretches, monkeypatch):
    monkeypatch.setattr(stretches, "_WINDOW", 1 << 20)
    whole, counts = run(CRAWL, MemoryCache())
    assert not counts["stretches_settled"] and whole["chapters"] == in_stretches["chapters"]
    ours, theirs = ({(row["date"], row["text"]): row for row in one["chronology"]} for one in (in_stretches, whole))
    assert ours.keys() == theirs.keys()
    # A stretch's first month looks back over less of the story, so a close call between two dates may change.
    assert max(abs(ours[line]["date_score"] - theirs[line]["date_score"]) for line in ours) < 0.01
    assert len({row["date"] for row in whole["entries"]} - {row["date"] for row in in_stretches["entries"]}) <= 1
    for name in ("n_articles", "n_sources", "n_dates", "first_date", "last_date", "latest_headline", "coherence"):
        assert in_stretches["timelines"][0][name] == whole["timelines"][0][name]


def test_a_night_writes_only_the_last_stretch_and_equals_one_run(in_stretches):
    cache = MemoryCache()
    run(CRAWL[:-1], cache)
    tables, counts = run(CRAWL, cache)
    assert (counts["stretches_settled"], counts["timelines_written"]) == (0, 1) and tables == in_stretches


@pytest.mark.spark
def test_spark_writes_the_same_stretches(in_stretches, spark, tmp_path):
    from mtls_spark.engine.spark import SparkEngine

    engine = SparkEngine(spark, str(tmp_path), 2)
    tables, _ = run(CRAWL, engine_cache(engine), engine)
    assert all(tables[name] == in_stretches[name] for name in ("entries", "chronology", "chapters"))
