"""Any file system that Hadoop knows, through the driver's JVM."""

import base64
import contextlib
import errno
import functools
import io
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext, SparkFiles
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from mtls_spark.errors import MtlsError
from mtls_spark.store.files import TEMPORARY, Entry, temporary_beside
from mtls_spark.store.jvm import VERBOSE, find_java, why_not_started
from mtls_spark.store.machine import default_memory_mb, environment

_CHUNK = 1 << 20  # bytes that cross from the JVM in one call
# Here an upload appears whole or not at all, while a rename is a copy and a delete.
_OBJECT_STORES = ("s3", "s3a", "s3n", "gs")
_IF_ABSENT = "fs.option.create.conditional.overwrite"  # S3A from Hadoop 3.4.2: the store itself refuses a second upload
_NEXT = f"{TEMPORARY}next-"  # starts the name of a whole file that is about to replace another

Failure = Callable[[int, str, str], Exception]  # as OSError: from a number, a cause and a path


def launch_jvm() -> Any:
    """Return a view of the JVM. Under spark-submit it is running already, with the options given there."""
    if SparkContext._gateway is None and "PYSPARK_GATEWAY_PORT" not in os.environ:
        SparkContext._ensure_initialized(gateway=_start_gateway())
    SparkContext._ensure_initialized()
    return SparkContext._jvm


def _start_gateway() -> Any:
    java = find_java()
    heap = {"SPARK_DRIVER_MEMORY": os.environ.get("SPARK_DRIVER_MEMORY", f"{default_memory_mb()}m")}
    with tempfile.TemporaryFile() as log, environment(heap):
        try:
            return launch_gateway(popen_kwargs=None if os.environ.get(VERBOSE) else {"stderr": log, "stdout": log})
        except PySparkRuntimeError:
            log.seek(0)
            raise MtlsError(why_not_started(java, log.read().decode(errors="replace"))) from None


def shipped_folder() -> str:
    """Return the folder where Spark puts what was submitted with the job."""
    return SparkFiles.getRootDirectory()


def hadoop_configuration() -> tuple[Any, Any]:
    """Return the JVM and Hadoop's configuration: the session's, or without one what a session would get."""
    session: Any = SparkSession.getActiveSession() or SparkSession._instantiatedSession
    if session is not None:
        return session._jvm, session._jsparkSession.sessionState().newHadoopConf()
    return _without_session()


@functools.cache
def _without_session() -> tuple[Any, Any]:
    jvm = launch_jvm()
    spark = jvm.org.apache.spark
    return jvm, spark.deploy.SparkHadoopUtil.get().newConfiguration(spark.SparkConf())


def default_is_local() -> bool:
    """Say whether Spark takes a path without a scheme for a local one."""
    context: Any = SparkContext._active_spark_context
    conf = context._jsc.hadoopConfiguration() if context else _without_session()[1]
    return str(conf.get("fs.defaultFS", "file:")).startswith("file:")


@contextlib.contextmanager
def _translated(path: str, failure: Failure) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = str(error.java_exception.toString()).partition("\n")[0]
        full = "QuotaExceeded" in cause or os.strerror(errno.ENOSPC) in cause
        number = errno.ENOENT if "FileNotFound" in cause else errno.ENOSPC if full else errno.EIO
        raise failure(number, cause, path) from error
    except PySparkException as error:
        raise failure(errno.EINVAL, str(error).partition("\n")[0], path) from error


class HadoopFiles:
    """The operations of `files.Files`, with the guarantees of the file system underneath."""

    local = False

    def __init__(self, hadoop: tuple[Any, Any] | None = None, failure: Failure = OSError) -> None:
        """`hadoop` is a JVM and a configuration, in place of the driver's."""
        self._jvm, self._conf = hadoop or hadoop_configuration()
        self._fs = self._jvm.org.apache.hadoop.fs
        self._path = self._fs.Path
        self._failure = failure
        self._own = threading.local()

    @contextlib.contextmanager
    def _at(self, path: str) -> Iterator[tuple[Any, Any]]:
        with _translated(path, self._failure):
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
            entries = sorted(map(_entry, system.listStatus(place)), key=lambda entry: entry.path)
            replaced = [f"{folder}/{one.name.removeprefix(_NEXT)}" for one in entries if one.name.startswith(_NEXT)]
            return self.children(folder) if any(map(self._adopt, replaced)) else entries
        return []

    def glob(self, pattern: str) -> list[Entry]:
        with self._at(pattern) as (system, place):
            return sorted(map(_entry, system.globStatus(place) or ()), key=lambda entry: entry.path)

    def open(self, path: str) -> BinaryIO:
        try:
            with self._at(path) as (system, place):
                size, stream = system.getFileStatus(place).getLen(), system.open(place)
        except FileNotFoundError:
            if not self._adopt(path):
                raise
            return self.open(path)
        fetch = functools.partial(self._fetch, path, stream)
        return io.BufferedReader(_Stream(size, fetch, stream.close), _CHUNK)

    def _fetch(self, path: str, stream: Any, start: int, length: int) -> bytes:
        """py4j decodes an array of bytes one at a time, so they cross as text."""
        with _translated(path, self._failure):
            stream.seek(start)
            if not hasattr(self._own, "text"):  # py4j frees objects late, so a buffer for each call would fill the heap
                self._own.text = self._jvm.java.io.ByteArrayOutputStream()
            text = self._own.text
            text.reset()
            encoder = self._jvm.java.io.BufferedOutputStream(self._jvm.java.util.Base64.getEncoder().wrap(text))
            hadoop = self._jvm.org.apache.hadoop
            hadoop.io.IOUtils.copyBytes(hadoop.util.LimitInputStream(stream, length), encoder, 1 << 16, False)
            encoder.close()
            data = base64.b64decode(text.toString("ISO-8859-1"))
        if len(data) != length:
            raise self._failure(errno.EIO, "The file ended before its listed size", path)
        return data

    @contextlib.contextmanager
    def writing(self, path: str, *, exclusive: bool = False) -> Iterator[BinaryIO]:
        with tempfile.NamedTemporaryFile() as draft:
            yield cast(BinaryIO, draft.file)
            draft.flush()
            taken = FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
            # Where the file system does not refuse in the same step that it writes, this check is all there is.
            if exclusive and self.stat(path):
                raise taken
            try:
                if self.absolute(path).partition(":")[0] in _OBJECT_STORES:
                    self._upload(draft.name, path, exclusive)
                else:
                    self._upload_and_rename(draft.name, path, exclusive)
            except OSError as error:
                if exclusive and self.stat(path):
                    raise taken from error
                raise

    def _upload(self, draft: str, path: str, exclusive: bool) -> None:
        with self._at(path) as (system, place):
            if exclusive and system.hasPathCapability(place, _IF_ABSENT):
                target = system.createFile(place).overwrite(False).must(_IF_ABSENT, True).build()
            else:
                target = system.create(place, not exclusive)
            self._jvm.java.nio.file.Files.copy(self._jvm.java.io.File(draft).toPath(), target)
            target.close()

    def _upload_and_rename(self, draft: str, path: str, exclusive: bool) -> None:
        temporary = temporary_beside(path)
        try:
            self._upload(draft, temporary, exclusive=False)
            if exclusive or not self.stat(path):
                return self.move(temporary, path)  # HDFS refuses, in one step, if it is taken
            self.delete(_successor(path))
            self.move(temporary, _successor(path))
        finally:
            self.delete(temporary)
        # On Azure this is a delete and then a rename. After a failure between the two, `_adopt` does the rest.
        self._rename_over(_successor(path), path)

    def _rename_over(self, source: str, target: str) -> None:
        with self._at(target) as (system, place):
            options = SparkContext._gateway.new_array(self._fs.Options.Rename, 1)  # type: ignore[union-attr]
            options[0] = self._fs.Options.Rename.OVERWRITE
            self._fs.FileContext.getFileContext(system.getUri(), self._conf).rename(self._path(source), place, options)

    def _adopt(self, path: str) -> bool:
        """Put a missing file's successor in its place, if it has one."""
        if self.stat(_successor(path)) is None or self.stat(path):
            return False
        self.move(_successor(path), path)
        return True

    def copy(self, source: str, target: str) -> None:
        with self._at(source) as (system, place):
            self._fs.FileUtil.copy(system, place, system, self._path(target), False, self._conf)

    def move(self, source: str, target: str) -> None:
        with self._at(source) as (system, place):
            system.mkdirs(self._path(target).getParent())
            if not system.rename(place, self._path(target)):
                raise OSError(errno.EIO, "The file system refused a rename", source)

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError), self._at(path) as (system, place):
            if not system.delete(place, True) and system.exists(place):
                raise OSError(errno.EIO, "The file system refused to delete", path)

    def flush(self, folder: str) -> None:
        """A closed file is as durable as Hadoop can make it."""


def _successor(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{_NEXT}{name}"


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.isDirectory(), status.getLen(), status.getModificationTime())


class _Stream(io.RawIOBase):
    def __init__(self, size: int, fetch: Callable[[int, int], bytes], release: Callable[[], None]) -> None:
        self._size, self._fetch, self._release, self._at = size, fetch, release, 0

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
        data = self._fetch(self._at, min(len(buffer), _CHUNK, self._size - self._at))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_CHUNK), b""))

    def close(self) -> None:
        if not self.closed:
            self._release()
        super().close()
