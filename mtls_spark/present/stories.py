"""A run's stories as plain objects, for the terminal, the page and the exports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from mtls_spark.errors import UsageError
from mtls_spark.present.safe import plain
from mtls_spark.store.reader import PublishedRun

Row = dict[str, Any]

_SHORTEST_PREFIX = 4


@dataclass(frozen=True)
class Story:
    """A row of `timelines`, with its rows of `entries` and `developments` in date order.

    A run of format 1 gives no `name` and no `latest_headline`. A timeline made on demand for a name has no `rank`.
    """

    timeline_id: str
    rank: int | None
    name: str
    headline: str
    latest_headline: str = ""
    label: str = ""
    first_date: date | None = None
    last_date: date | None = None
    n_articles: int = 0
    n_sources: int = 0
    activity: int = 0
    entries: list[Row] = field(default_factory=list)
    developments: list[Row] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.name or self.headline

    @property
    def subtitle(self) -> str:
        """The headline, unless it is the title."""
        return "" if self.headline == self.title else self.headline

    @property
    def latest(self) -> str:
        """Where the story stands now, unless the headline says so."""
        return "" if self.latest_headline in (self.headline, self.title) else self.latest_headline

    @property
    def subheadings(self) -> list[str]:
        """The lines that go under the title."""
        return [line for line in (self.subtitle, self.latest and f"Latest: {self.latest}") if line]

    @property
    def further_developments(self) -> list[Row]:
        """The developments whose event is not on the timeline, newest first."""
        shown = {entry["event_id"] for entry in self.entries}
        rows = [row for row in self.developments if row["event_id"] not in shown]
        return sorted(rows, key=lambda row: row["date"], reverse=True)


def read_stories(run: PublishedRun) -> list[Story]:
    """Read every story, by rank."""
    entries, developments = _by_story(run, "entries"), _by_story(run, "developments")
    return [
        Story(
            timeline_id=row["timeline_id"],
            rank=row["rank"],
            name=row["name"] or "",
            headline=row["headline"] or row["name"] or row["label"] or row["timeline_id"],
            latest_headline=row["latest_headline"] or "",
            label=row["label"] or "",
            first_date=row["first_date"],
            last_date=row["last_date"],
            n_articles=row["n_articles"] or 0,
            n_sources=row["n_sources"] or 0,
            activity=row["activity"] or 0,
            entries=entries[row["timeline_id"]],
            developments=developments[row["timeline_id"]],
        )
        for row in run.read("timelines").sort_by("rank").to_pylist()
    ]


def pick(run: PublishedRun, stories: Sequence[Story], ids: Sequence[str]) -> list[Story]:
    """Find the stories that carry on these ids, each of which may be old, or cut short."""
    by_id = {story.timeline_id: story for story in stories}
    current = current_ids(run) | {name: name for name in by_id}
    picked = {}
    for given in ids:
        names = [given] if given in current else [name for name in current if name.startswith(given)]
        if not names or (given not in current and len(given) < _SHORTEST_PREFIX):
            raise UsageError(f"Run {run.run_id} knows no timeline {plain(given)!r}. `mtls show` lists the ids.")
        if len(names) > 1:
            raise UsageError(f"{len(names)} timeline ids start with {plain(given)!r}. Give more of the id.")
        successor = current[names[0]]
        if successor is None or successor not in by_id:
            raise UsageError(f"Timeline {names[0]} is gone from run {run.run_id}. Try an earlier run, with --run.")
        picked[successor] = by_id[successor]
    return list(picked.values())


def current_ids(run: PublishedRun) -> dict[str, str | None]:
    """Map every id ever published to the one that carries it on."""
    return {row["timeline_id"]: row["current_id"] for row in run.read("timeline_ids").to_pylist()}


def counted(number: int, one: str, many: str = "") -> str:
    """Write a number with its noun."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def span_and_size(story: Story) -> str:
    """Say how long and how large a story is."""
    days = dict.fromkeys(str(day) for day in (story.first_date, story.last_date) if day)
    return ", ".join(
        filter(None, [" to ".join(days), counted(story.n_articles, "article") + _outlets(story.n_sources)])
    )


def trust_notes(entry: Row) -> list[str]:
    """Say how far an entry can be trusted."""
    reports = entry["n_reports"] or 0
    notes = [counted(reports, "report") + _outlets(entry["n_sources"])] if reports > 1 else []
    if entry["scheduled"]:
        notes.append("scheduled")
    return notes if entry["date_stated"] else [*notes, "date assumed"]


def _outlets(number: int | None) -> str:
    return f" from {counted(number, 'outlet')}" if number else ""


def _by_story(run: PublishedRun, table: str) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in run.read(table).sort_by([("date", "ascending"), ("position", "ascending")]).to_pylist():
        grouped[row["timeline_id"]].append(row)
    return grouped
