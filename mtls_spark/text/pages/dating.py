"""Find what a web page says about when it was published, the most trustworthy statement first."""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from babel import Locale, UnknownLocaleError
from lxml.html import HtmlElement

_PUBLISHED = re.compile(r"publi(?:sh|cation)|pub.?date|post.?date|date.?posted|issued", re.I)
_DATED = re.compile(r"(?<!vali)date|time|creat|posted|byline|datum|fecha|meta\b|author", re.I)
_EDITED = re.compile(r"modif|updat|edited|lastmod|revis|aktualisiert|mis à jour|actualiza|aggiornat", re.I)
_OTHER_EVENT = re.compile(r"expir|crawl|fetch|cache|build|generat|access|current|today|event|start|end.?date", re.I)
_FURNITURE = re.compile(r"comment|related|sidebar|widget-area|masthead|top.?bar|site.?head|today|current|caption", re.I)
_SCRIPTED = re.compile(r'"(?:datePublished|published_?(?:at|date))": ?"([^"]+)"', re.I)
_WRITTEN_DAY = re.compile(
    r"\b(?:\d{4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)"
    r"|\d\d?(?:st|nd|rd|th|er|[.º])?[ -](?:of |de )?[^\W\d]{3,12}\.?,?[ -](?:de )?\d{4}"
    r"|[^\W\d]{3,12}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?!\d)"
)
_PROSE_WORD = re.compile(r"\b(?!(?:on|by|at|in|and|am|pm|mins?|minutes?|read|published|posted|updated)\b)[a-z]{2,}\b")
_LONGEST_BYLINE, _NEAR_HEADLINE = 150, 60  # characters; elements


class Statement(NamedTuple):
    """A date as the page spells it, where it stands, and "dmy" if its day is known to come first."""

    value: Any
    place: str
    order: str = "auto"


def text_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def publication_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[Statement]:
    tags = [(names, value) for names, value in _tags(tree) if not _EDITED.search(names)]
    yield from (Statement(value, "its publication tag") for names, value in tags if _PUBLISHED.search(names))
    yield from (Statement(value, "its datePublished") for value in _linked_data(tree, "datePublished"))
    yield from (Statement(value, "its date tag") for names, value in tags if re.search("date|created|stamp", names))
    for value in (value for value, edited in _shown_dates(tree, heading) if not edited):
        day_first = re.match(r"\d+\.\d", value) or _puts_day_first(tree.get("lang") or "")
        yield Statement(value, "the date that it shows", "dmy" if day_first else "auto")
    for script in tree.iter("script"):
        if match := _SCRIPTED.search(script.text or ""):
            yield Statement(match[1], "a script in it")


def edit_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[Statement]:
    """Yield the days of the page's last edit, which are still nearer to its publication than that of its crawl."""
    tagged = (value for names, value in _tags(tree) if _EDITED.search(names))
    shown = (value for value, edited in _shown_dates(tree, heading) if edited)
    for value in chain(tagged, _linked_data(tree, "dateModified"), shown):
        yield Statement(value, "its last edit, as it gives no other date")


def _tags(tree: HtmlElement) -> list[tuple[str, str]]:
    tags = [(_names(tag), tag.get("content")) for tag in tree.iter("meta")]
    return [(names, value) for names, value in tags if value and not _OTHER_EVENT.search(names)]


@functools.lru_cache(maxsize=256)
def _puts_day_first(language: str) -> bool:
    """False tells nothing, as sites all over the world leave their language at American English."""
    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(language.replace("-", "_")).date_formats["short"].pattern.startswith("d")
    return False


def _names(element: HtmlElement) -> str:
    return " ".join(element.get(key, "") for key in ("name", "property", "http-equiv", "class", "id")).lower()


def _linked_data(tree: HtmlElement, key: str) -> Iterator[Any]:
    """Yield a property of the page's own JSON-LD, the article's first, and then of its microdata."""
    nodes: list[Any] = []
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            nodes.append(json.loads(script, strict=False))
    for node in nodes:  # which grows. Lists of other articles and comments are not entered.
        nodes += node if isinstance(node, list) else []
        nodes += filter(None, map(node.get, ("@graph", "mainEntity"))) if isinstance(node, dict) else []
    for kind in ("Article|Posting", "Page|Report|Review|Video|None"):
        yield from (n.get(key) for n in nodes if isinstance(n, dict) and re.search(kind, str(n.get("@type"))))
    for element in tree.xpath("//*[contains(@itemprop, $key)]", key=key):
        yield None if _is_furniture(element) else element.get("content") or element.get("datetime") or text_of(element)


def _shown_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[tuple[str, bool]]:
    """Yield the dates under the headline, then those marked as dates in the article, and whether each is an edit's."""
    below = [] if heading is None else heading.xpath(f"following::*[position() <= {_NEAR_HEADLINE}]")
    opening = next((n for n, e in enumerate(below) if e.tag == "p" and len(text_of(e)) > _LONGEST_BYLINE), None)
    around = [] if heading is None else heading.xpath("ancestor::*[self::article or self::main][1]")
    marked = (e for e in (around or [tree])[0].iter("time", "abbr", "span", "div", "p", "li", "a") if _is_marked(e))
    for element in chain(below[:opening], marked):
        text = " ".join(" ".join(element.itertext()).split()).replace(" ,", ",")
        if len(text) > _LONGEST_BYLINE or element.find(".//time") is not None or _is_furniture(element):
            continue
        edited = bool(_EDITED.search(_names(element))) and not _PUBLISHED.search(_names(element))
        if stamp := element.get("datetime") or (element.get("title") if element.tag == "abbr" else None):
            label = element.xpath("string(preceding::text()[normalize-space()][1])")[-30:] + text
            yield stamp, edited or bool(_EDITED.search(label))
        elif _is_marked(element) or len(_PROSE_WORD.findall(_WRITTEN_DAY.sub("", text))) <= 1:
            for match in _WRITTEN_DAY.finditer(text):
                label = text[: match.start()] or element.xpath("string(preceding::text()[normalize-space()][1])")
                yield match[0], edited or bool(_EDITED.search(label[-30:]))


def _is_marked(element: HtmlElement) -> bool:
    return element.tag == "time" or bool(_DATED.search(names := _names(element)) or _PUBLISHED.search(names))


def _is_furniture(element: HtmlElement) -> bool:
    """Tell whether an element belongs to the site, a picture or another article rather than to this one."""
    for part in (element, *element.iterancestors()):
        if part.tag in ("main", "body") or (part.tag != "header" and part.find(".//h1") is not None):
            return False
        in_article = part.tag in ("header", "footer") and part.xpath("ancestor::article or ancestor::main")
        if part.tag in ("nav", "aside", "figure", "script", "header", "footer") and not in_article:
            return part.tag != "header" or not part.xpath(".//h1[not(a)] and not(following::h1 | following::article)")
        if _FURNITURE.search(_names(part)) and part.tag != "article":
            return True
    return False
