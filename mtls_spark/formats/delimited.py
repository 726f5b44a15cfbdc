"""CSV and TSV, as people and programs save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any, NamedTuple

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names, streams
from mtls_spark.formats.dates import read_moment
from mtls_spark.formats.record import Row, Unreadable, rejected

HEADER_LINES = 50
_DELIMITERS = ",;\t|"
# Quotes doubled, as the standard has it; escaped with a backslash, as Spark does; and, in TSV, not special at all.
_QUOTINGS: list[dict[str, Any]] = [{}, {"escapechar": "\\"}, {"quoting": csv.QUOTE_NONE}]


class Header(NamedTuple):
    """Where a table starts. `roles` are those that its columns are known to have."""

    delimiter: str
    lines: int
    columns: list[str]
    roles: frozenset[str]


def find_header(head: str, config: InputConfig) -> Header | None:
    """Find the first row that names a role, or has rows of its own width below it. A later one must name more roles."""
    lines, scores = list(islice(io.StringIO(head, newline=""), HEADER_LINES)), []
    for delimiter, (index, line) in product(_DELIMITERS, enumerate(lines)):
        cells = [cell.strip() for cell in next(_rows([line], delimiter), [""])]
        if max(map(len, cells)) > 100 or (index and _is_prose(cells)) or (line.startswith("|") and not cells[-1]):
            continue  # a text, or a table in Markdown
        header = Header(delimiter, index + 1, cells, roles := names.roles_among(cells, config))
        width = len(cells) * _heads_rows(cells, lines[index + 1 :], delimiter)
        if (roles or width) and (cells[1:] or (not index and "text" in roles)):
            scores.append(((max(len(roles), 1), -index, len(roles), width), header))
    return max(scores, key=lambda pair: pair[0])[1] if scores else None


def lacks_header(head: str, header: Header | None) -> bool:
    """Tell whether the row that would be taken for the header holds an address or a date, as only data does."""
    rows = [header.columns] if header else [next(_rows(head.splitlines(True), one), []) for one in _DELIMITERS]
    for cell in (cell for row in rows if len(row) > 1 for cell in row):
        with suppress(Unreadable):
            if re.fullmatch(r"https?://\S+", cell) or (len(cell) < 40 and read_moment(cell, "dmy")):
                return True
    return False


def _rows(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    with suppress(csv.Error):
        yield from filter(None, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _is_prose(cells: list[str]) -> bool:
    return any(len(cell.split()) > 6 or "`" in cell for cell in cells) or (" " in cells[-1] and cells[-1].endswith("."))


def _heads_rows(cells: list[str], below: list[str], delimiter: str) -> bool:
    rows = list(islice(_rows(below, delimiter), 3)) if sum(map(bool, cells)) > 1 and not _is_prose(cells) else []
    return bool(rows) and all(len(row) == len(cells) for row in rows[:-1] or rows)


class _Lines:
    """Lines of text, which remember those of the current record so that it can be parsed again."""

    def __init__(self, stream: io.BufferedReader, config: InputConfig) -> None:
        self._config, self._source = config, streams.text_lines(stream, config)
        self._ahead: deque[str | None] = deque()
        self._size, self._allowance = 0, 4 * streams.record_limit(config)
        self.taken: list[str | None] = []
        self.number = 1  # of the current record's first line

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self._ahead:
            line = self._ahead.popleft()
            self._allowance -= 100 + len(line or "")
            if self._allowance < 0:
                raise Unreadable(f"invalid CSV: too many unclosed quotes, up to line {self.number}")
        else:
            line = next(self._source)
            self._allowance += 4 * (100 + len(line or ""))
        self.taken.append(line)
        self._size += len(line or "")
        if line is None or self._size > streams.record_limit(self._config):
            raise csv.Error("field larger than field limit")
        return line

    def rewind(self, keep: int = 0) -> None:
        self._ahead.extendleft(reversed(self.taken[keep:]))
        self.taken, self._size = self.taken[:keep], 0

    def advance(self) -> None:
        self.number += len(self.taken)
        self.taken, self._size = [], 0


def distinct(columns: list[str]) -> list[str]:
    """Of two columns with one name, the first keeps it."""
    return [name if columns.index(name) == i else f"{name} {i + 1}" for i, name in enumerate(columns)]


def read_delimited(stream: io.BufferedReader, header: Header, config: InputConfig) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), streams.record_limit(config)))
    lines = _Lines(stream, config)
    deque(islice(lines, header.lines), 0)
    columns, in_bad_record = distinct(header.columns), False
    while True:
        lines.advance()
        position = f"line {lines.number}"
        cells = _next_cells(lines, header, config)
        if cells is None:
            return
        if isinstance(cells, str) or (in_bad_record and len(cells) < len(columns)):
            # The lines that follow a broken quote are the rest of its record, until it closes or a row is whole.
            if not in_bad_record or (isinstance(cells, str) and cells.startswith("truncated")):
                yield rejected(position, str(cells))
            in_bad_record ^= (lines.taken[0] or "").count('"') % 2 == 1
        elif any(cell.strip("\x1a \t`") for cell in cells) and [c.strip("\ufeff ") for c in cells] != header.columns:
            in_bad_record = False
            yield Row(dict(zip(columns, cells + [""] * len(columns), strict=False)), position)


def _next_cells(lines: _Lines, header: Header, config: InputConfig) -> list[str] | str | None:
    """Return the next record's cells, or the reason why it has none, or None at the end."""
    width, fault = len(header.columns), ""
    for quoting in _QUOTINGS if header.delimiter in "\t|" else _QUOTINGS[:2]:
        lines.rewind()
        try:
            cells = next(csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=True, **quoting))
        except StopIteration:
            return None
        except csv.Error as error:
            if "end of data" in str(error) and not (lines.taken[-1] or "").endswith(("\n", "\r")):
                return "truncated file: it ends inside a quoted field"
            large = "field limit" in str(error)
            fault = fault or (streams.too_large(config) if large else "invalid CSV: a quote is stray or never closed")
            continue
        if len(cells) < width and any(map(str.strip, cells)) and not (lines.taken[-1] or "").endswith(("\n", "\r")):
            return f"truncated file: the last row has {len(cells)} of {width} fields"
        if len(cells) == width or (not fault and not any(map(str.strip, cells[width:]))):
            return cells
        fault = fault or f"invalid CSV: {len(cells)} fields under a header of {width}"
    lines.rewind(keep=1)
    return fault
