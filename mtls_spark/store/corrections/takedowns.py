"""Takedowns: digests of what must be forgotten, and never the text or the address itself.

A takedown is up to three files, each written once: what was asked, what that was found to cover unless it was final,
and that it is done.
"""

import contextlib
import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mtls_spark.errors import Damaged
from mtls_spark.store.folder import Folder
from mtls_spark.text.digest import digest


@dataclass(frozen=True)
class Takedown:
    """A request or, once it is `final`, all that the request was found to reach."""

    keys: list[str] = field(default_factory=list)  # these block records for good
    # These three only find stored records, since a crawler may give the same id out again.
    ids: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)  # the addresses, in the form that their other spellings share
    copies: bool = True
    # To recognize copies by: each text's digest, signature in hex and day. Formats 1 and 2 have signatures alone.
    texts: list[tuple[str, str, str]] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)
    final: bool = False


@dataclass(frozen=True)
class Ledger:
    """All the takedowns of a folder, by name."""

    asked: dict[str, Takedown]
    found: dict[str, Takedown]
    pending: list[str]

    @property
    def in_force(self) -> list[Takedown]:
        return list((self.asked | self.found).values())


def title_key(title: str) -> str:
    return digest("title", *re.findall(r"\w+", title.casefold()))


def read_ledger(folder: Folder) -> Ledger:
    names = folder.complete_names("takedowns")

    def read(suffix: str) -> dict[str, Takedown]:
        chosen = [name for name in names if name.endswith(suffix)]
        return {name.removesuffix(suffix): _read(folder, f"takedowns/{name}") for name in chosen}

    asked = read(".asked.json")
    found = {name: takedown for name, takedown in asked.items() if takedown.final} | read(".found.json")
    return Ledger(asked, found, [name for name in asked if f"{name}.done.json" not in names])


def record_asked(folder: Folder, takedown: Takedown) -> str:
    name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(4)}"
    _record(folder, f"{name}.asked", vars(takedown))
    return name


def record_found(folder: Folder, name: str, takedown: Takedown) -> None:
    _record(folder, f"{name}.found", vars(takedown))


def record_done(folder: Folder, names: Iterable[str]) -> None:
    for name in names:
        _record(folder, f"{name}.done", {})


def inherit(folder: Folder, other: Ledger) -> None:
    """Take on the takedowns of another folder, whose records are being copied into this one."""
    ours = read_ledger(folder).asked
    for name in other.found.keys() - ours.keys():
        _record(folder, f"{name}.asked", vars(replace(other.found[name], final=True)))


def _record(folder: Folder, name: str, content: dict) -> None:
    with contextlib.suppress(FileExistsError):  # two runs may both be resuming it
        folder.write_sealed(f"takedowns/{name}.json", content)
    folder.make_spares()


def _read(folder: Folder, path: str) -> Takedown:
    try:
        return Takedown(**folder.read_sealed(path))
    except TypeError:
        raise Damaged(folder.root, path, "is damaged") from None
