"""Excel's workbooks, and the text of Word's documents."""

import re
import warnings
import zipfile
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import Any, BinaryIO, cast

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names, streams
from mtls_spark.formats.archives import Allowance, archive_faults
from mtls_spark.formats.delimited import HEADER_LINES, distinct
from mtls_spark.formats.record import Row, Unreadable
from mtls_spark.formats.xml_files import elements, name_of, text_in

WORKBOOK, DOCUMENT = "xl/workbook.xml", "word/document.xml"
_SPACING = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

Rows = Iterator[tuple[int, tuple[Any, ...]]]  # each with its number


def read_workbook(file: BinaryIO, archive: zipfile.ZipFile, allowance: Allowance, config: InputConfig) -> Iterator[Row]:
    """Read the sheets that have a column of text, or all of them if none has."""
    import openpyxl

    for part in archive.namelist():
        if part.endswith((".xml", ".rels")):  # openpyxl sets no limits of its own
            deque(_elements(archive, part, ("row", "si", "c" if "calcChain" in part else "hyperlink"), config), 0)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = [(sheet.title, *_table(_rows(sheet, allowance), config)) for sheet in book.worksheets]
        with_text = [title for title, header, _ in sheets if names.used_keys(tuple(header), "text", config)]
        for title, header, rows in sheets:
            if header and with_text and title not in with_text:
                yield Row({}, "file", "excluded", f"not an article: the sheet {title} has no column of text")
                continue
            columns = distinct(header)
            for number, cells in rows:
                if _labels(cells) != header:
                    yield Row(
                        dict(zip(columns, chain(cells, [None] * len(columns)), strict=False)), f"{title}, row {number}"
                    )
    except (streams.StorageFailure, Unreadable):
        raise
    except Exception as error:  # openpyxl has no error of its own for a workbook that is not as it expects
        raise Unreadable(f"damaged file: the workbook cannot be read ({type(error).__name__})") from None


def _rows(sheet: Any, allowance: Allowance) -> Rows:
    sheet.reset_dimensions()  # some programs state a wrong size
    for number, cells in enumerate(sheet.values, 1):
        # A workbook may name one text many times, and leave out any number of empty cells.
        allowance.spend(16 * (1 + len(cells)) + sum(len(cell) for cell in cells if isinstance(cell, str)))
        if any(str(cell).strip() for cell in cells if cell is not None):
            yield number, cells


def _table(rows: Rows, config: InputConfig) -> tuple[list[str], Rows]:
    """Return the first row that names the most roles, and the rows below it."""
    top = list(islice(rows, HEADER_LINES))
    scores = [(len(names.roles_among(_labels(cells), config)), sum(map(bool, cells)) > 1) for _, cells in top]
    at = scores.index(max(scores)) if top else 0
    return _labels(top[at][1]) if top else [], chain(top[at + 1 :], rows)


def _labels(cells: tuple[Any, ...]) -> list[str]:
    return ["" if cell is None else str(cell)[:200].strip() for cell in cells]


def document_text(archive: zipfile.ZipFile, config: InputConfig) -> str:
    paragraphs, size = [], 0
    for paragraph in _elements(archive, DOCUMENT, ("p",), config):
        parts = paragraph.iterfind(".//{*}r/*")
        paragraphs.append("".join(text_in(p) if name_of(p) == "t" else _SPACING.get(name_of(p), "") for p in parts))
        paragraph.clear()  # a text box's paragraph lies within another
        if (size := size + len(paragraphs[-1]) + 2) > streams.record_limit(config):
            raise Unreadable(streams.too_large(config))
    return "\n\n".join(paragraphs)


def rtf_text(markup: str) -> str:
    from striprtf.striprtf import rtf_to_text

    steps = (1 if brace[0] == "{" else -1 for brace in re.finditer(r"[{}](?<!\\.)", markup))
    if any(depth > 256 for depth in accumulate(steps)):
        raise Unreadable("nested too deeply: over 256 levels of RTF")
    try:
        return rtf_to_text(markup, errors="replace").replace("\n", "\n\n")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise Unreadable(f"damaged file: the RTF cannot be read ({type(error).__name__})") from None


def _elements(archive: zipfile.ZipFile, part: str, tags: tuple[str, ...], config: InputConfig) -> Iterator[Any]:
    with archive_faults(), archive.open(part) as member:
        yield from elements(streams.raw(cast(BinaryIO, member)), tags, config)
