"""Read back a value that a program has printed into a table's cell, as pandas does with a list, bytes or a dict."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_STRING = r"""[bu]?(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
# Bytes, or a list of strings as Python, numpy, R or PostgreSQL prints it.
_STRINGS = re.compile(rf"(?=b){_STRING}|(?:[\[{{]|c\(|\((?='))\s*+(?:(?:{_STRING}|None|nan|null)[\s,]*+)++[\]}})]")
_OBJECT = re.compile(r"""\[?\{u?['"]""")
_LONGEST = 1 << 20  # Python's parser needs hundreds of bytes for each character of a bad literal


def printed_strings(cell: str) -> list[str | bytes] | None:
    """Return the items of `['One.', 'Two.']` or the bytes of `b'One.'`, or None for any other text."""
    if cell[-1:] not in "]})'\"" or len(cell) > _LONGEST or not _STRINGS.fullmatch(cell):
        return None
    items = [_literal(match[0].replace("\n", "\\n")) for match in re.finditer(_STRING, cell)]
    return None if None in items else items


def printed_object(cell: str) -> Any:
    """Return the object of `{'name': 'Gazette'}` or a list of such, or else the cell as it is."""
    return (_literal(cell) or cell) if len(cell) <= _LONGEST and _OBJECT.match(cell) else cell


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        faults = suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with faults, warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return parse(text)
    return None
