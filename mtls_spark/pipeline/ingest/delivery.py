"""What tonight brings: the files that have changed, shared out over tasks, and other folders' records."""

import heapq
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial, reduce

import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.ingest.inputs import InputFile, Inputs
from mtls_spark.pipeline.ingest.parse import Intake, parse_shares
from mtls_spark.store.folder import Commit, Folder
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.text.digest import digest

# The files that have been read, as digests of the path and of its state: a path may spell a forgotten title.
MANIFEST = schema("path state")
PART_BYTES = 32 << 20
_FILE_COST = 1 << 14  # opening a file and telling its format cost as much as parsing this many bytes
_TASK_BYTES = 1 << 20  # the least work that is worth a task, and an output file, of its own


@dataclass(frozen=True)
class Delivery:
    """`records` is None if there is nothing to read. `states` are the manifest's new rows, by the file's shown path."""

    records: Callable[[Engine, Intake], Frame] | None
    fingerprint: str
    manifest: dict[str, str] = field(default_factory=dict)
    states: dict[str, tuple[str, str]] = field(default_factory=dict)
    files_read: int = 0
    files_skipped: int = 0
    arrivals: int = 1  # how many run numbers its records take up
    remembers: bool = True


def parsing_digest(config: InputConfig) -> str:
    """Digest the settings that shape records."""
    shaping = {name: value for name, value in asdict(config).items() if not name.startswith("max_malformed")}
    # Defaults are left out, so that a release with one more setting does not read every file again.
    return digest(*sorted(pair for pair in shaping.items() if pair[1] != getattr(InputConfig, pair[0])))


def plan_delivery(inputs: Inputs, folder: Folder, base: Commit | None, config: InputConfig) -> Delivery:
    """Leave out what is unchanged. A state is taken before its file is read, so a change meanwhile shows tomorrow."""
    rows = folder.read_table([one.path for one in base.segments if one.kind == "files"] if base else [], MANIFEST)
    manifest = dict(zip(rows["path"].to_pylist(), rows["state"].to_pylist(), strict=True))
    settings = parsing_digest(config)
    states = {file.shown: (digest(file.path), digest(file.size, file.modified, settings)) for file in inputs.files}
    states |= {run.folder.root: (digest(run.folder.root), digest(run.run_id)) for run in inputs.runs}
    changed = {name: (path, state) for name, (path, state) in states.items() if manifest.get(path) != state}
    files = [file for file in inputs.files if file.shown in changed]
    runs = [run for run in inputs.runs if run.folder.root in changed]
    return Delivery(
        records=partial(_records, files, runs) if changed else None,
        fingerprint=digest(*sorted(changed.values())),
        manifest=manifest,
        states=changed,
        files_read=len(files),
        files_skipped=len(inputs.files) - len(files),
        arrivals=1 + sum(run.commit.arrivals for run in runs),
    )


def share_out(files: Sequence[InputFile], tasks: int) -> list[list[tuple[InputFile, tuple[int, int]]]]:
    """Cut large files into parts, and deal the parts out, the largest first, to the task with the least work."""
    shares = []
    for file in files:
        parts = max(1, -(-file.size // PART_BYTES))
        # A compressed file or an archive is read whole by its first share.
        whole = not file.path.lower().endswith((".jsonl", ".ndjson", ".parquet"))
        sizes = [file.size, *[0] * (parts - 1)] if whole else [file.size // parts] * parts
        shares += [(size + _FILE_COST, file, (part, parts)) for part, size in enumerate(sizes)]
    count = min(tasks, len(shares), 1 + sum(share[0] for share in shares) // _TASK_BYTES)
    dealt: list[list[tuple[InputFile, tuple[int, int]]]] = [[] for _ in range(count)]
    loads = [(0, task) for task in range(count)]
    for size, file, part in sorted(shares, key=lambda share: -share[0]):
        load, task = loads[0]
        heapq.heapreplace(loads, (load + size, task))
        dealt[task].append((file, part))
    return dealt


def _records(files: list[InputFile], runs: list[PublishedRun], engine: Engine, intake: Intake) -> Frame:
    frames = []
    if remote := [file for file in files if not file.local]:
        from mtls_spark.pipeline.ingest.remote import fetch_whole, streamable

        streamed = streamable(remote)
        files = [*(file for file in files if file.local), *streamed]
        frames += fetch_whole(engine, sorted(set(remote) - set(streamed), key=lambda file: file.path), intake)
    if files:
        # One row for each task. Spark gives each row of so small a table a partition, with no shuffle.
        tasks = share_out(files, engine.partitions)
        plan = [json.dumps([(file.path, file.shown, file.local, part) for file, part in task]) for task in tasks]
        frames.append(
            engine.map(engine.table(pa.table({"shares": plan})), partial(parse_shares, intake), STORED_RECORDS)
        )
    after = intake.run_number
    for run in runs:
        frames.append(_taken_over(engine, run, intake, after))
        after += run.commit.arrivals
    return reduce(lambda a, b: engine.sql("SELECT * FROM {a} UNION ALL SELECT * FROM {b}", a=a, b=b), frames)


def _taken_over(engine: Engine, run: PublishedRun, intake: Intake, after: int) -> Frame:
    """Renumber another folder's records to follow ours, in their own order: it settles which version is the later."""
    folders = [run.folder.path(segment.path) for segment in run.commit.segments if segment.kind == "records"]
    special = {"run_number": f"run_number + {after} AS run_number", "origin": "'' AS origin"}
    columns = ", ".join(special.get(name, name) for name in STORED_RECORDS.names)
    records = engine.sql(f"SELECT {columns} FROM {{records}}", records=engine.read(folders, STORED_RECORDS))
    return engine.map(records, intake.blocklist.blank, STORED_RECORDS)
