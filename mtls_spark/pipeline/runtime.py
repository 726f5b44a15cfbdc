"""The engine and the encoder of a run, started only when it needs them: a night with nothing new needs no JVM."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from mtls_spark.config import Config
from mtls_spark.engine.seam import ENGINES, Engine
from mtls_spark.errors import UsageError
from mtls_spark.store.folder import Folder, StoredFile
from mtls_spark.text.encoder import Encoder, load_encoder

# With one of these set, the model may come by --archives, where only a session can find it.
_SUBMITTED = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR")
_CONFIGURED = (*_SUBMITTED, "HADOOP_CONF_DIR", "YARN_CONF_DIR")


def choose_engine(asked: str, config: Config, local: bool) -> str:
    """`auto` is DuckDB, unless a path is not `local`, a setting needs Spark, or Spark is configured here."""
    if asked not in ("auto", *ENGINES):
        raise UsageError(f"There is no engine {asked!r}. Choose auto, {' or '.join(ENGINES)}.")
    if asked == "duckdb" and "PYSPARK_GATEWAY_PORT" in os.environ:
        print("mtls: spark-submit always runs on Spark. Use `mtls run` for duckdb.", file=sys.stderr)
        return "spark"
    if asked != "auto":
        return asked
    home = os.environ.get("SPARK_HOME")
    configured = any(map(os.environ.get, _CONFIGURED)) or (home and os.path.exists(f"{home}/conf/spark-defaults.conf"))
    return "spark" if not local or config.run.catalog_database or configured else "duckdb"


class Runtime(ExitStack):
    """Gives the named engine and the configured model, unless it is handed its own. Leaving it stops the engine."""

    def __init__(
        self,
        config: Config,
        engine: Engine | None = None,
        encoder: Encoder | None = None,
        *,
        engine_name: str = "auto",
        local: bool = True,
        spark: Any = None,
        data_bytes: int = 0,
    ) -> None:
        """`local` says that all the job's paths are, and `data_bytes` is the size of the crawl."""
        super().__init__()
        self.engine_name = "spark" if spark else choose_engine(engine_name, config, local)
        self._config = config
        self._engine = engine
        self._encoder = encoder
        self._spark = spark
        self._data_bytes = data_bytes

    def spark(self) -> Any:
        if self._spark is None:
            from mtls_spark.engine.session import spark_session

            self._spark = self.enter_context(spark_session(self._config, self._data_bytes))
        return self._spark

    def engine(self, folder: Folder, work: str) -> Engine:
        if self._engine is not None:
            return self._engine
        start = self._on_duckdb if self.engine_name == "duckdb" else self._on_spark
        return start(folder, folder.path(f"{work}/frames"))

    def at_work_on(self, folder: Folder) -> Folder:
        """On Spark, give the folder with large checksums left to tasks. DuckDB's tasks are the driver's threads."""

        def in_tasks(paths: Sequence[str]) -> list[StoredFile]:
            from mtls_spark.engine.executors import checksums

            return checksums(self.spark(), folder.files.local, paths)

        return replace(folder, in_tasks=in_tasks) if self.engine_name == "spark" else folder

    def _on_spark(self, folder: Folder, frames: str) -> Engine:
        from mtls_spark.engine.session import partitions
        from mtls_spark.engine.spark import SparkEngine
        from mtls_spark.store.hadoop import default_is_local

        spark = self.spark()
        if folder.files.local and not default_is_local():
            raise UsageError(
                f"Spark's default file system is not the local disk, so {folder.root} could be on either."
                " Set HADOOP_CONF_DIR, or give paths with their scheme."
            )
        return SparkEngine(spark, frames, partitions(spark, self._config, self._data_bytes))

    def _on_duckdb(self, folder: Folder, frames: str) -> Engine:
        from mtls_spark.engine.duckdb import DuckDBEngine

        if not folder.files.local:
            raise UsageError(f"--engine duckdb works on local folders, and {folder.root} is none. Use --engine spark.")
        run = self._config.run
        return self.enter_context(DuckDBEngine(frames, run.partitions, run.memory_limit_mb))

    def encoder(self) -> Encoder:
        if self._encoder is None:
            submitted = self.engine_name == "spark" and any(name in os.environ for name in _SUBMITTED)
            if self._spark is None and not submitted:
                self._encoder = load_encoder(self._config.encoder)
            else:
                from mtls_spark.engine.executors import find_encoder

                self._encoder = find_encoder(self.spark(), self._config.encoder)
        return self._encoder
