"""A topic and its stories, through nights, edits, a takedown and the views."""

import csv
import io
import json
import shutil

import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.main import main
from mtls_spark.pipeline.edit.request import make_edit, publish_edits, undo_edit
from tests.duck import DuckEngine
from tests.nightly import everything_in, night, rows, save, tables, take_down, two_levels

CRAWL = two_levels()
SETTINGS = ("encoder.languages=all", "timelines.max_dates=6")
HISTORY = ("run", "evaluation", "changes", "timeline_ids")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """January, and then May."""
    place = tmp_path_factory.mktemp("levels")
    for month in ("01", "05"):
        night(
            save(place / f"{month}.jsonl", [one for one in CRAWL if one["published"][5:7] == month]),
            place / "out",
            *SETTINGS,
        )
    return place / "out"


@pytest.fixture
def out(made, tmp_path):
    return shutil.copytree(made, tmp_path / "out", symlinks=True)


def levels(folder):
    """Return the topic, its earlier and its later story, and the story that has no topic."""
    found = rows(folder, "timelines")
    (topic,) = (row for row in found if row["kind"] == "topic")
    early, late = sorted((row for row in found if row["parent_id"]), key=lambda row: row["last_date"])
    (alone,) = (row for row in found if row not in (topic, early, late))
    return topic, early, late, alone


def edit(folder, kind, *arguments):
    number = make_edit(str(folder), kind, arguments, "ana").number
    publish_edits(str(folder), engine=DuckEngine(), encoder=WordEncoder())
    return number


def mtls(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_a_topic_takes_in_its_stories_and_is_selected_in_their_place(made):
    topic, early, late, alone = levels(made)
    assert early["parent_id"] == late["parent_id"] == topic["timeline_id"] and topic["parent_id"] is None
    assert [row["selected"] for row in (topic, early, late, alone)] == [True, False, False, True]
    assert topic["n_articles"] == early["n_articles"] + late["n_articles"]
    assert topic["first_date"] <= early["last_date"] < late["first_date"] <= topic["last_date"]
    assert len({row["name"] for row in (topic, early, late, alone)}) == 4
    assert {row["timeline_id"] for row in rows(made, "developments")} == {late["timeline_id"]}


def test_the_chronology_holds_the_entries_and_a_line_for_every_chapter(made):
    lines = rows(made, "chronology")
    assert {row["chapter_id"] for row in lines} == {row["chapter_id"] for row in rows(made, "chapters")}
    entries, without_chapter = (
        rows(made, "entries"),
        [{k: v for k, v in row.items() if k != "chapter_id"} for row in lines],
    )
    assert len(lines) > 2 * len(entries) and all(row in without_chapter for row in entries)


def test_a_story_keeps_its_id_when_a_topic_forms_around_it(made):
    _, early, _, alone = levels(made)
    assert {row["timeline_id"] for row in rows(made, "timelines", 1)} == {early["timeline_id"], alone["timeline_id"]}


def test_a_hidden_story_leaves_its_topic(out):
    topic, early, late, _ = levels(out)
    edit(out, "hide", early["timeline_id"])
    (now,) = (row for row in rows(out, "timelines") if row["timeline_id"] == topic["timeline_id"])
    assert now["n_articles"] == late["n_articles"] and now["first_date"] > early["last_date"]


@pytest.mark.parametrize("kind", ["hide", "merge", "rename"])
def test_an_edit_of_a_topic_holds_and_its_undoing_gives_every_id_back(made, out, kind):
    topic, early, late, alone = (row["timeline_id"] for row in levels(out))
    number = edit(out, kind, topic, *{"hide": [], "merge": [alone], "rename": ["Ours"]}[kind])
    found = {row["timeline_id"]: (row["parent_id"], row["name"] == "Ours") for row in rows(out, "timelines")}
    kept = {topic: (None, kind == "rename"), early: (topic, False), late: (topic, False)} if kind != "hide" else {}
    assert found == kept | {alone: (topic if kind == "merge" else None, False)}
    undo_edit(str(out), number, "ana")
    publish_edits(str(out), engine=DuckEngine(), encoder=WordEncoder())
    assert tables(out, skip=HISTORY) == tables(made, skip=HISTORY)


def test_a_takedown_reaches_the_chronology_and_the_summary_of_the_topic_in_earlier_runs(out):
    topic = levels(out)[0]
    line = next(row for row in rows(out, "entries") if row["text"] in topic["summary"])
    take_down(out, urls=[line["url"]])
    assert line["text"] not in everything_in(out)


def test_the_views_show_both_levels_and_offer_the_chronology(made, capsys):
    topic, early, late, _ = levels(made)
    shown = " ".join(mtls(capsys, "show", made, "--timeline", topic["timeline_id"]).split())
    assert "A topic of 2 stories" in shown and early["timeline_id"] in shown and "--chronology adds" in shown
    assert f"Part of {topic['name']}" in " ".join(
        mtls(capsys, "export", made, "--timeline", late["timeline_id"]).split()
    )
    for table, flag in (("entries", []), ("chronology", ["--chronology"])):
        texts = [row["text"] for row in rows(made, table) if row["timeline_id"] == topic["timeline_id"]]
        for command in ("export", "timeline"):
            found = mtls(capsys, command, made, "--timeline", topic["timeline_id"], "--format", "csv", *flag)
            told = list(csv.DictReader(io.StringIO(found)))
            assert {row["date"][:7] for row in told} >= {"2024-01", "2024-05"} and told[0]["kind"] == "topic"
            assert [row["text"] for row in told] == texts or (command == "timeline" and (len(told) > 12) == bool(flag))


def test_the_briefing_tells_a_storys_news_once_and_not_again_for_its_topic(made, capsys):
    items = json.loads(mtls(capsys, "brief", made, "--format", "json"))["items"]
    assert {item["timeline_id"] for item in items} == {levels(made)[2]["timeline_id"]}
