"""The crawls that the models are fitted on, read by the product's own steps up to the events, and kept in a folder.

`later` and June of `feeds` are for checking, and are not among them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.caches import OnEngine, VectorCache, shared_engine
from benchmarks.datasets import as_records, read_articles
from mtls_spark.config import load_config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.articles.settled import settle_articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.embedding import embed_sentences
from mtls_spark.pipeline.steps.events.clustering import sentence_blocks
from mtls_spark.pipeline.steps.events.found import find_events
from mtls_spark.pipeline.steps.sentences import read_articles as read_sentences
from mtls_spark.text.encoder import load_encoder

FILES = {
    "daily": "daily/articles/*",
    "feeds": "feeds/articles/2023-0[23]*",
    "key-reports": "feeds/articles/2023-0[1-5]*",  # only the items that report a key event
    "incidents": "incidents/articles*",
    "wire": "wire/articles*",
    "spanish": "languages/es/articles*",
    "crawl": "crawl/*",
    "timeline17": "timeline17/articles/*",
    "entities": "entities/articles/*",
}
_TABLES = ("records", "articles", "sentences", "texts")


@dataclass(frozen=True)
class Crawl:
    """`articles` are the used ones that have a sentence, in order of time. `sentences` have their events."""

    name: str
    records: pa.Table
    articles: pa.Table
    sentences: pa.Table
    texts: pa.Table

    def slice(self, name: str, wanted: Callable[[str], object]) -> "Crawl":
        """Keep the records whose `input_id` is wanted."""
        records = self.records.filter([bool(wanted(given)) for given in self.records["input_id"].to_pylist()])
        own = pc.field("article_id").isin(records["article_id"].combine_chunks())
        return Crawl(name, records, *(rows.filter(own) for rows in (self.articles, self.sentences, self.texts)))


def read_crawl(data: Path, name: str, work: Path) -> Crawl:
    """Delete the crawl's folder in `work` after a change to how articles are read."""
    folder = work / name
    if not (folder / f"{_TABLES[-1]}.parquet").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for table, rows in zip(_TABLES, _up_to_events(data, name, work), strict=True):
            pq.write_table(rows, folder / f"{table}.parquet")
    return Crawl(name, *(pq.read_table(folder / f"{table}.parquet") for table in _TABLES))


def _up_to_events(data: Path, name: str, work: Path) -> list[pa.Table]:
    given = read_articles(sorted((data / "data").glob(FILES[name])))
    if name == "key-reports":
        labelled = {line["id"] for line in read_articles([data / "data/feeds/labels.jsonl.gz"])}
        given = [article for article in given if article["id"] in labelled]
    config, engine = load_config("multilingual" if name == "spanish" else None), shared_engine()
    encoder = load_encoder(config.encoder)
    context = Context(engine, OnEngine(engine, VectorCache(work / "vectors")), config, Progress(), encoder.fingerprint)
    articles = settle_articles(context, engine.table(as_records(given)), None if encoder.multilingual else ["en"])
    readings = read_sentences(context, articles)
    blocks = sentence_blocks(context, readings.filed_sentences)
    vectors = embed_sentences(context, readings.filed_sentences, blocks.changed_days, encoder)
    events = find_events(context, blocks, vectors)
    titled = """SELECT r.*, a.input_id, a.title, a.url FROM {readings} r JOIN {records} a USING (article_id)
                WHERE n_sentences > 0"""
    records, read, sentences, texts = map(
        engine.collect,
        (
            articles.records.whole(),
            engine.sql(titled, readings=readings.articles.whole(), records=articles.records.whole()),
            events.sentences.whole(),
            engine.sql("SELECT article_id, text FROM {texts}", texts=articles.texts),
        ),
    )
    in_order = read.drop_columns("sentences").sort_by([("published", "ascending"), ("content", "ascending")])
    return [records, in_order, sentences, texts]
