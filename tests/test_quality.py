"""Floors for stories and timelines, on a slice of each kind of real crawl: `make test-quality`.

Each lies a little under what the slice scored when it was set. The whole crawls' figures are in docs/figures.md.
"""

import random

import pytest

from benchmarks.datasets import judge, mixtures, read_articles
from mtls_spark.config import Config
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import open_run
from tests.nightly import save

pytestmark = pytest.mark.quality
DESK = {"US politics", "Donald Trump", "Trump administration"}


def built(articles, tmp_path):
    run([str(save(tmp_path / "articles.jsonl", articles))], str(tmp_path / "out"), Config(), engine_name="duckdb")
    return tmp_path / "out"


def labels_of(shared, name):
    return {line["id"]: line for line in read_articles([shared / "data" / name / "labels.jsonl.gz"])}


def stories(shared, name, out):
    scorer = judge(shared, "score_discovery")
    return scorer.score_folder(out, scorer.read_labels(shared / "data" / name / "labels.jsonl.gz"))


def key_events(shared, name, out):
    return judge(shared, "score_events").score_events(out, shared / "data" / name / "key_events.jsonl.gz")


def test_a_daily_crawl(shared, tmp_path):
    articles = read_articles((shared / "data/daily/articles").glob("2025-03*"))
    out = built([one for one in articles if one["published"] < "2025-03-22"], tmp_path)
    found, events = stories(shared, "daily", out), key_events(shared, "daily", out)
    assert found["f1"] >= 0.74 and found["names"] >= 0.72
    assert events["entries"] >= 0.77 and events["chronology"] >= 0.82


def test_the_feeds_of_many_outlets(shared, tmp_path):
    articles = read_articles((shared / "data/feeds/articles").glob("2023-03*"))
    out = built([one for one in articles if one["published"] < "2023-03-07"], tmp_path)
    found, events = stories(shared, "feeds", out), key_events(shared, "feeds", out)
    assert found["f1"] >= 0.93 and found["names"] >= 0.62
    assert events["entries"] >= 0.83 and events["chronology"] >= 0.91


def test_one_desk_has_many_stories(shared, tmp_path):
    desk = {name for name, line in labels_of(shared, "daily").items() if DESK & {*line["tags"]}}
    out = built(
        [one for one in read_articles((shared / "data/daily/articles").glob("2025-0[34]*")) if one["id"] in desk],
        tmp_path,
    )
    assert stories(shared, "daily", out)["f1"] >= 0.6
    assert open_run(out).read("timelines")["kind"].to_pylist().count("story") >= 30


def test_incidents_that_are_much_alike(shared, tmp_path):
    out = built(read_articles((shared / "data/incidents").glob("articles*")), tmp_path)
    assert stories(shared, "incidents", out)["f1"] >= 0.88


def test_a_wire_that_is_mostly_notices(shared, tmp_path):
    lines = labels_of(shared, "wire")
    articles = read_articles((shared / "data/wire").glob("articles*"))
    out = built([one for one in articles if lines[one["id"]]["routine"] or lines[one["id"]]["stories"]], tmp_path)
    told = {row["timeline_id"] for row in open_run(out).read("timelines").to_pylist() if row["kind"] == "story"}
    notices = [row for row in open_run(out).read("articles").to_pylist() if lines[row["input_id"]]["routine"]]
    assert sum(row["timeline_id"] in told for row in notices) <= 0.05 * len(notices)
    assert stories(shared, "wire", out)["f1"] >= 0.88


@pytest.mark.parametrize(
    ("corpus", "name", "floors"), [("timeline17", "D13", (0.128, 0.49)), ("entities", "E3", (0.102, 0.31))]
)
def test_a_mixture_of_topics(shared, tmp_path, corpus, name, floors):
    (mixture,) = (one for one in mixtures(shared, corpus) if one.name == name)
    scorer, out = judge(shared), built(read_articles(mixture.files), tmp_path)
    found = scorer.score(
        scorer.read_system(out / "latest/entries"), list(map(scorer.read_text_timeline, mixture.references))
    )
    assert found["timelines"] == len(mixture.topics)
    assert found["matched"]["align_m1_r1"] >= floors[0] and found["matched"]["date_f1"] >= floors[1]


def test_thirty_articles_beside_a_large_topic_have_their_timeline(shared, tmp_path):
    large, other = (
        read_articles([shared / f"data/timeline17/articles/{name}.jsonl.gz"]) for name in ("libya", "egypt")
    )
    small = {one["id"]: one for one in random.Random(0).sample(other, 30)}
    found = judge(shared, "score_discovery").score_folder(
        built([*large, *small.values()], tmp_path),
        {one["id"]: ["small"] * (one["id"] in small) for one in large + other},
    )
    assert found["f1"] >= 0.6
