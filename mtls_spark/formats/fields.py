"""Turn a row of named fields into a Record."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlsplit

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names
from mtls_spark.formats.dates import AmbiguousDate, Moment, read_moment
from mtls_spark.formats.record import Record, Row, Unreadable, printable
from mtls_spark.formats.streams import decode, record_limit, too_large

# Print editions and time zones put a page's date a little ahead of its crawl.
_MAX_AHEAD_OF_CRAWL = timedelta(days=7)
_CUT_SHORT = re.compile(r"(?:…|\.\.\.) ?\[\+?\d+ chars\]\s*$")
_WHOLE_SENTENCES = re.compile(r".*(?:\s[a-z]{3}|[^\W\d]{5}|[a-z]{4}|\d|\))[.!?][\"”’']?(?=\s+[\"“‘…A-Z])", re.S)
_URL_DATE = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?|[a-z]{3})[/-](\d\d?)(?=[/-]|$)")


def record_from_mapping(row: Mapping[str, Any], config: InputConfig, position: str) -> Record:
    """Make a Record from one row. A row that cannot be used gives a rejected one."""
    return to_record(Row(row, position), config, {}, lambda: "auto")


def to_record(row: Row, config: InputConfig, from_path: Mapping[str, Any], file_order: Callable[[], str]) -> Record:
    """Make a Record. `from_path` supplies the roles that the row lacks; `file_order` is asked only when needed."""
    found = {
        role: names.values(row.fields, role, config) or (names.values(from_path, role, config) if from_path else [])
        for role in names.ROLES
    }
    url, title, input_id, source = (_label(names.first_value(found[r])) for r in ("url", "title", "id", "source"))
    if source and "://" in source:  # trafilatura's `source` is the page's address
        url, source = url or (source if source.rstrip("/").count("/") > 2 else None), _host(source)

    def moment(value: Any) -> Moment:
        try:
            return read_moment(value, config.date_order)
        except AmbiguousDate:
            return read_moment(value, file_order())

    text, published, crawl, faults, notes = None, None, None, [], []
    if (fetched := names.first_value(found["fetched"])) is not None:
        with suppress(Unreadable):
            crawl = moment(fetched)
    try:
        text, note = _text(found["text"], row.fields, config)
        notes.append(note)
    except Unreadable as fault:
        faults.append(str(fault))
    try:
        if (value := names.first_value(found["date"])) is not None:
            published = moment(value).day
        elif not (found["date"] or crawl):
            raise Unreadable(_no_field("date", row.fields))
        else:
            published, note = _stand_in_date(url, crawl, config)
            notes.append(note)
        if crawl and published > crawl.day + _MAX_AHEAD_OF_CRAWL:
            raise Unreadable(f"implausible date: published on {published}, but crawled on {crawl.day}")
    except Unreadable as fault:
        faults.append(str(fault))
    reason = row.reason or next(filter(None, faults + notes), None)
    return Record(
        input_id=input_id,
        url=url,
        source=source.removeprefix("www.") if source else _host(url),
        title=title,
        published=published,
        fetched=crawl.seconds if crawl else None,
        text=text,
        status=row.status or ("rejected" if faults else None if text else "excluded"),
        reason=reason and printable(reason),
        position=row.position,
    )


def _no_field(role: str, row: Mapping[str, Any]) -> str:
    return f"no {role} field: set input.{role}_field to one of {names.listed(row)}"


def _text(found: list[Any], row: Mapping[str, Any], config: InputConfig) -> tuple[str | None, str | None]:
    """Return the text, if any of it can be used, and a note on it."""
    if not found:
        raise Unreadable(_no_field("text", row))
    value = names.first_value(found)
    if isinstance(value, bytes | bytearray):
        value = decode(bytes(value), config)
    if isinstance(value, list | tuple) and all(isinstance(item, str | None) for item in value):
        value = "\n\n".join(filter(None, value))
    if names.is_missing(value):
        raise Unreadable("no text")
    if not isinstance(value, str):
        raise Unreadable(f"no text: the field holds a value of type {type(value).__name__}")
    if len(value) > record_limit(config):
        raise Unreadable(too_large(config))
    if not _CUT_SHORT.search(value[-40:]):
        return _encodable(value), None
    whole = _encodable(_whole_part(value, row))
    return whole or None, "text cut short by the export" + ("" if whole else ": not one sentence is whole")


def _whole_part(snippet: str, row: Mapping[str, Any]) -> str:
    """Save what is whole of the 200 characters that news APIs give, and of the description beside them."""
    description = row.get("description")
    pieces = [description if isinstance(description, str) else "", _CUT_SHORT.sub("…", snippet)]
    whole = []
    for piece in map(str.strip, pieces):
        if not piece.endswith(("…", "...", "…]", "...]")):
            whole.append(piece)
        elif match := _WHOLE_SENTENCES.match(piece):
            whole.append(match[0])
    # The two often start with the same words.
    if len(whole) == 2 and re.sub(r"\W", "", whole[0])[:40] in re.sub(r"\W", "", whole[1]):
        whole = [max(whole, key=len)]
    return "\n\n".join(filter(None, whole))


def _stand_in_date(url: str | None, crawl: Moment | None, config: InputConfig) -> tuple[date, str]:
    if match := _URL_DATE.search(url or ""):
        with suppress(Unreadable):
            return read_moment("-".join(match.groups())).day, "dated by its URL"
    if crawl and config.date_from_crawl:
        return crawl.day, "dated by its crawl"
    raise Unreadable("no date")


def _label(value: Any) -> str | None:
    """Spell an id, a title, a source or a URL."""
    if isinstance(value, list | tuple):  # Scrapy's item loaders wrap every value in a list
        value = value[0]
    if isinstance(value, bytes | bytearray):
        value = value.decode("utf-8", "replace")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None or isinstance(value, Mapping | list) else _encodable(str(value)).strip() or None


def _encodable(text: str) -> str:
    """Replace the lone surrogates that JSON can spell and Parquet cannot store."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _host(url: str | None) -> str | None:
    try:
        host = urlsplit(url if "//" in url else "//" + url).hostname if url else None
    except ValueError:
        return None
    return host.removeprefix("www.") if host and "." in host.strip(".") else None
