"""Get at a file's content: decompress it within limits, and stream it."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, AnyStr, BinaryIO

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.decoding import decode, detect
from mtls_spark.formats.record import Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK = 1 << 16
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MAX_LAYERS = 3
_NO_TEXT = re.compile(rb"PAR1|WARC/|PK[^\0]|.{257}ustar", re.S)
_MAX_DICTIONARY_BYTES = 16 << 20


def record_limit(config: InputConfig) -> int:
    return config.max_record_mb << 20


def too_large(config: InputConfig) -> str:
    return f"record too large: over {config.max_record_mb} MB (input.max_record_mb)"


def check_expansion(size: int, packed: int, config: InputConfig) -> None:
    if size > config.max_decompressed_gb * 2**30:
        raise Unreadable(f"file too large: over {config.max_decompressed_gb:g} GB (input.max_decompressed_gb)")
    if size > _ALWAYS_ALLOWED_BYTES and size > config.max_expansion * packed:
        raise Unreadable(f"file too large: it expands over {config.max_expansion} times (input.max_expansion)")


class StorageFailure(Exception):
    """Carries a disk's or a network's OSError past the parsers, which raise OSError for bad content too."""


class Guarded:
    """A file whose failures are StorageFailures."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.closed, self.seek, self.tell, self.seekable = file, False, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except OSError as error:
            raise StorageFailure from error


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


def pieces(stream: io.BufferedIOBase) -> Iterator[bytes]:
    # Unlike `read`, `read1` hands over all that lies before a fault.
    return iter(lambda: stream.read1(CHUNK), b"")


def raw(file: BinaryIO, start: int = 0) -> io.BufferedReader:
    """Return the file's own bytes, from an offset."""
    file.seek(start)
    return _stream(iter(lambda: file.read(CHUNK), b""))


def unpacked(file: BinaryIO, config: InputConfig) -> tuple[io.BufferedReader, bool]:
    """Return the content without its compression, and whether it had none."""
    stream, plain = raw(file), True
    for _ in range(_MAX_LAYERS):
        head = stream.peek(16)
        if not (opener := next((opener for magic, opener in _DECOMPRESSORS.items() if head.startswith(magic)), None)):
            break
        stream, plain = _stream(_decompressed(opener, stream, file, config)), False
    return stream, plain


def content(file: BinaryIO, config: InputConfig) -> tuple[io.BufferedReader, bool]:
    """Return the content, in UTF-8 if it was UTF-16 or 32, and whether it is the file's own bytes."""
    stream, plain = unpacked(file, config)
    head = stream.peek(1024)[:1024]
    if b"\0" in head and not _NO_TEXT.match(head) and (encoding := detect(head)).startswith(("utf-16", "utf-32")):
        return _stream(map(str.encode, codecs.iterdecode(pieces(stream), encoding, "replace"))), False
    return stream, plain


def _open_zstd(stream: io.BufferedReader) -> io.BufferedIOBase:
    dictionary = None
    if stream.peek(4).startswith(b"\x5d\x2a\x4d\x18"):  # a .warc.zst opens with its dictionary, perhaps compressed
        data = stream.read(min(int.from_bytes(stream.read(8)[4:], "little"), _MAX_DICTIONARY_BYTES))
        if data.startswith(b"\x28\xb5\x2f\xfd"):
            data = zstd.ZstdDecompressor().decompress(data, _MAX_DICTIONARY_BYTES)
        dictionary = zstd.ZstdDict(data) if data.startswith(b"\x37\xa4\x30\xec") else None
    return zstd.ZstdFile(stream, zstd_dict=dictionary, options={zstd.DecompressionParameter.window_log_max: 31})


_DECOMPRESSORS: dict[bytes | tuple[bytes, ...], Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d%b" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P")): bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    (b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % first for first in range(0x50, 0x60))): _open_zstd,
}


def _decompressed(opener: Callable[..., Any], stream: BinaryIO, file: BinaryIO, config: InputConfig) -> Iterator[bytes]:
    size, held = 0, b""
    try:
        for piece in pieces(opener(stream)):
            size += len(piece)
            check_expansion(size, file.tell(), config)
            held += piece
            if size >= CHUNK:  # the first piece must be long enough to tell the format by
                yield held
                held = b""
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        yield held
        cut = isinstance(error, EOFError)
        raise Unreadable(
            "truncated file: the compressed data ends early" if cut else f"damaged file: {error}"
        ) from None
    yield held


def lines(stream: IO[AnyStr], limit: int) -> Iterator[tuple[AnyStr | None, int]]:
    """Yield each line with its length. One over the limit is passed over, and comes as None."""
    while line := stream.readline(limit + 1):
        size = len(line)
        while size > limit and line[-1] not in (10, "\n", "\r") and (line := stream.readline(CHUNK)):
            size += len(line)
        yield line if size <= limit else None, size


def text_chunks(stream: io.BufferedReader, config: InputConfig) -> Iterator[str]:
    """Decode a stream piece by piece. No cut falls inside a character."""
    held = b""
    for piece in pieces(stream):
        held += piece
        # In no common encoding is a space or a newline part of another character.
        cut = held.rfind(b"\n") + 1 or held.rfind(b" ") + 1
        if not cut and len(held) > CHUNK:
            cut = next((i for i in range(len(held) - 1, len(held) - 5, -1) if held[i] & 0xC0 != 0x80), len(held))
        if cut:
            yield decode(held[:cut], config.encoding)
            held = held[cut:]
    yield decode(held, config.encoding) if held else ""


def text_lines(stream: io.BufferedReader, config: InputConfig) -> Iterator[str | None]:
    """Decode a stream, and split it at any kind of line end. A line over the limit comes as None."""
    text = io.TextIOWrapper(_stream(map(str.encode, text_chunks(stream, config))), "utf-8", newline="")
    return (line for line, _ in lines(text, record_limit(config)))
