"""The page for editors: one HTML file that holds its styles, its script and its data."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from mtls_spark.present.page.data import payload
from mtls_spark.present.page.facts import gather
from mtls_spark.present.safe import escaped, source_name
from mtls_spark.present.stories import Story, span_and_size
from mtls_spark.store.reader import PublishedRun

_STYLES = ("screen.css", "narrow.css", "print.css")
_SCRIPTS = (
    "basics.js",
    "search.js",
    "charts.js",
    "front.js",
    "news.js",
    "entry.js",
    "story.js",
    "context.js",
    "main.js",
)
_DATA_BYTES = 7_000_000  # past this the evidence is thinned, so that the page can still be sent by mail
_EVIDENCE = (6, 2, 0)  # other reports for each entry
_FALLBACK_STORIES = 20


def stories_for_page(stories: Sequence[Story], top: int) -> list[Story]:
    """Take the first stories, and all with news in the last days: that has not had time to rank high."""
    return [story for place, story in enumerate(stories) if place < top or story.momentum]


def render_page(run: PublishedRun, stories: Sequence[Story]) -> str:
    """Write the page for these stories of a run."""
    facts = gather(run, stories)
    for evidence in _EVIDENCE:
        # Packed, the data is a third of the size, and holds no character that could end its element.
        packed = gzip.compress(json.dumps(payload(facts, evidence), separators=(",", ":")).encode(), 6, mtime=0)
        data = base64.b64encode(packed).decode()
        if len(data) <= _DATA_BYTES:
            break
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Template(_asset("page.html")).substitute(
        policy=policy, style=style, script=script, data=data, fallback=_fallback(stories)
    )


def _fallback(stories: Sequence[Story]) -> str:
    """List the first timelines for a viewer that runs no script, such as a mail program's preview."""
    lines = [_element("p", "Scripts are off, so this is a plain list of the first stories. A browser shows the rest.")]
    for story in stories[:_FALLBACK_STORIES]:
        lines += [
            _element("h2", story.title),
            *(_element("p", line) for line in [*story.subheadings, span_and_size(story)]),
        ]
        for entry in story.entries:
            source = source_name(entry["source"], entry["url"])
            lines.append(_element("p", f"{entry['date']}: {entry['text']}" + (f" ({source})" if source else "")))
    return "\n".join(lines)


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escaped(text)}</{tag}>"


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
