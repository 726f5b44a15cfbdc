"""What follows a commit: the `latest` link, retention, and the removal of what no kept run needs."""

import re
import time
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.store.files import TEMPORARY, LocalFiles
from mtls_spark.store.folder import SEALED_AREAS, SPARES, Commit, Folder, Segment, commit_path
from mtls_spark.store.integrity import RUN_AREAS, find_lost_commits, written_by
from mtls_spark.store.tables import EVALUATION

_EARLIER = "earlier.parquet"
_MERGE_AT = 6  # segments
_SMALL = 1 << 16  # bytes, under which a segment's size says nothing about its rows
_ABANDONED = 24 * 3600  # seconds, after which nobody is still writing a temporary file


def point_latest(folder: Folder) -> None:
    """Point `latest` at the newest run, even if a newer one is published meanwhile."""
    if not isinstance(folder.files, LocalFiles):
        return
    pointed = None
    while (newest := folder.newest()) and newest.run_id != pointed:
        folder.files.link(folder.path("latest"), f"runs/{newest.run_id}")
        pointed = newest.run_id


def since_last_night(commits: Sequence[Commit], nights: int = 1) -> Sequence[Commit]:
    """Return the commits from the last, or the n-th last, that did more than publish edits."""
    starts = [place for place, commit in enumerate(commits) if not commit.only_edits]
    return commits[starts[-nights] :] if len(starts) >= nights else commits


def retire_runs(folder: Folder, numbers: Iterable[int]) -> None:
    """Unpublish runs. Their files are left for `sweep`."""
    for number in sorted(numbers):
        folder.delete(f"{SPARES}/{commit_path(number)}")  # first, or it would show the record to be lost
        folder.delete(commit_path(number))


def gather_scores(folder: Folder, oldest: int) -> None:
    """Move the scores of the runs before the oldest kept one into one file, which always exists."""
    parts = {part.name: part.path for part in folder.parts("evaluation")}
    retired = [name for name in parts if (run := written_by(name.removesuffix(".parquet"))) and run[0] < oldest]
    if _EARLIER in parts and not retired:
        return
    rows = folder.read_part(parts[_EARLIER], EVALUATION) if _EARLIER in parts else EVALUATION.empty_table()
    # A crash between the write and the deletions leaves a run's scores in both places.
    again = pc.is_in(rows["run_id"], pa.array([name.removesuffix(".parquet") for name in retired], pa.string()))
    moved = [folder.read_part(parts[name], EVALUATION) for name in retired]
    folder.write_table("evaluation", pa.concat_tables([rows.filter(pc.invert(again)), *moved]), _EARLIER)
    for name in retired:
        folder.files.delete(parts[name])


def sweep(folder: Folder) -> None:
    """Delete what belongs to runs that can no longer win, unless a kept run needs it.

    This is safe at any moment: a later commit refers only to what the newest one does, and to later runs' files.
    Edits since the last night do not count, since a night that they have overtaken takes its work up again.
    While a commit record is lost or damaged, nobody knows what is needed, so nothing is deleted.
    """
    commits = folder.commits()
    if not commits or find_lost_commits(folder):
        return
    recent = since_last_night(commits)
    newest = recent[0]
    needed = {f"work/{newest.run_id}", *(segment.path for commit in recent for segment in commit.segments)}
    for commit in commits:
        needed |= {f"runs/{commit.run_id}", *commit.texts}
    for area in RUN_AREAS:  # `work` comes last, since files without it pass for a published run's
        for name in folder.names(area):
            if (run := written_by(name)) and run[0] <= newest.number and f"{area}/{name}" not in needed:
                folder.delete(f"{area}/{name}")
    for number in folder.numbers(f"{SPARES}/commits"):
        if number < commits[0].number:
            folder.delete(f"{SPARES}/{commit_path(number)}")
    for area in ("", "evaluation/", *(f"{place}{area}/" for place in ("", f"{SPARES}/") for area in SEALED_AREAS)):
        for name in folder.names(area):
            begun = re.match(rf"{re.escape(TEMPORARY)}(\d+)-", name)
            if begun and int(begun[1]) < time.time() - _ABANDONED:
                folder.delete(area + name)


def worth_merging(segments: Sequence[Segment]) -> list[Segment]:
    """Choose the small segments to merge, if any.

    A segment joins only when the smaller ones add up to half its size. So each rewrite moves a row into a segment
    at least half as large again, and a year of nights rewrites it about ten times at most, not 365.
    """
    ordered = sorted(segments, key=lambda segment: (segment.size, segment.path))
    chosen = total = 0
    for index, segment in enumerate(ordered):
        if segment.size <= max(2 * total, _SMALL):
            chosen = index + 1
        total += segment.size
    return ordered[:chosen] if chosen >= _MERGE_AT else []
