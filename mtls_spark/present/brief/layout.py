"""A briefing for the eye, as Markdown or as an email. The two have one layout: the main items, and the rest below."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from mtls_spark.present.brief.items import Brief, Item
from mtls_spark.present.evidence import first_reports
from mtls_spark.present.exports import html_link, markdown_link
from mtls_spark.present.safe import counted, escaped, markdown, source_name
from mtls_spark.present.stories import Row

_MAIN = 10  # items, which take about three minutes to read
_NAMED = 4  # outlets
_NOUNS = {
    "story": ("new story", "new stories"),
    "development": ("development", ""),
    "event": ("event with no story yet", "events with no story yet"),
    "mention": ("other mention", ""),
    "passing": ("mention in passing", "mentions in passing"),
}
# Mail programs drop style sheets, so each element carries its own.
_BODY = "max-width:640px;margin:0 auto;padding:16px;font:16px/1.45 Georgia,serif;color:#1b1b1a;overflow-wrap:anywhere"
_HEADING, _TEXT = "margin:24px 0 4px;font-size:19px", "margin:4px 0"
_NOTE = "margin:4px 0;font:13px/1.45 Arial,sans-serif;color:#63625d"


@dataclass(frozen=True)
class Markup:
    """How a format spells the crawl's text, and a link to an article."""

    text: Callable[[object], str]
    link: Callable[[Row], str]


MARKDOWN, HTML = Markup(markdown, markdown_link), Markup(escaped, html_link)


def write_markdown(brief: Brief, file: TextIO) -> None:
    main, folded = _parts(brief)
    paragraphs = [f"# {markdown(title(brief))}", _summary(brief)]
    for number, item in enumerate(main, 1):
        paragraphs += [f"## {number}. {markdown(_heading(item))}", _line(item, MARKDOWN), *notes(item, MARKDOWN)]
    for heading, items in folded:
        paragraphs += [f"## {heading}", "\n".join(f"- {_in_brief(item, MARKDOWN)}" for item in items)]
    file.write("\n\n".join(paragraphs) + "\n")


def write_html(brief: Brief, file: TextIO) -> None:
    """Write one file with no script, which loads nothing."""
    main, folded = _parts(brief)
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{escaped(title(brief))}</title></head><body><div style="{_BODY}">',
        f'<h1 style="{_TEXT}">{escaped(title(brief))}</h1><p style="{_NOTE}">{_summary(brief)}</p>',
    ]
    for number, item in enumerate(main, 1):
        lines.append(f'<h2 style="{_HEADING}">{number}. {escaped(_heading(item))}</h2>')
        lines.append(f'<p style="{_TEXT}">{_line(item, HTML)}</p>')
        lines += (f'<p style="{_NOTE}">{note}</p>' for note in notes(item, HTML))
    for heading, items in folded:
        lines.append(f'<details><summary style="{_HEADING}">{heading}</summary><ul style="{_NOTE};padding-left:18px">')
        lines += [*(f"<li>{_in_brief(item, HTML)}</li>" for item in items), "</ul></details>"]
    file.write("\n".join([*lines, "</div></body></html>\n"]))


def title(brief: Brief) -> str:
    about = f" on {', '.join(brief.follow)}" * bool(brief.follow)
    return f"Briefing{about}" + f" for {brief.client}" * bool(brief.client)


def notes(item: Item, markup: Markup) -> Iterator[str]:
    """Say who reported it and who was first, and what came before."""
    entry, outlets = item.telling.entry, dict[str, Row]()
    for report in item.telling.reports:
        outlets.setdefault(source_name(report["source"], report["url"]), report)
    first = first_reports(item.telling.reports)
    later = [report for report in outlets.values() if all(report["source"] != one["source"] for one in first)]
    facts = [counted(entry["n_reports"], "report") + f" from {counted(len(outlets), 'outlet')}" * bool(first)]
    facts += [f"{'Joint first' if first[1:] else 'First'}: {_listed(first, markup)}"] if first else []
    facts += [f"Then {_listed(later, markup)}"] if first and later else []
    facts += [f"Timeline {markup.text(item.story.timeline_id)}"] if item.story else []
    yield ". ".join(facts) + "."
    if item.context:
        yield f"Before, on {item.context['date']}: {markup.text(item.context['text'])}"


def _parts(brief: Brief) -> tuple[list[Item], list[tuple[str, list[Item]]]]:
    """A client's mentions outside any story are never folded away behind the others."""
    events = [item for item in brief.items if item.kind not in ("mention", "passing")]
    mentions = [item for item in brief.items if item.kind == "mention"]
    folded = {
        "Mentions outside any story": [item for item in mentions if not item.story],
        "More news": events[_MAIN:],
        "Other mentions": [item for item in mentions if item.story],
        "In passing": [item for item in brief.items if item.kind == "passing"],
    }
    return events[:_MAIN], [(f"{heading} ({len(items):,})", items) for heading, items in folded.items() if items]


def _summary(brief: Brief) -> str:
    kinds = Counter(item.kind for item in brief.items)
    counts = ", ".join(counted(kinds[kind], *nouns) for kind, nouns in _NOUNS.items() if kinds[kind])
    span = f"Run {brief.run_id}, " + (f"since run {brief.since}" if brief.since else "the first")
    return (f"News to {brief.newest}. " if brief.newest else "") + f"{span}: {counts or 'nothing new'}."


def _heading(item: Item) -> str:
    return "New story: " * (item.kind == "story") + item.story.title if item.story else "No story yet"


def _line(item: Item, markup: Markup) -> str:
    entry = item.telling.entry
    credit = ", ".join(filter(None, [markup.link(entry), str(entry["date"])]))
    return f"{markup.text(entry['text'])} ({credit})"


def _in_brief(item: Item, markup: Markup) -> str:
    return f"{markup.text(_heading(item))}: " * bool(item.story) + _line(item, markup)


def _listed(reports: Sequence[Row], markup: Markup) -> str:
    more = len(reports[_NAMED:])
    return ", ".join(map(markup.link, reports[:_NAMED])) + f" and {more:,} more" * bool(more)
