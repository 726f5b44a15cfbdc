"""The default settings and the real model on the shipped sample: these fail if quality collapses."""

import json
import re

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.quality import run_product
from mtls_spark import sample
from mtls_spark.config import load_config
from mtls_spark.evaluation.references import read_references, timelines_from_entries
from mtls_spark.evaluation.scoring import evaluate


@pytest.fixture(scope="module")
def run():
    records = as_records(map(json.loads, sample.articles_path().read_text(encoding="utf-8").splitlines()))
    cache = MemoryCache()
    return lambda *settings: run_product(records, load_config(None, settings), cache)


def test_the_sample_gives_its_four_stories_well(run):
    tables = run()
    scores = evaluate(timelines_from_entries(tables["entries"]), read_references(sample.reference_paths()))
    matched = {score.metric: score.f1 for score in scores if score.view == "matched" and score.timeline_id is None}
    assert tables["timelines"].num_rows == 4
    assert matched["date_f1"] > 0.75 and matched["align_m1_r1"] > 0.3
    assert set(tables["timelines"]["headline"].to_pylist()) <= set(tables["articles"]["title"].to_pylist())


def long_words(text):
    return {word[:5] for word in re.findall("[a-z]{5,}", text.lower())}


def test_entries_tell_what_the_references_tell_of_their_day_in_whole_sentences(run):
    """The oracle is the sample's reference timelines, which share no code with the choice of entries."""
    written = "\n".join(path.read_text(encoding="utf-8") for path in sample.reference_paths())
    told = {}
    for day, line in re.findall(r"(?m)^(\d{4}-\d\d-\d\d)\n(.+)", written):
        told.setdefault(day, set()).update(long_words(line))
    entries = run()["entries"].to_pylist()
    agreeing = [entry for entry in entries if len(long_words(entry["text"]) & told.get(str(entry["date"]), set())) >= 2]
    assert len(agreeing) >= 0.8 * len(entries) and len(agreeing) >= 20
    for entry in entries:
        assert re.fullmatch(r"[A-Z].{30,}[.”\"]", entry["text"])
        assert entry["text"].split()[0] not in ("He", "She", "It", "They", "But", "And", "This", "That", "We", "I")


def test_each_story_has_a_short_name_of_its_own_in_its_articles_words(run):
    tables = run()
    names = {row["timeline_id"]: row["name"] for row in tables["timelines"].to_pylist()}
    sentences = tables["sentences"].to_pylist()
    assert len(set(names.values())) == 4
    for story, name in names.items():
        own = {row["article_id"]: row["title"] for row in tables["articles"].to_pylist() if row["timeline_id"] == story}
        said = [*filter(None, own.values()), *(row["text"] for row in sentences if row["article_id"] in own)]
        assert 1 < len(name.split()) <= 5 and any(name.lower() in text.lower() for text in said)


def test_a_name_that_two_stories_share_gives_those_two(run):
    everything, found = run(), run(f"scope.query={sample.SHARED_NAME}")
    story = {row["article_id"]: row["timeline_id"] for row in everything["articles"].to_pylist()}
    stories = {row["timeline_id"] for row in found["timelines"].to_pylist() if row["kind"] == "story"}
    entries = [row for row in found["entries"].to_pylist() if row["timeline_id"] in stories]
    pairs = {(row["timeline_id"], story[row["article_id"]]) for row in entries}
    assert len(stories) == len(pairs) == len({story for _, story in pairs}) == 2
