"""The method from top to bottom: stored records in, tables out."""

from collections.abc import Sequence

from mtls_spark.config import Config
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.edits import Edit
from mtls_spark.pipeline.built import Built
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reuse.sql import day_number
from mtls_spark.pipeline.steps.articles.settled import settle_articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.edits import resolve_edits
from mtls_spark.pipeline.steps.embedding import embed_sentences
from mtls_spark.pipeline.steps.events.clustering import sentence_blocks
from mtls_spark.pipeline.steps.events.found import find_events
from mtls_spark.pipeline.steps.sentences import read_articles
from mtls_spark.pipeline.steps.stories import forward, paper
from mtls_spark.pipeline.steps.stories.found import survey_placed
from mtls_spark.pipeline.steps.tables import make_tables
from mtls_spark.pipeline.steps.timelines.ranking import MOMENTUM_DAYS, rank_timelines, score_timelines
from mtls_spark.pipeline.steps.timelines.scores import count_outlets
from mtls_spark.pipeline.steps.timelines.written import write_timelines
from mtls_spark.text.encoder import Encoder


def build(
    engine: Engine,
    cache: Cache,
    records: Frame,
    config: Config,
    encoder: Encoder,
    progress: Progress,
    edits: Sequence[Edit] = (),
) -> Built:
    """Return the tables of `store.schemas.BUILT`. They depend on the records, the settings and the edits alone: the
    cache only saves time. Their `timeline_id`s are provisional. With edits, `Editing.tables` adds some."""
    context = Context(engine, cache, config, progress, encoder.fingerprint)
    with progress.stage("clean", "cleaning texts and folding copies"):
        articles = settle_articles(context, records, _languages(config, encoder))
    with progress.stage("sentences", "picking and dating sentences"):
        readings = read_articles(context, articles)
    with progress.stage("embed", "looking for new sentences"):
        blocks = sentence_blocks(context, readings.filed_sentences)
        vectors = embed_sentences(context, readings.filed_sentences, blocks.changed_days, encoder)
    with progress.stage("events", "clustering sentences into events"):
        events = find_events(context, blocks, vectors)
    with progress.stage("stories", "clustering events into stories"):
        stories = (paper if context.method.by_events else forward).find_stories(context, readings, events)
        editing = resolve_edits(context, edits, articles, events, stories)
        stories, events = editing.stories(stories, events), editing.events(events)
        placed = survey_placed(engine, stories.articles)
    with progress.stage("timelines", "choosing dates and sentences"):
        found = articles, readings, events, stories
        written = write_timelines(context, found, placed, editing)
        scored = score_timelines(written.timelines, events.sentences.sizes.total(), config.stories, editing.made)
        today = day_number(articles.today)
        outlets = count_outlets(context, articles.records, placed.articles, range(today, today - MOMENTUM_DAYS, -1))
        ranked = rank_timelines(editing.shown(scored), placed, outlets, today, config)
        return editing.tables(make_tables(context, found, placed.articles, ranked, written))


def _languages(config: Config, encoder: Encoder) -> list[str] | None:
    wanted = config.encoder.languages.lower().replace(",", " ").split()
    if wanted == ["auto"]:
        return None if encoder.multilingual else ["en"]
    return None if wanted == ["all"] else wanted
