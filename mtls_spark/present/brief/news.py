"""What one run has to tell of the crawl's last days."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.method.edits import HIDDEN
from mtls_spark.method.entries.rows import terms_of
from mtls_spark.present.evidence import count_reports, find_reports
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row, current_ids
from mtls_spark.store.reader import PublishedRun

_LATE = timedelta(days=2)  # an event may be this much older than the newest article of the run before, and be news
_MANY_REPORTS, _MANY_OUTLETS = 3, 2  # either makes an event much reported

_LAST_DAY_TOLD = "SELECT least($newest, (SELECT max(date) FROM developments WHERE NOT scheduled)) AS day"
# After several days without a run, the earlier ones' news is among the entries only.
# A topic leaves its stories' news to them.
_OF_STORIES = """
    SELECT * FROM (
        FROM developments
        UNION ALL SELECT entries.* FROM entries SEMI JOIN articles USING (article_id, timeline_id)
        WHERE date >= $first_news_day AND (timeline_id IN (SELECT unnest($new_stories)::TEXT) OR sentence_id NOT IN (
            SELECT sentence_id FROM changes WHERE cause IN ('revision', 'edit') AND change IN ('added', 'reworded')))
    )
    QUALIFY row_number() OVER (PARTITION BY sentence_id ORDER BY position) = 1
    ORDER BY n_reports DESC, date DESC, position, sentence_id"""
_NEW_STORIES = """
    SELECT timeline_id, cause FROM changes ANTI JOIN (FROM timelines WHERE kind = 'topic') USING (timeline_id)
    WHERE change = 'new' AND coalesce(cause, 'news') = 'news'"""
_EVENTS = """
    SELECT event_id, list(sentence_id) AS sentence_ids FROM sentences
    WHERE event_id IN (SELECT unnest($events)::TEXT) GROUP BY event_id"""
_OPENINGS = """
    SELECT article_id, source, url, title, published, language,
           coalesce(arg_min(text, (place < 0, char_start)), '') AS lead_text
    FROM articles LEFT JOIN sentences USING (article_id)
    WHERE status = 'used' AND published >= $first_day AND unplaced IS DISTINCT FROM $hidden
    GROUP BY ALL ORDER BY published, article_id"""
# An event is told by an article that opens with it. Elsewhere it is mostly background.
_WITHOUT_STORY = """
    WITH loose AS (
        SELECT s.*, a.source, a.url, a.published,
               char_start = min(char_start) OVER (PARTITION BY article_id) AS opens
        FROM sentences s JOIN articles a USING (article_id)
        WHERE a.timeline_id IS NULL AND a.published >= $first_news_day
            AND coalesce(a.unplaced, '') NOT IN ('routine', $hidden)
    )
    SELECT loose.*, NULL AS timeline_id, false AS scheduled FROM loose JOIN events e USING (event_id)
    WHERE opens AND e.timeline_id IS NULL AND e.n_articles > 1 AND loose.date BETWEEN $first_news_day AND published
    QUALIFY row_number() OVER (PARTITION BY event_id ORDER BY similarity DESC, sentence_id) = 1
    ORDER BY e.n_articles DESC, sentence_id"""


@dataclass(frozen=True, eq=False)
class Telling:
    """A sentence that tells an event, as a row like those of `entries`, and the event's reports.

    `sentence_ids` are all those of the event. `recent` says that its date is late enough to be news.
    `n_new_reports` counts its reports that the run before lacked, and `n_before` the articles of earlier days that
    read like it. Once other articles on the event are added to the `reports`, `n_confirming` counts those from before.
    """

    entry: Row
    reports: list[Row]
    sentence_ids: frozenset[str]
    recent: bool
    n_new_reports: int
    n_before: int = 0
    n_confirming: int = 0

    @cached_property
    def terms(self) -> frozenset[int]:
        return terms_of(self.entry["text"])

    @cached_property
    def article_ids(self) -> frozenset[str]:
        return frozenset(report["article_id"] for report in self.reports)

    @property
    def is_news(self) -> bool:
        return self.recent and self.n_new_reports > 0


@dataclass(frozen=True)
class RunNews:
    """A run's tellings, most reported first, and its stories that are news. No event before `first_day` is."""

    run_id: str
    started: datetime
    newest: date | None
    first_day: date
    tellings: list[Telling]
    new_stories: list[str]


def read_news(run: PublishedRun, before: PublishedRun | None) -> RunNews:
    about = run.read("run", ["started", "newest_published"]).to_pylist()[0]
    newest = (before and before.read("run", ["newest_published"])[0][0].as_py()) or about["newest_published"]
    with connect(
        run, ["entries", "developments", "changes", "events", "sentences", "articles", "timelines"]
    ) as database:
        # The developments' own dates guard against an article that is dated in the future.
        first_news_day = (select(database, _LAST_DAY_TOLD, newest=newest)[0]["day"] or date.today()) - _LATE
        published = current_ids(before) if before else {}  # a story that was gone can come back as new
        causes = {
            row["timeline_id"]: row["cause"]
            for row in select(database, _NEW_STORIES)
            if row["timeline_id"] not in published
        }
        surely_news = [story for story, cause in causes.items() if cause and before]
        entries = select(database, _OF_STORIES, first_news_day=first_news_day, new_stories=surely_news)
        entries += select(database, _WITHOUT_STORY, first_news_day=first_news_day, hidden=HIDDEN)
        reports = find_reports(database, entries)
        events = select(database, _EVENTS, events=[entry["event_id"] for entry in entries])
    known = _known(before, [report["article_id"] for rows in reports.values() for report in rows])
    members = {row["event_id"]: frozenset(row["sentence_ids"]) for row in events}
    tellings = []
    for entry in entries:
        own = reports[entry["timeline_id"], entry["sentence_id"]]
        counts = count_reports(own)
        if entry["timeline_id"] or counts["n_reports"] >= _MANY_REPORTS or counts["n_sources"] >= _MANY_OUTLETS:
            recent = entry["date"] >= first_news_day and not entry["scheduled"]
            n_new_reports = sum(report["article_id"] not in known for report in own)
            tellings.append(
                Telling(entry | counts, own, members.get(entry["event_id"], frozenset()), recent, n_new_reports)
            )
    active = {telling.entry["timeline_id"] for telling in tellings if telling.is_news}
    recent_stories = {telling.entry["timeline_id"] for telling in tellings if telling.recent}.intersection(surely_news)
    new_stories = [story for story in causes if story in active or story in recent_stories]
    return RunNews(run.run_id, about["started"], about["newest_published"], first_news_day, tellings, new_stories)


def read_recent(run: PublishedRun, before: PublishedRun | None, first_day: date) -> tuple[list[Row], frozenset[str]]:
    """Return the openings of the last days' articles, and the ids of the articles that the run before lacked.

    A first run's new articles are those of its last days.
    """
    with connect(run, ["articles", "sentences"]) as database:
        recent = select(database, _OPENINGS, first_day=first_day - _LATE, hidden=HIDDEN)
    if before is None:
        return recent, frozenset(row["article_id"] for row in recent if row["published"] >= first_day)
    ids, known = (one.read("articles", ["article_id"])["article_id"] for one in (run, before))
    return recent, frozenset(ids.filter(pc.invert(pc.is_in(ids, known.combine_chunks()))).to_pylist())


def _known(run: PublishedRun | None, article_ids: Sequence[str]) -> set[str]:
    if run is None:
        return set()
    stored = run.read("articles", ["article_id"])["article_id"]
    return set(stored.filter(pc.is_in(stored, pa.array(article_ids, pa.string()))).to_pylist())
