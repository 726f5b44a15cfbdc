"""Recognizing a record that has been taken down, from digests alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import pyarrow as pa

from mtls_spark.method.identity import IDENTIFYING, article_identity, is_copy, record_identity
from mtls_spark.store.corrections.takedowns import Takedown
from mtls_spark.store.scrub import blanked
from mtls_spark.text.addresses import canonical_url, without_secrets
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.copies import band_keys, content_digest, signature
from mtls_spark.text.digest import digest

Row = Mapping[str, Any]


def url_key(url: str, *, strict: bool = False) -> str:
    return digest("url", canonical_url(without_secrets(url), strict=strict))


def id_key(value: str) -> str:
    return digest("id", value)


def source_key(source: str) -> str:
    """A source is a publisher's name, or a site."""
    name = source.strip().casefold()
    return digest("source", _host(name) if "://" in name else name.removeprefix("www.").rstrip("/"))


def own_keys(row: Row) -> set[str]:
    """Return the keys of this very record, and of its address in each spelling that a takedown may hold."""
    url = row["url"] or ""
    return {record_identity(row), article_identity(row), url_key(url), url_key(url, strict=True)}


def source_keys(row: Row) -> set[str]:
    """Return the keys of a record's source, and of each site that it lies on."""
    labels = _host(row["url"]).split(".") if row["url"] else []
    names = [row["source"], *(".".join(labels[start:]) for start in range(len(labels) - 1))]
    return {source_key(name) for name in names if name}


def sketch(row: Row) -> dict[str, Any]:
    """Describe a record's text, as `is_copy` takes it."""
    text = clean_text(row["text"] or "")
    return {
        "content": content_digest(text),
        "signature": signature(text) if text else None,
        "published": row["published"],
    }


def _host(url: str) -> str:
    return canonical_url(url).partition("/")[0].partition("?")[0].partition(":")[0]


class Blocklist:
    """The takedowns in the form that executors check records against."""

    def __init__(self, takedowns: Iterable[Takedown]) -> None:
        self._keys: set[str] = set()
        self._by_band: dict[int, list[Row]] = defaultdict(list)
        for takedown in takedowns:
            self._keys.update(takedown.keys)
            for content, hexed, day in [*takedown.texts, *(("", one, "") for one in takedown.signatures)]:
                text = {
                    "content": content,
                    "signature": bytes.fromhex(hexed),
                    "published": day and date.fromisoformat(day),
                }
                for band in band_keys(bytes.fromhex(hexed)):
                    self._by_band[band].append(text)

    def covers(self, row: Row) -> bool:
        """Say whether a takedown names this record, its address or its source, or a text of which it is a copy."""
        if not self._keys.isdisjoint(own_keys(row) | source_keys(row)):
            return True
        if not self._by_band or not (text := sketch(row))["signature"]:
            return False
        return any(
            is_copy(text, other) for band in band_keys(text["signature"]) for other in self._by_band.get(band, ())
        )

    def mask(self, records: pa.Table) -> pa.Array:
        rows = records.select([*IDENTIFYING, "text"]).to_pylist()
        return pa.array(map(self.covers, rows), pa.bool_(), size=len(rows))

    def blank(self, records: pa.Table) -> pa.Table:
        return blanked(records, self.mask(records)) if self._keys else records
