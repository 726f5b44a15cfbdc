import bz2
import gzip
import io
import lzma
import random
from collections import Counter
from dataclasses import astuple
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.spellings import SPELLINGS, differences, json_lines, page, parquet
from mtls_spark.config.input import InputConfig
from mtls_spark.formats import read_records

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_back_the_same(articles, spelling):
    assert differences(articles, spelling) == 0


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_joined_and_cut_off_compressed_files(read, articles, compress):
    data = compress(json_lines(articles))
    assert [record.status for record in read(data + data)] == [None] * 8
    *whole, last = read(data + data[:-20])
    assert len(whole) >= 4
    assert not any(record.status for record in whole)
    assert (last.position, last.reason) == ("file", "truncated file: the compressed data ends early")


@pytest.mark.parametrize("compress", COMPRESSORS[:3])
def test_damaged_compressed_files(read, articles, compress):
    data = compress(json_lines(articles))
    assert read(data[:60] + bytes(20) + data[80:])[-1].reason.startswith("damaged file")


def test_limits_on_decompression(read, articles):
    bomb = gzip.compress(json_lines(articles)) + gzip.compress(b"x" * (1 << 20)) * 5000
    assert [record.status for record in read(bomb)] == [None] * 4 + ["rejected"]
    assert "input.max_expansion" in read(bomb)[-1].reason
    assert "input.max_decompressed_gb" in read(bomb, max_decompressed_gb=0.01)[-1].reason


def test_a_failing_disk_is_not_taken_for_bad_content(articles):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() > 100:
                raise OSError("connection reset")
            return super().read(size)

    for data in (gzip.compress(json_lines(articles)), parquet(articles)):
        with pytest.raises(OSError, match="connection reset"):
            list(read_records(lambda data=data: Failing(data), "a", InputConfig()))


def test_parquet_shares_and_faults(read, articles):
    data = parquet(articles * 5, row_group_size=3)
    assert [record.position for record in read(data)] == [f"row {n}" for n in range(1, 21)]
    assert [record for i in range(3) for record in read(data, part=(i, 3))] == read(data) == read(gzip.compress(data))
    assert [r.reason for i in range(3) for r in read(data[:-9], part=(i, 3))] == [
        "truncated file: the Parquet footer is missing"
    ]


def test_one_bad_parquet_value_costs_at_most_its_row(read):
    text = pa.array([b"Caf\xe9.", b"Two.", b"Three."]).view(pa.string())
    out = io.BytesIO()
    pq.write_table(pa.table({"text": text, "date": pa.array([19787, 2**30, 19787], pa.date32())}), out)
    assert [(r.text, r.status) for r in read(out.getvalue())] == [
        ("Café.", None),
        ("Two.", "rejected"),
        ("Three.", None),
    ]


def test_partition_folders_fill_in_what_a_row_lacks(read):
    rows = json_lines([{"text": "One."}, {"text": "Two.", "date": "2024-01-01"}])
    records = read(rows, "s3://b/source=Le%20Monde%2FFR/year=2024/month=3/day=5/part-0")
    assert [(r.source, r.published) for r in records] == [
        ("Le Monde/FR", date(2024, m, d)) for m, d in [(3, 5), (1, 1)]
    ]
    assert read(rows, "dt=__HIVE_DEFAULT_PARTITION__/part-0")[0].reason == "no date"


@pytest.mark.parametrize(
    "text",
    [
        "Paris, France\nAt dawn, it fell .\n",
        "[Reuters] It fell .",
        "Title, date, source\n",
        '"It fell," he said.',
        "Text",
    ],
)
@pytest.mark.parametrize("folder", ["2010-01-13", "2010/01/13", "20100113"])
def test_any_prose_in_a_date_folder_is_an_article(read, text, folder):
    (record,) = read(text, f"Data/quake_bbc/InputDocs/{folder}/7.htm.txt")
    assert (record.text, record.published, record.status) == (text, date(2010, 1, 13), None)


def test_a_saved_page(read, articles):
    assert [(r.text, str(r.published)) for r in read(page(articles[0]))] == [(articles[0]["text"], "2024-03-05")]


@pytest.mark.parametrize(
    ("data", "path", "status", "reason"),
    [
        ("2010-01-12\nIt fell .\n" + "-" * 32 + "\n", "2024-01-01/timelines/a.txt", "excluded", "a reference timeline"),
        ("# Notes\n| date | text |\n|---|---|\n", "2024-01-01/README.md", "excluded", "YYYY-MM-DD/*.txt"),
        ("", "a.jsonl", "excluded", "empty file"),
        ("<feed><story>It fell.</story></feed>", "a.xml", "excluded", "a feed without items"),
        ("It fell.", "2024-02-30/a.txt", "rejected", "unreadable date"),
        ('["https://a.example", "https://b.example"]', "urls.json", "rejected", "no objects"),
        (b"PK\x03\x04rest", "a.csv", "rejected", "ZIP"),
        (b"\0\0\0\1Bud1\0\0\x10\0\0\0\x08\0", "2024-01-01/a.txt", "rejected", "binary data"),
        ("<?xml version='1.0'?>\n<urlset>a, 2024-03-05</urlset>", "a.xml", "rejected", "XML that is no RSS"),
        (b"PK" + bytes(28) + b"mimetypeapplication/vnd.oasis.opendocument.text", "a.odt", "rejected", "OpenDocument"),
        ("{\\rtf1 It fell.\\par}", "a.rtf", "rejected", "a Word document that is no export"),
    ],
)
def test_strays_get_their_true_cause(read, data, path, status, reason):
    (record,) = read(data, path)
    assert (record.status, record.position) == (status, "file")
    assert reason in record.reason


SAMPLES = {
    "ccnews_extracted.parquet": ("2021-01-02", "Adit Jayusman", {None: 8, "dated by its crawl": 11, "no text": 4}),
    "ccnews_response.warc": ("2022-04-01", "पटना.", {"dated by the page": 1}),
    "commoncrawl_whirlwind.warc.gz": ("2008-07-04", "Escopete", {"dated by the page": 1}),
    "commoncrawl_whirlwind.warc.wet.gz": ("2024-05-18", "Iste articlo", {"dated by its crawl": 1}),
    "gdelt_doc_artlist.csv": ("2025-09-03", "", {"no text field": 50}),
    "kaggle_isot_true.csv": ("2017-12-31", "WASHINGTON (Reuters)", {None: 104}),
    "newsapi_everything.json": ("2023-07-10", "Demis Hassabis", {None: 1, "text cut short by the export": 99}),
    "newspaper3k_scraped_articles.json": ("2017-06-24", "A former Ohio", {None: 23, "no text": 1}),
    "newsplease_sample.json": ("2017-07-17", "Russia has", {None: 1}),
    "newstls_articles.preprocessed.jsonl.gz": ("2009-06-27", "Jackson death", {None: 121}),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_real_exports(read, shared, name):
    day, opening, reasons = SAMPLES[name]
    records = read((shared / "data" / "formats" / name).read_bytes())
    assert Counter(record.reason and record.reason.partition(":")[0] for record in records) == reasons
    assert str(records[0].published) == day
    assert (records[0].text or "").startswith(opening)


def test_a_headline_only_export_works_through_the_mapping(read, shared):
    records = read((shared / "data/formats/gdelt_doc_artlist.csv").read_bytes(), text_field="title")
    assert sum(record.status is None and record.text.split() == record.title.split() for record in records) == 50


def assert_storable(records):
    for record in records:
        assert record.position
        assert record.reason if record.status else record.text and record.published
        assert all(value.encode() for value in astuple(record) if isinstance(value, str))


STARTS = [
    b"",
    b"{",
    b'[{"text":',
    b"date,text\n",
    b"PAR1",
    b"WARC/1.0\r\n",
    b"\x1f\x8b\x08",
    b"\xff\xfe",
    b"(\xb5/\xfd",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(STARTS), st.binary(), st.sampled_from(["a.csv", "2024-03-05/a.txt", "date=%ff/\udcff"]))
def test_no_bytes_crash_a_reader(read, start, rest, path):
    assert_storable(read(start + rest, path))


KEYS = st.sampled_from(["text", "date", "url", "source", "name", "title", "id", "data", "columns", "$date", "fetched"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("2024-03-05")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_no_json_value_crashes_a_reader(read, value):
    assert_storable(read(json_lines([{"text": value, "date": value, "url": value}, value])))


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if not name.startswith("date-")])
def test_no_damage_crashes_a_reader(read, articles, spelling):
    rng = random.Random(spelling)
    path, data = min(SPELLINGS[spelling](articles).items())
    data = gzip.decompress(data) if spelling in ("warc", "wet") else data
    for _ in range(40):
        start = rng.randrange(len(data))
        end = start + rng.choice([0, 1, 1, 8, len(data)])
        assert_storable(read(data[:start] + rng.choice([b"", b'"', b"\n", rng.randbytes(1)]) + data[end:], path))
