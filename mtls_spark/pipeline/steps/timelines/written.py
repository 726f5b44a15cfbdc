"""Writing again the timelines of the stories that tonight has touched, and remembering the others."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.seam import collect_all
from mtls_spark.method.entries.dates import is_current
from mtls_spark.pipeline.reuse.dated import Dated, Tally
from mtls_spark.pipeline.reuse.memo import Row, recompute
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.edits import Editing
from mtls_spark.pipeline.steps.events.found import Events, exemplars_of
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.pipeline.steps.stories.found import Stories
from mtls_spark.pipeline.steps.timelines.entries import write_entries
from mtls_spark.pipeline.steps.timelines.material import Material, gather
from mtls_spark.pipeline.steps.timelines.naming import NAMES, common_names, describe_chapters, name_stories
from mtls_spark.pipeline.steps.timelines.scores import COVERAGE, SCORES, count_coverage, score_stories
from mtls_spark.store.schemas import CHAPTERS, ENTRIES, schema
from mtls_spark.text.digest import digest

_MEMO = "timelines"
_ENTRY = pa.struct([*ENTRIES, *schema("activity:int development:bool")])
# All that is published of a story. It was written on the day `today`, and `announced` are its days that lay ahead of
# the article that told of them.
TIMELINE = pa.schema(
    [
        *schema("key today:date announced:date[]"),
        *NAMES,
        *SCORES,
        *COVERAGE,
        ("entries", pa.list_(_ENTRY)),
        ("chapters", pa.list_(pa.struct([*CHAPTERS, *schema("key")]))),
    ]
)


def write_timelines(
    context: Context, found: tuple[Articles, Readings, Events, Stories], placed: Dated, editing: Editing
) -> dict[str, Row]:
    """Return a `TIMELINE` for each story. `placed` has the articles, labelled with their `timeline_id`."""
    articles, readings, events, _ = found
    stories: dict[str, list[Tally]] = defaultdict(list)
    for tally in sorted(tally for tally in placed.tallies if tally.label):
        stories[str(tally.label)].append(tally)
    everywhere = common_names(context, placed, readings.articles, {story: own[0].day for story, own in stories.items()})
    write = partial(_write, context, editing, everywhere, articles.today)
    if not _stands_alone(context.config):
        rows = write(gather(context, found, None, placed.days))
        return dict(zip(rows, pa.Table.from_pylist(list(rows.values()), TIMELINE).to_pylist(), strict=True))

    def key(story: str, tallies: list[Tally]) -> str:
        days = [tally.day for tally in tallies]
        inputs = (one.digest(days) for one in (articles.records, readings.articles, events.sentences))
        return digest(
            *tallies, *inputs, everywhere[story], sorted(editing.edited.pinned), sorted(editing.edited.dropped)
        )

    def compute(touched: list[str]) -> Mapping[str, Row]:
        context.progress.counts["timelines_written"] = len(touched)
        return write(gather(context, found, touched, {tally.day for story in touched for tally in stories[story]}))

    def still_true(row: Row) -> bool:
        days = {row["today"], articles.today}
        current = partial(is_current, row["last_published"], row["announced"] or (), context.config.timelines)
        return len(days) == 1 or not any(map(current, days))

    keys = {story: key(story, tallies) for story, tallies in sorted(stories.items())}
    return recompute(context.cache, (_MEMO, context.version, TIMELINE), keys, compute, still_true)


def _stands_alone(config: Config) -> bool:
    """Say whether a timeline follows from its story's articles alone. The paper's scores hang on every sentence."""
    by_scores = config.timelines.sentences != "central" or config.timelines.dates == "events"
    return config.stories.merge and not by_scores and config.events.select != "score"


def _write(
    context: Context, editing: Editing, everywhere: Mapping[str, Collection[str]], today: date, material: Material
) -> dict[str, Row]:
    written = write_entries(
        context, material, editing.without_dropped(material.sentences), today, editing.edited.pinned
    )
    before = context.cache.recall(_MEMO, context.version, TIMELINE)["chapters"].to_pylist()
    headlines = {chapter["key"]: chapter["headline"] for own in before for chapter in own}
    titled = editing.without_dropped_leads(material.members, material.sentences)
    lists = {"entries": written.entries, "chapters": describe_chapters(context, titled, headlines)}
    columns = [
        name_stories(context, titled, written.chosen, everywhere),
        score_stories(context, exemplars_of(context, material.sentences), material.story_events),
        count_coverage(context, material.records, material.members),
        written.announced,
    ]
    tables = collect_all(context.engine, [*lists.values(), *columns])
    timelines: dict[str, Row] = defaultdict(lambda: {"today": today} | {name: [] for name in lists})
    for name, table in zip(lists, tables, strict=False):
        for row in table.to_pylist():
            timelines[row["timeline_id"]][name].append(row)
    for table in tables[len(lists) :]:
        for row in table.to_pylist():
            timelines[row["timeline_id"]] |= row
    return dict(timelines)
