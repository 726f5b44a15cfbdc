"""A published run's tables as views for Spark SQL."""

import sys
from collections.abc import Collection
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from mtls_spark.engine.spark import SparkEngine
from mtls_spark.errors import MtlsError
from mtls_spark.store.files import escape_glob
from mtls_spark.store.folder import FORMAT_VERSION
from mtls_spark.store.reader import PublishedRun, open_run


def create_views(spark: SparkSession, folder: str | Path, run_id: str | int | None = None) -> str:
    """Make each table of the newest run, or of the one named, a temporary view. Return the run's id.

    The views stay on that run: call this again to move to a later one.
    """
    run = open_run(str(folder), None if run_id is None else str(run_id))
    reader = SparkEngine(spark, work_dir="", partitions=1)
    for table, schema in run.schemas.items():
        reader.read(run.folders[table], schema).createOrReplaceTempView(table)
    return run.run_id


def register_in_catalog(spark: SparkSession, run: PublishedRun, database: str) -> None:
    """Point a lasting view for each table at this run, in a database that is made if it is missing."""
    name = ".".join(map(_quoted, database.split(".")))
    try:
        if not spark.catalog.databaseExists(name):  # one who may not create databases can still use their own
            spark.sql(f"CREATE DATABASE {name}")
        # `run` goes last: once it names the new run, all the others have moved.
        for table in sorted(run.schemas, key=lambda table: table == "run"):
            spark.sql(f"CREATE OR REPLACE VIEW {name}.{_quoted(table)} AS {_select(spark, run, table)}")
    except PySparkException as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise MtlsError(
            f"Run {run.run_id} is published, but its views could not be made in {database}: {cause}\n"
            "Check the database's name and your rights to it, and run again."
        ) from error
    if "." not in database and spark.conf.get("spark.sql.catalogImplementation") == "in-memory":
        print(
            f"mtls: The views in {database} will end with this Spark session, whose catalog is in memory."
            " Set spark.sql.catalogImplementation=hive to keep them.",
            file=sys.stderr,
        )


def _select(spark: SparkSession, run: PublishedRun, table: str) -> str:
    types = from_arrow_schema(run.schemas[table])

    def columns(stored: Collection[str]) -> str:
        values = (
            (_quoted(name) if name in stored else f"CAST(NULL AS {types[name].dataType.simpleString()})", _quoted(name))
            for name in types.names
        )
        return ", ".join(f"{value} AS {name}" for value, name in values)

    selects = []
    for folder in run.folders[table]:
        # Spark takes the path for a glob, and another session may have another default file system.
        path = "file:" * run.folder.files.local + escape_glob(folder)
        stored = types.names if run.commit.format_version == FORMAT_VERSION else spark.read.parquet(path).columns
        selects.append(f"SELECT {columns(stored)} FROM parquet.{_quoted(path)}")
    return " UNION ALL ".join(selects) or f"SELECT {columns(())} WHERE false"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
