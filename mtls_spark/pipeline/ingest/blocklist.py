"""Recognizing a record that has been taken down, from digests alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from mtls_spark.method.identity import IDENTIFYING, article_identity, record_identity
from mtls_spark.store.corrections.takedowns import Takedown
from mtls_spark.store.scrub import blanked
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.copies import are_copies, band_keys, canonical_url, signature
from mtls_spark.text.digest import digest

Row = Mapping[str, Any]


def url_key(url: str) -> str:
    return digest("url", canonical_url(url))


def id_key(value: str) -> str:
    return digest("id", value)


def source_key(source: str) -> str:
    """A source is a publisher's name, or a site."""
    name = source.strip().casefold()
    return digest("source", _host(name) if "://" in name else name.removeprefix("www.").rstrip("/"))


def identity_keys(row: Row) -> list[str]:
    """Return the keys of this very record, and of its other versions."""
    return [record_identity(row), article_identity(row)]


def text_signature(row: Row) -> bytes | None:
    text = clean_text(row["text"] or "")
    return signature(text) if text else None


def _host(url: str) -> str:
    return canonical_url(url).partition("/")[0].partition("?")[0].partition(":")[0]


class Blocklist:
    """The takedowns in the form that executors check records against."""

    def __init__(self, takedowns: Iterable[Takedown]) -> None:
        self._keys: set[str] = set()
        self._by_band: dict[int, list[bytes]] = defaultdict(list)
        for takedown in takedowns:
            self._keys.update(takedown.keys)
            for sketch in map(bytes.fromhex, takedown.signatures):
                for band in band_keys(sketch):
                    self._by_band[band].append(sketch)

    def names(self, row: Row) -> bool:
        """Say whether a takedown names this record, its address, its source, or a site that it lies on."""
        labels = _host(row["url"]).split(".") if row["url"] else []
        sources = [row["source"], *(".".join(labels[start:]) for start in range(len(labels) - 1))]
        keys = [*identity_keys(row), url_key(row["url"] or ""), *(source_key(name) for name in sources if name)]
        return not self._keys.isdisjoint(keys)

    def covers(self, row: Row) -> bool:
        """Say whether a takedown names this record, or one of which it is a copy."""
        if self.names(row):
            return True
        sketch = text_signature(row) if self._by_band else None
        if sketch is None:
            return False
        likely = {other for band in band_keys(sketch) for other in self._by_band.get(band, ())}
        return any(are_copies(sketch, other) for other in likely)

    def mask(self, records: pa.Table) -> pa.Array:
        rows = records.select([*IDENTIFYING, "text"]).to_pylist()
        return pa.array(map(self.covers, rows), pa.bool_(), size=len(rows))

    def blank(self, records: pa.Table) -> pa.Table:
        return blanked(records, self.mask(records)) if self._keys else records
