"""Finding the stored records that a takedown covers, and blanking them."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.identity import IDENTIFYING
from mtls_spark.pipeline.ingest.blocklist import Blocklist, id_key, identity_keys, text_signature
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.corrections.takedowns import Ledger, Takedown, read_ledger, record_found
from mtls_spark.store.folder import IRREPLACEABLE
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import ARTICLES, schema
from mtls_spark.store.tables import STORED_RECORDS

_FOUND = schema("article_id keys:text[] signature")


def all_records(engine: Engine, run: PublishedRun) -> Frame:
    """Return the records whose words a folder may hold, the retired ones included."""
    return engine.read(run.record_folders(*IRREPLACEABLE), STORED_RECORDS)


def resolve(engine: Engine, run: PublishedRun | None, asked: Takedown) -> Takedown:
    """Widen a request to the other versions of what it names and, unless they are kept, to the copies.

    This comes before anything is blanked, since it is the last time that the texts can be seen.
    """
    keys = set(asked.keys)
    if run is None:
        return Takedown(sorted(keys), copies=asked.copies)
    records = all_records(engine, run)

    def find(rows: Frame, ids: Sequence[str] = ()) -> pa.Table:
        step = partial(_named, Blocklist([Takedown(list(keys))]), frozenset(ids))
        found = engine.collect(engine.map(rows, step, _FOUND))
        keys.update(key for own in found["keys"].to_pylist() for key in own)
        return found

    names = engine.sql(f"SELECT {', '.join(IDENTIFYING)}, '' AS text FROM {{records}}", records=records)
    named = find(names, asked.ids).select(["article_id"])
    if not asked.copies or not named.num_rows:
        return Takedown(sorted(keys), copies=asked.copies)
    # The last run's groups hold copies of copies too, which a signature alone would miss.
    groups = run.folders["articles"] if run.is_intact("articles") else []
    group = engine.sql(
        """WITH grouped AS (SELECT article_id, coalesce(duplicate_of, article_id) AS original FROM {articles}),
                 wanted AS (SELECT original FROM grouped WHERE article_id IN (SELECT article_id FROM {named}))
            SELECT article_id FROM grouped WHERE original IN (SELECT original FROM wanted)""",
        articles=engine.read(groups, ARTICLES),
        named=engine.table(named),
    )
    members = [*named["article_id"].to_pylist(), *engine.collect(group)["article_id"].to_pylist()]
    texts = engine.sql(f"SELECT {', '.join(IDENTIFYING)}, text FROM {{records}}", records=records)
    signatures = find(texts, [id_key(member) for member in members])["signature"].drop_null().unique()
    return Takedown(sorted(keys), signatures=sorted(signatures.to_pylist()))


def resolve_pending(segments: Segments, ledger: Ledger) -> Blocklist:
    """Blank the stored records that the unfinished takedowns cover. Return what incoming ones are checked against."""
    if not ledger.pending:
        return Blocklist(ledger.in_force)
    engine, transaction, folder = segments.engine, segments.transaction, segments.transaction.folder
    for name in ledger.pending:
        if name not in ledger.found:
            record_found(folder, name, resolve(engine, transaction.before, ledger.asked[name]))
    blocklist = Blocklist(read_ledger(folder).in_force)
    for kind in IRREPLACEABLE:
        if stored := transaction.segments(kind):
            segments.replace(stored, engine.map(segments.records(kind), blocklist.blank, STORED_RECORDS))
    return blocklist


def forgotten_ids(engine: Engine, run: PublishedRun) -> pa.Array:
    query = "SELECT article_id FROM {records} WHERE status = 'forgotten'"
    ids = engine.collect(engine.sql(query, records=all_records(engine, run)))["article_id"]
    return ids.cast(pa.string()).combine_chunks()


def _named(blocklist: Blocklist, ids: frozenset[str], records: pa.Table) -> pa.Table:
    rows = []
    for row in records.to_pylist():
        if blocklist.names(row) or any(id_key(row[name]) in ids for name in ("article_id", "input_id")):
            sketch = text_signature(row)
            rows.append(
                {"article_id": row["article_id"], "keys": identity_keys(row), "signature": sketch and sketch.hex()}
            )
    return pa.Table.from_pylist(rows, _FOUND)
