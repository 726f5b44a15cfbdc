"""Get at a file's content: decompress within limits, and decode."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.record import Unreadable

CHUNK = 1 << 16
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MAX_LAYERS = 3
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_OTHER_ALPHABET = re.compile(rb"[\x80-\xff]{5,}")


def record_limit(config: InputConfig) -> int:
    return config.max_record_mb << 20


def too_large(config: InputConfig) -> str:
    return f"record too large: over {config.max_record_mb} MB (input.max_record_mb)"


class StorageFailure(Exception):
    """Carries a disk's or a network's OSError past the parsers, which raise OSError for bad content too."""

    def __init__(self, error: OSError) -> None:
        self.error = error


class _Guarded:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.closed = file, False
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except OSError as error:
            raise StorageFailure(error) from error


def guarded(file: BinaryIO) -> BinaryIO:
    return cast(BinaryIO, _Guarded(file))


class _Chunks(io.RawIOBase):
    """A stream over pieces of bytes. A fault among them is raised again by every later read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")
        self._fault: Unreadable | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._fault:
            raise self._fault
        try:
            self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        except Unreadable as fault:
            self._fault = fault
            raise
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _stream(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), CHUNK)


def content(file: BinaryIO, config: InputConfig, start: int = 0) -> tuple[io.BufferedReader, bool]:
    """Return the content as a stream, in UTF-8 if it was UTF-16 or 32, and whether it is the file's own bytes.

    `start` is an offset, for a file that is known to be its own content.
    """
    file.seek(start)
    stream, plain = _stream(iter(lambda: file.read(CHUNK), b"")), True
    if start:
        return stream, plain
    for _ in range(_MAX_LAYERS):
        if (opener := _decompressor(stream.peek(16))) is None:
            break
        stream, plain = _stream(_decompressed(opener(stream), file, config)), False
    if encoding := _wide_encoding(stream.peek(256)[:256]):
        stream, plain = _stream(_transcoded(stream, encoding)), False
    return stream, plain


def _decompressor(head: bytes) -> Callable[[Any], Iterator[bytes]] | None:
    if head.startswith(b"\x1f\x8b"):
        return lambda stream: _pieces(gzip.GzipFile(fileobj=stream))
    if re.match(rb"BZh[1-9](?:1AY&SY|\x17rE8P)", head):
        return lambda stream: _pieces(bz2.BZ2File(stream))
    if head.startswith(b"\xfd7zXZ\0"):
        return lambda stream: _pieces(lzma.LZMAFile(stream))
    return _zstd_pieces if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", head) else None


def _pieces(stream: io.BufferedIOBase) -> Iterator[bytes]:
    # Unlike `read`, `read1` hands over all that lies before a fault.
    return iter(lambda: stream.read1(CHUNK), b"")


def _zstd_pieces(stream: BinaryIO) -> Iterator[bytes]:
    """Decompress frame by frame, because the library's stream reader takes a cut-off file for a whole one."""
    import zstandard

    decompressor, frame = zstandard.ZstdDecompressor(max_window_size=1 << 31), None
    try:
        while data := stream.read(512):  # which can hold 16 MB at most
            while data:
                frame = frame or decompressor.decompressobj()
                yield frame.decompress(data)
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except zstandard.ZstdError as error:
        raise zlib.error(error) from None
    if frame:
        raise EOFError


def _decompressed(pieces: Iterator[bytes], file: BinaryIO, config: InputConfig) -> Iterator[bytes]:
    size, held = 0, b""
    try:
        for piece in pieces:
            size += len(piece)
            if size > config.max_decompressed_gb * 2**30:
                raise Unreadable(f"file too large: over {config.max_decompressed_gb:g} GB (input.max_decompressed_gb)")
            if size > _ALWAYS_ALLOWED_BYTES and size > config.max_expansion * file.tell():
                raise Unreadable(f"file too large: it expands over {config.max_expansion} times (input.max_expansion)")
            held += piece
            if size >= CHUNK:  # the first piece must be long enough to tell the format by
                yield held
                held = b""
    except EOFError:
        yield held
        raise Unreadable("truncated file: the compressed data ends early") from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        yield held
        raise Unreadable(f"damaged file: {error}") from None
    yield held


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(2, 0.3 * len(head)) and min(even, odd) < 0.02 * len(head):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _transcoded(stream: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(_pieces(stream), encoding, "replace"):
        yield text.encode()


def lines(stream: io.BufferedReader, limit: int) -> Iterator[tuple[bytes | None, int]]:
    """Yield each line with its length. One over the limit is passed over, and comes as None."""
    while line := stream.readline(limit + 1):
        size = len(line)
        if size <= limit:
            yield line, size
            continue
        while not line.endswith(b"\n") and (line := stream.readline(CHUNK)):
            size += len(line)
        yield None, size


def text_chunks(stream: io.BufferedReader, config: InputConfig) -> Iterator[str]:
    """Decode a stream piece by piece. No cut falls inside a character or a CRLF."""
    held = b""
    for piece in _pieces(stream):
        held += piece
        # In no common encoding is a space or a newline part of another character.
        cut = held.rfind(b"\n") + 1 or held.rfind(b" ") + 1
        if not cut and len(held) > CHUNK:
            cut = next((i for i in range(len(held) - 1, len(held) - 5, -1) if held[i] & 0xC0 != 0x80), len(held))
        if cut:
            yield decode(held[:cut], config)
            held = held[cut:]
    yield decode(held, config)


def decode(data: bytes, config: InputConfig) -> str:
    """Decode as UTF-8, or else as the setting says, or else as windows-1252."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        if config.encoding:
            return data.decode(config.encoding, "replace")
    text = data.decode("utf-8", "surrogateescape")
    stray = len(_STRAY_BYTE.findall(text))
    if len(text) - len(text.encode("ascii", "ignore")) >= 3 * stray:  # UTF-8 with a few bytes pasted in
        return _STRAY_BYTE.sub(lambda match: _WINDOWS_1252[ord(match[0]) - 0xDC00], text)
    if len(_OTHER_ALPHABET.findall(data)) >= 2:
        raise Unreadable("unknown encoding: neither Unicode nor windows-1252; set input.encoding")
    if b"\n" in data[:-1]:  # files that were joined may differ line by line
        return "".join(decode(line, config) for line in data.splitlines(keepends=True))
    return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0]  # type: ignore[arg-type]
