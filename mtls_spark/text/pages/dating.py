"""Find what a web page says about when it was published, the most trustworthy statement first."""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import Any

from babel import Locale, UnknownLocaleError
from lxml.html import HtmlElement

_PUBLISHED = re.compile(r"publi(?:sh|cation)|pub.?date|post.?date|date.?posted|issued", re.I)
_DATED = re.compile(r"(?<!vali)date|time|creat|posted|byline|datum|fecha|meta\b|author", re.I)
_EDITED = re.compile(r"modif|updat|edited|lastmod|revis|aktualisiert|mis à jour|actualiza|aggiornat", re.I)
_OTHER_EVENT = re.compile(r"expir|crawl|fetch|cache|build|generat|access|current|today|event|start|end.?date", re.I)
_FURNITURE = re.compile(r"comment|related|sidebar|widget-area|masthead|top.?bar|site.?head|today|current|caption", re.I)
_SCRIPTED = re.compile(r'"(?:datePublished|published_?(?:at|date))"\s*:\s*"([^"]+)"', re.I)
_LABEL = re.compile(r"\s*(?:first )?(?:publi|posted|veröffentlicht|pubblicat|gepubliceerd)", re.I)
_WRITTEN_DAY = re.compile(
    r"\b(?:\d{4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)"
    r"|\d\d?(?:st|nd|rd|th|er|[.º])?[ -](?:of |de )?[^\W\d]{3,12}\.?,?[ -](?:de )?\d{4}"
    r"|[^\W\d]{3,12}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?!\d)"
)
PROSE_WORD = re.compile(r"\b(?!(?:on|by|at|in|and|am|pm|mins?|minutes?|read|published|posted|updated)\b)[a-z]{2,}\b")
_BYLINE_TAGS = "time abbr span div p li a td small em i b strong h2 h3 h4 h5 h6 dd".split()  # noqa: SIM905
_LONGEST_BYLINE, NEAR_HEADLINE = 150, 60  # characters; elements

Statement = tuple[Any, str, str]  # a date as the page spells it, "dmy" if its day is known to come first, and its place


def text_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def stated_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[Statement]:
    """Yield what the page tells programs of its publication."""
    tags = [(names, value) for names, value in _tags(tree) if not _EDITED.search(names)]
    yield from ((value, "auto", "its publication tag") for names, value in tags if _PUBLISHED.search(names))
    yield from ((value, "auto", "its datePublished") for value in _linked_data(tree, heading, "datePublished"))
    plain = (value for names, value in tags if re.search("date|created|stamp", names))
    yield from ((value, "auto", "its date tag") for value in chain(plain, _linked_data(tree, heading, "dateCreated")))


def publication_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[Statement]:
    yield from stated_dates(tree, heading)
    for value in (value for value, edited in _shown_dates(tree, heading) if not edited):
        day_first = re.match(r"\d+\.\d", value) or _puts_day_first(tree.get("lang") or "")
        yield value, "dmy" if day_first else "auto", "the date that it shows"
    scripts = " ".join(tree.xpath("//script/text()"))
    yield from ((value, "auto", "a script in it") for value in _SCRIPTED.findall(scripts))


def edit_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[Statement]:
    """Yield the days of the page's last edit, which are still nearer to its publication than that of its crawl."""
    tagged = (value for names, value in _tags(tree) if _EDITED.search(names))
    shown = (value for value, edited in _shown_dates(tree, heading) if edited)
    for value in chain(tagged, _linked_data(tree, heading, "dateModified"), shown):
        yield value, "auto", "its last edit, as it gives no other date"


def _tags(tree: HtmlElement) -> list[tuple[str, str]]:
    tags = [(names_of(tag), tag.get("content")) for tag in tree.iter("meta")]
    return [(names, value) for names, value in tags if value and not _OTHER_EVENT.search(names)]


@functools.lru_cache(maxsize=256)
def _puts_day_first(language: str) -> bool:
    """False tells nothing, as sites all over the world leave their language at American English."""
    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(language.replace("-", "_")).date_formats["short"].pattern.startswith("d")
    return False


def names_of(*elements: HtmlElement) -> str:
    keys = ("name", "property", "http-equiv", "class", "id")
    return " ".join(element.get(key) or "" for element in elements for key in keys).lower()


def _linked_data(tree: HtmlElement, heading: HtmlElement | None, key: str) -> Iterator[Any]:
    """Yield a property of the page's own JSON-LD, the article's first, and then of its microdata."""
    nodes: list[Any] = []
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            nodes.append(json.loads(script, strict=False))
    for node in nodes:  # which grows. Lists of other articles and comments are not entered.
        nodes += node if isinstance(node, list) else []
        nodes += filter(None, map(node.get, ("@graph", "mainEntity"))) if isinstance(node, dict) else []
    for kind in ("Article|Posting", "Page|Report|Review|Video|None"):
        yield from (n[key] for n in nodes if isinstance(n, dict) and key in n and re.search(kind, str(n.get("@type"))))
    for element in tree.xpath("//*[contains(@itemprop, $key)]", key=key):
        if not is_furniture(element, heading):
            yield element.get("content") or element.get("datetime") or text_of(element)


def _shown_dates(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[tuple[str, bool]]:
    """Yield the dates that a reader would take for the article's, each with whether it is an edit's."""
    if heading is not None and (match := _WRITTEN_DAY.match((heading.tail or "").strip())):
        yield match[0], False
    for element in _bylines(tree, heading):
        text = " ".join(" ".join(element.itertext()).split()).replace(" ,", ",")
        if len(text) > _LONGEST_BYLINE or element.find(".//time") is not None or is_furniture(element, heading):
            continue
        names = f"{names_of(element)} {element.get('itemprop')}"
        edited = bool(_EDITED.search(names)) and not _PUBLISHED.search(names)
        stamp = element.get("datetime") or element.get("data-utime") or (element.tag == "abbr" and element.get("title"))
        days = list(_WRITTEN_DAY.finditer(text))
        if stamp and len(days) < 2:
            yield stamp, edited or bool(_EDITED.search(_text_before(element)[-30:] + text))
        elif _is_marked(element) or len(PROSE_WORD.findall(_WRITTEN_DAY.sub("", text))) <= 1:
            for day in days:  # of two, each goes by the words before it
                label = text[: day.start()] or _text_before(element)
                yield day[0], (edited and len(days) < 2) or bool(_EDITED.search(label[-30:]))


def _bylines(tree: HtmlElement, heading: HtmlElement | None) -> Iterator[HtmlElement]:
    """Yield what stands under the headline, what the article marks as a date, and what the page marks as published."""
    article = []
    if heading is not None:
        below = islice(heading.xpath("following::*"), NEAR_HEADLINE)
        yield from takewhile(lambda element: element.tag != "p" or len(text_of(element)) <= _LONGEST_BYLINE, below)
        article = heading.xpath("ancestor::*[self::article or self::main][1]")
    yield from filter(_is_marked, (article or [tree])[0].iter(*_BYLINE_TAGS))
    yield from (element for element in tree.iter(*_BYLINE_TAGS) if article and _PUBLISHED.search(names_of(element)))


def _text_before(element: HtmlElement) -> str:
    return element.xpath("string(preceding::text()[normalize-space()][1])")


def _is_marked(element: HtmlElement) -> bool:
    names = names_of(element)
    return element.tag == "time" or bool(
        _DATED.search(names) or _PUBLISHED.search(names) or _LABEL.match(element.text or "")
    )


def is_furniture(element: HtmlElement, heading: HtmlElement | None) -> bool:
    """Tell whether an element belongs to the site, a picture or another article rather than to this one."""
    around_heading = set() if heading is None else set(heading.iterancestors())
    for part in (element, *element.iterancestors()):
        if part in around_heading or part.tag in ("main", "body"):
            return False
        kinds = {part.tag, *names_of(part).split()}
        if kinds & {"header", "footer", "aside"} and not part.xpath("ancestor::article or ancestor::main"):
            return True
        if part.tag in ("article", "aside") and part.xpath(
            ".//h2/a | .//h3/a | .//a/h2 | .//a/h3 | self::aside//li//a"
        ):
            return True
        if part.tag in ("nav", "figure", "script") or (part.tag != "article" and _FURNITURE.search(names_of(part))):
            return True
    return False
