"""Keeping crawled text as text, wherever it is shown."""

import html
import re
from urllib.parse import quote, urlsplit

_BREAKS = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]+")
_DIRECTIONS = re.compile(r"[\u202a-\u202e\u2066-\u2069]")  # these reorder whatever is printed after them
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|\t")
# Inline syntax, with GitHub's strike-through, mathematics and tables, and the bare links that it would make live.
_MARKDOWN = re.compile(r"[\\`*_\[\]#|~${}@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d{2,9})([.)])(?=\s|$)")


def plain(text: object) -> str:
    """Make text safe for a terminal: one line, with control characters spelt out."""
    return "" if text is None else visible(_BREAKS.sub(" ", str(text)))


def visible(text: str) -> str:
    """Spell out control characters, but for tabs and line feeds."""
    text = _DIRECTIONS.sub("", text.replace("\r\n", "\n"))
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def cell(text: str) -> str:
    """Make text safe for a spreadsheet, which would run a cell that starts like a formula."""
    text = visible(text)
    return f"'{text}" if _FORMULA.match(text) else text


def markdown(text: object) -> str:
    """Make text safe for a line of Markdown."""
    line = _MARKDOWN.sub(r"\\\g<0>", plain(text).strip())
    # Not every dialect takes a backslash before these three.
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LIST_NUMBER.sub(r"\1\\\2", line)


def escaped(text: object) -> str:
    """Make text safe for HTML."""
    return html.escape(plain(text))


def web_url(url: str | None) -> str | None:
    """Return an http(s) address with nothing in it that could end a link, or None for any other kind."""
    url = (url or "").strip()
    if not url.lower().startswith(("http://", "https://")) or plain(url) != url:
        return None
    try:
        if not urlsplit(url).hostname:
            return None
    except ValueError:
        return None
    return quote(url, safe="%/:?#@!$&*+,;=~")


def source_name(source: str | None, url: str | None) -> str:
    """Name where a sentence came from: its source, or else its site."""
    address = web_url(url)
    site = (urlsplit(address).hostname or "").removeprefix("www.") if address else ""
    return plain(source).strip() or site


def counted(number: int, one: str, many: str = "") -> str:
    """Write a number with its noun."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
