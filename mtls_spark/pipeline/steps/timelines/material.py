"""All that the timelines of some stories are written from."""

from collections.abc import Collection
from dataclasses import dataclass

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.sql import sql_in
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories


@dataclass(frozen=True)
class Material:
    """`members` and `story_events` are those of the stories alone. The other frames may hold more."""

    members: Frame  # their articles. `began` is the day of a story's first
    story_events: Frame
    records: Frame
    sentences: Frame
    mentions: Frame


def gather(
    context: Context,
    found: tuple[Articles, Readings, Events, Stories],
    ids: Collection[str] | None,
    days: Collection[int],
) -> Material:
    """Read the days on which these stories have articles. None stands for all stories."""
    engine, (articles, readings, events, stories) = context.engine, found
    chosen = "timeline_id IS NOT NULL" if ids is None else sql_in("timeline_id", ids)
    records = articles.records.on(days)
    members = engine.sql(
        f"""SELECT p.article_id, p.timeline_id, p.chapter_id, a.published, a.source, a.title, a.language,
                   r.content, r.lead_text, r.news_score, r.terms, CAST(p.similarity AS DOUBLE) / {UNIT}
                       AS story_similarity, min(a.published) OVER (PARTITION BY p.timeline_id) AS began
            FROM {{placed}} p JOIN {{records}} a ON p.article_id = a.article_id
            JOIN {{read}} r ON p.article_id = r.article_id WHERE {chosen}""",
        placed=stories.articles,
        records=records,
        read=readings.articles.on(days),
    )
    story_events = engine.sql(f"SELECT * FROM {{events}} WHERE {chosen}", events=stories.events)
    return Material(engine.keep(members), story_events, records, events.sentences.on(days), readings.mentions.on(days))
