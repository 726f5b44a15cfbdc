"""A stored record gives way only to a better reading of itself."""

import json
import os
from datetime import UTC, datetime

import pytest

from benchmarks.inputs.spellings import page, response
from tests.commands import article, in_use, mtls, prose, statuses
from tests.nightly import rows, save

pytestmark = pytest.mark.slow

WHOLE = article("a", text=prose("a", 30))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("shared", [{}, {"title": "Market report"}, {"url": None, "title": "Briefs"}])
def test_an_overwritten_file_loses_nothing_to_a_change_of_settings(tmp_path, shared):
    for number in range(3):
        save(
            tmp_path / "latest.jsonl",
            [article("pinned", text=prose("pinned", 80)), *(article(f"{number}-{n}") | shared for n in range(3))],
        )
        mtls("run", "latest.jsonl", "--output", "out", *["--set", "input.max_record_mb=64"] * (number == 2))
    assert statuses("out") == ["used"] * 10


def test_a_usable_record_does_not_give_way_to_an_unusable_reading(tmp_path):
    save(tmp_path / "a.jsonl", [article("a", written="soon"), article("b")])
    mtls("run", "a.jsonl", "--output", "out")
    mtls("run", "a.jsonl", "--output", "out", "--set", "input.date_field=written")
    assert in_use("out") == sorted([prose("a"), prose("b")])


def test_versions_keep_their_order_when_their_files_are_read_better(tmp_path):
    for night, text in enumerate(sorted([prose(1), prose(2), prose(3)])):
        save(
            tmp_path / f"in/{night}.jsonl",
            [article("a", text=prose(f"wrong {night}"), story=text, published=f"2024-03-0{9 - night}")],
        )
        mtls("run", "in", "--output", "out")
    mtls("run", "in", "--output", "out", "--set", "input.text_field=story")
    assert in_use("out") == [text] and statuses("out") == ["superseded", "superseded", "used"]


def test_addresses_that_differ_are_versions_only_by_like_texts(tmp_path):
    corrected = WHOLE | {"url": WHOLE["url"] + "?ref=home", "text": WHOLE["text"] + " The toll is nine."}
    for night, arrived in enumerate([WHOLE, corrected, article("b", url=WHOLE["url"] + "?utm_content=2")]):
        mtls("run", save(tmp_path / f"{night}.jsonl", [arrived]), "--output", "out")
    assert in_use("out") == sorted([corrected["text"], prose("b")]) and statuses("out").count("superseded") == 1


@pytest.mark.parametrize(
    ("later", "wins"),
    [
        ("Subscribe to continue reading. Already a subscriber? Sign in.", False),
        ("Dieser Inhalt steht nur zahlenden Lesern offen.", False),
        (prose("a", 12), False),
        (prose("a", 20) + " Subscribe now to keep reading.", False),
        (prose("a", 28) + " The end was… [+300 chars]", False),
        ("We use cookies to give you the best of this site, as our partners do. " * 40, False),
        (prose("a", 28), True),
        (prose("rewritten", 12), True),
        ("This article has been retracted, as its central claim was false.", True),
    ],
    ids=["paywall", "notice", "teaser", "teaser and wall", "export", "cookies", "trimmed", "rewritten", "retraction"],
)
def test_a_stub_leaves_the_whole_text_in_use_and_a_real_change_does_not(tmp_path, later, wins):
    for night, text in enumerate([WHOLE["text"], later]):
        mtls("run", save(tmp_path / f"{night}.jsonl", [WHOLE | {"text": text}]), "--output", "out")
    assert in_use("out") == [later if wins else WHOLE["text"]]


def test_a_truncated_capture_leaves_the_whole_text_in_use(tmp_path):
    def capture(day, text):
        return response(WHOLE["url"], datetime(2024, 3, day, tzinfo=UTC), page(WHOLE | {"text": text}))

    cut = capture(6, prose("a", 27)).replace(b"WARC-Date", b"WARC-Truncated: length\r\nWARC-Date")
    (tmp_path / "a.warc").write_bytes(capture(5, WHOLE["text"]) + cut)
    mtls("run", "a.warc", "--output", "out")
    assert in_use("out") == [WHOLE["text"]]


@pytest.mark.parametrize("files", ["one a night", "overwritten", "appended to"])
def test_a_page_that_goes_back_to_an_earlier_text_is_followed(tmp_path, files):
    for night, text in enumerate(map(prose, "ABABA")):
        path = tmp_path / f"{night if files == 'one a night' else 'latest'}.jsonl"
        with path.open("a" if files == "appended to" else "w") as file:
            print(json.dumps(article("a", text=text)), file=file)
        mtls("run", path, "--output", "out")
        assert in_use("out") == [text]


def test_an_old_file_that_is_touched_or_copied_with_the_rest_brings_no_old_text_back(tmp_path):
    for night, text in enumerate(map(prose, "AB")):
        save(tmp_path / f"in/{night}.jsonl", [article("a", text=text)])
        mtls("run", "in", "--output", "out")
    os.utime("in/0.jsonl")
    mtls("run", "in", "--output", "out")
    os.rename("in", "moved")
    mtls("run", "moved", "--output", "out")
    assert in_use("out") == [prose("B")] and len(rows("out", "articles")) == 2
