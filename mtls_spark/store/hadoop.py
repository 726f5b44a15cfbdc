"""Any file system that Hadoop knows, through the driver's JVM."""

import contextlib
import errno
import functools
import io
import os
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from mtls_spark.errors import MtlsError
from mtls_spark.store.files import Entry, temporary_beside
from mtls_spark.store.jvm import VERBOSE, environment, find_java, launch_options, why_not_started

_CHUNK = 1 << 22  # bytes that cross from the JVM in one call


def launch_jvm(data_bytes: int = 0) -> Any:
    """Return a view of the JVM. Under spark-submit it is running already, with the options given there."""
    if SparkContext._gateway is None and "PYSPARK_GATEWAY_PORT" not in os.environ:
        java, verbose = find_java(), os.environ.get(VERBOSE)
        with tempfile.TemporaryFile() as log, environment(launch_options(data_bytes)):
            try:
                gateway = launch_gateway(popen_kwargs=None if verbose else {"stderr": log, "stdout": log})
            except PySparkRuntimeError:
                log.seek(0)
                raise MtlsError(why_not_started(java, log.read().decode(errors="replace"))) from None
        SparkContext._ensure_initialized(gateway=gateway)
    SparkContext._ensure_initialized()
    return SparkContext._jvm


def _hadoop() -> tuple[Any, Any]:
    """Return Hadoop's `fs` package and its configuration: the session's, or without one what a session would get."""
    session: Any = SparkSession.getActiveSession() or SparkSession._instantiatedSession
    if session is not None:
        return session._jvm.org.apache.hadoop.fs, session._jsparkSession.sessionState().newHadoopConf()
    return _without_session()


@functools.cache
def _without_session() -> tuple[Any, Any]:
    apache = launch_jvm().org.apache
    return apache.hadoop.fs, apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(apache.spark.SparkConf())


def default_is_local() -> bool:
    """Say whether Spark takes a path without a scheme for a local one."""
    context: Any = SparkContext._active_spark_context
    conf = context._jsc.hadoopConfiguration() if context else _without_session()[1]
    return str(conf.get("fs.defaultFS", "file:")).startswith("file:")


@contextlib.contextmanager
def _translated(path: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = str(error.java_exception.toString()).partition("\n")[0]
        raise OSError(errno.ENOENT if "FileNotFound" in cause else errno.EIO, cause, path) from error
    except PySparkException as error:
        raise OSError(errno.EINVAL, str(error).partition("\n")[0], path) from error


class HadoopFiles:
    """The operations of `files.Files`, with the guarantees of the file system underneath."""

    local = False

    def __init__(self) -> None:
        package, self._conf = _hadoop()
        self._path, self._util = package.Path, package.FileUtil

    @contextlib.contextmanager
    def _at(self, path: str) -> Iterator[tuple[Any, Any]]:
        with _translated(path):
            place = self._path(path)
            yield place.getFileSystem(self._conf), place

    def absolute(self, path: str) -> str:
        with self._at(path) as (system, place):
            return system.makeQualified(place).toString()

    def stat(self, path: str) -> Entry | None:
        with contextlib.suppress(FileNotFoundError), self._at(path) as (system, place):
            return _entry(system.getFileStatus(place))
        return None

    def children(self, folder: str) -> list[Entry]:
        with contextlib.suppress(FileNotFoundError), self._at(folder) as (system, place):
            return sorted(map(_entry, system.listStatus(place)), key=lambda entry: entry.path)
        return []

    def glob(self, pattern: str) -> list[Entry]:
        with self._at(pattern) as (system, place):
            return sorted(map(_entry, system.globStatus(place) or ()), key=lambda entry: entry.path)

    def open(self, path: str) -> BinaryIO:
        with self._at(path) as (system, place):
            return io.BufferedReader(_Stream(path, system.getFileStatus(place).getLen(), system.open(place)))

    @contextlib.contextmanager
    def writing(self, path: str, *, exclusive: bool = False) -> Iterator[BinaryIO]:
        temporary = temporary_beside(path)
        with tempfile.TemporaryDirectory() as scratch:
            with open(os.path.join(scratch, "file"), "wb") as stream:
                yield stream
            with self._at(temporary) as (system, place):
                system.copyFromLocalFile(False, True, self._path(f"file://{scratch}/file"), place)
        try:
            with self._at(path) as (system, place):
                # HDFS refuses, in one step, to rename onto a file. Elsewhere the check before it is all there is.
                if exclusive and system.exists(place):
                    raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
                if system.rename(self._path(temporary), place):
                    return
                if exclusive and system.exists(place):
                    raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
                if exclusive or not (system.delete(place, False) and system.rename(self._path(temporary), place)):
                    raise OSError(errno.EIO, "The file system refused a rename", path)
        finally:
            self.delete(temporary)

    def copy(self, source: str, target: str) -> None:
        with self._at(source) as (system, place):
            self._util.copy(system, place, system, self._path(target), False, self._conf)

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError), self._at(path) as (system, place):
            if not system.delete(place, True) and system.exists(place):
                raise OSError(errno.EIO, "The file system refused to delete", path)

    def flush(self, folder: str) -> None:
        """A closed file is as durable as Hadoop can make it."""


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.isDirectory(), status.getLen(), status.getModificationTime())


class _Stream(io.RawIOBase):
    def __init__(self, path: str, size: int, stream: Any) -> None:
        self._path, self._size, self._stream, self._at = path, size, stream, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        with _translated(self._path):
            self._stream.seek(self._at)
            data = self._stream.readNBytes(min(len(buffer), _CHUNK))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
