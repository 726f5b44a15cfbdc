"""What the readers produce."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

DATED_BY_PAGE = "dated by the page:"
DATED_BY_CRAWL = "dated by its crawl"
CUT_SHORT = "text cut short"
ONLY_SUMMARY = "only the feed's summary"
_MAX_REASON_CHARS = 600


@dataclass(frozen=True, kw_only=True)
class Record:
    """One input record. `status` is None if it can be used, and otherwise "rejected" or "excluded".

    `reason` is a fixed phrase, optionally followed by ": " and detail. On a usable record it tells what the reader
    had to make do with. `fetched` is in seconds since the epoch.
    """

    input_id: str | None = None
    url: str | None = None
    source: str | None = None
    title: str | None = None
    published: date | None = None
    fetched: int | None = None
    text: str | None = None
    status: str | None = None
    reason: str | None = None
    position: str | None = None


@dataclass(frozen=True)
class Row:
    """A record's fields under the file's own names. With a status it is unusable; without, `reason` is a note."""

    fields: Mapping[str, Any]
    position: str
    status: str | None = None
    reason: str | None = None


class Unreadable(Exception):
    """A record, or the rest of a file, cannot be read. The message is the reason."""


def rejected(position: str, reason: str) -> Row:
    return Row({}, position, "rejected", reason)


def printable(reason: str) -> str:
    """Keep a reason, which may quote the input, to one short line."""
    return "".join(c if c.isprintable() else " " for c in reason[:_MAX_REASON_CHARS])
