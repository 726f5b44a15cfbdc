"""A run's tables as Delta tables, each at one fixed place. delta-rs writes them."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.fs import FileSelector, PyFileSystem

from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.store.corrections.takedowns import Ledger
from mtls_spark.store.reader import PublishedRun
from mtls_spark.text.digest import digest

try:
    from deltalake import CommitProperties, DeltaTable, write_deltalake
    from deltalake.exceptions import DeltaError
    from deltalake.fs import DeltaStorageHandler
except ImportError:
    raise UsageError('The Delta export needs delta-rs. In a clone, run `pip install ".[delta]"`.') from None

_OURS = "Written by mtls export"
# Statistics would quote texts in the log, where no takedown can reach them.
_PROPERTIES = {"delta.dataSkippingNumIndexedCols": "0"}


def export_delta(run: PublishedRun, takedowns: Ledger, place: str) -> None:
    """Make one commit for each table. `run` goes last: once it names the new run, all the others have moved."""
    place = place.rstrip("/") if "://" in place else str(Path(place).absolute())
    tables = {table: f"{place}/{table}" for table in sorted(run.schemas, key=lambda table: table == "run")}
    cleared = f"_cleared-{digest(run.commit.folder_id, *sorted(takedowns.asked))}"
    run.verify(*tables)
    try:
        for uri in tables.values():
            _require_ours(uri)
        for table, uri in tables.items():
            write_deltalake(
                uri,
                pa.RecordBatchReader.from_batches(run.schemas[table], _batches(run, table)),
                mode="overwrite",
                schema_mode="overwrite",
                description=_OURS,
                configuration=_PROPERTIES,
                commit_properties=CommitProperties(custom_metadata={"run_id": run.run_id}),
            )
            _clear_history(uri, cleared)
    except DeltaError as error:
        raise MtlsError(f"The export to {place} is not whole: {str(error).splitlines()[0]}. Export again.") from error


def _batches(run: PublishedRun, table: str) -> Iterator[pa.RecordBatch]:
    for folder in run.folders[table]:
        for part in run.folder.parts(folder.removeprefix(f"{run.folder.root}/")):
            yield from run.folder.read_part(part.path, run.schemas[table]).to_batches(8192)


def _require_ours(uri: str) -> None:
    if "://" not in uri and not Path(uri).exists():
        return
    if DeltaTable(uri).metadata().description != _OURS if DeltaTable.is_deltatable(uri) else _listed(uri)[1]:
        raise UsageError(f"{uri} holds something else than a whole export. Delete it, or give another --output.")


def _clear_history(uri: str, cleared: str) -> None:
    """Delete the files of all earlier versions, unless the file `cleared` says that no takedown has come since."""
    files, names = _listed(uri)
    if cleared in names:
        return
    current = {unquote(file).rpartition("/")[2] for file in DeltaTable(uri).file_uris()}
    for name in names - current:
        files.delete_file(name)
    for draft in Path(uri).glob("*.parquet#*"):  # what a killed export left on a local disk, and delta-rs does not list
        draft.unlink()
    files.open_output_stream(cleared).close()


def _listed(uri: str) -> tuple[PyFileSystem, set[str]]:
    files = PyFileSystem(DeltaStorageHandler(uri))
    entries = files.get_file_info(FileSelector("", recursive=True, allow_not_found=True))
    return files, {entry.path for entry in entries if entry.is_file and not entry.path.startswith("_delta_log/")}
