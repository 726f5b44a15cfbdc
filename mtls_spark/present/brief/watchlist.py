"""A watchlist: each client's names, and the new articles that have one of them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from mtls_spark.config.input import InputConfig
from mtls_spark.errors import UsageError
from mtls_spark.formats.reader import read_rows
from mtls_spark.formats.record import Row as Line
from mtls_spark.formats.record import Unreadable
from mtls_spark.present.safe import plain
from mtls_spark.present.words import folded

# To find a header, the readers look for a text and a date. Here the names and the client stand in for them.
_HEADER = InputConfig(text_field="names,name", date_field="client")
_COLUMNS = {"client": "client", "names": "names", "name": "names", "aliases": "aliases", "exclude": "exclude"}
_MOST_NAMES = 10_000


@dataclass
class Client:
    """`names` are those of the file, aliases too. `other_forms` share their `canonical`."""

    title: str
    names: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    other_forms: list[str] = field(default_factory=list)

    def is_named(self, text: str, entities: Iterable[str]) -> bool:
        """Another form does not count within one of the article's other `entities`: "Lunn" in "Lunn Street"."""
        bare = folded(text)
        if self._given.search(bare):
            return True
        if not (self.other_forms and self._other.search(bare)):
            return False
        for rival in (folded(name) for name in entities if name not in self.other_forms):
            bare = bare.replace(rival, " ") if self._other.search(rival) else bare
        return bool(self._other.search(bare))

    def is_excluded(self, text: str) -> bool:
        return bool(self.exclude and self._excluded.search(folded(text)))

    @cached_property
    def _given(self) -> re.Pattern[str]:
        return _any_of(self.names)

    @cached_property
    def _other(self) -> re.Pattern[str]:
        return _any_of(self.other_forms)

    @cached_property
    def _excluded(self) -> re.Pattern[str]:
        return _any_of([words.lower() for words in self.exclude])


def read_watchlist(path: str) -> list[Client]:
    """Read a table in any format that articles may have. A client may have several rows."""
    clients: dict[str, Client] = {}
    try:
        with open(path, "rb") as file:
            for line in read_rows(file, path, _HEADER):
                cells = _cells(line)
                client = clients.setdefault(cells["client"][0].casefold(), Client(cells["client"][0]))
                client.names += cells["names"] + cells["aliases"]
                client.exclude += cells["exclude"]
                if sum(len(one.names) + len(one.exclude) for one in clients.values()) > _MOST_NAMES:
                    raise Unreadable(f"{line.position}: it has over {_MOST_NAMES:,} names; split it")
    except OSError as error:
        raise UsageError(f"Cannot read the watchlist {path}: {error.strerror}. Give a local file.") from error
    except Unreadable as fault:
        has_no_header = "header" in str(fault) and "line " not in str(fault)
        cause = "line 1 must name the columns client and names" if has_no_header else fault
        raise UsageError(f"Cannot read the watchlist {path}: {plain(cause)}.") from None
    if not clients:
        raise UsageError(f"The watchlist {path} has no client. Give each a row under the header client,names.")
    return list(clients.values())


def _cells(line: Line) -> dict[str, list[str]]:
    if line.status:
        raise Unreadable(f"{line.position}: {line.reason}")
    cells: dict[str, list[str]] = defaultdict(list)
    for heading, value in line.fields.items():
        text = "|".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        if not (column := _COLUMNS.get(heading.strip().lower())):
            if text.strip() and get_close_matches(heading.strip().lower(), _COLUMNS):  # any other is the user's own
                raise Unreadable(f"{line.position}: the column {heading!r} is none of client, names, aliases, exclude")
            continue
        parts = [text] if column == "client" else re.split(r"[|;\n]", text)
        cells[column] += (" ".join(part.split()) for part in parts if part.strip())
    for column in ("client", "names"):
        if not cells[column]:
            raise Unreadable(f"{line.position}: it has no {column}")
    if blank := [name for column in cells for name in cells[column] if not any(map(str.isalnum, name))]:
        raise Unreadable(f"{line.position}: {blank[0]!r} holds no letter")
    if odd := [name for column in cells for name in cells[column] if re.search(r"[\x00-\x1f]", name)]:
        raise Unreadable(f"{line.position}: {odd[0]!r} holds a control character")
    return cells


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Match whole words in any case. A name of one word must keep its capital, so that "Apple" finds no fruit."""
    forms = []
    for name in sorted(set(map(folded, names))):
        words = [re.sub("['’]", "['’]", re.escape(word)) for word in name.split()]
        kept = name[0] if len(words) == 1 and name[0].isupper() else ""
        edges = ("", "") if name >= "\u0e00" else (r"(?<!\w)", r"(?!\w)")  # from Thai on, scripts may have no spaces
        forms.append(kept.join([edges[0], "(?i:" + r"\s+".join(words)[len(kept) :] + ")"]) + edges[1])
    return re.compile("|".join(forms))
