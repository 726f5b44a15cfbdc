"""Choosing a briefing's items, so that each event is told once.

The kept runs are read in order. An event belongs to the first run that told it, and takes its id from that run's
sentence. So neither a later rewording nor an earlier `--since` changes the id.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import chain

from mtls_spark.errors import UsageError
from mtls_spark.method.edits import dropped_and_pinned
from mtls_spark.method.entries.rows import LOOKS_BACK, likeness
from mtls_spark.present.brief.news import RunNews, Telling, read_news, read_recent
from mtls_spark.present.brief.weighing import weigh, with_coverage
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row, Story, current_ids, read_stories
from mtls_spark.present.subjects import entities_of, holds_name, spellings_of
from mtls_spark.present.words import Query
from mtls_spark.store.reader import PublishedRun, last_night

_NAMESPACE = uuid.UUID("6f0c1d52-83b7-4a39-9d0e-5b1f7c2a64e8")  # changing it would make every reader alert again
_REMEMBERED_RUNS = 7
_ENTRIES = "FROM entries WHERE timeline_id IN (SELECT unnest($ids)::TEXT) AND position = 1 ORDER BY date DESC"
# The likeness at which two sentences tell one event: of the same day and story, and otherwise.
_RETOLD_NEARBY, _RETOLD = 0.35, 0.6


@dataclass(frozen=True)
class Item:
    """Its `kind` is a new `story`, a story's `development`, or an `event` with no story. A client's briefing adds each
    other `mention`, and those in `passing`. `found` is when its run began, and `context` its story's entry before."""

    kind: str
    id: str
    run_id: str
    found: datetime
    story: Story | None
    telling: Telling
    weight: float = 0
    context: Row | None = None


@dataclass(frozen=True)
class Brief:
    """The items between two runs, the most important first. `since` is None for a folder's first run.

    `new_articles` has the id and the start of the run that brought each.
    """

    run_id: str
    since: str | None
    started: datetime
    newest: date | None
    follow: list[str]
    items: list[Item]
    folder_id: str
    stories: dict[str, Story]
    new_articles: dict[str, tuple[str, datetime]]
    client: str = ""


def lasting_id(*parts: str) -> str:
    return uuid.uuid5(_NAMESPACE, "\n".join(parts)).urn


def make_brief(run: PublishedRun, since: PublishedRun | None, follow: Sequence[Query], *, whole: bool = False) -> Brief:
    """Gather the news after `since`. If that is None, gather the last night's, or that of the `whole` kept history."""
    runs, n_earlier = _history(run, since, whole)
    stories = {story.timeline_id: story for story in read_stories(run, rows=False)}
    current, (dropped, _) = current_ids(run), dropped_and_pinned(run.commit.edits)
    told, items, new_articles = _Told(), [], dict[str, tuple[str, datetime]]()
    for number, (one, before) in enumerate(zip(runs, [None, *runs], strict=False)):
        news, found = read_news(one, before), []
        for kind, key, telling in _untold(news, told, current):
            story = stories.get(current.get(telling.entry["timeline_id"]) or "")
            if (story or kind == "event") and telling.entry["sentence_id"] not in dropped:
                found.append(Item(kind, lasting_id(key), news.run_id, news.started, story, telling))
        if number >= n_earlier:
            recent, new = read_recent(one, before, news.first_day)
            items += _weighed(_followed(run, found, follow) if follow else found, recent, new)
            new_articles |= dict.fromkeys(new, (news.run_id, news.started))
    items.sort(key=lambda item: (item.weight, item.telling.entry["date"]), reverse=True)
    since_id, followed = runs[n_earlier - 1].run_id if n_earlier else None, [query.text for query in follow]
    about = run.run_id, since_id, news.started, news.newest, followed
    return Brief(*about, _with_context(run, items), run.commit.folder_id, stories, new_articles)


def _weighed(items: Sequence[Item], recent: Sequence[Row], new: frozenset[str]) -> list[Item]:
    tellings = with_coverage([item.telling for item in items], recent)
    return [replace(items[at], telling=tellings[at], weight=weight) for at, weight in weigh(tellings, new).items()]


def _with_context(run: PublishedRun, items: Sequence[Item]) -> list[Item]:
    entries = defaultdict(list)
    with connect(run, ["entries"]) as database:
        for row in select(database, _ENTRIES, ids=list({item.story.timeline_id for item in items if item.story})):
            entries[row["timeline_id"]].append(row)

    def context(item: Item) -> Row | None:
        own = entries[item.story.timeline_id] if item.story else []
        return next((row for row in own if row["date"] < item.telling.entry["date"]), None)

    return [replace(item, context=context(item)) for item in items]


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


class _Told:
    """The tellings so far, by their terms, their sentences and their reports."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self._having: dict[object, list[Telling]] = defaultdict(list)

    def add(self, telling: Telling) -> None:
        self.texts.add(telling.entry["text"])
        for key in (*telling.terms, *self._ties(telling)):
            self._having[key].append(telling)

    def near(self, telling: Telling) -> list[Telling]:
        """List those that could tell the same event."""
        shared = Counter(chain.from_iterable(self._having[term] for term in telling.terms))
        least = _RETOLD_NEARBY**2 * len(telling.terms)
        alike = [one for one, n in shared.items() if n >= least and n * n >= least * len(one.terms)]
        return [*alike, *(one for key in self._ties(telling) for one in self._having[key])]

    @staticmethod
    def _ties(telling: Telling) -> set[str]:
        return {telling.entry["text"], telling.entry["sentence_id"], *telling.sentence_ids, *telling.article_ids}


def _untold(news: RunNews, told: _Told, current: Mapping[str, str | None]) -> Iterator[tuple[str, str, Telling]]:
    """Yield the kind, the key and the telling of each of a run's items, and add all its tellings to `told`."""
    fresh, said = [], set(told.texts)
    for telling in news.tellings:
        story = current.get(telling.entry["timeline_id"])
        if telling.is_news and not any(
            _is_retold(telling, one, in_story=current.get(one.entry["timeline_id"]) == story)
            for one in told.near(telling)
        ):
            fresh.append(telling)
        if not telling.entry["scheduled"]:  # a plan does not tell what came of it
            told.add(telling)
    for story in news.new_stories:
        own = [one for one in (*fresh, *news.tellings) if one.entry["timeline_id"] == story and one.recent]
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
    or that give a name in another of its forms."""
    with connect(run, ["entities"]) as database:
        entities = entities_of(database, {item.telling.entry["article_id"] for item in items})
        spellings = {query.text: spellings_of(database, [query.text]) for query in follow}

    def matches(item: Item, query: Query) -> bool:
        entry = item.telling.entry
        titles = [report["title"] for report in item.telling.reports if report["article_id"] == entry["article_id"]]
        if item.story:
            titles += [item.story.name, item.story.headline] if item.kind == "story" else [item.story.name]
        text, names = " | ".join(filter(None, [entry["text"], *titles])), entities[entry["article_id"]]
        forms = {*filter(query.held_by, names), *spellings[query.text]}
        return query.held_by(text) or holds_name(forms, text, names)

    return [item for item in items if any(matches(item, query) for query in follow)]
