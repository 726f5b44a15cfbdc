"""WARC and WET, a record at a time."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from typing import Any

import urllib3
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import streams
from mtls_spark.formats.pages import page_row, page_text
from mtls_spark.formats.record import CUT_SHORT, Row, Unreadable, rejected
from mtls_spark.text.pages.article import from_page_text

logging.getLogger("warcio").setLevel(logging.ERROR)  # it warns of each URL with a space in it

_MAX_HEADER_BYTES = 1 << 20
_PAGE_RECORDS = ("response", "resource", "conversion")
_PLAIN_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z][ -~\s]{4}")


class _Metered:
    """A stream that gives only `allowance` bytes more, because warcio would hold a header line of any length."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self._offset = stream, 0
        self.allowance: float = _MAX_HEADER_BYTES

    def read(self, size: int = streams.CHUNK) -> bytes:
        if self.allowance < 0:
            raise Unreadable("damaged file: a WARC header is over 1 MB long")
        data = self._stream.read1(size)
        self._offset += len(data)
        self.allowance -= len(data)
        return data

    def tell(self) -> int:
        return self._offset


def read_warc(stream: io.BufferedReader, config: InputConfig) -> Iterator[Row]:
    """Yield a row for each page. Requests, metadata and revisits are not pages."""
    metered = _Metered(stream)
    records = WARCIterator(metered)
    number = 0
    try:
        for number, record in enumerate(records, 1):
            if not (record.rec_headers.get_header("Content-Length") or "").isdecimal():
                raise Unreadable(f"truncated file: WARC record {number} has no length")
            metered.allowance = float("inf")
            body = None
            if record.rec_type in _PAGE_RECORDS:
                body = _why_no_page(record) or record.raw_stream.read(streams.record_limit(config) + 1)
            while record.raw_stream.read(streams.CHUNK):
                pass
            if record.raw_stream.limit > 0:
                raise Unreadable(f"truncated file: it ends inside WARC record {number}")
            metered.allowance = _MAX_HEADER_BYTES
            errors = records.err_count
            fault = _read_past(records)
            if records.err_count > errors:
                yield rejected(f"record {number}", "damaged record: it is not as long as its WARC header says")
            elif body is not None:
                yield _noting_a_cut(record, _row(record, body, f"record {number}", config))
            if fault:
                raise fault
    except (ArchiveLoadFailed, AttributeError):
        raise Unreadable(f"damaged file: no WARC record follows record {number}") from None
    # warcio takes a record that is cut off before its HTTP headers for the end of the file.
    if records.offset < metered.tell():
        raise Unreadable(f"truncated file: it ends inside WARC record {number + 1}")


def _noting_a_cut(record: Any, row: Row) -> Row:
    if row.status or not record.rec_headers.get_header("WARC-Truncated"):
        return row
    return replace(row, reason="; ".join(filter(None, [f"{CUT_SHORT} by the crawler", row.reason])))


def _read_past(records: WARCIterator) -> Unreadable | None:
    """Move to the next record. A fault met there is returned, as it must not cost the whole record before it."""
    try:
        with redirect_stderr(io.StringIO()):  # where warcio reports a wrong length
            records.read_to_end()
    except Unreadable as fault:
        return fault
    return None


def _content_type(record: Any) -> str:
    return ((record.http_headers or record.rec_headers).get_header("Content-Type") or "").lower()


def _url(record: Any) -> str | None:
    return (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>") or None


def _why_no_page(record: Any) -> str | None:
    # wget stores its log and its command line, cookies and all, under metadata://.
    if scheme := re.match(r"(?!https?:)[a-z][a-z+-]*:", (_url(record) or "").lower()):
        return f"not a page: its address starts with {scheme[0]}"
    status = record.http_headers.get_statuscode() if record.http_headers else "200"
    if not status.startswith("2"):
        return f"not a page: HTTP status {status}"
    kind = _content_type(record).partition(";")[0].strip()
    if kind and "html" not in kind and (kind != "text/plain" or record.rec_type == "response"):
        return f"not a page: {kind}"
    return None


def _sent_page(record: Any, body: bytes, config: InputConfig) -> bytes:
    """Undo the server's chunks and compression. Some crawlers have done so already, and keep the headers."""
    limit = streams.record_limit(config)
    if record.http_headers and 0 < len(body) <= limit:
        body = ChunkedDataReader(io.BytesIO(body)).read()
        coding = (record.http_headers.get_header("Content-Encoding") or "").strip()
        coding = "gzip" if body.startswith(b"\x1f\x8b") else re.sub(r"(?i)^(?:x-)?gzip$", "", coding)
        if coding and body and not _PLAIN_MARKUP.match(body):
            sent = urllib3.HTTPResponse(io.BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
            body = b""
            with suppress(urllib3.exceptions.HTTPError):
                body = sent.read(limit + 1, decode_content=True)
            if not body:
                raise Unreadable(f"undecodable body: its Content-Encoding is {coding}, but it is damaged or cut off")
    if len(body) > limit:
        raise Unreadable(streams.too_large(config))
    return body


def _row(record: Any, body: bytes | str, position: str, config: InputConfig) -> Row:
    fields = {"url": _url(record), "published": None, "fetched": record.rec_headers.get_header("WARC-Date")}
    if isinstance(body, str):
        return Row(fields, position, "excluded", body)
    try:
        body = _sent_page(record, body, config)
    except Unreadable as fault:
        return Row(fields, position, "rejected", str(fault))
    if record.rec_type != "conversion" and not _content_type(record).startswith("text/plain"):
        return page_row(page_text(body, _content_type(record), config), fields, position, config)
    fields |= from_page_text(body.decode("utf-8", "replace"))  # the WET format's one encoding
    return Row(fields, position) if fields["text"] else Row(fields, position, "excluded", "no article in the page")
