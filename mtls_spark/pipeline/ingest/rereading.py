"""Replacing stored records that other settings, or a later release, read better.

The old ones are retired, not deleted: older runs quote them, so `forget` must still be able to find them.
"""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from mtls_spark.config.input import InputConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.formats import record_from_mapping
from mtls_spark.pipeline.ingest.parse import AMBIGUOUS_DATE, Intake, as_row
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.tables import STORED_RECORDS


def retire_misread(segments: Segments, parsed: Frame, intake: Intake) -> int:
    """Retire what other settings or readers made of the files that have just been read again. Return how many.

    A file with the same name and start may yet be another night's export. So a record with text makes way only for
    one in its own position that has something in common with it.
    """
    stale = segments.engine.sql(
        f"""WITH other AS (
                SELECT s.* FROM {{stored}} s LEFT ANTI JOIN {{parsed}} p ON s.article_id = p.article_id
                WHERE s.parsed_with <> '{intake.parsed_with}'
                  AND s.origin IN (SELECT origin FROM {{parsed}} WHERE status IS NULL AND origin <> '')
            )
            SELECT * FROM other WHERE text IS NULL
            UNION ALL
            SELECT o.* FROM other o LEFT SEMI JOIN {{parsed}} p ON o.origin = p.origin AND o.position = p.position
                AND (o.text = p.text OR o.url = p.url OR o.title = p.title OR o.published = p.published)
            WHERE o.text IS NOT NULL""",
        stored=segments.records(),
        parsed=parsed,
    )
    return _retire(segments, stale)


def settle_ambiguous_dates(segments: Segments, intake: Intake) -> int:
    """Date by `input.date_order` the records that were rejected for want of it. Return how many.

    Their reason quotes the date as it was written, so their files are not needed.
    """
    engine = segments.engine
    query = f"SELECT * FROM {{stored}} WHERE status = 'rejected' AND reason LIKE '{AMBIGUOUS_DATE}%'"
    ambiguous = engine.sql(query, stored=segments.records())
    if count := _retire(segments, ambiguous):
        others = ", ".join(STORED_RECORDS.names)
        dated = engine.sql(
            f"""SELECT {others} FROM (
                    SELECT d.*, row_number() OVER (PARTITION BY d.article_id ORDER BY run_number, file, position) AS nth
                    FROM {{dated}} d LEFT ANTI JOIN {{stored}} s ON d.article_id = s.article_id
                ) WHERE nth = 1""",
            dated=engine.map(ambiguous, partial(_dated, intake), STORED_RECORDS),
            stored=segments.records(),
        )
        segments.transaction.add(segments.write("records", dated))
    return count


def _retire(segments: Segments, stale: Frame) -> int:
    engine, transaction = segments.engine, segments.transaction
    if count := engine.count(stale):
        retired = segments.write("retired", stale, files=1)
        transaction.add(retired)
        query = "SELECT s.* FROM {stored} s LEFT ANTI JOIN {stale} t ON s.article_id = t.article_id"
        rest = engine.sql(query, stored=segments.records(), stale=segments.frame([retired]))
        segments.replace(transaction.segments("records"), rest)
    return count


def _dated(intake: Intake, records: pa.Table) -> Iterator[pa.Table]:
    config = InputConfig(date_order=intake.config.date_order, max_record_mb=intake.config.max_record_mb)
    rows = []
    for old in records.to_pylist():
        written = old["reason"].removeprefix(AMBIGUOUS_DATE).rpartition(";")[0].strip()
        fields = {name: old[name] for name in ("url", "source", "title", "text", "fetched") if old[name] is not None}
        record = record_from_mapping(fields | {"id": old["input_id"], "published": written}, config, old["position"])
        kept = {"run_number": old["run_number"], "parsed_with": intake.parsed_with}
        rows.append(as_row(record, old["file"], old["origin"]) | kept)
    yield intake.blocklist.blank(pa.Table.from_pylist(rows, STORED_RECORDS))
