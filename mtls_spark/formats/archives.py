"""ZIP and tar archives, a member at a time. Nothing is unpacked under its own name."""

import io
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, BinaryIO, cast

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import paths, streams
from mtls_spark.formats.record import Unreadable

MAX_NESTING = 3
_IN_MEMORY_BYTES = 8 << 20
_MEMBER_BYTES = 1024  # what even an empty member counts for


@dataclass(frozen=True)
class Member:
    """A file in an archive, without its compression, or else why it cannot be had. It lasts until the next one."""

    name: str
    content: BinaryIO | Unreadable


class Allowance:
    """What one file may expand to, over all the archives within it."""

    def __init__(self, file_size: int, config: InputConfig) -> None:
        self._file_size, self._config, self._spent = file_size, config, 0

    def spend(self, size: int) -> None:
        self._spent += size
        streams.check_expansion(self._spent, self._file_size, self._config)


@contextmanager
def archive_faults() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise Unreadable(f"damaged file: {error}") from None


def open_zip(file: BinaryIO, allowance: Allowance) -> zipfile.ZipFile:
    """Refuse at once what is too large by its own account. zipfile reads no more than that."""
    if not zipfile.is_zipfile(file):
        raise Unreadable("truncated file: the list of members at the end of its ZIP archive is missing")
    with archive_faults():
        archive = zipfile.ZipFile(file)
    for entry in archive.infolist():
        allowance.spend(entry.file_size + _MEMBER_BYTES)
        if entry.flag_bits & 1:
            raise Unreadable("unsupported format: a ZIP archive with a password; unpack it")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others expand without a bound
            raise Unreadable("unsupported format: a ZIP archive that is not packed with Deflate; unpack it")
    return archive


def zip_members(archive: zipfile.ZipFile, allowance: Allowance, config: InputConfig) -> Iterator[Member]:
    for entry in [entry for entry in archive.infolist() if _is_data(entry.filename) and not entry.is_dir()]:
        yield from _member(entry.filename, _pieces(partial(archive.open, entry)), allowance, config)


def tar_members(stream: io.BufferedReader, allowance: Allowance, config: InputConfig) -> Iterator[Member]:
    with archive_faults():
        archive: Any = tarfile.open(fileobj=stream, mode="r|")  # noqa: SIM115
    while True:
        with archive_faults():
            entry, archive.members = archive.next(), []
        if entry is None:
            break
        allowance.spend(entry.size + _MEMBER_BYTES)
        if entry.isfile() and _is_data(entry.name):
            yield from _member(entry.name, _pieces(partial(archive.extractfile, entry)), allowance, config)
    if archive.fileobj.read(512) != bytes(512):  # tarfile takes a bad header for the end
        raise Unreadable("truncated file: the tar archive breaks off")


@contextmanager
def spooled(pieces: Iterator[bytes]) -> Iterator[BinaryIO]:
    """Make a seekable file of a stream."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        for piece in pieces:
            file.write(piece)
        yield cast(BinaryIO, file)


def _is_data(name: str) -> bool:
    parts = name.replace("\\", "/").split("/")
    if "_delta_log" in parts:
        raise Unreadable("unsupported format: a Delta table in an archive, which may hold deleted rows; unpack it")
    return not any(map(paths.NOT_DATA.fullmatch, parts))


def _pieces(open_member: "partial[IO[bytes]]") -> Iterator[bytes]:
    with archive_faults(), open_member() as member:
        yield from iter(partial(member.read, streams.CHUNK), b"")


def _member(name: str, pieces: Iterator[bytes], allowance: Allowance, config: InputConfig) -> Iterator[Member]:
    def spend(piece: bytes) -> bytes:
        allowance.spend(len(piece))
        return piece

    name = name.replace("\\", "/").removeprefix("./")
    try:
        with spooled(pieces) as packed:
            stream, plain = streams.unpacked(packed, config)
            with spooled(iter(()) if plain else map(spend, streams.pieces(stream))) as unpacked:
                yield Member(name, packed if plain else unpacked)
    except Unreadable as fault:
        yield Member(name, fault)
