"""Spark and DuckDB take turns on one folder, and each goes on from what the other stored."""

import pytest

from benchmarks.synthetic import planted_crawl
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.stories import linking
from tests.nightly import night, save, tables

pytestmark = [pytest.mark.spark, pytest.mark.oldest_spark, pytest.mark.slow]


def test_each_engine_goes_on_from_the_other_s_links_and_the_tables_are_those_of_one_engine(
    spark, tmp_path, monkeypatch
):
    # Twelve weeks, and then twice four. So few threads would all be linked in one task.
    monkeypatch.setattr(linking, "_BLOCKS_A_SPAN", 0.015)
    articles = list(planted_crawl(140, 3, 140))
    turns = [("duckdb", articles[:84]), ("spark", articles[84:112]), ("duckdb", articles[112:])]

    def take(crawl, output, engine_name):
        progress = Progress()
        night(crawl, output, "encoder.languages=all", engine=None, engine_name=engine_name, progress=progress)
        return {name: progress.counts[name] for name in ("story_periods_linked", "sentences_embedded")}, tables(output)

    linked = []
    for number, (engine_name, arrived) in enumerate(turns):
        crawl = save(tmp_path / f"{number}.jsonl", arrived)
        work, expected = take(crawl, tmp_path / "alone", "duckdb")
        assert expected["entries"]
        assert take(crawl, tmp_path / "turns", engine_name) == (work, expected)
        linked.append(work["story_periods_linked"])
    # A night without the links of the night before would link more periods than that one did.
    assert linked[0] > max(linked[1:]) >= min(linked) > 0
