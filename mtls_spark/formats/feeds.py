"""RSS and Atom. feedparser is not used: it holds a whole file, and gives each date in UTC."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.record import ONLY_SUMMARY, Row
from mtls_spark.formats.xml_files import elements, name_of, restored, text_in

_MEDIA = re.compile(r"mrss|itunes|^media:")  # these namespaces have a title and content of their own


def read_feed(stream: io.BufferedReader, config: InputConfig) -> Iterator[Row]:
    feed = None
    for number, item in enumerate(elements(stream, ("item", "entry"), config), 1):
        feed = feed or restored(item.getparent().findtext("{*}title", ""))
        yield _row(_fields(item), feed, f"item {number}")
    if feed is None:
        yield Row({}, "file", "excluded", "not an article: a feed without items")


def _fields(item: Any) -> dict[str, str]:
    fields: dict[str, str] = {}
    for child in item.iterchildren("{*}*"):
        name = name_of(child).lower()
        if _MEDIA.search(child.tag) or fields.get(name) or child.get("rel", "alternate") != "alternate":
            continue
        if address := child.get("href"):
            with suppress(ValueError):
                fields[name] = restored(urljoin(child.base or "", address))
        else:
            fields[name] = text_in(next(child.iterfind("{*}title"), child)).strip()  # Atom's source is a feed
    return fields


def _row(fields: dict[str, str], feed: str, position: str) -> Row:
    def first(*names: str) -> str | None:
        return next(filter(None, map(fields.get, names)), None)

    whole, name = first("encoded", "full-text", "content"), first("guid", "id")
    url = first("origlink", "link") or (name if re.match("https?://", name or "") else None)
    roles = {
        "text": whole or first("description", "summary"),
        "published": first("published", "pubdate", "date", "issued", "updated", "modified"),
        "url": url,
        # One outlet has many feeds, so a feed's title names it only where no address does.
        "source": first("source") or (None if url else feed),
    }
    return Row(fields | roles, position, None, None if whole else ONLY_SUMMARY)
