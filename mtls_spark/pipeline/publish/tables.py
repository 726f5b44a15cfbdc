"""Writing a run's tables. Those with a row for each story or entry pass through the driver; the others never do."""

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

# The small tables, and the order of their rows.
_SMALL = {
    "timelines": ("rank", "timeline_id"),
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
    large = [name for name in BUILT if name not in _SMALL]
    of_stories = [name for name in large if "timeline_id" in BUILT[name].names]
    # The jobs are small and independent, so they overlap.
    with ThreadPoolExecutor(4) as pool:

        def write(name: str, lasting: Mapping[str, str]) -> Future:
            if name in built.dated:
                return pool.submit(write_in_parts, engine, transaction, built, name, lasting)
            frame = select_with_ids(engine, built[name], name, lasting)
            return pool.submit(transaction.write_table, name, partial(engine.write, frame))

        collected = {name: pool.submit(engine.collect, built[name]) for name in _SMALL}
        writes = [write(name, {}) for name in large if name not in of_stories]
        small = {name: job.result() for name, job in collected.items()}
        lineage, succession, ids = trace_lineage(engine, before, built, small["timelines"])
        lasting = dict(lineage.story_ids)
        writes += [write(name, lasting) for name in of_stories]

        for name, order in _SMALL.items():
            small[name] = with_ids(small[name], name, lasting).sort_by([(column, "ascending") for column in order])
        old = {"timelines": before.timelines, "entries": before.entries}
        small["changes"] = list_changes(succession, old, small, made_or_undone(before.edits, lineage.edits))
        small["timeline_ids"] = ids
        for name, rows in small.items():
            transaction.write_table(name, rows)
        for job in writes:
            job.result()
    return lineage, {"total_timelines": small["timelines"].num_rows, "total_entries": small["entries"].num_rows}


def repeat_tables(transaction: Transaction, before: PublishedRun) -> None:
    """Give a run with nothing new the tables of the one before, and no changes."""
    for name in (*BUILT, "timeline_ids"):
        transaction.copy_table(name, before)
    transaction.write_table("changes", CHANGES.empty_table())
