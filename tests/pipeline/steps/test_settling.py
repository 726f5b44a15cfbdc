"""Nights of the real method on an invented crawl of twenty weeks."""

from dataclasses import replace

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.method.stories import parameters
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from tests.duck import DuckEngine

CRAWL = list(planted_crawl(200, 4, 140))
BEFORE = [one for one in CRAWL if one["published"] < "2024-05-01"]


def night(articles, cache=None):
    progress, config = Progress(), load_config(None, ["encoder.languages=all"])
    tables = build(DuckEngine(), cache or MemoryCache(), as_records(articles), config, WordEncoder(), progress)
    return {name: sorted(rows.to_pylist(), key=str) for name, rows in tables.items()}, progress.counts


def places(tables, before="9999"):
    rows = (row for row in tables["articles"] if str(row["published"]) < before)
    return {row["input_id"]: (row["timeline_id"], row["chapter_id"], row["story_similarity"]) for row in rows}


@pytest.fixture(scope="module")
def first():
    cache = MemoryCache()
    return night(BEFORE, cache)[0], cache


@pytest.fixture
def cache(first):
    copy = MemoryCache()
    copy.tables = {name: list(tables) for name, tables in first[1].tables.items()}
    return copy


def test_a_night_starts_from_a_checkpoint_leaves_history_alone_and_equals_one_run(first, cache):
    tonight, counts = night(CRAWL, cache)
    once, all_counts = night(CRAWL)
    assert tonight == once and len(once["timelines"]) == 4
    assert counts["blocks_linked"] <= 10 and all_counts["blocks_linked"] == 20
    assert places(tonight, "2024-03-15") == places(first[0], "2024-03-15")
    again, counts = night(CRAWL, cache)  # from the second checkpoint, which builds on the first
    assert again == once and counts["blocks_linked"] <= 7


def test_a_late_article_joins_its_story_without_reopening_history(first, cache):
    sister = BEFORE[10]
    late = next(one for one in planted_crawl(200, 4, 140, seed=1) if one["story"] == sister["story"])
    tonight, counts = night([*BEFORE, late | {"run_number": 2}], cache)
    found = places(tonight, "2024-03-15")
    assert found.pop(late["id"])[0] == found[sister["id"]][0] is not None
    assert found == places(first[0], "2024-03-15") and counts["blocks_linked"] <= 7


def test_a_change_in_settled_history_is_never_read_from_a_stale_checkpoint(cache):
    assert night(BEFORE[1:], cache)[0] == night(BEFORE[1:])[0]


def test_small_bounds_on_memory_settle_sooner_and_still_find_the_stories(monkeypatch):
    monkeypatch.setattr(parameters, "PARAMETERS", replace(parameters.PARAMETERS, most_unsettled=12, most_remembered=4))
    tables, _ = night(CRAWL)
    story = {one["id"]: one["story"] for one in CRAWL}
    assert len({(story[name], timeline) for name, (timeline, _, _) in places(tables).items()}) == 4


def test_chapters_entities_and_reasons_agree_with_the_articles():
    stray = {"id": "stray", "published": "2024-02-01", "text": "The council of Norbury met Ada Lunn on Thursday."}
    tables, _ = night([*BEFORE[:80], stray])
    used = tables["articles"]
    assert all((row["timeline_id"] is None) == (row["chapter_id"] is None) == bool(row["unplaced"]) for row in used)
    (alone,) = (row for row in used if row["unplaced"])
    assert (alone["input_id"], alone["unplaced"]) == ("stray", "too few reports")
    assert {row["entity"] for row in tables["entities"] if row["article_id"] == alone["article_id"]} == {
        "Norbury",
        "Ada Lunn",
    }
    for chapter in tables["chapters"]:
        own = [row for row in used if row["chapter_id"] == chapter["chapter_id"]]
        assert {row["timeline_id"] for row in own} == {chapter["timeline_id"]} and chapter["headline"]
        days = sorted(row["published"] for row in own)
        assert (chapter["n_articles"], chapter["first_date"], chapter["last_date"]) == (len(own), days[0], days[-1])
    assert sum(chapter["n_articles"] for chapter in tables["chapters"]) == 80
