"""Step 6: put the steps' results into the published tables."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.stories.verdicts import NO_ENTRY
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.reuse.dated import Dated, as_number
from mtls_spark.pipeline.reuse.memo import Row
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events, exemplars_of
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.store.schemas import BUILT

_DAY = f"{sql_day('published')} AS day"


def make_tables(
    context: Context,
    found: tuple[Articles, Readings, Events, Stories],
    placed: Dated,
    timelines: Sequence[Row],
    related: pa.Table,
) -> Built:
    """Return the tables of `store.schemas.BUILT`, without the stories that are not among the `timelines`."""
    engine, (articles, readings, events, stories) = context.engine, found
    ids = {row["timeline_id"] for row in timelines}
    entries = [entry for row in timelines for entry in row["entries"]]
    small = {
        "timelines": timelines,
        "entries": [entry for entry in entries if not entry["development"]],
        "developments": [entry for entry in entries if entry["development"]],
        "chapters": [chapter for row in timelines for chapter in row["chapters"]],
        "related": [row for row in related.to_pylist() if {row["timeline_id"], row["other_timeline_id"]} <= ids],
    }
    frames = {name: engine.table(pa.Table.from_pylist(rows, BUILT[name])) for name, rows in small.items()}
    shown = engine.table(pa.table({"timeline_id": pa.array(ids, pa.string())}))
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
            f"SELECT sentence_id, expression, value, `precision`, {_DAY} FROM {{rows}} WHERE sentence_id IS NOT NULL",
        ),
        "entities": view(
            readings.articles,
            f"""SELECT article_id, item.entity AS entity, item.mentions AS mentions, {_DAY}
                FROM (SELECT article_id, published, explode(entities) AS item FROM {{rows}})""",
        ),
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

    in_stories = [tally._replace(n=0, digest=as_number(*tally, tally.label in ids)) for tally in placed.tallies]
    return Dated([*records.tallies, *in_stories], on)
