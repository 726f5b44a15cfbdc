"""Timelines in other tools' formats."""

import html
import json
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any, TextIO

from mtls_spark.present.rows import write_csv
from mtls_spark.present.safe import markdown, plain, source_name, web_url
from mtls_spark.present.stories import Row, Story, extent, remarks

_CSV_COLUMNS = ("date", "position", "text", "source", "url", "published", "n_reports", "date_stated", "scheduled")
# TimelineJS decodes a group's name and then parses it as HTML, so escaped markup would come alive there.
_LOOKALIKES = str.maketrans("<>&\"'", "‹›＆”’")
_TILSE_RULE = "-" * 32


def export_csv(stories: Sequence[Story], file: TextIO) -> None:
    """Write a row for each entry."""
    rows = (
        [
            story.timeline_id,
            story.rank,
            story.headline,
            *map((entry | {"url": web_url(entry["url"])}).get, _CSV_COLUMNS),
        ]
        for story in stories
        for entry in story.entries
    )
    write_csv(["timeline_id", "rank", "headline", *_CSV_COLUMNS], rows, file)


def export_markdown(stories: Sequence[Story], file: TextIO) -> None:
    """Write a section for each story, and a list item for each entry."""
    for story in stories:
        file.write(f"## {markdown(story.headline)}\n\n{extent(story)}. Timeline {markdown(story.timeline_id)}.\n\n")
        for entry in story.entries:
            name, url = markdown(source_name(entry["source"], entry["url"])), web_url(entry["url"])
            # A renderer decodes entities in an address, and would make "&copy;" a sign.
            link = f"[{name}]({url.replace('&', '&amp;') if ';' in url else url})" if url else name
            file.write(f"- **{entry['date']}** {markdown(entry['text'])}{_credit(link, entry)}\n")
        file.write("\n")


def export_tilse(stories: Sequence[Story], file: TextIO) -> None:
    """Write one story as tilse does: a date, its sentences, a rule."""
    (story,) = stories
    for day, entries in _days(story):
        file.writelines(f"{line}\n" for line in (day, *(plain(entry["text"]) for entry in entries), _TILSE_RULE))


def export_timelinejs(stories: Sequence[Story], file: TextIO) -> None:
    """Write Knight Lab's TimelineJS JSON: a slide for each date, and a group for each of several stories."""
    alone = len(stories) == 1
    title = (stories[0].headline, extent(stories[0])) if alone else ("Timelines", f"{len(stories)} stories")
    slides = [_slide(story, day, entries, grouped=not alone) for story in stories for day, entries in _days(story)]
    document = {"title": {"text": {"headline": _html(title[0]), "text": title[1]}, "autolink": False}, "events": slides}
    json.dump(document, file, indent=1)
    file.write("\n")


def _slide(story: Story, day: date, entries: list[Row], *, grouped: bool) -> dict[str, Any]:
    paragraphs = []
    for entry in entries:
        name, url = _html(source_name(entry["source"], entry["url"])), web_url(entry["url"])
        link = f'<a href="{_html(url)}" rel="noopener noreferrer">{name}</a>' if url else name
        paragraphs.append(f"<p>{_html(entry['text'])}{_credit(link, entry)}</p>")
    slide = {
        "unique_id": f"t-{story.timeline_id}-{day}",
        "start_date": {"year": day.year, "month": day.month, "day": day.day},
        "text": {
            "headline": _html(textwrap.shorten(entries[0]["text"], 70, placeholder=" …")),
            "text": "".join(paragraphs),
        },
        "autolink": False,
    }
    group = plain(f"{story.rank}. {story.label or story.headline}").translate(_LOOKALIKES)
    return slide | {"group": group} if grouped else slide


def _html(text: str) -> str:
    """Escape text, since TimelineJS takes every field for HTML."""
    return html.escape(plain(text))


def _credit(link: str, entry: Row) -> str:
    credit = ", ".join(filter(None, [link, *remarks(entry)]))
    return f" ({credit})" if credit else ""


def _days(story: Story) -> Iterator[tuple[date, list[Row]]]:
    return ((day, list(entries)) for day, entries in groupby(story.entries, lambda entry: entry["date"]))


EXPORTS = {"markdown": export_markdown, "csv": export_csv, "timelinejs": export_timelinejs, "tilse": export_tilse}
