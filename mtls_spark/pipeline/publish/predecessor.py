"""The run that tonight's stories take their ids from, and are compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.edits import Effect
from mtls_spark.pipeline.built import Built
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import BUILT
from mtls_spark.store.tables import OF_RUN, PUBLISHED_ARTICLES, TIMELINE_IDS

HANDED_ON = ("articles", "timelines", "entries", "timeline_ids")  # the tables that the next run reads
_SQL_TYPES = {
    pa.string(): "STRING",
    pa.date32(): "DATE",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.bool_(): "BOOLEAN",
}


@dataclass(frozen=True)
class Predecessor:
    """A run's tables, with their published ids. `articles` is None if there was no run."""

    articles: Frame | None
    timelines: pa.Table
    entries: pa.Table
    timeline_ids: pa.Table
    edits: list[Effect] = field(default_factory=list)
    unedited_ids: list[tuple[str, str | None]] = field(default_factory=list)  # as in `Commit`
    unedited_topics: list[tuple[str, str | None]] = field(default_factory=list)


def read_predecessor(engine: Engine, run: PublishedRun | None) -> Predecessor:
    if run is None:
        return Predecessor(None, *(one.empty_table() for one in (BUILT["timelines"], BUILT["entries"], TIMELINE_IDS)))
    run.verify("articles")
    articles, (timelines, entries, ids) = (
        engine.read(run.folders["articles"], PUBLISHED_ARTICLES),
        map(run.read, HANDED_ON[1:]),
    )
    return Predecessor(
        articles, timelines, entries, ids, run.commit.edits, run.commit.unedited_ids, run.commit.unedited_topics
    )


def salvage_predecessor(
    engine: Engine, newest: PublishedRun, built: Mapping[str, Frame], same_method: bool
) -> Predecessor:
    """Stand in for a run whose tables may be damaged. `built` has been made from that run's own records.

    The same method has then given the same provisional ids, and the commit record says what each was published as.
    """
    older = [PublishedRun(newest.folder, commit) for commit in reversed(newest.folder.commits())]
    runs = [newest, *(run for run in older if run.number < newest.number)]
    whole = next((run for run in runs if run.is_intact(*HANDED_ON)), None)
    if whole is newest or (whole and not same_method):
        return read_predecessor(engine, whole)
    lasting = dict(newest.commit.story_ids)
    timelines, entries = (with_ids(engine.collect(built[name]), name, lasting) for name in ("timelines", "entries"))
    known: list[dict] = next(
        (run.read("timeline_ids").to_pylist() for run in runs if run.is_intact("timeline_ids")), []
    )
    stories = set(timelines["timeline_id"].to_pylist())
    known = [row if row["current_id"] in stories else row | {"current_id": None} for row in known]
    articles = select_with_ids(engine, with_unedited(engine, Built(built))["articles"], "articles", lasting)
    ids = pa.Table.from_pylist(known, TIMELINE_IDS)
    commit = newest.commit
    return Predecessor(articles, timelines, entries, ids, commit.edits, commit.unedited_ids, commit.unedited_topics)


def with_unedited(engine: Engine, built: Built) -> Built:
    """Where edits took an article out of the method's story, let the table `articles` name that story."""

    def view(articles: Frame) -> Frame:
        if "unedited" not in built:
            return engine.sql("SELECT *, CAST(NULL AS STRING) AS unedited_timeline_id FROM {a}", a=articles)
        others = [name for name in BUILT["articles"].names if name != "unplaced"] + ["day"] * (
            "articles" in built.dated
        )
        query = f"""SELECT {", ".join(f"a.`{name}`" for name in others)},
                           IF(a.status = 'used', coalesce(u.unplaced, a.unplaced), NULL) AS unplaced,
                           nullif(u.timeline_id, a.timeline_id) AS unedited_timeline_id
                    FROM {{articles}} a LEFT JOIN {{unedited}} u
                    ON IF(a.status = 'duplicate', a.duplicate_of, a.article_id) = u.article_id"""
        return engine.sql(query, articles=articles, unedited=built["unedited"])

    if "articles" in built.dated:
        return replace(built, dated={**built.dated, "articles": built.dated["articles"].through(view)})
    return replace(built, frames={**built.frames, "articles": view(built["articles"])})


def with_ids(rows: pa.Table, table: str, lasting: Mapping[str, str]) -> pa.Table:
    """Give a small table its published columns and types, and the `lasting` id for each provisional one."""
    rows = rows.select(BUILT[table].names).cast(BUILT[table])
    for place, name in enumerate(rows.column_names):
        if name.endswith(("timeline_id", "parent_id")):
            ids = pa.array([lasting.get(one, one) for one in rows[name].to_pylist()], pa.string())
            rows = rows.set_column(place, name, ids)
    return rows


def select_with_ids(
    engine: Engine, rows: Frame, table: str, lasting: Mapping[str, str], also: Sequence[str] = ()
) -> Frame:
    """Do as `with_ids` for a table that stays in the engine. It keeps the columns `also`."""
    values = {name: f"t.`{name}`" for name in OF_RUN[table].names}
    frames, joins = {"rows": rows}, ""
    for name in [name for name in values if name.endswith("timeline_id") and lasting]:
        frames[name] = engine.table(pa.table({"given": list(lasting), "lasting": list(lasting.values())}))
        joins += f" LEFT JOIN {{{name}}} of_{name} ON t.{name} = of_{name}.given"
        values[name] = f"coalesce(of_{name}.lasting, t.{name})"
    columns = [f"CAST({values[one.name]} AS {_SQL_TYPES[one.type]}) AS `{one.name}`" for one in OF_RUN[table]]
    return engine.sql(f"SELECT {', '.join([*columns, *also])} FROM {{rows}} t{joins}", **frames)
