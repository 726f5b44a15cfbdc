"""What a folder was told, it remembers."""

import json
from pathlib import Path

import pytest

from mtls_spark.config import Config
from mtls_spark.store.folder import Folder
from tests.commands import article, in_use, mtls
from tests.nightly import rows, save


def test_a_night_without_its_settings_keeps_its_runs_and_its_records(tmp_path):
    czech = article("a", text="Přehrada u Žďáru se v pondělí protrhla a řeka zaplavila tři vesnice.")
    crawl, out = tmp_path / "a.jsonl", tmp_path / "out"
    crawl.write_bytes(json.dumps(czech, ensure_ascii=False).encode("cp1250") + b"\n")
    mtls("run", crawl, "--output", out, "--set", "input.encoding=cp1250", "--set", "run.keep_runs=365")
    for _ in range(8):
        printed = mtls("run", crawl, "--output", out).printed
    assert in_use(out) == [czech["text"]] and len(list(out.glob("commits/*"))) == 9 and "run.keep_runs=365" in printed


def test_set_changes_one_a_file_replaces_them_all_and_a_reset_drops_them(tmp_path):
    crawl, out = save(tmp_path / "a.jsonl", [article("a")]), tmp_path / "out"

    def night(*flags):
        printed = mtls("run", crawl, "--output", out, *flags).printed
        settings = json.loads(rows(out, "run")[0]["settings"])
        return settings["run"]["keep_runs"], settings["input"]["max_depth"], printed.count("Changed ")

    assert night("--set", "run.keep_runs=30") == (30, 50, 0)
    assert night("--set", "input.max_depth=9") == (30, 9, 1)
    mtls("forget", out, "--url", "https://news.example/other")
    mtls("edit", out, "rename", "story-Flood", "Ours")
    assert night() == (30, 9, 0)
    assert night("--config", save(tmp_path / "own.toml", ["[run]", "keep_runs = 12"])) == (12, 50, 2)
    assert night("--reset-settings", "--set", "input.max_depth=8") == (7, 8, 2)


def test_a_replay_stays_on_its_day(tmp_path):
    crawl = save(tmp_path / "a.jsonl", [article("a"), article("b", published="2024-03-06")])
    mtls("run", crawl, "--output", tmp_path / "out", "--as-of", "2024-03-05")
    mtls("run", crawl, "--output", tmp_path / "out")
    assert len(in_use(tmp_path / "out")) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_folder_that_was_told_nothing_follows_today_s_defaults(version):
    from mtls_spark.pipeline.remembered import differences, settings_of

    commit = Folder.at(str(Path(__file__).parents[1] / f"store/format-{version}")).newest()
    assert differences(Config(), settings_of(commit)) == {}
