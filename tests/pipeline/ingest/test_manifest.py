"""Which input files may be deleted, and what can be read again without them."""

import gzip
import json
from pathlib import Path

import pytest

from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest import parse, plan
from tests.nightly import everything_in, note, rows, save, tables, take_down, toy_build, toy_night

FLOOD = [note("flood", n) for n in range(5)]


def verdicts(out):
    return {row["file"] and Path(row["file"]).name: row["safe_to_delete"] for row in rows(out, "inputs")}


def test_only_a_file_that_is_stored_in_full_is_safe_to_delete(tmp_path):
    crawl, out = tmp_path / "in", tmp_path / "out"
    save(crawl / "whole.jsonl", FLOOD)
    save(crawl / "again.jsonl", FLOOD[:2])
    save(crawl / "empty.jsonl", [])
    save(crawl / "half.jsonl", [note("vote", 1), json.dumps(note("vote", 2))[:40]])
    packed = gzip.compress("".join(json.dumps(note("strike", n)) + "\n" for n in range(300)).encode())
    (crawl / "cut.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    (crawl / "gone.jsonl").symlink_to(tmp_path / "not mounted")
    safe = dict.fromkeys(["whole.jsonl", "again.jsonl", "empty.jsonl"], True)
    for _ in ("read", "skipped"):
        assert toy_night(crawl, out).summary["files_not_stored"] == 3
        assert verdicts(out) == safe | dict.fromkeys(["half.jsonl", "cut.jsonl.gz", "gone.jsonl"], False)
    with pytest.raises(UsageError, match=r"3 of 6 input files.*cut\.jsonl\.gz \(truncated file\)"):
        toy_night(crawl, out, "run.strict=true")
    assert rows(out, "run")[0]["number"] == 2
    assert toy_night([crawl / name for name in safe], out, "run.strict=true").run.number == 3


def test_a_file_that_grows_while_it_is_read_is_not_safe(tmp_path, monkeypatch):
    path, read = save(tmp_path / "a.jsonl", FLOOD[:2]), parse.read_records
    monkeypatch.setattr(parse, "read_records", lambda *given: (list(read(*given)), save(path, FLOOD))[0])
    toy_night(path, tmp_path / "out")
    assert rows(tmp_path / "out", "inputs")[0]["reason"] == "it changed while it was read"


def test_a_file_named_after_a_forgotten_article_is_named_no_more(tmp_path):
    save(tmp_path / "in/all.jsonl", FLOOD)
    save(tmp_path / "in/mayor-arrested.json", [note("vote", 1)])
    toy_night(tmp_path / "in", tmp_path / "out")
    take_down(tmp_path / "out", toy_build, urls=[note("vote", 1)["url"], FLOOD[0]["url"]])
    toy_night(tmp_path / "in", tmp_path / "out")
    assert verdicts(tmp_path / "out") == {"all.jsonl": True, None: True}
    assert "mayor-arrested" not in everything_in(tmp_path / "out")


def test_ambiguous_dates_are_settled_after_their_file_is_gone(tmp_path):
    path = save(tmp_path / "a.jsonl", [*FLOOD, *(note("vote", n, published=f"0{n}/04/2024 10:30") for n in (2, 3))])
    toy_night(path, tmp_path / "known", "input.date_order=dmy")
    out = tmp_path / "out"
    assert toy_night(path, out).summary["total_rejected"] == 2 and verdicts(out) == {"a.jsonl": True}
    path.unlink()
    assert toy_night(out, out, "input.date_order=dmy").summary["counts"]["records_redated"] == 2
    history = ("run", "changes")
    assert tables(out, skip=history) == tables(tmp_path / "known", skip=history)


def test_better_readers_read_present_files_again_and_spare_an_earlier_export_of_the_same_name(tmp_path, monkeypatch):
    pinned = note("flood", 0, text="The river rose. " * 300)
    path, out = tmp_path / "export.jsonl", tmp_path / "out"
    toy_night(save(path, [pinned, note("vote", 1)]), out)
    toy_night(save(path, [pinned, note("strike", 2, text="Dockers &amp; pilots struck.")]), out)
    read = parse.read_records

    def read_better(*given):
        return (type(one)(**vars(one) | {"text": one.text.replace("&amp;", "and")}) for one in read(*given))

    monkeypatch.setattr(parse, "read_records", read_better)
    monkeypatch.setattr(plan, "cache_version", lambda *_: "the next release")
    assert toy_night(path, out).summary["counts"]["records_retired"] == 1
    assert {row["text"] for row in rows(out, "entries")} == {
        pinned["text"],
        note("vote", 1)["text"],
        "Dockers and pilots struck.",
    }
