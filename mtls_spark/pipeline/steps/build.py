"""The method from top to bottom: stored records in, tables out."""

from collections.abc import Sequence

from mtls_spark.config import Config
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.edits import Edit
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.articles import newest_day, parse_records, settle_articles
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.edits import resolve_edits
from mtls_spark.pipeline.steps.events import find_events
from mtls_spark.pipeline.steps.filing import file_readings
from mtls_spark.pipeline.steps.sentences import embed_sentences, read_articles
from mtls_spark.pipeline.steps.stories import forward, paper
from mtls_spark.pipeline.steps.tables import make_tables, rank_timelines
from mtls_spark.pipeline.steps.timelines import write_timelines
from mtls_spark.text.encoder import Encoder

_LARGE = 50_000  # records


def build(
    engine: Engine,
    cache: Cache,
    records: Frame,
    config: Config,
    encoder: Encoder,
    progress: Progress,
    edits: Sequence[Edit] = (),
) -> dict[str, Frame]:
    """Return the tables of `store.schemas.BUILT`. They depend on the records, the settings and the edits alone: the
    cache only saves time. Their `timeline_id`s are provisional. With edits, `Editing.tables` adds two more."""
    with progress.stage("clean", "cleaning texts and folding copies"):
        job = Job(engine, cache, config, progress, large=engine.count(records) >= _LARGE)
        today = newest_day(job, records)
        texts = parse_records(job, records)
        articles = settle_articles(job, records, texts, _languages(config, encoder), today)
    with progress.stage("sentences", "picking and dating sentences"):
        readings = file_readings(job, read_articles(job, articles, texts), articles, records)
    with progress.stage("embed", "looking for new sentences"):
        vectors = embed_sentences(job, readings.sentences, encoder)
    with progress.stage("events", "clustering sentences into events"):
        events = find_events(job, readings, vectors, encoder.fingerprint)
    with progress.stage("stories", "clustering events into stories"):
        merge = config.stories.merge
        stories = (
            forward.find_stories(job, readings, events, vectors) if merge else paper.find_stories(job, readings, events)
        )
        editing = resolve_edits(job, edits, texts, articles, events, stories)
        stories = editing.stories(stories, events)
    with progress.stage("timelines", "choosing dates and sentences"):
        written = write_timelines(
            job, articles, readings, editing.events(events), stories, today, editing.edited.pinned
        )
        written = editing.written(written)
        timelines = rank_timelines(job, articles, editing.scores(events, stories), stories, written)
    return editing.tables(make_tables(job, articles, readings, events, stories, written, timelines))


def _languages(config: Config, encoder: Encoder) -> list[str] | None:
    wanted = config.encoder.languages.lower().replace(",", " ").split()
    if wanted == ["auto"]:
        return None if encoder.multilingual else ["en"]
    return None if wanted == ["all"] else wanted
