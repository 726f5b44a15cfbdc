import gzip

import pytest

from benchmarks.inputs.spellings import json_lines, workbook
from mtls_spark.errors import UsageError
from mtls_spark.evaluation.labels import read_labels, score_stories
from tests.commands import article, mtls
from tests.nightly import rows, save


def test_the_scores_by_hand():
    """The flood's eight articles lie in two stories under one topic, with two others. The fire is missed."""
    placed = ["a"] * 5 + ["b"] * 5 + [None] * 8 + ["a"]
    articles = [{"input_id": str(n), "article_id": "", "url": "", "timeline_id": one} for n, one in enumerate(placed)]
    timelines = [{"timeline_id": one, "name": "", "parent_id": "topic"} for one in "ab"]
    timelines.append({"timeline_id": "topic", "name": "The Elm floods of 2024"})
    labels = {str(n): ["Flood"] if n < 8 else ["Small"] if n < 10 else ["Fire"] for n in range(18)}
    scores = score_stories(articles, timelines, labels)
    assert {(s.metric, s.reference, s.timeline_id): (s.precision, s.recall, s.f1) for s in scores} == {
        ("story_f1", None, None): (0.4, 0.5, 8 / 18),
        ("story_f1", "Flood", "topic"): (0.8, 1, 16 / 18),
        ("story_f1", "Fire", None): (0, 0, 0),
        ("found", None, None): (0.5, 0.5, 0.5),
        ("names", None, None): (0.5, 1, 2 / 3),
        ("names", "Flood", "topic"): (0.5, 1, 2 / 3),
    }


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(json_lines([{"id": 1, "stories": ["Café", "Fire"]}, {"id": "2", "stories": []}])),
        b"id,story\n1,Caf\xc3\xa9\n1,Fire\n2,\n",
        "Our tags\r\nStory;ID\r\nCafé;1\r\nFire;1\r\n;2\r\n".encode("utf-16"),
        "id,tags\n1,\"['Café', 'Fire']\"\n2,[]\n".encode(),
        workbook(Tags=[["id", "story"], [1, "Café"], [1, "Fire"], [2]]),
    ],
    ids=["gzip", "csv", "utf-16", "lists", "xlsx"],  # two of the files hold the time
)
def test_labels_in_any_format(tmp_path, data):
    (tmp_path / "labels").write_bytes(data)
    assert read_labels(tmp_path / "labels") == {"1": ["Café", "Fire"], "2": []}


@pytest.mark.parametrize("data", ["id,topic\n1,Fire\n", "1,Fire\n2,Fire\n", "id,story\n,Fire\n"])
def test_labels_without_an_id_and_a_story_are_refused(tmp_path, data):
    (tmp_path / "labels.csv").write_text(data)
    with pytest.raises(UsageError, match="id and story"):
        read_labels(tmp_path / "labels.csv")


def test_the_command_stores_its_scores_beside_those_against_references(tmp_path):
    articles, out = [article(n, id=n) for n in range(8)], tmp_path / "out"
    reference = save(tmp_path / "flood.txt", ["2024-03-05", articles[0]["text"]])
    mtls("run", save(tmp_path / "a.jsonl", articles), "--output", out, "--reference", reference)
    before = len(rows(out, "evaluation"))
    labels = save(tmp_path / "labels.csv", ["url,story", *(f"{one['url']},Flood" for one in articles)])
    for _ in range(2):
        assert mtls("evaluate", out, "--labels", labels).printed.split()[2:4] == ["story_f1", "1.000"]
    assert len(rows(out, "evaluation")) == before + 5
    assert "holds 0 of the 1" in mtls("evaluate", out, "--labels", save(labels, ["id,story", "x,y"]), code=2).printed
