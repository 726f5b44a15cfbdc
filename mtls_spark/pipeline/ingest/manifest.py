"""What the folder knows of the input files: which it has read, and which of them it holds in full."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.inputs import InputFile
from mtls_spark.pipeline.ingest.parse import AMBIGUOUS_DATE, WHOLE_FILE
from mtls_spark.store.files import LocalFiles
from mtls_spark.store.folder import MANIFEST_KIND, Commit, Folder
from mtls_spark.store.integrity import find_damage
from mtls_spark.store.locate import locate
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import INPUTS
from mtls_spark.store.transaction import Transaction
from mtls_spark.text.digest import digest

# `path` is a digest, since a path may spell a forgotten title.
_MANIFEST = schema("path state records:int rejected:int reason forgotten:bool stamp")
FAULT_OF_FILE = f"""status = 'rejected'
    AND (position = '{WHOLE_FILE}' OR reason LIKE 'truncated file%' OR reason LIKE 'damaged file%')"""
# These faults leave some or all of a file unread.
CUT_OFF = ("unreadable file", "truncated file", "damaged file", "file too large", "invalid JSON", "invalid XML")
_FEW_RECORDS = 100


@dataclass(frozen=True)
class FileReading:
    """What came of reading a file."""

    state: str  # a digest of its size, its time and the readers; empty if it must be read again in any case
    records: int = 0
    rejected: int = 0
    reason: str | None = None  # why some of it is not stored
    forgotten: bool = False  # all its records were taken down, so its name is not written anywhere
    stamp: str | None = None


Manifest = Mapping[str, FileReading]  # by the digest of the path


def read_manifest(folder: Folder, base: Commit | None) -> Manifest:
    """A damaged manifest is like none: the files are read again."""
    segments = [one for one in base.segments if one.kind == MANIFEST_KIND] if base else []
    rows = folder.read_table([one.path for one in segments if not find_damage(folder, one)], _MANIFEST)
    return {row.pop("path"): FileReading(**row) for row in rows.to_pylist()}


def write_manifest(transaction: Transaction, manifest: Manifest) -> None:
    rows = pa.Table.from_pylist([{"path": path, **asdict(one)} for path, one in manifest.items()], _MANIFEST)
    transaction.remove(transaction.segments(MANIFEST_KIND))
    transaction.add(transaction.write_segment(MANIFEST_KIND, "", rows))


def after_takedown(manifest: Manifest) -> Manifest:
    """Have each file of few records read again: it may hold, and be named after, one article that is now forgotten."""
    return {
        path: replace(one, state="") if one.records and one.records <= _FEW_RECORDS else one
        for path, one in manifest.items()
    }


def assess_files(
    engine: Engine, parsed: Frame, files: Sequence[InputFile], states: Mapping[str, str]
) -> tuple[Manifest, dict[str, str]]:
    """Judge the files from their `parsed` rows. Return their manifest, and the fault of each that has one, by name.

    A rejected record is stored without its raw form, so its file is not stored in full. An ambiguous date is kept.
    """
    query = f"""SELECT file, count(*) AS records, count(IF(status = 'rejected', 1, NULL)) AS rejected,
                       count(origin) < count(*) AS unread, max(IF({FAULT_OF_FILE}, reason, NULL)) AS fault,
                       min(IF((status = 'rejected' AND reason NOT LIKE '{AMBIGUOUS_DATE}%')
                              OR (status = 'excluded' AND position = '{WHOLE_FILE}' AND reason <> 'empty file'),
                              split_part(reason, ':', 1), NULL)) AS loss
                FROM {{parsed}} GROUP BY file"""
    rows = {row["file"]: row for row in engine.collect(engine.sql(query, parsed=parsed)).to_pylist()}
    any_forgotten = rows.pop(None, None) is not None  # such a row has lost its file's name
    untraced = "its records could not be traced" if rows.keys() - {file.shown for file in files} else None
    grown = _changed_size([file for file in files if not (file.shown in rows and rows[file.shown]["unread"])])
    readings = {}
    for file in files:
        path = digest(file.path)
        if row := rows.get(file.shown):
            reason = row["loss"] and (row["fault"] or row["loss"]).partition(":")[0]
            reading = FileReading("" if row["unread"] else states[path], row["records"], row["rejected"], reason)
        else:
            reading = FileReading(states[path], reason=untraced, forgotten=any_forgotten and file.size > 0)
        if not reading.reason and file in grown:
            reading = replace(reading, state="", reason="it changed while it was read")
        readings[path] = replace(reading, stamp=file.stamp)
    return readings, {name: row["fault"] for name, row in sorted(rows.items()) if row["fault"]}


def inputs_table(files: Sequence[InputFile], manifest: Manifest, read_now: Manifest) -> pa.Table:
    rows = []
    for file in files:
        reading = manifest[digest(file.path)]
        rows.append(
            asdict(reading)
            | {
                "file": None if reading.forgotten else file.shown,
                "size": file.size,
                "read_by_this_run": digest(file.path) in read_now,
                "safe_to_delete": reading.reason is None,
            }
        )
    return pa.Table.from_pylist(rows, INPUTS)


def require_all_stored(inputs: pa.Table) -> None:
    if others := [f"{row['file']} ({row['reason']})" for row in inputs.to_pylist() if not row["safe_to_delete"]]:
        raise UsageError(
            f"{len(others):,} of {inputs.num_rows:,} input files cannot be stored in full, so nothing was published:"
            f" {'; '.join(others[:5])}{'; ...' * (len(others) > 5)}. Mend or move them, or --set run.strict=false."
        )


def _changed_size(files: Sequence[InputFile]) -> set[InputFile]:
    remote = next((locate(file.path)[0] for file in files if not file.local), None)
    now = {file: (LocalFiles() if file.local or remote is None else remote).stat(file.path) for file in files}
    return {file for file, entry in now.items() if entry is not None and entry.size != file.size}
