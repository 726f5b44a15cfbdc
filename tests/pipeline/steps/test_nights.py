"""A night that builds on the last gives the tables of a run that keeps nothing, and leaves the past alone."""

import random
from datetime import date, timedelta

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.synthetic import planted_crawl
from mtls_spark.pipeline.publish import parts
from mtls_spark.pipeline.steps.build import build
from mtls_spark.store import upkeep
from mtls_spark.store.reader import open_run
from tests.nightly import night, rows, save, tables

FOOTER = " The council of Norbury approved the new harbour plan by a wide margin."
SETTINGS = ("encoder.languages=all", "clustering.block_size=40")


def from_nothing(engine, cache, *rest):
    return dict(build(engine, MemoryCache(), *rest))


def days_after(article, days):
    return str(date.fromisoformat(article["published"]) + timedelta(days))


def messy_nights(seed):
    """Two stories end early. Every night also brings trouble for what is stored."""
    rng = random.Random(seed)
    crawl = [one for one in planted_crawl(170, 5, 100, seed=seed) if one["story"] > "1" or one["published"] < "2024-02"]
    crawl[5]["text"] += f" {crawl[5]['text'].split()[0]} will open the new harbour bridge on 8 April 2024."
    late = [crawl.pop(rng.randrange(20)) for _ in range(3)]
    for one in rng.sample(crawl[-35:], 8):
        one["text"] += FOOTER
    stored, rest = crawl[:-20], crawl[-20:]
    yield stored
    for number in range(4):
        copied, corrected, recalled = rng.sample(stored, 3)
        tonight = rest[5 * number : 5 * number + 5]
        yield [
            *tonight,
            *late[number : number + 1],
            copied | {"url": f"https://wire.example/{number}", "published": days_after(copied, rng.choice([-2, 0, 3]))},
            corrected | {"text": corrected["text"].replace(" the ", " a ", 2), "published": days_after(corrected, 1)},
            recalled | {"url": f"https://ahead.example/{number}", "published": days_after(tonight[-1], 8)},
            {"url": f"https://undated.example/{number}", "text": "No date."},
        ]
        stored = stored + tonight


@pytest.mark.parametrize(("seed", "settings"), [(0, ()), (1, ("scope.window_days=80",))])
@pytest.mark.slow
def test_each_night_equals_a_run_without_caches(tmp_path, monkeypatch, seed, settings):
    monkeypatch.setattr(parts, "_ARTICLES_A_FILE", 12)
    monkeypatch.setattr(upkeep, "_MERGE_AT", 3)
    embedded, texts = 0, set()
    for number, articles in enumerate(messy_nights(seed)):
        file = save(tmp_path / f"{number}.jsonl", articles)
        embedded += night(file, tmp_path / "kept", *SETTINGS, *settings).summary["sentences_embedded"]
        texts |= {row["text"] for row in rows(tmp_path / "kept", "sentences")}
        night(file, tmp_path / "fresh", *SETTINGS, *settings, builder=from_nothing)
        kept, fresh = (tables(tmp_path / name, skip=("run", "evaluation", "texts")) for name in ("kept", "fresh"))
        assert kept["entries"] and kept == fresh, f"night {number}"
    assert embedded == len(texts)


def test_a_night_leaves_old_stories_and_old_files_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_ARTICLES_A_FILE", 12)
    crawl = [one for one in planted_crawl(200, 4, 140) if one["story"] > "1" or one["published"] < "2024-02-20"]
    first = night(save(tmp_path / "archive.jsonl", crawl[:-1]), tmp_path / "out", "encoder.languages=all")
    second = night(save(tmp_path / "night.jsonl", crawl[-1:]), tmp_path / "out", "encoder.languages=all")
    counts = second.summary["counts"]
    assert first.summary["counts"]["timelines_written"] == second.summary["total_timelines"] == 4
    assert (counts["articles_parsed"], counts["articles_read"]) == (1, 1) and counts["timelines_written"] <= 2
    for table in ("articles", "sentences", "mentions", "entities"):
        (folder,) = open_run(str(tmp_path / "out")).folders[table]
        links = [file.stat().st_nlink for file in (tmp_path / folder).iterdir()]
        assert links.count(2) > links.count(1) > 0, table
