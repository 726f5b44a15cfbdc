"""A run's files, from the first write to the commit.

There are no locks. A transaction is named after the number that it wants, and writes only under that name. The one
whose commit record gets that number wins, so a dead one blocks nobody.
"""

import contextlib
import secrets
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import count
from typing import Any, Self

import pyarrow as pa

from mtls_spark.errors import Damaged, MtlsError, explain_full_disk
from mtls_spark.store.folder import IRREPLACEABLE, Commit, Folder, Segment, commit_path, table_path
from mtls_spark.store.integrity import find_damage, measure, verify, written_by
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.tables import TEXTS
from mtls_spark.store.upkeep import since_last_night, sweep

_ANCESTORS = 20


class LostRace(MtlsError):
    """Another run has published the number that this one wanted."""


class Transaction:
    """Builds on the commit `base`. It alone knows which segments and tables the next commit will list.

    Its journal names finished work for a retry to adopt. `input_digest` tells a retry with the very same input.
    """

    def __init__(self, folder: Folder, base: Commit | None, input_digest: str = "") -> None:
        self.folder = folder
        self.base = base
        self.before = PublishedRun(folder, base) if base else None
        self.number = base.number + 1 if base else 1
        self.run_id = f"{self.number:06d}-{secrets.token_hex(4)}"
        self.work = f"work/{self.run_id}"
        self.damaged_caches: list[Damaged] = []  # what was found, and left out
        self._input_digest = input_digest
        self._segments = {segment.path: segment for segment in base.segments} if base else {}
        self._tables: dict[str, Segment] = {}
        self._verified: set[str] = set()
        self._written = 0
        self._proposed = False  # from then on, another run may finish its commit
        self._notes = count()

    def __enter__(self) -> Self:
        """Refuse to build on records that are missing or cut. Their content is verified when they are read."""
        try:
            self.note("input", self._input_digest)
            for segment in list(self._segments.values()):
                if segment.kind in IRREPLACEABLE:
                    verify(self.folder, segment, read=False)
                else:
                    self.keep_if_intact(segment, read=False)
        except Exception as error:
            self.__exit__(None, error, None)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Clean up after a failure. The winner of a race deletes the loser's files, so any error may mean a loss."""
        if not isinstance(error, Exception):
            return
        full_disk = explain_full_disk(error, self.folder.root)  # while the disk is still full
        newest = None
        with contextlib.suppress(OSError, MtlsError):
            newest = self.folder.newest()
            if newest is not None and newest.number >= self.number:
                sweep(self.folder)
            undecided = self._proposed and (newest is None or newest.number < self.number)
            if not undecided and self.run_id not in (commit.run_id for commit in self.folder.commits()):
                self.folder.delete(f"runs/{self.run_id}")
                self.folder.delete(f"{self.work}/frames")
        beaten = newest and newest.number >= self.number and newest.run_id != self.run_id
        if newest and beaten and not isinstance(error, LostRace):
            raise self._lost(newest) from error
        if full_disk:
            raise MtlsError(full_disk) from error

    def segments(self, kind: str) -> list[Segment]:
        return [segment for segment in self._segments.values() if segment.kind == kind]

    def kinds(self) -> set[str]:
        return {segment.kind for segment in self._segments.values()}

    def add(self, *segments: Segment) -> None:
        self._segments |= {segment.path: segment for segment in segments}

    def remove(self, segments: Iterable[Segment]) -> None:
        """Leave segments out of the commit. Their files stay until it is made."""
        for segment in segments:
            del self._segments[segment.path]

    def readable(self, segments: Iterable[Segment]) -> list[str]:
        """Verify segments, each once in a run, and return their folders."""
        segments = list(segments)
        for segment in segments:
            if segment.path not in self._verified:
                verify(self.folder, segment)
                self._mark_verified(segment)
        return [self.folder.path(segment.path) for segment in segments]

    def is_intact(self, segment: Segment) -> bool:
        with contextlib.suppress(Damaged):
            return bool(self.readable([segment]))
        return False

    def keep_if_intact(self, segment: Segment, *, read: bool = True) -> None:
        """Leave out a cache's segment if it is damaged, so that its rows are computed again."""
        if segment.path in self._verified:
            return
        if damage := find_damage(self.folder, segment, read=read):
            self.damaged_caches += damage
            self.remove([segment])
        elif read:
            self._mark_verified(segment)

    def _mark_verified(self, segment: Segment) -> None:
        self._verified.add(segment.path)
        if not segment.files and segment.path in self._segments:  # one of format 1 has checksums from now on
            self.add(measure(self.folder, segment))

    def write_segment(self, kind: str, version: str, content: pa.Table | Callable[[str], None]) -> Segment:
        """Write a segment, without adding it. `content` is its rows, or writes them into a given folder."""
        self._check_ahead()
        name = f"{self.run_id}-{self._written}"
        self._written += 1
        return self._write(
            Segment(kind, version, f"texts/{name}" if kind == "texts" else f"store/{name}-{kind}"), content
        )

    def write_table(self, name: str, content: pa.Table | Callable[[str], None]) -> None:
        """Write one of the run's own tables. Several threads may each write one."""
        self._tables[name] = self._write(Segment(name, "", table_path(self.run_id, name)), content)

    def copy_table(self, name: str, source: PublishedRun) -> None:
        self.write_table(name, partial(self._copy, table_path(source.run_id, name)))

    def table_folder(self, name: str) -> str:
        return self.folder.path(self._tables[name].path)

    def _copy(self, source: str, target: str) -> None:
        for part in self.folder.parts(source):
            self.folder.files.copy(part.path, f"{target}/{part.name}")

    def _write(self, segment: Segment, content: pa.Table | Callable[[str], None]) -> Segment:
        path = self.folder.path(segment.path)
        if isinstance(content, pa.Table):
            self.folder.write_table(segment.path, content)
        else:
            content(path)
        self.folder.files.flush(path)
        segment = measure(self.folder, segment)
        if not segment.files:
            raise MtlsError(
                f"Spark wrote {path}, but the driver sees no file there."
                " The output folder must be on a file system that the driver and all executors share."
            )
        self._verified.add(segment.path)
        return segment

    def note(self, name: str, value: object) -> None:
        """Add to the journal. Each note is a new file, since an object store cannot rename onto an old one."""
        self.folder.write_sealed(f"{self.work}/note-{next(self._notes):06d}.json", {name: value})

    def noted_by_others(self, name: str, *, same_input: bool) -> list[Any]:
        """Return what other tries last noted under a name. But for edits, all build on the same commit."""
        journals = (one for one in self._other_journals if not same_input or one.get("input") == self._input_digest)
        return [journal[name] for journal in journals if name in journal]

    @cached_property
    def _other_journals(self) -> list[dict[str, Any]]:
        journals, first = [], self.number
        if self.base and self.base.only_edits:
            first = since_last_night(self.folder.commits())[0].number + 1
        for other in self.folder.names("work"):
            if (run := written_by(other)) and first <= run[0] <= self.number and other != self.run_id:
                journal: dict[str, Any] = {}
                with contextlib.suppress(FileNotFoundError, Damaged):
                    for name in _notes(self.folder, other):
                        journal |= self.folder.read_sealed(f"work/{other}/{name}")
                journals.append(journal)
        return journals

    def abandon(self) -> None:
        """End with nothing to publish. Segments stay for the next sweep, with the journal that shows whose they are."""
        self.folder.delete(f"runs/{self.run_id}")
        if not self._written:
            self.folder.delete(self.work)

    def commit(self, **fields: Any) -> PublishedRun:
        """Publish the run. `fields` are those of `Commit` that do not follow from the files."""
        if not self.segments("texts"):  # an empty table is still a readable one
            self.add(self.write_segment("texts", "", TEXTS.empty_table()))
        commit = Commit(
            number=self.number,
            run_id=self.run_id,
            texts=[segment.path for segment in self.segments("texts")],
            segments=list(self._segments.values()),
            tables=[self._tables[name] for name in sorted(self._tables)],
            folder_id=(self.base and self.base.folder_id) or secrets.token_hex(10),
            corrections=sorted({*self.folder.corrections(), *(self.base.corrections if self.base else ())}),
            ancestors=[self.base.run_id, *self.base.ancestors][:_ANCESTORS] if self.base else [],
            **fields,
        )
        self._check_ahead()
        created, self._proposed = False, True
        with contextlib.suppress(FileExistsError):
            self.folder.add_commit(commit)
            created = True
        # Read back: while this process slept, its number may have been taken and then freed again by retention.
        newest = self.folder.newest()
        assert newest is not None
        if self.run_id not in (newest.run_id, *newest.ancestors):
            if created and newest.number > self.number:
                self.folder.delete(commit_path(self.number))
            raise self._lost(newest)
        return PublishedRun(self.folder, commit)

    def _check_ahead(self) -> None:
        """Give up if the number is taken."""
        if max(self.folder.numbers(), default=0) >= self.number and (newest := self.folder.newest()):
            raise self._lost(newest)

    def _lost(self, winner: Commit) -> LostRace:
        return LostRace(
            f"Another run ({winner.run_id}) published to {self.folder.root} first, so this one lost and published"
            " nothing. Run it again to add its input."
        )


def was_interrupted(run: PublishedRun) -> bool:
    """Say whether a published run stopped before `mark_finished`."""
    return bool(_notes(run.folder, run.run_id))


def mark_finished(run: PublishedRun) -> None:
    """Say that a run has ended well. Until then a retry finishes it, and does not hide its changes behind another."""
    run.folder.delete(f"work/{run.run_id}")


def _notes(folder: Folder, run_id: str) -> list[str]:
    return [name for name in folder.names(f"work/{run_id}") if name.endswith(".json")]
