"""Choosing a briefing's items, so that each event is told once.

The kept runs are read in order. An event belongs to the first run that told it, and takes its id from that run's
sentence. So neither a later rewording nor an earlier `--since` changes the id.
"""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from mtls_spark.errors import UsageError
from mtls_spark.method.edits import dropped_and_pinned
from mtls_spark.method.entries.rows import LOOKS_BACK, likeness
from mtls_spark.present.brief.news import RunNews, Telling, read_news
from mtls_spark.present.sql import connect
from mtls_spark.present.stories import Story, current_ids, read_stories
from mtls_spark.present.subjects import entities_of, offset_of_name
from mtls_spark.present.words import Query
from mtls_spark.store.reader import PublishedRun, last_night

KINDS = ("story", "development", "event")
_NAMESPACE = uuid.UUID("6f0c1d52-83b7-4a39-9d0e-5b1f7c2a64e8")  # changing it would make every reader alert again
_REMEMBERED_RUNS = 7
# The likeness at which two sentences tell one event: of the same day and story, and otherwise.
_RETOLD_NEARBY, _RETOLD = 0.35, 0.6


@dataclass(frozen=True)
class Item:
    """A new story, a story's development, or an event with no story. `found` is when its run began."""

    kind: str
    id: str
    run_id: str
    found: datetime
    story: Story | None
    telling: Telling


@dataclass(frozen=True)
class Brief:
    """The items between two runs. `since` is None for a folder's first run."""

    run_id: str
    since: str | None
    started: datetime
    newest: date | None
    follow: list[str]
    items: list[Item]
    folder_id: str


def lasting_id(*parts: str) -> str:
    return uuid.uuid5(_NAMESPACE, "\n".join(parts)).urn


def make_brief(run: PublishedRun, since: PublishedRun | None, follow: Sequence[Query], *, whole: bool = False) -> Brief:
    """Gather the news after `since`. If that is None, gather the last night's, or that of the `whole` kept history."""
    runs, n_earlier = _history(run, since, whole)
    each_run = [read_news(one, before) for one, before in zip(runs, [None, *runs], strict=False)]
    stories = {story.timeline_id: story for story in read_stories(run)}
    current = current_ids(run)
    dropped, _ = dropped_and_pinned(run.commit.edits)
    told: list[Telling] = []
    items = []
    for number, news in enumerate(each_run):
        for kind, key, telling in _untold(news, told, current):
            story = stories.get(current.get(telling.entry["timeline_id"]) or "")
            wanted = (story or kind == "event") and telling.entry["sentence_id"] not in dropped
            if number >= n_earlier and wanted:
                items.append(Item(kind, lasting_id(key), news.run_id, news.started, story, telling))
    chosen = _followed(run, items, follow) if follow else items
    chosen.sort(key=lambda item: (item.telling.entry["date"], item.telling.entry["n_reports"]), reverse=True)
    chosen.sort(key=lambda item: KINDS.index(item.kind))
    since_id = runs[n_earlier - 1].run_id if n_earlier else None
    last = each_run[-1]
    return Brief(
        run.run_id, since_id, last.started, last.newest, [query.text for query in follow], chosen, run.commit.folder_id
    )


def _history(run: PublishedRun, since: PublishedRun | None, whole: bool) -> tuple[list[PublishedRun], int]:
    """List the runs to read, oldest first, and count those of them that only say what was told already."""
    kept = [PublishedRun(run.folder, commit) for commit in run.folder.commits() if commit.number <= run.number]
    if since is None and whole and not kept[0].commit.ancestors:
        return kept, 0
    if since is None and whole and kept[0].number < last_night(run).number:
        return kept, 1  # what was new in the oldest can no longer be told
    if since is None:
        night = last_night(run)
        previous = night.read("run", ["previous_run_id"])[0][0].as_py()
        if previous is None:
            return [one for one in kept if one.number >= night.number], 0
        since = next((one for one in kept if one.run_id == previous), None)
        if since is None:
            raise UsageError(
                f"A briefing compares run {run.run_id} with run {previous}, which is no longer kept."
                " Brief a later run, and keep at least two with the setting run.keep_runs."
            )
    if since.number > run.number:
        raise UsageError(f"Run {since.run_id} is later than run {run.run_id}. Give an earlier one as --since.")
    earlier = [one for one in kept if one.number <= since.number][-_REMEMBERED_RUNS:]
    return earlier + [one for one in kept if one.number > since.number], len(earlier)


def _untold(
    news: RunNews, told: list[Telling], current: Mapping[str, str | None]
) -> Iterator[tuple[str, str, Telling]]:
    """Yield the kind, the key and the telling of each of a run's items, and add all its tellings to `told`."""
    fresh, said = [], {one.entry["text"] for one in told}
    for telling in news.tellings:
        story = current.get(telling.entry["timeline_id"])
        if telling.is_news and not any(
            _is_retold(telling, one, in_story=current.get(one.entry["timeline_id"]) == story) for one in told
        ):
            fresh.append(telling)
        if not telling.entry["scheduled"]:  # a plan does not tell what came of it
            told.append(telling)
    for story in news.new_stories:
        own = [one for one in (*fresh, *news.tellings) if one.entry["timeline_id"] == story]
        # Its event may have been told while it had no story. Another report's words then announce the story.
        others = [replace(one, entry=one.entry | report) for one in own for report in one.reports]
        if first := next((one for one in (*own, *others) if one.entry["text"] not in said), None):
            fresh = [one for one in fresh if one is not first]
            yield "story", f"story {story}", first
    for telling in fresh:
        kind = "development" if telling.entry["timeline_id"] else "event"
        yield kind, f"sentence {telling.entry['sentence_id']}", telling


def _is_retold(one: Telling, other: Telling, *, in_story: bool) -> bool:
    """Tell whether two sentences are of one event. The events without a story count as being in one.

    Each day of a war is told in much the same words, and a preview in those of the result, so across days it takes
    more: an alert that is lost costs more than one that comes again.
    """
    if one.entry["text"] == other.entry["text"]:
        return True
    alike, apart = likeness(one.terms, other.terms), abs(one.entry["date"] - other.entry["date"]).days
    if apart:
        both_stated = one.entry["date_stated"] and other.entry["date_stated"]
        return apart <= LOOKS_BACK and not both_stated and alike >= _RETOLD
    in_one_event = one.entry["sentence_id"] in other.sentence_ids or other.entry["sentence_id"] in one.sentence_ids
    same_reports = len(one.article_ids & other.article_ids) > 1  # one alone may be a round-up of the day
    return in_one_event or same_reports or alike >= (_RETOLD_NEARBY if in_story else _RETOLD)


def _followed(run: PublishedRun, items: Sequence[Item], follow: Sequence[Query]) -> list[Item]:
    """Keep the items that hold a query's words, in the sentence, its article's title and its story's name together,
    or that give a name in short where their article gives it in full."""
    with connect(run, ["entities"]) as database:
        entities = entities_of(database, {item.telling.entry["article_id"] for item in items})

    def matches(item: Item, query: Query) -> bool:
        entry = item.telling.entry
        titles = [report["title"] for report in item.telling.reports if report["article_id"] == entry["article_id"]]
        if item.story:
            titles += [item.story.name, item.story.headline] if item.kind == "story" else [item.story.name]
        text, names = " | ".join(filter(None, [entry["text"], *titles])), entities[entry["article_id"]]
        return query.held_by(text) or offset_of_name(list(filter(query.held_by, names)), text, names) is not None

    return [item for item in items if any(matches(item, query) for query in follow)]
