"""The few operations that the output folder and the input listing need from a file system, and the local ones."""

import contextlib
import errno
import glob
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Protocol

TEMPORARY = ".mtls-"  # starts the name of a file that is still being written
_NO_LINKS = (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EXDEV)


@dataclass(frozen=True)
class Entry:
    """A file or a folder. `modified` is in the file system's own unit."""

    path: str
    is_folder: bool
    size: int = 0
    modified: int = 0

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]


class Files(Protocol):
    """A file system. Every failure is an OSError."""

    local: bool

    def absolute(self, path: str) -> str:
        """Spell a path in one fixed way."""

    def stat(self, path: str) -> Entry | None:
        """Describe a path, or return None if nothing is there."""

    def children(self, folder: str) -> list[Entry]:
        """List a folder in the order of its names. A missing folder is empty."""

    def glob(self, pattern: str) -> list[Entry]:
        """List what matches a pattern."""

    def open(self, path: str) -> BinaryIO:
        """Open a file as a seekable stream."""

    def writing(self, path: str, *, exclusive: bool = False) -> contextlib.AbstractContextManager[BinaryIO]:
        """Write a file that appears whole or not at all. If `exclusive`, an existing one raises FileExistsError."""

    def copy(self, source: str, target: str) -> None:
        """Copy a file that will never be changed in place."""

    def move(self, source: str, target: str) -> None:
        """Move a file or a whole folder to a path at which there is nothing yet."""

    def delete(self, path: str) -> None:
        """Delete a file or a whole folder, if it is there."""

    def flush(self, folder: str) -> None:
        """Make the files that Spark wrote into a folder survive a power cut."""


def escape_glob(path: str) -> str:
    """Spell a path so that Spark and Hadoop, which take every path for a glob, find just that path."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def temporary_beside(path: str) -> str:
    """Name a file that is still being written. The time in its name tells when it can be taken for abandoned."""
    return f"{path.rpartition('/')[0]}/{TEMPORARY}{int(time.time())}-{uuid.uuid4().hex}"


class LocalFiles:
    """A local disk, or one that is mounted as such."""

    local = True

    def absolute(self, path: str) -> str:
        return os.path.realpath(path)

    def stat(self, path: str) -> Entry | None:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return Entry(path, os.path.isdir(path), found.st_size, found.st_mtime_ns)

    def children(self, folder: str) -> list[Entry]:
        try:
            names = sorted(os.listdir(folder))
        except FileNotFoundError:
            return []
        return [self._listed(os.path.join(folder, name)) for name in names]

    def glob(self, pattern: str) -> list[Entry]:
        paths = {path for plain in _expand_braces(pattern) for path in glob.glob(plain, recursive=True)}
        return [self._listed(path) for path in sorted(paths)]

    def _listed(self, path: str) -> Entry:
        """A broken link is listed as a file, so that reading it gives the cause."""
        with contextlib.suppress(OSError):
            return self.stat(path) or Entry(path, False)
        return Entry(path, False)

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    @contextlib.contextmanager
    def writing(self, path: str, *, exclusive: bool = False) -> Iterator[BinaryIO]:
        folder, name = os.path.split(path)
        os.makedirs(folder, exist_ok=True)
        temporary = temporary_beside(path)
        try:
            with open(temporary, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if exclusive:
                _link_new(temporary, path)
            else:
                self.delete(os.path.join(folder, f".{name}.crc"))  # Hadoop would check the new file against it
                os.replace(temporary, path)
            _sync(folder)
        except OSError as error:
            error.filename = error.filename or path  # a write to an open file does not say which disk is full
            raise
        finally:
            self.delete(temporary)

    def copy(self, source: str, target: str) -> None:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        try:
            os.link(source, target)
        except OSError:
            shutil.copyfile(source, target)

    def move(self, source: str, target: str) -> None:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(source, target)

    def delete(self, path: str) -> None:
        # Another run may be deleting the same folder, or still writing into it. Then that run finishes the job.
        try:
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path, ignore_errors=True)
                shutil.rmtree(path)  # if anything is left, this says why
            else:
                os.unlink(path)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise

    def flush(self, folder: str) -> None:
        for entry in self.children(folder):
            if entry.name == "_SUCCESS" or entry.name.endswith(".crc"):
                self.delete(entry.path)  # they would triple the number of files, and the commit has the checksums
            else:
                _sync(entry.path)
        _sync(folder)
        _sync(os.path.dirname(folder))

    def link(self, path: str, target: str) -> None:
        """Point a symbolic link at `target`, in one step. On a disk that has no links, leave nothing at `path`."""
        temporary = temporary_beside(path)
        if not os.path.islink(path):
            self.delete(path)  # a copy of the folder may have turned the link into a folder
        try:
            os.symlink(target, temporary)
        except OSError as error:
            if error.errno not in _NO_LINKS:
                raise
            return self.delete(path)
        os.replace(temporary, path)


def _link_new(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        # No hard links here (FAT, many FUSE mounts), so this is a check and then a rename.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target) from None
        os.rename(source, target)


def _sync(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def _expand_braces(pattern: str) -> list[str]:
    """Expand `{a,b}`, which Hadoop's globs have and Python's lack."""
    match = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not match:
        return [pattern]
    choices = (pattern[: match.start()] + choice + pattern[match.end() :] for choice in match[1].split(","))
    return [plain for choice in choices for plain in _expand_braces(choice)]
