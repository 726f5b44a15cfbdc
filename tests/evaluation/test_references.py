import gzip
import json
from datetime import date

import pyarrow as pa
import pytest

from mtls_spark.errors import UsageError
from mtls_spark.evaluation.references import read_references, timelines_from_entries

RULE = "-" * 32
TEXT = f"2020-01-02\nThe café shut.\nPeople left.\n{RULE}\n2020-01-05\nIt reopened.\n{RULE}\n"
PAIRS = [["2020-01-02T00:00:00", ["The café shut.", "People left."]], ["2020-01-05 00:00:00", ["It reopened."]]]
EXPECTED = {date(2020, 1, 2): ["The café shut.", "People left."], date(2020, 1, 5): ["It reopened."]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("windows-1252"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \n\n"),
        TEXT.replace(RULE, ""),
        TEXT.replace("2020-01-0", "2020/1/"),
        "2020-01-02\nThe café shut.\n---\n2020-01-05\nIt reopened.\n---\n2020-01-02\nPeople left.",
        json.dumps(PAIRS) + "\n",
        json.dumps(PAIRS, indent=2),
    ],
)
def test_every_form_reads_the_same(tmp_path, content):
    assert read_references([write(tmp_path / "cafe.txt", content)]) == {"cafe": EXPECTED}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty timeline"),
        ("2020-01-02\n", "empty timeline"),
        ("[]", "empty timeline"),
        ("My timeline\n" + TEXT, "line 1: expected a date as YYYY-MM-DD, but found 'My timeline'"),
        (TEXT.replace("01-05", "02-30"), "line 5: expected a date"),
        ("2020-01-02\nShut.\n01/05/2020\nOpen.", "line 3: expected a date"),
        (json.dumps(PAIRS) + "\n[[", "line 2: broken JSON"),
        ('{"text": "an article"}', "line 1: expected a timeline"),
        ('[["2020-01-02", [1]]]', "expected a timeline"),
        ('[["2020-01", ["A month."]]]', "expected a date"),
        (gzip.compress(TEXT.encode(), mtime=0), "not plain text"),
    ],
)
def test_a_bad_reference_is_refused_by_file_and_line(tmp_path, content, message):
    with pytest.raises(UsageError, match=message) as error:
        read_references([write(tmp_path / "bad.txt", content)])
    assert "bad.txt" in str(error.value)


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read the reference .*gone\.txt"):
        read_references([tmp_path / "gone.txt"])
    with pytest.raises(UsageError, match="holds no"):
        read_references([tmp_path])


def test_names_tell_references_apart_and_a_file_counts_once(tmp_path):
    first = write(tmp_path / "flood/bbc.txt", TEXT)
    write(tmp_path / "vote/bbc.txt", TEXT)
    assert list(read_references([first, tmp_path])) == ["flood/bbc", "vote/bbc"]
    several = write(tmp_path / "strike/timelines.jsonl", f"{json.dumps(PAIRS)}\n" * 2)
    assert list(read_references([several])) == ["strike#1", "strike#2"]
    assert len(read_references([first, write(first.with_suffix(".jsonl"), json.dumps(PAIRS))])) == 2


def test_entries_are_gathered_in_order():
    rows = [
        {"timeline_id": "t", "date": day, "position": position, "text": text}
        for day, texts in EXPECTED.items()
        for position, text in enumerate(texts)
    ]
    assert timelines_from_entries(pa.Table.from_pylist(rows[::-1])) == {"t": EXPECTED}
