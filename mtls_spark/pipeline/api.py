"""The job for a table of articles."""

import os
import uuid
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, functions, types

from mtls_spark.config import Config, load_config
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.engine.session import tuned
from mtls_spark.engine.spark import SparkEngine
from mtls_spark.errors import UsageError
from mtls_spark.formats import record_from_mapping
from mtls_spark.pipeline.draft import RunContext
from mtls_spark.pipeline.ingest.frames import records_in_memory, rows_in_memory
from mtls_spark.pipeline.ingest.parse import Intake, as_row
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.opening import open_base
from mtls_spark.pipeline.run import publish_run
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store.folder import Folder
from mtls_spark.store.tables import PUBLIC, STORED_RECORDS
from mtls_spark.store.transaction import mark_finished

_COLUMNS = ("text", "published", "id", "title", "url", "source", "fetched")

Table = Any  # a Spark DataFrame if the articles were one, and otherwise an Arrow table


@dataclass(frozen=True, kw_only=True)
class Result:
    """Each table but `inputs`. They lie in `folder`, which `open_run` and `mtls show` open too."""

    timelines: Table
    entries: Table
    chronology: Table
    developments: Table
    events: Table
    sentences: Table
    mentions: Table
    articles: Table
    chapters: Table
    related: Table
    entities: Table
    changes: Table
    timeline_ids: Table
    run: Table
    texts: Table
    evaluation: Table
    folder: str


def build_timelines(
    articles: Any, config: Config | str | os.PathLike[str] | None = None, *, work_dir: str | os.PathLike[str]
) -> Result:
    """Find the stories in `articles`, which has `text` and `published`, and optionally `id`, `title`, `url`, `source`.

    It is a Spark DataFrame, or a pandas, Polars or Arrow table, which needs no Java.
    `config` is a Config, a TOML file or a preset's name. `work_dir` is a folder that the driver and all executors
    share. It keeps the tables, and caches that make the next call quicker; the result depends on `articles` alone.
    """
    started = datetime.now(UTC)
    if not isinstance(config, Config | str | os.PathLike | None):
        raise UsageError(f"config must be a Config or a file, not a {type(config).__name__}. Use load_config.")
    config = config if isinstance(config, Config) else load_config(None if config is None else os.fspath(config))
    spark = articles.sparkSession if isinstance(articles, DataFrame) else None
    if spark:
        records = partial(_records, _selected(articles, config))
    else:
        records = partial(records_in_memory, rows_in_memory(articles, config.input))
    if not os.fspath(work_dir):
        raise UsageError("work_dir is empty. Give a folder that the driver and all executors share.")
    folder = Folder.at(f"{os.fspath(work_dir).rstrip('/')}/mtls-spark")
    base = open_base(folder, config, incremental=False)
    plan = InputPlan(records, uuid.uuid4().hex, incremental=False)
    with (
        tuned(spark, config) if spark else nullcontext(),
        Runtime(config, spark=spark, local=folder.files.local) as runtime,
    ):
        runtime.encoder()
        folder.claim()
        run = publish_run(RunContext(config, runtime, started=started), folder, base, plan).run
    mark_finished(run)
    reader = SparkEngine(spark, "", 1) if spark else None
    tables = {
        name: reader.read(run.folders[name], schema) if reader else run.read(name)
        for name, schema in PUBLIC.items()
        if name != "inputs"
    }
    # The cache of texts also holds those of earlier calls.
    ids = tables["articles"].select(["article_id"])
    tables["texts"] = tables["texts"].join(
        ids, "article_id", **{"how": "left_semi"} if spark else {"join_type": "left semi"}
    )
    return Result(**tables, folder=folder.root)


def _selected(articles: DataFrame, config: Config) -> DataFrame:
    """Take the columns that a record is made of, in forms that cross to Python unchanged."""
    if type(articles).__module__.startswith("pyspark.sql.connect") or articles.isStreaming:
        raise UsageError("articles must be a batch DataFrame of a classic session, not a stream or Spark Connect.")
    mapped = {name: value for name, value in asdict(config.input).items() if name.endswith("_field") and value}
    paths = [path.strip().lower() for value in mapped.values() for path in value.split(",")]
    wanted = {*_COLUMNS, *paths, *(path.partition(".")[0] for path in paths)}
    chosen = [column for column in articles.schema if column.name.lower() in wanted]
    names = [column.name.lower() for column in chosen]
    for needed, setting in (("text", "text_field"), ("published", "date_field")):
        if needed not in names and setting not in mapped:
            raise UsageError(
                f"articles has no column `{needed}`, only {', '.join(articles.columns) or 'none'}."
                f" Rename one, or name it in the setting input.{setting}."
            )
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise UsageError(f"articles has more than one column `{repeated[0]}`. Drop all but one.")
    columns = []
    for column in chosen:
        value = functions.col("`" + column.name.replace("`", "``") + "`")
        if isinstance(column.dataType, types.StringType):
            if hasattr(functions, "make_valid_utf8"):  # from Spark 4. Invalid bytes would crash the Python worker.
                value = functions.make_valid_utf8(value)
            else:
                value = functions.decode(value.cast("binary"), "UTF-8")
        elif isinstance(column.dataType, types.TimestampType):
            value = functions.date_format(value, "yyyy-MM-dd'T'HH:mm:ssxxx")  # the day that the session shows
        elif isinstance(column.dataType, types.DateType | types.TimestampNTZType | types.NullType):
            value = value.cast("string")  # Python has no date outside the years 1 to 9999
        columns.append(value.alias(column.name))
    return articles.select(*columns)


def _records(rows: DataFrame, engine: Engine, intake: Intake) -> Frame:
    return engine.map(rows, partial(_parse_rows, intake), STORED_RECORDS)


def _parse_rows(intake: Intake, rows: pa.Table) -> Iterator[pa.Table]:
    return intake.tables(as_row(record_from_mapping(row, intake.config, "row")) for row in rows.to_pylist())
