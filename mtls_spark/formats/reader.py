"""Tell a file's format from its content, and read its records."""

import functools
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, cast

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import delimited, json_files, names, paths, streams
from mtls_spark.formats.dates import settle_order
from mtls_spark.formats.decoding import decode
from mtls_spark.formats.fields import to_record
from mtls_spark.formats.record import Record, Row, Unreadable, printable
from mtls_spark.formats.values import first_value

_OTHER_FORMATS = {
    rb"PK\x03\x04": "a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
    rb"\xd0\xcf\x11\xe0": "an Excel or Word file; save the sheet as CSV",
    rb".{257}ustar[\0 ]": "a tar archive; unpack it",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "7z, RAR or LZ4; unpack it",
    rb"%PDF-": "PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "an image",
    rb"SQLite format 3\0": "a SQLite database; export the table as CSV",
    rb"ORC[\0-\x1f]|Obj\x01|ARROW1\0": "ORC, Avro or Arrow; save it as Parquet",
}
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1A)])
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\[\]]|$|(?:null|-?[\d.]+|"[^"\n]*")\s*(?:,|\]\s*$)))')
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head)\b", re.I | re.S)
_REFERENCE_TIMELINE = re.compile(r"\s*\d{4}-\d\d-\d\d\s*\n.*\n-{5,}\s*(?:\n|$)", re.S)


def read_records(
    open_file: Callable[[], BinaryIO], path: str, config: InputConfig, part: tuple[int, int] = (0, 1)
) -> Iterator[Record]:
    """Yield every record of a file, usable or not. Bad content never raises; a failure of the storage does.

    `open_file` gives a fresh seekable stream. `part=(i, n)` reads the i-th of n shares of plain JSON Lines or Parquet.
    Of any other file, share 0 reads everything. A fault of the whole file is one record, at the position "file".
    """
    from_path = paths.partition_values(path)

    @functools.cache
    def file_order() -> str:
        return settle_order(_date_values(open_file, path, config))

    try:
        with open_file() as file:
            for row in _rows(file, path, config, part):
                yield to_record(row, config, from_path, file_order)
    except streams.StorageFailure as failure:
        raise cast(OSError, failure.__cause__) from None
    except Unreadable as fault:
        if part[0] == 0:
            yield Record(status="rejected", reason=printable(str(fault)), position="file")


def _date_values(open_file: Callable[[], BinaryIO], path: str, config: InputConfig) -> Iterator[Any]:
    with open_file() as file, suppress(Unreadable):
        for row in _rows(file, path, config, (0, 1)):
            yield first_value(names.values(row.fields, "date", config))


def _rows(file: BinaryIO, path: str, config: InputConfig, part: tuple[int, int]) -> Iterator[Row]:
    file = cast(BinaryIO, streams.Guarded(file))
    share, shares = part
    stream, plain = streams.content(file, config)
    if share and not plain:
        return
    head = stream.peek(streams.CHUNK)
    if head.startswith(b"PAR1"):
        yield from _parquet_rows(file if plain else stream, plain, config, part)
    elif re.match(rb"\s*WARC/\d", head):
        from mtls_spark.formats.warc import read_warc

        yield from () if share else read_warc(stream, config)
    elif other := next((name for magic, name in _OTHER_FORMATS.items() if re.match(magic, head, re.S)), None):
        raise Unreadable(f"unsupported format: {other}")
    elif (probed := json_files.may_be_json_lines(head)) and json_files.is_json_lines(stream, config):
        size = file.seek(0, io.SEEK_END)
        span = (size * share // shares, size * (share + 1) // shares)
        yield from json_files.read_json_lines(file, config, span if plain else None)
    elif not share:
        yield from _unsplit_rows(head, streams.content(file, config)[0] if probed else stream, path, config)


def _parquet_rows(file: Any, plain: bool, config: InputConfig, part: tuple[int, int]) -> Iterator[Row]:
    from mtls_spark.formats.parquet import read_parquet

    if plain:
        yield from read_parquet(file, config, part)
        return
    with tempfile.TemporaryFile() as copy:  # Parquet is read from its end, which compression hides
        shutil.copyfileobj(file, copy)
        yield from read_parquet(cast(BinaryIO, copy), config, (0, 1))


def _unsplit_rows(head: bytes, stream: io.BufferedReader, path: str, config: InputConfig) -> Iterator[Row]:
    """Read the text formats that one task must read whole."""
    if len(sample := head[:4096]) - len(sample.translate(None, _CONTROLS)) > max(2, len(sample) / 50):
        raise Unreadable("unsupported format: binary data")
    name, day = paths.file_name(path), paths.folder_date(path)
    may_be_article = name.lower().endswith((".txt", ".text")) or "." not in name
    is_text_file = may_be_article or name.lower().endswith((".md", ".log", ".rst"))
    if _HTML.match(head.decode("utf-8-sig", "replace")):
        from mtls_spark.formats.pages import page_row

        yield page_row(_whole(stream, config), "", {"published": day}, "file", config)
        return
    text = decode(head[: head.rfind(b"\n") + 1] or head if len(head) >= streams.CHUNK else head, config)
    if _JSON.match(text, 0 if is_text_file else json_files.past_gap(text)):
        yield from json_files.read_json(stream, config)
        return
    header = delimited.find_header(text, config)
    if not is_text_file and delimited.lacks_header(text, header):
        raise Unreadable("no header row: add a first line that names the columns, such as url, date and text")
    # Prose can pass for a table, so a text file must name its columns to be one.
    if header and (not is_text_file or ({"text"} < header.roles if day else header.roles)):
        yield from delimited.read_delimited(stream, header, config)
    elif day and may_be_article and not name.startswith((".", "_")):
        yield Row({"id": name, "published": day, "text": decode(_whole(stream, config), config)}, "file")
    elif not text.strip():
        if _whole(stream, config).removeprefix(b"\xef\xbb\xbf").strip():
            raise Unreadable("unsupported format: it starts with a long run of blank space")
        yield from () if name.startswith((".", "_")) else [Row({}, "file", "excluded", "empty file")]
    else:
        yield _stray(text, is_text_file)


def _whole(stream: io.BufferedReader, config: InputConfig) -> bytes:
    data = stream.read(streams.record_limit(config) + 1)
    if len(data) > streams.record_limit(config):
        raise Unreadable(streams.too_large(config))
    return data


def _stray(text: str, is_text_file: bool) -> Row:
    if _REFERENCE_TIMELINE.match(text):
        return Row({}, "file", "excluded", "not an article: a reference timeline")
    if text.lstrip().startswith("<"):
        return Row({}, "file", "rejected", "unsupported format: XML")
    if is_text_file:
        return Row({}, "file", "excluded", "not an article: plain text is read only as YYYY-MM-DD/*.txt")
    return Row({}, "file", "rejected", "unsupported format: neither JSON nor a table with a header row")
