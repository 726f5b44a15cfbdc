"""A transaction's records and caches, as frames."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.store.folder import IRREPLACEABLE, MANIFEST_KIND, Segment
from mtls_spark.store.schemas import schema
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.store.transaction import Transaction
from mtls_spark.store.upkeep import worth_merging

_FILE_BYTES = 128 << 20
_KEYS = schema("key")


class Segments:
    """Reads and writes segments through an engine. It is the `engine.Cache` of a run."""

    def __init__(self, engine: Engine, transaction: Transaction) -> None:
        self.engine = engine
        self.transaction = transaction
        self._caches: dict[str, tuple[str, pa.Schema]] = {}
        self._live: dict[str, Callable[[], Frame]] = {}
        self._memos: set[str] = set()

    def frame(self, segments: list[Segment], schema: pa.Schema = STORED_RECORDS) -> Frame:
        return self.engine.read(self.transaction.readable(segments), schema)

    def records(self, kind: str = "records") -> Frame:
        return self.frame(self.transaction.segments(kind))

    def write(self, kind: str, frame: Frame, version: str = "", files: int | None = None) -> Segment:
        """Write a segment, without adding it."""
        return self.transaction.write_segment(kind, version, lambda folder: self.engine.write(frame, folder, files))

    def replace(self, old: list[Segment], frame: Frame) -> None:
        """Put a frame in the place of some segments of one kind."""
        merged = self.write(old[0].kind, frame, old[0].version, 1 + sum(one.size for one in old) // _FILE_BYTES)
        self.transaction.remove(old)
        self.transaction.add(merged)

    def pieces(self, name: str, version: str, schema: pa.Schema) -> list[str]:
        if name not in self._caches or self._caches[name][0] != version:
            self._open(name, version, has_words="article_id" in schema.names)
        self._caches[name] = (version, schema)
        return [segment.path for segment in self.transaction.segments(name)]

    def read(self, name: str, version: str, schema: pa.Schema, pieces: Collection[str] | None = None) -> Frame:
        stored = dict(zip(self.pieces(name, version, schema), self.transaction.segments(name), strict=True))
        return self.frame([stored[piece] for piece in sorted(stored if pieces is None else pieces)], schema)

    def add(self, name: str, version: str, frame: Frame) -> None:
        self._drop_other_versions(name, version)
        segment = self.write(name, frame, version)
        if self.engine.count(self.frame([segment], _KEYS)):
            self.transaction.add(segment)
            self._note(name, version)

    def mark_live(self, name: str, keys: Callable[[], Frame]) -> None:
        self._live[name] = keys

    def recall(self, name: str, version: str, schema: pa.Schema) -> pa.Table:
        self._memos.add(name)
        self._drop_other_versions(name, version)
        for segment in self.transaction.segments(name):
            self.transaction.keep_if_intact(segment)
        return self.transaction.folder.read_table([one.path for one in self.transaction.segments(name)], schema)

    def remember(self, name: str, version: str, rows: pa.Table) -> None:
        if not self.recall(name, version, rows.schema).equals(rows):
            self.transaction.remove(self.transaction.segments(name))
            self.transaction.add(self.transaction.write_segment(name, version, rows))

    def _open(self, name: str, version: str, has_words: bool) -> None:
        """Drop what is outdated or damaged, and adopt the work of one earlier try: two could hold a key twice.

        Words are adopted only from the same input, or the folder would hold some of a record that it does not know.
        """
        transaction = self.transaction
        self._drop_other_versions(name, version)
        own = transaction.segments(name)
        noted = transaction.noted_by_others(f"{name}:{version}", same_input=has_words)
        offers = [own, *([Segment.from_json(one) for one in offer] for offer in noted)]
        best = max(offers, key=lambda segments: sum(segment.size for segment in segments))
        transaction.remove(own)
        transaction.add(*best)
        for segment in best:
            transaction.keep_if_intact(segment)
        if best is not own:
            self._note(name, version)

    def _drop_other_versions(self, name: str, version: str) -> None:
        self.transaction.remove(one for one in self.transaction.segments(name) if one.version != version)

    def _note(self, name: str, version: str) -> None:
        self.transaction.note(f"{name}:{version}", [asdict(segment) for segment in self.transaction.segments(name)])

    def drop_unread_caches(self) -> None:
        for kind in self.transaction.kinds() - {*IRREPLACEABLE, MANIFEST_KIND, *self._caches, *self._memos}:
            self.transaction.remove(self.transaction.segments(kind))

    def compact(self) -> None:
        """Merge the small segments of each kind, and drop their dead rows on the way."""
        for kind in IRREPLACEABLE:
            if chosen := worth_merging(self.transaction.segments(kind)):
                self.replace(chosen, self.frame(chosen))
        chosen_of = {
            name: chosen for name in self._caches if (chosen := worth_merging(self.transaction.segments(name)))
        }
        for name, rows in self._live_rows(chosen_of).items():
            self.replace(chosen_of[name], rows)

    def purge(self, spare: tuple[str, ...] = ()) -> None:
        """Leave in the caches, but for those to `spare`, only what this run has used: even a vector tells something."""
        self._memos.clear()  # they may describe rows that are about to go
        self.drop_unread_caches()
        stored = {name: own for name in self._caches if name not in spare and (own := self.transaction.segments(name))}
        for name, rows in self._live_rows(stored).items():
            if name in self._live:
                self.replace(stored[name], rows)
            elif "article_id" in self._caches[name][1].names:
                query = """SELECT * FROM {rows} WHERE article_id IN
                    (SELECT article_id FROM {records} WHERE status IS DISTINCT FROM 'forgotten')"""
                self.replace(stored[name], self.engine.sql(query, rows=rows, records=self.records()))
            else:
                self.transaction.remove(stored[name])

    def _live_rows(self, caches: Mapping[str, list[Segment]]) -> dict[str, Frame]:
        """Spell the live rows of all these before any is replaced: one cache may list the live keys of another."""
        query = "SELECT * FROM {rows} WHERE key IN (SELECT key FROM {live})"
        frames = {name: self.frame(segments, self._caches[name][1]) for name, segments in caches.items()}
        return {
            name: self.engine.sql(query, rows=rows, live=self._live[name]()) if name in self._live else rows
            for name, rows in frames.items()
        }
