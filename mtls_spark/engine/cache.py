"""What the steps need from the output folder."""

from typing import Protocol

import pyarrow as pa

from mtls_spark.engine.seam import Frame


class Cache(Protocol):
    """Results that outlive a run. Every row has a `key`, which is a digest of what the row was computed from.

    `version` is a digest of the code and settings behind a cache; rows of another version are never returned.
    A cache that holds any of an article's words has an `article_id` column too.
    """

    def read(self, name: str, version: str, schema: pa.Schema) -> Frame:
        """Return all that has been added so far."""

    def add(self, name: str, version: str, frame: Frame) -> None:
        """Compute and store rows under keys that the cache does not hold yet. A retry finds them."""

    def mark_live(self, name: str, keys: Frame) -> None:
        """Name, in a column `key`, all the rows that this run uses. The others may be dropped."""
