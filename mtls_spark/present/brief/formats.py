"""A briefing as Markdown, as JSON and as an Atom feed."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from mtls_spark.present.brief.items import Brief, Item, lasting_id
from mtls_spark.present.exports import html_link, html_sentence, markdown_item, markdown_link
from mtls_spark.present.safe import escaped, markdown, plain, source_name, web_url
from mtls_spark.present.stories import Row, counted, span_and_size

_OTHER_SOURCES = 5
_LONGEST_TITLE = 200


def write_markdown(brief: Brief, file: TextIO) -> None:
    """Write the new stories, the others' developments, and the events without a story."""
    by_story = defaultdict(list)
    for item in brief.items:
        by_story[item.story.timeline_id if item.story else None].append(item)
    events = by_story.pop(None, [])
    groups = sorted(by_story.values(), key=lambda items: -sum(item.telling.entry["n_reports"] for item in items))
    sections = {
        "New stories": [items for items in groups if items[0].kind == "story"],
        "Developments": [items for items in groups if items[0].kind != "story"],
        "Much reported, with no story yet": [events] if events else [],
    }
    paragraphs = [f"# {markdown(_title(brief))}", _summary(brief)]
    for heading, section in sections.items():
        paragraphs += [f"## {heading}"] if section else []
        for items in section:
            if story := items[0].story:
                is_new = items[0].kind == "story"
                facts = f"{span_and_size(story)}. " * is_new + f"Timeline {markdown(story.timeline_id)}."
                paragraphs += [f"### {markdown(story.title)}", markdown(story.subtitle) * is_new, facts]
            newest_first = sorted(items, key=lambda item: item.telling.entry["date"], reverse=True)
            lines = (markdown_item(item.telling.entry) + _also(item, markdown_link) for item in newest_first)
            paragraphs.append("\n".join(lines))
    file.write("\n\n".join(filter(None, paragraphs)) + "\n")


def write_json(brief: Brief, file: TextIO) -> None:
    """Write one object. Text is exact, and all that is not ASCII is escaped, so no terminal acts on it."""
    about = {"run_id": brief.run_id, "since": brief.since, "newest_published": brief.newest, "follow": brief.follow}
    json.dump(about | {"items": [_json_item(item) for item in brief.items]}, file, indent=1, default=str)
    file.write("\n")


def write_atom(brief: Brief, file: TextIO) -> None:
    """Write a feed (RFC 4287) with an entry for each item. Titles are declared as text, and content is escaped HTML."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=lasting_id("feed", brief.folder_id, *sorted(brief.follow)), updated=_instant(brief.started))
    SubElement(feed, "title", type="text").text = _title(brief)
    _add(SubElement(feed, "author"), name="mtls-spark")
    for item in brief.items:
        entry, row = SubElement(feed, "entry"), item.telling.entry
        _add(entry, id=item.id, updated=_instant(item.found))
        SubElement(entry, "title", type="text").text = _entry_title(item)
        SubElement(entry, "category", term=item.kind)
        if url := web_url(row["url"]):
            SubElement(entry, "link", href=url)
        content = f"<p><b>{row['date']}</b> {html_sentence(row)}{_also(item, html_link)}</p>"
        if item.story:
            about = f"{item.story.title}: {span_and_size(item.story)}. Timeline {item.story.timeline_id}."
            content += f"<p>{escaped(about)}</p>"
        SubElement(entry, "content", type="html").text = content
    ElementTree.indent(feed)
    file.write(f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(feed, "unicode")}\n')


def _title(brief: Brief) -> str:
    return f"Briefing on {', '.join(brief.follow)}" if brief.follow else "Briefing"


def _summary(brief: Brief) -> str:
    kinds = [item.kind for item in brief.items]
    nouns = [
        ("story", "new story", "new stories"),
        ("development", "development", ""),
        ("event", "event with no story yet", "events with no story yet"),
    ]
    counts = ", ".join(counted(kinds.count(kind), one, many) for kind, one, many in nouns if kind in kinds)
    span = f"Run {brief.run_id}, " + (f"since run {brief.since}" if brief.since else "the first")
    return (f"News to {brief.newest}. " if brief.newest else "") + f"{span}: {counts or 'nothing new'}."


def _also(item: Item, link: Callable[[Row], str]) -> str:
    """Link the first report of each other outlet."""
    firsts: dict[str, Row] = {}
    for report in item.telling.reports:
        firsts.setdefault(source_name(report["source"], report["url"]), report)
    own = source_name(item.telling.entry["source"], item.telling.entry["url"])
    others = [report for name, report in firsts.items() if name not in (own, "")]
    return f" Also in {', '.join(map(link, others[:_OTHER_SOURCES]))}." if others else ""


def _entry_title(item: Item) -> str:
    parts: Sequence[str] = [item.telling.entry["text"]]
    if item.story:
        parts = (
            ["New story", item.story.title, item.story.subtitle] if item.kind == "story" else [item.story.name, *parts]
        )
    title = plain(": ".join(filter(None, parts)))
    return title if len(title) <= _LONGEST_TITLE else f"{textwrap.wrap(title, _LONGEST_TITLE - 2)[0]} …"


def _json_item(item: Item) -> dict[str, Any]:
    entry = item.telling.entry
    return {
        "id": item.id,
        "kind": item.kind,
        "run_id": item.run_id,
        **{column: getattr(item.story, column, None) or None for column in ("timeline_id", "name", "headline")},
        **{column: entry[column] for column in ("date", "date_stated", "text", "sentence_id", "source")},
        "url": web_url(entry["url"]),
        **{column: entry[column] for column in ("n_reports", "n_sources")},
        "reports": [
            {column: report[column] for column in ("source", "title", "published")} | {"url": web_url(report["url"])}
            for report in item.telling.reports
        ],
    }


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


FORMATS = {"markdown": write_markdown, "json": write_json, "atom": write_atom}
