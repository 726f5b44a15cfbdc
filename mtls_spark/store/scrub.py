"""Removing forgotten articles from published runs.

Each file is replaced in one step, a batch at a time, so a run stays readable throughout and a second pass is harmless.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mtls_spark.store.files import TEMPORARY
from mtls_spark.store.folder import Folder, table_path
from mtls_spark.store.integrity import revising, verify
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.tables import OF_RUN, OUTLET_COLLAPSED

REASON = "taken down"
NO_HEADLINE = "(forgotten)"
_NAMELESS = {"headline": NO_HEADLINE, "latest_headline": NO_HEADLINE, "name": NO_HEADLINE, "label": "", "summary": ""}

Edit = Callable[[pa.Table], pa.Table]


def blanked(rows: pa.Table, gone: pa.ChunkedArray | pa.Array) -> pa.Table:
    """Leave nothing of the records or articles where `gone` is true but their ids: even a path may spell a title."""
    words = {"status": "forgotten", "reason": REASON}
    for name in rows.column_names:
        if name not in ("article_id", "run_number"):
            rows = _put(rows, name, gone, pa.scalar(words.get(name), rows[name].type))
    return rows


def scrub(newest: PublishedRun, ids: Sequence[str], files: Sequence[str]) -> None:
    """Remove the articles with these ids from every kept run.

    `newest` was built without them, and `files` are the input files from which it still holds a record.
    """
    folder, gone = newest.folder, pa.array(ids, pa.string())
    names = {row["timeline_id"]: row for row in newest.read("timelines").to_pylist()}
    successors = newest.read("timeline_ids").to_pylist()
    mended = {row["timeline_id"]: names[row["current_id"]] for row in successors if row["current_id"] in names}
    runs = [PublishedRun(folder, commit) for commit in reversed(folder.commits())]
    # A damaged file could hide a row, and rewriting it would make the damage pass for sound.
    for texts in {segment.path: segment for run in runs for segment in run.segments("texts")}.values():
        verify(folder, texts)
        _drop(folder, texts.path, "article_id", gone)
    for run in runs:
        run.verify(*OF_RUN)
        _rewrite(folder, table_path(run.run_id, "inputs"), partial(_without_names, pa.array(files, pa.string())))
        if (alerts := run.read("run", ["alerts"])["alerts"][0].as_py()) and alerts != nameless(alerts):
            _rewrite(folder, table_path(run.run_id, "run"), _without_outlets)
        _scrub_run(run, gone, mended)


def _scrub_run(run: PublishedRun, gone: pa.Array, mended: Mapping[str, Mapping[str, str]]) -> None:
    folder = run.folder

    def place(table: str) -> str:
        return table_path(run.run_id, table)

    sentences = _look_up(folder, place("sentences"), "article_id", gone, "sentence_id")
    events = _look_up(folder, place("sentences"), "article_id", gone, "event_id")
    stories = {
        *_look_up(folder, place("events"), "event_id", events, "timeline_id").to_pylist(),
        *_look_up(folder, place("articles"), "article_id", gone, "timeline_id").to_pylist(),
    }
    stories |= {
        *_look_up(folder, place("timelines"), "timeline_id", pa.array(stories, pa.string()), "parent_id").to_pylist()
    }
    # Any name of a story or of its chapters may quote any of its articles, so the story takes its names of today.
    renamed = {story: mended.get(story, _NAMELESS) for story in stories}
    touched = ("timeline_id", pa.array(stories, pa.string()))
    for table in ("timelines", "chapters"):
        _rewrite(folder, place(table), lambda rows: _renamed(rows, renamed), touched)
    headlines = run.read("timelines", ["headline"])["headline"].combine_chunks()
    _rewrite(folder, place("changes"), lambda rows: _without_quotes(rows, gone, headlines))
    _drop(folder, place("mentions"), "sentence_id", sentences)
    for table in ("entries", "chronology", "developments", "entities"):
        _drop(folder, place(table), "article_id", gone)
    spelt, named = (
        _look_up(folder, place("entities"), "article_id", None, column) for column in ("canonical", "entity")
    )
    unnamed = spelt.filter(pc.invert(pc.is_in(spelt, named)))  # only a forgotten article had that spelling
    _rewrite(folder, place("entities"), partial(_without_spellings, unnamed), ("canonical", unnamed))
    # These two go last: after a crash, they are what finds the rest.
    _drop(folder, place("sentences"), "article_id", gone)
    _rewrite(folder, place("articles"), lambda r: blanked(r, pc.is_in(r["article_id"], gone)), ("article_id", gone))


def _renamed(table: pa.Table, names: Mapping[str, Mapping[str, str]]) -> pa.Table:
    rows = table.to_pylist()
    for row in rows:
        if row["timeline_id"] in names:
            row |= {column: names[row["timeline_id"]][column] for column in _NAMELESS}
    return pa.Table.from_pylist(rows, table.schema)


def _without_spellings(spellings: pa.Array, entities: pa.Table) -> pa.Table:
    return _put(entities, "canonical", pc.is_in(entities["canonical"], spellings), entities["entity"])


def _without_names(kept: pa.Array, inputs: pa.Table) -> pa.Table:
    """A file may be named after its article. It keeps its name only if it is known to hold another."""
    unknown = pc.or_(pc.equal(inputs["records"], 1), pc.invert(pc.is_in(inputs["file"], kept)))
    return _put(inputs, "file", unknown, pa.scalar(None, pa.string()))


def nameless(alerts: Sequence[str]) -> list[str]:
    """Leave out the alerts that name an outlet, which may be a forgotten one."""
    return [alert for alert in alerts if not alert.startswith(OUTLET_COLLAPSED)]


def _without_outlets(run: pa.Table) -> pa.Table:
    return pa.Table.from_pylist([row | {"alerts": nameless(row["alerts"])} for row in run.to_pylist()], run.schema)


def _without_quotes(changes: pa.Table, gone: pa.Array, headlines: pa.Array) -> pa.Table:
    """A story's row keeps its headline only if the run still shows it: no other can be traced to its article."""
    of_story = pc.is_null(changes["date"])
    for text, article in (("new_text", "article_id"), ("old_text", "old_article_id")):
        untraced = pc.and_(of_story, pc.invert(pc.is_in(changes[text], headlines)))
        changes = _put(changes, text, pc.or_(pc.is_in(changes[article], gone), untraced), pa.scalar(None, pa.string()))
    return changes


def _put(rows: pa.Table, name: str, where: pa.ChunkedArray | pa.Array, value: pa.Scalar | pa.ChunkedArray) -> pa.Table:
    return rows.set_column(rows.column_names.index(name), name, pc.if_else(where, value, rows[name]))


def _look_up(folder: Folder, table: str, key: str, values: pa.Array | None, column: str) -> pa.Array:
    """Return the distinct values of `column` in the rows whose `key` is one of `values`, or in all."""
    batches = (rows for part in folder.parts(table) for rows in folder.batches(part.path, [key, column]))
    batches = (rows for rows in batches if column in rows.column_names)  # an earlier format may lack it
    batches = (rows if values is None else rows.filter(pc.is_in(rows[key], values)) for rows in batches)
    chunks = [rows[column].unique() for rows in batches]
    return pa.chunked_array(chunks, pa.string()).unique().drop_null()


def _drop(folder: Folder, table: str, key: str, values: pa.Array) -> None:
    _rewrite(folder, table, lambda rows: rows.filter(pc.invert(pc.is_in(rows[key], values))), (key, values))


def _rewrite(folder: Folder, table: str, edit: Edit, only_with: tuple[str, pa.Array] | None = None) -> None:
    """Edit a table's files: all, or those in which a column has one of some values."""
    for name in folder.names(table):
        if name.lstrip(".").startswith(TEMPORARY.lstrip(".")):
            folder.delete(f"{table}/{name}")  # left by a crash in an earlier pass
    for part in folder.parts(table):
        if only_with is not None:
            key, values = only_with
            if not len(values) or not any(
                pc.any(pc.is_in(rows[key], values)).as_py() for rows in folder.batches(part.path, [key])
            ):
                continue
        with folder.parquet(part.path) as file:
            schema = pa.schema(column.with_nullable(True) for column in file.schema_arrow)
        with (
            revising(folder, table, part.name) as stream,
            pq.ParquetWriter(stream, schema, compression="zstd", write_page_checksum=True) as writer,
        ):
            for rows in folder.batches(part.path):
                writer.write_table(edit(rows.cast(schema)).cast(schema))
