from datetime import date
from pathlib import Path

import pytest

from mtls_spark.cli.main import main
from tests.nightly import APRIL, MARCH, night, save
from tests.present.folders import (
    FLOOD,
    HOSTILE,
    HOSTILE_URLS,
    STRIKE,
    VOTE,
    add_chapters,
    add_event,
    publish,
    tables_of,
)


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    """Two nights. The second adds a story, adds, rewords and removes an entry, merges one story and loses another."""
    path = tmp_path_factory.mktemp("news") / "date=1 it's [odd]"
    publish(path, tables_of([(*FLOOD[:3], FLOOD[3][:2]), VOTE]))
    tables = tables_of([FLOOD, VOTE, STRIKE])
    add_event(tables, FLOOD[0], "bill", date(2024, 3, 22), ["Insurers began to count the cost."], "developments")
    add_chapters(tables, ["The river rises", "The town dries out", "Varga wins", "Dockers stop work"])
    chapters = {row["article_id"]: row["chapter_id"] for row in tables["articles"]}
    tables["chronology"] = [row | {"chapter_id": chapters[row["article_id"]]} for row in tables["entries"]]
    tables["related"] = [
        {"timeline_id": FLOOD[0], "other_timeline_id": STRIKE[0], "relation": "led_to", "score": 0.5},
        {"timeline_id": FLOOD[0], "other_timeline_id": VOTE[0], "relation": "related", "score": 0.3},
        {"timeline_id": VOTE[0], "other_timeline_id": FLOOD[0], "relation": "related", "score": 0.3},
    ]
    first, _, last = tables["entries"][:3]
    tables["changes"] = [
        {"timeline_id": STRIKE[0], "change": "new", "cause": "news"},
        {"timeline_id": "01d000000000", "change": "merged", "other_timeline_id": FLOOD[0], "old_text": "Old flood"},
        {"timeline_id": "dead00000000", "change": "gone", "old_text": "Fair is called off"},
        last | {"change": "added", "cause": "news", "new_text": last["text"]},
        first | {"change": "reworded", "old_text": "The river rose.", "new_text": first["text"]},
        {"timeline_id": VOTE[0], "change": "removed", "date": date(2024, 3, 9), "old_text": "Polls were close."},
    ]
    tables["timeline_ids"] += [{"timeline_id": "01d000000000", "current_id": FLOOD[0]}, {"timeline_id": "dead00000000"}]
    copy = {"article_id": "copy", "url": "https://example.org/copy", "source": "Wire", "published": date(2024, 3, 4)}
    tables["articles"] += [
        copy | {"status": "duplicate", "duplicate_of": first["article_id"], "timeline_id": FLOOD[0]},
        {"article_id": "bad", "status": "rejected", "reason": "no text", "file": "a.jsonl", "position": "line 3"},
        {"article_id": "pie", "status": "used", "source": "Post", "published": date(2024, 3, 5), "unplaced": "routine"},
    ]
    return publish(path, tables, 2)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """A story for each hostile text, which stands in every column that a crawl can fill."""
    stories = [(f"bad{number}", text, text, [(20, [text, f"{text} again"])]) for number, text in enumerate(HOSTILE)]
    tables = tables_of(stories)
    for row in tables["articles"] + tables["entries"]:
        number = int(row["timeline_id"][3:])
        row |= {"source": HOSTILE[number], "title": HOSTILE[number], "url": HOSTILE_URLS[number]}
        tables["entities"].append(row | {"entity": f"{HOSTILE[number]} Ltd", "mentions": 2})
    for row in tables["timelines"]:
        row |= {"name": row["headline"], "latest_headline": f"{row['headline']} now"}
        tables["changes"].append(row | {"change": "new"})
    add_chapters(tables, HOSTILE)
    return publish(tmp_path_factory.mktemp("hostile"), tables)


@pytest.fixture(scope="session")
def hostile_texts():
    return HOSTILE


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    """Sixty stories, of which only the last has recent news. The first has an event with ten reports."""
    stories = [(f"many{n:04}", f"Story {n}", "", [(1, [f"It began {n}."]), (5, [f"It ended {n}."])]) for n in range(60)]
    stories[0][3].append((6, [f"Witness {number} spoke." for number in range(10)]))
    stories[-1][3].append((21, ["It came back."]))
    return publish(tmp_path_factory.mktemp("crowded"), tables_of(stories))


@pytest.fixture(scope="session")
def format_1():
    return str(Path(__file__).parents[1] / "store" / "format-1")


@pytest.fixture(scope="session")
def two_nights(tmp_path_factory):
    """The real method on the sample: March, and then April."""
    path = tmp_path_factory.mktemp("nights")
    for name, articles in [("march", MARCH), ("april", APRIL)]:
        night(save(path / "in" / f"{name}.jsonl", articles), path / "out")
    return str(path / "out")


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("empty"), tables_of([]))


@pytest.fixture
def mtls(capsys, monkeypatch):
    """Run a command that must succeed, and return what it printed."""
    monkeypatch.setenv("COLUMNS", "110")  # whatever the terminal of the tests

    def run(*args):
        code = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert code == 0, err
        return out

    return run
