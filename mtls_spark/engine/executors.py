"""Before the real work: warming the executors, and questioning them so that a wrong set-up fails at once."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.engine.session import on_one_machine
from mtls_spark.errors import MtlsError
from mtls_spark.text.encoder import ModelEncoder, load_encoder

T = TypeVar("T")

_SHIP = (
    "Run `mtls pack`, and submit with --archives env.tgz#environment,model.tgz#model"
    " and PYSPARK_PYTHON=./environment/bin/python."
)


def find_encoder(spark: SparkSession, config: EncoderConfig) -> ModelEncoder:
    """Load the encoder, from `--archives` if it came that way, and make sure that a cluster's executors have it too."""
    encoder = load_encoder(config, Path(SparkFiles.getRootDirectory()))
    if not on_one_machine(str(spark.sparkContext.master)):
        ask_executors(spark, encoder.locate)
    return encoder


def ask_executors(spark: SparkSession, question: Callable[[], T]) -> list[T]:
    """Call a function in one task for each core of the cluster. Spark does not promise that every executor gets one."""
    tasks = spark.sparkContext.defaultParallelism
    try:
        return spark.sparkContext.parallelize(range(tasks), tasks).map(lambda _: question()).collect()
    except (Py4JJavaError, PySparkException) as error:
        raise MtlsError(_explain(str(error))) from error


@contextlib.contextmanager
def warming(spark: SparkSession, prepare: Callable[[], object]) -> Iterator[None]:
    """On one machine, start the Python workers and call `prepare` in each, while the driver plans its first queries."""

    def task(batches: Iterator[Any]) -> Iterator[Any]:
        prepare()
        return batches

    def warm() -> None:
        cores = spark.sparkContext.defaultParallelism
        spark.range(cores, numPartitions=cores).mapInArrow(task, "id long").groupBy("id").count().collect()

    with meanwhile(warm):
        yield


@contextlib.contextmanager
def meanwhile(prepare: Callable[[], object]) -> Iterator[None]:
    """Call a function on another thread, and wait for it afterwards."""

    def quietly() -> None:
        with contextlib.suppress(Exception):  # the real work will meet the same fault, and report it
            prepare()

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    yield
    thread.join()


def _explain(trace: str) -> str:
    if ours := re.search(r"mtls_spark\.errors\.\w+: (.+)", trace):
        return ours[1]
    causes = (
        r"No module named \S+",
        r'Cannot run program "[^"]*"',
        r"Python in worker has different version.*?driver:? [\d.]*\d",
        r"This environment needs [^\n]*[^.\n]",
        r"(?m)^[\w.]+Error: .+",
        r"SparkException: .+",
    )
    cause = next((match[0] for pattern in causes if (match := re.search(pattern, trace))), "no cause was given")
    return f"An executor cannot run mtls-spark: {cause[:300]}. {_SHIP}"
