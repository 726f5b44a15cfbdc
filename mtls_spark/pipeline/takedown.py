"""Carrying out takedowns in a run: blanking the stored records, and then erasing what quotes them."""

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.ingest.blocklist import Blocklist
from mtls_spark.pipeline.reach import all_records, find_reach
from mtls_spark.pipeline.segments import Segments
from mtls_spark.store.corrections.edits import forget_words
from mtls_spark.store.corrections.takedowns import Ledger, read_ledger, record_done, record_found
from mtls_spark.store.files import TEMPORARY
from mtls_spark.store.folder import IRREPLACEABLE, SPARES
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.scrub import scrub
from mtls_spark.store.tables import STORED_RECORDS


def resolve_pending(segments: Segments, ledger: Ledger) -> Blocklist:
    """Blank the stored records that the unfinished takedowns cover. Return what incoming ones are checked against."""
    if not ledger.pending:
        return Blocklist(ledger.in_force)
    engine, transaction, folder = segments.engine, segments.transaction, segments.transaction.folder
    for name in ledger.pending:
        if name not in ledger.found:
            record_found(folder, name, find_reach(engine, transaction.before, ledger.asked[name]).takedown)
    blocklist = Blocklist(read_ledger(folder).in_force)
    for kind in IRREPLACEABLE:
        if stored := transaction.segments(kind):
            segments.replace(stored, engine.map(segments.records(kind), blocklist.blank, STORED_RECORDS))
    return blocklist


def erase_from_edits(segments: Segments) -> None:
    """Erase the forgotten words that edits hold. An edit may have been made while a takedown was under way."""
    gone = [name for kind in IRREPLACEABLE for name in _forgotten(segments.engine, segments.records(kind))]
    forget_words(segments.transaction.folder, set(gone))


def finish_takedowns(engine: Engine, published: PublishedRun, ledger: Ledger) -> None:
    """Scrub the kept runs, once a run without the articles is published."""
    records = all_records(engine, published)
    gone = _forgotten(engine, records)
    files = engine.collect(engine.sql("SELECT DISTINCT file FROM {records} WHERE file IS NOT NULL", records=records))
    scrub(published, gone, files["file"].to_pylist())
    forget_words(published.folder, set(gone))
    for area in ("edits", f"{SPARES}/edits"):  # what a killed edit left may quote a title too
        for name in published.folder.names(area):
            if name.lstrip(".").startswith(TEMPORARY.lstrip(".")):
                published.folder.delete(f"{area}/{name}")
    record_done(published.folder, ledger.pending)


def _forgotten(engine: Engine, records: Frame) -> list[str]:
    query = "SELECT article_id FROM {records} WHERE status = 'forgotten'"
    return engine.collect(engine.sql(query, records=records))["article_id"].to_pylist()
