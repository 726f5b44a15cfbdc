"""Awkward but lawful arguments, and options that are given twice."""

import errno
import os

import feedparser
import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.main import main
from mtls_spark.pipeline.runtime import Runtime
from tests.commands import article, mtls
from tests.nightly import MARCH, rows, save


@pytest.fixture
def out(tmp_path):
    mtls("run", save(tmp_path / "a.jsonl", [article("a")]), "--output", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "a", "--output", "b", "--output", "c"],
        ["run", "a", "--output", "b", "--config", "paper", "--config", "multilingual"],
        ["run", "a", "--output", "b", "--query", "dam", "--query", "strike"],
        ["timeline", "a", "--timeline", "1234", "--timeline", "5678"],
        ["brief", "a", "--since", "1", "--since", "2"],
    ],
)
def test_an_option_that_takes_one_value_refuses_a_second(arguments):
    assert "is given twice" in mtls(*arguments, code=2).printed


@pytest.mark.parametrize("name", ["-x z", "-x", "--by"])
def test_an_edit_s_text_may_follow_its_options_and_look_like_one(out, name):
    mtls("edit", out, "rename", "story-Flood", "--by", "me", "--", name)
    assert [row["name"] for row in rows(out, "timelines")] == [name]
    assert "unrecognized" in mtls("edit", out, "rename", "story-Flood", "--bye", code=2).printed.lower()


def test_an_edit_on_a_full_disk_names_the_folder_s_disk(out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    printed = mtls("edit", out, "rename", "story-Flood", "Ours", code=1).printed
    assert "No space left" in printed and str(out) in printed and "TMPDIR" not in printed


def test_each_folder_s_feed_has_an_id_of_its_own_for_good(out, tmp_path):
    def feed_id(folder):
        return feedparser.parse(mtls("brief", folder, "--format", "atom").printed).feed.id

    first = feed_id(out)
    for folder in (out.rename(tmp_path / "moved"), out):
        mtls("run", tmp_path / "a.jsonl", "--output", folder)
    assert feed_id(tmp_path / "moved") == first != feed_id(out)


def test_a_folder_may_have_a_backslash_in_its_name(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Runtime, "encoder", lambda _: WordEncoder())
    out = tmp_path / "a\\b [1]"
    assert main(["run", str(save(tmp_path / "c\\d.jsonl", MARCH[:5])), "--output", str(out), "--engine", "duckdb"]) == 0
    assert "5" in mtls("sql", out, "SELECT count(*) FROM articles").printed
