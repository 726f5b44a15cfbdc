"""The output folder: its marker, its commit records, and small tables. docs/operations.md describes the format."""

import contextlib
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.errors import Damaged, UsageError
from mtls_spark.method.edits import Effect
from mtls_spark.store import ballots
from mtls_spark.store.files import TEMPORARY, Entry, Files
from mtls_spark.store.locate import locate
from mtls_spark.text.digest import digest

FORMAT_VERSION = 3
MARKER = "mtls-spark.json"
IRREPLACEABLE = ("records", "retired")  # the kinds of segment that nothing can rebuild
MANIFEST_KIND = "files"
# Folders of small JSON files that are written once and that nothing can rebuild. Each file has a copy under SPARES.
SEALED_AREAS = ("commits", "takedowns", "edits", "derived")
SPARES = "spares"
_FORMAT_1_KEYS = {"recipe": "config_digest", "remembers": "incremental"}
_HARMLESS = ("lost+found", ".DS_Store", ".gitkeep", ".keep")


@dataclass(frozen=True)
class StoredFile:
    name: str
    size: int
    crc32: str


@dataclass(frozen=True)
class Segment:
    """A folder of Parquet files that is written once. `path` is relative to the output folder."""

    kind: str  # "records", "retired", "files", or the name of a cache or of a run's table
    version: str
    path: str
    size: int = 0
    files: tuple[StoredFile, ...] = ()  # format 1 lists none

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> "Segment":
        return Segment(**{**record, "files": tuple(StoredFile(**file) for file in record.get("files", ()))})


@dataclass(frozen=True)
class Night:
    """How many new records a run on a crawl brought. `started` is in seconds since the epoch."""

    started: float
    run_number: int
    usable: int = 0
    unusable: int = 0


@dataclass(frozen=True, kw_only=True)
class Commit:
    """The record that publishes a run. It names all that the next run builds on."""

    format_version: int = FORMAT_VERSION
    number: int
    run_id: str
    texts: list[str]  # the folders of the `texts` table, spelled out for the SQL recipe
    segments: list[Segment]
    tables: list[Segment] = field(default_factory=list)  # those in the run's own folder
    settings: str
    told: dict[str, Any] | None = None  # the settings that differ from the defaults. Formats 1 and 2 do not say.
    folder_id: str = ""
    corrections: list[str] = field(default_factory=list)  # the files of `Folder.corrections` that must still be there
    nights: list[Night] = field(default_factory=list)  # the last few
    config_digest: str = ""  # of all but the records that shapes the tables
    story_ids: list[tuple[str, str]] = field(default_factory=list)  # provisional and lasting, where they differ
    ancestors: list[str] = field(default_factory=list)  # the ids of the last few runs that it builds on
    arrivals: int = 0  # the highest `run_number` of a record
    parsed_with: list[str] = field(default_factory=list)
    incremental: bool = True  # false where each run stands alone, as with `build_timelines`
    edits: list[Effect] = field(default_factory=list)  # what each edit in force did, by the stories' lasting ids
    unedited_ids: list[tuple[str, str | None]] = field(default_factory=list)  # rows of `timeline_ids` but for edits
    unedited_topics: list[tuple[str, str | None]] = field(default_factory=list)  # of the timelines near an edit
    only_edits: bool = False  # it has the records and the takedowns of the run before


@dataclass(frozen=True)
class Folder:
    """An output folder on some file system. The methods take paths relative to it."""

    files: Files
    root: str
    # While a job runs on Spark, this has its tasks take the checksums of some files, given by their whole paths.
    in_tasks: Callable[[Sequence[str]], list[StoredFile]] | None = field(default=None, compare=False, repr=False)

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

    def write_sealed(self, relative: str, record: Mapping[str, Any], *, exclusive: bool = True) -> None:
        """Create a JSON file that holds its own checksum, or raise FileExistsError."""
        self.write_json(relative, {**record, "checksum": _json_checksum(record)}, exclusive=exclusive)

    def read_sealed(self, relative: str) -> dict[str, Any]:
        """Read and verify what `write_sealed` wrote. The files of format 1 have no checksum."""
        with contextlib.suppress(ValueError):
            record = self.read_json(relative)
            if isinstance(record, dict):
                written = record.pop("checksum", None)
                if written is None or written == _json_checksum(record):
                    return record
        raise Damaged(self.root, relative, "has changed since it was written")

    def make_spares(self) -> None:
        """Copy each file of `SEALED_AREAS` that has no spare yet."""
        for area in SEALED_AREAS:
            for name in sorted({*self.sealed_names(area)} - {*self.sealed_names(f"{SPARES}/{area}")}):
                with contextlib.suppress(FileExistsError, FileNotFoundError):  # another run may be at work
                    self.write_sealed(f"{SPARES}/{area}/{name}", self.read_sealed(f"{area}/{name}"))

    def sealed_names(self, area: str) -> list[str]:
        return [name for name in self.names(area) if name.endswith(".json") and not name.startswith(".")]

    def corrections(self) -> list[str]:
        """List the paths of the takedowns, edits and notes of derived folders: all that a run could not do without."""
        names = (f"{area}/{name}" for area in SEALED_AREAS[1:] for name in self.sealed_names(area))
        return [path for path in names if not path.endswith(".done.json")]

    def complete_names(self, area: str) -> list[str]:
        """List an area from which nothing is ever removed. Raise Damaged if a spare shows a file to be lost."""
        spares = self.sealed_names(f"{SPARES}/{area}")  # listed first, since they are written last
        names = self.sealed_names(area)
        if lost := [name for name in spares if name not in names]:
            raise Damaged(self.root, f"{area}/{lost[0]}", "is missing")
        return names

    def parts(self, relative: str) -> list[Entry]:
        """List a table's Parquet files, but for those that Spark takes for hidden."""
        entries = self.files.children(self.path(relative))
        return [entry for entry in entries if entry.name.endswith(".parquet") and not entry.name.startswith(("_", "."))]

    def read_table(self, folders: Sequence[str], schema: pa.Schema) -> pa.Table:
        """Bring tables to the driver. A column that an older release did not write is null."""
        parts = [self.read_part(part.path, schema) for relative in folders for part in self.parts(relative)]
        return pa.concat_tables([schema.empty_table(), *parts])

    def read_part(self, path: str, schema: pa.Schema) -> pa.Table:
        with self.parquet(path) as file:
            rows = file.read([name for name in schema.names if name in file.schema_arrow.names], use_threads=False)
            size = file.metadata.num_rows
        present = set(rows.column_names)
        columns = [rows[c.name].cast(c.type) if c.name in present else pa.nulls(size, c.type) for c in schema]
        return pa.table(columns, schema=schema)

    def batches(self, path: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        with self.parquet(path) as file:
            for batch in file.iter_batches(16384, columns=columns, use_threads=False):
                yield pa.Table.from_batches([batch])

    @contextlib.contextmanager
    def parquet(self, path: str) -> Iterator[pq.ParquetFile]:
        """Open a file by its whole path. Its pages are verified as they are read, which Arrow does only if asked."""
        with self.files.open(path) as stream:
            try:
                yield pq.ParquetFile(stream, page_checksum_verification=True)
            except (OSError, ValueError, pa.ArrowException) as error:
                if getattr(error, "errno", None) or isinstance(error, MemoryError):  # no fault of the content
                    raise
                relative = path.removeprefix(f"{self.root}/")
                raise Damaged(self.root, relative, "is damaged: it cannot be read as Parquet") from error

    def write_table(self, relative: str, rows: pa.Table, name: str = "part-00000.parquet") -> None:
        with self.files.writing(self.path(f"{relative}/{name}")) as stream:
            pq.write_table(rows, stream, compression="zstd", write_page_checksum=True)

    def is_ours(self) -> bool:
        """Return False for a missing or empty folder. Refuse one that is somebody else's, or of a newer format."""
        entry = self.files.stat(self.root or "/")
        if entry is not None and not entry.is_folder:
            raise UsageError(f"{self.root} is a file. Give a folder.")
        names = [name for name in self.names("") if not name.startswith(TEMPORARY) and name not in _HARMLESS]
        if not names:
            return False
        try:
            self._check_version(self.read_sealed(MARKER)["format_version"])
        except (FileNotFoundError, Damaged, KeyError, TypeError):
            if self.numbers() and self.exists("runs"):
                raise Damaged(self.root, MARKER, "is missing or damaged") from None
            raise UsageError(
                f"{self.root} is not an output folder of mtls-spark: it holds {names[0]!r}, and no valid {MARKER}."
                " Give a folder that `mtls run` made or, for a first run, a new or empty one."
            ) from None
        return True

    def claim(self) -> None:
        """Mark a new folder as ours."""
        if not self.is_ours():
            with contextlib.suppress(FileExistsError):
                self.write_sealed(MARKER, {"format_version": FORMAT_VERSION})

    def numbers(self, area: str = "commits") -> list[int]:
        """List the numbers of the published runs that are kept, oldest first."""
        return sorted(int(name[:-5]) for name in self.names(area) if re.fullmatch(r"\d+\.json", name))

    def commit(self, number: int) -> Commit:
        record = self.read_sealed(commit_path(number))
        try:
            self._check_version(record["format_version"])
            record = {_FORMAT_1_KEYS.get(key, key): value for key, value in record.items()}
            record["segments"] = [Segment.from_json(segment) for segment in record["segments"]]
            record["tables"] = [Segment.from_json(table) for table in record.get("tables", ())]
            record["edits"] = [Effect(**effect) for effect in record.get("edits", ())]
            record["nights"] = [Night(**night) for night in record.get("nights", ())]
            record.setdefault("corrections", [f"edits/{effect.number:06d}.json" for effect in record["edits"]])
            record.setdefault("folder_id", digest(self.root))
            for pairs in ("story_ids", "unedited_ids", "unedited_topics"):
                record[pairs] = [tuple(pair) for pair in record.get(pairs, ())]
            return Commit(**{spec.name: record[spec.name] for spec in fields(Commit) if spec.name in record})
        except (KeyError, TypeError):
            raise Damaged(self.root, commit_path(number), "is damaged") from None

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
        ballots.create(self, commit_path(commit.number), asdict(commit))

    def _check_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{self.root} has format version {version}, and this mtls-spark knows only {FORMAT_VERSION}."
                " Upgrade mtls-spark, or give another folder."
            )


def _json_checksum(record: Mapping[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(record, sort_keys=True).encode()):08x}"


def commit_path(number: int) -> str:
    return f"commits/{number:06d}.json"


def table_path(run_id: str, table: str) -> str:
    return f"runs/{run_id}/{table}"
