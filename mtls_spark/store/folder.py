"""The output folder: its marker, its commit records, and small tables. docs/operations.md describes the format."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.store.files import TEMPORARY, Entry, Files
from mtls_spark.store.locate import locate

FORMAT_VERSION = 2
MARKER = "mtls-spark.json"
_HARMLESS = ("lost+found", ".DS_Store", ".gitkeep", ".keep")


@dataclass(frozen=True)
class Segment:
    """A folder of Parquet files that is written once. `path` is relative to the output folder."""

    kind: str  # "records", "retired", "files", or a cache's name
    version: str
    path: str
    size: int


@dataclass(frozen=True, kw_only=True)
class Commit:
    """The record that publishes a run. It names all that the next run builds on."""

    format_version: int = FORMAT_VERSION
    number: int
    run_id: str
    texts: list[str]  # the folders of the `texts` table, spelled out for the SQL recipe
    segments: list[Segment]
    settings: str
    recipe: str = ""  # a digest of all but the records that shapes the tables
    ancestors: list[str] = field(default_factory=list)  # the ids of the last few runs that it builds on
    arrivals: int = 0  # the highest `run_number` of a record
    parsed_with: list[str] = field(default_factory=list)
    remembers: bool = True  # false where each run stands alone, as with `build_timelines`


@dataclass(frozen=True)
class Folder:
    """An output folder on some file system. The methods take paths relative to it."""

    files: Files
    root: str

    @staticmethod
    def at(path: str) -> "Folder":
        if not path:
            raise UsageError("The output folder's name is empty. Give a folder.")
        files, plain = locate(path)
        return Folder(files, files.absolute(plain).rstrip("/"))

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def names(self, relative: str) -> list[str]:
        return [entry.name for entry in self.files.children(self.path(relative))]

    def exists(self, relative: str) -> bool:
        return self.files.stat(self.path(relative)) is not None

    def delete(self, relative: str) -> None:
        self.files.delete(self.path(relative))

    def read_json(self, relative: str) -> Any:
        with self.files.open(self.path(relative)) as stream:
            return json.loads(stream.read())

    def write_json(self, relative: str, value: object, *, exclusive: bool = False) -> None:
        with self.files.writing(self.path(relative), exclusive=exclusive) as stream:
            stream.write(json.dumps(value).encode() + b"\n")  # on one line, as Spark's JSON reader expects

    def parts(self, relative: str) -> list[Entry]:
        """List a table's Parquet files."""
        return [entry for entry in self.files.children(self.path(relative)) if entry.name.endswith(".parquet")]

    def read_table(self, folders: Sequence[str], schema: pa.Schema) -> pa.Table:
        """Bring tables to the driver. A column that an older release did not write is null."""
        tables = [schema.empty_table()]
        for relative in folders:
            parts = self.parts(relative)
            if not parts:
                raise MtlsError(
                    f"{self.path(relative)} holds no Parquet file. If retention has just removed its run, try again."
                )
            tables += [self.read_part(part.path, schema) for part in parts]
        return pa.concat_tables(tables)

    def read_part(self, path: str, schema: pa.Schema) -> pa.Table:
        with self.files.open(path) as stream:
            file = pq.ParquetFile(stream)
            rows = file.read([name for name in schema.names if name in file.schema_arrow.names], use_threads=False)
            size = file.metadata.num_rows
        present = set(rows.column_names)
        columns = [rows[c.name].cast(c.type) if c.name in present else pa.nulls(size, c.type) for c in schema]
        return pa.table(columns, schema=schema)

    def write_table(self, relative: str, rows: pa.Table, name: str = "part-00000.parquet") -> None:
        with self.files.writing(self.path(f"{relative}/{name}")) as stream:
            pq.write_table(rows, stream, compression="zstd")

    def is_ours(self) -> bool:
        """Return False for a missing or empty folder. Refuse one that is somebody else's, or of a newer format."""
        entry = self.files.stat(self.root or "/")
        if entry is not None and not entry.is_folder:
            raise UsageError(f"{self.root} is a file. Give a folder.")
        names = [name for name in self.names("") if not name.startswith(TEMPORARY) and name not in _HARMLESS]
        if not names:
            return False
        try:
            self._check_version(self.read_json(MARKER)["format_version"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise UsageError(
                f"{self.root} is not an output folder of mtls-spark: it holds {names[0]!r}, and no valid {MARKER}."
                " Give a folder that `mtls run` made or, for a first run, a new or empty one."
            ) from None
        return True

    def claim(self) -> None:
        """Mark a new folder as ours."""
        if not self.is_ours():
            with contextlib.suppress(FileExistsError):
                self.write_json(MARKER, {"format_version": FORMAT_VERSION}, exclusive=True)

    def numbers(self) -> list[int]:
        """List the numbers of the published runs that are kept, oldest first."""
        return sorted(int(name[:-5]) for name in self.names("commits") if re.fullmatch(r"\d+\.json", name))

    def commit(self, number: int) -> Commit:
        try:
            record = self.read_json(commit_path(number))
            self._check_version(record["format_version"])
            record["segments"] = [Segment(**segment) for segment in record["segments"]]
            return Commit(**{spec.name: record[spec.name] for spec in fields(Commit) if spec.name in record})
        except (ValueError, KeyError, TypeError):
            path = self.path(commit_path(number))
            raise MtlsError(f"The commit record {path} is damaged. Restore it from a backup.") from None

    def commits(self) -> list[Commit]:
        """Read the commit records, oldest first."""
        found = []
        for number in self.numbers():
            with contextlib.suppress(FileNotFoundError):  # retention may be at work
                found.append(self.commit(number))
        return found

    def newest(self) -> Commit | None:
        while numbers := self.numbers():
            try:
                return self.commit(numbers[-1])
            except FileNotFoundError:
                if self.numbers() == numbers:
                    raise
        return None

    def add_commit(self, commit: Commit) -> None:
        """Publish a run, or raise FileExistsError if another has taken its number."""
        self.write_json(commit_path(commit.number), asdict(commit), exclusive=True)

    def _check_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{self.root} has format version {version}, and this mtls-spark knows only {FORMAT_VERSION}."
                " Upgrade mtls-spark, or give another folder."
            )


def commit_path(number: int) -> str:
    return f"commits/{number:06d}.json"


def table_path(run_id: str, table: str) -> str:
    return f"runs/{run_id}/{table}"
