"""Get the article out of a web page. trafilatura does that; `benchmarks.inputs.pages` shows what the rules here add."""

import logging
import re
import warnings
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from lxml.etree import strip_elements
from lxml.html import HtmlElement

from mtls_spark.text.notices import is_gate
from mtls_spark.text.pages.dating import NEAR_HEADLINE, PROSE_WORD, is_furniture, names_of, stated_dates, text_of
from mtls_spark.text.remnants import without_mojibake

with warnings.catch_warnings(action="ignore"):  # about proxies, for downloads that are never made
    import trafilatura

for library in ("trafilatura", "htmldate"):  # they log each page that they cannot use
    logging.getLogger(library).setLevel(logging.CRITICAL)

_SENTENCE_END = re.compile(r"""[.!?。！？।؟]["'”’)]*$""")
_LOGO = re.compile(r"logo|brand|masthead|(?:site|blog)[-_]?(?:title|name)")
_TITLE_BREAK = re.compile(r" (?:[|–—»·•-]|::) ")
_UNSEEN = re.compile(r"hidden|sr-only|screen-reader|tooltip|display: ?none")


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
    heading, title = _headline(tree)
    for other in [] if heading is None else _other_articles(heading):
        other.drop_tree()
    for paragraph in tree.xpath("//p[.//time or .//span or .//button]"):
        if _SENTENCE_END.search(text := text_of(paragraph)) and len(PROSE_WORD.findall(text)) > 4:
            for words in [e for e in paragraph.iter("time", "span", "button") if not _UNSEEN.search(str(e.attrib))]:
                words.drop_tag()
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
    title, lines = title or found.title, found.text.split("\n")
    if (is_gate(f"{title}\n{found.text}") or _is_index(tree, found.text)) and not any(stated_dates(tree, heading)):
        return None
    if heading is not None:
        lines = lines[1:] if lines[1:] and lines[0].strip() in (title, text_of(heading)) else lines
        lines = [*_lost_lead(heading, " ".join(" ".join(lines).split())), *lines]
    return Page("\n".join(lines), title, url or found.url, tree, heading)


def _headline(tree: HtmlElement) -> tuple[HtmlElement | None, str | None]:
    """Return the article's heading, and its words where trafilatura might take the site's name for the title."""
    window = max(_TITLE_BREAK.split(" ".join((tree.findtext(".//title") or "").split())), key=len)
    inside = set(tree.xpath("(//article | //main)//*[self::h1 or self::h2]"))
    logos = [h for h in tree.iter("h1") if h not in inside and _LOGO.search(names_of(h, h.getparent(), *h))]
    for logo in logos:
        logo.drop_tree()
    texts = {heading: text for heading in tree.iter("h1", "h2") if (text := text_of(heading))}
    named = {heading for heading, text in texts.items() if text in window and 2 * len(text) > len(window)}
    likely = named | {
        h for h, text in texts.items() if h.tag == "h1" and text.count(" ") > 3
    }  # no site has such a name
    best = min(likely or texts, key=lambda h: (h.tag, h not in named, h not in inside), default=None)
    return best, texts.get(best) if best in named or window in map(text_of, logos) else None


def _other_articles(heading: HtmlElement) -> list[HtmlElement]:
    """List the blocks that open with another headline, after the one that holds the heading and its paragraphs."""
    opens = "descendant::*[self::h1 or self::h2 or self::p][1][normalize-space() != $own]"
    own = "ancestor::*[self::article or (@class and not(ancestor::article))][count(.//p) > 1][1]"
    later = f"({own}/following::*[self::article or @class] | {own}[self::article]//article)[{opens}/self::h1]"
    return heading.xpath(f"{later} | {own}[self::article]/following::article[{opens}/self::h2]", own=text_of(heading))


def _lost_lead(heading: HtmlElement, text: str) -> list[str]:
    """Return the paragraphs that stand between the heading and the first one that trafilatura took."""
    below = f"following::*[position() <= {NEAR_HEADLINE}][not(.//p | .//div | .//li | .//td | .//img)][..//p | ..//div]"
    blocks = [text_of(block) for block in heading.xpath(below) if not is_furniture(block, heading)]
    prose = [
        line for line in blocks if len(line) >= 60 and (_SENTENCE_END.search(line) or PROSE_WORD.findall(line)[8:])
    ]
    lead = list(takewhile(lambda line: line[:40] not in text and line[-40:] not in text, prose))
    return [line for line in dict.fromkeys(lead) if not is_gate(line)] if len(lead) < min(len(prose), 4) else []


def _is_index(tree: HtmlElement, text: str) -> bool:
    """Tell whether most of the text is teasers, each in a block with one headline that links to another page."""
    links = "(//h2//a | //h3//a | //h4//a | //a[h2 or h3 or h4] | //li[p]/a)[not(starts-with(@href, '#'))]"
    teasers = [text_of(lead) for lead in tree.xpath(f"{links}/ancestor::*[.//p][1][count(.//p) <= 2]//p")]
    return len(teasers) >= 3 and 2 * sum(len(lead) for lead in set(teasers) if lead[:40] in text) > len(text)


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
