import gzip
from datetime import UTC, date, datetime

import pytest

from benchmarks.spellings import archive, page, response, warc_record

URL, FETCHED = "https://www.news.example/dam", datetime(2024, 3, 6, 12, tzinfo=UTC)


def test_only_pages_become_records(read, articles):
    records = read(
        warc_record("warcinfo", "", FETCHED, "application/warc-fields", b"software: x")
        + response(URL, FETCHED, b"\xff\xd8", "image/jpeg")
        + response(URL, FETCHED, page(articles[0]), status="404 Not Found")
        + response(URL, FETCHED, b"<html><body></body></html>")
        + response(URL, FETCHED, page(articles[0]))
    )
    assert [(record.status, record.reason) for record in records] == [
        ("excluded", "not a page: image/jpeg"),
        ("excluded", "not a page: HTTP status 404"),
        ("excluded", "no article in the page"),
        (None, None),
    ]
    last = records[-1]
    assert (last.text, last.title, last.source) == (articles[0]["text"], "Flood, part 0", "news.example")
    assert (last.published, last.fetched, last.position) == (date(2024, 3, 5), FETCHED.timestamp(), "record 5")


def test_a_page_in_its_servers_encoding_and_compression(read, articles):
    body = gzip.compress(page(articles[1]).decode().replace('<meta charset="utf-8">', "").encode("cp1252"))
    (record,) = read(response(URL, FETCHED, body, "text/html; charset=ISO-8859-1\r\nContent-Encoding: gzip"))
    assert record.text == articles[1]["text"]


def test_a_pages_date_is_judged_by_its_crawl_and_not_by_the_clock(read, articles):
    body = page(articles[0] | {"published": "2090-03-05"})
    assert read(response(URL, FETCHED, body))[0].reason.startswith("implausible date")
    assert read(response(URL, FETCHED.replace(year=2090), body))[0].published == date(2090, 3, 5)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_anywhere_in_a_record_is_named(read, articles, pack):
    first, second = pack(archive(articles, wet=True)[0]), pack(response(URL, FETCHED, b"x" * 20, "image/png"))
    for size in range(2, len(second) - 4, 3):
        records = read(first + second[:size])
        assert records[0].text == articles[0]["text"]
        assert (records[-1].status, records[-1].position) == ("rejected", "file"), size


def test_a_record_of_the_wrong_length_is_rejected(read, articles, capsys):
    records = read(b"".join(archive(articles, wet=True)).replace(b"The dam", b"The very old dam"))
    assert [record.status for record in records] == ["rejected", None, None, None]
    assert not capsys.readouterr().err


def test_limits(read, articles):
    bomb = response(URL, FETCHED, gzip.compress(b" " * 3_000_000), "text/html\r\nContent-Encoding: gzip")
    assert [r.status for r in read(bomb + archive(articles, wet=True)[0], max_record_mb=1)] == ["rejected", None]
    assert "header is over 1 MB" in read(b"WARC/1.0\r\nX: " + b"x" * 2_000_000)[0].reason


def test_menus_are_dropped_from_a_wet_page(read, articles):
    text = f"Dam fails\nHome\nWorld\nSport\n{articles[0]['text']}\nTerms\nPrivacy\nContact\n"
    (record,) = read(warc_record("conversion", URL, FETCHED, "text/plain", text.encode()))
    assert (record.title, record.text, record.reason) == ("Dam fails", articles[0]["text"], "dated by its crawl")
