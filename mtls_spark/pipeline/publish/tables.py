"""Writing a run's tables. Only `timelines` and `entries` pass through the driver, to be compared with the last."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.publish.changes import list_changes, made_or_undone
from mtls_spark.pipeline.publish.lineage import Lineage, trace_lineage
from mtls_spark.pipeline.publish.parts import write_in_parts
from mtls_spark.pipeline.publish.predecessor import Predecessor, select_with_ids, with_ids, with_unedited
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import BUILT
from mtls_spark.store.tables import CHANGES
from mtls_spark.store.transaction import Transaction

_ORDERS = {
    "entries": ("timeline_id", "date", "position"),
    "chronology": ("timeline_id", "date", "position"),
    "developments": ("timeline_id", "date", "position"),
    "chapters": ("timeline_id", "first_date", "chapter_id"),
    "related": ("timeline_id", "other_timeline_id", "relation"),
}


def write_tables(
    engine: Engine, transaction: Transaction, tables: Mapping[str, Frame], before: Predecessor
) -> tuple[Lineage, dict[str, int]]:
    """Write the method's tables, `changes` and `timeline_ids`, with the stories' lasting ids.

    Return what the commit must say of the ids and the edits, and the totals of stories and entries.
    """
    built = with_unedited(engine, tables if isinstance(tables, Built) else Built(tables))
    of_stories = [name for name in BUILT if "timeline_id" in BUILT[name].names]
    # The jobs are small and independent, so they overlap.
    with ThreadPoolExecutor(4) as pool:

        def write_whole(name: str, lasting: Mapping[str, str]) -> None:
            frame = select_with_ids(engine, built[name], name, lasting)
            transaction.write_table(name, partial(engine.write, frame, order=_ORDERS.get(name, ())))

        def write(name: str, lasting: Mapping[str, str]) -> Future:
            if name in built.dated:
                return pool.submit(write_in_parts, engine, transaction, built, name, lasting)
            return pool.submit(write_whole, name, lasting)

        writes = [write(name, {}) for name in BUILT if name not in of_stories]
        old = {"timelines": before.timelines, "entries": before.entries}
        new = {name: engine.collect(built[name]) for name in old}
        lineage, succession, ids = trace_lineage(engine, before, built, new["timelines"])
        lasting = dict(lineage.story_ids)
        writes += [write(name, lasting) for name in of_stories if name != "timelines"]
        new = {name: with_ids(rows, name, lasting) for name, rows in new.items()}
        transaction.write_table("timelines", new["timelines"].sort_by("rank"))
        transaction.write_table("timeline_ids", ids)
        edits = made_or_undone(before.edits, lineage.edits)
        transaction.write_table("changes", list_changes(succession, old, new, edits))
        for job in writes:
            job.result()
    return lineage, {f"total_{name}": rows.num_rows for name, rows in new.items()}


def repeat_tables(transaction: Transaction, before: PublishedRun) -> None:
    """Give a run with nothing new the tables of the one before, and no changes."""
    for name in (*BUILT, "timeline_ids"):
        transaction.copy_table(name, before)
    transaction.write_table("changes", CHANGES.empty_table())
