"""The paper's stage two: each cluster of events is a story."""

from mtls_spark.method.stories.kinds import ALONE
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.dated import tallied
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events, by_event, exemplars_of
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.pipeline.steps.stories.references import link_events
from mtls_spark.store.schemas import RELATED


def find_stories(context: Context, readings: Readings, events: Events) -> Stories:
    """The exemplars of several blocks are clustered again, until one block holds them. An article goes where most of
    its sentences are, and a story is one chapter."""
    engine, config, selected = context.engine, context.config.stories, events.selected.whole()
    query = "SELECT event_id, event_id AS root, CAST(NULL AS BIGINT) AS similarity FROM {selected}"
    roots = engine.sql(query, selected=exemplars_of(context, selected))
    points, window_days, level = events.selected, config.window_days, 0
    while True:
        linked, n_blocks = link_events(context, points, window_days, level)
        roots = engine.keep(
            engine.sql(
                """SELECT r.event_id, l.exemplar AS root, coalesce(r.similarity, l.similarity) AS similarity
                   FROM {r} r JOIN {l} l ON r.root = l.id""",
                r=roots,
                l=linked,
            )
        )
        if n_blocks <= 1:
            break
        query = "SELECT e.* FROM {e} e LEFT SEMI JOIN {r} r ON e.event_id = r.root"
        exemplars = tallied(engine, engine.sql(query, e=selected, r=roots), by_event())
        if level and exemplars.sizes == points.sizes:
            break
        points, window_days, level = exemplars, 0, level + 1
    context.progress.counts["merge_levels"] = level + 1
    told = engine.keep(
        engine.sql(
            """SELECT s.article_id, r.root AS timeline_id, count(*) AS n, min(s.place) AS place
               FROM {sentences} s JOIN {roots} r ON s.event_id = r.event_id GROUP BY s.article_id, r.root""",
            sentences=selected,
            roots=roots,
        )
    )
    kept = engine.sql(
        f"SELECT timeline_id FROM {{told}} GROUP BY timeline_id HAVING count(*) >= {config.min_articles}", told=told
    )
    members = engine.sql(
        f"""SELECT a.article_id, a.published, timeline_id, timeline_id AS chapter_id,
                   CAST(NULL AS STRING) AS topic_id, CAST(NULL AS BIGINT) AS similarity, {UNIT} AS chance,
                   IF(timeline_id IS NULL, '{ALONE}', NULL) AS unplaced
            FROM {{articles}} a LEFT JOIN (
                SELECT t.*, row_number() OVER (PARTITION BY article_id ORDER BY n DESC, place) AS choice
                FROM {{told}} t JOIN {{kept}} k ON t.timeline_id = k.timeline_id
            ) m ON a.article_id = m.article_id AND choice = 1""",
        articles=readings.articles.whole(),
        told=told,
        kept=kept,
    )
    members = engine.keep(members)
    in_stories = "SELECT r.event_id, k.timeline_id, r.similarity FROM {roots} r JOIN {kept} k ON r.root = k.timeline_id"
    return Stories(members, engine.sql(in_stories, roots=roots, kept=kept), engine.table(RELATED.empty_table()))
