"""Reading a published run. On a local disk this needs no JVM."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.errors import Damaged, MtlsError, UsageError
from mtls_spark.store.folder import Commit, Folder, Segment, table_path
from mtls_spark.store.integrity import find_damage, find_lost_commits, verify
from mtls_spark.store.tables import OF_RUN, PUBLIC, SINCE_FORMAT

BASELINE = "baseline: "  # how `run.model` starts in a run of `mtls baseline`


@dataclass(frozen=True)
class PublishedRun:
    """One run of an output folder. Later runs do not change what it returns, until retention removes it."""

    folder: Folder
    commit: Commit
    _verified: set[str] = field(default_factory=set, compare=False, repr=False)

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
        if table not in PUBLIC:
            raise UsageError(f"There is no table {table!r}. The tables are {', '.join(PUBLIC)}.")
        if unknown := [name for name in columns or () if name not in PUBLIC[table].names]:
            raise UsageError(f"`{table}` has no column {unknown[0]!r}. It has {', '.join(PUBLIC[table].names)}.")
        schema = PUBLIC[table] if columns is None else pa.schema([PUBLIC[table].field(name) for name in columns])
        self.verify(table)
        rows = self.folder.read_table(self._places(table), schema)
        self._check_kept()
        return rows

    def rows_with(self, table: str, column: str, values: Sequence[str], schema: pa.Schema | None = None) -> pa.Table:
        """Read the rows that have one of these values, a batch at a time. `schema` may name private columns."""
        schema, wanted = schema or PUBLIC[table], pa.array(values, pa.string())
        self.verify(table)
        rows = []
        for part in (part for place in self._places(table) for part in self.folder.parts(place)):
            for batch in self.folder.batches(part.path, schema.names):
                rows += batch.filter(pc.is_in(batch[column], wanted)).to_pylist()
        self._check_kept()
        return pa.Table.from_pylist(rows, schema)

    def verify(self, *tables: str) -> None:
        """Raise Damaged unless the files of these tables are as they were written. `read` does this itself."""
        for segment in (segment for table in tables for segment in self.segments(table)):
            if segment.path not in self._verified:
                try:
                    verify(self.folder, segment, read=bool(segment.files))
                except Damaged:
                    self._check_kept()
                    raise
                self._verified.add(segment.path)

    def is_intact(self, *tables: str) -> bool:
        segments = [segment for table in tables for segment in self.segments(table)]
        unknown = (segment for segment in segments if not segment.files or segment.path not in self._verified)
        return not any(find_damage(self.folder, segment) for segment in unknown)

    @property
    def baseline(self) -> str:
        """The name of the baseline that made it, if one did."""
        model = self.read("run", ["model"])["model"][0].as_py()
        return model.removeprefix(BASELINE) if model.startswith(BASELINE) else ""

    def segments(self, table: str) -> list[Segment]:
        """Return a table's folders as the commit describes them. It does not describe those of `evaluation`."""
        listed = {segment.path: segment for segment in (*self.commit.tables, *self.commit.segments)}
        places = self._places(table) if table != "evaluation" else []
        return [listed.get(place) or Segment(table, "", place) for place in places]

    def record_folders(self, *kinds: str) -> list[str]:
        """Verify the segments of these kinds of record, and return their folders."""
        segments = [segment for segment in self.commit.segments if segment.kind in kinds]
        for segment in segments:
            if segment.path not in self._verified:
                verify(self.folder, segment)
                self._verified.add(segment.path)
        return [self.folder.path(segment.path) for segment in segments]

    def _check_kept(self) -> None:
        if self.number < min(self.folder.numbers(), default=0):
            raise MtlsError(f"Retention has just removed run {self.run_id} from {self.folder.root}. Try again.")

    def _places(self, table: str) -> list[str]:
        if self.commit.format_version < SINCE_FORMAT.get(table, 1):
            return []
        if table in OF_RUN:
            return [table_path(self.run_id, table)]
        return self.commit.texts if table == "texts" else ["evaluation"]


def last_night(run: PublishedRun) -> PublishedRun:
    """Look back past the runs that only published edits, to the one whose `changes` are the news."""
    if not run.commit.only_edits:
        return run
    nights = [commit for commit in run.folder.commits() if commit.number < run.number and not commit.only_edits]
    return PublishedRun(run.folder, nights[-1]) if nights else run


def open_run(folder: str, run_id: str | None = None) -> PublishedRun:
    """Open the newest run of an output folder, or the one with this id or number."""
    place = Folder.at(str(folder))
    if not place.is_ours():
        raise UsageError(f"{folder} is missing or empty. Give the folder that `mtls run --output` wrote.")
    if run_id is None and (lost := find_lost_commits(place)):
        raise lost[-1]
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
