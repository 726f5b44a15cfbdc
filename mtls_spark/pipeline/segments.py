"""The records and caches of the output folder, as an attempt reads and extends them."""

from dataclasses import asdict

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.store.attempt import Attempt
from mtls_spark.store.folder import Segment
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.store.upkeep import worth_merging

_FILE_BYTES = 128 << 20
_NOT_CACHES = ("records", "retired", "files")


class Segments:
    """The segments that the next commit will list. It is the `engine.Cache` of a run."""

    def __init__(self, engine: Engine, attempt: Attempt, delivery: str) -> None:
        """`delivery` is a digest of tonight's input and the takedowns."""
        self.engine = engine
        self.attempt = attempt
        self.listed = list(attempt.base.segments) if attempt.base else []
        self._delivery = delivery
        self._others = attempt.other_journals()
        self._caches: dict[str, tuple[str, pa.Schema]] = {}
        self._live: dict[str, Frame] = {}
        attempt.note("delivery", delivery)

    def of(self, kind: str) -> list[Segment]:
        return [segment for segment in self.listed if segment.kind == kind]

    def frame(self, segments: list[Segment], schema: pa.Schema) -> Frame:
        return self.engine.read([self.attempt.folder.path(segment.path) for segment in segments], schema)

    def records(self, kind: str = "records") -> Frame:
        return self.frame(self.of(kind), STORED_RECORDS)

    def write(self, kind: str, frame: Frame, version: str = "", files: int | None = None) -> Segment:
        """Write a segment, without listing it."""
        self.attempt.check_ahead()
        path = self.attempt.new_path(kind)
        self.engine.write(frame, self.attempt.folder.path(path), files)
        return self.attempt.seal(kind, version, path)

    def replace(self, old: list[Segment], frame: Frame) -> None:
        """Put a frame in the place of some segments of one kind."""
        files = 1 + sum(segment.size for segment in old) // _FILE_BYTES
        merged = self.write(old[0].kind, frame, old[0].version, files)
        self.listed = [*(segment for segment in self.listed if segment not in old), merged]

    def finished_before(self, name: str) -> dict | None:
        """Return what an earlier attempt with the very same input noted under this name."""
        return next((one[name] for one in self._others if one.get("delivery") == self._delivery and name in one), None)

    def read(self, name: str, version: str, schema: pa.Schema) -> Frame:
        if self._caches.get(name, ("",))[0] != version or name not in self._caches:
            self._open(name, version, "article_id" in schema.names)
        self._caches[name] = (version, schema)
        return self.frame(self.of(name), schema)

    def add(self, name: str, version: str, frame: Frame) -> None:
        self.listed = [segment for segment in self.listed if segment.kind != name or segment.version == version]
        self.listed.append(self.write(name, frame, version))
        self._note(name, version)

    def mark_live(self, name: str, keys: Frame) -> None:
        self._live[name] = keys

    def _open(self, name: str, version: str, has_text: bool) -> None:
        """Drop a cache's other versions, and adopt the work of one earlier attempt: two could hold a key twice.

        Text is adopted only from the same input, or the folder would hold words of a record that it does not know.
        """
        offers = [[segment for segment in self.of(name) if segment.version == version]]
        for journal in self._others:
            if not has_text or journal.get("delivery") == self._delivery:
                offers.append([Segment(**segment) for segment in journal.get(f"{name}:{version}", ())])
        best = max(offers, key=lambda segments: sum(segment.size for segment in segments))
        self.listed = [*(segment for segment in self.listed if segment.kind != name), *best]
        if best is not offers[0]:
            self._note(name, version)

    def _note(self, name: str, version: str) -> None:
        self.attempt.note(f"{name}:{version}", [asdict(segment) for segment in self.of(name)])

    def compact(self) -> None:
        """Merge the small segments of each kind, and drop their dead rows on the way."""
        for kind in ("records", "retired"):
            if chosen := worth_merging(self.of(kind)):
                self.replace(chosen, self.frame(chosen, STORED_RECORDS))
        for name in self._caches:
            if chosen := worth_merging(self.of(name)):
                self.replace(chosen, self._live_rows(name, chosen))

    def purge(self) -> None:
        """Leave in the caches only what this run has used: even a vector says something of its sentence."""
        traceable = {name for name, (_, schema) in self._caches.items() if "article_id" in schema.names}
        kept = {*_NOT_CACHES, *traceable, *(self._live.keys() & self._caches.keys())}
        self.listed = [segment for segment in self.listed if segment.kind in kept]
        for name in self._caches:
            if not self.of(name):
                continue
            rows = self._live_rows(name, self.of(name))
            if name in traceable:
                query = """SELECT * FROM {rows} WHERE article_id IN
                    (SELECT article_id FROM {records} WHERE status IS DISTINCT FROM 'forgotten')"""
                rows = self.engine.sql(query, rows=rows, records=self.records())
            self.replace(self.of(name), rows)

    def _live_rows(self, name: str, segments: list[Segment]) -> Frame:
        rows = self.frame(segments, self._caches[name][1])
        if name not in self._live:
            return rows
        query = "SELECT * FROM {rows} WHERE key IN (SELECT key FROM {live})"
        return self.engine.sql(query, rows=rows, live=self._live[name])
