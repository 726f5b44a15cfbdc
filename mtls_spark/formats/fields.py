"""Turn a row of named fields into a Record."""

import functools
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlsplit

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import names
from mtls_spark.formats.dates import AmbiguousDate, Moment, read_moment, url_date
from mtls_spark.formats.record import CUT_SHORT, DATED_BY_CRAWL, ONLY_SUMMARY, Record, Row, Unreadable, printable
from mtls_spark.formats.streams import record_limit, too_large
from mtls_spark.formats.values import as_label, as_text, first_value, is_missing
from mtls_spark.text.cleaning import clean_line, clean_text

# Print editions and time zones put a page's date a little ahead of its crawl.
_MAX_AHEAD_OF_CRAWL = timedelta(days=7)
# Every later step holds many articles at once. This is the length of a long book.
MAX_TEXT_CHARS = 2_000_000
_MAX_LABEL_CHARS = 10_000  # of a title, an address, an id or an outlet's name
_PLACEHOLDER = re.compile(r"\s*(?:\[[^\[\]]{1,50}\]|only available (?:in|on|for|to) [\w ]{1,60}\.?)\s*", re.I)
_TEASER_CHARS = 600
_TRAILS_OFF = re.compile(r"(?:…|\.\.\.|&hellip;|&#8230;|read more|continue reading)\W*$", re.I)
_CAPTURE = re.compile(
    r"https?://[^/]+/(?:[\w.-]+/){0,3}(\d{14})(?:[a-z]{2}_)?/(?:https?:/+)?([\w-]+(?:\.[\w-]+)+[/:].*)"
)
_CUT_SHORT = re.compile(r"(?:…|\.\.\.) ?\[\+?\d+ chars\]\s*$")
_WHOLE_SENTENCES = re.compile(r".*(?:\s[a-z]{3}|[^\W\d]{5}|[a-z]{4}|\d|\))[.!?][\"”’']?(?=\s+[\"“‘…A-Z])", re.S)
# A field called `published` may only say whether the article is.
_FLAGS = frozenset({"true", "false", "t", "f", "yes", "no", "y", "n", "0", "1", "0.0", "1.0", "published", "draft"})
_clean_source = functools.lru_cache(maxsize=256)(clean_line)


def record_from_mapping(row: Mapping[str, Any], config: InputConfig, position: str) -> Record:
    """Make a Record from one row. A row that cannot be used gives a rejected one."""
    return to_record(Row(row, position), config, {}, lambda: "auto")


def to_record(row: Row, config: InputConfig, from_path: Mapping[str, Any], file_order: Callable[[], str]) -> Record:
    """Make a Record. `from_path` supplies the roles that the row lacks; `file_order` is asked only when needed."""
    found = {
        role: names.values(row.fields, role, config) or (names.values(from_path, role, config) if from_path else [])
        for role in names.ROLES
    }
    url, title, input_id, source = (as_label(first_value(found[r]), config) for r in ("url", "title", "id", "source"))
    if max(len(label or "") for label in (url, title, input_id, source)) > _MAX_LABEL_CHARS:
        url, title, input_id, source = (label and label[:_MAX_LABEL_CHARS] for label in (url, title, input_id, source))
    title, source = (title and clean_line(title)) or None, (source and _clean_source(source)) or None
    if source and "://" in source:  # trafilatura's `source` is the page's address
        url, source = url or (source if source.rstrip("/").count("/") > 2 else None), _host(source)
    if capture := _CAPTURE.match(url or ""):  # a web archive's address holds the time of the fetch, and the page's own
        found["fetched"], source = [capture[1]], _host(capture[2]) if source in (None, _host(url)) else source

    def moment(value: Any) -> Moment:
        value = as_label(value, config) if isinstance(value, list | bytes) or str(value)[-1:] in "']" else value
        try:
            return read_moment(value, config.date_order)
        except AmbiguousDate:
            return read_moment(value, file_order())

    text, published, crawl, faults, notes = None, None, None, [], [row.reason]
    if (fetched := first_value(found["fetched"])) is not None:
        with suppress(Unreadable):
            crawl = moment(fetched)
    try:
        text, note = _text(found["text"], row.fields, config)
        notes.append(note)
    except Unreadable as fault:
        faults.append(str(fault))
    try:
        if len(dates := found["date"]) > 1:
            dates = [value for value in dates if str(value)[:10].lower() not in _FLAGS]
        if (value := first_value(dates)) is not None:
            published = moment(value).day
        elif not (found["date"] or crawl or url_date(url)):
            raise Unreadable(_no_field("date", row.fields))
        else:
            published, note = _stand_in_date(url, crawl, config)
            notes.append(note)
        if crawl and published > crawl.day + _MAX_AHEAD_OF_CRAWL:
            raise Unreadable(f"implausible date: published on {published}, but crawled on {crawl.day}")
    except Unreadable as fault:
        faults.append(str(fault))
    reason = row.reason if row.status else faults[0] if faults else "; ".join(filter(None, notes)) or None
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
    value = first_value(found)
    if (text := as_text(value, config)) is None:
        raise Unreadable(f"no text: the field holds a value of type {type(value).__name__}")
    if is_missing(text):
        raise Unreadable("no text")
    if len(text) > record_limit(config):
        raise Unreadable(too_large(config))
    if len(text) > MAX_TEXT_CHARS:
        raise Unreadable(f"record too large: its text has over {MAX_TEXT_CHARS:,} characters")
    if not config.text_field and found[1:]:
        text = _fullest(text, [as_text(other, config) or "" for other in found])
    if _PLACEHOLDER.fullmatch(text):
        summary = as_text(first_value([row.get("description"), row.get("summary")]), config) or ""
        whole = "" if _PLACEHOLDER.fullmatch(summary) else _whole_part("", summary)
        return whole or None, f"{CUT_SHORT} by the export: " + ("only its description" if whole else "it holds no text")
    if _CUT_SHORT.search(text[-40:]):
        whole = _whole_part(text, as_text(row.get("description"), config) or "")
        return whole or None, f"{CUT_SHORT} by the export" + ("" if whole else ": not one sentence is whole")
    return text, ONLY_SUMMARY if "summary_detail" in row and text == row.get("summary") else None


def _fullest(first: str, texts: list[str]) -> str:
    """A teaser gives way to a much longer text in another field."""
    if len(first) > _TEASER_CHARS and not _TRAILS_OFF.search(first[-40:]):
        return first
    size = len(clean_text(first))
    return next(
        (text for text in texts if size < len(text) <= MAX_TEXT_CHARS and len(clean_text(text)) > 1.5 * size), first
    )


def _whole_part(snippet: str, description: str) -> str:
    """Save what is whole of the 200 characters that news APIs give, and of the description beside them."""
    whole = []
    for piece in (description.strip(), _CUT_SHORT.sub("…", snippet).strip()):
        if not piece.endswith(("…", "...", "…]", "...]")):
            whole.append(piece)
        elif match := _WHOLE_SENTENCES.match(piece):
            whole.append(match[0])
    # The two often start with the same words.
    if len(whole) == 2 and re.sub(r"\W", "", whole[0])[:40] in re.sub(r"\W", "", whole[1]):
        whole = [max(whole, key=len)]
    return "\n\n".join(filter(None, whole))


def _stand_in_date(url: str | None, crawl: Moment | None, config: InputConfig) -> tuple[date, str]:
    if day := url_date(url):
        return day, "dated by its URL"
    if crawl and config.date_from_crawl:
        return crawl.day, DATED_BY_CRAWL
    raise Unreadable("no date")


def _host(url: str | None) -> str | None:
    try:
        host = urlsplit(url if "//" in url else "//" + url).hostname if url else None
    except ValueError:
        return None
    return host.removeprefix("www.") if host and "." in host.strip(".") else None
