"""Save the same articles in every format, encoding and date spelling, and check that they read back the same.

    python -m benchmarks.inputs.spellings DATA/data/timeline17/articles/haiti.jsonl.gz

An article is a dict with `published` (YYYY-MM-DD) and `text`, and perhaps `id`, `title`, `url` and `source`.
The numeric date spellings can be read only if some article's day of the month is above 12.
"""

import argparse
import bz2
import csv
import gzip
import html
import io
import json
import tarfile
import tempfile
import textwrap
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from benchmarks.datasets import read_articles
from mtls_spark.config.input import InputConfig
from mtls_spark.formats import Record, read_records
from mtls_spark.text.cleaning import clean_text

Articles = list[dict[str, Any]]
_COLUMNS = ["id", "published", "title", "text", "url", "source"]


def _at(day: date, hour: int, offset: int = 0) -> datetime:
    return datetime(day.year, day.month, day.day, hour, 30, tzinfo=timezone(timedelta(hours=offset)))


DATE_SPELLINGS: dict[str, Callable[[date], Any]] = {
    "iso-evening-west": lambda day: _at(day, 23, -8).isoformat(),
    "iso-morning-east": lambda day: _at(day, 0, 9).isoformat(" "),
    "rfc-2822": lambda day: format_datetime(_at(day, 23, -5)),
    "epoch-seconds": lambda day: int(_at(day, 12).timestamp()),
    "epoch-milliseconds": lambda day: int(_at(day, 12).timestamp()) * 1000,
    "compact": lambda day: f"{day:%Y%m%d}T170000Z",
    "spreadsheet": lambda day: f"{day:%d-%b-%y}",
    "words-us": lambda day: f"{day:%B} {day.day}, {day.year} 11:30 PM",
    "words-uk": lambda day: f"{day:%A} {day.day} {day:%B %Y}",
    "day-first": lambda day: f"{day:%d/%m/%Y}",
    "month-first": lambda day: f"{day.month}/{day.day}/{day.year}",
}


def json_lines(articles: Articles) -> bytes:
    return "".join(json.dumps(article, ensure_ascii=False) + "\n" for article in articles).encode()


def table(articles: Articles, delimiter: str = ",", encoding: str = "utf-8", title: str = "") -> bytes:
    """CSV with CRLF. A character that the encoding lacks becomes an HTML entity."""
    out = io.StringIO()
    out.write(title)
    writer = csv.DictWriter(out, _COLUMNS, extrasaction="ignore", delimiter=delimiter)
    writer.writerow({name: name.title() for name in _COLUMNS})
    for article in articles:
        writer.writerow(
            {k: str(v or "").encode(encoding, "xmlcharrefreplace").decode(encoding) for k, v in article.items()}
        )
    return out.getvalue().encode(encoding)


def parquet(articles: Articles, **options: Any) -> bytes:
    out = io.BytesIO()
    rows = [{n: a.get(n) for n in _COLUMNS} | {"published": date.fromisoformat(a["published"])} for a in articles]
    pq.write_table(pa.Table.from_pylist(rows), out, **options)
    return out.getvalue()


def rss(articles: Articles) -> bytes:
    def item(article: dict[str, Any]) -> str:
        tags = {"id": "guid", "title": "title", "url": "link", "source": "source", "text": "content:encoded"}
        cells = (f"<{tag}>{html.escape(article[name])}</{tag}>" for name, tag in tags.items() if article.get(name))
        published = DATE_SPELLINGS["rfc-2822"](date.fromisoformat(article["published"]))
        return f"<item><pubDate>{published}</pubDate>{''.join(cells)}</item>\n"

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<rss xmlns:content="http://purl.org/rss/1.0/modules/content/">\n'
        f"<channel><title>News</title>\n{''.join(map(item, articles))}</channel></rss>\n"
    ).encode()


def workbook(**sheets: list[list[Any]]) -> bytes:
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def _sheet(articles: Articles) -> list[list[Any]]:
    return [_COLUMNS, *([a.get(name) for name in _COLUMNS] for a in _respelled(articles, lambda day: day))]


def zipped(files: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def tarred(files: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def _feeds_by_day(articles: Articles) -> dict[str, bytes]:
    days = sorted({article["published"] for article in articles})
    return {f"{day}.xml": rss([a for a in articles if a["published"] == day]) for day in days}


def warc_record(kind: str, url: str, fetched: datetime, content_type: str, block: bytes) -> bytes:
    headers = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {fetched.astimezone(UTC):%FT%TZ}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return headers.encode() + block + b"\r\n\r\n"


def response(url: str, fetched: datetime, body: bytes, kind: str = "text/html", status: str = "200 OK") -> bytes:
    block = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\n\r\n".encode() + body
    return warc_record("response", url, fetched, "application/http; msgtype=response", block)


def _paragraphs(article: dict[str, Any]) -> str:
    return "".join(f"<p>{html.escape(line)}</p>" for line in clean_text(article["text"]).split("\n"))


def page(article: dict[str, Any]) -> bytes:
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{html.escape(article.get("title") or "")}</title>'
        f'<meta property="article:published_time" content="{article["published"]}T23:30:00-08:00"></head><body>'
        '<nav><a href="/">Home</a> <a href="/world">World</a> <a href="/sport">Sport</a></nav>'
        f'<article>{_paragraphs(article)}</article><footer><a href="/terms">Terms of use</a></footer></body></html>'
    ).encode()


def archive(articles: Articles, wet: bool = False) -> list[bytes]:
    """The records of a WARC file, crawled the day after publication, or of a WET file, crawled on the day."""
    records = []
    for number, article in enumerate(articles):
        url = article.get("url") or f"https://{article.get('source') or 'news'}.example/{article.get('id', number)}"
        noon = _at(date.fromisoformat(article["published"]), 12)
        if wet:
            records.append(warc_record("conversion", url, noon, "text/plain", article["text"].encode()))
        else:
            fetched = noon + timedelta(days=1)
            records.append(warc_record("request", url, fetched, "application/http", b"GET / HTTP/1.1\r\n\r\n"))
            records.append(response(url, fetched, page(article)))
    return records


def _by_day(articles: Articles) -> dict[str, bytes]:
    files = {}
    for day in {article["published"] for article in articles}:
        rows = [{n: a.get(n) for n in _COLUMNS if n != "published"} for a in articles if a["published"] == day]
        out = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(rows), out)
        files[f"date={day}/part-0.parquet"] = out.getvalue()
    return files


def _respelled(articles: Articles, spell: Callable[[date], Any]) -> Articles:
    return [article | {"published": spell(date.fromisoformat(article["published"]))} for article in articles]


def _date_files(spell: Callable[[date], Any], articles: Articles) -> dict[str, bytes]:
    return {"a.jsonl": json_lines(_respelled(articles, spell))}


def _wrapped(article: dict[str, Any]) -> str:
    lines = clean_text(article["text"]).split("\n")
    return "\n\n".join(textwrap.fill(line, 72, break_long_words=False) for line in lines)


# For each spelling, the files that it makes of the articles, by path.
SPELLINGS: dict[str, Callable[[Articles], dict[str, bytes]]] = {
    "jsonl": lambda a: {"a.jsonl": json_lines(a)},
    "jsonl-gzip": lambda a: {"a.jsonl.gz": gzip.compress(json_lines(a))},
    "jsonl-bzip2": lambda a: {"a.jsonl.bz2": bz2.compress(json_lines(a))},
    "jsonl-zstd": lambda a: {"a.jsonl.zst": zstandard.compress(json_lines(a))},
    "jsonl-utf16-crlf": lambda a: {"a.json": json_lines(a).decode().replace("\n", "\r\n").encode("utf-16")},
    "jsonl-odd-path": lambda a: {"_crawl [1]/10:30 é%.csv": json_lines(a)},
    "jsonl-html": lambda a: {"a.jsonl": json_lines([x | {"text": _paragraphs(x)} for x in a])},
    "jsonl-wrapped": lambda a: {"a.jsonl": json_lines([x | {"text": _wrapped(x)} for x in a])},
    "json-array": lambda a: {"a.json": json.dumps(a, indent=2).encode("utf-8-sig")},
    "json-envelope": lambda a: {"a.json": json.dumps({"status": "ok", "response": {"docs": a}}).encode()},
    "json-each": lambda a: {f"{n % 3}/{n}.json": json.dumps(x, indent=1).encode() for n, x in enumerate(a)},
    "csv": lambda a: {"a.csv": table(a)},
    "csv-bom-title": lambda a: {"a.csv": table(a, encoding="utf-8-sig", title="News export,,,,,\r\n,,,,,\r\n")},
    "csv-semicolon-1252": lambda a: {"a.csv": table(a, ";", "cp1252")},
    "csv-gzip": lambda a: {"a.csv.gz": gzip.compress(table(a))},
    "tsv-utf16": lambda a: {"a.txt": table(a, "\t", "utf-16")},
    "parquet": lambda a: {"a.parquet": parquet(a, row_group_size=50)},
    "parquet-hive": _by_day,
    "rss": lambda a: {"a.xml": rss(a)},
    "rss-zip": lambda a: {"a.zip": zipped(_feeds_by_day(a))},
    "csv-tar": lambda a: {"a.tar": tarred({"crawl/a.csv.gz": gzip.compress(table(a))})},
    "xlsx": lambda a: {"a.xlsx": workbook(News=_sheet(a))},
    "warc": lambda a: {"a.warc.gz": b"".join(map(gzip.compress, archive(a)))},
    "wet": lambda a: {"a.warc.wet.gz": b"".join(map(gzip.compress, archive(a, wet=True)))},
    "text-folders": lambda a: {f"{x['published']}/{n}.txt": x["text"].encode() for n, x in enumerate(a)},
} | {f"date-{name}": partial(_date_files, spell) for name, spell in DATE_SPELLINGS.items()}


def save(articles: Articles, spelling: str, folder: Path) -> Path:
    """Write the articles under `folder` in one of SPELLINGS, and return the folder, which is an input of the job."""
    for name, data in SPELLINGS[spelling](articles).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def read_file(file: Path) -> Iterator[Record]:
    return read_records(lambda: file.open("rb"), file.as_posix(), InputConfig())


def read_folder(folder: Path) -> list[Record]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return [record for file in files for record in read_file(file)]


def differences(articles: Articles, spelling: str) -> int:
    """Count the articles that do not come back from a spelling with the same date and cleaned text."""
    with tempfile.TemporaryDirectory() as folder:
        records = read_folder(save(articles, spelling, Path(folder)))
    saved = Counter((article["published"], clean_text(article["text"])) for article in articles)
    read = Counter((str(r.published), "" if r.status else clean_text(r.text or "")) for r in records)
    return max((saved - read).total(), (read - saved).total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped JSON Lines")
    articles = read_articles(parser.parse_args().files)
    for spelling in SPELLINGS:
        print(f"{spelling:24} {differences(articles, spelling)} of {len(articles)} differ")


if __name__ == "__main__":
    main()
