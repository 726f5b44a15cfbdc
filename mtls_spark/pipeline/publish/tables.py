"""Writing a run's tables. Those with a row for each story or entry pass through the driver; the others never do."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from typing import Any

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.changes import list_changes
from mtls_spark.pipeline.publish.ids import Succession, count_overlaps, hand_on, resolve_ids
from mtls_spark.store.attempt import Attempt
from mtls_spark.store.folder import FORMAT_VERSION, table_path
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import package_version
from mtls_spark.store.schemas import ARTICLES, BUILT
from mtls_spark.store.tables import CHANGES, RUN, RUN_COUNTS, TIMELINE_IDS

# The small tables, and the order of their rows.
_SMALL = {
    "timelines": ("rank", "timeline_id"),
    "entries": ("timeline_id", "date", "position"),
    "developments": ("timeline_id", "date", "position"),
}
_SQL_TYPES = {
    pa.string(): "STRING",
    pa.date32(): "DATE",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.bool_(): "BOOLEAN",
}


def write_tables(engine: Engine, attempt: Attempt, built: Mapping[str, Frame], before: PublishedRun | None) -> dict:
    """Write all but the `run` table, with the stories' lasting ids. Return the totals of stories and entries."""
    folder = attempt.folder
    # The jobs are small and independent, so they overlap. Frames are made in this thread alone.
    with ThreadPoolExecutor(4) as pool:

        def write(name: str, frame: Frame) -> Any:
            return pool.submit(engine.write, frame, folder.path(table_path(attempt.run_id, name)))

        collected = {name: pool.submit(engine.collect, built[name]) for name in _SMALL}
        writes = [write(name, _renamed(engine, built, name, None)) for name in ("sentences", "mentions", "entities")]
        overlaps = []
        if before:
            overlaps = count_overlaps(engine, engine.read(before.folders["articles"], ARTICLES), built["articles"])
        small = {name: job.result().select(BUILT[name].names).cast(BUILT[name]) for name, job in collected.items()}
        old = {name: before.read(name) if before else BUILT[name].empty_table() for name in ("timelines", "entries")}
        known = before.read("timeline_ids") if before else TIMELINE_IDS.empty_table()
        published = dict(zip(known["timeline_id"].to_pylist(), known["current_id"].to_pylist(), strict=True))
        stories = [tables["timelines"]["timeline_id"].to_pylist() for tables in (old, small)]
        succession = hand_on(overlaps, stories[0], stories[1], published)
        renames = _renames(engine, succession)
        writes += [
            write(name, _renamed(engine, built, name, renames))
            for name in ("events", "articles", "chapters", "related")
        ]

        for name, order in _SMALL.items():
            ids = pa.array([succession.ids[one] for one in small[name]["timeline_id"].to_pylist()], pa.string())
            rows = small[name].set_column(small[name].column_names.index("timeline_id"), "timeline_id", ids)
            small[name] = rows.sort_by([(column, "ascending") for column in order])
        small["changes"] = list_changes(succession, old, small)
        small["timeline_ids"] = resolve_ids(published, succession)
        for name, rows in small.items():
            folder.write_table(table_path(attempt.run_id, name), rows)
        for job in writes:
            job.result()
    for name in BUILT.keys() - _SMALL.keys():
        attempt.settle(table_path(attempt.run_id, name))
    return {"total_timelines": small["timelines"].num_rows, "total_entries": small["entries"].num_rows}


def repeat_tables(attempt: Attempt, before: PublishedRun) -> dict:
    """Give a run with nothing new the tables of the one before, and no changes. Return that run's totals."""
    folder = attempt.folder
    for name in (*BUILT, "timeline_ids"):
        target = table_path(attempt.run_id, name)
        for part in folder.parts(table_path(before.run_id, name)):
            folder.files.copy(part.path, folder.path(f"{target}/{part.name}"))
        attempt.settle(target)
    folder.write_table(table_path(attempt.run_id, "changes"), CHANGES.empty_table())
    row = before.read("run").to_pylist()[0]
    return {name: value for name, value in row.items() if name.startswith("total_") or name == "newest_published"}


def count_statuses(engine: Engine, attempt: Attempt, records: Frame, after: int) -> tuple[dict, list[tuple[str, int]]]:
    """Count the articles by status: all, and tonight's, whose run numbers lie above `after`.

    Return the counts, and the commonest reasons for which tonight's were set aside.
    """
    query = f"""SELECT a.status, t.article_id IS NOT NULL AS tonight,
                       IF(a.status IN ('rejected', 'excluded'), split_part(a.reason, ':', 1), '') AS cause,
                       count(*) AS n, max(a.published) AS newest
                FROM {{articles}} a LEFT JOIN (SELECT article_id FROM {{records}} WHERE run_number > {after}) t
                ON a.article_id = t.article_id GROUP BY 1, 2, 3"""
    articles = engine.read([attempt.folder.path(table_path(attempt.run_id, "articles"))], ARTICLES)
    rows = engine.collect(engine.sql(query, articles=articles, records=records)).to_pylist()
    counts: dict[str, Any] = {}
    for row in rows:
        for name in ("total_records", f"total_{row['status']}", *[f"records_{row['status']}"] * row["tonight"]):
            counts[name] = counts.get(name, 0) + row["n"]
    days: list[date] = [row["newest"] for row in rows if row["status"] == "used"]
    causes = [(f"{row['status']}: {row['cause']}", row["n"]) for row in rows if row["tonight"] and row["cause"]]
    return counts | {"newest_published": max(days, default=None)}, sorted(causes, key=lambda pair: (-pair[1], pair))


def write_run_table(attempt: Attempt, started: datetime, values: Mapping[str, Any], progress: Progress) -> dict:
    """Write the `run` table, and return its row."""
    row = {
        "run_id": attempt.run_id,
        "number": attempt.number,
        "previous_run_id": attempt.base.run_id if attempt.base and attempt.base.remembers else None,
        "format_version": FORMAT_VERSION,
        "package_version": package_version(),
        "started": started,
        "seconds": (datetime.now(UTC) - started).total_seconds(),
        **{name: progress.counts[name] for name in RUN_COUNTS},
        "counts": dict(sorted(progress.counts.items())),
        "stage_seconds": dict(progress.seconds),
        **values,
    }
    attempt.folder.write_table(table_path(attempt.run_id, "run"), pa.Table.from_pylist([row], RUN))
    return row


def _renames(engine: Engine, succession: Succession) -> Frame | None:
    changed = {given: lasting for given, lasting in succession.ids.items() if given != lasting}
    return engine.table(pa.table({"given": list(changed), "lasting": list(changed.values())})) if changed else None


def _renamed(engine: Engine, built: Mapping[str, Frame], name: str, renames: Frame | None) -> Frame:
    """Select a table's columns in their published types, with the lasting ids."""
    values = {column: f"t.`{column}`" for column in BUILT[name].names}
    if renames is not None:
        values["timeline_id"] = "coalesce(r.lasting, t.timeline_id)"
    columns = ", ".join(
        f"CAST({values[column.name]} AS {_SQL_TYPES[column.type]}) AS `{column.name}`" for column in BUILT[name]
    )
    if renames is None:
        return engine.sql(f"SELECT {columns} FROM {{rows}} t", rows=built[name])
    query = f"SELECT {columns} FROM {{rows}} t LEFT JOIN {{renames}} r ON t.timeline_id = r.given"
    return engine.sql(query, rows=built[name], renames=renames)
