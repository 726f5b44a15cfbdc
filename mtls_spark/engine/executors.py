"""Questioning the executors before the real work, so that a wrong set-up fails at once."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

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
