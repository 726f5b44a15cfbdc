"""Computing only what an earlier run has not."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.progress import Progress
from mtls_spark.text.digest import LENGTH

_FEW = 500_000  # keys that every executor can hold: some 50 MB


@dataclass(frozen=True)
class Job:
    """What every step of a run is handed."""

    engine: Engine
    cache: Cache
    config: Config
    progress: Progress
    large: bool = False  # moving the crawl's rows costs more than starting a few more Spark jobs

    def keep_if_large(self, frame: Frame) -> Frame:
        """Keep a frame that is used twice, or whose size Spark should know, where that is worth a job."""
        return self.engine.keep(frame) if self.large else frame


def prefilter(job: Job, rows: Frame, column: str, others: Frame, their_column: str) -> Frame:
    """Prepare `rows` for a join with `others` on these columns. Rows that would not join may be dropped.

    Spark shuffles both sides of a join before it sees that one is small. On most nights that would be the whole
    history, for the sake of a few new rows.
    """
    if not job.large:
        return rows
    few = job.engine.keep(job.engine.sql(f"SELECT DISTINCT {their_column} AS key FROM {{o}} LIMIT {_FEW}", o=others))
    if job.engine.count(few) == _FEW:
        return rows
    query = f"SELECT /*+ BROADCAST(k) */ r.* FROM {{rows}} r LEFT SEMI JOIN {{few}} k ON r.{column} = k.key"
    return job.engine.sql(query, rows=rows, few=few)


def lacking(job: Job, wanted: Frame, have: Frame) -> Frame:
    """Return the rows of `wanted` whose `key` is not in `have`."""
    query = "SELECT w.* FROM {wanted} w LEFT ANTI JOIN {have} h ON w.key = h.key"
    return job.engine.sql(query, wanted=wanted, have=have)


def fill(
    job: Job, name: str, version: str, schema: pa.Schema, wanted: Frame, compute: Callable[[Frame, int], Frame]
) -> Frame:
    """Return a cache's rows, after computing those whose `key` is wanted and not there yet.

    `compute` gets the missing rows of `wanted`, and their number. The result may hold rows that are not wanted.
    """
    have = job.engine.sql("SELECT DISTINCT key FROM {have}", have=job.cache.read(name, version, schema))
    missing = job.keep_if_large(lacking(job, wanted, have))
    if count := job.engine.count(missing):
        job.cache.add(name, version, compute(missing, count))
    job.cache.mark_live(name, job.engine.sql("SELECT key FROM {wanted}", wanted=wanted))
    return job.cache.read(name, version, schema)


def sql_digest(expression: str) -> str:
    """Spell, in SQL, an id that is the digest of a string."""
    return f"substr(sha2({expression}, 256), 1, {LENGTH})"


def sql_set_digest(expression: str) -> str:
    """Spell, in SQL, an aggregate digest of distinct strings. It needs no sort, and is fit for cache keys only."""
    return f"concat(CAST(count(*) AS STRING), '/', CAST(bit_xor(xxhash64({expression})) AS STRING))"


def sql_day(column: str) -> str:
    """Spell, in SQL, a date as a count of days from Monday, 1 January of year 1: the anchor of every window."""
    return f"(CAST(datediff({column}, DATE '1970-01-01') AS BIGINT) + 719162)"
