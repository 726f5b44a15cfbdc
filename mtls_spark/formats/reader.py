"""Tell a file's format from its content, and read its records. A format's library is loaded only when it is met."""

import functools
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO, cast

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import archives, databases, delimited, json_files, names, paths, streams
from mtls_spark.formats.archives import Allowance, Member
from mtls_spark.formats.dates import settle_order
from mtls_spark.formats.decoding import decode
from mtls_spark.formats.fields import to_record
from mtls_spark.formats.record import Record, Row, Unreadable, printable
from mtls_spark.formats.values import first_value
from mtls_spark.text.cleaning import without_markup

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file, or one with a password; save it as xlsx or DOCX, with none",
    rb"PK.{28}mimetypeapplication/vnd.oasis": "OpenDocument; save it as xlsx or DOCX",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "7z, RAR or LZ4; unpack it",
    rb"%PDF-": "PDF; export the articles as DOCX, RTF or text",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "an image",
    rb"SQLite format 3\0": "a SQLite database; export the table as CSV",
    rb"ORC[\0-\x1f]|Obj\x01|ARROW1\0": "ORC, Avro or Arrow; save it as Parquet",
}
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1A)])
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\[\]]|$|(?:null|-?[\d.]+|"[^"\n]*")\s*(?:,|\]\s*$)))')
_PROLOGUE = r"\s*+(?:(?><\?.*?\?>|<!--.*?-->|<!doctype (?!html)[^\[>]*(?:\[.*?\]\s*)?>)\s*+)*+"
_HTML = re.compile(rf"{_PROLOGUE}<(?:!doctype html|html|head)\b", re.I | re.S)
_FEED = re.compile(rf"{_PROLOGUE}<(?:\w+:)?(?:rss|feed|rdf)\b", re.I | re.S)
_REFERENCE_TIMELINE = re.compile(r"\s*\d{4}-\d\d-\d\d\s*\n.*\n-{5,}\s*(?:\n|$)", re.S)
_WHOLE = (0, 1)


def read_records(
    open_file: Callable[[], BinaryIO], path: str, config: InputConfig, part: tuple[int, int] = _WHOLE
) -> Iterator[Record]:
    """Yield every record of a file, usable or not. Bad content never raises; a failure of the storage does.

    `open_file` gives a seekable stream. `part=(i, n)` reads the i-th of n shares of plain JSON Lines or Parquet.
    Of any other file, share 0 reads everything. A fault of the whole file is one record, at the position "file".
    """
    try:
        with open_file() as file:
            allowance = Allowance(file.seek(0, io.SEEK_END), config)
            yield from _records(cast(BinaryIO, streams.Guarded(file)), path, config, part, allowance, 0)
    except streams.StorageFailure as failure:
        raise cast(OSError, failure.__cause__) from None


def read_rows(file: BinaryIO, path: str, config: InputConfig) -> Iterator[Row]:
    """Yield the rows of one file that is no archive, under its own names. Raises Unreadable."""
    for row in _rows(file, path, config, _WHOLE, Allowance(file.seek(0, io.SEEK_END), config)):
        if isinstance(row, Member):
            raise Unreadable("unsupported format: an archive; unpack it")
        yield row


def _records(
    file: BinaryIO, path: str, config: InputConfig, part: tuple[int, int], allowance: Allowance, depth: int
) -> Iterator[Record]:
    from_path = paths.partition_values(path)

    @functools.cache
    def file_order() -> str:
        place = file.tell()
        order = settle_order(_date_values(file, path, config))
        file.seek(place)
        return order

    try:
        for row in _rows(file, path, config, part, allowance):
            if isinstance(row, Row):
                yield to_record(row, config, from_path, file_order)
            elif depth == archives.MAX_NESTING:
                raise Unreadable(f"nested too deeply: over {depth} archives within one another; unpack it")
            elif isinstance(row.content, Unreadable):
                yield _of_member(row.name, _fault(row.content))
            else:
                records = _records(row.content, f"{path}/{row.name}", config, _WHOLE, allowance, depth + 1)
                yield from (_of_member(row.name, record) for record in records)
    except Unreadable as fault:
        if part[0] == 0:
            yield _fault(fault)


def _fault(fault: Unreadable) -> Record:
    return Record(status="rejected", reason=printable(str(fault)), position="file")


def _of_member(name: str, record: Record) -> Record:
    """A member that is not read is a fault of the archive, which must then be kept."""
    if record.position == "file" and not record.text:
        return replace(
            record, reason=printable(f"{record.reason}{',' if ': ' in str(record.reason) else ':'} in {name}")
        )
    return replace(record, position=printable(f"{name}, {record.position}".removesuffix(", file")))


def _date_values(file: BinaryIO, path: str, config: InputConfig) -> Iterator[Any]:
    with suppress(Unreadable):
        for row in read_rows(file, path, config):
            yield first_value(names.values(row.fields, "date", config))


def _rows(
    file: BinaryIO, path: str, config: InputConfig, part: tuple[int, int], allowance: Allowance
) -> Iterator[Row | Member]:
    share, shares = part
    stream, plain = streams.content(file, config)
    if share and not plain:
        return
    head = stream.peek(streams.CHUNK)
    if other := next((name for magic, name in _OTHER_FORMATS.items() if re.match(magic, head, re.S)), None):
        raise Unreadable(f"unsupported format: {other}")
    if not plain and head.startswith((b"PAR1", *streams.ZIP)):  # these are read from their end
        with archives.spooled(streams.pieces(stream)) as copy:
            yield from _rows(copy, path, config, _WHOLE, allowance)
    elif head.startswith(b"PAR1"):
        from mtls_spark.formats.parquet import read_parquet

        yield from read_parquet(file, config, part)
    elif head.startswith(streams.ZIP):
        yield from () if share else _zip_rows(file, config, allowance)
    elif re.match(rb".{257}ustar[\0 ]", head, re.S):
        yield from () if share else archives.tar_members(stream, allowance, config)
    elif re.match(rb"\s*WARC/\d", head):
        from mtls_spark.formats.warc import read_warc

        yield from () if share else read_warc(stream, config)
    elif (probed := json_files.may_be_json_lines(head)) and json_files.is_json_lines(stream, config):
        size = file.seek(0, io.SEEK_END)
        span = (size * share // shares, size * (share + 1) // shares)
        yield from json_files.read_json_lines(file, config, span if plain else None)
    elif not share:
        yield from _text_rows(head, streams.content(file, config)[0] if probed else stream, path, config)


def _zip_rows(file: BinaryIO, config: InputConfig, allowance: Allowance) -> Iterator[Row | Member]:
    from mtls_spark.formats import office

    archive = archives.open_zip(file, allowance)
    members = archive.namelist()
    if office.WORKBOOK in members:
        yield from office.read_workbook(file, archive, allowance, config)
    elif office.DOCUMENT in members:
        yield from _export_rows(office.document_text(archive, config))
    elif "[Content_Types].xml" in members:
        raise Unreadable("unsupported format: an Office file of another kind; save it as xlsx or DOCX")
    else:
        yield from archives.zip_members(archive, allowance, config)


def _export_rows(text: str) -> Iterator[Row]:
    if not (layout := databases.find_layout(text)):
        raise Unreadable(
            "unsupported format: a Word document that is no export of Nexis, Factiva or ProQuest;"
            " save each article as YYYY-MM-DD/NAME.txt"
        )
    return databases.read_export(text, layout)


def _text_rows(head: bytes, stream: io.BufferedReader, path: str, config: InputConfig) -> Iterator[Row]:
    """Read the text formats that one task must read whole."""
    if len(sample := head[:4096]) - len(sample.translate(None, _CONTROLS)) > max(2, len(sample) / 50):
        raise Unreadable("unsupported format: binary data")
    name, day = paths.file_name(path), paths.folder_date(path)
    may_be_article = name.lower().endswith((".txt", ".text")) or "." not in name
    is_text_file = may_be_article or name.lower().endswith((".md", ".log", ".rst"))
    text = decode(head[: head.rfind(b"\n") + 1] or head if len(head) >= streams.CHUNK else head, config.encoding)
    whole = functools.cache(lambda: decode(_whole(stream, config), config.encoding))
    if _HTML.match(start := head.decode("utf-8-sig", "replace")):
        from mtls_spark.formats.pages import page_row, page_text

        markup = page_text(_whole(stream, config), "", config)
        if layout := databases.find_layout(shown := without_markup(markup)):
            yield from databases.read_export(shown, layout)
        else:
            yield page_row(markup, {"published": day}, "file", config)
    elif _FEED.match(start):
        from mtls_spark.formats.feeds import read_feed

        yield from read_feed(stream, config)
    elif start.lstrip().startswith("{\\rtf"):
        from mtls_spark.formats.office import rtf_text

        yield from _export_rows(rtf_text(whole()))
    elif _JSON.match(text, 0 if is_text_file else json_files.past_gap(text)):
        yield from json_files.read_json(stream, config)
    elif (header := delimited.find_header(text, config)) and {"text", "date"} <= header.roles:
        yield from delimited.read_delimited(stream, header, config)
    elif layout := databases.find_layout(whole() if may_be_article and not (header and header.roles) else text):
        yield from databases.read_export(whole(), layout)
    elif re.match(r"\s*<[?!\w]", text) and not (day and may_be_article):
        raise Unreadable("unsupported format: XML that is no RSS or Atom feed; convert it to JSON Lines or CSV")
    elif not is_text_file and delimited.lacks_header(text, header):
        raise Unreadable("no header row: add a first line that names the columns, such as url, date and text")
    elif header and (not is_text_file or ({"text"} < header.roles if day else header.roles)):
        yield from delimited.read_delimited(stream, header, config)  # prose can pass for a table that names no columns
    elif day and may_be_article and not name.startswith((".", "_")):
        yield Row({"id": name, "published": day, "text": whole()}, "file")
    elif not text.strip():
        if whole().strip():
            raise Unreadable("unsupported format: it starts with a long run of blank space")
        yield from () if name.startswith((".", "_")) else [Row({}, "file", "excluded", "empty file")]
    elif _REFERENCE_TIMELINE.match(text):
        yield Row({}, "file", "excluded", "not an article: a reference timeline")
    elif is_text_file:
        yield Row({}, "file", "excluded", "not an article: plain text is read only as YYYY-MM-DD/*.txt")
    else:
        raise Unreadable("unsupported format: neither JSON nor a table with a header row")


def _whole(stream: io.BufferedReader, config: InputConfig) -> bytes:
    data = stream.read(streams.record_limit(config) + 1)
    if len(data) > streams.record_limit(config):
        raise Unreadable(streams.too_large(config))
    return data
