"""Parsing files into rows of the record store."""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import Record, read_records
from mtls_spark.formats.record import DATED_BY_PAGE
from mtls_spark.pipeline.ingest.blocklist import Blocklist
from mtls_spark.store.tables import STORED_RECORDS
from mtls_spark.text.addresses import without_secrets
from mtls_spark.text.digest import digest

WHOLE_FILE = "file"  # the position of a fault that is no one record's
AMBIGUOUS_DATE = "ambiguous date:"  # starts the reason of a record that only lacks input.date_order
_CONTENT = ("input_id", "url", "source", "title", "published", "fetched", "text", "status", "reason")
_BATCH_ROWS, _BATCH_CHARS = 1000, 1 << 22
_HEAD = 4096  # bytes that tell a file that has grown from another that has taken its name

Row = dict[str, Any]


@dataclass(frozen=True)
class Intake:
    """What tonight's records are read with and stamped with."""

    config: InputConfig
    parsed_with: str
    run_number: int
    blocklist: Blocklist
    stamps: Mapping[str, str] = field(default_factory=dict)  # of the files, by the digest of the path

    def tables(self, rows: Iterable[Row]) -> Iterator[pa.Table]:
        """Gather rows in bounded batches."""
        batch: list[Row] = []
        chars = 0
        for row in rows:
            batch.append(row | {"parsed_with": self.parsed_with, "run_number": self.run_number})
            chars += len(row["text"] or "")
            if len(batch) >= _BATCH_ROWS or chars >= _BATCH_CHARS:
                yield self.admit(pa.Table.from_pylist(batch, STORED_RECORDS))
                batch, chars = [], 0
        if batch:
            yield self.admit(pa.Table.from_pylist(batch, STORED_RECORDS))

    def admit(self, records: pa.Table) -> pa.Table:
        """Blank what has been taken down, and clear addresses of secrets, before either is ever stored."""
        return without_logins(self.blocklist.blank(records))


def without_logins(records: pa.Table) -> pa.Table:
    """An id is often an address too."""
    for name in ("url", "input_id"):
        public = [value and without_secrets(value) for value in records[name].to_pylist()]
        records = records.set_column(records.column_names.index(name), name, pa.array(public, pa.string()))
    return records


def as_row(record: Record, file: str | None = None, origin: str | None = None) -> Row:
    """A record's id depends on its content alone. Only the fault of a whole file has no content but the file."""
    row = {name: getattr(record, name) for name in _CONTENT}
    # Which of a page's statements dated it is a note, and no content.
    content = row | {"reason": None} if (record.reason or "").startswith(DATED_BY_PAGE) else row
    parts = [*content.values(), file] if record.position == WHOLE_FILE and not record.text else content.values()
    return row | {"article_id": digest(*parts), "file": file, "position": record.position, "origin": origin}


def open_local(path: str) -> BinaryIO:
    return open(path, "rb")


def parse_shares(
    intake: Intake, tasks: pa.Table, open_file: Callable[[str], BinaryIO] | None = None
) -> Iterator[pa.Table]:
    """Read the shares of files that each row lists, as JSON, in its column `shares`. By default they are local."""
    shares = (share for task in tasks["shares"].to_pylist() for share in json.loads(task))
    return intake.tables(
        row
        for path, shown, part, deleted in shares
        for row in _read(intake, partial(open_file or open_local, path), path, shown, tuple(part), deleted)
    )


def parse_contents(intake: Intake, files: pa.Table) -> Iterator[pa.Table]:
    """Read files that Hadoop has fetched whole, into the column `content`."""
    return intake.tables(
        row
        for path, content in zip(files["path"].to_pylist(), files["content"], strict=True)
        for row in _read(intake, partial(io.BytesIO, content.as_py()), path, path, (0, 1))
    )


def _read(
    intake: Intake,
    open_file: Callable[[], BinaryIO],
    path: str,
    shown: str,
    part: tuple[int, int],
    deleted: Sequence[int] = (),
) -> Iterator[Row]:
    gone = {f"row {number}" for number in deleted}
    try:
        with open_file() as stream:
            origin = digest(path, hashlib.sha256(stream.read(_HEAD)).hexdigest()) + intake.stamps.get(digest(path), "")
        for record in read_records(open_file, path, intake.config, part):
            if record.position not in gone:
                yield as_row(record, shown, origin)
    except OSError as error:
        # This row has no origin, which is what has the file tried again the next night.
        reason = f"unreadable file: {error.strerror or type(error).__name__}"
        yield as_row(Record(status="rejected", reason=reason, position=WHOLE_FILE), shown)
