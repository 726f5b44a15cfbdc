"""Inputs on another file system than the local one. All are read by Hadoop's clients, with Hadoop's credentials.

Spark's `binaryFile` source holds each file in memory, so a large one is streamed instead.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from mtls_spark.engine.seam import Frame, Task
from mtls_spark.engine.spark import EVERY_FILE
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.inputs import InputFile
from mtls_spark.pipeline.ingest.parse import Intake, parse_contents, parse_shares
from mtls_spark.store.files import escape_glob
from mtls_spark.store.hadoop import HadoopFiles
from mtls_spark.store.streaming import HadoopAccess
from mtls_spark.store.tables import STORED_RECORDS

STREAM_FROM = 64 << 20  # bytes


def streamable(files: Sequence[InputFile]) -> list[InputFile]:
    """Choose the files to stream."""
    return [file for file in files if file.size >= STREAM_FROM]


def streaming_step(engine: Any, files: Sequence[InputFile], intake: Intake) -> Task:
    """Return a step like `parse_shares`, for shares of these remote files."""
    _require_spark(engine, files)
    return partial(_stream_shares, HadoopAccess.of_driver(), intake)


def fetch_whole(engine: Any, files: Sequence[InputFile], intake: Intake) -> list[Frame]:
    """Parse files through Hadoop: on the executors, but for the few that `binaryFile` passes over without a word."""
    _require_spark(engine, files)
    frames = []
    step = partial(parse_contents, intake)
    if plain := [escape_glob(file.path) for file in files if not _passed_over(file)]:
        fetched = engine.spark.read.options(**EVERY_FILE).format("binaryFile").load(plain).select("path", "content")
        frames.append(engine.map(fetched, step, STORED_RECORDS))
    if others := [file.path for file in files if _passed_over(file)]:
        tasks = pa.table({"path": others, "content": pa.array(map(_content, others), pa.binary())})
        frames.append(engine.map_tasks(tasks, step, STORED_RECORDS))
    return frames


def _require_spark(engine: Any, files: Sequence[InputFile]) -> None:
    if files and not hasattr(engine, "spark"):
        raise UsageError(f"--engine duckdb reads local files, and {files[0].shown} is none. Use --engine spark.")


def _stream_shares(access: HadoopAccess, intake: Intake, tasks: pa.Table) -> Iterator[pa.Table]:
    with access.opener() as open_file:
        yield from parse_shares(intake, tasks, open_file)


def _passed_over(file: InputFile) -> bool:
    return not file.size or file.path.rpartition("/")[2].startswith(("_", "."))


def _content(path: str) -> bytes:
    with HadoopFiles().open(path) as stream:
        return stream.read()
