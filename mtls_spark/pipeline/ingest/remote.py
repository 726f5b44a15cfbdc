"""Inputs on another file system than the local one.

Spark's `binaryFile` source works with whatever Hadoop is set up for, credentials included, but holds each file in
memory. So a large file is streamed through Arrow's client for its scheme, where there is one that works.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.inputs import InputFile
from mtls_spark.pipeline.ingest.parse import Intake, open_input, parse_contents
from mtls_spark.store.hadoop import HadoopFiles
from mtls_spark.store.tables import STORED_RECORDS

STREAM_FROM = 64 << 20  # bytes
_WHOLE_AT_MOST = (1 << 31) - (1 << 20)
_ARROW_SCHEMES = ("hdfs", "s3", "s3a", "s3n", "gs", "abfs", "abfss", "file")


def streamable(files: Sequence[InputFile]) -> list[InputFile]:
    """Choose the files to stream."""
    works: dict[str, bool] = {}
    chosen = []
    for file in files:
        scheme, _, rest = file.path.partition("://")
        if scheme in _ARROW_SCHEMES and file.size >= STREAM_FROM:
            store = f"{scheme}://{rest.partition('/')[0]}"
            if store not in works:
                works[store] = _opens(file.path)
            if works[store]:
                chosen.append(file)
                continue
        if file.size > (STREAM_FROM if _passed_over(file) else _WHOLE_AT_MOST):
            raise UsageError(
                f"{file.shown} is too large to be read whole, and pyarrow.fs cannot stream it. Give pyarrow access to"
                " that file system, or split the file into parts under 2 GB whose names do not start with _ or a dot."
            )
    return chosen


def fetch_whole(engine: Any, files: Sequence[InputFile], intake: Intake) -> list[Frame]:
    """Parse files through Hadoop: on the executors, but for the few that `binaryFile` passes over without a word."""
    if files and not hasattr(engine, "spark"):
        raise UsageError(f"--engine duckdb reads local files, and {files[0].shown} is none. Use --engine spark.")
    frames = []
    if plain := [file for file in files if not _passed_over(file)]:
        globs = [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", file.path) for file in plain]
        frames.append(engine.spark.read.format("binaryFile").load(globs).select("path", "content"))
    if others := [file.path for file in files if _passed_over(file)]:
        frames.append(engine.table(pa.table({"path": others, "content": pa.array(map(_content, others), pa.binary())})))
    return [engine.map(frame, partial(parse_contents, intake), STORED_RECORDS) for frame in frames]


def _passed_over(file: InputFile) -> bool:
    return not file.size or file.path.rpartition("/")[2].startswith(("_", "."))


def _content(path: str) -> bytes:
    with HadoopFiles().open(path) as stream:
        return stream.read()


def _opens(path: str) -> bool:
    try:
        with open_input(path, local=False) as stream:
            stream.read(1)
    except (OSError, ValueError, ImportError, pa.ArrowException):
        return False
    return True
