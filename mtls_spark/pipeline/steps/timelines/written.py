"""Writing again the timelines that tonight has touched. The others stay on their shelf."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.headlines import fit_to_name, headline, latest_headline
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.names import articles_to_name, name_timeline
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.sorting import find_category, find_countries
from mtls_spark.method.entries.timeline import write_timeline
from mtls_spark.pipeline.reuse.shelf import Unit
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.edits import Editing
from mtls_spark.pipeline.steps.events.found import exemplars_of
from mtls_spark.pipeline.steps.stories.found import Placed
from mtls_spark.pipeline.steps.timelines.material import Found, by_scores, digest_material, gather, with_sentences
from mtls_spark.pipeline.steps.timelines.scores import COVERAGE, SCORES, count_coverage, score_stories
from mtls_spark.store.schemas import CHRONOLOGY, schema

_NAMED = schema(
    "names:text[] label headline latest_headline summary category countries:text[] first_date:date last_date:date"
    " n_dates:int"
)
# Three kinds of row. A `line` of the chronology may be `in_entries`, and a `chapter` has its `headline`, its dates and
# its `n_articles`. The `timeline` has all the other columns.
_TOLD = pa.schema([*schema("key kind in_entries:bool is_own:bool"), *CHRONOLOGY, *_NAMED, *schema("n_articles:int")])
_WRITTEN = pa.schema([*_TOLD.remove(0), *SCORES, *schema("last_published:date")])


@dataclass(frozen=True)
class Written:
    timelines: list[Row]  # each with `_NAMED`, `SCORES` and `COVERAGE`
    lines: Frame  # as `chronology`, with `in_entries`, and `is_own` unless it is from a story of its topic
    chapters: Frame


def write_timelines(context: Context, found: Found, placed: Placed, editing: Editing) -> Written:
    engine, (articles, readings, events, stories) = context.engine, found
    pinned, dropped = editing.edited.pinned, editing.edited.dropped
    # The paper's scores hang on every sentence, and its stories need no article of their own.
    alone = context.config.stories.merge and not by_scores(context) and context.config.events.select != "score"
    names = set(placed.tallies)
    if not alone:
        query = "SELECT DISTINCT timeline_id FROM {events}"
        names.update(engine.collect(engine.sql(query, events=stories.events))["timeline_id"].to_pylist())

    def days_of(name: str) -> list[int]:
        return sorted({tally.day for tally in placed.tallies[name]} if alone else placed.articles.days)

    digests = digest_material(context, found) if alone else {}
    inputs = (articles.records, readings.articles, events.sentences, placed.articles)
    everything = [] if alone else [one.digest(one.days) for one in inputs]
    parts = {name: [name] for name in names}
    for story, topic in sorted(placed.topics.items()):
        if story != topic:
            parts[topic].append(story)

    def unit(name: str) -> Unit:
        whole = {"timeline_id": name, "is_topic": placed.topics.get(name) == name}
        given = [whole | {"part": part, "is_own": part == name} for part in parts[name]]
        material = digests.get(name, everything), editing.marks(name if alone else None)
        return Unit(days_of(name)[-1], given, depends_on=material)

    def write(wanted: pa.Table) -> Frame:
        changed = set(wanted["timeline_id"].to_pylist())
        context.progress.counts["timelines_written"] = len(changed)
        days = {day for name in changed for day in days_of(name)}
        gathered = gather(context, found, wanted, days)
        material = with_sentences(context, gathered, readings.articles.on(days), pinned)
        step = partial(_tell, context.config.timelines, pinned, dropped)
        counted = {name: f"IF(kind = 'timeline', coalesce(c.{name}, 0), t.{name})" for name in COVERAGE.names[:2]}
        columns = [f"{counted.get(name, f't.{name}')} AS {name}" for name in _TOLD.names]
        return engine.sql(
            f"""SELECT {", ".join([*columns, *SCORES.names])}, last_published FROM {{told}} t
                LEFT JOIN {{scores}} s ON t.key = s.key LEFT JOIN {{coverage}} c ON t.key = c.key""",
            told=engine.map_groups(material, ["key"], ["n"], step, _TOLD),
            scores=score_stories(context, exemplars_of(context, gathered.sentences), gathered.events),
            coverage=count_coverage(context, gathered.records, gathered.members),
        )

    shelf = context.shelf("timelines", _WRITTEN, {})
    shelf.fill(list(map(unit, sorted(names))), write)
    rows = shelf.rows()
    columns = ", ".join(["timeline_id", *_NAMED.names, *SCORES.names, *COVERAGE.names])
    return Written(
        engine.collect(engine.sql(f"SELECT {columns} FROM {{rows}} WHERE kind = 'timeline'", rows=rows)).to_pylist(),
        engine.sql("SELECT * FROM {rows} WHERE kind = 'line'", rows=rows),
        engine.sql("SELECT * FROM {rows} WHERE kind = 'chapter'", rows=rows),
    )


def weighed(articles: list[Row]) -> list[Row]:
    """Let the articles that were kept of a chapter's day stand for all of them."""
    kept = Counter((one["chapter_id"], one["published"]) for one in articles)
    return [one | {"weight": one["n_alike"] / kept[one["chapter_id"], one["published"]]} for one in articles]


def _tell(config: TimelinesConfig, pinned: Collection[str], dropped: Collection[str], given: pa.Table) -> pa.Table:
    material = Material(weighed(given.to_pylist()), pinned, dropped)
    timeline, first = write_timeline(material, config), material.articles[0]
    if not timeline.entries:
        return _TOLD.empty_table()
    articles = fit_to_name(material.articles, config.language)
    names, label = name_timeline(articles, first["is_topic"])
    sample = articles_to_name(articles)
    days = sorted({entry["date"] for entry in timeline.entries})
    whole = {
        "kind": "timeline",
        "names": names,
        "label": label,
        "headline": headline(sample),
        "category": find_category(sample),
        "countries": find_countries(sample),
        "latest_headline": latest_headline(articles),
        "summary": timeline.summary,
        "first_date": days[0],
        "last_date": days[-1],
        "n_dates": len(days),
    }
    entries = {entry["sentence_id"] for entry in timeline.entries}
    borrowed = {article["article_id"] for article in material.articles if article["is_own"] is False}
    lines = [
        line
        | {"kind": "line", "in_entries": line["sentence_id"] in entries, "is_own": line["article_id"] not in borrowed}
        for line in timeline.chronology
    ]
    shared = {name: first[name] for name in ("key", "timeline_id")}
    return pa.Table.from_pylist([{**row, **shared} for row in (whole, *lines, *_chapters(material, config))], _TOLD)


def _chapters(material: Material, config: TimelinesConfig) -> Iterator[Mapping[str, object]]:
    """Those of a topic's stories are theirs."""
    chapters = defaultdict(list)
    for article in material.articles:
        if article["is_own"]:
            chapters[article["chapter_id"]].append(article)
    for chapter, own in chapters.items():
        yield {
            "kind": "chapter",
            "chapter_id": chapter,
            "headline": headline(fit_to_name(own, config.language)),
            "first_date": own[0]["published"],
            "last_date": own[-1]["published"],
            "n_articles": round(sum(article["weight"] for article in own)),
        }
