"""JSON Lines, and JSON documents of any size.

Both use the standard library's parser, which accepts what Python crawlers write (NaN, raw control characters, lone
surrogates). A document that is too large or too broken to parse whole is entered, and its members parsed one by one.
"""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import streams
from mtls_spark.formats.envelopes import articles_in, is_deeper, resembles_article
from mtls_spark.formats.record import Row, Unreadable, rejected

# A share must count the lines before it to number its own. That stays cheap, as later lines are named by offset.
_NUMBERED_BYTES = 256 << 20
_DECODER = json.JSONDecoder(strict=False)
_TOKEN = re.compile(r"[^\s\ufeff]")
_STRUCTURE = re.compile(r'\\.|["\[\]{}]', re.S)
_NO_RECORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:\x1a?$|(?:#|//|```)[^{]*$)")  # a blank line or a comment
_SCALAR_END = re.compile(r"[\s,\]}]")


def is_json_lines(stream: io.BufferedReader, config: InputConfig) -> bool:
    """Look among the first lines for a whole object that no earlier line leads up to. The first may be broken."""
    budget, whole_before, end_before = 4 * streams.record_limit(config), False, b"["
    for _ in range(20):
        first = last = stream.readline(streams.CHUNK)
        while last and not last.endswith(b"\n") and budget > 0 and (more := stream.readline(streams.CHUNK)):
            last, budget = last[-8:] + more, budget - len(more)
        if not first.strip():
            continue
        end = last.rstrip()[-1:]
        whole = bool(re.match(rb"(?:\xef\xbb\xbf)?\{\s*[\"']", first)) and end == b"}"
        if (whole and end_before not in b"[{,:") or (whole_before and first.lstrip()[:1] not in b",]}"):
            return True
        whole_before, end_before = whole, end
    return False


def read_json_lines(file: BinaryIO, config: InputConfig, span: tuple[int, int] | None) -> Iterator[Row]:
    """Read the lines that start within a span of bytes, or all of them."""
    start, end = span or (0, None)
    number = _count_lines(file, start) if start < _NUMBERED_BYTES else 0
    stream, _ = streams.content(file, config, max(start - 1, 0))
    lines = streams.lines(stream, streams.record_limit(config))
    offset = 0
    if start:  # from the byte before, the rest of a line is the previous share's
        skipped = next(lines, (None, 0))[1]
        offset, number = start - 1 + skipped, number + (skipped > 1)
    for line, size in lines:
        if end is not None and offset >= end:
            return
        number += 1
        position = f"line {number}" if span is None or offset < _NUMBERED_BYTES else f"byte {offset}"
        offset += size
        if line is None:
            yield rejected(position, streams.too_large(config))
        elif not _NO_RECORD.match(line):
            yield from _line_rows(line, position, config)


def _count_lines(file: BinaryIO, end: int) -> int:
    file.seek(0)
    return sum(file.read(min(1 << 20, end - at)).count(b"\n") for at in range(0, end, 1 << 20))


def _line_rows(line: bytes, position: str, config: InputConfig) -> list[Row]:
    try:
        text, values = streams.decode(line, config).strip(), []
        at = 0
        while match := _TOKEN.search(text, at):  # files that were joined without a newline put two on a line
            value, at = _DECODER.raw_decode(text, match.start())
            values.append(value)
            at += text.startswith(",", at)
        if text.count("{") + text.count("[") > config.max_depth and is_deeper(values, config.max_depth + 1):
            raise RecursionError
    except Unreadable as fault:
        return [rejected(position, str(fault))]
    except RecursionError:
        return [rejected(position, _too_deep(config))]
    except ValueError as error:
        cause = f"{error.msg} at column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        kind = "invalid JSON" if line.endswith(b"\n") or line.rstrip().endswith(b"}") else "truncated file"
        return [rejected(position, f"{kind}: {cause}".replace(" at at ", " at "))]
    articles = [article for value in values for article in articles_in(value, config)]
    return [_row(a, position if len(articles) == 1 else f"{position}, record {n}") for n, a in enumerate(articles, 1)]


def _too_deep(config: InputConfig) -> str:
    return f"nested too deeply: over {config.max_depth} levels (input.max_depth)"


def _row(article: Any, position: str) -> Row:
    if isinstance(article, Unreadable):
        return rejected(position, str(article))
    return Row(article, position) if isinstance(article, dict) else rejected(position, "not a JSON object")


class _Cursor:
    """A place in a stream of text, with as much text ahead of it as was asked for."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._fault = chunks, Unreadable("truncated file: the JSON ends early")
        self.text, self.at, self._lines_before = "", 0, 0
        self.damaged = False  # the stream ended in a fault
        self.overflowed = False  # the last value that did not parse was too large

    def extend(self, size: int = 1) -> bool:
        """Forget what lies behind, and read at least `size` characters more. False at the end."""
        self._lines_before += self.text.count("\n", 0, self.at)
        pieces, added = [self.text[self.at :]], 0
        try:
            while added < size and (chunk := next(self._chunks, None)) is not None:
                pieces.append(chunk)
                added += len(chunk)
        except Unreadable as fault:  # raised once the text before it is used up
            self._fault, self.damaged = fault, True
        self.text, self.at = "".join(pieces), 0
        return added > 0

    def peek(self) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        while (match := _TOKEN.search(self.text, self.at)) is None:
            self.at = len(self.text)
            if not self.extend():
                return ""
        self.at = match.start()
        return match[0]

    def take(self, token: str) -> bool:
        found = self.peek() == token
        self.at += found
        return found

    def ended(self) -> Unreadable:
        return self._fault

    def invalid(self) -> Unreadable:
        if not self.peek():
            return self._fault
        line = self._lines_before + self.text.count("\n", 0, self.at) + 1
        return Unreadable(f"invalid JSON: the file was read up to line {line}")


_UNPARSED = object()


def read_json(stream: io.BufferedReader, config: InputConfig) -> Iterator[Row]:
    """Read the articles of one JSON document, or of several in a row."""
    articles = _walk_documents(_Cursor(streams.text_chunks(stream, config)), config)
    # A list of URLs or numbers is one stray file, not a thousand bad records.
    first = []
    for article in islice(articles, 1000):
        first.append(article)
        if isinstance(article, dict | Unreadable):
            break
    else:
        if first:
            raise Unreadable("unsupported format: JSON that holds no objects")
    for number, article in enumerate(chain(first, articles), 1):
        yield _row(article, f"record {number}")


def _walk_documents(cursor: _Cursor, config: InputConfig) -> Iterator[Any]:
    while cursor.peek():
        yield from _walk(cursor, config, 0, listed=True)
        cursor.take(",")
    if cursor.damaged:
        raise cursor.ended()


def _walk(cursor: _Cursor, config: InputConfig, depth: int, *, listed: bool) -> Iterator[Any]:
    """Yield the articles in the value at the cursor. A `listed` value stands where an article is expected."""
    if depth >= config.max_depth:
        raise Unreadable(_too_deep(config))
    if cursor.take("["):
        while not cursor.take("]"):
            listed = listed or cursor.peek() == "{"
            yield from _walk(cursor, config, depth + 1, listed=listed)
            if not cursor.take(",") and cursor.peek() not in ("]", "{"):
                raise cursor.invalid()
        return
    try:
        value = _parse(cursor, config)
    except RecursionError:
        yield Unreadable(_too_deep(config))
        _skip(cursor)
        return
    if value is _UNPARSED and cursor.peek() == "{":
        yield from _walk_members(cursor, config, depth)
    elif value is _UNPARSED:
        _skip(cursor)
        yield Unreadable(streams.too_large(config))
    elif is_deeper(value, config.max_depth - depth):
        yield Unreadable(_too_deep(config))
    else:
        found = articles_in(value, config)
        yield from (a for a in found if listed or (isinstance(a, dict) and resembles_article(a, config)))


def _walk_members(cursor: _Cursor, config: InputConfig, depth: int) -> Iterator[Any]:
    """Enter an object that is too large or too broken to parse: an envelope, or one bad article."""
    cursor.take("{")
    scalars: dict[str, Any] = {}
    found = False
    while not cursor.take("}"):
        if cursor.peek() != '"' or not isinstance(key := _parse(cursor, config), str) or not cursor.take(":"):
            raise cursor.invalid()
        if cursor.peek() not in ("[", "{"):
            if _parse(cursor, config) is _UNPARSED:
                _skip(cursor)
            if len(scalars) < 100:
                scalars[key] = ""
        elif depth and resembles_article(scalars, config):
            _skip(cursor)
        else:
            for article in _walk(cursor, config, depth + 1, listed=False):
                found = True
                yield article
        if not cursor.take(",") and cursor.peek() != "}":
            raise cursor.invalid()
    if not found:
        yield Unreadable(streams.too_large(config) if cursor.overflowed else "invalid JSON: a comma too many")


def _parse(cursor: _Cursor, config: InputConfig) -> Any:
    """Parse the value at the cursor and move past it. Stay and return _UNPARSED for a string or object that is too
    large, and for an object that is broken."""
    first = cursor.peek()
    while first not in ("{", '"') and not _SCALAR_END.search(cursor.text, cursor.at):
        if len(cursor.text) - cursor.at > 1000 or not cursor.extend():
            break
    while True:
        try:
            value, cursor.at = _DECODER.raw_decode(cursor.text, cursor.at)
            return value
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or error.pos > len(cursor.text) - 12
        except ValueError:  # a number of thousands of digits
            cut_off = False
        size = len(cursor.text) - cursor.at
        room = streams.record_limit(config) - size
        cursor.overflowed = cut_off and room <= 0
        if cut_off and room > 0 and cursor.extend(min(max(size, 1), room)):
            continue
        if first == "{" or cursor.overflowed:
            return _UNPARSED
        raise cursor.ended() if cut_off and first == '"' else cursor.invalid()


def _skip(cursor: _Cursor) -> None:
    """Pass over a string, an array or an object without holding it."""
    depth, quoted = 0, False
    while True:
        for match in _STRUCTURE.finditer(cursor.text, cursor.at):
            cursor.at = match.end()
            if match[0] == '"':
                quoted = not quoted
            elif not quoted:
                depth += 1 if match[0] in "[{" else -1
            if depth <= 0 and not quoted:
                return
        # A backslash at the very end belongs with what comes next.
        cursor.at = max(cursor.at, len(cursor.text) - cursor.text.endswith("\\"))
        if not cursor.extend():
            raise cursor.ended()
