"""A run's stories as plain objects, for the terminal, the page and the exports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from mtls_spark.errors import UsageError
from mtls_spark.method.stories.kinds import STORY, TOPIC
from mtls_spark.present.safe import counted, plain
from mtls_spark.store.reader import PublishedRun

Row = dict[str, Any]

_SHORTEST_PREFIX = 4


@dataclass(frozen=True)
class Story:
    """A row of `timelines`, with its rows of `entries`, `chronology` and `developments` in date order.

    A run of format 1 gives no `name` and no `latest_headline`, and one of format 2 no `summary`, `category`,
    `countries` or topics. Their `activity` stands in for `momentum`.
    A timeline made on demand for a name has no `rank`.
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
    kind: str = STORY
    parent_id: str | None = None
    parent_name: str = ""
    parts: list[tuple[str, str]] = field(default_factory=list)  # the id and the name of each of a topic's stories
    summary: str = ""
    category: str | None = None
    countries: list[str] = field(default_factory=list)
    momentum: float = 0
    entries: list[Row] = field(default_factory=list)
    chronology: list[Row] = field(default_factory=list)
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
    def standing(self) -> str:
        """Its place among the other timelines."""
        if self.kind == TOPIC:
            return f"A topic of {counted(len(self.parts), 'story', 'stories')}" if self.parts else "A topic"
        return self.parent_name and f"Part of {self.parent_name}"

    def in_full(self) -> "Story":
        """Put the chronology in the place of the entries."""
        return replace(self, entries=self.chronology)

    @property
    def further_developments(self) -> list[Row]:
        """The developments whose event is not on the timeline, newest first."""
        shown = {entry["event_id"] for entry in self.entries}
        rows = [row for row in self.developments if row["event_id"] not in shown]
        return sorted(rows, key=lambda row: row["date"], reverse=True)


def read_stories(run: PublishedRun, *, rows: bool = True) -> list[Story]:
    """Read every story, by rank. Without its `rows`, that is quicker."""
    entries, chronology, developments = (
        _by_story(run, table) if rows else defaultdict[str, list[Row]](list)
        for table in ("entries", "chronology", "developments")
    )
    timelines, parts = run.read("timelines").sort_by("rank").to_pylist(), defaultdict(list)
    names = {row["timeline_id"]: row["name"] for row in timelines}
    for row in timelines:
        parts[row["parent_id"]].append((row["timeline_id"], row["name"]))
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
            kind=row["kind"] or STORY,
            parent_id=row["parent_id"],
            parent_name=names.get(row["parent_id"], ""),
            parts=parts[row["timeline_id"]],
            summary=row["summary"] or "",
            category=row["category"],
            countries=row["countries"] or [],
            momentum=row["activity"] or 0 if row["momentum"] is None else row["momentum"],
            entries=entries[row["timeline_id"]],
            chronology=chronology[row["timeline_id"]] or entries[row["timeline_id"]],
            developments=developments[row["timeline_id"]],
        )
        for row in timelines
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
            raise UsageError(
                f"Timeline {names[0]} is gone from run {run.run_id}. `mtls show --run RUN` reads an earlier one."
            )
        picked[successor] = by_id[successor]
    return list(picked.values())


def current_ids(run: PublishedRun) -> dict[str, str | None]:
    """Map every id ever published to the one that carries it on."""
    return {row["timeline_id"]: row["current_id"] for row in run.read("timeline_ids").to_pylist()}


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
