"""Find the text, the date and the other roles among a record's fields."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mtls_spark.config.input import InputConfig

# The usual names for each role, best first, without case or punctuation. A dot leads into a nested object.
# Summaries are left out on purpose: taking one for the text would hide a body under an unknown name.
_USUAL = {
    "text": "text maintext articletext fulltext bodytext rawtext plaintext articlebody articlecontent fullcontent"
    " cleanedtext contenttext textcontent newstext storytext content.rendered content body article fields.bodytext"
    " fields.body contentencoded contenthtml bodyhtml articlehtml paragraphs",
    "date": "published publishedat publisheddate datepublished datepublish publishdate publicationdate pubdate"
    " publishedon publishedtime publishtime publishedutc publisheddatetime publicationtime publicationdatetime"
    " webpublicationdate firstpublished datetimepub articledate newsdate postdate dateposted postedat date datetime"
    " time timestamp createdat createddate created dt day",
    "title": "title.rendered title headline.main headline webtitle articletitle headlinetext headlines heading",
    "url": "url link weburl articleurl articlelink canonicalurl canonicallink permalink sourceurl href",
    "source": "source.name source.title sourcename sourcedomain source publisher.name publisher publication outlet"
    " newspaper sourcehostname hostname domain sitename site medianame",
    "id": "id.oid id articleid docid documentid uuid guid",
    "fetched": "fetched fetchedat fetchtime fetchdate datefetched datedownload downloaddate downloadedat datecrawled"
    " crawled crawledat crawldate crawltime scrapedat scrapeddate scrapedate datescraped retrievedat seendate"
    " filedate warcdate",
}
ROLES = tuple(_USUAL)
_NO_VALUE = frozenset({"", "none", "null", "nan", "nat", "n/a", "na", "#n/a", "\\n", "-"})

Path = tuple[str, ...]


@functools.lru_cache(maxsize=4096)
def plain_name(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name)[:200].lower())


def is_missing(value: Any) -> bool:
    """Tell whether a value is one of the ways in which exports say "none"."""
    if isinstance(value, str):
        stripped = value.strip()
        return len(stripped) <= 4 and stripped.lower() in _NO_VALUE
    if isinstance(value, list | tuple | dict | bytes):
        return not value
    return (
        value is None or type(value).__name__ in ("NaTType", "NAType") or (isinstance(value, float) and value != value)
    )


def values(row: Mapping[str, Any], role: str, config: InputConfig) -> list[Any]:
    """Return the values of the fields that have a role, best first, empty ones included."""
    for candidates in _candidates(tuple(row), role, getattr(config, f"{role}_field")):
        if found := [value for key, path in candidates for value in _follow(row[key], path)]:
            return found
    if role == "date" and len(parts := [row[key] for key in _calendar_keys(tuple(row))]) == 3:
        return [None if any(map(is_missing, parts)) else " ".join(str(part).removesuffix(".0") for part in parts)]
    return []


def first_value(found: list[Any]) -> Any:
    return next((value for value in found if not is_missing(value)), None)


def used_keys(keys: tuple[str, ...], role: str, config: InputConfig) -> set[str]:
    """Return the top-level keys that `values` may read for a role."""
    groups = _candidates(keys, role, getattr(config, f"{role}_field"))
    return {key for group in groups for key, _ in group} | set(_calendar_keys(keys) if role == "date" else ())


def listed(row: Mapping[str, Any]) -> str:
    """Name a record's fields, nested ones as a setting would."""
    names = list(_leaves(row, 3))
    return ", ".join(name[:40] for name in names[:30]) + (", ..." if len(names) > 30 else "") if names else "none"


def _leaves(row: Mapping[str, Any], depth: int) -> Iterator[str]:
    for key, value in row.items():
        if depth and isinstance(value, Mapping) and value:
            yield from (f"{key}.{name}" for name in _leaves(value, depth - 1))
        else:
            yield str(key)


@functools.lru_cache(maxsize=512)
def _candidates(keys: tuple[str, ...], role: str, setting: str) -> tuple[list[tuple[str, Path]], ...]:
    """Match the setting's names, and then the usual ones, to keys. Each comes with the path that leads on from it."""
    by_name: dict[str, list[str]] = {}
    for key in keys:
        by_name.setdefault(plain_name(key), []).append(key)
    usual = _USUAL[role].split()
    if role == "date" and _calendar_keys(keys):
        usual.remove("day")

    def matches(names: list[str]) -> Iterator[tuple[str, Path]]:
        for name in names:
            head, *rest = map(plain_name, name.split("."))
            # A flattened export has `source.name` as one key.
            whole = by_name.get(plain_name(name), [])
            yield from ((key, ()) for key in ([name] if name in keys else whole))
            yield from ((key, tuple(rest)) for key in by_name.get(head, []) if rest)

    return list(matches([name.strip() for name in setting.split(",") if name.strip()])), list(matches(usual))


@functools.lru_cache(maxsize=512)
def _calendar_keys(keys: tuple[str, ...]) -> list[str]:
    by_name = {plain_name(key): key for key in keys}
    parts = ("year", "month", "day")
    return [by_name[part] for part in parts] if all(part in by_name for part in parts) else []


def _follow(value: Any, path: Path) -> list[Any]:
    """Return what lies at the end of a path, as a list of one, or of none if the path leads nowhere."""
    if not path:
        # An object is not a value, except for MongoDB's {"$date": ...}.
        return [] if isinstance(value, Mapping) and "$date" not in value else [value]
    if isinstance(value, Mapping):
        return next((_follow(inner, path[1:]) for key, inner in value.items() if plain_name(key) == path[0]), [])
    if isinstance(value, list | tuple):
        if path[0].isdecimal():
            return _follow(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else []
        found = [inner for item in value for inner in _follow(item, path)]
        return [found] if found else []
    return []
