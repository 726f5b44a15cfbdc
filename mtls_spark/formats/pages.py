"""A web page as a row."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from mtls_spark.config.input import InputConfig
from mtls_spark.formats.dates import AmbiguousDate, read_moment, url_date
from mtls_spark.formats.decoding import decode
from mtls_spark.formats.record import DATED_BY_PAGE, Row, Unreadable
from mtls_spark.text.pages.article import Page, from_html
from mtls_spark.text.pages.dating import edit_dates, publication_dates


def page_text(html: bytes, content_type: str, config: InputConfig) -> str:
    """What is not UTF-8 is read in any other encoding that the server or the page declares, as a browser names it."""
    declared = (http_content_type_encoding(content_type), html_body_declared_encoding(html))
    return decode(html, next((name for name in declared if name not in (None, "utf-8")), None) or config.encoding)


def page_row(markup: str, known: dict[str, Any], position: str, config: InputConfig) -> Row:
    """Read a page. `known` holds what its WARC record or its folder says: `url`, `fetched` and `published`."""
    try:
        page = from_html(markup, known.get("url"))
    except Exception as error:  # whatever one page does to the parser, the next is still read
        return Row(known, position, "rejected", f"the page's parser failed: {type(error).__name__}")
    text = page.text if page else markup[:4096]
    if len(re.findall("[\0-\x08\ufffd]", text)) > 2 + len(text) / 50:
        return Row(known, position, "rejected", "undecodable body: it is not text")
    if page is None:
        return Row(known, position, "excluded", "no article in the page")
    published, note = _settled(_statements(page, known["published"]), config)
    fields = known | {"text": page.text, "title": page.title, "url": page.url, "published": published}
    return Row(fields, position, None, note)


def _statements(page: Page, folder_day: str | None) -> Iterator[tuple[Any, str, str | None]]:
    yield from ((day, way, f"{DATED_BY_PAGE} {at}") for day, way, at in publication_dates(page.tree, page.heading))
    yield from ((url_date(page.url), "auto", "dated by its URL"), (folder_day, "auto", None))
    yield from ((day, way, f"{DATED_BY_PAGE} {at}") for day, way, at in edit_dates(page.tree, page.heading))


def _settled(statements: Iterator[tuple[Any, str, str | None]], config: InputConfig) -> tuple[Any, str | None]:
    """Take the first statement that names a day. If it may mean two, a later one can settle which."""
    doubt = None
    days: set[date] = set()
    for value, order, note in statements:
        try:
            day = read_moment(value, order if config.date_order == "auto" else config.date_order).day
            if not doubt or day in days:
                return day, doubt[1] if doubt else note
        except AmbiguousDate:
            doubt, days = doubt or (value, note), days or {read_moment(value, way).day for way in ("dmy", "mdy")}
        except Unreadable:
            continue
    return doubt or (None, None)
