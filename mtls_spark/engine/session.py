"""A SparkSession that keeps quiet. What the user has set, on spark-submit or elsewhere, stands."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyspark
from pyspark import SparkConf
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from mtls_spark.config import Config
from mtls_spark.store.hadoop import launch_jvm
from mtls_spark.store.jvm import VERBOSE
from mtls_spark.store.machine import count_cores

_EVERYWHERE = {
    "spark.ui.showConsoleProgress": "false",
    # Spark gives each task one core, so a library that takes them all only makes the tasks fight.
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.MKL_NUM_THREADS": "1",
    "spark.executorEnv.TOKENIZERS_PARALLELISM": "false",
}
_ONE_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.locality.wait": "0",
}
_BYTES_FOR_A_CORE = 2 << 20  # compressed; some 1,000 articles
_MOST_CORES, _TASKS_A_CORE = 2000, 4
_QUERIES = {
    # Spark 4's default. Spark 3.5 would refuse to write a date before 1582.
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    # Rows here are whole articles: Spark's 10,000 to a batch would be hundreds of megabytes in each worker.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "2048",
    "spark.sql.parquet.columnarReaderBatchSize": "1024",
    # By its measured size, a table with a short row for each article is cheaper to send around than to sort by.
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "48m",
    # A run plans some fifty queries, and these rules and plan descriptions cost more than they save in any.
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.optimizer.runtime.bloomFilter.enabled": "false",
    "spark.sql.optimizer.dynamicPartitionPruning.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
}
if pyspark.__version__.startswith("3."):
    # DuckDB pads its bit-packed runs, and the vectorized reader of Spark 3.5.10 takes such a file for damaged.
    _QUERIES["spark.sql.parquet.enableVectorizedReader"] = "false"


@contextlib.contextmanager
def spark_session(config: Config, data_bytes: int = 0) -> Iterator[SparkSession]:
    """Give the running session, and leave it as it was; or start one, and stop it afterwards."""
    running = _is_running()
    spark = SparkSession.builder.getOrCreate() if running else _start(config)
    try:
        with tuned(spark, config, data_bytes):
            yield spark
    finally:
        if not running:
            with contextlib.suppress(Exception):  # a JVM that has died must not hide the error that says so
                spark.stop()


def _is_running() -> bool:
    with contextlib.suppress(PySparkRuntimeError):
        return bool(SparkSession.active())
    return False


def partitions(spark: SparkSession, config: Config, data_bytes: int = 0) -> int:
    """Choose the number of tasks for a heavy stage."""
    if config.run.partitions:
        return config.run.partitions
    context = spark.sparkContext
    if on_one_machine(str(context.master)):
        cores = least = count_cores() if context.master == "local[*]" else context.defaultParallelism
    else:
        cores = max(context.defaultParallelism, expected_cores(dict(context.getConf().getAll()), data_bytes))
        least = 2 * cores
    # Several tasks a core even out slow ones, where there is enough work to pay for starting them.
    return max(least, cores * min(data_bytes // (cores * _BYTES_FOR_A_CORE), _TASKS_A_CORE))


def expected_cores(conf: Mapping[str, str], data_bytes: int) -> int:
    """Count the cores that a job will get, though its executors may not have registered yet.

    With dynamic allocation the cluster grows with the number of tasks, so the data decides, up to the cluster's cap.
    """
    each = int(conf.get("spark.executor.cores") or 1)
    cores = each * int(conf.get("spark.executor.instances") or 0)
    if conf.get("spark.dynamicAllocation.enabled", "").lower() == "true":
        first = (int(conf.get(f"spark.dynamicAllocation.{name}Executors") or 0) for name in ("initial", "min"))
        cap = each * int(conf.get("spark.dynamicAllocation.maxExecutors") or 0)
        wanted = min(data_bytes // _BYTES_FOR_A_CORE, cap or _MOST_CORES) if data_bytes else cap
        cores = max(cores, each * max(first), wanted)
    return min(int(conf.get("spark.cores.max") or cores), _MOST_CORES)


@contextlib.contextmanager
def tuned(spark: SparkSession, config: Config, data_bytes: int = 0) -> Iterator[None]:
    """Set, for a while, those options that the user has left alone."""
    tasks = str(partitions(spark, config, data_bytes))
    wanted = _QUERIES | {"spark.sql.shuffle.partitions": tasks, "spark.sql.leafNodeDefaultParallelism": tasks}
    ours = [name for name in wanted if spark.conf.get(name, None) is None]
    for name in ours:
        spark.conf.set(name, wanted[name])
    context = spark.sparkContext
    python = context.pythonExec
    # Spark's default is whichever python3 is on the PATH, which need not be that of this virtual environment.
    if on_one_machine(str(context.master)) and python == "python3" and "PYSPARK_PYTHON" not in os.environ:
        context.pythonExec = sys.executable
    try:
        yield
    finally:
        context.pythonExec = python
        with contextlib.suppress(Exception):
            for name in ours:
                spark.conf.unset(name)


def on_one_machine(master: str) -> bool:
    return master == "local" or master.startswith("local[")


def _start(config: Config) -> SparkSession:
    launch_jvm()
    verbose = os.environ.get(VERBOSE)
    conf = SparkConf()
    local = on_one_machine(conf.get("spark.master") or "local")
    options = _EVERYWHERE | (_ONE_MACHINE if local else {})
    if config.run.catalog_database:  # Spark's default catalog is in memory, and would end with the job
        options["spark.sql.catalogImplementation"] = "hive"
    if not verbose:  # the command reports its own error; only a cluster has others worth a log, such as lost executors
        options["spark.log.level"] = "FATAL" if local else "ERROR"
    root = Path(__file__).parents[2]
    if (root / "pyproject.toml").is_file():  # a checkout, which the workers' Python may not have installed
        options["spark.executorEnv.PYTHONPATH"] = str(root)
    for name, value in options.items():
        conf.setIfMissing(name, value)
    if conf.get("spark.app.name") in (None, "pyspark-shell"):
        conf.setAppName("mtls-spark")
    return SparkSession.builder.config(conf=conf).getOrCreate()
