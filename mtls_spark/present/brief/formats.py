"""A briefing for programs: as JSON, and as an Atom feed."""

import json
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from mtls_spark.present.brief.items import Brief, Item, lasting_id
from mtls_spark.present.brief.layout import HTML, notes, title, write_html, write_markdown
from mtls_spark.present.evidence import first_reports
from mtls_spark.present.exports import html_sentence
from mtls_spark.present.safe import escaped, plain, web_url
from mtls_spark.present.stories import span_and_size

_LONGEST_TITLE = 200


def write_json(brief: Brief, file: TextIO) -> None:
    """Write one object. Text is exact, and all that is not ASCII is escaped, so no terminal acts on it."""
    about = {"run_id": brief.run_id, "since": brief.since, "newest_published": brief.newest, "follow": brief.follow}
    items = [_json_item(item) for item in brief.items]
    json.dump(about | {"client": brief.client or None, "items": items}, file, indent=1, default=str)
    file.write("\n")


def write_atom(brief: Brief, file: TextIO) -> None:
    """Write a feed (RFC 4287) with an entry for each item. Titles are declared as text, and content is escaped HTML."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    names = [*sorted(brief.follow), *filter(None, [brief.client])]
    _add(feed, id=lasting_id("feed", brief.folder_id, *names), updated=_instant(brief.started))
    SubElement(feed, "title", type="text").text = title(brief)
    _add(SubElement(feed, "author"), name="mtls-spark")
    for item in sorted(brief.items, key=lambda item: item.found, reverse=True):
        entry, row = SubElement(feed, "entry"), item.telling.entry
        _add(entry, id=item.id, updated=_instant(item.found))
        SubElement(entry, "title", type="text").text = _entry_title(item)
        SubElement(entry, "category", term=item.kind)
        if url := web_url(row["url"]):
            SubElement(entry, "link", href=url)
        content = f"<p><b>{row['date']}</b> {html_sentence(row)}</p>"
        content += "".join(f"<p>{note}</p>" for note in notes(item, HTML))
        if item.story:
            about = f"{item.story.title}: {span_and_size(item.story)}."
            content += f"<p>{escaped(about)}</p>"
        SubElement(entry, "content", type="html").text = content
    ElementTree.indent(feed)
    file.write(f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(feed, "unicode")}\n')


def _entry_title(item: Item) -> str:
    parts: Sequence[str] = [item.telling.entry["text"]]
    if item.story:
        parts = (
            ["New story", item.story.title, item.story.subtitle] if item.kind == "story" else [item.story.name, *parts]
        )
    line = plain(": ".join(filter(None, parts)))
    return line if len(line) <= _LONGEST_TITLE else f"{textwrap.wrap(line, _LONGEST_TITLE - 2)[0]} …"


def _json_item(item: Item) -> dict[str, Any]:
    entry = item.telling.entry
    return {
        "id": item.id,
        "kind": item.kind,
        "run_id": item.run_id,
        **{column: getattr(item.story, column, None) or None for column in ("timeline_id", "name", "headline")},
        "category": item.story and item.story.category,
        "countries": item.story.countries if item.story else [],
        **{column: entry[column] for column in ("date", "date_stated", "text", "sentence_id", "article_id", "source")},
        "url": web_url(entry["url"]),
        **{column: entry[column] for column in ("n_reports", "n_sources")},
        "first": [report["source"] for report in first_reports(item.telling.reports)],
        "context": item.context and {column: item.context[column] for column in ("date", "text")},
        "reports": [
            {column: report[column] for column in ("article_id", "source", "title", "published")}
            | {"url": web_url(report["url"])}
            for report in item.telling.reports
        ],
    }


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


FORMATS = {"markdown": write_markdown, "json": write_json, "atom": write_atom, "html": write_html}
