"""One try at publishing the next run.

There are no locks. An attempt is named after the number that it wants, and writes only under that name. The first
to create the commit record of that number wins, so a dead attempt blocks nobody.
"""

import contextlib
import secrets
from collections.abc import Iterator
from itertools import count
from typing import Any

from mtls_spark.errors import MtlsError
from mtls_spark.store.folder import Commit, Folder, Segment, commit_path
from mtls_spark.store.upkeep import sweep

_ANCESTORS = 20


class LostRace(MtlsError):
    """Another run has published the number that this one wanted."""


class Attempt:
    """Writes a run's files, and keeps a journal of finished work for a retry to adopt."""

    def __init__(self, folder: Folder, base: Commit | None) -> None:
        self.folder = folder
        self.base = base
        self.number = base.number + 1 if base else 1
        self.run_id = f"{self.number:06d}-{secrets.token_hex(4)}"
        self.ancestors = [base.run_id, *base.ancestors][:_ANCESTORS] if base else []
        self.work = f"work/{self.run_id}"
        self._journal: dict[str, Any] = {}
        self._serial = count()

    def new_path(self, kind: str) -> str:
        """Name the folder of a new segment."""
        name = f"{self.run_id}-{next(self._serial)}"
        return f"texts/{name}" if kind == "texts" else f"store/{name}-{kind}"

    def seal(self, kind: str, version: str, path: str) -> Segment:
        """Describe a segment that has been written."""
        return Segment(kind, version, path, self.settle(path))

    def settle(self, path: str) -> int:
        """Make a table durable, and return its size."""
        self.folder.files.flush(self.folder.path(path))
        parts = self.folder.parts(path)
        if not parts:
            raise MtlsError(
                f"Spark wrote {self.folder.path(path)}, but the driver sees no file there."
                " The output folder must be on a file system that the driver and all executors share."
            )
        return sum(part.size for part in parts)

    def note(self, name: str, value: object) -> None:
        """Add to the journal. While a published run has one, its clean-up is not finished."""
        self._journal[name] = value
        self.folder.write_json(journal_path(self.run_id), self._journal)

    def other_journals(self) -> list[dict[str, Any]]:
        """Read the journals of the other attempts at this number. All of them build on the same commit."""
        journals = []
        for name in self.folder.names("work"):
            if name.startswith(f"{self.number:06d}-") and name != self.run_id:
                with contextlib.suppress(FileNotFoundError, ValueError):
                    journals.append(self.folder.read_json(journal_path(name)))
        return journals

    def abandon(self) -> None:
        """Give up the journal of an attempt that has turned out to have nothing to publish."""
        self.folder.delete(self.work)

    def check_ahead(self) -> None:
        """Give up if the number is taken."""
        newest = self.folder.newest()
        if newest is not None and newest.number >= self.number:
            raise self._lost(newest)

    def publish(self, commit: Commit) -> None:
        self.check_ahead()
        created = False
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

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Clean up after a failure. The winner of a race deletes the loser's files, so any error may mean a loss."""
        try:
            yield
        except Exception as error:
            newest = None
            with contextlib.suppress(OSError, MtlsError):
                newest = self.folder.newest()
                self._clean_up(newest)
            beaten = newest and newest.number >= self.number and newest.run_id != self.run_id
            if newest and beaten and not isinstance(error, LostRace):
                raise self._lost(newest) from error
            raise

    def _clean_up(self, newest: Commit | None) -> None:
        if newest is not None and newest.number >= self.number:
            sweep(self.folder)
            return
        self.folder.delete(f"runs/{self.run_id}")
        self.folder.delete(f"{self.work}/frames")

    def _lost(self, winner: Commit) -> LostRace:
        return LostRace(
            f"Another run ({winner.run_id}) published to {self.folder.root} first, so this one lost and published"
            " nothing. Run it again to add its input."
        )


def journal_path(run_id: str) -> str:
    return f"work/{run_id}/journal.json"
