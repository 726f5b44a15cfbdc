"""Timelines in other tools' formats."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any, TextIO

from mtls_spark.present.rows import write_csv
from mtls_spark.present.safe import escaped, markdown, plain, source_name, web_url
from mtls_spark.present.stories import Row, Story, span_and_size, trust_notes

_CSV_COLUMNS = (
    *("timeline_id", "rank", "headline", "date", "position", "text", "source", "url", "published"),
    *("n_reports", "date_stated", "scheduled", "n_sources", "name", "latest_headline", "kind", "parent_id"),
)
# TimelineJS decodes a group's name and then parses it as HTML, so escaped markup would come alive there.
_LOOKALIKES = str.maketrans("<>&\"'", "‹›＆”’")
_TILSE_RULE = "-" * 32


def export_csv(stories: Sequence[Story], file: TextIO) -> None:
    """Write a row for each entry."""
    rows = (
        vars(story) | entry | {"timeline_id": story.timeline_id, "url": web_url(entry["url"])}
        for story in stories
        for entry in story.entries
    )
    write_csv(_CSV_COLUMNS, ([row[column] for column in _CSV_COLUMNS] for row in rows), file)


def export_markdown(stories: Sequence[Story], file: TextIO) -> None:
    """Write a section for each story, and a list item for each entry."""
    for story in stories:
        known_by = [f"Timeline {story.timeline_id}", story.standing] if story.rank else []
        facts = " ".join(f"{fact}." for fact in (span_and_size(story), *map(markdown, known_by)) if fact)
        paragraphs = [f"## {markdown(story.title)}", *map(markdown, story.subheadings), facts]
        file.writelines(f"{paragraph}\n\n" for paragraph in paragraphs)
        file.writelines(f"{markdown_item(entry)}\n" for entry in story.entries)
        file.write("\n")


def markdown_item(entry: Row) -> str:
    return f"- **{entry['date']}** {markdown(entry['text'])}{_credit(markdown_link(entry), entry)}"


def markdown_link(article: Row) -> str:
    name, url = markdown(source_name(article["source"], article["url"])), web_url(article["url"])
    # A renderer decodes entities in an address, and would make "&copy;" a sign.
    return f"[{name}]({url.replace('&', '&amp;') if ';' in url else url})" if url else name


def html_sentence(entry: Row) -> str:
    return f"{escaped(entry['text'])}{_credit(html_link(entry), entry)}"


def html_link(article: Row) -> str:
    name, url = escaped(source_name(article["source"], article["url"])), web_url(article["url"])
    return f'<a href="{escaped(url)}" rel="noopener noreferrer">{name}</a>' if url else name


def export_tilse(stories: Sequence[Story], file: TextIO) -> None:
    """Write one story as tilse does: a date, its sentences, a rule."""
    (story,) = stories
    for day, entries in _days(story):
        file.writelines(f"{line}\n" for line in (day, *(plain(entry["text"]) for entry in entries), _TILSE_RULE))


def export_timelinejs(stories: Sequence[Story], file: TextIO) -> None:
    """Write Knight Lab's TimelineJS JSON: a slide for each date, and a group for each of several stories.

    TimelineJS takes every field for HTML.
    """
    alone = len(stories) == 1
    title, lines = "Timelines", [f"{len(stories)} stories"]
    if alone:
        title, lines = stories[0].title, [*stories[0].subheadings, span_and_size(stories[0])]
    slides = [_slide(story, day, entries, grouped=not alone) for story in stories for day, entries in _days(story)]
    text = {"headline": escaped(title), "text": "".join(f"<p>{escaped(line)}</p>" for line in lines)}
    json.dump({"title": {"text": text, "autolink": False}, "events": slides}, file, indent=1)
    file.write("\n")


def _slide(story: Story, day: date, entries: list[Row], *, grouped: bool) -> dict[str, Any]:
    slide = {
        "unique_id": f"t-{story.timeline_id}-{day}",
        "start_date": {"year": day.year, "month": day.month, "day": day.day},
        "text": {
            "headline": escaped(textwrap.shorten(entries[0]["text"], 70, placeholder=" …")),
            "text": "".join(f"<p>{html_sentence(entry)}</p>" for entry in entries),
        },
        "autolink": False,
    }
    group = plain(f"{story.rank}. {story.name or story.label or story.headline}").translate(_LOOKALIKES)
    return slide | {"group": group} if grouped else slide


def _credit(link: str, entry: Row) -> str:
    credit = ", ".join(filter(None, [link, *trust_notes(entry)]))
    return f" ({credit})" if credit else ""


def _days(story: Story) -> Iterator[tuple[date, list[Row]]]:
    return ((day, list(entries)) for day, entries in groupby(story.entries, lambda entry: entry["date"]))


EXPORTS = {"markdown": export_markdown, "csv": export_csv, "timelinejs": export_timelinejs, "tilse": export_tilse}
