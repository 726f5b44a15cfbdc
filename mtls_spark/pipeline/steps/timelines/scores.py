"""Measuring each story's salience and coherence, and how widely it was covered."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT, in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

# `log_size` is the mean ln(size) of its events: its salience, times the ln of the number of all sentences.
SCORES = schema("n_events:int log_size:float coherence:float")
COVERAGE = schema("n_articles:int n_sources:int last_published:date")


def score_stories(context: Context, events: Frame, story_events: Frame) -> Frame:
    """Return the `SCORES` of each story with a selected event. Eq. 8 is 0/0 for a story of one, which counts as 0."""
    engine = context.engine
    adjacent = engine.sql(
        f"""SELECT s.key, CAST(round(ln(e.size) * {UNIT}) AS BIGINT) AS log_size, e.vector,
                   lag(e.vector) OVER (PARTITION BY s.key ORDER BY e.date, e.content, e.char_start, e.event_id)
                       AS previous
            FROM {{events}} e JOIN {{story_events}} s ON e.event_id = s.event_id WHERE e.selected""",
        events=events,
        story_events=story_events,
    )
    return engine.sql(
        f"""SELECT key, count(*) AS n_events, CAST(sum(log_size) AS DOUBLE) / count(*) / {UNIT} AS log_size,
                   CAST(sum(step) AS DOUBLE) / greatest(count(*) - 1, 1) / {UNIT} AS coherence
            FROM {{steps}} GROUP BY key""",
        steps=engine.map(adjacent, _measure_steps, schema("key log_size:int step:int")),
    )


def count_coverage(context: Context, records: Frame, members: Frame) -> Frame:
    """Return each story's `COVERAGE`. Its sources include those that only carried copies."""
    return context.engine.sql(
        """SELECT m.key, count_if(a.status = 'used') AS n_articles, size(collect_set(a.source)) AS n_sources,
                  max(m.published) AS last_published
           FROM {records} a JOIN {members} m ON coalesce(a.duplicate_of, a.article_id) = m.article_id
           WHERE a.status IN ('used', 'duplicate') GROUP BY m.key""",
        records=records,
        members=members,
    )


def count_outlets(context: Context, records: Dated, placed: Dated, days: Collection[int]) -> dict[str, dict[int, int]]:
    """Count each timeline's outlets on these days. One that only ran a copy is not independent, and does not count."""
    query = """SELECT timeline_id, day, count(DISTINCT source) AS n FROM (
                   SELECT explode(array(p.timeline_id, p.topic_id)) AS timeline_id, a.day, a.source
                   FROM {placed} p JOIN {records} a ON p.article_id = a.article_id
               ) WHERE timeline_id IS NOT NULL GROUP BY timeline_id, day"""
    outlets: dict[str, dict[int, int]] = defaultdict(dict)
    rows = context.engine.sql(query, placed=placed.on(days), records=records.on(days))
    for row in context.engine.collect(rows).to_pylist():
        outlets[row["timeline_id"]][row["day"]] = row["n"]
    return outlets


def _measure_steps(events: pa.Table) -> pa.Table:
    follows = events["previous"].is_valid().to_numpy()
    steps = np.zeros(len(follows))
    if follows.any():
        steps[follows] = paired_cosines(
            *(unpack_vectors(events[name].filter(follows).to_pylist()) for name in ("vector", "previous"))
        )
    return events.append_column("step", pa.array(in_units(steps)))
