"""Reading every file of an output folder, to find those that are not as they were written."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mtls_spark.errors import Damaged
from mtls_spark.pipeline.opening import existing_folder
from mtls_spark.store.folder import IRREPLACEABLE, SEALED_AREAS, SPARES, Commit, Folder, Segment
from mtls_spark.store.integrity import find_damage, find_lost_commits, find_lost_corrections
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.tables import OF_RUN


@dataclass
class Inspection:
    """What is wrong with a folder, by what it takes to mend it."""

    folder: Folder
    commits: list[Commit]  # those that can be read
    bookkeeping: list[Damaged]  # the marker, commit records, takedowns, edits and their spares
    corrections: list[Damaged] = field(default_factory=list)  # takedowns and edits that are gone with their spares
    records: list[Damaged] = field(default_factory=list)
    caches: list[Damaged] = field(default_factory=list)
    runs: dict[int, list[Damaged]] = field(default_factory=dict)  # by the run's number
    scores: list[Damaged] = field(default_factory=list)
    size: int = 0  # bytes that were compared with a checksum
    unlisted: int = 0  # folders of format 1, which has only the checksums of Parquet's pages

    @property
    def damage(self) -> list[Damaged]:
        tables = (one for found in self.runs.values() for one in found)
        found = [*self.bookkeeping, *self.corrections, *self.records, *self.caches, *tables, *self.scores]
        return list({one.path: one for one in found}.values())


def inspect_folder(output: str) -> Inspection:
    """Verify all that the kept runs name, and change nothing."""
    try:
        folder, marker = existing_folder(output), []
    except Damaged as damage:
        folder, marker = Folder.at(str(output)), [damage]
    while True:
        numbers = folder.numbers()
        found = _inspect(Inspection(folder, _readable_commits(folder), [*marker, *_bookkeeping_damage(folder)]))
        if not found.damage or folder.numbers() == numbers:  # or else a run has swept what was being read
            return found


def sound_record(folder: Folder, path: str) -> dict[str, Any] | None:
    """Read a sealed file, or return None if it is lost or damaged. A spare is never without a checksum."""
    with contextlib.suppress(FileNotFoundError, Damaged):
        record = folder.read_sealed(path)
        if not path.startswith(SPARES) or "checksum" in folder.read_json(path):
            return record
    return None


def _readable_commits(folder: Folder) -> list[Commit]:
    commits = []
    for number in folder.numbers():
        with contextlib.suppress(FileNotFoundError, Damaged):
            commits.append(folder.commit(number))
    return commits


def _bookkeeping_damage(folder: Folder) -> Iterator[Damaged]:
    yield from find_lost_commits(folder)
    for number in folder.numbers():
        try:
            folder.commit(number)
        except Damaged as damage:
            yield damage
    for area in SEALED_AREAS:
        spares, originals = (folder.sealed_names(place) for place in (f"{SPARES}/{area}", area))
        for name in sorted({*spares, *originals}):
            path = f"{area}/{name}"
            original, spare = sound_record(folder, path), sound_record(folder, f"{SPARES}/{path}")
            if name in spares and spare is None:
                yield Damaged(folder.root, f"{SPARES}/{path}", "has changed since it was written")
            if name in originals and (original is None or spare not in (None, original)):
                yield Damaged(folder.root, path, "has changed since it was written")
            elif name not in originals and area != "commits":  # retention removes those
                yield Damaged(folder.root, path, "is missing")


def _inspect(found: Inspection) -> Inspection:
    folder = found.folder
    seen: dict[str, list[Damaged]] = {}

    def damage_of(segment: Segment) -> list[Damaged]:
        if segment.path not in seen:
            seen[segment.path] = find_damage(folder, segment)
            found.size += sum(file.size for file in segment.files)
            found.unlisted += not segment.files
        return seen[segment.path]

    for segment in found.commits[-1].segments if found.commits else ():
        (found.records if segment.kind in IRREPLACEABLE else found.caches).extend(damage_of(segment))
    found.corrections = find_lost_corrections(folder, found.commits[-1]) if found.commits else []
    for commit in found.commits:
        run = PublishedRun(folder, commit)
        segments = [segment for table in (*OF_RUN, "texts") for segment in run.segments(table)]
        if damage := [one for segment in segments for one in damage_of(segment)]:
            found.runs[commit.number] = damage
    if folder.parts("evaluation"):
        found.scores = find_damage(folder, Segment("evaluation", "", "evaluation"))
    return found
