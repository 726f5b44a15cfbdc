"""Computing only what an earlier run has not."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.pipeline.engine import Cache, Engine, Frame
from mtls_spark.pipeline.progress import Progress
from mtls_spark.text.digest import LENGTH


@dataclass(frozen=True)
class Job:
    """What every step of a run is handed."""

    engine: Engine
    cache: Cache
    config: Config
    progress: Progress


def fill(
    job: Job, name: str, version: str, schema: pa.Schema, wanted: Frame, compute: Callable[[Frame, int], Frame]
) -> Frame:
    """Return a cache's rows, after computing those whose `key` is wanted and not there yet.

    `compute` gets the missing rows of `wanted`, and their number. The result may hold rows that are not wanted.
    """
    missing = job.engine.sql(
        "SELECT w.* FROM {wanted} w LEFT ANTI JOIN (SELECT DISTINCT key FROM {have}) h ON w.key = h.key",
        wanted=wanted,
        have=job.cache.read(name, version, schema),
    )
    if count := job.engine.count(missing):
        job.cache.add(name, version, compute(missing, count))
    job.cache.mark_live(name, job.engine.sql("SELECT key FROM {wanted}", wanted=wanted))
    return job.cache.read(name, version, schema)


def sql_digest(expression: str) -> str:
    """Spell, in SQL, an id that is the digest of a string."""
    return f"substr(sha2({expression}, 256), 1, {LENGTH})"


def sql_set_digest(expression: str) -> str:
    """Spell, in SQL, an aggregate digest that does not depend on the order of the rows."""
    return sql_digest(f"array_join(sort_array(collect_list({expression})), ',')")


def sql_day(column: str) -> str:
    """Spell, in SQL, a date as a count of days from Monday, 1 January of year 1: the anchor of every window."""
    return f"(CAST(datediff({column}, DATE '1970-01-01') AS BIGINT) + 719162)"
