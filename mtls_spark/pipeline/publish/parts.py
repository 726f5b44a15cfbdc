"""Writing a large table as a file for each span of days, so that a night takes over the files that are still true."""

from collections.abc import Mapping

import pyarrow as pa

from mtls_spark.engine.seam import Engine
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.publish.predecessor import select_with_ids
from mtls_spark.pipeline.reuse.dated import ALL_TIME, cut_into_spans
from mtls_spark.store.folder import table_path
from mtls_spark.store.tables import OF_RUN
from mtls_spark.store.transaction import Transaction
from mtls_spark.text.digest import digest

_ARTICLES_A_FILE = 4096


def write_in_parts(
    engine: Engine, transaction: Transaction, built: Built, table: str, lasting: Mapping[str, str]
) -> None:
    """A file is named after all that its rows follow from. On a local disk, an old one is taken over as a hard link."""
    folder, before, rows = transaction.folder, transaction.before, built.dated[table]
    spans = {}
    for span in cut_into_spans(built.dated["articles"].sizes, ALL_TIME, _ARTICLES_A_FILE).values():
        if days := [day for day in span if day in rows.days]:
            ids = {
                (t.label, lasting[t.label]) for day in days for t in rows.days[day] if t.label and t.label in lasting
            }
            spans[f"part-{days[0]:07d}-{digest(built.version, sorted(ids), rows.digest(days))}"] = days
    kept = folder.parts(table_path(before.run_id, table)) if before and before.is_intact(table) else []
    kept = [file for file in kept if file.name.rpartition("-")[0] in spans]
    changed = sorted(spans.keys() - {file.name.rpartition("-")[0] for file in kept})
    place, staging = table_path(transaction.run_id, table), f"{transaction.work}/frames/{table}"

    def write(target: str) -> None:
        for file in kept:
            folder.files.copy(file.path, f"{target}/{file.name}")
        if changed:
            parts = [{"day": day, "part": number} for number, name in enumerate(changed) for day in spans[name]]
            query = "SELECT /*+ BROADCAST(p) */ r.*, p.part FROM {rows} r JOIN {parts} p ON r.day = p.day"
            days = [part["day"] for part in parts]
            numbered = engine.sql(query, rows=rows.on(days), parts=engine.table(pa.Table.from_pylist(parts)))
            engine.write_parts(
                select_with_ids(engine, numbered, table, lasting, ["part"]), folder.path(staging), "part"
            )
        for number, name in enumerate(changed):
            written = folder.parts(f"{staging}/part={number}")
            for nth, file in enumerate(written):
                folder.files.move(file.path, f"{target}/{name}-{nth}.parquet")
            if not written:
                folder.write_table(place, OF_RUN[table].empty_table(), f"{name}-0.parquet")

    transaction.write_table(table, write if spans else OF_RUN[table].empty_table())
