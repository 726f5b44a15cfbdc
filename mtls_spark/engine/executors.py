"""What the executors are asked outside any query: whether they are set up right, and the checksums of files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.engine.session import on_one_machine
from mtls_spark.errors import MtlsError
from mtls_spark.store.files import LocalFiles
from mtls_spark.store.folder import StoredFile
from mtls_spark.store.integrity import checksum
from mtls_spark.store.streaming import HadoopAccess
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


def checksums(spark: SparkSession, local: bool, paths: Sequence[str]) -> list[StoredFile]:
    """Have tasks read the files, which are all `local` or all remote."""
    context, access = spark.sparkContext, None if local else HadoopAccess.of_driver()
    shares = context.parallelize(paths, max(min(len(paths), context.defaultParallelism), 1))
    return shares.mapPartitions(partial(_checksums, access)).collect()


def _checksums(access: HadoopAccess | None, paths: Iterable[str]) -> Iterator[StoredFile]:
    with access.opener() if access else nullcontext(LocalFiles().open) as open_file:
        for path in paths:
            with open_file(path) as stream:
                yield checksum(path.rpartition("/")[2], stream)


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
