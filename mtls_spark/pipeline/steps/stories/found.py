"""What stage two hands on, whichever way it works."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.dated import Axis, Dated, Tally, tallied
from mtls_spark.pipeline.reuse.digests import with_digests
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.store.schemas import schema

# `timeline_id` is the article's story or, if it has none, its topic. `chance` is that of its group being one story.
PLACED = schema("article_id published:date timeline_id topic_id chapter_id similarity:int chance:int unplaced")
_BY_STORY = Axis(sql_day("published"), label="coalesce(timeline_id, '')")


@dataclass(frozen=True)
class Stories:
    articles: Frame  # every used article, as `PLACED`: either its timeline, or why it has none
    events: Frame  # `event_id`, `timeline_id` and `similarity` of the events that have a timeline
    related: Frame  # as the table


@dataclass(frozen=True)
class Placed:
    """What the driver knows of the timelines before they are written. A topic takes in its stories' articles."""

    articles: Dated  # along `_BY_STORY`, and without `chance`, which shapes only the rank
    tallies: dict[str, list[Tally]]  # of each timeline
    topics: dict[str, str]  # of each timeline that has one. A topic is its own
    chances: dict[str, float]  # the mean of a timeline's articles

    def daily(self, timeline: str) -> Counter[int]:
        """Count a timeline's articles on each day."""
        counts = Counter[int]()
        for tally in self.tallies.get(timeline, ()):
            counts[tally.day] += tally.n
        return counts


def survey_placed(engine: Engine, articles: Frame) -> Placed:
    dated = tallied(engine, with_digests(engine, articles, PLACED.remove(PLACED.names.index("chance"))), _BY_STORY)
    query = """SELECT timeline_id, max(topic_id) AS topic_id, count(*) AS n, sum(chance) AS chance FROM {articles}
               WHERE timeline_id IS NOT NULL GROUP BY timeline_id"""
    rows = engine.collect(engine.sql(query, articles=articles)).to_pylist()
    topics = {
        name: row["topic_id"] for row in rows if row["topic_id"] for name in (row["timeline_id"], row["topic_id"])
    }
    tallies, sizes, chances = defaultdict(list), Counter[str](), Counter[str]()
    for tally in sorted(tally for tally in dated.tallies if tally.label):
        for name in {story := str(tally.label), topics.get(story, story)}:
            tallies[name].append(tally)
    for row in rows:
        for name in {row["timeline_id"], row["topic_id"] or row["timeline_id"]}:
            sizes[name] += row["n"]
            chances[name] += row["chance"]
    return Placed(dated, dict(tallies), topics, {name: chances[name] / n / UNIT for name, n in sizes.items()})
