"""Delta, Hudi and Iceberg keep replaced files beside the current ones, and only their log tells them apart."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from mtls_spark.errors import UsageError
from mtls_spark.store.files import Entry, Files

_LOG = re.compile(r"(\d{20})\.(?:json|(checkpoint)(?:\.\d+\.(\d+))?\.parquet)")
_SIGNS = ("_delta_log", ".hoodie", "metadata")

Current = dict[str, tuple[int, ...]]  # a table's files, each with the numbers of its deleted rows, from 1


def current_files(system: Files, folder: str, children: Sequence[Entry]) -> Current | None:
    """List the files of a table's current rows, or return None if the folder is no table. Refuse an unclear one."""
    paths = {child.name: child.path for child in children if child.is_folder}
    if "_delta_log" in paths:
        names = _replay(system, folder, system.children(paths["_delta_log"]))
        return {f"{system.absolute(folder)}/{name}": deleted for name, deleted in names.items()}
    if ".hoodie" in paths:
        raise _unclear(folder, "hudi", "whose files may hold rows that were since changed or deleted")
    if "metadata" in paths and any(f.name.endswith(".metadata.json") for f in system.children(paths["metadata"])):
        raise _unclear(folder, "iceberg", "whose files may hold rows that were since changed or deleted")
    return None


def _unclear(folder: str, kind: str, cause: str) -> UsageError:
    return UsageError(
        f"{folder} is a table in {kind.title()} format {cause}. Save its current rows as Parquet, or pass them as a"
        f' DataFrame: mtls_spark.build_timelines(spark.read.format("{kind}").load(PATH), work_dir=DIR).'
    )


def current_files_around(system: Files, folder: str) -> Current | None:
    """The same for the table that is at, or anywhere above, an absolute path."""
    while folder and not folder.endswith((":", "/")):
        signs: list[Entry] = []
        with contextlib.suppress(OSError):  # the job may have no rights above its input
            signs = [entry for name in _SIGNS if (entry := system.stat(f"{folder}/{name}"))]
        if (found := current_files(system, folder, signs)) is not None:
            return found
        folder = folder.rpartition("/")[0]
    return None


def _replay(system: Files, folder: str, log: Sequence[Entry]) -> Current:
    """Read a Delta log from its last whole checkpoint."""
    named = [(int(match[1]), match, entry) for entry in log if (match := _LOG.fullmatch(entry.name))]
    saved = [(version, int(match[3] or 1)) for version, match, _ in named if match[2]]
    start = max((version for version, parts in saved if saved.count((version, parts)) == parts), default=-1)
    later = [(version, entry) for version, match, entry in named if not match[2] and version > start]
    if not named or [version for version, _ in later] != list(range(start + 1, start + 1 + len(later))):
        raise _unclear(folder, "delta", "whose log has a gap, or only checkpoints of version 2")
    files: dict[str, Any] = {}
    for entry in [*(entry for version, match, entry in named if match[2] and version == start), *dict(later).values()]:
        actions = list(_actions(system, entry))
        for action in actions:
            mapping = dict((action.get("metaData") or {}).get("configuration") or {}).get("delta.columnMapping.mode")
            if action.get("sidecar") or mapping not in (None, "none"):
                raise _unclear(folder, "delta", "with column mapping, or with checkpoints of version 2")
            if action.get("remove") and entry.name.endswith(".json"):
                files.pop(action["remove"]["path"], None)
        files |= {action["add"]["path"]: action["add"].get("deletionVector") for action in actions if action.get("add")}
    if any(re.match(r"/|\w+:/", name) for name in files):
        raise _unclear(folder, "delta", "whose files lie elsewhere, as a shallow clone's do")
    deleted = _deleted_rows(system, folder, start + len(later)) if any(files.values()) else {}
    return {unquote(name): deleted[name.rpartition("/")[2]] if vector else () for name, vector in files.items()}


def _deleted_rows(system: Files, folder: str, version: int) -> Current:
    """Have delta-rs read the deletion vectors. It knows nothing of Hadoop's credentials."""
    if not (system.local and find_spec("deltalake")):
        cause = "with deletion vectors, which need a local path and the extra `delta`, or `REORG ... APPLY (PURGE)`"
        raise _unclear(folder, "delta", cause)
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        vectors = pa.table(DeltaTable(folder, version).deletion_vectors()).to_pylist()
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise _unclear(folder, "delta", f"whose deletion vectors cannot be read ({error})") from error
    return {
        one["filepath"].rpartition("/")[2]: tuple(n for n, kept in enumerate(one["selection_vector"], 1) if not kept)
        for one in vectors
    }


def _actions(system: Files, entry: Entry) -> Iterator[dict[str, Any]]:
    with system.open(entry.path) as file:
        if entry.name.endswith(".json"):
            yield from (json.loads(line) for line in file.read().splitlines() if line.strip())
        else:
            columns = ["add.path", "add.deletionVector", "metaData.configuration", "sidecar"]
            yield from pq.ParquetFile(file).read(columns, use_threads=False).to_pylist()
