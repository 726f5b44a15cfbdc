"""A baseline in the place of 2SAPS. The engine cleans the articles, and the driver does the rest in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.evaluation.baselines.corpus import gather, read_article, spell
from mtls_spark.evaluation.baselines.divide import divide
from mtls_spark.evaluation.baselines.segment import Segment, Summary, segments
from mtls_spark.evaluation.baselines.summarize import summarize
from mtls_spark.method.edits import Edit
from mtls_spark.method.stories.kinds import STORY
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.articles.settled import settle_articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.folder import Folder
from mtls_spark.store.reader import BASELINE, PublishedRun
from mtls_spark.store.schemas import BUILT
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder

Row = dict[str, Any]


@dataclass(frozen=True)
class Baseline:
    """A division and a summarizer. It also stands in for the encoder, so that `run.model` names it and none loads."""

    division: str
    summarizer: str
    multilingual: bool = False

    @property
    def name(self) -> str:
        return f"{BASELINE}{self.division} + {self.summarizer}"

    @property
    def fingerprint(self) -> str:
        return digest(self.name)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        raise MtlsError("A baseline embeds nothing. Use `mtls run` for sentence vectors.")

    def build(
        self,
        engine: Engine,
        cache: Cache,
        records: Frame,
        config: Config,
        encoder: Encoder,
        progress: Progress,
        edits: Sequence[Edit],
    ) -> dict[str, Frame]:
        """Return the tables of `pipeline.steps.build.build`. Those of events stay empty, for a baseline has none."""
        with progress.stage("clean", "cleaning texts and folding copies"):
            found = settle_articles(Context(engine, cache, config, progress, self.fingerprint), records, ["en"])
            today, texts, settled = found.today, found.texts, found.records.whole()
            articles = {row["article_id"]: row for row in engine.collect(settled).to_pylist()}
        with progress.stage("sentences", "splitting and dating sentences"):
            query = """SELECT a.article_id, t.text, a.published
                       FROM {a} a JOIN {t} t ON a.article_id = t.key WHERE a.status = 'used'"""
            used = engine.collect(engine.sql(query, a=settled, t=texts)).to_pylist()
            corpus = gather(read_article(**row) for row in used)
        with progress.stage("stories", f"dividing the articles: {self.division}"):
            labels = divide(corpus, self.division)
        rows: dict[str, list[Row]] = {table: [] for table in BUILT}
        with progress.stage("timelines", f"summarizing each segment: {self.summarizer}"):
            for segment in segments(corpus, labels):
                if summary := summarize(segment, self.summarizer):
                    _add_timeline(rows, segment, summary, articles, (today, config.timelines.recent_days))
        for article in articles.values():
            if article["status"] == "duplicate":
                article["timeline_id"] = articles[article["duplicate_of"]].get("timeline_id")
            elif article["status"] == "used" and "timeline_id" not in article:
                article["unplaced"] = "the baseline wrote no timeline for it"
        rows["articles"] = list(articles.values())
        rows["chronology"] = rows["entries"]
        rows["sentences"] = list({entry["sentence_id"]: entry for entry in rows["entries"]}.values())
        return {table: engine.table(pa.Table.from_pylist(rows[table], BUILT[table])) for table in BUILT}


def check_output(output: str) -> None:
    """Refuse every folder but a new one and a baseline's own, or readers would get a baseline for the night's run."""
    folder = Folder.at(output)
    if not folder.is_ours():
        return
    newest = folder.newest()
    if newest is None or not PublishedRun(folder, newest).baseline:
        raise UsageError(
            f"{output} is in use, and its newest run is not a baseline's. Give the baseline a new --output"
            + (f", with {output} as its INPUT to use the records stored there." if newest else ".")
        )


def _add_timeline(
    rows: dict[str, list[Row]], segment: Segment, summary: Summary, articles: dict[str, Row], recent: tuple[date, int]
) -> None:
    members = [articles[sentence.article_id] for sentence in segment.sentences if sentence.position == 0]
    timeline_id = digest("baseline", *(article["article_id"] for article in members))
    for article in members:
        article["timeline_id"] = timeline_id
    rows["entries"] += ({"timeline_id": timeline_id, **entry} for entry in _entries(summary, articles))
    sentences_on = Counter(segment.day.tolist())
    today, recent_days = recent
    headline = summary[max(summary, key=sentences_on.__getitem__)][0].text
    label = " ".join(spell(stem, segment.sentences) for stem in segment.keywords)
    rows["timelines"].append(
        {
            "timeline_id": timeline_id,
            "rank": len(rows["timelines"]) + 1,
            "headline": headline,
            "latest_headline": summary[max(summary)][0].text,
            "label": label,
            "name": label,
            "kind": STORY,
            "selected": True,
            "first_date": date.fromordinal(min(summary)),
            "last_date": date.fromordinal(max(summary)),
            "n_articles": len(members),
            "n_sources": len({article["source"] for article in members} - {None}),
            "activity": sum((today - article["published"]).days < recent_days for article in members),
            "n_events": 0,
            "n_dates": len(summary),
            "last_published": members[-1]["published"],
        }
    )


def _entries(summary: Summary, articles: dict[str, Row]) -> Iterator[Row]:
    for day, sentences in summary.items():
        for position, sentence in enumerate(sentences, 1):
            end = sentence.start + len(sentence.text)
            yield {
                **{name: articles[sentence.article_id][name] for name in ("article_id", "url", "source", "published")},
                "date": date.fromordinal(day),
                "position": position,
                "text": sentence.text,
                "sentence_id": digest(sentence.article_id, sentence.start, end),
                "char_start": sentence.start,
                "char_end": end,
                "date_stated": day in sentence.mentioned,
                "scheduled": day > sentence.published,
            }
