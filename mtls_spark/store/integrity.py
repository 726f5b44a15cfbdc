"""Telling whether a folder's files are those that were written, and whether a commit record has been lost."""

import contextlib
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import BinaryIO

from mtls_spark.errors import Damaged
from mtls_spark.store.folder import SPARES, Commit, Folder, Segment, StoredFile, commit_path, table_path

RUN_AREAS = ("runs", "texts", "store", "work")  # where a run writes, under names that start with its id
_RUN_NAME = re.compile(r"((\d{6,})-[0-9a-z]+)(-\d+(-[\w-]+)?)?")
_CHUNK = 1 << 22  # bytes
_WORTH_TASKS = 64 << 20  # bytes of a segment: the driver reads less before a task has started


def measure(folder: Folder, segment: Segment) -> Segment:
    """Return a segment with the sizes and checksums that its files have now."""
    found = _measured(folder, segment.path, {part.name: part.size for part in folder.parts(segment.path)})
    return replace(segment, size=sum(file.size for file in found.values()), files=tuple(found.values()))


def find_damage(folder: Folder, segment: Segment, *, read: bool = True) -> list[Damaged]:
    """Compare a segment's files with its list of them. Unless they are `read`, only names and sizes are compared."""
    if not segment.files:
        return _format_1_damage(folder, segment, read)
    measured = _measured(folder, segment.path, {file.name: file.size for file in segment.files if read})
    present = {entry.name: entry.size for entry in folder.files.children(folder.path(segment.path))}
    problems = {name: "does not belong there" for name in present if not name.startswith(("_", "."))}
    for file in segment.files:
        problems.pop(file.name, None)
        now = measured.get(file.name)
        if now is None:
            revised = any(name.startswith(_revision_prefix(file.name)) for name in present)
        else:
            revised = _revision_name(now) in present
        if file.name not in present or (read and now is None):
            problems[file.name] = "is missing"
        elif not revised and present[file.name] != file.size:
            problems[file.name] = f"has {present[file.name]:,} bytes, and was written with {file.size:,}"
        elif not revised and now not in (None, file):
            problems[file.name] = "has changed since it was written: its checksum differs"
    return [Damaged(folder.root, f"{segment.path}/{name}", problem) for name, problem in problems.items()]


def verify(folder: Folder, segment: Segment, *, read: bool = True) -> None:
    if damage := find_damage(folder, segment, read=read):
        raise damage[0]


@contextlib.contextmanager
def revising(folder: Folder, place: str, name: str) -> Iterator[BinaryIO]:
    """Replace a published file. A commit record never changes, so an empty file beside it names the new checksum.

    That one is written first: after a crash, the old content and the new are both known.
    """
    with tempfile.TemporaryFile() as scratch:
        yield scratch
        scratch.seek(0)
        marker = folder.path(f"{place}/{_revision_name(checksum(name, scratch))}")
        with contextlib.suppress(FileExistsError), folder.files.writing(marker, exclusive=True):
            pass
        scratch.seek(0)
        with folder.files.writing(folder.path(f"{place}/{name}")) as stream:
            shutil.copyfileobj(scratch, stream)


def written_by(name: str) -> tuple[int, str] | None:
    """Return the number and the id of the run that wrote something in one of `RUN_AREAS`, if any did."""
    match = _RUN_NAME.fullmatch(name)
    return (int(match[2]), match[1]) if match else None


def find_lost_commits(folder: Folder) -> list[Damaged]:
    """Look for signs of a published run without a commit record. A run that overlooked one would sweep its records."""
    while True:
        numbers = folder.numbers()
        oldest = numbers[0] if numbers else 0
        lost = {number for number in folder.numbers(f"{SPARES}/commits") if number >= oldest} - set(numbers)
        if not lost and (last := last_published(folder, numbers[-1] if numbers else 0)):
            lost = {last}
        if not lost or folder.numbers() == numbers:  # or else another run has published meanwhile
            return [Damaged(folder.root, commit_path(number), "is missing") for number in sorted(lost)]


def find_lost_corrections(folder: Folder, commit: Commit) -> list[Damaged]:
    """Look for takedowns and edits that a run knew, and that are gone."""
    return [
        Damaged(folder.root, path, "is missing") for path in sorted({*commit.corrections} - {*folder.corrections()})
    ]


def without_corrections(commit: Commit, lost: Iterable[Damaged]) -> Commit:
    """Return a commit to build on that has given these up."""
    return replace(commit, corrections=sorted({*commit.corrections} - {one.path for one in lost}))


def last_published(folder: Folder, newest: int) -> int | None:
    """Return the number above `newest` that, by the files alone, was the last to be published.

    A run that fails leaves its work folder, so files without one are those of a run that ended well. And a run that
    only began shows that the number before its own was taken.
    """
    runs = {run for area in RUN_AREAS for name in folder.names(area) if (run := written_by(name)) and run[0] > newest}
    published = {number - 1 for number, _ in runs}
    for number, run_id in runs:
        # The user may have cleared `work`, so where there is a commit to go by, the run must have its last table too.
        finished = folder.exists(table_path(run_id, "run")) or (not newest and _has_segments(folder, run_id))
        if finished and not folder.exists(f"work/{run_id}"):
            published.add(number)
    return max(published) if published and max(published) > newest else None


def _has_segments(folder: Folder, run_id: str) -> bool:
    return any(name.startswith(f"{run_id}-") for name in folder.names("store"))


def _format_1_damage(folder: Folder, segment: Segment, read: bool) -> list[Damaged]:
    """Format 1 lists no files. There is a segment's total size to go by, and the checksums of Parquet's pages."""
    parts = folder.parts(segment.path)
    size = sum(part.size for part in parts)
    if not parts:
        return [Damaged(folder.root, segment.path, "is missing, or holds no Parquet file")]
    if segment.size and size != segment.size and segment.kind != "texts":  # `forget` may have edited those
        return [Damaged(folder.root, segment.path, f"holds {size:,} bytes, and was written with {segment.size:,}")]
    damage = []
    for part in parts if read else ():
        try:
            for _ in folder.batches(part.path):
                pass
        except Damaged as found:
            damage.append(found)
    return damage


def _measured(folder: Folder, place: str, sizes: Mapping[str, int]) -> dict[str, StoredFile]:
    """Take the checksums of those of these files that are there."""
    if folder.in_tasks and sum(sizes.values()) >= _WORTH_TASKS:
        return {file.name: file for file in folder.in_tasks([p.path for p in folder.parts(place) if p.name in sizes])}

    def one(name: str) -> StoredFile | None:
        with contextlib.suppress(FileNotFoundError), folder.files.open(folder.path(f"{place}/{name}")) as stream:
            return checksum(name, stream)
        return None

    with ThreadPoolExecutor(4) as pool:
        return {file.name: file for file in (pool.map if len(sizes) > 1 else map)(one, sizes) if file}


def checksum(name: str, stream: BinaryIO) -> StoredFile:
    size = crc = 0
    while chunk := stream.read(_CHUNK):
        size, crc = size + len(chunk), zlib.crc32(chunk, crc)
    return StoredFile(name, size, f"{crc:08x}")


def _revision_prefix(name: str) -> str:
    return f"_{name}.revised-"


def _revision_name(file: StoredFile) -> str:
    return f"{_revision_prefix(file.name)}{file.size}-{file.crc32}"
