"""The `evaluation` table: a file for each kept run that was scored, and one for all earlier runs.

It needs no commit, so scoring a run never makes tonight's run lose a race.
"""

from collections.abc import Iterable
from dataclasses import asdict

import pyarrow as pa

from mtls_spark.evaluation.scoring import Score
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.tables import EVALUATION


def write_scores(run: PublishedRun, scores: Iterable[Score]) -> None:
    """Store a run's scores, in place of any that it has in the same views."""
    rows = [{"run_id": run.run_id, **asdict(score)} for score in scores]
    views = {row["view"] for row in rows}
    rows += [
        row for row in run.read("evaluation").to_pylist() if row["run_id"] == run.run_id and row["view"] not in views
    ]
    run.folder.write_table("evaluation", pa.Table.from_pylist(rows, EVALUATION), f"{run.run_id}.parquet")
