"""Rows as a table for the eye, as CSV and as JSON."""

import csv
import json
import math
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any, TextIO

from rich.cells import cell_len

from mtls_spark.present.safe import cell, counted, plain

Rows = Iterable[Sequence[Any]]

MOST_TABLE_ROWS = 1000
_NARROWEST = 32  # a wrapped column; it still holds an id whole
_GAP = "  "


def write_csv(names: Sequence[str], rows: Rows, file: TextIO) -> None:
    """Write CSV that a spreadsheet opens as text. Numbers stay numbers."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(cell, names))
    for row in rows:
        writer.writerow(value if value is None or _is_number(value) else cell(_spelt(value)) for value in row)


def write_json(names: Sequence[str], rows: Rows, file: TextIO) -> None:
    """Write an array of objects, one a line. All that is not ASCII is escaped, so no terminal acts on it."""
    keys: list[str] = []
    for name in names:  # a join gives the same name twice
        while name in keys:
            name += "_"
        keys.append(name)
    opening = "["
    for row in rows:
        file.write(f"{opening}\n{json.dumps(_jsonable(dict(zip(keys, row, strict=True))))}")
        opening = ","
    file.write("[]\n" if opening == "[" else "\n]\n")


def write_table(names: Sequence[str], rows: Rows, file: TextIO, width: int | None = None) -> None:
    """Write aligned columns. In a terminal long text wraps, and a row that cannot fit gets a line for each value."""
    if width is None and file.isatty():
        width = shutil.get_terminal_size().columns
    values = list(islice(rows, MOST_TABLE_ROWS + 1))
    cut = len(values) > MOST_TABLE_ROWS
    header = [plain(name) for name in names]
    body = [[_shown(value) for value in row] for row in values[:MOST_TABLE_ROWS]]
    widths = _fitted([max(map(cell_len, column)) for column in zip(header, *body, strict=True)], width)
    if widths is None:
        lines = _value_per_line(header, body, width or 0)
    else:
        right = [any(_is_number(row[index]) for row in values) for index in range(len(header))]
        lines = _columns([header, ["-" * size for size in widths], *body], widths, right)
    file.writelines(f"{line.rstrip()}\n" for line in lines)
    count = counted(len(body), "row")
    file.write(f"(the first {count}; --format csv or json gives them all)\n" if cut else f"({count})\n")


def _fitted(widths: list[int], room: int | None) -> list[int] | None:
    """Narrow the widest columns until the row fits, or return None if it cannot."""
    if room is None:
        return widths
    for cap in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        capped = [min(width, cap) for width in widths]
        if sum(capped) + len(_GAP) * (len(widths) - 1) <= room:
            return capped
    return None


def _columns(rows: list[list[str]], widths: list[int], right: list[bool]) -> Iterator[str]:
    for row in rows:
        cells = [
            [text] if cell_len(text) <= size else textwrap.wrap(text, size)
            for text, size in zip(row, widths, strict=True)
        ]
        for line in zip_longest(*cells, fillvalue=""):
            pads = (" " * (size - cell_len(text)) for text, size in zip(line, widths, strict=True))
            yield _GAP.join(pad + text if r else text + pad for text, pad, r in zip(line, pads, right, strict=True))


def _value_per_line(header: list[str], rows: list[list[str]], room: int) -> Iterator[str]:
    size = max(map(cell_len, header))
    for row in rows:
        pairs = [list(pair) for pair in zip(header, row, strict=True)]
        yield from _columns(pairs, [size, max(20, room - size - len(_GAP))], [False, False])
        yield ""


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    return "NULL" if value is None else plain(_spelt(value))


def _spelt(value: Any) -> str:
    spelt = _jsonable(value)
    return spelt if isinstance(spelt, str) else json.dumps(spelt, ensure_ascii=False)


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int) else str(value)
