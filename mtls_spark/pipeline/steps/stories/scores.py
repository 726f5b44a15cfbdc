"""Step 4c: measure each story's salience and coherence, and select among them."""

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import UNIT, in_units, paired_cosines, unpack_vectors
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.events import lower_bound
from mtls_spark.store.schemas import schema


def score_stories(job: Job, events: Frame, story_events: Frame) -> Frame:
    """Return the `n_events`, `salience`, `coherence` (Eq. 8) and `score` of each story that passes the selection.

    Eq. 8 is 0/0 for a story of one event, which counts as 0.
    """
    engine, config = job.engine, job.config.stories
    adjacent = engine.sql(
        f"""SELECT s.timeline_id, CAST(round(e.salience * {UNIT}) AS BIGINT) AS salience, e.vector,
                   lag(e.vector) OVER (PARTITION BY s.timeline_id ORDER BY e.date, e.content, e.char_start, e.event_id)
                       AS previous
            FROM {{events}} e JOIN {{story_events}} s ON e.event_id = s.event_id WHERE e.selected""",
        events=events,
        story_events=story_events,
    )
    scored = engine.sql(
        f"""SELECT *, CAST(round({UNIT} * ({config.zeta} * salience + {1 - config.zeta} * coherence)) AS BIGINT)
                          AS score
            FROM (SELECT timeline_id, count(*) AS n_events,
                         CAST(sum(salience) AS DOUBLE) / count(*) / {UNIT} AS salience,
                         CAST(sum(step) AS DOUBLE) / greatest(count(*) - 1, 1) / {UNIT} AS coherence
                  FROM {{steps}} GROUP BY timeline_id)""",
        steps=engine.map(adjacent, _measure_steps, schema("timeline_id salience:int step:int")),
    )
    if not config.select:
        return scored
    scored = engine.keep(scored)
    return engine.sql(f"SELECT * FROM {{scored}} WHERE score >= {lower_bound(job, scored)}", scored=scored)


def _measure_steps(events: pa.Table) -> pa.Table:
    follows = events["previous"].is_valid().to_numpy()
    steps = np.zeros(len(follows))
    if follows.any():
        steps[follows] = paired_cosines(
            *(unpack_vectors(events[name].filter(follows).to_pylist()) for name in ("vector", "previous"))
        )
    return events.append_column("step", pa.array(in_units(steps)))
