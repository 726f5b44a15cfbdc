"""Step 6: put the steps' results into the published tables."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.stories.kinds import NO_ENTRY
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.entities import name_entities
from mtls_spark.pipeline.steps.events.found import exemplars_of
from mtls_spark.pipeline.steps.timelines.material import Found
from mtls_spark.pipeline.steps.timelines.written import Written
from mtls_spark.store.schemas import BUILT

_DAY = f"{sql_day('published')} AS day"


def make_tables(context: Context, found: Found, placed: Dated, timelines: Sequence[Row], written: Written) -> Built:
    """Return the tables of `store.schemas.BUILT`, without the stories that are not among the `timelines`."""
    engine, (articles, readings, events, stories) = context.engine, found
    ids = {row["timeline_id"] for row in timelines}
    shown = engine.table(pa.Table.from_pylist(timelines, BUILT["timelines"]))

    def of_shown(table: str, rows: Frame, chosen: str = "true") -> Frame:
        columns = ", ".join(f"r.{name}" for name in BUILT[table].names)
        query = f"""SELECT /*+ BROADCAST(t) */ {columns} FROM {{rows}} r
                    JOIN {{shown}} t ON r.timeline_id = t.timeline_id WHERE {chosen}"""
        return engine.sql(query, rows=rows, shown=shown)

    today, days = f"DATE '{articles.today}'", context.config.timelines.recent_days
    # An article of the last days tells of one of them, or of the day before. A topic leaves its stories' news to them.
    recent = f"""activity > 0 AND is_own AND NOT scheduled
                 AND datediff({today}, date) BETWEEN 0 AND {days} AND datediff({today}, published) < {days}"""
    related = "SELECT r.* FROM {related} r LEFT SEMI JOIN {shown} t ON r.other_timeline_id = t.timeline_id"
    frames = {
        "timelines": shown,
        "entries": of_shown("entries", written.lines, "in_entries"),
        "chronology": of_shown("chronology", written.lines),
        "developments": of_shown("developments", written.lines, recent),
        "chapters": of_shown("chapters", written.chapters),
        "related": of_shown("related", engine.sql(related, related=stories.related, shown=shown)),
    }
    frames["events"] = engine.sql(
        f"""SELECT e.event_id, s.timeline_id, date, exemplar_id, size, salience, consistency, selected, n_articles,
                   n_sources, first_published, CAST(s.similarity AS DOUBLE) / {UNIT} AS story_similarity
            FROM {{events}} e LEFT JOIN (
                SELECT s.* FROM {{stories}} s LEFT SEMI JOIN {{shown}} t ON s.timeline_id = t.timeline_id
            ) s ON e.event_id = s.event_id""",
        events=exemplars_of(context, events.sentences.whole()),
        stories=stories.events,
        shown=shown,
    )

    def view(rows: Dated, query: str) -> Dated:
        return rows.through(lambda frame: engine.sql(query, rows=frame))

    dated = {
        "sentences": view(
            events.sentences,
            f"""SELECT sentence_id, article_id, event_id, char_start, char_end, text, date, date_stated,
                       CAST(similarity AS DOUBLE) / {UNIT} AS similarity, place, report_score, {_DAY} FROM {{rows}}""",
        ),
        "mentions": view(
            readings.mentions,
            f"SELECT sentence_id, expression, value, `precision`, {_DAY} FROM {{rows}}",
        ),
        "entities": name_entities(engine, readings.articles),
        "articles": _articles(context, articles.records, placed, ids, shown),
    }
    return Built(frames, dated, context.version)


def _articles(context: Context, records: Dated, placed: Dated, ids: Collection[str], shown: Frame) -> Dated:
    def on(days: Collection[int]) -> Frame:
        return context.engine.sql(
            f"""SELECT a.article_id, input_id, url, source, title, a.published, status, reason, duplicate_of,
                       t.timeline_id, language, file, position,
                       IF(t.timeline_id IS NULL, NULL, chapter_id) AS chapter_id,
                       IF(status = 'used' AND t.timeline_id IS NULL, coalesce(p.unplaced, '{NO_ENTRY}'), NULL)
                           AS unplaced,
                       IF(t.timeline_id IS NULL, NULL, CAST(p.similarity AS DOUBLE) / {UNIT}) AS story_similarity, a.day
                FROM {{records}} a LEFT JOIN {{placed}} p
                ON IF(a.status = 'duplicate', a.duplicate_of, a.article_id) = p.article_id
                LEFT JOIN {{shown}} t ON p.timeline_id = t.timeline_id""",
            records=records.on(days),
            placed=placed.on(days),
            shown=shown,
        )

    in_stories = ((tally.day, tally.label, (tally, tally.label in ids)) for tally in placed.tallies)
    return Dated(records.tallies, on).depending_on(in_stories)
