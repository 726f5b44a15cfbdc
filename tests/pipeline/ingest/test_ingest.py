import gzip
import json
import os
from collections import Counter

import pytest

from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest import parse, plan
from mtls_spark.pipeline.ingest.inputs import InputFile, list_inputs
from mtls_spark.store.folder import Folder
from mtls_spark.store.tables import STATUSES
from tests.nightly import note, rows, save, tables, toy_night

FLOOD = [note("flood", n) for n in range(5)]


def listed(tmp_path, *paths):
    found = list_inputs([str(tmp_path / path) for path in paths], Folder.at(str(tmp_path / "in/out")))
    return [os.path.relpath(file.path, tmp_path / "in") for file in found.files]


def test_folders_are_listed_in_depth_without_markers_or_output_folders(tmp_path):
    data = ["_night.jsonl", "a [1].jsonl", "deep/.er/b:c.jsonl"]
    others = ["_SUCCESS", ".a.crc", "_temporary/x.jsonl", "out/x.jsonl", "old/mtls-spark.json", "old/x.jsonl"]
    for name in data + others:
        save(tmp_path / "in" / name, [])
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    assert listed(tmp_path, "in") == data
    assert listed(tmp_path, "in/a [1].jsonl", "in/a*", "in/{_n,zz}*.jsonl") == data[:2]


@pytest.mark.parametrize("path", ["nowhere.jsonl", "in/*.csv"])
def test_an_input_that_matches_nothing_is_refused_before_the_folder_is_made(tmp_path, path):
    with pytest.raises(UsageError, match="No file or folder matches"):
        toy_night(tmp_path / path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UsageError, match="pipe"):
        toy_night(tmp_path / "pipe", tmp_path / "out")


def test_work_is_shared_out_by_size():
    sizes = {"big.jsonl": 100 << 20, "crawl.warc.gz": 60 << 20, **{f"{n}.json": 1 << 20 for n in range(40)}}
    tasks = plan.share_out([InputFile(name, name, size, 0, True) for name, size in sizes.items()], 3)
    loads = [
        sum(file.size // n if file.path != "crawl.warc.gz" else file.size * (i == 0) for file, (i, n) in task)
        for task in tasks
    ]
    assert sum(loads) == 200 << 20 and max(loads) < 76 << 20


def test_a_file_read_in_parts_and_in_another_order_gives_the_same_tables(tmp_path, monkeypatch):
    articles = [*(note("flood", n) for n in range(30)), "not JSON", "not JSON"]
    toy_night(save(tmp_path / "a.jsonl", articles), tmp_path / "whole")
    monkeypatch.setattr(plan, "PART_BYTES", 700)
    toy_night(save(tmp_path / "b.jsonl", articles[:9] + articles[:8:-1]), tmp_path / "parts")
    assert tables(tmp_path / "whole", ("file", "position")) == tables(tmp_path / "parts", ("file", "position"))


def test_a_small_file_that_unpacks_to_many_batches_is_read_in_full(tmp_path, monkeypatch):
    monkeypatch.setattr(parse, "_BATCH_ROWS", 2)
    assert toy_night(save(tmp_path / "a.jsonl", FLOOD), tmp_path / "out").summary["records_used"] == 5


def test_the_counts_add_up_and_each_reject_has_its_place(tmp_path):
    lines = [*FLOOD, FLOOD[0], "not JSON", "not JSON", note("flood", 9, text=None)]
    summary = toy_night(save(tmp_path / "a.jsonl", lines), tmp_path / "out").summary
    assert (summary["records_used"], summary["records_rejected"], summary["records_repeated"]) == (5, 3, 1)
    assert sum(summary[f"records_{status}"] for status in (*STATUSES, "repeated")) == summary["records_read"] == 9
    rejects = [row for row in rows(tmp_path / "out", "articles") if row["status"] == "rejected"]
    assert sorted(row["position"] for row in rejects) == ["line 7", "line 8", "line 9"]
    assert {row["file"] for row in rejects} == {str(tmp_path / "a.jsonl")}


def test_only_changed_files_are_parsed_and_only_new_records_stored(tmp_path):
    save(tmp_path / "in/a.jsonl", [*FLOOD[:2], "not JSON"])
    save(tmp_path / "in/b.jsonl", FLOOD[2:4])
    toy_night(tmp_path / "in", tmp_path / "out")
    save(tmp_path / "in/a.jsonl", [*FLOOD[:2], "not JSON", FLOOD[4]])
    summary = toy_night(tmp_path / "in", tmp_path / "out").summary
    names = ("files_read", "files_skipped", "records_read", "records_repeated", "records_used", "total_records")
    assert [summary[name] for name in names] == [1, 1, 4, 3, 1, 6]


def test_a_file_that_grows_while_it_is_read_is_read_again(tmp_path, monkeypatch):
    path = save(tmp_path / "a.jsonl", FLOOD[:2])
    read = parse.read_records

    def read_and_grow(*arguments):
        yield from read(*arguments)
        save(path, FLOOD)

    with monkeypatch.context() as patch:
        patch.setattr(parse, "read_records", read_and_grow)
        assert toy_night(path, tmp_path / "out").summary["total_used"] == 2
    assert toy_night(path, tmp_path / "out").summary["total_used"] == 5


def test_a_truncated_file_is_named_once_and_an_unreadable_one_is_tried_again(tmp_path, monkeypatch):
    save(tmp_path / "in/good.jsonl", FLOOD[:2])
    locked = save(tmp_path / "in/locked.jsonl", FLOOD[2:])
    packed = gzip.compress("".join(json.dumps(note("vote", n)) + "\n" for n in range(300)).encode())
    (tmp_path / "in/cut.jsonl.gz").write_bytes(packed[: len(packed) // 2])

    def open_local(path):
        if path == str(locked):
            raise PermissionError(13, "Permission denied")
        return open(path, "rb")

    with monkeypatch.context() as patch:
        patch.setattr(parse, "open_local", open_local)
        faults = toy_night(tmp_path / "in", tmp_path / "out").faults
    assert faults.pop(str(locked)) == "unreadable file: Permission denied"
    assert faults[str(tmp_path / "in/cut.jsonl.gz")].startswith("truncated file")
    again = toy_night(tmp_path / "in", tmp_path / "out")
    assert (again.faults, again.summary["files_read"], again.summary["records_used"]) == ({}, 1, 3)


def test_a_run_that_could_read_nothing_succeeds_once_it_can(tmp_path, monkeypatch):
    path = save(tmp_path / "a.jsonl", FLOOD)
    with monkeypatch.context() as patch, pytest.raises(UsageError, match=r"unreadable file.*a\.jsonl"):
        patch.setattr(parse, "open_local", lambda *_: (tmp_path / "not mounted").open("rb"))
        toy_night(path, tmp_path / "out")
    assert toy_night(path, tmp_path / "out").summary["total_used"] == 5


@pytest.mark.parametrize(("share", "number", "fails"), [(0.2, 2, True), (0.5, 2, False), (0.2, 3, False)])
def test_a_run_fails_past_both_limits_on_malformed_records(tmp_path, share, number, fails):
    toy_night(save(tmp_path / "a.jsonl", [note("vote", 1)]), tmp_path / "out")
    path = save(tmp_path / "b.jsonl", [*FLOOD, *["not JSON"] * 3])
    limits = (f"input.max_malformed_share={share}", f"input.max_malformed={number}")
    if fails:
        with pytest.raises(UsageError, match=r"3 of 8 records are malformed.*b\.jsonl"):
            toy_night(path, tmp_path / "out", *limits)
    else:
        toy_night(path, tmp_path / "out", *limits)
    assert len(rows(tmp_path / "out", "articles")) == (1 if fails else 9)


def test_input_with_no_text_field_is_refused_with_the_fields_that_it_has(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"published": "2024-03-01", "prose": "The dam broke."}] * 2)
    with pytest.raises(UsageError, match=r"input\.text_field.*prose"):
        toy_night(path, tmp_path / "out")
    assert toy_night(path, tmp_path / "out", "input.text_field=prose").summary["total_used"] == 1


def test_a_stray_file_in_the_crawl_folder_does_not_stop_the_night(tmp_path):
    save(tmp_path / "in/a.jsonl", FLOOD)
    toy_night(tmp_path / "in", tmp_path / "out")
    (tmp_path / "in/logo.png").write_bytes(b"\x89PNG\r\n")
    assert list(toy_night(tmp_path / "in", tmp_path / "out").faults) == [str(tmp_path / "in/logo.png")]


def test_new_input_settings_replace_what_the_old_ones_made_of_a_file(tmp_path):
    def months():
        return Counter(row["published"].month for row in rows(tmp_path / "out", "articles"))

    crawl = tmp_path / "tonight.jsonl"
    toy_night(save(crawl, [note("vote", 1, published="2024-01-09")]), tmp_path / "out", "input.date_order=mdy")
    save(crawl, [note("flood", n, published="03/04/2024") for n in range(3)])
    toy_night(crawl, tmp_path / "out", "input.date_order=mdy")
    assert months() == {1: 1, 3: 3}
    toy_night(crawl, tmp_path / "out", "input.date_order=dmy")
    assert months() == {1: 1, 4: 3}  # the record of the file that had this name before stays
    toy_night(crawl, tmp_path / "out", "input.date_order=mdy")
    assert months() == {1: 1, 3: 3}
