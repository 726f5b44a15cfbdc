"""WARC and WET, a record at a time."""

import io
import logging
from collections.abc import Iterator
from contextlib import redirect_stderr
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import pages, streams
from mtls_spark.formats.record import Row, Unreadable, rejected

logging.getLogger("warcio").setLevel(logging.ERROR)  # it warns of each URL with a space in it

_MAX_HEADER_BYTES = 1 << 20
_PAGE_RECORDS = ("response", "resource", "conversion")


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
            body = _body(record, config) if record.rec_type in _PAGE_RECORDS else None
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
                yield _row(record, body, f"record {number}", config)
            if fault:
                raise fault
    except (ArchiveLoadFailed, AttributeError):
        raise Unreadable(f"damaged file: no WARC record follows record {number}") from None
    # warcio takes a record that is cut off before its HTTP headers for the end of the file.
    if records.offset < metered.tell():
        raise Unreadable(f"truncated file: it ends inside WARC record {number + 1}")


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


def _body(record: Any, config: InputConfig) -> bytes | str:
    """Return the page's bytes, or the reason why the record is not a page."""
    status = record.http_headers.get_statuscode() if record.http_headers else "200"
    if not status.startswith("2"):
        return f"not a page: HTTP status {status}"
    kind = _content_type(record).partition(";")[0].strip()
    if kind and "html" not in kind and (kind != "text/plain" or record.rec_type == "response"):
        return f"not a page: {kind}"
    return record.content_stream().read(streams.record_limit(config) + 1)


def _row(record: Any, body: bytes | str, position: str, config: InputConfig) -> Row:
    url = (record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>") or None
    fields = {"url": url, "published": None, "fetched": record.rec_headers.get_header("WARC-Date")}
    if isinstance(body, str):
        return Row(fields, position, "excluded", body)
    if len(body) > streams.record_limit(config):
        return Row(fields, position, "rejected", streams.too_large(config))
    if record.rec_type == "conversion" or _content_type(record).startswith("text/plain"):
        fields |= pages.from_page_text(body.decode("utf-8", "replace"))
    else:
        fields |= pages.from_html(body, url, _content_type(record))
    return Row(fields, position) if fields["text"] else Row(fields, position, "excluded", "no article in the page")
