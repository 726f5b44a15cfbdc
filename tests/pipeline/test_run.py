"""Nights of the real method, without a JVM."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark.errors import UsageError
from tests.nightly import APRIL, MARCH, SAMPLE, night, note, rows, save, tables, toy_night

HISTORY = ("run", "evaluation", "changes", "timeline_ids")


def content(output, skip=HISTORY):
    return tables(output, ignore=("timeline_id", "file"), skip=skip)


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    place = tmp_path_factory.mktemp("nights")
    night(save(place / "in/march.jsonl", MARCH), place / "out")
    night(save(place / "in/april.jsonl", APRIL), place / "out")
    return place


@pytest.fixture
def out(two_nights, tmp_path):
    return shutil.copytree(two_nights / "out", tmp_path / "out", symlinks=True)


def test_two_nights_end_as_one_run_does_and_embed_nothing_twice(out, tmp_path):
    once = night(save(tmp_path / "all.jsonl", SAMPLE[::-1]), tmp_path / "once").summary
    assert content(out) == content(tmp_path / "once") and once["total_entries"]
    assert 0 < rows(out, "run")[0]["sentences_embedded"] < once["sentences_embedded"]


def test_the_changes_lead_from_last_nights_entries_and_every_id_resolves(out):
    def slots(run):
        return {(row["timeline_id"], row["date"], row["position"]): row["text"] for row in rows(out, "entries", run)}

    applied = slots(1)
    for change in rows(out, "changes"):
        if change["date"]:
            applied[change["timeline_id"], change["date"], change["position"]] = change["new_text"]
    assert {slot: text for slot, text in applied.items() if text} == slots(2) != slots(1)
    current = {row["timeline_id"]: row["current_id"] for row in rows(out, "timeline_ids")}
    tonight = {row["timeline_id"] for row in rows(out, "timelines")}
    assert {current[row["timeline_id"]] for row in rows(out, "timelines", 1)} <= tonight
    for table in ("entries", "developments", "events", "articles"):
        assert {row["timeline_id"] for row in rows(out, table)} <= {*tonight, None}


def test_a_new_story_adds_one_id_and_leaves_the_others(tmp_path):
    toy_night(save(tmp_path / "1.jsonl", [note(story, 1) for story in ("flood", "vote")]), tmp_path / "out")
    more = [*(note("flood", number) for number in range(2, 9)), note("strike", 1)]
    toy_night(save(tmp_path / "2.jsonl", more), tmp_path / "out")
    before, after = ({row["timeline_id"] for row in rows(tmp_path / "out", "timelines", run)} for run in (1, 2))
    stories = [row for row in rows(tmp_path / "out", "changes") if not row["date"]]
    assert [(row["change"], row["new_text"]) for row in stories] == [("new", "strike")]
    assert after == before | {stories[0]["timeline_id"]}


def test_a_night_with_nothing_new_needs_no_engine(out, two_nights):
    before = tables(out, skip=("run", "changes"))
    outcome = night(two_nights / "in", out, engine=object())
    assert outcome.unchanged and outcome.run.number == 3 and not rows(out, "changes")
    assert (outcome.summary["sentences_embedded"], outcome.summary["total_records"]) == (0, len(SAMPLE))
    assert tables(out, skip=("run", "changes")) == before


def test_the_same_articles_in_another_file_are_nothing_new(out, tmp_path):
    outcome = night(save(tmp_path / "again.jsonl", MARCH), out)
    assert outcome.unchanged and outcome.summary["records_repeated"] == len(MARCH)


def test_a_correction_replaces_its_article_in_a_replay_too(out, tmp_path):
    corrected = SAMPLE[1] | {"text": SAMPLE[1]["text"].replace("nine people", "eleven people")}
    night(save(tmp_path / "fix.jsonl", [corrected]), out)
    night(out, tmp_path / "replay")
    for folder in (out, tmp_path / "replay"):
        texts = {row["article_id"]: row["text"] for row in rows(folder, "texts")}
        versions = [row for row in rows(folder, "articles") if row["url"] == corrected["url"]]
        assert {row["status"]: "eleven" in texts[row["article_id"]] for row in versions} == {
            "used": True,
            "superseded": False,
        }


def test_another_model_embeds_again_and_drops_the_old_vectors(out):
    total = sum(rows(out, "run", run)[0]["sentences_embedded"] for run in (1, 2))
    outcome = night(out, out, encoder=replace(WordEncoder(), fingerprint="another"))
    assert total >= outcome.summary["sentences_embedded"] > 0.9 * total
    assert len([name for name in outcome.run.folder.names("store") if name.endswith("vectors")]) == 1


def test_the_past_is_replayed_from_the_stored_records_into_a_folder_of_its_own(out, tmp_path):
    with pytest.raises(UsageError, match="--output of its own"):
        night(out, out, "scope.as_of=2024-03-31")
    night(out, tmp_path / "past", "scope.as_of=2024-03-31")
    assert [row["text"] for row in sorted(rows(tmp_path / "past", "entries"), key=str)] == [
        row["text"] for row in sorted(rows(out, "entries", 1), key=str)
    ]
    for other in ("scope.as_of=", "scope.as_of=2024-03-01", "scope.query=dam"):
        with pytest.raises(UsageError, match="holds all stories as of 2024-03-31"):
            night(out, tmp_path / "past", other)


def test_a_folder_of_format_version_1_takes_another_night(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "store/format-1", tmp_path / "out")
    old = tables(out)
    assert len(old["articles"]) == len(MARCH) and old["entries"]
    outcome = night(save(tmp_path / "all.jsonl", SAMPLE), out)
    assert (outcome.summary["records_repeated"], outcome.summary["total_records"]) == (len(MARCH), len(SAMPLE))
    once = night(tmp_path / "all.jsonl", tmp_path / "once")
    assert outcome.summary["sentences_embedded"] < 0.7 * once.summary["sentences_embedded"]
    assert all(segment.files for segment in outcome.run.commit.segments)
    assert content(out) == content(tmp_path / "once")
    current = {row["timeline_id"]: row["current_id"] for row in rows(out, "timeline_ids")}
    assert all(current[row["timeline_id"]] for row in rows(out, "timelines", 1))


@pytest.mark.parametrize("version", [2, 3])
def test_a_folder_of_a_later_format_opens_whole_and_takes_another_night(tmp_path, version):
    out = shutil.copytree(Path(__file__).parents[1] / f"store/format-{version}", tmp_path / "out")
    old = tables(out)
    assert len(old["articles"]) == len(MARCH) and old["entries"] and old["chapters"] and old["entities"]
    night(save(tmp_path / "all.jsonl", SAMPLE), out)
    night(tmp_path / "all.jsonl", tmp_path / "once")
    assert content(out) == content(tmp_path / "once")
    current = {row["timeline_id"]: row["current_id"] for row in rows(out, "timeline_ids")}
    assert all(current[row["timeline_id"]] for row in rows(out, "timelines", 1))
