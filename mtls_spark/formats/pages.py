"""Get the article out of a web page: from its HTML, or from all of its text, as a WET file has it."""

import functools
import logging
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# htmldate refuses dates after today by default, which would make the result depend on the clock.
_DATE_SEARCH = {"original_date": True, "extensive_search": False, "min_date": "1900-01-02", "max_date": "2098-12-31"}
_DECLARED_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w-]{1,30})""", re.I)
_SENTENCE_END = re.compile(r"""[.!?。！？।؟]["'”’)]*$""")


def from_html(html: bytes, url: str | None, content_type: str = "") -> dict[str, Any]:
    """Return a page's text, title, date and address. The text is None where the page holds no article."""
    extract = _extractor()
    try:
        page = extract(
            _decoded(html, content_type),
            url=url,
            with_metadata=True,
            include_comments=False,
            include_tables=False,
            prune_xpath=["//nav", "//footer"],  # else kept where the article is short
            date_extraction_params=dict(_DATE_SEARCH),
        )
    except Exception:  # whatever one page does to the parser, the next is still read
        page = None
    if page is None:
        return {"text": None, "url": url}
    headline, _, body = (page.text or "").partition("\n")
    text = body if body and headline.strip() == page.title and re.search(rb"<[hH][12]", html) else page.text
    return {"text": text, "title": page.title, "published": page.date, "url": url or page.url}


@functools.cache
def _extractor() -> Callable[..., Any]:
    with warnings.catch_warnings(action="ignore"):  # about proxies, for downloads that are never made
        import trafilatura

    for library in ("trafilatura", "htmldate"):  # they log each page that they cannot use
        logging.getLogger(library).setLevel(logging.CRITICAL)
    return trafilatura.bare_extraction


def _decoded(html: bytes, content_type: str) -> str | bytes:
    """Try UTF-8, then what the server and the page declare. trafilatura guesses at what stays bytes."""
    declared = _DECLARED_CHARSET.findall(content_type.encode("ascii", "ignore") + b" " + html[:4096])
    for charset in (b"utf-8", *declared):
        with suppress(LookupError, ValueError):
            # Browsers read Latin-1 as windows-1252, so pages rely on it.
            return html.decode("cp1252" if charset.lower() == b"iso-8859-1" else charset.decode())
    return html


def from_page_text(text: str) -> dict[str, Any]:
    """Drop the menus above and below the prose. A page that has menus has its title on the first line."""
    lines = text.strip().split("\n")
    prose = [i for i, line in enumerate(lines) if len(line) >= 120 or (len(line) >= 30 and _SENTENCE_END.search(line))]
    if not prose:
        return {"text": None if _is_menu(lines) else text}
    start = next((i for i in prose if i), 0)
    start = start if _is_menu(lines[:start]) and (prose[0] or not _SENTENCE_END.search(lines[0])) else 0
    end = prose[-1] + 1 if _is_menu(lines[prose[-1] + 1 :]) else len(lines)
    return {"text": "\n".join(lines[start:end]), "title": lines[0] if start else None}


def _is_menu(lines: list[str]) -> bool:
    return sum(0 < len(line.strip()) < 30 and not _SENTENCE_END.search(line) for line in lines) >= 3
