"""JSON Lines, and JSON documents of any size.

Both use the standard library's parser. ijson refuses what Python crawlers write (NaN, raw control characters), and
holds a string of any size. A document that is too large or too broken to parse whole is entered, member by member.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import streams
from mtls_spark.formats.decoding import decode
from mtls_spark.formats.envelopes import articles_in, is_deeper, resembles_article
from mtls_spark.formats.record import Row, Unreadable, rejected

# A share must count the lines before it to number its own. That stays cheap, as later lines are named by offset.
_NUMBERED_BYTES = 256 << 20
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"(?:[\s\ufeff]++|(?:#|//|```).*+)*+")  # blank space, comments and a code fence
_STRUCTURE = re.compile(r'\\.|["\[\]{}]', re.S)
_NO_RECORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:\x1a?$|(?:#|//|```)[^{]*$)")  # a blank line or a comment
_UNPARSED, _TOO_DEEP = object(), object()


def past_gap(text: str, at: int = 0) -> int:
    return match.end() if (match := _GAP.match(text, at)) else at


def may_be_json_lines(head: bytes) -> bool:
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    return (start.startswith(b"{") or b"\n{" in start) and not re.match(rb"\[\s*\{|\{[ \t\r]*\n", start)


def is_json_lines(stream: io.BufferedReader, config: InputConfig) -> bool:
    """Look among the first lines for a whole object that no earlier line leads up to. The first may be broken."""
    budget, whole_before, end_before = 4 * streams.record_limit(config), False, b"["
    with suppress(Unreadable):  # so little is left that it can be read as a document, which reports the fault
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
    stream = streams.raw(file, max(start - 1, 0)) if span else streams.content(file, config)[0]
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
        text, values, at = decode(line, config.encoding).strip(), [], 0
        while (at := past_gap(text, at)) < len(text):  # files that were joined without a newline put two on a line
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
            at += text.startswith(",", at)
        brackets = text.count("{") + text.count("[") if "[" in text or text.rfind("{") > 0 else 1
        if brackets > config.max_depth and is_deeper(values, config.max_depth + 1):
            raise RecursionError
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


def read_json(stream: io.BufferedReader, config: InputConfig) -> Iterator[Row]:
    """Read the articles of one JSON document, or of several in a row."""
    articles = _Walker(streams.text_chunks(stream, config), config).documents()
    first = []
    for article in islice(articles, 1000):
        first.append(article)
        if isinstance(article, dict | Unreadable):
            break
    if first and not isinstance(first[-1], dict | Unreadable):  # a list of URLs is one fault, not a thousand
        raise Unreadable("unsupported format: JSON that holds no objects")
    for number, article in enumerate(chain(first, articles), 1):
        yield _row(article, f"record {number}")


class _Walker:
    """Walks a stream of text, and holds no more of it than one record may take."""

    def __init__(self, chunks: Iterator[str], config: InputConfig) -> None:
        self._chunks, self._config = chunks, config
        self._text, self._at, self._lines_before = "", 0, 0
        self._damage: Unreadable | None = None  # raised once the text before it is used up

    def documents(self) -> Iterator[Any]:
        while self._peek():
            yield from self._walk(0, listed=True)
            self._take(",")
        if self._damage:
            raise self._damage

    def _walk(self, depth: int, *, listed: bool) -> Iterator[Any]:
        """Yield the articles in the next value. A `listed` value stands where an article is expected."""
        config = self._config
        if depth >= config.max_depth:
            raise Unreadable(_too_deep(config))
        if self._take("["):
            while not self._take("]"):
                listed = listed or self._peek() == "{"
                yield from self._walk(depth + 1, listed=listed)
                self._expect(self._take(",") or self._peek() in ("]", "{"))
            return
        value = self._parse()
        if value is _UNPARSED:
            yield from self._walk_members(depth)
        elif value is _TOO_DEEP or is_deeper(value, config.max_depth - depth):
            yield Unreadable(_too_deep(config))
            if value is _TOO_DEEP:
                self._skip()
        elif isinstance(value, Unreadable):
            yield value
        else:
            found = articles_in(value, config)
            yield from (a for a in found if listed or (isinstance(a, dict) and resembles_article(a, config)))

    def _walk_members(self, depth: int) -> Iterator[Any]:
        """Enter an object that is too large or too broken to parse: an envelope, or one bad article."""
        self._take("{")
        scalars: dict[str, Any] = {}
        fault: str | None = streams.too_large(self._config)
        while not self._take("}"):
            self._expect(self._peek() == '"' and isinstance(key := self._parse(), str) and self._take(":"))
            if self._peek() not in ("[", "{"):
                self._parse()
                scalars |= {key: ""} if len(scalars) < 100 else {}
            elif depth and resembles_article(scalars, self._config):
                self._skip()
            else:
                for article in self._walk(depth + 1, listed=False):
                    fault = None
                    yield article
            if not self._take(","):
                self._expect(self._peek() == "}")
            elif fault and self._peek() == "}":
                fault = "invalid JSON: a comma too many"
        if fault:
            yield Unreadable(fault)

    def _parse(self) -> Any:
        """Parse the next value, or pass it and return its fault. Stay at an object that must be entered: _UNPARSED."""
        first = self._peek()
        if len(self._text) - self._at < 1000:  # or a number may be cut in two
            self._extend(1000)
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except RecursionError:
                return _TOO_DEEP
            except ValueError as error:
                cut = "Unterminated" in str(error) or getattr(error, "pos", 0) > len(self._text) - 12
            size = len(self._text) - self._at
            room = streams.record_limit(self._config) - size
            if not (cut and room > 0 and self._extend(min(size + 1, room))):
                break
        if first == "{":
            return _UNPARSED
        self._expect(cut and first == '"')
        self._skip()
        return Unreadable(streams.too_large(self._config))

    def _skip(self) -> None:
        """Pass over a string, an array or an object without holding it."""
        depth, quoted = 0, False
        while True:
            for match in _STRUCTURE.finditer(self._text, self._at):
                self._at, quoted = match.end(), quoted != (match[0] == '"')
                depth += 0 if quoted else (match[0] in "[{") - (match[0] in "]}")
                if depth <= 0 and not quoted:
                    return
            self._at = max(self._at, len(self._text) - self._text.endswith("\\"))  # which belongs with what follows
            if not self._extend():
                self._at = len(self._text)
                self._expect(False)

    def _extend(self, size: int = 1) -> bool:
        """Forget what lies behind, and read at least `size` characters more. False at the end."""
        pieces, added = [], 0
        try:
            while added < size and (chunk := next(self._chunks, None)) is not None:
                pieces.append(chunk)
                added += len(chunk)
        except Unreadable as fault:
            self._damage = fault
        self._lines_before += self._text.count("\n", 0, self._at)
        self._text, self._at = "".join([self._text[self._at :], *pieces]), 0
        return added > 0

    def _peek(self) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        self._at = past_gap(self._text, self._at)
        while self._at == len(self._text) and self._extend():
            self._at = past_gap(self._text)
        return self._text[self._at : self._at + 1]

    def _take(self, token: str) -> bool:
        found = self._peek() == token
        self._at += found
        return found

    def _expect(self, holds: bool) -> None:
        if not holds and not self._peek():
            raise self._damage or Unreadable("truncated file: the JSON ends early")
        if not holds:
            line = self._lines_before + self._text.count("\n", 0, self._at) + 1
            raise Unreadable(f"invalid JSON: the file was read up to line {line}")
