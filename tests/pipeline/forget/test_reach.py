"""A takedown shows what it will reach, goes no further than it was asked, and leaves nothing of what it reaches."""

import errno
import os
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from mtls_spark.pipeline.edit.request import make_edit
from mtls_spark.store.files import temporary_beside
from mtls_spark.store.transaction import Transaction
from tests.commands import article, in_use, mtls, prose, statuses
from tests.nightly import everything_in, files, rows, save

pytestmark = pytest.mark.slow

SECRET = article("secret", title="Flood zeppelin pilot arrested")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def night(tmp_path):
    def run(*articles, output="out"):
        name = tmp_path / "in" / f"{len(list(tmp_path.glob('in/*')))}.jsonl"
        return mtls("run", save(name, articles), "--output", output)

    return run


def test_an_id_that_outlets_share_is_listed_and_refused_until_it_is_narrowed_or_confirmed(night):
    night(*(article(n, id=1, source=f"Outlet {n}") for n in range(5)), article("other", id=2, source="Outlet 0"))
    before = files("out")
    refusal = mtls("forget", "out", "--id", 1, code=2).printed
    assert all(f"Outlet {n}" in refusal for n in range(5)) and "--yes" in refusal and files("out") == before
    mtls("forget", "out", "--id", 1, "--source", "Outlet 0")
    assert statuses("out") == ["forgotten"] + ["used"] * 5
    mtls("forget", "out", "--id", 1, "--yes")
    assert in_use("out") == [prose("other")]


def test_one_mistyped_id_among_others_forgets_nothing(night):
    night(article("a", id="a1"))
    mtls("forget", "out", "--id", "a1", "a2", code=2)
    assert statuses("out") == ["used"]


def test_a_notice_from_the_same_template_is_a_copy_only_as_near_as_a_night_would_take_it_for_one(night):
    def notice(n, days):
        day = date(2024, 1, 1) + timedelta(days)
        return article(n, published=str(day), fetched=f"{day}T12:00Z", text=f"{prose('bank', 8)} The rate is {n} now.")

    night(*(notice(n, 42 * n) for n in range(8)))
    mtls("forget", "out", "--url", notice(3, 0)["url"])
    night(notice(8, 42 * 8))
    assert statuses("out") == ["forgotten"] + ["used"] * 8
    night(notice(9, 42 * 3 + 1), notice(3, 42 * 9) | {"url": "https://mirror.example/word-for-word"})
    assert statuses("out") == ["forgotten"] * 3 + ["used"] * 8


def test_copies_need_a_yes_and_their_addresses_are_not_banned(night):
    night(*(article(n, text=prose("wall")) for n in range(3)))
    assert mtls("forget", "out", "--url", article(0)["url"], code=2).printed.count("(a copy)") == 2
    mtls("forget", "out", "--url", article(0)["url"], "--yes")
    night(*map(article, range(3)))
    assert in_use("out") == sorted([prose(1), prose(2)])


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_a_source_goes_without_the_originals_that_it_copied(night, flags):
    def copy(n):
        return article(n, url=f"https://x.example/{n}", source="X", published="2024-03-06")

    night(article(0), article(1), copy(0), copy(1), copy(2))
    mtls("forget", "out", "--source", "X", *flags)
    night(article(2), copy(3))
    assert in_use("out") == sorted(map(prose, range(3))) and "x.example" not in everything_in("out")


@pytest.mark.parametrize("address", ["story.php?ref={}", "news/view?lang=en&partner={}", "live/blog#{}"])
def test_articles_that_differ_only_by_what_looks_like_tracking_go_one_at_a_time(night, address):
    pages = [article(n, url=f"https://news.example/{address.format(n)}") for n in range(5)]
    night(*pages[:4])
    assert statuses("out") == ["used"] * 4
    mtls("forget", "out", "--url", pages[0]["url"])
    night(pages[4], pages[0] | {"text": prose("rewritten")})
    assert in_use("out") == sorted(map(prose, range(1, 5)))


def test_an_address_finds_its_page_under_other_tracking_and_asks_before_it_guesses(night):
    night(
        article("a"),
        article("b", url=article("b")["url"] + "?ref=rss"),
        article("c", url=article("c")["url"] + "?ref=1"),
    )
    mtls("forget", "out", "--url", article("a")["url"] + "?ref=twitter", article("b")["url"])
    assert "similar address" in mtls("forget", "out", "--url", article("c")["url"] + "?ref=2", code=2).printed
    assert in_use("out") == [prose("c")]


@pytest.mark.parametrize("number", [errno.EOPNOTSUPP, errno.ENOSYS, errno.EIO])
def test_the_text_is_scrubbed_where_no_link_can_be_made(night, monkeypatch, number):
    night(SECRET, article("a"), output="first")
    shutil.copytree("first", "out")  # which turns `latest` into a folder

    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "symlink", refuse)
    mtls("forget", "out", "--url", SECRET["url"], code=int(number == errno.EIO))
    assert "zeppelin" not in everything_in("out") and SECRET["text"] not in everything_in("out")


@pytest.mark.parametrize("moment", ["before its commit", "after its commit"])
def test_a_forgotten_title_is_erased_from_a_rename_that_was_made_meanwhile(night, monkeypatch, moment):
    night(SECRET, article("a"))
    commit = Transaction.commit

    def rename():
        make_edit("out", "rename", ["story-Flood", SECRET["title"]], "ana")

    def overtaken(transaction, **fields):
        monkeypatch.setattr(Transaction, "commit", commit)
        if moment == "before its commit":
            rename()
        published = commit(transaction, **fields)
        if moment == "after its commit":
            rename()
        return published

    monkeypatch.setattr(Transaction, "commit", overtaken)
    mtls("forget", "out", "--url", SECRET["url"])
    assert "zeppelin" not in everything_in("out")
    mtls("edit", "out", "rename", "story-Flood", SECRET["title"].upper())
    assert "zeppelin" not in everything_in("out").lower()


@pytest.mark.parametrize("area", ["edits", "spares/edits"])
def test_a_forgotten_title_goes_from_what_a_killed_edit_left(night, tmp_path, area):
    night(SECRET, article("a"))
    save(Path(temporary_beside(f"{tmp_path}/out/{area}/000001.json")), [{"text": SECRET["title"]}])
    mtls("forget", "out", "--url", SECRET["url"])
    assert "zeppelin" not in everything_in("out")


def test_a_file_of_several_fetches_of_the_article_loses_its_name(tmp_path):
    fetches = [SECRET | {"fetched": f"2024-03-0{day}T12:00Z"} for day in (5, 6)]
    for name, content in {
        "zeppelin": fetches,
        "zeppelin-again": fetches,
        "others": [article("a"), article("b")],
    }.items():
        save(tmp_path / f"in/{name}.jsonl", content)
    mtls("run", "in", "--output", "out")
    mtls("forget", "out", "--url", SECRET["url"])
    mtls("run", "in", "--output", "out")
    assert "zeppelin" not in everything_in("out") and "in/others.jsonl" in [
        row["file"] for row in rows("out", "inputs", 1)
    ]


def test_a_takedown_reaches_the_folders_made_from_this_one_or_fails_and_names_them(night, tmp_path):
    night(SECRET, article("a"), article("b"))
    mtls("run", "out", "--output", "replay", "--as-of", "2024-03-05")
    mtls("run", "replay", "--output", "query", "--query", "flood")
    mtls("run", "out", "--output", "deleted")
    shutil.rmtree("deleted")
    night(SECRET, output="deleted")  # another folder, at the same path
    assert "is gone" in mtls("forget", "out", "--url", SECRET["url"]).printed
    assert not any("zeppelin" in everything_in(name) for name in ("out", "replay", "query"))
    assert statuses("deleted") == ["used"] and statuses("query") == ["forgotten", "used", "used"]

    stored = next(tmp_path.glob("replay/store/*-records"))
    stored.rename(tmp_path / "aside")
    assert str(tmp_path / "replay") in mtls("forget", "out", "--url", article("a")["url"], code=1).printed
    (tmp_path / "aside").rename(stored)
    mtls("forget", "out")
    assert in_use("out") == in_use("replay") == in_use("query") == [prose("b")]


def test_a_trial_on_a_copy_spares_the_original_s_replay_and_a_moved_folder_still_reaches_it(night):
    night(SECRET, article("a"))
    mtls("run", "out", "--output", "replay")
    mtls("forget", shutil.copytree("out", "trial", symlinks=True), "--url", SECRET["url"])
    assert statuses("replay") == ["used", "used"]
    mtls("forget", shutil.move("out", "moved"), "--url", SECRET["url"])
    assert statuses("replay") == ["forgotten", "used"]


def test_a_takedown_that_is_lost_with_its_spare_is_noticed_until_its_loss_is_accepted(night, tmp_path):
    night(SECRET, article("a"))
    mtls("forget", "out", "--url", SECRET["url"])
    for place in ("out/takedowns", "out/spares/takedowns"):
        shutil.rmtree(place)
    assert ".asked.json is missing" in mtls("check", "out", code=1).printed
    recrawl = save(tmp_path / "again.jsonl", [SECRET | {"fetched": "2024-03-06T12:00Z"}])
    for command in (
        ["run", recrawl, "--output", "out"],
        ["run", "out", "--output", "replay"],
        ["check", "out", "--repair"],
    ):
        mtls(*command, code=1)
    mtls("check", "out", "--repair", "--accept-loss")
    mtls("forget", "out", "--url", SECRET["url"])
    mtls("run", recrawl, "--output", "out")
    assert in_use("out") == [prose("a")]


def test_a_lost_edit_is_noticed_and_the_next_one_shows(night, tmp_path):
    night(article("a"))
    mtls("edit", "out", "rename", "story-Flood", "First")
    for path in tmp_path.glob("out/**/edits/000001.json"):
        path.unlink()
    assert "edits/000001.json is missing" in mtls("check", "out", code=1).printed
    mtls("run", "in", "--output", "out", code=1)
    assert "000001.json is lost" in mtls("edit", "out", "rename", "story-Flood", "Second").printed
    assert [row["name"] for row in rows("out", "timelines")] == ["Second"]
    mtls("check", "out")
