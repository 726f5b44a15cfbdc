import gzip
import zipfile
from datetime import date, datetime

import pytest

from benchmarks.inputs.spellings import json_lines, parquet, table, tarred, workbook, zipped

PACKERS = [zipped, tarred, lambda files: gzip.compress(tarred(files)), lambda files: gzip.compress(zipped(files))]


@pytest.mark.parametrize("pack", PACKERS)
def test_each_member_is_read_as_a_file_and_named(read, articles, pack):
    files = {
        "a.jsonl.gz": gzip.compress(json_lines(articles[:1])),
        "more.zip": zipped({"b.parquet": parquet(articles[1:2])}),
        "2024-03-05/c.txt": b"It fell.",
        "source=Elm/d.csv": b"date;text\n03/04/2024;One.\n25/04/2024;Two.\n",
        "__MACOSX/._c.txt": b"\0\5\x16\7",
        "scan.pdf": b"%PDF-1.7",
    }
    *records, scan = read(pack(files))
    assert [(record.position, str(record.published)) for record in records] == [
        ("a.jsonl.gz, record 1", "2024-03-05"),
        ("more.zip, b.parquet, row 1", "2024-03-18"),
        ("2024-03-05/c.txt", "2024-03-05"),
        ("source=Elm/d.csv, line 2", "2024-04-03"),
        ("source=Elm/d.csv, line 3", "2024-04-25"),
    ]
    assert records[-1].source == "Elm"
    assert scan.position == "file" and scan.reason.startswith("unsupported format: PDF") and "scan.pdf" in scan.reason


def test_damage_costs_what_it_touches_and_is_named(read, articles):
    files = {"a.csv": table(articles[:1]), "b.csv": table(articles[1:2])}

    def causes(data):
        return [record.reason and record.reason.partition(":")[0] for record in read(data)]

    assert causes(zipped(files, zipfile.ZIP_STORED).replace(b"mayor", b"major")) == ["damaged file", None]
    assert causes(zipped(files)[:-30]) == ["truncated file"]
    assert causes(tarred(files)[:1024]) == causes(tarred(files).replace(b"b.csv", b"c.csv")) == [None, "truncated file"]


BLANK = gzip.compress(bytes(30 << 20))
DEEP = zipped({"3.zip": zipped({"2.zip": zipped({"1.zip": zipped({"a.txt": b"It fell."})})})})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a": bytes(70 << 20)}), "input.max_expansion"),
        (lambda: zipped({f"{n}.gz": BLANK for n in range(9)}), "input.max_expansion"),
        (lambda: workbook(News=[["date", "text"], *[[None, "a" * 32_000]] * 2500]), "input.max_expansion"),
        (lambda: b"{\\rtf1" + b"{" * 300, "nested too deeply"),
        (lambda: DEEP, "nested too deeply"),
        (lambda: zipped({"a": b"a"}, zipfile.ZIP_BZIP2), "not packed with Deflate"),
        (lambda: zipped({"t/a.parquet": b"", "t/_delta_log/0.json": b""}), "a Delta table"),
        (lambda: zipped({"xl/workbook.xml": b"<a>" * 300}), "nested too deeply"),
    ],
)
def test_a_container_past_a_limit_is_refused(read, make, cause):
    records = read(make())
    assert all(record.status for record in records) and cause in records[-1].reason


def test_a_workbook_as_a_person_keeps_it(read):
    header = [None, "Date", "Headline", "Text", "ID"]
    rows = [["Cuttings, March"], [], header, [None, datetime(2024, 3, 5, 23, 30), "Dam", "One.\nTwo.", 7], [], header]
    data = workbook(Notes=[["Ask Ann", "about April"]], March=[*rows, [None, 45357, None, "Three."]], Empty=[])
    notes, *records = read(data)
    assert (notes.status, notes.reason) == ("excluded", "not an article: the sheet Notes has no column of text")
    assert [(r.position, r.published, r.text, r.input_id) for r in records] == [
        ("March, row 4", date(2024, 3, 5), "One.\nTwo.", "7"),
        ("March, row 7", date(2024, 3, 6), "Three.", None),
    ]


def test_a_workbook_s_unknown_columns_are_listed(read):
    (record,) = read(workbook(Blatt=[["Export"], ["Datum", "Inhalt"], ["2024-03-05", "Neu."]]))
    assert record.reason == "no text field: set input.text_field to one of Datum, Inhalt"
