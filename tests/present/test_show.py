"""`mtls show`, and what all the reading commands share."""

import io
import json
import re
import subprocess
import sys
from datetime import date

import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.main import main
from mtls_spark.config import EncoderConfig
from mtls_spark.errors import UsageError
from mtls_spark.present.search import find_stories
from mtls_spark.present.stories import read_stories
from mtls_spark.present.terminal import show
from mtls_spark.present.words import parse_query
from mtls_spark.store.reader import open_run
from mtls_spark.text import encoder
from tests.present.folders import VOTE, add_event, publish, tables_of


def found(folder, query, model=None):
    run = open_run(folder)
    return [story.rank for story in find_stories(run, read_stories(run), parse_query(query), model)]


def test_a_few_stories_are_printed_whole(mtls, news):
    out = mtls("show", news)
    assert out.index("1. Marlow flood") < out.index("2. Varga election") < out.index("3. Dock strike")
    assert "   River floods Marlow\n   Latest: Marlow dries out\n" in out
    assert "2024-03-04  The river broke its banks on Monday. (Courier, 3 reports from 3 outlets)" in out
    assert "São Bento. (Courier, date assumed)" in out
    assert "Insurers began to count the cost." in out
    assert out.count("Pumps drained") == 1  # a development that made the timeline is not repeated


def test_developments_come_newest_first(mtls, tmp_path):
    tables = tables_of([VOTE])
    for day in (20, 22, 21):
        add_event(tables, VOTE[0], f"day{day}", date(2024, 3, day), [f"Count {day} ended."], "developments")
    assert re.findall(r"Count (\d+)", mtls("show", publish(tmp_path, tables))) == ["22", "21", "20"]


def test_a_run_of_format_1_opens_in_every_reader(mtls, format_1):
    headline = read_stories(open_run(format_1))[0].headline
    assert f"1. {headline[:40]}" in mtls("show", format_1)
    assert all(headline[:20] in mtls("export", format_1, "--format", kind) for kind in ("markdown", "csv"))
    assert json.loads(mtls("export", format_1, "--format", "timelinejs"))["events"]
    tables = json.loads(mtls("sql", format_1, "SHOW TABLES", "--format", "json"))
    assert {"chapters", "related", "entities"} <= {row["name"] for row in tables}
    query = "SELECT count(*) > 0, count(name), count(chapter_id) FROM timelines LEFT JOIN chapters USING (timeline_id)"
    assert mtls("sql", format_1, query, "--format", "csv").splitlines()[1] == "true,0,0"


def test_many_stories_are_listed_with_their_latest_entry(mtls, crowded):
    out = mtls("show", crowded)
    assert "It ended 19." in out and "It began" not in out and "Story 20" not in out
    assert "20 of 60 timelines" in out
    assert mtls("show", crowded, "--all").count("It began") == 60


def test_long_lines_wrap_to_the_terminal(mtls, news, monkeypatch):
    monkeypatch.setenv("COLUMNS", "45")
    assert max(map(len, mtls("show", news).splitlines())) <= 45


@pytest.mark.parametrize("given", ["f100d0000001", "f100d", "01d000000000"])
def test_a_story_is_found_by_its_id_its_start_or_an_old_id(mtls, news, given):
    out = mtls("show", news, "--timeline", given)
    assert "River floods Marlow" in out and "Varga" not in out


@pytest.mark.parametrize("run", ["1", "run-1"])
def test_an_earlier_run_is_shown_as_it_was(mtls, news, run):
    out = mtls("show", news, "--run", run)
    assert "Varga" in out and "Dockers" not in out


def test_a_run_without_stories_says_so(mtls, empty):
    assert "has no timelines" in mtls("show", empty)


def test_words_match_whole_in_any_case_accent_or_number(news):
    assert found(news, "SAO bento cafe") == found(news, "sandbag") == found(news, "streets") == [1]
    assert found(news, "river") == [1, 2]
    assert found(news, "Varga bridge") == [2]
    assert found(news, "doc") == found(news, "sandbags pumps") == found(news, "(.*)x") == []


def test_meaning_finds_what_words_miss(news):
    query = "dockers strike negotiation"
    assert found(news, query) == []
    assert found(news, query, WordEncoder()) == [3]


def test_a_story_that_is_near_in_meaning_must_hold_the_names(news):
    assert found(news, "dockers strike port walk out Weinstein", WordEncoder()) == []
    assert found(news, "dockers strike port walk out varga", WordEncoder()) == []  # the crawl spells it as a name
    assert found(news, "Dockers strike port walk out wages", WordEncoder()) == [3]


@pytest.mark.parametrize(
    ("query", "text", "held"),
    [
        ("UK", "The U.K. left.", True),
        ("u.k.", "The UK's exit.", True),
        ("UK", "Ukraine", False),
        ("US", "They told us.", False),
        ("NATO", "Nato met.", True),
        ("war in Lorvia", "Lorvia’s war", True),
        ("Varga's plan", "The plans of Varga", True),
        ("भारत", "भारत में", True),
    ],
)
def test_initials_possessives_and_joining_words_do_not_hide_a_match(query, text, held):
    assert parse_query(query).held_by(text) == held


def test_the_real_model_finds_a_story_by_other_words(news):
    try:
        model = encoder.load_encoder(EncoderConfig(model=EncoderConfig.model.removesuffix(":static")))
    except UsageError as error:
        pytest.skip(str(error))
    assert found(news, "presidential race", model) == [2]
    assert found(news, "quantum chromodynamics", model) == []


def test_without_a_model_the_search_goes_by_words_and_says_so(news, capsys, monkeypatch):
    def missing(config):
        raise UsageError("The model is not here.")

    monkeypatch.setattr(encoder, "load_encoder", missing)
    assert main(["show", news, "--query", "sandbags"]) == 0
    out, err = capsys.readouterr()
    assert "River floods Marlow" in out and "Varga" not in out
    assert "by words only" in err


def test_crawled_text_cannot_drive_the_terminal(hostile, monkeypatch):
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    show(open_run(hostile), file=(file := io.StringIO()))
    out = file.getvalue()
    assert out.replace("\n", "").isprintable()
    assert r"\x1b[2J\x9b31m red flipped second line" in out and "[red]rich[/red]" in out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["show", "MISSING"], "missing or empty"),
        (["sql", "MISSING", "SELECT 1"], "missing or empty"),
        (["show", "DIR", "--run", "9"], "no run 9"),
        (["show", "DIR", "--timeline", "nope\x1b[2J"], "knows no timeline"),
        (["show", "DIR", "--timeline", ""], "knows no timeline"),
        (["show", "DIR", "--timeline", "f100"], "2 timeline ids start"),
        (["export", "DIR", "--timeline", "dead00000000"], "is gone"),
        (["show", "DIR", "--query", " ?! "], "no words"),
        (["show", "DIR", "--query", "zebras"], "No story matches"),
        (["sql", "DIR", " -- nothing"], "query is empty"),
        (["sql", "DIR", "SELEC 1"], "syntax error"),
        (["sql", "DIR", "SELECT * FROM stories"], "The tables are timelines, entries"),
        (["sql", "DIR", "SELECT headlin FROM timelines"], "headline"),
        (["sql", "DIR", "SELECT headline::int FROM timelines"], "Conversion"),
        (["report", "DIR", "--output", "."], "Cannot write"),
        (["report", "DIR", "--output", "file:///page.html"], "local path"),
        (["report", "DIR", "--output", "page.html", "--top", "0"], "at least 1"),
        (["export", "DIR", "--output", "all.xlsx"], "does not tell the format"),
        (["export", "DIR", "--format", "tilse"], "holds one timeline"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(news, args, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(encoder, "load_encoder", lambda config: WordEncoder())
    assert main([news if arg == "DIR" else arg for arg in args]) == 2
    out, err = capsys.readouterr()
    assert cause in err and err.strip().isprintable()
    assert not out and not list(tmp_path.iterdir())


def test_reading_a_local_folder_never_imports_spark(news, tmp_path):
    commands = [["show", news], ["sql", news, "FROM run"], ["report", news, "--output", "a.html"], ["export", news]]
    commands += [["brief", news], ["timeline", news, "--about", "Varga"]]
    script = (
        "import json, sys; from mtls_spark.cli.main import main;"
        "assert not any(map(main, json.loads(sys.argv[1]))); assert 'pyspark' not in sys.modules"
    )
    page = json.dumps(commands).replace('"a.html"', json.dumps(str(tmp_path / "a.html")))
    done = subprocess.run([sys.executable, "-c", script, page], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
