"""What the steps need from the output folder."""

from collections.abc import Callable, Collection
from typing import Protocol

import pyarrow as pa

from mtls_spark.engine.seam import Frame


class Cache(Protocol):
    """Results that outlive a run. Every row has a `key`, which is a digest of what the row was computed from.

    `version` is a digest of the code and settings behind a cache; rows of another version are never returned.
    A cache that holds any of an article's words has an `article_id` column too.
    """

    def pieces(self, name: str, version: str, schema: pa.Schema) -> list[str]:
        """Name what each `add` has stored, oldest first. Between two runs, pieces may be merged or lost."""

    def read(self, name: str, version: str, schema: pa.Schema, pieces: Collection[str] | None = None) -> Frame:
        """Return the rows of some pieces, or else all that has been added so far."""

    def add(self, name: str, version: str, frame: Frame) -> None:
        """Compute and store rows under keys that the cache does not hold yet. A retry finds them."""

    def mark_live(self, name: str, keys: Callable[[], Frame]) -> None:
        """Say how to list, in a column `key`, all the rows that this run stands on. The others may be dropped."""

    def recall(self, name: str, version: str, schema: pa.Schema) -> pa.Table:
        """Return the memo that an earlier run left under this name, or no rows."""

    def remember(self, name: str, version: str, rows: pa.Table) -> None:
        """Leave a memo: a table that is small enough for the driver, and replaces the one before."""
