"""Get the article out of a web page: from its HTML, or from all of its text, as a WET file has it."""

import logging
import re
import warnings
from dataclasses import dataclass
from typing import Any

from lxml.etree import strip_elements
from lxml.html import HtmlElement

from mtls_spark.text.pages.dating import text_of
from mtls_spark.text.remnants import without_mojibake

with warnings.catch_warnings(action="ignore"):  # about proxies, for downloads that are never made
    import trafilatura

for library in ("trafilatura", "htmldate"):  # they log each page that they cannot use
    logging.getLogger(library).setLevel(logging.CRITICAL)

_SENTENCE_END = re.compile(r"""[.!?。！？।؟]["'”’)]*$""")
_LOGO = re.compile(r"logo|brand|masthead|(?:site|blog)[-_]?(?:title|name)", re.I)
_TITLE_BREAK = re.compile(r" (?:[|–—»·•-]|::) ")


@dataclass(frozen=True)
class Page:
    """A page's article. `heading` is the element of `tree` that stands above it."""

    text: str
    title: str | None
    url: str | None
    tree: HtmlElement
    heading: HtmlElement | None


def from_html(markup: str, url: str | None) -> Page | None:
    """Return None where the page holds no article."""
    # Mojibake is repaired first, as the parser drops characters that the repair needs.
    tree = trafilatura.load_html(without_mojibake(markup))
    if tree is None:
        return None
    strip_elements(tree, "style", "svg", with_tail=False)  # trafilatura drops them only after copying the tree
    found: Any = trafilatura.bare_extraction(
        tree,
        url=url,
        with_metadata=True,
        include_comments=False,
        include_tables=False,
        prune_xpath=["//nav", "//footer"],  # else kept where the article is short
        date_extraction_params={"outputformat": ""},  # which ends its search for a date at once
    )
    if found is None or not found.text:
        return None
    title, heading = _headline(tree, found.title)
    first_line, _, rest = found.text.partition("\n")
    text = rest if rest and heading is not None and first_line.strip() in (title, found.title) else found.text
    return Page(text, title, url or found.url, tree, heading)


def _headline(tree: HtmlElement, guess: str | None) -> tuple[str | None, HtmlElement | None]:
    """Return the title and its heading. trafilatura's guess is a lone `h1`, which on many sites is the logo."""
    window_title = " ".join((tree.findtext(".//title") or "").split())
    texts = {heading: text_of(heading) for heading in tree.iter("h1", "h2")}
    in_article = set(tree.xpath("(//article | //main)//*[self::h1 or self::h2]"))
    ranked = sorted(texts, key=lambda heading: (texts[heading] != guess, heading not in in_article, heading.tag))
    if not ranked or not guess or texts[ranked[0]] != guess or ranked[0] in in_article or ranked[0].tag != "h1":
        return guess, ranked[0] if ranked else None
    # The window's title holds the headline and the site's name, and so do the headings.
    named = [heading for heading in ranked if texts[heading] and texts[heading] in window_title]
    if guess in window_title:
        best = max(named, key=lambda heading: (heading in in_article and " " in texts[heading], len(texts[heading])))
        if texts[best] != guess:
            return texts[best], best
    if _LOGO.search(" ".join(ranked[0].xpath("(. | .. | a)/@*[name() = 'class' or name() = 'id']"))):
        parts = [part for part in _TITLE_BREAK.split(window_title) if part not in guess and guess not in part]
        below = next((heading for heading in ranked if heading in in_article), None)
        if parts or below is not None:
            return max(parts, key=len) if parts else texts[below], below
    return guess, ranked[0]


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
