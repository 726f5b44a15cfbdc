import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from mtls_spark.config import Config
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.check.inspection import inspect_folder
from mtls_spark.pipeline.forget.request import preview, request
from mtls_spark.store.corrections.takedowns import record_asked
from mtls_spark.store.reader import open_run
from mtls_spark.store.schemas import BUILT, schema
from mtls_spark.store.transaction import Transaction
from mtls_spark.text.sentences import split_sentences
from tests.duck import DuckEngine
from tests.nightly import (
    APRIL,
    MARCH,
    everything_in,
    files,
    night,
    note,
    rows,
    save,
    tables,
    take_down,
    toy_build,
    toy_night,
)

pytestmark = pytest.mark.slow

COPY = {"id": "copy", "url": "https://mirror.example/copied", "source": "Mirror", "title": "Reprinted"}


def words_of(article):
    sentences = [article["text"][start:end] for start, end in split_sentences(article["text"])]
    return [article["url"], article["title"], *(sentence[-40:-2] for sentence in sentences if "'" not in sentence)]


def left_of(article, folder):
    decoded = everything_in(folder)
    return [words for words in words_of(article) if words in decoded]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Three nights, and an article that the first one's timelines quote, with a copy and a corrected version."""
    place = tmp_path_factory.mktemp("forget")
    night(save(place / "in/1.jsonl", MARCH[:20]), place / "out")
    quoted = {row["url"] for row in rows(place / "out", "entries")}
    article = next(one for one in MARCH[1:] if one["url"] in quoted)
    copy = article | COPY | {"text": article["text"] + " Staff contributed.", "published": "2024-03-30"}
    night(save(place / "in/2.jsonl", [*MARCH[20:], copy]), place / "out")
    night(save(place / "in/3.jsonl", [article | {"text": article["text"] + " The zeppelin was late."}]), place / "out")
    return place, article


@pytest.fixture
def out(base, tmp_path):
    return shutil.copytree(base[0] / "out", tmp_path / "out", symlinks=True)


def test_the_text_leaves_every_file_and_stays_out(base, out, tmp_path):
    place, article = base
    save(out / "work/000004-dead/frames/0/part", [article])
    assert len(left_of(article, out)) == len(words_of(article))
    result = take_down(out, urls=[article["url"].replace("https://", "http://www.") + "?utm_source=feed"])
    assert result.articles == 3 and not left_of(article, out)
    assert "zeppelin" not in everything_in(out) and "Reprinted" not in everything_in(out)

    others = [one for one in MARCH if one != article]
    fresh = night(save(tmp_path / "others.jsonl", others), tmp_path / "fresh").run
    same = {"ignore": ("timeline_id",), "skip": ("run", "evaluation", "changes", "timeline_ids", "articles")}
    assert tables(out, **same) == tables(tmp_path / "fresh", **same)
    for kind in ("vectors", "blocks"):
        keys = [
            run.folder.read_table([one.path for one in run.commit.segments if one.kind == kind], schema("key"))
            for run in (open_run(str(out)), fresh)
        ]
        assert keys[0].sort_by("key") == keys[1].sort_by("key")
    assert rows(out, "entries", 1) and len(rows(out, "articles", 1)) == 20  # the old runs are still there

    elsewhere = article | {"url": "https://late.example/again", "id": "late", "title": "Again", "source": "Late"}
    crawl = save(tmp_path / "crawl.jsonl", [*MARCH, *APRIL[:3], elsewhere, article | {"text": "The zeppelin is back."}])
    assert night([crawl, place / "in"], out).summary["records_forgotten"] == 2
    assert not left_of(article, out) and "zeppelin" not in everything_in(out)


def test_copies_can_be_kept(base, out):
    article = base[1]
    assert take_down(out, ids=[article["id"]], keep_copies=True).articles == 2
    assert [row["status"] for row in rows(out, "articles") if row["url"] == COPY["url"]] == ["used"]
    assert article["url"] not in everything_in(out) and article["title"] not in everything_in(out)


def test_a_source_goes_with_all_that_it_sends_later_also_in_a_replay(out, tmp_path):
    take_down(out, sources=["daily figment"], keep_copies=True)
    night([out, save(tmp_path / "april.jsonl", APRIL)], tmp_path / "replay")
    assert "Figment" not in everything_in(out) and "figment" not in everything_in(tmp_path / "replay")


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"urls": [COPY["url"]]}, 3),
        ({"urls": [COPY["url"]], "keep_copies": True}, 1),
        ({"sources": ["https://www.mirror.example/"], "keep_copies": True}, 1),
        ({"sources": ["example"]}, 0),
        ({"ids": ["no such id"]}, 0),
    ],
)
def test_a_dry_run_lists_what_would_go_and_writes_nothing(out, asked, expected):
    before = files(out)
    assert len(preview(str(out), request(**asked), Config(), DuckEngine()).records) == expected
    assert files(out) == before


def test_an_unfinished_takedown_stops_a_replay_and_is_resumed_by_an_empty_request(base, out, tmp_path):
    record_asked(open_run(str(out)).folder, request(urls=[base[1]["url"]]))
    with pytest.raises(UsageError, match="unfinished takedown"):
        night(out, tmp_path / "replay")
    assert take_down(out).articles == 3 and not left_of(base[1], out)
    assert take_down(out).outcome is None


def test_a_takedown_that_loses_a_race_tries_again(base, out, monkeypatch):
    commit = Transaction.commit

    def overtaken(transaction, **fields):
        monkeypatch.undo()
        places = [out / "takedowns", out / "spares/takedowns"]  # the winner began before the request
        hidden = [place.rename(out.parent / f"later{number}") for number, place in enumerate(places)]
        night(out, out)
        for moved, place in zip(hidden, places, strict=True):
            moved.rename(place)
        return commit(transaction, **fields)

    monkeypatch.setattr(Transaction, "commit", overtaken)
    assert take_down(out, urls=[base[1]["url"]]).outcome.run.number == 5
    assert not left_of(base[1], out)


@pytest.mark.parametrize("asked", [{"urls": [" "]}, {"urls": ["https://"]}, {"sources": [""]}])
def test_an_empty_name_is_refused(asked):
    with pytest.raises(UsageError):
        request(**asked)


def test_names_chapters_and_entities_are_scrubbed_and_texts_is_not_copied(tmp_path):
    def builder(engine, cache, records, *rest):
        built = toy_build(engine, cache, records, *rest)
        entries = built["entries"].to_pylist()
        quotes = dict.fromkeys(("headline", "latest_headline", "name"), max(row["text"] for row in entries))
        more = {
            "timelines": [row | quotes for row in built["timelines"].to_pylist()],
            "chapters": [row | quotes for row in entries],
            "entities": [row | {"entity": row["text"]} for row in entries],
        }
        return built | {name: pa.Table.from_pylist(found, BUILT[name]) for name, found in more.items()}

    out, secret = tmp_path / "out", note("flood", 2, text="Zeppelin pilot arrested.")
    toy_night(save(tmp_path / "a.jsonl", [note("flood", 1), secret]), out, builder=builder)
    texts = list((out / "texts").iterdir())
    take_down(out, builder, urls=[secret["url"]])
    assert "Zeppelin" not in everything_in(out) and list((out / "texts").iterdir()) == texts
    assert {row["headline"] for row in rows(out, "chapters", 1)} == {note("flood", 1)["text"]}
    assert len(rows(out, "entities", 1)) == 1 and not inspect_folder(str(out)).damage


def test_a_run_of_format_1_is_scrubbed_too(tmp_path):
    out = shutil.copytree(Path(__file__).parents[2] / "store/format-1", tmp_path / "out")
    article = next(one for one in MARCH[1:] if one["url"] in {row["url"] for row in rows(out, "entries")})
    take_down(out, urls=[article["url"]])
    assert not left_of(article, out) and rows(out, "entries", 1) and not inspect_folder(str(out)).damage
