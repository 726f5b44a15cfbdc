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
from mtls_spark.pipeline.ingest.manifest import Manifest, read_manifest
from mtls_spark.pipeline.ingest.parse import Intake, parse_shares
from mtls_spark.store.folder import Commit, Folder
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import cache_version
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.text.digest import digest

PART_BYTES = 32 << 20
_FILE_COST = 1 << 14  # opening a file and telling its format cost as much as parsing this many bytes
_TASK_BYTES = 1 << 20  # the least work that is worth a task, and an output file, of its own


@dataclass(frozen=True)
class InputPlan:
    """What a run will read. The default is nothing."""

    records: Callable[[Engine, Intake], Frame] | None = None
    fingerprint: str = ""
    files: list[InputFile] = field(default_factory=list)
    to_read: list[InputFile] = field(default_factory=list)  # those that this release has not read as they are
    manifest: Manifest = field(default_factory=dict)
    states: dict[str, str] = field(default_factory=dict)  # of the files and folders to read, by the digest of the path
    arrivals: int = 1  # how many run numbers its records take up
    incremental: bool = True  # its records are added to the stored ones, and do not replace them
    of_crawl: bool = False

    @property
    def rewritten(self) -> list[InputFile]:
        """The files to read that are new or have changed, and are not just being read again."""
        known = (self.manifest.get(digest(file.path)) for file in self.to_read)
        return [
            file
            for file, one in zip(self.to_read, known, strict=True)
            if not one or one.stamp not in (None, file.stamp)
        ]


def parsing_digest(config: InputConfig) -> str:
    """Digest the code and the settings that shape records."""
    shaping = {
        name: value for name, value in asdict(config).items() if not name.startswith(("max_malformed", "fresh_crawl"))
    }
    return cache_version(*sorted(shaping.items()))


def plan_input(inputs: Inputs, folder: Folder, base: Commit | None, config: InputConfig) -> InputPlan:
    """Leave out what is unchanged. A state is taken before its file is read, so a change meanwhile shows tomorrow."""
    manifest = read_manifest(folder, base)
    readers = parsing_digest(config)
    states = {digest(file.path): digest(file.size, file.modified, readers, *file.deleted) for file in inputs.files}
    states |= {digest(run.folder.root): digest(run.run_id) for run in inputs.runs}
    changed = {path: state for path, state in states.items() if path not in manifest or manifest[path].state != state}
    files = [file for file in inputs.files if digest(file.path) in changed]
    runs = [run for run in inputs.runs if digest(run.folder.root) in changed]
    return InputPlan(
        records=partial(_records, files, runs) if changed else None,
        fingerprint=digest(*sorted(changed.items())),
        files=inputs.files,
        to_read=files,
        manifest=manifest,
        states=changed,
        arrivals=1 + sum(run.commit.arrivals for run in runs),
        of_crawl=inputs.of_crawl,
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
        from mtls_spark.pipeline.ingest.remote import fetch_whole, streamable, streaming_step

        streamed = streamable(remote)
        frames += fetch_whole(engine, sorted(set(remote) - set(streamed), key=lambda file: file.path), intake)
        if streamed:
            step = streaming_step(engine, streamed, intake)
            frames.append(engine.map_tasks(_tasks(streamed, engine.partitions), step, STORED_RECORDS))
    if local := [file for file in files if file.local]:
        frames.append(engine.map_tasks(_tasks(local, engine.partitions), partial(parse_shares, intake), STORED_RECORDS))
    after = intake.run_number
    for run in runs:
        frames.append(_taken_over(engine, run, intake, after))
        after += run.commit.arrivals
    return reduce(lambda a, b: engine.sql("SELECT * FROM {a} UNION ALL SELECT * FROM {b}", a=a, b=b), frames)


def _tasks(files: Sequence[InputFile], count: int) -> pa.Table:
    shares = [
        json.dumps([(file.path, file.shown, part, file.deleted) for file, part in task])
        for task in share_out(files, count)
    ]
    return pa.table({"shares": shares})


def _taken_over(engine: Engine, run: PublishedRun, intake: Intake, after: int) -> Frame:
    """Renumber another folder's records to follow ours, in their own order: it settles which version is the later."""
    folders = run.record_folders("records")
    special = {"run_number": f"run_number + {after} AS run_number", "origin": "'' AS origin"}
    columns = ", ".join(special.get(name, name) for name in STORED_RECORDS.names)
    records = engine.sql(f"SELECT {columns} FROM {{records}}", records=engine.read(folders, STORED_RECORDS))
    return engine.map(records, intake.admit, STORED_RECORDS)
