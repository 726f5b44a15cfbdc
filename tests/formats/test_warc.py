import gzip
import random
import zlib
from datetime import UTC, date, datetime

import brotli
import pytest
import zstandard

from benchmarks.inputs.spellings import archive, page, response, warc_record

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
        (None, "dated by the page: its publication tag"),
    ]
    last = records[-1]
    assert (last.text, last.title, last.source) == (articles[0]["text"], "Flood, part 0", "news.example")
    assert (last.published, last.fetched, last.position) == (date(2024, 3, 5), FETCHED.timestamp(), "record 5")


def test_a_page_in_its_servers_encoding_and_compression(read, articles):
    body = gzip.compress(page(articles[1]).decode().replace('<meta charset="utf-8">', "").encode("cp1252"))
    (record,) = read(response(URL, FETCHED, body, "text/html; charset=ISO-8859-1\r\nContent-Encoding: gzip"))
    assert record.text == articles[1]["text"]


def chunked(body):
    pieces = [body[at : at + 90] for at in range(0, len(body), 90)]
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])


@pytest.mark.parametrize(
    ("headers", "send"),
    [
        ("Content-Encoding: br", brotli.compress),
        ("Content-Encoding: zstd", zstandard.compress),
        ("Content-Encoding: Deflate", zlib.compress),
        ("Content-Encoding: deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("Content-Encoding: gzip, br", lambda body: brotli.compress(gzip.compress(body))),
        ("Transfer-Encoding: Chunked", chunked),
        ("Transfer-Encoding: gzip, chunked", lambda body: chunked(gzip.compress(body))),
        ("transfer-encoding: CHUNKED\r\ncontent-encoding: BR", lambda body: chunked(brotli.compress(body))),
        ("Content-Encoding: br\r\nTransfer-Encoding: chunked", bytes),  # the crawler has undone both
        ("Content-Encoding: utf-8", bytes),
    ],
)
def test_a_page_is_read_however_it_was_sent(read, articles, headers, send):
    (record,) = read(response(URL, FETCHED, send(page(articles[0])), f"text/html\r\n{headers}"))
    assert (record.status, record.text) == (None, articles[0]["text"])


@pytest.mark.parametrize("coding", ["br", "zstd", "gzip", "compress", "identity"])
def test_a_body_that_cannot_be_decoded_is_rejected_with_that_cause(read, articles, coding):
    noise = response(URL, FETCHED, random.Random(0).randbytes(900), f"text/html\r\nContent-Encoding: {coding}")
    first, second = read(noise + response(URL, FETCHED, page(articles[0])))
    assert (first.status, first.reason.partition(":")[0], first.url) == ("rejected", "undecodable body", URL)
    assert second.status is None


@pytest.mark.parametrize("address", ["metadata://gnu.org/software/wget/warc/wget.log", "<urn:text:a>", "file:///a.txt"])
def test_only_web_addresses_are_pages(read, address):
    log = b'"wget" "--header" "Cookie: session=hush" was run by the night desk, and it saved the whole of the site.'
    (record,) = read(warc_record("resource", address, FETCHED, "text/plain", log))
    assert (record.status, record.reason.partition(":")[0]) == ("excluded", "not a page")
    assert "hush" not in repr(record)


@pytest.mark.parametrize("pack", [bytes, zstandard.compress])
def test_a_zstd_archive_with_a_dictionary(read, articles, pack):
    records = archive(articles, wet=True)
    dictionary = zstandard.train_dictionary(2000, records * 20)
    stored = pack(dictionary.as_bytes())
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, records)
    data = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames)
    assert [record.text for record in read(data)] == [article["text"] for article in articles]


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


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip), ("br", brotli), ("zstd", zstandard)])
def test_a_page_that_expands_too_far_costs_one_record(read, articles, coding, pack):
    bomb = response(URL, FETCHED, pack.compress(b" " * 3_000_000), f"text/html\r\nContent-Encoding: {coding}")
    first, second = read(bomb + archive(articles, wet=True)[0], max_record_mb=1)
    assert (first.reason.partition(":")[0], second.status) == ("record too large", None)


def test_an_endless_header(read):
    assert "header is over 1 MB" in read(b"WARC/1.0\r\nX: " + b"x" * 2_000_000)[0].reason


def test_menus_are_dropped_from_a_wet_page(read, articles):
    text = f"Dam fails\nHome\nWorld\nSport\n{articles[0]['text']}\nTerms\nPrivacy\nContact\n"
    (record,) = read(warc_record("conversion", URL, FETCHED, "text/plain", text.encode()))
    assert (record.title, record.text, record.reason) == ("Dam fails", articles[0]["text"], "dated by its crawl")
