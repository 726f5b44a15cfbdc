"""Step 4c: apply an editor's corrections to the stories, before their timelines are written.

The articles of the stories that edits touch pass through the driver. With no edits, nothing is done.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import pyarrow as pa

from mtls_spark.engine.seam import Frame, collect_all
from mtls_spark.method.edits import HIDDEN, NO_STORY, Edit, EditedStories, Effect, Member, Sentence
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.reuse.sql import day_number
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import SCORED_COLUMNS, Events, exemplars_of
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.store.schemas import schema

_MEMBERS = schema("article_id found story chapter topic")
_EFFECTS = schema("number:int kind stories:text[] sentences:text[] lapsed")


@dataclass(frozen=True)
class Editing:
    """What the edits come to in this run. Its methods correct the results of the other steps, in their order."""

    context: Context
    edited: EditedStories
    effects: list[Effect]
    found_topics: Mapping[str, str]  # as `edited.topics` was before the edits

    def stories(self, found: Stories, events: Events) -> Stories:
        if not self.edited.members:
            return found
        engine, members = self.context.engine, self._members()
        touched = sorted({member.found for member in self.edited.members.values()} - {NO_STORY})
        shown = self._table("found story", ((story, self.edited.shown_as(story)) for story in touched))
        articles = engine.sql(
            """SELECT a.article_id, a.published, coalesce(m.story, a.timeline_id) AS timeline_id,
                      IF(m.story IS NULL, a.topic_id, m.topic) AS topic_id,
                      coalesce(m.chapter, a.chapter_id) AS chapter_id, a.similarity, a.chance,
                      IF(m.story IS NULL, a.unplaced, NULL) AS unplaced
               FROM {articles} a LEFT JOIN {members} m ON a.article_id = m.article_id""",
            articles=found.articles,
            members=members,
        )
        articles = engine.keep(articles)
        # An event follows its exemplar's article, unless that is in another story, as it may be in the paper's method.
        following = engine.sql(
            """SELECT e.event_id, coalesce(m.story, s.story, f.timeline_id) AS timeline_id, f.similarity
               FROM {events} e LEFT JOIN {found} f ON f.event_id = e.event_id
               LEFT JOIN {members} m ON e.article_id = m.article_id AND coalesce(f.timeline_id, '') = m.found
               LEFT JOIN {shown} s ON f.timeline_id = s.found WHERE coalesce(m.story, f.timeline_id) IS NOT NULL""",
            found=found.events,
            events=exemplars_of(self.context, events.sentences.whole()),
            members=members,
            shown=shown,
        )
        return Stories(articles, following, self._related(found.related, shown, articles))

    def events(self, found: Events) -> Events:
        """Give the redated sentences their days."""
        if not (redated := self.edited.redated):
            return found
        engine = self.context.engine
        days = engine.table(pa.table({"sentence_id": [one.sentence_id for one in redated], "day": [*redated.values()]}))
        others = ", ".join(f"s.{name}" for name in SCORED_COLUMNS if name not in ("date", "date_stated"))
        query = f"""SELECT /*+ BROADCAST(d) */ {others}, coalesce(d.day, s.date) AS date,
                           s.date_stated OR d.day IS NOT NULL AS date_stated
                    FROM {{rows}} s LEFT JOIN {{days}} d ON s.sentence_id = d.sentence_id"""
        sentences = found.sentences.through(lambda rows: engine.sql(query, rows=rows, days=days))
        moved = ((day_number(one.published), "", (one, day)) for one, day in redated.items())
        return replace(found, sentences=sentences.depending_on(moved))

    def marks(self, timeline: str | None) -> list[tuple[object, ...]]:
        """List the sentences that edits name in a timeline, or in all, with what the edits make of each."""
        pinned, dropped, redated = self.edited.pinned, self.edited.dropped, self.edited.redated
        return [
            (one.sentence_id, one.sentence_id in pinned, one.sentence_id in dropped, redated.get(one))
            for one in self.edited.sentences
            if timeline is None or timeline in self.edited.timelines_of(one)
        ]

    def _related(self, related: Frame, shown: Frame, articles: Frame) -> Frame:
        """A merged story has the strongest links of its parts. One that was split off is related to the rest, by how
        like the whole its articles were."""
        splits = (map(self.edited.shown_as, pair) for pair in self.edited.parents.items())
        return self.context.engine.sql(
            f"""WITH parted AS (
                    SELECT child, parent, round(coalesce(avg(similarity), 0) / {UNIT}, 4) AS score
                    FROM {{splits}} s JOIN {{articles}} a ON s.child = a.timeline_id GROUP BY child, parent
                ), links AS (
                    SELECT coalesce(a.story, r.timeline_id) AS one, coalesce(b.story, r.other_timeline_id) AS other,
                           relation, score
                    FROM {{related}} r LEFT JOIN {{shown}} a ON r.timeline_id = a.found
                    LEFT JOIN {{shown}} b ON r.other_timeline_id = b.found
                    UNION ALL SELECT child, parent, 'related', score FROM parted
                    UNION ALL SELECT parent, child, 'related', score FROM parted
                ), ranked AS (
                    SELECT *, rank() OVER (PARTITION BY least(one, other), greatest(one, other)
                                           ORDER BY score DESC, IF(relation = 'related', '', one)) AS n
                    FROM links WHERE one <> other
                )
                SELECT DISTINCT one AS timeline_id, other AS other_timeline_id, relation, score
                FROM ranked WHERE n = 1""",
            related=related,
            shown=shown,
            articles=articles,
            splits=self._table("child parent", splits),
        )

    @property
    def made(self) -> set[str]:
        """The stories that an editor has made."""
        return {effect.stories[0] for effect in self.effects if effect.kind in ("merge", "split") and effect.stories}

    def shown(self, timelines: Sequence[Row]) -> list[Row]:
        """Rename timelines, and leave out the hidden ones."""
        renamed = {story: {"name": name, "headline": name} for story, name in self.edited.names.items()}
        return [
            row | renamed.get(row["timeline_id"], {})
            for row in timelines
            if row["timeline_id"] not in self.edited.hidden
        ]

    def tables(self, tables: Built) -> Built:
        """Add `effects`; `unedited`, the method's own story for each article that edits may have moved; and
        `unedited_topics`, its own topic for each timeline near an edit, and where that topic is `shown` now."""
        if not self.effects:
            return tables
        engine, effects = self.context.engine, self.effects
        if self.edited.pinned:
            missing = self.edited.pinned.difference(engine.collect(tables["entries"])["sentence_id"].to_pylist())
            effects = [
                Effect(one.number, one.kind, lapsed="its sentence is in no story that is shown")
                if one.kind == "pin" and missing.intersection(one.sentences)
                else one
                for one in effects
            ]
        touched = {story for effect in effects for story in effect.stories}
        moved = [member for member in self.edited.members.values() if member.story in touched]
        unedited = [(one.article_id, one.found, HIDDEN if one.story in self.edited.hidden else None) for one in moved]
        topics = [(name, topic, self.edited.shown_as(topic)) for name, topic in self.found_topics.items()]
        added = {
            "unedited_topics": self._table("timeline_id topic_id shown", topics),
            "effects": engine.table(pa.Table.from_pylist(list(map(asdict, effects)), _EFFECTS)),
            "unedited": self._table("article_id timeline_id unplaced", unedited),
        }
        # Publishing writes `unedited` into the table `articles`.
        facts = ((day_number(one.published), one.found, row) for one, row in zip(moved, unedited, strict=True))
        articles = tables.dated["articles"].depending_on(facts)
        return replace(tables, frames={**tables.frames, **added}, dated={**tables.dated, "articles": articles})

    def _members(self) -> Frame:
        """A hidden story leaves its topic, or its words would be printed there."""
        topics = {name: topic for name, topic in self.edited.topics.items() if name not in self.edited.hidden}
        rows = [vars(member) | {"topic": topics.get(member.story)} for member in self.edited.members.values()]
        rows = [row for row in rows if row["story"]]
        return self.context.engine.table(pa.Table.from_pylist(rows, _MEMBERS))

    def _table(self, columns: str, rows: Iterable[Iterable[str | None]]) -> Frame:
        return _table(self.context, columns, rows)


def resolve_edits(
    context: Context, edits: Sequence[Edit], articles: Articles, events: Events, stories: Stories
) -> Editing:
    """Find what each edit refers to in this run. A copy or an earlier version stands for the article that is used."""
    if not edits:
        return Editing(context, EditedStories([], [], {}, {}), [], {})
    engine = context.engine
    identities = {edit.article for edit in edits} | {one for e in edits for a in e.anchors for one in a.identities}
    anchored = engine.sql(
        """SELECT DISTINCT w.identity, s.article_id, coalesce(s.topic_id, s.timeline_id, s.article_id) AS top
           FROM {wanted} w JOIN (SELECT key, explode(array(_identity, _page)) AS identity FROM {texts}) t
           ON w.identity = t.identity JOIN {articles} a ON t.key = a.article_id
           JOIN {stories} s ON coalesce(a.duplicate_of, a.article_id) = s.article_id
           WHERE a.status IN ('used', 'duplicate', 'superseded') ORDER BY s.article_id""",
        wanted=_table(context, "identity", zip(identities)),
        texts=articles.texts,
        articles=articles.records.whole(),
        stories=stories.articles,
    )
    worded = engine.sql(
        """SELECT s.sentence_id, s.text_key, s.article_id, s.published,
                  coalesce(a.topic_id, a.timeline_id, a.article_id) AS top
           FROM {sentences} s JOIN {wanted} w ON s.text_key = w.text_key
           JOIN {stories} a ON s.article_id = a.article_id""",
        sentences=events.sentences.whole(),
        wanted=_table(context, "text_key", zip({edit.text_key for edit in edits})),
        stories=stories.articles,
    )
    used, found = (table.to_pylist() for table in collect_all(engine, [anchored, worded]))
    touched = {row.pop("top") for row in (*used, *found)}
    query = """SELECT s.article_id, s.published, coalesce(s.timeline_id, '') AS found,
                      coalesce(s.timeline_id, '') AS story, s.chapter_id AS chapter, s.topic_id
               FROM {stories} s JOIN {touched} t ON coalesce(s.topic_id, s.timeline_id, s.article_id) = t.top"""
    members = engine.sql(query, stories=stories.articles, touched=_table(context, "top", zip(touched)))
    rows = engine.collect(members).to_pylist()
    topics: dict[str, str] = {}
    for row in rows:
        if topic := row.pop("topic_id"):
            topics |= {row["found"]: topic, topic: topic}
    edited = EditedStories(
        (Member(**row) for row in rows),
        (Sentence(**row) for row in found),
        {row["identity"]: row["article_id"] for row in used},
        topics,
    )
    return Editing(context, edited, edited.apply(edits), topics)


def _table(context: Context, columns: str, rows: Iterable[Iterable[str | None]]) -> Frame:
    named = [dict(zip(columns.split(), row, strict=True)) for row in rows]
    return context.engine.table(pa.Table.from_pylist(named, schema(columns)))
