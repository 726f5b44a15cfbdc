"""Listing the inputs. Spark's own listing skips subfolders and names that start with `_` or `.` without a word."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mtls_spark.errors import UsageError
from mtls_spark.store.files import TEMPORARY, Entry, Files
from mtls_spark.store.folder import MARKER, Folder
from mtls_spark.store.locate import locate
from mtls_spark.store.reader import PublishedRun, open_run

# What Hadoop, Spark, version control and desktops leave beside the data.
_NOT_DATA = re.compile(
    r"_SUCCESS|_temporary|_(common_)?metadata|_spark_metadata|_delta_log|_(started|committed)_.*|.*\.crc"
    r"|.*\._COPYING_|.*_\$folder\$|\.spark-staging-.*|\.git|\.gitkeep|\.gitignore|\.ipynb_checkpoints"
    rf"|\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|lost\+found|{re.escape(TEMPORARY)}.*"
)


@dataclass(frozen=True)
class InputFile:
    """`path` is absolute, and `shown` is spelled as the user gave it."""

    path: str
    shown: str
    size: int
    modified: int
    local: bool


@dataclass(frozen=True)
class Inputs:
    """Files to parse, and other output folders whose stored records are to be taken over."""

    files: list[InputFile] = field(default_factory=list)
    runs: list[PublishedRun] = field(default_factory=list)


def list_inputs(paths: Sequence[str], output: Folder) -> Inputs:
    """List each file once, however many of the files, folders and globs name it."""
    files: dict[str, InputFile] = {}
    runs: dict[str, PublishedRun] = {}
    for given in map(str, paths):
        system, path = locate(given)
        named = system.stat(path) if path else None
        if named and named.is_folder and _is_output(system.children(named.path)):
            if system.absolute(named.path).rstrip("/") != output.root:
                run = open_run(given)
                runs[run.folder.root] = run
            continue
        # A name that exists is never a glob, whatever brackets it has.
        matches = [named] if named else system.glob(path) if re.search(r"[*?\[{]", path) else []
        if not matches:
            raise UsageError(f"No file or folder matches {given!r}. Check the input's path.")
        if named and system.local and not (named.is_folder or os.path.isfile(path)):
            raise UsageError(f"{given} is a pipe or a device, which executors cannot read. Save it to a file first.")
        for match in matches:
            if named or not _NOT_DATA.fullmatch(match.name):
                for file in _walk(system, match, output.root, ()):
                    files.setdefault(file.path, file)
    return Inputs([files[path] for path in sorted(files)], list(runs.values()))


def _walk(system: Files, entry: Entry, output: str, parents: tuple[str, ...]) -> Iterator[InputFile]:
    real = system.absolute(entry.path) if system.local or entry.is_folder else entry.path
    if f"{real}/".startswith(f"{output}/") or real in parents:  # a link may lead back up
        return
    if not entry.is_folder:
        # A reader takes dates and Hive partitions from the path, so a link keeps its own.
        path = os.path.abspath(entry.path) if system.local else entry.path
        if not system.local or os.path.isfile(path) or not os.path.exists(path):
            shown = os.fsencode(entry.path).decode(errors="backslashreplace")
            yield InputFile(path, shown, entry.size, entry.modified, system.local)
        return
    children = system.children(entry.path)
    if not _is_output(children):
        _refuse_rewritten_table(system, entry, children)
        for child in children:
            if not _NOT_DATA.fullmatch(child.name):
                yield from _walk(system, child, output, (*parents, real))


def _is_output(children: Sequence[Entry]) -> bool:
    return any(child.name == MARKER for child in children)


def _refuse_rewritten_table(system: Files, folder: Entry, children: Sequence[Entry]) -> None:
    """Delta, Hudi and Iceberg keep replaced files beside the current ones, and only their log tells them apart."""
    paths = {child.name: child.path for child in children if child.is_folder}
    if "_delta_log" in paths and not _only_appended(system, system.children(paths["_delta_log"])):
        kind = "delta"
    elif ".hoodie" in paths:
        kind = "hudi"
    elif "metadata" in paths and any(f.name.endswith(".metadata.json") for f in system.children(paths["metadata"])):
        kind = "iceberg"
    else:
        return
    raise UsageError(
        f"{folder.path} is a table in {kind.title()} format, whose files may hold rows that were since changed or"
        " deleted. Save its current rows as Parquet, or pass them as a DataFrame:"
        f' mtls_spark.build_timelines(spark.read.format("{kind}").load(PATH), work_dir=DIR).'
    )


def _only_appended(system: Files, log: Sequence[Entry]) -> bool:
    """Tell whether a Delta log is whole, and none of its commits removes a file."""
    commits = [entry for entry in log if re.fullmatch(r"\d{20}\.json", entry.name)]
    for commit in commits:
        with system.open(commit.path) as file:
            if re.search(rb'(?m)^\{\s*"remove"\s*:', file.read()):
                return False
    return not log or any(int(commit.name[:20]) == 0 for commit in commits)
