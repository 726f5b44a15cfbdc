"""Invented articles, in the layouts of the news databases."""

import html

import pytest

from benchmarks.inputs.spellings import table, zipped
from mtls_spark.text.cleaning import clean_text

ARTICLES = [
    ("Elm dam fails", 5, "The dam’s wall fell at dawn.\nPolice: nobody was hurt."),
    ("Library shut until May 2, 2024", 18, "The café will stay open, the council said."),
]
# What comes before the articles, and each article. A line is a paragraph.
LAYOUTS = {
    "nexis": (
        "Date and Time: Monday, April 1, 2024\nDocuments (2)\n1. Elm dam fails\nApril 1, 2024\n",
        "{title}\nElm Post\nMarch {day}, 2024 Tuesday 9:15 AM GMT\nCopyright 2024 Elm Post\nLength:\xa084 words\n"
        "Byline: Ann May\nBody\n{text}\nGraphic\nThe dam.\nLoad-Date: April 2, 2024\nEnd of Document\n",
    ),
    "lexis": (
        "Download Request: Tagged Documents\n",
        "   {day} of 20 DOCUMENTS\n   Elm Post\n   March {day}, 2024 Tuesday\n{title}\nBYLINE: Ann May\n"
        "LENGTH: 84 words\n{text}\nLOAD-DATE: April 2, 2024\nLANGUAGE: ENGLISH\n   Copyright 2024 Elm Post\n",
    ),
    "factiva": (
        "",
        "News\n{title}\nBy Ann May and Our Own Correspondent\n1,084 words\n{day} March 2024\n09:15\nElm Post\nELMP\n"
        "English\n© 2024 Elm Post\n{text}\nDocument ELMP0000202403{day}ek35\n",
    ),
    "factiva-coded": (
        "",
        "SE News\nHD {title}\nBY Ann May\nWC 84 words\nPD {day} March 2024\nSN Elm Post\nSC ELMP\nLA English\n"
        "CY Copyright 2024\nLP\n{text}\nNS gdis : Disasters\nPUB Elm Ltd\nAN Document ELMP0000202403{day}ek35\n",
    ),
    "proquest": (
        "_" * 60 + "\nReport Information from ProQuest\n" + "_" * 60 + "\n",
        "{title}\nAuthor: May, Ann\nAbstract: None available.\nFull text: {text}\nSubject: Dams\nTitle: {title}\n"
        "Publication title: Elm Post; Elmford\nPublication date: Mar {day}, 2024\nProQuest document ID: 7{day}\n"
        "Database: Newsstream\n" + "_" * 60 + "\n",
    ),
    "proquest-table": (
        "",
        "{title}\nMay, Ann. Elm Post\nFULL TEXT\n{text}\nDETAILS\nPublication title:\nElm Post; Elmford\n"
        "Publication date:\nMar {day}, 2024\nDatabase:\nNewsstream\n",
    ),
}


def paragraphs(layout):
    cover, form = LAYOUTS[layout]
    return (cover + "".join(form.format(title=title, day=day, text=text) for title, day, text in ARTICLES)).splitlines()


def docx(lines):
    runs = ("".join(f"<w:r><w:t>{html.escape(part)}</w:t></w:r>" for part in (line[:3], line[3:])) for line in lines)
    body = "".join(f"<w:p><w:hyperlink>{run}</w:hyperlink></w:p>" for run in runs)
    return zipped({"word/document.xml": f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'.encode()})


def rtf(lines):
    escaped = ("".join(c if c.isascii() else f"\\u{ord(c)}?" for c in line) for line in lines)
    return "{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}{\\footer Page 1\\par}\n" + "\\par\n".join(escaped) + "\\par}"


SAVED = {
    "text": lambda lines: "\r\n\r\n".join(lines).encode("utf-8-sig"),
    "notepad": lambda lines: "\r\n\r\n".join(lines).encode("utf-16"),
    "html": lambda lines: "<html><body>" + "".join(f"<div>{html.escape(line)}</div>" for line in lines),
    "docx": docx,
    "rtf": rtf,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_export_gives_its_articles(read, layout, saved):
    records = read(SAVED[saved](paragraphs(layout)), "2024-05-01/export.txt")
    assert [(r.title, r.published.day, clean_text(r.text)) for r in records] == ARTICLES
    assert {(r.source, r.published.month, r.status) for r in records} == {("Elm Post", 3, None)}


@pytest.mark.parametrize("layout", ["nexis", "factiva"])
def test_an_export_that_is_cut_off_says_so(read, layout):
    first, last = read(SAVED["text"](paragraphs(layout)[:-1]))
    assert (first.status, last.reason) == (None, "truncated file: it ends inside an article")


def test_a_table_of_exported_articles_is_a_table(read):
    text = "\n".join(paragraphs("nexis"))
    assert [record.text for record in read(table([{"published": "2024-03-05", "text": text}]))] == [text]


def test_an_export_is_known_after_a_cover_of_any_length(read):
    data = SAVED["text"](["1. An article in the list"] * 3000 + paragraphs("nexis"))
    assert [record.title for record in read(data, "2024-05-01/export.txt")] == [title for title, *_ in ARTICLES]
