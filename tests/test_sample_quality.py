"""The default settings and the real model on the shipped sample: these fail if quality collapses."""

import json

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.quality import run_product
from mtls_spark import sample
from mtls_spark.config import load_config
from mtls_spark.evaluation.references import read_references, timelines_from_entries
from mtls_spark.evaluation.scoring import evaluate
from mtls_spark.text.standalone import flaws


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
    assert not any(map(flaws, tables["entries"]["text"].to_pylist()))
    assert set(tables["timelines"]["headline"].to_pylist()) <= set(tables["articles"]["title"].to_pylist())


def test_a_name_that_two_stories_share_gives_those_two(run):
    everything, found = run(), run(f"scope.query={sample.SHARED_NAME}")
    story = {row["article_id"]: row["timeline_id"] for row in everything["articles"].to_pylist()}
    pairs = {(row["timeline_id"], story[row["article_id"]]) for row in found["entries"].to_pylist()}
    assert found["timelines"].num_rows == len(pairs) == len({story for _, story in pairs}) == 2
