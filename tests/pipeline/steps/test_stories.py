"""Nights of the real method on an invented crawl of twenty weeks."""

from unittest.mock import patch

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.pipeline.steps.stories import candidates, linking
from tests.duck import DuckEngine

CRAWL = list(planted_crawl(200, 4, 140))
pytestmark = pytest.mark.usefixtures("short_spans")
BEFORE = [one for one in CRAWL if one["published"] < "2024-05-01"]


def night(articles, cache=None, block_size=2000):
    progress, config = Progress(), load_config(None, ["encoder.languages=all", f"clustering.block_size={block_size}"])
    tables = build(DuckEngine(), cache or MemoryCache(), as_records(articles), config, WordEncoder(), progress)
    return {name: sorted(rows.to_pylist(), key=str) for name, rows in tables.items()}, progress.counts


def places(tables, before="9999"):
    rows = (row for row in tables["articles"] if str(row["published"]) < before)
    return {row["input_id"]: (row["timeline_id"], row["chapter_id"], row["story_similarity"]) for row in rows}


@pytest.fixture(scope="module")
def short_spans():
    """So few threads would all be linked in one task."""
    with patch.object(linking, "_BLOCKS_A_SPAN", 0.015):
        yield


@pytest.fixture(scope="module")
def first(short_spans):
    cache = MemoryCache()
    return night(BEFORE, cache)[0], cache


@pytest.fixture
def cache(first):
    copy = MemoryCache()
    copy.tables = {name: list(tables) for name, tables in first[1].tables.items()}
    return copy


def test_a_night_links_only_its_last_periods_leaves_history_alone_and_equals_one_run(first, cache):
    tonight, counts = night(CRAWL, cache)
    once, all_counts = night(CRAWL)
    assert tonight == once and len(once["timelines"]) == 4
    assert counts["story_periods_linked"] < all_counts["story_periods_linked"] == 11
    assert places(tonight, "2024-03-15") == places(first[0], "2024-03-15")
    again, counts = night(CRAWL, cache)
    assert again == once and not counts["story_periods_linked"]


def test_a_late_article_joins_its_story_without_reopening_history(first, cache):
    sister = BEFORE[10]
    late = next(one for one in planted_crawl(200, 4, 140, seed=1) if one["story"] == sister["story"])
    tonight, counts = night([*BEFORE, late | {"run_number": 2}], cache)
    found = places(tonight, "2024-03-15")
    assert found.pop(late["id"])[0] == found[sister["id"]][0] is not None
    assert found == places(first[0], "2024-03-15") and counts["story_periods_linked"] <= 5


def test_a_change_in_settled_history_is_never_read_from_a_stale_cache(cache):
    assert night(BEFORE[1:], cache)[0] == night(BEFORE[1:])[0]


def test_a_period_that_no_task_can_hold_is_shared_out_and_no_story_is_forgotten(monkeypatch):
    monkeypatch.setattr(candidates, "_BLOCKS_A_TASK", 1)
    monkeypatch.setattr(linking, "_BLOCKS_A_SPAN", 1)
    tables, _ = night(CRAWL[:60], block_size=8)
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
