"""Writing again the timelines that tonight has touched, and of a long one the last stretch. The rest is on a shelf."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.stretches import WHOLE, Stretch, cut_timeline
from mtls_spark.pipeline.reuse.shelf import Unit
from mtls_spark.pipeline.reuse.sql import date_of, day_number
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.edits import Editing
from mtls_spark.pipeline.steps.events.found import exemplars_of
from mtls_spark.pipeline.steps.stories.found import Placed
from mtls_spark.pipeline.steps.timelines.material import (
    Found,
    Gathered,
    digest_material,
    gather,
    with_sentences,
    with_settled,
)
from mtls_spark.pipeline.steps.timelines.scores import COVERAGE, SCORES, count_coverage, score_stories
from mtls_spark.pipeline.steps.timelines.telling import NAMED, TOLD, Teller
from mtls_spark.store.schemas import schema

_WRITTEN = pa.schema([*TOLD.remove(0), *SCORES, *schema("last_published:date")])


@dataclass(frozen=True)
class Written:
    timelines: list[Row]  # each with `NAMED`, `SCORES` and `COVERAGE`
    lines: Frame  # as `chronology`, with `in_entries`, and `is_own` unless it is from a story of its topic
    chapters: Frame


@dataclass(frozen=True)
class _Task:
    """A stretch of a timeline. Of all the timeline's `days` with articles, it is written from those that are `read`."""

    name: str
    stretch: Stretch
    days: Sequence[int]
    read: Sequence[int]
    unit: Unit


def write_timelines(context: Context, found: Found, placed: Placed, editing: Editing) -> Written:
    engine, pinned, dropped = context.engine, editing.edited.pinned, editing.edited.dropped
    settled, last = _plan(context, found, placed, editing)
    tasks = {task.unit.key: task for task in (*settled, *last)}

    def tell(wanted: pa.Table, earlier: Sequence[Unit] = ()) -> tuple[Frame, Gathered]:
        own, gathered = {key: tasks[key] for key in wanted["key"].to_pylist()}, gather(context, found, wanted)
        material = with_sentences(context, found, gathered, {day for one in own.values() for day in one.read}, pinned)
        if earlier:
            material = with_settled(context, material, past.rows(earlier), TOLD.names)
        stretches = {key: one.stretch for key, one in own.items() if one.stretch != WHOLE}
        teller = Teller(context.method.write_timeline, context.config.timelines, pinned, dropped, stretches)
        return engine.map_groups(material, ["key"], ["n"], teller.tell, TOLD), gathered

    def settle(wanted: pa.Table) -> Frame:
        context.progress.counts["stretches_settled"] = len(wanted["key"].unique())
        return tell(wanted)[0]

    def write(wanted: pa.Table) -> Frame:
        changed = {tasks[key].name: tasks[key].days for key in wanted["key"].to_pylist()}
        context.progress.counts["timelines_written"] = len(changed)
        told, gathered = tell(wanted, [one.unit for one in settled if one.name in changed])
        return _with_scores(context, found, told, gathered, {day for days in changed.values() for day in days})

    if settled:
        past = context.shelf("stretches", TOLD.remove(0), {})
        past.fill([task.unit for task in settled], settle)
    shelf = context.shelf("timelines", _WRITTEN, {})
    shelf.fill([task.unit for task in last], write)
    rows = shelf.rows()
    columns = ", ".join(["timeline_id", *NAMED.names, *SCORES.names, *COVERAGE.names])
    return Written(
        engine.collect(engine.sql(f"SELECT {columns} FROM {{rows}} WHERE kind = 'timeline'", rows=rows)).to_pylist(),
        engine.sql("SELECT * FROM {rows} WHERE kind = 'line'", rows=rows),
        engine.sql("SELECT * FROM {rows} WHERE kind = 'chapter'", rows=rows),
    )


def _plan(context: Context, found: Found, placed: Placed, editing: Editing) -> tuple[list[_Task], list[_Task]]:
    """List the settled stretches, and each timeline's last. That one is told with all the others."""
    engine, (articles, readings, events, stories) = context.engine, found
    # The paper's scores hang on every sentence, and its stories need no article of their own.
    alone = not context.method.by_events and context.config.events.select != "score"
    holders = {name: [name] for name in placed.tallies}
    if not alone:
        query = "SELECT DISTINCT timeline_id FROM {events}"
        holders |= {one: [one] for one in engine.collect(engine.sql(query, events=stories.events))[0].to_pylist()}
    for story, topic in sorted(placed.topics.items()):
        if story != topic:
            holders[topic].append(story)
    digests = digest_material(context, found) if alone else {}
    inputs = (articles.records, readings.articles, events.sentences, placed.articles)
    everything = [] if alone else [one.digest(one.days) for one in inputs]

    def plan(name: str, days: list[int], stretch: Stretch) -> _Task:
        read = days if stretch == WHOLE else [day for day in days if stretch.reads(date_of(day))]
        # The last stretch answers for the whole timeline's counts and scores.
        own = days if stretch.last == WHOLE.last else read
        shared = {"timeline_id": name, "is_topic": placed.topics.get(name) == name, "since": read[0], "until": read[-1]}
        present = (one for one in holders[name] if one == name or placed.tallies[one][0].day <= own[-1])
        given = [shared | {"holder": one, "is_own": one == name} for one in present]
        material = [digests.get(f"{name}/{day}") for day in own] if alone else everything
        depends_on = material, stretch, editing.marks(name if alone else None)
        return _Task(name, stretch, days, read, Unit(min(own[-1], day_number(stretch.last)), given, (), depends_on))

    settled, last, least = [], [], context.config.clustering.block_size // 2
    for name in sorted(holders):
        daily = placed.daily(name) if alone else placed.articles.sizes
        stretches = cut_timeline({date_of(day): n for day, n in daily.items()}, least) if alone else [WHOLE]
        *past, newest = (plan(name, sorted(daily), stretch) for stretch in stretches)
        settled += past
        last.append(newest)
    return settled, last


def _with_scores(context: Context, found: Found, told: Frame, gathered: Gathered, days: set[int]) -> Frame:
    articles, _, events, _ = found
    counted = {name: f"IF(kind = 'timeline', coalesce(c.{name}, 0), t.{name})" for name in COVERAGE.names[:2]}
    columns = [f"{counted.get(name, f't.{name}')} AS {name}" for name in TOLD.names]
    return context.engine.sql(
        f"""SELECT {", ".join([*columns, *SCORES.names])}, last_published FROM {{told}} t
            LEFT JOIN {{scores}} s ON t.key = s.key LEFT JOIN {{coverage}} c ON t.key = c.key""",
        told=told,
        scores=score_stories(context, exemplars_of(context, events.sentences.on(days)), gathered.events),
        coverage=count_coverage(context, articles.records.on(days), gathered.members),
    )
