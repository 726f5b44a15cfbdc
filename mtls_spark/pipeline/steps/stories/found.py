"""What stage two hands on, whichever way it works."""

from dataclasses import dataclass

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.dated import Axis
from mtls_spark.pipeline.reuse.sql import sql_day, sql_joined
from mtls_spark.store.schemas import RELATED, schema


@dataclass(frozen=True)
class Stories:
    """The columns of each frame are those of `COLUMNS`."""

    articles: Frame  # every used article: either its story, or why it has none
    events: Frame  # the events that have a story
    importance: Frame  # of each story; the highest ranks first
    related: Frame


COLUMNS = {
    "articles": schema("article_id published:date timeline_id chapter_id similarity:int unplaced"),
    "events": schema("event_id timeline_id similarity:int"),
    "importance": schema("timeline_id importance:float"),
    "related": RELATED,
}
BY_STORY = Axis(sql_day("published"), sql_joined(*COLUMNS["articles"].names), label="coalesce(timeline_id, '')")
