"""Read a field's value as text, however an export has spelled it."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.decoding import decode
from mtls_spark.text.literals import printed_strings
from mtls_spark.text.remnants import joined

_NO_VALUE = frozenset({"", "none", "null", "nan", "nat", "n/a", "na", "#n/a", "\\n", "-", "[]"})


def is_missing(value: Any) -> bool:
    """Tell whether a value is one of the ways in which exports say "none"."""
    if isinstance(value, str):
        return len(stripped := value.strip()) <= 4 and stripped.lower() in _NO_VALUE
    if isinstance(value, list | tuple | dict | bytes):
        return not value
    return type(value).__name__ in ("NoneType", "NaTType", "NAType") or (isinstance(value, float) and value != value)


def first_value(found: list[Any]) -> Any:
    return next(filterfalse(is_missing, found), None)


def as_text(value: Any, config: InputConfig) -> str | None:
    """Return a string, bytes or a list of them as one text, or None for any other value."""
    if isinstance(value, str) and not printed_strings(value):
        return _storable(value)
    pieces = [piece for piece in _pieces(value, config) if piece not in (None, "")]
    return _storable(joined(pieces)) if all(isinstance(piece, str) for piece in pieces) else None


def as_label(value: Any, config: InputConfig) -> str | None:
    """Spell an id, a title, a source or a URL. Scrapy's item loaders wrap each in a list."""
    label = (
        value
        if value is None or (isinstance(value, str) and not printed_strings(value))
        else next(_pieces(value, config), None)
    )
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return None if label is None or isinstance(label, dict) else _storable(str(label)).strip() or None


def _pieces(value: Any, config: InputConfig) -> Iterator[Any]:
    value = (printed_strings(value) or value) if isinstance(value, str) else value
    if isinstance(value, list | tuple):
        yield from (piece for item in value for piece in _pieces(item, config))
    else:
        yield decode(bytes(value), config.encoding) if isinstance(value, bytes | bytearray) else value


def _storable(text: str) -> str:
    """Replace the lone surrogates that JSON can spell and Parquet cannot store."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
