"""The exports of Nexis, Factiva and ProQuest: many articles in one text, with English labels."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mtls_spark.formats.dates import read_moment
from mtls_spark.formats.record import Row, Unreadable, rejected

Fields = dict[str, Any]


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t|]{{0,100}}+(?:{pattern})[ \t|]*+$", re.M)


@dataclass(frozen=True)
class Layout:
    """Each article holds a `sign`, and a `parting` lies between two. If it `closes` each, a cut can be told."""

    sign: re.Pattern[str]
    parting: re.Pattern[str]
    fields: Callable[[str], Fields]
    closes: bool = False


def find_layout(text: str) -> Layout | None:
    text = _plain(text)
    return next((layout for layout in _LAYOUTS if layout.parting.search(text) and layout.sign.search(text)), None)


def read_export(text: str, layout: Layout) -> Iterator[Row]:
    """What has no sign is a cover page or a closing note."""
    text = _plain(text)
    ends = [match.end() for match in layout.parting.finditer(text)]
    number = 0
    for start, end in zip([0, *ends], [*ends, None], strict=True):
        article = text[start:end]
        if layout.closes and end is None and layout.sign.search(article):
            yield rejected(f"article {number + 1}", "truncated file: it ends inside an article")
        elif (layout.closes and end) or layout.sign.search(article):
            number += 1
            yield Row(layout.fields(article), f"article {number}")


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\f", "\n")


def _lines(text: str) -> list[str]:
    return [line for line in (line.strip(" \t|") for line in text.split("\n")) if line]


def _before(pattern: re.Pattern[str], text: str) -> str:
    return pattern.split(text, 1)[0].strip()


def _date_line(lines: list[str]) -> int:
    """Find the last line that is a date, since a cover page or a headline may hold one too. -1 if there is none."""
    for at, line in reversed(list(enumerate(lines))):
        with suppress(Unreadable):
            if len(line) < 80 and not re.match(r"[A-Za-z -]+:|Copyright|\d+$", line) and read_moment(line, "dmy"):
                return at
    return -1


_NEXIS_BODY, _NEXIS_END = _line("Body"), _line("End of Document")
_NEXIS_TAIL = _line("Load-Date:.*|Classification|Graphic|End of Document")


def _nexis(article: str) -> Fields:
    """The headline, the outlet and the date, then labelled lines, and the text under "Body"."""
    head, *body = _NEXIS_BODY.split(article, 1)
    lines = _lines(_before(_NEXIS_TAIL, head))
    title, source, published = [None] * 3 if (at := _date_line(lines)) < 0 else [None, None, *lines][at : at + 3]
    return {"title": title, "source": source, "published": published, "text": _before(_NEXIS_TAIL, "".join(body))}


_LEXIS_HEAD = re.compile(r"(?:BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT):")
_LEXIS_TAIL = _line(r"(?:LOAD-DATE|LANGUAGE|GRAPHIC|URL|PUBLICATION-TYPE): .*|\d+ of \d+ DOCUMENTS?")


def _lexis(article: str) -> Fields:
    """Before Nexis Uni: the outlet, the date and the headline, then labels in capitals, and then the text."""
    paragraphs = [paragraph.strip() for paragraph in re.split(r"\n[ \t]*\n", _before(_LEXIS_TAIL, article))]
    paragraphs = list(filter(None, paragraphs))
    labelled = [at for at, paragraph in enumerate(paragraphs[:15]) if _LEXIS_HEAD.match(paragraph)] or [0]
    lines = _lines("\n".join(paragraphs[: min(2, labelled[0])]))
    at = _date_line(lines)
    return {
        "source": lines[0] if at > 0 else None,
        "published": lines[at] if at >= 0 else None,
        "title": " ".join(paragraphs[labelled[0] - 1].split()) if labelled[0] > 2 else None,
        "text": "\n\n".join(paragraphs[labelled[-1] + 1 :]),
    }


_FACTIVA_WORDS = _line(r"(?:WC[\s|]++)?[\d,.]+ words")
_FACTIVA_END = _line(r"(?:AN[\s|]++)?Document ((?=[A-Za-z]*\d)[A-Za-z]\w{3,30})")
_FACTIVA_CODE = re.compile(r"^[ \t]*(?:SE|HD|CR|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD)(?:[ \t|]+|$)", re.M)
_FACTIVA_INDEX = _line(r"(?:CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB)(?:[ \t|].*)?")
_FACTIVA_NOTICE = re.compile(r"©|\([cC]\)|Copyright|All [Rr]ights|^English$")


def _factiva(article: str) -> Fields:
    """The headline, the count of words, the date, the time, the outlet and its notice, perhaps under field codes."""
    article, name, *_ = _FACTIVA_END.split(article, 1)
    head, *rest = _FACTIVA_WORDS.split(article, 1)
    above, below = _lines(head)[-4:], "".join(rest)
    if coded := re.search(r"^[ \t]*HD[\s|]+(.+)", head, re.M):
        above, below = _lines(coded[1]), _FACTIVA_CODE.sub("", _before(_FACTIVA_INDEX, below))
    published, *lines = _lines(below) or [""]
    source, *lines = (lines[1:] if lines and re.match(r"\d\d?:\d\d\b", lines[0]) else lines) or [""]
    notices = [at for at, line in enumerate(lines[:8]) if len(line) < 300 and _FACTIVA_NOTICE.search(line)]
    title = max((line for line in above if not line.lower().startswith("by ")), key=len, default=None)
    text = "\n\n".join(lines[max(notices, default=-1) + 1 :])
    return {"id": name, "title": title, "source": source, "published": published, "text": text}


_PROQUEST_BREAK = _line(r"_{20,}|Document \d+ of \d+|Database:[\s|]*+.*")
_PROQUEST_TEXT = re.compile(r"^[ \t]*(?:Full text:|FULL TEXT$)", re.M)
_PROQUEST_TAIL = _line(
    r"DETAILS|_{20,}|(?:Subject|Business indexing term|Location|People|Company / organization|Classification"
    r"|Identifier / keyword|Title|Publication \w+|Credit|Links|Copyright|ProQuest document ID|Document URL|Database):.*"
)


def _proquest(article: str) -> Fields:
    """The headline, and then labelled fields, of which one is the text."""
    head, *body = _PROQUEST_TEXT.split(article, 1)

    def labelled(label: str) -> str | None:
        return next(reversed(re.findall(rf"^[ \t]*{label}:[\s|]*+([^\n]*[^\s|])", article, re.M)), None)

    text = _before(_PROQUEST_TAIL, "".join(body))
    return {
        "id": labelled("ProQuest document ID"),
        "title": labelled("Title") or next(iter(_lines(head)), None),
        "source": (labelled("Publication title") or "").partition(";")[0],
        "published": labelled("Publication date"),
        "url": labelled("Document URL"),
        "text": "[no full text]" if text.rstrip(".") in ("", "Not available") else text,
        "description": labelled("Abstract"),
    }


_LAYOUTS = (
    Layout(_line(r"Body|Length: [\d,]+ words"), _NEXIS_END, _nexis, closes=True),
    Layout(_line(r"(?:LENGTH|LOAD-DATE): .*"), _line(r"\d+ of \d+ DOCUMENTS?"), _lexis),
    Layout(_FACTIVA_WORDS, _FACTIVA_END, _factiva, closes=True),
    Layout(_line(r"(?:Full text|Publication date|ProQuest document ID):.*"), _PROQUEST_BREAK, _proquest),
)
