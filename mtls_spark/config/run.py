"""Settings for a run and its output folder."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class RunConfig:
    """How the job runs. None of these changes a result."""

    partitions: int = setting(0, "Tasks for each heavy stage. 0 takes the number from the cluster's cores.", low=0)
    keep_runs: int = setting(
        7, "Published runs to keep. A week lets a slow reader finish, and an editor look back.", low=1
    )
    strict: bool = setting(False, "Fail, and publish nothing, if any input file cannot be stored in full.")
    memory_limit_mb: int = setting(
        0,
        "On DuckDB, queries spill to disk past this many megabytes. 0 takes 768 MB and 256 MB for each core,"
        " and a third of the machine's memory at most.",
        low=0,
    )
    catalog_database: str = setting(
        "", "A database of Spark's catalog in which each run points a view at each of its tables. Empty is none."
    )
