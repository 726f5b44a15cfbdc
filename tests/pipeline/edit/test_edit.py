"""Edits on the sample, with the real method and no JVM."""

import shutil
from pathlib import Path
from unittest.mock import DEFAULT, patch

import pytest

from benchmarks.nightly.edits import broken_promises, choose_edits
from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.main import main
from mtls_spark.engine.spark import SparkEngine
from mtls_spark.errors import Damaged
from mtls_spark.method.edits import HIDDEN
from mtls_spark.pipeline.check.inspection import inspect_folder
from mtls_spark.pipeline.check.repair import repair
from mtls_spark.pipeline.edit import request
from mtls_spark.pipeline.edit.request import make_edit, make_edits, publish_edits, undo_edit
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.steps.build import build
from mtls_spark.present.brief.items import make_brief
from mtls_spark.present.on_demand import Limits, timeline_of_story
from mtls_spark.present.page.facts import gather
from mtls_spark.present.stories import pick, read_stories
from mtls_spark.store.reader import open_run
from tests.duck import DuckEngine
from tests.nightly import APRIL, MARCH, everything_in, night, rows, save, tables, take_down

pytestmark = pytest.mark.slow

HISTORY = ("run", "evaluation", "changes", "timeline_ids")
NAME = 'It\'s {x} 100% <b>"ours"</b>; --\x1b[2J'


def publish(folder, **options):
    return publish_edits(str(folder), engine=DuckEngine(), encoder=WordEncoder(), **options)


def edit(folder, kind, *arguments):
    make_edit(str(folder), kind, arguments, "ana")
    return publish(folder)


def copy(folder, target):
    return Path(shutil.copytree(folder, target, symlinks=True))


def ids(folder):
    return [row["timeline_id"] for row in rows(folder, "timelines")]


def named(folder, words):
    """The first story, and no topic, with these words in its name."""
    return next(
        row["timeline_id"] for row in rows(folder, "timelines") if row["kind"] == "story" and words in row["name"]
    )


def leads(folder):
    return {row["timeline_id"]: row["current_id"] for row in rows(folder, "timeline_ids")}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """`first` has most of the sample. `plain` has had the rest as a second night, and `edited` an edit of each kind."""
    place = tmp_path_factory.mktemp("edits")
    save(place / "rest.jsonl", APRIL[-8:])
    night(save(place / "first.jsonl", MARCH + APRIL[:-8]), place / "first")
    night(place / "rest.jsonl", copy(place / "first", place / "plain"))
    edited = copy(place / "first", place / "edited")
    for kind, *arguments in choose_edits(open_run(str(place / "first")), NAME):
        make_edit(str(edited), kind, arguments, "ana")
    publish(edited)
    return place


@pytest.fixture
def out(place, tmp_path):
    return copy(place / "first", tmp_path / "out")


@pytest.fixture
def edited(place, tmp_path):
    return copy(place / "edited", tmp_path / "edited")


@pytest.fixture
def broken(place):
    first = open_run(str(place / "first"))
    return lambda folder: broken_promises(first, open_run(str(folder)), choose_edits(first, NAME))


@pytest.fixture
def mtls(monkeypatch, capsys):
    monkeypatch.setattr(Runtime, "encoder", lambda _: WordEncoder())
    return lambda *arguments: (main([str(argument) for argument in arguments]), "".join(capsys.readouterr()))


def test_each_kind_shows_at_once_and_is_among_the_changes(place, edited, broken):
    assert sorted(broken(place / "first")) == ["drop", "hide", "merge", "move", "pin", "redate", "rename", "split"]
    assert not broken(edited)
    changes = rows(edited, "changes")
    assert {row["cause"] for row in changes} == {"edit"}
    assert {row["change"] for row in changes} >= {"renamed", "merged", "split", "gone", "added", "removed"}
    (merged,) = [row for row in changes if row["change"] == "merged"]
    assert leads(edited)[merged["timeline_id"]] == merged["other_timeline_id"]
    (hidden,) = [row["timeline_id"] for row in changes if row["change"] == "gone"]
    assert {row["unedited_timeline_id"] for row in rows(edited, "articles") if row["unplaced"] == HIDDEN} == {hidden}
    with_own_articles = {row["timeline_id"] for row in rows(edited, "articles")} - {None}  # a topic may have none
    assert {row["timeline_id"] for row in rows(edited, "chapters")} == with_own_articles
    assert with_own_articles | {row["parent_id"] for row in rows(edited, "timelines")} - {None} == set(ids(edited))
    assert rows(edited, "related") and rows(edited, "inputs") == rows(place / "first", "inputs")


def test_edits_outlast_a_night_and_undoing_them_gives_the_unedited_tables(place, edited, broken):
    night(place / "rest.jsonl", edited)
    assert not broken(edited) and "edit" not in {row["cause"] for row in rows(edited, "changes")}
    (split_off,) = set(ids(edited)) - set(ids(place / "plain"))
    for number in range(1, 9):
        undo_edit(str(edited), number, "ben")
    publish(edited)
    assert tables(edited, skip=HISTORY) == tables(place / "plain", skip=HISTORY)
    assert {row["cause"] for row in rows(edited, "changes")} == {"edit"}
    assert leads(edited) == leads(place / "plain") | {split_off: leads(edited)[split_off]}
    assert leads(edited)[split_off] in ids(edited)


def test_an_id_that_was_handed_on_comes_back_with_its_hidden_story(tmp_path):
    out = tmp_path / "out"
    night(save(tmp_path / "late.jsonl", MARCH[8:]), out)
    story = named(out, "Harrow Dam")
    edit(out, "hide", story)
    night(save(tmp_path / "early.jsonl", MARCH[:8]), out)
    assert story in dict(open_run(str(out)).commit.story_ids).values(), "its first article must have changed"
    assert leads(out)[story] is None
    undo_edit(str(out), 1, "ana")
    publish(out)
    assert story in ids(out)


def test_edits_outlast_other_settings_a_repair_and_the_loss_of_their_files(edited, broken):
    night(edited, edited, "timelines.max_dates=2", "timelines.sentences_per_date=1", "events.window_days=5")
    assert not broken(edited)
    before = tables(edited, skip=HISTORY[:3])
    (edited / "edits/000001.json").unlink()
    with pytest.raises(Damaged, match="edits/000001"):
        night(edited, edited)
    shutil.rmtree(edited / "latest/articles")
    assert repair(inspect_folder(str(edited)), encoder=WordEncoder(), engine=DuckEngine()).outcome
    assert tables(edited, skip=HISTORY[:3]) == before


def test_an_edit_that_no_longer_applies_is_reported_and_comes_back(edited, broken, mtls):
    outcome = night(edited, edited, "stories.min_articles=1000")
    assert outcome.summary["counts"]["edits_lapsed"] == 6  # a drop and a redate need no story
    assert "no longer applies: its story is gone" in mtls("edit", edited, "list")[1]
    night(edited, edited)
    assert not broken(edited)


def test_a_night_that_an_edit_overtakes_keeps_its_work(place, out):
    story, embedded = ids(out)[0], []

    def overtaken(*arguments):
        built = build(*arguments)
        embedded.append(arguments[5].counts["sentences_embedded"])
        if len(embedded) == 1:
            edit(out, "rename", story, "Ours")
        return built

    outcome = night(place / "rest.jsonl", out, "run.keep_runs=1", builder=overtaken)
    assert embedded[0] > 0 and embedded[1:] == [0]
    assert "Ours" in [row["name"] for row in rows(out, "timelines")]
    assert rows(out, "entries") == rows(place / "plain", "entries") and outcome.summary["records_used"]
    assert [path.name for path in (out / "runs").iterdir()] == [outcome.run.run_id]
    assert not inspect_folder(str(out)).damage and not list((out / "work").iterdir())


def test_an_edit_that_a_night_overtakes_is_shown_by_that_night(place, out):
    def overtaken(*arguments):
        night(place / "rest.jsonl", out)
        return build(*arguments)

    make_edit(str(out), "hide", [story := named(out, "Averne")], "ana")
    assert publish(out, builder=overtaken) is None
    assert [row["cause"] for row in rows(out, "changes") if row["change"] == "gone"] == ["edit"]
    assert story not in ids(out)


def test_edits_push_no_night_out_of_the_kept_runs(tmp_path):
    out = tmp_path / "out"
    night(save(tmp_path / "a.jsonl", MARCH[:20]), out, "run.keep_runs=1")
    edit(out, "rename", ids(out)[0], "Ours")
    assert open_run(str(out)).folder.numbers() == [1, 2]


def test_forget_reaches_a_pin_and_a_name_that_quotes_the_article(out):
    entry = rows(out, "entries")[0]
    (title,) = [row["title"] for row in rows(out, "articles") if row["article_id"] == entry["article_id"]]
    make_edit(str(out), "rename", [entry["timeline_id"], "In our own words"], "ana")
    make_edit(str(out), "rename", [entry["timeline_id"], f"Latest: {title}"], "ana")
    edit(out, "pin", entry["sentence_id"])
    effects = take_down(out, ids=[entry["article_id"]]).outcome.run.commit.edits
    assert [bool(effect.lapsed) for effect in effects] == [False, True, True]
    assert title not in everything_in(out) and entry["text"] not in everything_in(out)
    assert "In our own words" in [row["name"] for row in rows(out, "timelines")]
    assert not inspect_folder(str(out)).damage


def test_the_command_lists_who_and_when_and_keeps_text_as_text(out, mtls):
    assert "has no edits" in mtls("edit", out, "list")[1]
    code, printed = mtls("edit", out, "rename", ids(out)[0][:6], NAME, "--by", "Ana\x1b")
    assert code == 0 and "1 renamed" in printed and rows(out, "timelines")[0]["headline"] == NAME
    listed = mtls("edit", out, "list")[1]
    assert "Ana\\x1b  rename" in listed and "(applied)" in listed and "<b>" in listed and "\x1b" not in listed


def test_a_moved_article_takes_its_copies_and_its_events_and_is_no_longer_unplaced(out):
    articles, story = rows(out, "articles"), named(out, "Averne")
    copied, loose = (next(row for row in articles if row[column]) for column in ("duplicate_of", "unplaced"))
    assert story not in (copied["timeline_id"], loose["timeline_id"])
    before = ids(out)
    edit(out, "move", copied["url"], loose["article_id"][:8], story)
    moved = {copied["article_id"], copied["duplicate_of"], loose["article_id"]}
    now = [row for row in rows(out, "articles") if row["article_id"] in moved]
    assert {(row["timeline_id"], row["unplaced"]) for row in now} == {(story, None)}
    assert {row["chapter_id"] for row in now} <= {row["chapter_id"] for row in rows(out, "chapters")}
    sentences = {row["sentence_id"] for row in rows(out, "sentences") if row["article_id"] == loose["article_id"]}
    assert {row["timeline_id"] for row in rows(out, "events") if row["exemplar_id"] in sentences} == {story}
    assert sorted(ids(out)) == sorted(before)


def test_a_redated_sentence_has_its_day_in_every_table_and_rewrites_only_its_story(out):
    entry = next(row for row in rows(out, "entries") if row["timeline_id"] == named(out, "Averne"))  # it has no topic
    outcome = edit(out, "redate", entry["sentence_id"], "2024-02-20")
    run = open_run(str(out))
    on_demand = timeline_of_story(run, pick(run, read_stories(run), [entry["timeline_id"]])[0], Limits()).entries
    for told in (*(rows(out, table) for table in ("entries", "chronology", "sentences")), on_demand):
        assert {str(row["date"]) for row in told if row["sentence_id"] == entry["sentence_id"]} == {"2024-02-20"}
    assert outcome.summary["counts"]["timelines_written"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_edits_is_one_run(out, mtls, tmp_path, encoding):
    one, other = ids(out)[:2]
    lines = ["# Monday", f"rename {one} Dam's “end” at Tårn", "", f"  hide\t{other}  "]
    (tmp_path / "edits.txt").write_text("\r\n".join(lines), encoding, newline="")
    assert mtls("edit", out, "apply", tmp_path / "edits.txt")[0] == 0
    assert open_run(str(out)).number == 2 and other not in ids(out)
    assert "Dam's “end” at Tårn" in [row["name"] for row in rows(out, "timelines")]


@pytest.mark.parametrize(
    ("line", "cause"), [("hide zzzz", "knows no timeline"), ("undo 1", "is no edit"), ("merge abcd", "merge ID ID")]
)
def test_a_bad_line_is_named_and_nothing_of_its_file_is_stored(out, mtls, tmp_path, line, cause):
    code, printed = mtls("edit", out, "apply", save(tmp_path / "edits.txt", [f"hide {ids(out)[0]}", "", line]))
    assert code == 2 and "edits.txt, line 3: " in printed and cause in printed
    assert not list(out.glob("edits/*"))


def test_a_file_whose_storing_was_cut_short_does_nothing(out, mtls):
    before = ids(out)
    killed = patch.object(request, "record_edit", side_effect=[DEFAULT, KeyboardInterrupt], wraps=request.record_edit)
    with killed, pytest.raises(KeyboardInterrupt):
        make_edits(str(out), {story: ["hide", story] for story in before[:2]}, "ana")
    night(out, out)
    assert ids(out) == before and "its file was not stored in full" in mtls("edit", out, "list")[1]


def test_the_readers_follow_edits_and_still_tell_the_nights_news(place, tmp_path):
    out = copy(place / "plain", tmp_path / "out")
    news = [one.telling.entry for one in make_brief(open_run(str(out)), None, []).items if one.story]
    dropped = news[0]
    kept = [one for one in news if one["timeline_id"] != dropped["timeline_id"]]
    changed = gather(open_run(str(out)), []).changes

    def on_demand():
        run = open_run(str(out))
        (story,) = pick(run, read_stories(run), [dropped["timeline_id"]])
        return [entry["sentence_id"] for entry in timeline_of_story(run, story, Limits()).entries]

    make_edit(str(out), "drop", [opening := on_demand()[0]], "ana")
    edit(out, "drop", dropped["sentence_id"])
    told = [one.telling.entry["text"] for one in make_brief(open_run(str(out)), None, []).items]
    assert kept and {one["text"] for one in kept} <= set(told) and dropped["text"] not in told
    assert gather(open_run(str(out)), []).changes == changed
    assert opening not in on_demand()


def test_wrong_edits_get_one_line_and_store_nothing(place, edited, mtls):
    story, before = ids(edited)[0], sorted(edited.glob("edits/*"))
    (hidden,) = [name for name, current in leads(edited).items() if current is None]
    (merged,) = [pair for pair in leads(edited).items() if pair[1] not in (None, pair[0])]
    chapters = [row["chapter_id"] for row in rows(edited, "chapters") if row["timeline_id"] == story]
    for arguments, message in [
        (["rename", story, "two", "words"], "in quotes"),
        (["rename", story, " "], "empty"),
        (["rename", story, "caf\udce9"], "UTF-8"),
        (["rename", hidden, "x"], "hidden by edit"),
        (["hide", "zzzz"], "knows no timeline"),
        (["merge", *merged], "Both ids"),
        (["split", story], "CHAPTER_ID"),
        (["split", story, "zzzz"], "no chapter"),
        (["split", story, *chapters], "without a chapter"),
        (["drop", "zzzz"], "no sentence"),
        (["move", story], "ARTICLE_ID... ID"),
        (["move", "zzzz", story], "no article"),
        (["redate", rows(edited, "entries")[0]["sentence_id"], "2024-02-31"], "is not a date"),
        (["apply", "none.txt"], "Cannot read none.txt"),
        (["undo", "9"], "no edit 9"),
        (["undo", "last"], "undo N"),
    ]:
        code, printed = mtls("edit", edited, *arguments)
        assert code == 2 and message in printed and printed.count("\n") == 1, printed
    assert sorted(edited.glob("edits/*")) == before


def test_a_folder_of_format_1_takes_an_edit(tmp_path, mtls):
    out = copy(Path(__file__).parents[2] / "store/format-1", tmp_path / "out")
    story = ids(out)[0]
    assert "which has no chapters" in mtls("edit", out, "split", story, "abcd")[1]
    edit(out, "rename", story, "Ours")
    assert [row["timeline_id"] for row in rows(out, "timelines") if row["name"] == "Ours"] == [story]


@pytest.mark.spark
def test_spark_gives_the_edited_tables_that_duckdb_does(place, out, spark, tmp_path):
    shutil.copytree(place / "edited/edits", out / "edits")
    publish_edits(str(out), engine=SparkEngine(spark, str(tmp_path / "frames"), 2), encoder=WordEncoder())
    assert tables(out) == tables(place / "edited")
