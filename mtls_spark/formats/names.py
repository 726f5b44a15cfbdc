"""Find the text, the date and the other roles among a record's fields."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.values import is_missing
from mtls_spark.text.literals import printed_object

# The usual names for each role, best first, without case or punctuation. A dot leads into a nested object.
# Summaries are left out on purpose: taking one for the text would hide a body under an unknown name. Only those of
# feed readers are in, as many feeds have nothing else. `*` is every member, and `+` joins.
_USUAL = {
    "text": "text maintext articletext fulltext bodytext rawtext plaintext articlebody articlecontent fullcontent"
    " cleanedtext contenttext textcontent newstext storytext content.rendered content.0.value content body article"
    " body.summary+body.sections.* fields.bodytext fields.body contentencoded contenthtml bodyhtml articlehtml"
    " paragraphs content.content summarydetail.value summary.content",
    "date": "published publishedat publisheddate datepublished datepublish publishdate publicationdate pubdate"
    " publishedon publishedtime publishtime publishedutc publisheddatetime publicationtime publicationdatetime"
    " webpublicationdate firstpublished datetimepub articledate newsdate postdate dateposted postedat date datetime"
    " publishingdate time timestamp createdat createddate created dt day",
    "title": "title.rendered title headline.main headline webtitle articletitle headlinetext headlines heading",
    "url": "url link weburl articleurl articlelink canonicalurl canonicallink permalink sourceurl href"
    " weblink canonical.0.href alternate.0.href externalurl",
    "source": "source.name source.title sourcename sourcedomain source publisher.name publisher publication outlet"
    " newspaper paper sourcehostname hostname domain sitename site medianame origin.title feed.title",
    "id": "id.oid id articleid docid documentid uuid guid",
    "fetched": "fetched fetchedat fetchtime fetchdate datefetched datedownload downloaddate downloadedat datecrawled"
    " crawled crawledat crawldate crawltime scrapedat scrapeddate scrapedate datescraped retrievedat seendate"
    " filedate warcdate crawltimemsec",
}
ROLES = tuple(_USUAL)
_SETTINGS = {role: f"{role}_field" for role in ROLES}

Route = tuple[str, tuple[str, ...]]  # a key, and the path that leads on from it


@functools.lru_cache(maxsize=4096)
def plain_name(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name)[:200].lower())


def values(row: Mapping[str, Any], role: str, config: InputConfig) -> list[Any]:
    """Return the values of the fields that have a role, best first, empty ones included."""
    for candidates in _candidates(tuple(row), role, getattr(config, _SETTINGS[role])):
        found: list[Any] = []
        for routes in candidates:
            if len(routes) == 1:
                found += _follow(row[routes[0][0]], routes[0][1])
            elif parts := [value for key, path in routes for value in _follow(row[key], path)]:
                found.append(_joined(parts, role))
        if found:
            return found
    return []


def _joined(parts: list[Any], role: str) -> Any:
    present = [part for part in parts if not is_missing(part)]
    if role == "date" and len(parts) == 3 and len(present) < 3:  # a year and a month are no date
        return None
    return present if role == "text" else " ".join(str(part).removesuffix(".0") for part in present)


def used_keys(keys: tuple[str, ...], role: str, config: InputConfig) -> set[str]:
    """Return the top-level keys that `values` may read for a role."""
    groups = _candidates(keys, role, getattr(config, _SETTINGS[role]))
    return {key for group in groups for routes in group for key, _ in routes}


def roles_among(keys: Sequence[str], config: InputConfig) -> frozenset[str]:
    return frozenset(role for role in ROLES if used_keys(tuple(keys), role, config))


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
def _candidates(keys: tuple[str, ...], role: str, setting: str) -> list[list[list[Route]]]:
    """Match the setting's names, and then the usual ones, to keys. A candidate is the routes whose values it joins."""
    by_name: dict[str, list[str]] = {}
    for key in keys:
        by_name.setdefault(plain_name(key), []).append(key)

    def routes(name: str) -> list[Route]:
        head, *rest = map(plain_name, name.split("."))
        whole = [name] if name in keys else by_name.get(plain_name(name), [])  # a flattened export has `source.name`
        return [(key, ()) for key in whole] + [(key, tuple(rest)) for key in by_name.get(head, []) if rest]

    def matches(names: list[str]) -> Iterator[list[Route]]:
        for name in filter(None, map(str.strip, names)):
            if "+" in name and name not in keys:
                yield from filter(None, [[route for part in name.split("+") for route in routes(part.strip())[:1]]])
            else:
                yield from ([route] for route in routes(name))

    groups = [setting.split(","), _USUAL[role].split()]
    if role == "date" and {"year", "month", "day"} <= by_name.keys():
        groups[1].remove("day")
        groups.append(["year+month+day"])
    return [candidates for group in groups if (candidates := list(matches(group)))]


def _follow(value: Any, path: tuple[str, ...]) -> list[Any]:
    """Return what lies at the end of a path, as a list of one, or of none if the path leads nowhere."""
    if isinstance(value, str) and (value[-1:] not in "]}" or isinstance(value := printed_object(value), str)):
        return [] if path else [value]
    if not path:
        # An object is not a value, except for MongoDB's {"$date": ...}.
        return [] if isinstance(value, Mapping) and "$date" not in value else [value]
    if isinstance(value, Mapping):
        if not path[0]:
            return [[item for inner in value.values() for item in _follow(inner, path[1:])]]
        return next((_follow(inner, path[1:]) for key, inner in value.items() if plain_name(key) == path[0]), [])
    if isinstance(value, list | tuple):
        if path[0].isdecimal():
            return _follow(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else []
        found = [inner for item in value for inner in _follow(item, path)]
        return [found] if found else []
    return []
