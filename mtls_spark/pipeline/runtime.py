"""The engine and the encoder of a run, started only when it needs them: a night with nothing new needs no JVM."""

import os
import sys
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Any

from mtls_spark.config import Config
from mtls_spark.engine.seam import ENGINES, Engine
from mtls_spark.errors import UsageError
from mtls_spark.store.folder import Folder
from mtls_spark.text.encoder import Encoder, load_encoder

# With one of these set, the model may come by --archives, where only a session can find it.
_SUBMITTED = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR")
_FEW_BYTES = 1 << 20  # of input: on one machine, the driver parses and embeds so little itself


class Runtime(ExitStack):
    """Gives the named engine and the configured model, unless it is handed its own. Leaving it stops the engine."""

    def __init__(
        self,
        config: Config,
        engine: Engine | None = None,
        encoder: Encoder | None = None,
        spark: Any = None,
        data_bytes: int = 0,
        engine_name: str = "spark",
        new_bytes: int | None = None,
    ) -> None:
        """`data_bytes` is the size of the crawl, and `new_bytes` that of the files to read, if they are not all."""
        super().__init__()
        if engine_name not in ENGINES:
            raise UsageError(f"There is no engine {engine_name!r}. Choose {' or '.join(ENGINES)}.")
        if engine_name != "spark" and "PYSPARK_GATEWAY_PORT" in os.environ:
            print(f"mtls: spark-submit always runs on Spark. Use `mtls run` for {engine_name}.", file=sys.stderr)
            engine_name = "spark"
        self.engine_name = engine_name
        self._config = config
        self._engine = engine
        self._encoder = encoder
        self._spark = spark
        self._data_bytes = data_bytes
        self._new_bytes = data_bytes if new_bytes is None else new_bytes

    def spark(self) -> Any:
        if self._spark is None:
            from mtls_spark.engine.executors import meanwhile, warming
            from mtls_spark.engine.in_process import one_thread
            from mtls_spark.engine.session import is_running, on_one_machine, spark_session

            cold, few = not is_running(), self._new_bytes < _FEW_BYTES
            in_driver = partial(_prepare, self._encoder if cold and few and self._new_bytes else None)
            with one_thread(), meanwhile(in_driver):
                self._spark = self.enter_context(spark_session(self._config, self._data_bytes))
            if cold and self._data_bytes >= _FEW_BYTES and on_one_machine(str(self._spark.sparkContext.master)):
                self.enter_context(warming(self._spark, partial(_prepare, None if few else self._encoder)))
        return self._spark

    def engine(self, folder: Folder, work: str) -> Engine:
        if self._engine is not None:
            return self._engine
        if self.engine_name == "duckdb":
            return self._duckdb(folder, work)
        from mtls_spark.engine.in_process import one_thread
        from mtls_spark.engine.local_spark import LocalSparkEngine
        from mtls_spark.engine.session import on_one_machine, partitions
        from mtls_spark.engine.spark import SparkEngine
        from mtls_spark.store.hadoop import default_is_local

        spark = self.spark()
        if folder.files.local and not default_is_local():
            raise UsageError(
                f"Spark's default file system is not the local disk, so {folder.root} could be on either."
                " Set HADOOP_CONF_DIR, or give paths with their scheme."
            )
        frames, tasks = folder.path(f"{work}/frames"), partitions(spark, self._config, self._data_bytes)
        if not on_one_machine(str(spark.sparkContext.master)):
            return SparkEngine(spark, frames, tasks)
        self.enter_context(one_thread())
        return LocalSparkEngine(spark, frames, tasks)

    def _duckdb(self, folder: Folder, work: str) -> Engine:
        from mtls_spark.engine.spilling import SpillingEngine

        if not folder.files.local:
            raise UsageError(f"--engine duckdb works on local folders, and {folder.root} is none. Use --engine spark.")
        run = self._config.run
        return self.enter_context(SpillingEngine(folder.path(f"{work}/frames"), run.partitions, run.memory_limit_mb))

    def encoder(self) -> Encoder:
        if self._encoder is None:
            submitted = self.engine_name == "spark" and any(name in os.environ for name in _SUBMITTED)
            if self._spark is None and not submitted:
                self._encoder = load_encoder(self._config.encoder)
            else:
                from mtls_spark.engine.executors import find_encoder

                self._encoder = find_encoder(self.spark(), self._config.encoder)
        return self._encoder


def _prepare(encoder: Encoder | None) -> None:
    """Load what the steps need, in the driver or in a worker."""
    import_module("mtls_spark.pipeline.steps.build")
    if encoder is not None:
        encoder.encode([])
