"""Pieces of SQL that name days and digests."""

from collections.abc import Iterable
from datetime import date

from mtls_spark.text.digest import LENGTH

EPOCH = 719162  # the `day_number` of 1 January 1970
_FEW = 200_000  # rows that every executor can hold


def day_number(day: date) -> int:
    """Count the days from Monday, 1 January of year 1: the start of every calendar window."""
    return day.toordinal() - 1


def date_of(day: int) -> date:
    """Undo `day_number`."""
    return date.fromordinal(day + 1)


def sql_day(column: str) -> str:
    """Spell the `day_number` of a date."""
    return f"(CAST(datediff({column}, DATE '1970-01-01') AS BIGINT) + {EPOCH})"


def sql_date(day: int) -> str:
    """Spell the date that has this `day_number`."""
    return f"DATE '{date_of(day)}'"


def sql_in(expression: str, values: Iterable[int] | Iterable[str]) -> str:
    """Spell a test for one of some numbers or digests. Users' text must never be among them."""
    listed = ", ".join(sorted(map(repr, values)))
    return f"{expression} IN ({listed})" if listed else "false"


def sql_digest(expression: str) -> str:
    """Spell an id that is the digest of a string."""
    return f"substr(sha2({expression}, 256), 1, {LENGTH})"


def broadcast(alias: str, rows: int) -> str:
    """Spell the hint that a side of a join is small, if it is. Spark would shuffle the archive before it saw that."""
    return f"/*+ BROADCAST({alias}) */" if rows <= _FEW else ""
