"""Reading a published run. On a local disk this needs no JVM."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from mtls_spark.errors import UsageError
from mtls_spark.store.folder import Commit, Folder, table_path
from mtls_spark.store.tables import OF_RUN, PUBLIC, SINCE_FORMAT


@dataclass(frozen=True)
class PublishedRun:
    """One run of an output folder. Later runs do not change what it returns, until retention removes it."""

    folder: Folder
    commit: Commit

    @property
    def run_id(self) -> str:
        return self.commit.run_id

    @property
    def number(self) -> int:
        return self.commit.number

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        """The public columns of each table. The files of `texts` hold private ones too."""
        return dict(PUBLIC)

    @property
    def folders(self) -> dict[str, list[str]]:
        """For each table, the folders that hold its `*.parquet` files. `evaluation` has the scores of all runs."""
        return {table: [self.folder.path(place) for place in self._places(table)] for table in PUBLIC}

    def read(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """Bring a whole table, or some of its columns, into memory."""
        schema = PUBLIC[table] if columns is None else pa.schema([PUBLIC[table].field(name) for name in columns])
        return self.folder.read_table(self._places(table), schema)

    def _places(self, table: str) -> list[str]:
        if self.commit.format_version < SINCE_FORMAT.get(table, 1):
            return []
        if table in OF_RUN:
            return [table_path(self.run_id, table)]
        return self.commit.texts if table == "texts" else ["evaluation"]


def open_run(folder: str, run_id: str | None = None) -> PublishedRun:
    """Open the newest run of an output folder, or the one with this id or number."""
    place = Folder.at(str(folder))
    if not place.is_ours():
        raise UsageError(f"{folder} is missing or empty. Give the folder that `mtls run --output` wrote.")
    newest = place.newest()
    if newest is None:
        raise UsageError(f"No run has been published in {folder} yet. Let `mtls run` finish first.")
    if run_id is None:
        return PublishedRun(place, newest)
    commits = place.commits()
    for commit in commits:
        if str(run_id) in (commit.run_id, str(commit.number)):
            return PublishedRun(place, commit)
    raise UsageError(f"{folder} has no run {run_id}. It keeps {', '.join(commit.run_id for commit in commits[-10:])}.")
