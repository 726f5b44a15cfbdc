"""Listing the inputs. Spark's own listing skips subfolders and names that start with `_` or `.` without a word."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mtls_spark.errors import UsageError
from mtls_spark.formats.paths import NOT_DATA
from mtls_spark.pipeline.ingest.table_formats import Current, current_files, current_files_around
from mtls_spark.store.files import Entry, Files
from mtls_spark.store.folder import MARKER, Folder
from mtls_spark.store.locate import locate
from mtls_spark.store.reader import PublishedRun, open_run
from mtls_spark.text.digest import digest


@dataclass(frozen=True)
class InputFile:
    """`path` is absolute, and `shown` is spelled as the user gave it."""

    path: str
    shown: str
    size: int
    modified: int
    local: bool
    deleted: tuple[int, ...] = ()  # the numbers of the rows that its table has deleted

    @property
    def stamp(self) -> str:
        """This changes whenever the file does."""
        return digest(self.size, self.modified)


@dataclass(frozen=True)
class Inputs:
    """Files to parse, and other output folders whose stored records are to be taken over."""

    files: list[InputFile] = field(default_factory=list)
    runs: list[PublishedRun] = field(default_factory=list)
    of_crawl: bool = False  # something was named that is no output folder, though it may hold no file


def list_inputs(paths: Sequence[str], output: Folder) -> Inputs:
    """List each file once, however many of the files, folders and globs name it."""
    files: dict[str, InputFile] = {}
    runs: dict[str, PublishedRun] = {}
    of_crawl = False
    tables: dict[str, Current | None] = {}
    for given in map(str, paths):
        system, path = locate(given)
        named = system.stat(path) if path else None
        if named and named.is_folder and _is_output(system.children(named.path)):
            if system.absolute(named.path).rstrip("/") != output.root:
                run = open_run(given)
                runs[run.folder.root] = run
            continue
        of_crawl = True
        # A name that exists is never a glob, whatever brackets it has.
        matches = [named] if named else system.glob(path) if re.search(r"[*?\[{]", path) else []
        if not matches:
            raise UsageError(f"No file or folder matches {given!r}. Check the input's path.")
        if named and system.local and not (named.is_folder or os.path.isfile(path)):
            raise UsageError(f"{given} is a pipe or a device, which executors cannot read. Save it to a file first.")
        for match in matches:
            if named or not NOT_DATA.fullmatch(match.name):
                above = system.absolute(match.path).rpartition("/")[0]
                if above not in tables:
                    tables[above] = current_files_around(system, above)
                for file in _walk(system, match, output.root, (), tables[above]):
                    files.setdefault(file.path, file)
    return Inputs([files[path] for path in sorted(files)], list(runs.values()), of_crawl)


def _walk(
    system: Files, entry: Entry, output: str, parents: tuple[str, ...], current: Current | None
) -> Iterator[InputFile]:
    """Within a table, only its `current` Parquet files count."""
    real = system.absolute(entry.path) if system.local or entry.is_folder else entry.path
    if f"{real}/".startswith(f"{output}/") or real in parents:  # a link may lead back up
        return
    if current is not None and not entry.is_folder and real.endswith((".parquet", ".bin")) and real not in current:
        return
    if not entry.is_folder:
        # A reader takes dates and Hive partitions from the path, so a link keeps its own.
        path = os.path.abspath(entry.path) if system.local else entry.path
        if not system.local or os.path.isfile(path) or not os.path.exists(path):
            shown = os.fsencode(entry.path).decode(errors="backslashreplace")
            yield InputFile(path, shown, entry.size, entry.modified, system.local, (current or {}).get(real, ()))
        return
    children = system.children(entry.path)
    if not _is_output(children):
        if (own := current_files(system, entry.path, children)) is not None:
            current = own
        data = (child for child in children if not NOT_DATA.fullmatch(child.name))
        found = [file for child in data for file in _walk(system, child, output, (*parents, real), current)]
        if own and sum(file.path.endswith(".parquet") for file in found) < len(own):
            raise UsageError(f"The Delta table {entry.path} lacks files that its log lists. Copy or restore all of it.")
        yield from found


def _is_output(children: Sequence[Entry]) -> bool:
    return any(child.name == MARKER for child in children)
