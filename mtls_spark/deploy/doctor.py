"""Checks of a set-up, from Java to the executors' view of the input and the output."""

import itertools
import os
import platform
import re
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib import metadata

import pyspark
from pyspark.sql import SparkSession

from mtls_spark.config import Config
from mtls_spark.engine.executors import ask_executors, find_encoder
from mtls_spark.engine.session import spark_session
from mtls_spark.engine.spark import EVERY_FILE
from mtls_spark.errors import MtlsError
from mtls_spark.pipeline.ingest.inputs import InputFile, list_inputs
from mtls_spark.pipeline.ingest.remote import streamable
from mtls_spark.store.files import TEMPORARY, escape_glob
from mtls_spark.store.folder import Folder
from mtls_spark.store.jvm import find_java, oldest_java, why_not_started
from mtls_spark.store.release import cache_version, package_version
from mtls_spark.store.streaming import HadoopAccess
from mtls_spark.text.encoder import Encoder

_SHAPE_RESULTS = ("numpy", "scipy", "numba", "pyarrow", "pandas", "onnxruntime", "tokenizers", "sentencex")
_SAMPLED_FILES = 50
_EXECUTOR_WAIT = 120  # seconds
_PROBE = "The dam failed on Monday, and the river flooded three villages."


@dataclass(frozen=True)
class Finding:
    """The outcome of one check: what was found, or else what went wrong."""

    check: str
    detail: str = ""
    error: Exception | None = None


def examine(config: Config, inputs: Sequence[str], output: str | None) -> Iterator[Finding]:
    """Make each check in turn. One that the later ones depend on ends the list if it fails."""
    with ExitStack() as stack:
        sessions: list[SparkSession] = []

        def start() -> str:
            sessions.append(stack.enter_context(spark_session(config)))
            return _spark(sessions[0])

        for name, check in (("Java", _java), ("Spark", start), ("versions", lambda: _versions(sessions[0]))):
            yield (finding := _attempt(name, check))
            if finding.error:
                return
        yield _attempt("model", partial(_model, sessions[0], config))
        if inputs:
            yield _attempt("input", partial(_input, sessions[0], inputs, output))
        if output is not None:
            yield _attempt("output", partial(_output, sessions[0], output))


def _attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, check())
    except Exception as error:  # whatever it is, it is this check's finding
        return Finding(name, error=error)


def _java() -> str:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return "started by spark-submit"
    java = find_java()
    answer = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace", check=False)
    version = re.search(r'version "((?:1\.)?(\d+)[^"]*)', answer.stderr)
    if version is None or int(version[2]) < oldest_java():
        raise MtlsError(why_not_started(java, ""))
    return f"{version[1]} at {java}"


def _spark(spark: SparkSession) -> str:
    context = spark.sparkContext
    if [int(part) for part in spark.version.split(".")[:2]] < [3, 5]:
        raise MtlsError(f"Spark is {spark.version}, and mtls-spark needs 3.5 or newer.")
    if spark.version.split(".")[:2] != pyspark.__version__.split(".")[:2]:
        raise MtlsError(f"pyspark is {pyspark.__version__}, and Spark is {spark.version}. Install the same release.")
    # A job on a cluster with no free executor would wait for ever.
    job = context._jsc.parallelize([0], 1).countAsync()  # type: ignore[union-attr]
    deadline = time.monotonic() + _EXECUTOR_WAIT
    while not job.isDone():
        if time.monotonic() > deadline:
            raise MtlsError(
                f"No executor ran a task in {_EXECUTOR_WAIT} seconds. Check that {context.master} has workers with"
                " the cores and memory asked for, and that they can reach this driver."
            )
        time.sleep(0.1)
    return f"{spark.version} on {context.master}, {context.defaultParallelism} core(s)"


def _installed() -> dict[str, str]:
    found = {"Python": ".".join(platform.python_version_tuple()[:2]), "mtls-spark's code": cache_version()[:8]}
    for name in _SHAPE_RESULTS:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            found[name] = "missing"
    return found


def _versions(spark: SparkSession) -> str:
    ours = _installed()
    if missing := [name for name, version in ours.items() if version == "missing"]:
        raise MtlsError(f"The driver lacks {', '.join(missing)}. Install mtls-spark again, with its dependencies.")
    for theirs in ask_executors(spark, _installed):
        if differing := [f"{name} {theirs[name]}, not {ours[name]}" for name in ours if theirs[name] != ours[name]]:
            raise MtlsError(f"An executor differs from the driver: {'; '.join(differing)}. Run `mtls pack` again.")
    return f"mtls-spark {package_version()} on Python {ours['Python']}; the executors match the driver"


def _embed(encoder: Encoder) -> tuple[str, bytes]:
    return socket.gethostname(), encoder.encode([_PROBE]).tobytes()


def _model(spark: SparkSession, config: Config) -> str:
    encoder = find_encoder(spark, config.encoder)
    hosts, vectors = map(set, zip(*ask_executors(spark, partial(_embed, encoder)), strict=True))
    unequal = "; their processors round differently, so two runs may differ a little" if len(vectors) > 1 else ""
    return f"{encoder.name} ran on {len(hosts)} host(s){unequal}"


def _open_all(files: Sequence[InputFile]) -> str:
    """Return the first complaint, or nothing."""
    for file in files:
        try:
            with open(file.path, "rb") as stream:
                stream.read(1)
        except OSError as error:
            return f"The executor on {socket.gethostname()} cannot read {file.shown} ({error.strerror or error})."
    return ""


def _stream_all(access: HadoopAccess, files: Sequence[InputFile]) -> None:
    with access.opener() as open_file:
        for file in files:
            with open_file(file.path) as stream:
                stream.read(1)


def _input(spark: SparkSession, inputs: Sequence[str], output: str | None) -> str:
    listed = list_inputs(inputs, Folder.at(output or f"{TEMPORARY}no-output"))
    if not listed.files and not listed.runs:
        raise MtlsError("The input holds no files. Check its path.")
    sample = listed.files[:: len(listed.files) // _SAMPLED_FILES + 1]
    remote = [file for file in sample if not file.local]
    if complaint := max(ask_executors(spark, partial(_open_all, [file for file in sample if file.local]))):
        raise MtlsError(f"{complaint} Put the input on a file system that every node sees at the same path.")
    if streamed := streamable(remote):
        ask_executors(spark, partial(_stream_all, HadoopAccess.of_driver(), streamed))
    if fetched := [escape_glob(file.path) for file in remote if file not in streamed]:
        spark.read.options(**EVERY_FILE).format("binaryFile").load(fetched).selectExpr("max(length(content))").collect()
    for run in listed.runs:
        spark.read.parquet(*map(escape_glob, run.folders["run"])).collect()
    others = f", and {len(listed.runs)} output folder(s)" if listed.runs else ""
    return f"the executors read {len(sample):,} of {len(listed.files):,} file(s){others}"


def _output(spark: SparkSession, output: str) -> str:
    folder = Folder.at(output)
    folder.is_ours()
    ancestors = itertools.accumulate(folder.root.split("/"), lambda path, name: f"{path}/{name}")
    created = list(itertools.takewhile(lambda path: not folder.files.stat(path or "/"), reversed(list(ancestors))))
    probe, tasks = f"{TEMPORARY}{uuid.uuid4().hex}", spark.sparkContext.defaultParallelism
    try:
        folder.write_json(f"{probe}/driver.json", {})
        spark.range(tasks, numPartitions=tasks).write.parquet(folder.path(f"{probe}/executors"))
        seen = len(folder.parts(f"{probe}/executors"))
    finally:
        folder.delete(probe)
        for path in created:
            if not folder.files.children(path):
                folder.files.delete(path)
    if seen < tasks:
        raise MtlsError(
            f"The driver does not see what the executors write to {output}."
            " Put the output on a file system that every node sees at the same path."
        )
    return f"the driver and the executors can write to {folder.root}"
