"""A commit to build on, made from the records that can still be read. It is never published itself."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mtls_spark.config import Config, as_json
from mtls_spark.errors import Damaged
from mtls_spark.pipeline.ingest.blocklist import Blocklist
from mtls_spark.store.corrections.takedowns import read_ledger
from mtls_spark.store.folder import IRREPLACEABLE, Commit, Folder, Segment, table_path
from mtls_spark.store.integrity import find_damage, written_by
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.store.transaction import Transaction


def guess_commit(folder: Folder, earlier: Commit | None, number: int) -> tuple[Commit, list[Damaged]]:
    """Describe, from the files, the run whose commit record is lost with its spare. Return what it lacks, too."""
    run_ids = [run[1] for name in folder.names("runs") if (run := written_by(name)) and run[0] == number]
    run_id = min(run_ids, key=lambda one: folder.exists(f"work/{one}"), default=f"{number:06d}-lost")
    rows = []
    with contextlib.suppress(Damaged):
        rows = folder.read_table([table_path(run_id, "run")], schema("settings total_records:int")).to_pylist()
    known = {segment.path: segment for segment in earlier.segments} if earlier else {}
    segments, damage = [segment for segment in known.values() if segment.kind not in IRREPLACEABLE], []
    for name in folder.names("store"):
        run, kind = written_by(name), name.rpartition("-")[2]
        if run and run[0] <= number and kind in IRREPLACEABLE:
            segments.append(known.get(f"store/{name}") or Segment(kind, "", f"store/{name}"))
            if not folder.exists(f"work/{run[1]}"):  # what a failed run left may well be half written
                damage += find_damage(folder, segments[-1])
    columns = schema("article_id run_number:int")
    parts = _sound_parts(folder, [segment for segment in segments if segment.kind == "records"])
    stored = pa.concat_tables([columns.empty_table(), *(folder.read_part(part, columns) for part in parts)])
    if rows and (count := len(stored["article_id"].unique())) < rows[0]["total_records"]:
        damage.append(Damaged(folder.root, "store", f"holds {count:,} of {rows[0]['total_records']:,} records"))
    commit = Commit(
        number=number,
        run_id=run_id,
        texts=[],
        segments=segments,
        settings=rows[0]["settings"] if rows else earlier.settings if earlier else as_json(Config()),
        arrivals=pc.max(stored["run_number"]).as_py() or 0,
        parsed_with=["unknown"],
        folder_id=earlier.folder_id if earlier else "",
        corrections=earlier.corrections if earlier else [],
    )
    return commit, damage


def with_sound_records(folder: Folder, commit: Commit) -> Commit:
    """Copy the records of the sound files, each once, into new segments, and return the commit with those.

    Of the caches only the vectors stay: the others may quote a lost record, where no takedown would find it. Without
    the manifest, the next run reads all input files again.
    """
    kept = [segment for segment in commit.segments if segment.kind == "vectors"]
    with Transaction(folder, replace(commit, segments=[])) as scratch:
        for kind in IRREPLACEABLE:
            if parts := _sound_parts(folder, [segment for segment in commit.segments if segment.kind == kind]):
                kept.append(scratch.write_segment(kind, "", partial(_copy_once, folder, parts)))
    return replace(commit, segments=kept)


def _sound_parts(folder: Folder, segments: Sequence[Segment]) -> list[str]:
    parts = []
    for segment in segments:
        damaged = {folder.path(one.path) for one in find_damage(folder, replace(segment, size=0))}
        parts += [part.path for part in folder.parts(segment.path) if part.path not in damaged]
    return parts


def _copy_once(folder: Folder, parts: Sequence[str], target: str) -> None:
    blocklist = Blocklist(read_ledger(folder).in_force)  # a leftover may date from before a takedown
    seen: set[str] = set()
    with (
        folder.files.writing(f"{target}/part-00000.parquet") as stream,
        pq.ParquetWriter(stream, STORED_RECORDS, compression="zstd", write_page_checksum=True) as writer,
    ):
        for rows in (rows for part in parts for rows in folder.batches(part, STORED_RECORDS.names)):
            first = []
            for article_id in rows["article_id"].to_pylist():
                first.append(article_id not in seen)
                seen.add(article_id)
            writer.write_table(blocklist.blank(rows.filter(pa.array(first, pa.bool_())).cast(STORED_RECORDS)))
