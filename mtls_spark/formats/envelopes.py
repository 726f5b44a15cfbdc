"""Find the articles in a JSON value: the value itself, or those that an API's answer or an export wraps."""

from collections.abc import Iterator
from typing import Any

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names

# An envelope may have a `content` or `body` of its own, but not one this long.
_LONGEST_CAPTION = 200
_BULK_ACTIONS = ("index", "create", "update", "delete")


def articles_in(value: Any, config: InputConfig) -> list[Any]:
    """Return what stands in an article's place, object or not. An envelope with an empty list gives nothing."""
    if found := _search(value, config):
        return found
    if _is_bulk_action(value):
        return []
    lists = list(_lists(value))
    tables = [items for items in lists if items and all(isinstance(item, dict) for item in items)]
    if isinstance(value, dict) and any(isinstance(v, str) and len(v) > _LONGEST_CAPTION for v in value.values()):
        return [value]
    if tables:  # articles under unknown names, so that each is rejected with its own fields listed
        return max(tables, key=len)
    return [] if lists and not any(lists) and _wraps_only(value) else [value]


def resembles_article(value: dict[str, Any], config: InputConfig) -> bool:
    return bool(names.values(value, "text", config)) or (
        sum(bool(names.values(value, role, config)) for role in ("date", "title", "url")) >= 2
    )


def is_deeper(value: Any, depth: int) -> bool:
    """Tell whether objects and arrays are nested more than `depth` deep."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(depth):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def _is_bulk_action(value: Any) -> bool:
    """Tell the line that stands before each article in Elasticsearch's bulk format."""
    return isinstance(value, dict) and len(value) == 1 and any(isinstance(value.get(a), dict) for a in _BULK_ACTIONS)


def _search(value: Any, config: InputConfig) -> list[Any]:
    if isinstance(value, list):
        groups = [_search(item, config) for item in value]
        if not any(groups):
            return []
        # An item that stands among articles is accounted for, whatever it is.
        return [a for item, group in zip(value, groups, strict=True) for a in group or articles_in(item, config)]
    if not isinstance(value, dict):
        return []
    texts = names.values(value, "text", config)
    if any(isinstance(text, str) and len(text) > _LONGEST_CAPTION for text in texts):
        return [value]
    texts, dates = [text for text in texts if not _holds_objects(text)], names.values(value, "date", config)
    if dates and any(isinstance(text, str) for text in texts):
        return [value]
    if rows := _data_frame_rows(value, config):
        return rows
    members = [(isinstance(child, list), found) for child in value.values() if (found := _search(child, config))]
    if any(listed for listed, _ in members):  # beside its list of entries, a feed describes itself
        members = [
            (listed, found) for listed, found in members if listed or found[1:] or _has(found[0], config, "text")
        ]
    nested = [article for _, found in members for article in found]
    if any(_has(article, config, "text", "date") for article in nested):
        return [value] if texts and dates else nested
    # A feed has a title and a link too, and an article's fields may lie one level down.
    wraps = len(nested) > 1 and not texts and not dates
    return [value] if not wraps and (resembles_article(value, config) or (nested and dates)) else nested


def _has(value: Any, config: InputConfig, *roles: str) -> bool:
    return isinstance(value, dict) and all(names.values(value, role, config) for role in roles)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _data_frame_rows(value: dict[str, Any], config: InputConfig) -> list[Any]:
    """Read tables saved by column, as pandas' `to_json` does by default, or as columns and data."""
    columns, data = value.get("columns"), value.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, columns), row, strict=False)) for row in data]
    if not all(names.used_keys(tuple(value), role, config) for role in ("text", "date")):
        return []
    cells = list(value.values())
    if all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        rows = [{name: column[key] for name, column in value.items()} for key in cells[0]]
    elif all(isinstance(cell, list) and len(cell) == len(cells[0]) for cell in cells):
        rows = [dict(zip(value, row, strict=True)) for row in zip(*cells, strict=True)]
    else:
        return []
    return rows if rows and _has(rows[0], config, "text", "date") else []


def _lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict):
        for child in value.values():
            yield from _lists(child)


def _wraps_only(value: Any) -> bool:
    """Tell an empty answer from a record that happens to have an empty list of, say, authors."""
    if not isinstance(value, dict):
        return isinstance(value, list)
    wrappers = ("articles", "results", "items", "data", "docs", "hits", "posts", "entries", "news", "records", "value")
    return any(
        _wraps_only(child) and (isinstance(child, dict) or names.plain_name(key) in wrappers)
        for key, child in value.items()
    )
