"""Read reference timelines: tilse's text format and news-tls's timelines.jsonl."""

import codecs
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtls_spark.errors import UsageError
from mtls_spark.formats.decoding import decode

if TYPE_CHECKING:
    import pyarrow as pa

Timeline = dict[date, list[str]]

_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\d\d:\d\d[\d:.]*(?:Z| ?[+-][\d:]+)?)?:?")
_OTHER_DAY = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}")  # the day or the month may come first
_RULE = re.compile(r"[-–—=_]{3,}")
_JSON_SHAPE = 'a timeline such as [["2011-01-25", ["A sentence.", "Another."]], ...]'


def read_references(paths: Iterable[str | PathLike[str]]) -> dict[str, Timeline]:
    """Read files, and the .txt and .jsonl files under folders. A reference is named by the end of its path."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _files(path):
            files.setdefault(file.resolve(), file)
    references = {}
    for file, name in zip(files.values(), _names(list(files)), strict=True):
        text = read_text(file, "reference")
        timelines = _parse_json(text, file) if text.lstrip().startswith(("[", "{")) else [_parse_text(text, file)]
        if not timelines or not all(any(timeline.values()) for timeline in timelines):
            raise UsageError(f"The reference {file} holds an empty timeline. Give it dates and sentences, or omit it.")
        for number, timeline in enumerate(timelines, 1):
            references[name if len(timelines) == 1 else f"{name}#{number}"] = dict(sorted(timeline.items()))
    return references


def timelines_from_entries(entries: "pa.Table", listed: "pa.Table | None" = None) -> dict[str, Timeline]:
    """Gather the rows of `entries` into timelines, but for those that the table `listed` shows not to be `selected`."""
    timelines: dict[str, Timeline] = {}
    order = ["timeline_id", "date", "position"]
    for row in entries.select([*order, "text"]).sort_by([(column, "ascending") for column in order]).to_pylist():
        timelines.setdefault(row["timeline_id"], {}).setdefault(row["date"], []).append(row["text"])
    for row in listed.select(["timeline_id", "selected"]).to_pylist() if listed else ():
        if row["selected"] is False:
            timelines.pop(row["timeline_id"], None)
    return timelines


def read_text(path: str | PathLike[str], what: str) -> str:
    """Read a local text file as an editor on any system may have saved it."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path}: {error.strerror}. Give the path of a local file.") from error
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", errors="replace") if is_wide else decode(data, "windows-1252")
    if "\0" in text:
        raise UsageError(f"The {what} {path} is not plain text. Unpack it, or save it as UTF-8.")
    return re.sub(r"\r+\n?", "\n", unicodedata.normalize("NFC", text.replace("\ufeff", "").rstrip("\x1a")))


def _files(path: str | PathLike[str]) -> list[Path]:
    folder = Path(path)
    if not folder.is_dir():
        return [folder]
    found = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".txt", ".jsonl") and file.is_file() and not file.name.startswith(".")
    )
    if not found:
        raise UsageError(f"The folder {path} holds no .txt or .jsonl file. Give the reference timelines' files.")
    return found


def _names(files: list[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart. news-tls names a topic by its folder."""
    paths = [(file.parent if file.name == "timelines.jsonl" else file.with_suffix("")).parts for file in files]
    for depth in range(1, max(map(len, paths), default=0)):
        names = ["/".join(parts[-depth:]) for parts in paths]
        if max(Counter(names).values()) == 1:
            return names
    return [str(file) for file in files]


def _day(text: str, where: str) -> date:
    if match := _DAY.fullmatch(text.strip()):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    raise UsageError(f"{where}: expected a date as YYYY-MM-DD, but found {text[:60]!r}.")


def _parse_text(text: str, file: Path) -> Timeline:
    """A date on a line, a sentence on each line after it, and a rule of dashes before the next date."""
    timeline: Timeline = {}
    sentences = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if _RULE.fullmatch(line):
            sentences = None
        elif line and (sentences is None or _DAY.fullmatch(line) or _OTHER_DAY.fullmatch(line)):
            sentences = timeline.setdefault(_day(line, f"The reference {file}, line {number}"), [])
        elif line and sentences is not None:
            sentences.append(line)
    return timeline


def _parse_json(text: str, file: Path) -> list[Timeline]:
    """JSON values one after another, so that an indented file reads as well as one with a timeline a line."""
    timelines, position, decoder = [], 0, json.JSONDecoder()
    while start := re.compile(r"\S").search(text, position):
        line = text.count("\n", 0, start.start()) + 1
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line)
            raise UsageError(f"The reference {file}, line {line}: broken JSON. Expected {_JSON_SHAPE}.") from error
        timelines.append(_json_timeline(value, f"The reference {file}, line {line}"))
    return timelines


def _json_timeline(value: Any, where: str) -> Timeline:
    timeline: Timeline = {}
    for item in value if isinstance(value, list) else [None]:
        match item:
            case [str(day), str(sentence)]:
                sentences = [sentence]
            case [str(day), list(sentences)] if all(isinstance(sentence, str) for sentence in sentences):
                pass
            case _:
                raise UsageError(f"{where}: expected {_JSON_SHAPE}.")
        timeline.setdefault(_day(day, where), []).extend(filter(None, map(str.strip, sentences)))
    return timeline
