"""Timelines in a terminal."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

from mtls_spark.present.safe import counted, plain, source_name
from mtls_spark.present.stories import Row, Story, read_stories, span_and_size, trust_notes
from mtls_spark.store.reader import PublishedRun

_FEW = 8  # so many stories are printed whole; more would scroll the first out of sight
_LISTED = 20
_WIDEST = 110
_MARGIN = " " * 14


def show(
    run: PublishedRun, stories: Sequence[Story] | None = None, *, everything: bool = False, file: TextIO | None = None
) -> None:
    """Print the run's stories, or those given: whole if they are few, or else the first with one entry each."""
    stories = read_stories(run) if stories is None else stories
    width = max(40, min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST))
    console = Console(file=file, soft_wrap=True, force_jupyter=False)
    whole = everything or len(stories) <= _FEW
    if not stories:
        console.print(Text(f"Run {run.run_id} has no timelines. The `articles` table says what became of each record."))
    for story in stories if whole else stories[:_LISTED]:
        body = _timeline(story, width) if whole else _entries(_latest(story), width)
        console.print(Text("\n").join([*_heading(story, width), *body, Text()]))
    if not whole:
        note = (
            f"{min(_LISTED, len(stories))} of {counted(len(stories), 'timeline')}, each with its latest entry. "
            "--timeline ID prints one whole, --query TEXT searches, and --all prints everything."
        )
        console.print(Text(textwrap.fill(note, width), "dim"))


def _heading(story: Story, width: int) -> Iterator[Text]:
    number = f"{story.rank}. " if story.rank else ""
    indent = " " * len(number)
    yield Text(textwrap.fill(number + plain(story.title), width, subsequent_indent=indent), "bold")
    for line in story.subheadings:
        yield Text(_fill(plain(line), width, indent))
    known_by = [story.timeline_id, "" if story.name else story.label] if story.rank else []
    facts = " | ".join(filter(None, [*map(plain, known_by), span_and_size(story), plain(story.standing)]))
    yield Text(_fill(facts, width, indent), "dim")


def _timeline(story: Story, width: int) -> Iterator[Text]:
    yield Text()
    yield from _entries(story.entries, width)
    if developments := story.further_developments:
        yield Text("\n  Latest developments", "italic")
        yield from _entries(developments, width)
    if story.parts:
        yield Text("\n  Stories", "italic")
        yield from (Text(_fill(f"{name} {plain(title)}", width, "  ")) for name, title in story.parts[:_LISTED])
        if more := len(story.parts[_LISTED:]):
            yield Text(f"  and {more:,} more", "dim")
    if more := len(story.chronology) - len(story.entries):
        yield Text(f"\n  --chronology adds {counted(more, 'line')}.", "dim")


def _latest(story: Story) -> list[Row]:
    rows = story.developments + story.entries
    past = [row for row in rows if not row["scheduled"]] or rows
    return [max(past, key=lambda row: row["date"])] if past else []


def _entries(entries: Sequence[Row], width: int) -> Iterator[Text]:
    previous = None
    for entry in entries:
        credit = ", ".join(filter(None, [source_name(entry["source"], entry["url"]), *trust_notes(entry)]))
        sentence = plain(entry["text"])
        wrapped = _fill(f"{sentence} ({credit})" if credit else sentence, width, _MARGIN)
        margin = ("+ ".rjust(len(_MARGIN)), "dim") if entry["date"] == previous else (f"  {entry['date']}  ", "cyan")
        line = Text.assemble(margin, wrapped[len(_MARGIN) :])
        if credit:
            line.stylize("dim", _last_characters(line.plain, f"({credit})"))
        previous = entry["date"]
        yield line


def _fill(text: str, width: int, indent: str) -> str:
    return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _last_characters(wrapped: str, tail: str) -> int:
    """Find where `tail` starts in text that ends with it, whatever wrapping did to its spaces."""
    marks = [index for index, char in enumerate(wrapped) if not char.isspace()]
    return marks[-len("".join(tail.split()))]
