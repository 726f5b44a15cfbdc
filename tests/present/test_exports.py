import csv
import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mtls_spark.evaluation.references import read_references, timelines_from_entries
from mtls_spark.present.safe import cell, markdown, plain, web_url
from mtls_spark.store.reader import open_run
from tests.present.markup import RENDERER, Parsed


def test_markdown_has_a_section_a_story_and_a_linked_item_an_entry(mtls, news):
    out = mtls("export", news)
    assert out.count("## ") == 3 and out.count("\n- ") == 6
    item = "- **2024-03-04** The river broke its banks on Monday. ([Courier](https://example.org/f100d0000001-0/0), 3"
    assert item in out
    assert out.startswith("## Marlow flood\n\nRiver floods Marlow\n\nLatest: Marlow dries out\n\n")


def test_a_csv_file_opens_in_a_spreadsheet(mtls, news, tmp_path):
    mtls("export", news, "--output", path := tmp_path / "new" / "all.CSV")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    assert [row["rank"] for row in rows] == list("111223")
    assert [rows[0][column] for column in ("name", "n_reports", "n_sources")] == ["Marlow flood", "3", "3"]
    assert "São Bento" in rows[1]["text"] and (rows[1]["date"], rows[1]["date_stated"]) == ("2024-03-06", "false")


def test_timelinejs_groups_several_stories_and_titles_one(mtls, news):
    slides = json.loads(mtls("export", news, "--format", "timelinejs"))["events"]
    assert len({slide["unique_id"] for slide in slides}) == 6 and len({slide["group"] for slide in slides}) == 3
    assert slides[0]["start_date"] == {"year": 2024, "month": 3, "day": 4}
    one = json.loads(mtls("export", news, "--format", "timelinejs", "--timeline", "5717"))
    assert one["title"]["text"]["headline"] == "Dock strike" and "group" not in one["events"][0]


def test_tilse_files_read_back_as_the_same_timelines(mtls, news, tmp_path):
    mtls("export", news, "--format", "tilse", "--output", tmp_path)
    assert read_references([tmp_path]) == timelines_from_entries(open_run(news).read("entries"))
    out = mtls("export", news, "--format", "tilse", "--timeline", "5717")
    assert out == f"2024-03-21\nDockers stopped work on Thursday.\n{'-' * 32}\n"


@pytest.mark.parametrize("kind", ["markdown", "csv", "timelinejs"])
def test_a_run_without_stories_exports_none(mtls, empty, kind):
    assert "2024" not in mtls("export", empty, "--format", kind)


def test_crawled_text_stays_text_in_markdown_and_timelinejs(mtls, hostile, hostile_texts):
    slides = json.loads(mtls("export", hostile, "--format", "timelinejs"))["events"]
    assert not any(slide["autolink"] for slide in slides)
    assert not set("<>&") & set("".join(slide["group"] for slide in slides))  # TimelineJS would undo an escape
    fields = "".join(slide["text"]["headline"] + slide["text"]["text"] for slide in slides)
    for page in Parsed(fields), Parsed(RENDERER.render(mtls("export", hostile))):
        assert page.tags <= {"h2", "p", "ul", "li", "strong", "a"}
        assert len(page.links) == 2 and all(link.startswith("https://example.org/") for link in page.links)
        assert all(page.text.count(plain(text)) >= 2 for text in hostile_texts)


def test_crawled_text_stays_text_in_csv_and_tilse(mtls, hostile, hostile_texts):
    out = mtls("export", hostile, "--format", "csv")
    assert out.replace("\n", "").isprintable()
    assert not [value for row in csv.reader(io.StringIO(out)) for value in row if value.startswith(tuple("=+-@"))]
    lines = mtls("export", hostile, "--format", "tilse", "--timeline", "bad2").splitlines()
    assert len(lines) == 3 and lines[1] == plain(hostile_texts[2])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab1 .:/\\`*_[]()<>&;#!|~-+=\n\x1b", max_size=24))
@example("12. a")
@example("1.5 million")
def test_any_text_survives_markdown(text):
    page = Parsed(RENDERER.render(markdown(text)))
    assert page.tags <= {"p"} and page.text.strip() == plain(text).strip()


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "  =1", "\tx", "\n=1", "＝1", "\u202e=1"])
def test_a_formula_is_quoted_however_it_starts(text):
    assert cell(text).startswith("'")


@pytest.mark.parametrize("url", [None, "", "//a.org", "data:text/html,x", "http://", "http://[", "https://a.org/\nb"])
def test_only_a_web_address_becomes_a_link(url):
    assert web_url(url) is None


def test_a_web_address_keeps_its_meaning():
    assert web_url(" HTTPS://a.org/é%20(1)?a=1&b=2#c ") == "HTTPS://a.org/%C3%A9%20%281%29?a=1&b=2#c"
