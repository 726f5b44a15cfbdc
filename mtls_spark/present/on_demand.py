"""A timeline chosen afresh from a published run's sentences, for a story or a subject."""

import difflib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from duckdb import DuckDBPyConnection

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.config.sources import SourcesConfig
from mtls_spark.errors import UsageError
from mtls_spark.method.edits import dropped_and_pinned
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.timeline import write_timeline
from mtls_spark.present.safe import counted, plain
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row, Story
from mtls_spark.present.subjects import Subject, find_subject
from mtls_spark.present.words import Query
from mtls_spark.store.reader import PublishedRun

_LISTED_SOURCES = 8
_SUBJECT_BAR = 0.2  # a story's bar would keep out what is unlike its other news, but a subject's news may be anything
_TABLES = ("sentences", "articles", "mentions", "entities", "timelines")
_OF_STORY = """
    SELECT s.* FROM sentences s JOIN articles a USING (article_id) JOIN timelines t USING (timeline_id)
    WHERE $story IN (timeline_id, t.parent_id) AND a.status = 'used' ORDER BY s.sentence_id"""
# The tables do not say how likely an article is to be news, or which days its other sentences name.
_ARTICLES = """
    SELECT article_id, published, source, url, title, language, chapter_id, story_similarity, named_days,
           1 AS weight, 0.9::DOUBLE AS news_score
    FROM articles LEFT JOIN (
        SELECT article_id, list(DISTINCT value) AS named_days FROM mentions JOIN sentences USING (sentence_id)
        WHERE precision = 'day' GROUP BY ALL
    ) USING (article_id) WHERE article_id IN (SELECT unnest($ids)::TEXT) ORDER BY article_id"""
_UNSCORED = {"report_score": 0.8, "place": 0, "event_score": None}  # format 1 has neither, and held no flawed sentence
_SOURCES = "SELECT source FROM articles WHERE status = 'used' AND source <> '' GROUP BY 1 ORDER BY count(*) DESC, 1"


@dataclass(frozen=True)
class Limits:
    """The dates and sources to keep within, and the number of dates. Each is open where it is None or empty."""

    first: date | None = None
    last: date | None = None
    sources: Sequence[str] = ()
    dates: int | None = None

    def __str__(self) -> str:
        parts = {"in": " or ".join(map(plain, self.sources)), "from": self.first, "to": self.last}
        return " ".join(f"{word} {value}" for word, value in parts.items() if value)


def timeline_of_story(run: PublishedRun, story: Story, limits: Limits) -> Story:
    with connect(run, _TABLES) as database:
        return _rewritten(run, database, story, select(database, _OF_STORY, story=story.timeline_id), limits)


def timeline_about(run: PublishedRun, queries: Sequence[Query], limits: Limits) -> tuple[Story, list[Subject]]:
    """Make a timeline of any of some subjects, from all the run's articles that are not hidden, in a story or not."""
    with connect(run, _TABLES) as database:
        subjects = [find_subject(database, query) for query in queries]
        sentences = {row["sentence_id"]: row for subject in subjects for row in subject.sentences}
        title = " or ".join(dict.fromkeys(one.title for one in subjects if one.sentences or not sentences))
        if not sentences:
            n = sum(subject.passing for subject in subjects)
            passing = f" It comes up in passing in {counted(n, 'article')}." if n else ""
            advice = plain(", ".join(name for subject in subjects for name in subject.namesakes)) or "other words"
            raise UsageError(f"No article in run {run.run_id} is about {title!r}.{passing} Try {advice}.")
        blank = Story(timeline_id="", rank=None, name=title, headline=title)
        return _rewritten(run, database, blank, [sentences[name] for name in sorted(sentences)], limits), subjects


def _rewritten(
    run: PublishedRun, database: DuckDBPyConnection, story: Story, sentences: list[Row], limits: Limits
) -> Story:
    """Give the story new entries, and the counts of the articles that they were chosen from."""
    settings = json.loads(run.commit.settings)
    kept = [row for row in sentences if (limits.first or date.min) <= row["date"] <= (limits.last or date.max)]
    articles = select(database, _ARTICLES, ids=list({row["article_id"] for row in kept}))
    if limits.sources:
        sources = _sources(database, limits.sources, SourcesConfig(**settings.get("sources", {})))
        articles = [row for row in articles if row["source"] in sources]
        ids = {row["article_id"] for row in articles}
        kept = [row for row in kept if row["article_id"] in ids]
    config = TimelinesConfig(
        max_dates=limits.dates or settings["timelines"]["max_dates"],
        sentences_per_date=settings["timelines"]["sentences_per_date"],
        language=settings["timelines"].get("language", ""),  # a run of format 1 has no such setting
    )
    if story.rank is None:  # how well an article fits its own story says nothing of another subject
        articles = [row | {"story_similarity": None, "chapter_id": None} for row in articles]
    own = defaultdict(list)
    for row in kept:
        own[row["article_id"]].append(_UNSCORED | {name: value for name, value in row.items() if value is not None})
    dropped, pinned = dropped_and_pinned(run.commit.edits)
    material = Material((row | {"sentences": own[row["article_id"]]} for row in articles), pinned, dropped)
    written = write_timeline(material, config) if story.rank else write_timeline(material, config, bar=_SUBJECT_BAR)
    entries = written.entries
    if not entries:
        days = sorted(row["date"] for row in sentences)
        advice = f" Its sentences tell of {days[0]} to {days[-1]}." if days and (limits.first or limits.last) else ""
        raise UsageError(f"{f'Nothing on {plain(story.title)!r} is reported {limits}'.strip()}.{advice}")
    return replace(
        story,
        latest_headline="" if limits.last else story.latest_headline,
        first_date=entries[0]["date"],
        last_date=entries[-1]["date"],
        n_articles=len(articles),
        n_sources=len({row["source"] for row in articles} - {None}),
        summary=written.summary,
        entries=entries,
        chronology=written.chronology,
        developments=[],
    )


def _sources(database: DuckDBPyConnection, given: Sequence[str], config: SourcesConfig) -> set[str]:
    """Find the sources that a reader named: in any case, by a joined spelling, or by a part that only one has."""
    known = [row["source"] for row in select(database, _SOURCES)]
    found = set()
    for name in given:
        wanted = config.names().get(name.strip().lower(), name).strip().lower()
        exact = [source for source in known if source.strip().lower() == wanted]
        partly = [source for source in known if wanted in source.lower()]
        if not exact and len(partly) != 1:
            near = partly or difflib.get_close_matches(name, known) or known
            advice = f"Try {', '.join(map(plain, near[:_LISTED_SOURCES]))}." if near else "Its articles name none."
            raise UsageError(f"The run has no source {plain(name)!r}. {advice}")
        found.update(exact or partly)
    return found
