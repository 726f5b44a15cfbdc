"""Reading a remote file in a Python worker, with Hadoop's own client.

A worker cannot call its executor's JVM, and Python's clients know nothing of Hadoop's settings or credentials. So the
worker starts a small JVM for the length of a task, with the executor's jars and the driver's Hadoop configuration.
"""

import contextlib
import os
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import psutil
from py4j.java_gateway import GatewayParameters, JavaGateway

from mtls_spark.errors import MtlsError
from mtls_spark.store.hadoop import HadoopFiles, hadoop_configuration, shipped_folder

_OPTIONS = ("-Xms32m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_INHERITED = ("-D", "--add-opens=", "--add-exports=")  # they name key stores, proxies and Kerberos files
_NOT_INHERITED = ("-Dcom.sun.management", "-Dlog4j")  # they would claim the executor's ports and logs


@dataclass(frozen=True)
class HadoopAccess:
    """The driver's Hadoop configuration. It may hold keys, so it travels inside a task, as Spark's own copy does."""

    settings: bytes = field(repr=False)

    @classmethod
    def of_driver(cls) -> "HadoopAccess":
        jvm, conf = hadoop_configuration()
        text = jvm.java.io.StringWriter()
        conf.writeXml(text)
        return cls(zlib.compress(text.toString().encode()))

    @contextlib.contextmanager
    def opener(self) -> Iterator[Callable[[str], BinaryIO]]:
        """Give a function that opens a file. A failure is no OSError: it fails the task, which Spark tries again."""
        with _small_jvm() as jvm:
            conf = jvm.org.apache.hadoop.conf.Configuration()
            conf.addResource(jvm.java.io.ByteArrayInputStream(zlib.decompress(self.settings)))
            conf.set("fs.s3a.input.stream.type", "classic")  # Hadoop 3.5's default reads far ahead, into the heap
            jvm.org.apache.hadoop.security.UserGroupInformation.setConfiguration(conf)
            yield HadoopFiles((jvm, conf), _task_failure).open


def _task_failure(number: int, cause: str, path: str) -> Exception:
    return MtlsError(f"An executor cannot read {path}: {cause}")


@contextlib.contextmanager
def _small_jvm() -> Iterator[Any]:
    command = [*_java_command(), "py4j.GatewayServer", "--die-on-broken-pipe", "--enable-auth", "0"]
    with tempfile.TemporaryFile() as log:
        process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True)
        with process, contextlib.ExitStack() as stack:
            stack.callback(process.kill)
            port = next((line for line in process.stdout if line.strip().isdecimal()), None)
            if port is None:
                log.seek(0)
                cause = " ".join(log.read(300).decode(errors="replace").split())
                raise MtlsError(f"An executor cannot start Java to stream a large input: {cause}")
            parameters = GatewayParameters(port=int(port), auth_token=process.stdout.readline().strip())
            gateway = JavaGateway(gateway_parameters=parameters)
            stack.callback(gateway.shutdown)
            gateway.jvm.System.setOut(gateway.jvm.System.err)  # nobody empties that pipe
            yield gateway.jvm


def _java_command() -> list[str]:
    """Spell the start of a command for a JVM with the jars of the one that started this worker."""
    executor = next((parent for parent in psutil.Process().parents() if parent.name() == "java"), None)
    if executor is None:
        raise MtlsError("A worker cannot find its executor's JVM, whose jars it needs to stream a large input.")
    words = executor.cmdline()
    paths = [words[at + 1] for at, word in enumerate(words) if word in ("-cp", "-classpath")][:1]
    paths = paths or [executor.environ().get("CLASSPATH", "")]
    paths += [os.path.join(folder, "*") for folder in (executor.cwd(), shipped_folder())]  # those of --jars
    options = [word for word in words if word.startswith(_INHERITED) and not word.startswith(_NOT_INHERITED)]
    return [executor.exe(), *options, *_OPTIONS, "-cp", os.pathsep.join(paths)]
