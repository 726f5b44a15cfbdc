import json

import pytest

from mtls_spark.cli.main import main
from mtls_spark.method.edits import HIDDEN
from tests.present.folders import FLOOD, VOTE, add_event, publish, tables_of
from tests.present.markup import Parsed
from tests.present.test_brief import march

WATCHLIST = """client,names,aliases,exclude
Varga's office,Ines Varga,the president,
Apple <b>Inc</b>,Apple,Pomme SA; Manzana,apple pie
"""
# Each has a story or none, the names that were found in it, and its text.
TONIGHT = {
    "oath": (VOTE[0], ["Ines Varga"], "Ines Varga took the oath on Wednesday."),
    "short": (None, ["Varga"], "A blog says that Varga owns a yacht."),
    "brother": (None, ["Pal Varga"], "Pal Varga scored twice."),
    "alias": (None, [], "Workers at POMME SA went on strike."),
    "far down": (FLOOD[0], ["Apple"], "The water fell. Roads opened. Schools did too. Apple gave ten pumps."),
    "fruit": (None, [], "An apple a day is good for you."),
    "recipe": (None, ["Apple"], "Apple Pie needs butter."),
    "hidden": (None, ["Apple"], "Apple was raided."),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, tables = tmp_path_factory.mktemp("watched") / "out", tables_of([FLOOD, VOTE])
    publish(path, tables_of([FLOOD, VOTE]), newest=march(19))
    for event, (story, names, text) in TONIGHT.items():
        add_event(tables, story, event, march(20), [text], "developments" if event == "oath" else "none")
        tables["articles"][-1]["unplaced"] = HIDDEN if event == "hidden" else None
        for name in names:
            canonical = "Ines Varga" if name == "Varga" else name
            tables["entities"].append(tables["articles"][-1] | {"entity": name, "mentions": 1, "canonical": canonical})
    return publish(path, tables, 2, newest=march(20))


def briefings(mtls, folder, tmp_path, content, name="clients.csv"):
    (tmp_path / name).write_bytes(content)
    mtls("brief", folder, "--watchlist", tmp_path / name, "--format", "json", "--output", tmp_path / "to")
    written = {file.name: json.loads(file.read_text()) for file in (tmp_path / "to").iterdir()}
    return {name: [(item["kind"], item["text"]) for item in own["items"]] for name, own in written.items()}


EXPECTED = {
    "varga-s-office.json": [("development", TONIGHT["oath"][2]), ("mention", TONIGHT["short"][2])],
    "apple-b-inc-b.json": [("mention", TONIGHT["alias"][2]), ("passing", "Apple gave ten pumps.")],
}


@pytest.mark.parametrize(
    "content",
    [
        WATCHLIST.encode(),
        WATCHLIST.replace("\n", "\r\n").replace("client,names", "Client,Names").encode("utf-8-sig"),
        WATCHLIST.replace(",", "\t").encode("utf-16"),
        WATCHLIST.replace("; ", "|").replace(",", ";").encode(),
        WATCHLIST.replace(",Pomme SA; Manzana,", ",,\nApple <b>Inc</b>,Pomme SA,,").encode(),
        WATCHLIST.replace("\n", ",Remarks\n").encode(),
    ],
    ids=["plain", "Excel", "Unicode text", "semicolons", "two rows", "a column of the user's own"],
)
def test_each_client_gets_its_news_and_every_other_mention_in_any_form(mtls, folder, tmp_path, content):
    assert briefings(mtls, folder, tmp_path, content) == EXPECTED


def test_a_mention_outside_any_story_is_shown_and_a_client_s_name_stays_text(mtls, folder, tmp_path):
    (tmp_path / "clients.csv").write_text(WATCHLIST)
    mtls("brief", folder, "--watchlist", tmp_path / "clients.csv", "--format", "html", "--output", tmp_path)
    page = Parsed((tmp_path / "apple-b-inc-b.html").read_text("utf-8"))
    assert "b" not in page.tags and "Briefing for Apple <b>Inc</b>" in page.text and "Varga" not in page.text
    assert "Mentions outside any story (1)" in page.text
    assert mtls("brief", folder, "--watchlist", tmp_path / "clients.csv").count("# Briefing for ") == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{WATCHLIST}Third,,,\n", "line 4: it has no names"),
        (f"{WATCHLIST}Third,?!,,\n", "line 4: '?!' holds no letter"),
        (f"{WATCHLIST}Third,\x1b[32mAcme,,\n", "line 4: '\\x1b[32mAcme' holds a control character"),
        (f"{WATCHLIST}Third,A,B,C,D\n", "line 4: invalid CSV"),
        (WATCHLIST.replace("exclude", "exlude"), "line 3: the column 'exlude'"),
        ("Apple\nOrange\n", "line 1 must name the columns client and names"),
        ("client,names\n", "has no client"),
        ("client,names\nA-B,One\nA B,Two\n", "would share a file"),
    ],
)
def test_a_bad_watchlist_gets_its_line_and_cause_and_nothing_is_written(folder, tmp_path, capsys, content, cause):
    (tmp_path / "clients.csv").write_text(content)
    assert main(["brief", folder, "--watchlist", str(tmp_path / "clients.csv"), "--output", str(tmp_path / "to")]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "to").exists()
