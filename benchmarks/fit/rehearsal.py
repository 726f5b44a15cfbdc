"""Stage two on a whole crawl in memory, with models that are not shipped yet. It collects the pairs that they meet."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from benchmarks.datasets import judge
from benchmarks.fit.crawls import Crawl, read_crawl
from benchmarks.fit.labels import STORIES, TOPICS, Labels, label_lines, read_labels
from benchmarks.fit.training import Examples
from mtls_spark.config import Config
from mtls_spark.engine.seam import days_of
from mtls_spark.method.network import Features, Network
from mtls_spark.method.stories.groups import add_up
from mtls_spark.method.stories.linking import PERIOD, Link, Linking, link_forward
from mtls_spark.method.stories.profiles import profile_block
from mtls_spark.method.stories.threads import find_threads, thread_pairs
from mtls_spark.method.vectors import unpack_terms
from mtls_spark.pipeline.reuse.dated import cut_into_spans
from mtls_spark.pipeline.reuse.sql import EPOCH
from mtls_spark.text.digest import digest

Odds = Callable[[Features], np.ndarray]
_DESK = {"US politics", "Donald Trump", "Trump administration"}


@dataclass
class Rehearsal:
    """`threads`, `chapters`, `stories` and `topics` number the group of each article. Each starts as the article."""

    crawl: Crawl
    labels: Labels
    lines: dict[str, dict]  # the data's own labels
    seen: dict[str, list[Examples]] = field(default_factory=lambda: {"thread": [], "story": [], "topic": []})

    def __post_init__(self) -> None:
        rows, config = self.crawl.articles, Config()
        self.days = days_of(rows["published"]) + EPOCH
        spans = cut_into_spans(Counter(self.days.tolist()), config.stories.window_days, config.clustering.block_size)
        ends = [0, *sorted(np.searchsorted(self.days, days[-1], "right") for days in spans.values())]
        self.blocks = list(map(slice, ends, ends[1:]))
        terms, news = unpack_terms(rows["terms"].to_pylist()), rows["news_score"].to_numpy()
        languages = rows["language"].to_pylist()
        self.articles = np.concatenate(
            [profile_block(terms[b], self.days[b], news[b], languages[b]) for b in self.blocks]
        )
        self.threads = self.chapters = self.stories = self.topics = np.arange(len(self.days))
        self._rows = {digest(given)[:8]: row for row, given in enumerate(rows["input_id"].to_pylist())}

    def rows_of(self, listed: str) -> list[int]:
        """Find the articles of a group in a file of labels."""
        return [self._rows[short] for short in listed.split(",") if short in self._rows]

    def find_threads(self, link: Network, affinity: Odds) -> None:
        sentences, ids, config = self.crawl.sentences, self.crawl.articles["article_id"], Config()
        owners = sentences["article_id"].take(pc.index_in(sentences["exemplar_id"], sentences["sentence_id"]))
        echoes = np.stack([pc.index_in(own, ids).fill_null(-1).to_numpy() for own in (sentences["article_id"], owners)])
        firsts, alone = [], sparse.identity(len(ids), format="csr")
        for block in self.blocks:
            own = echoes[:, ((echoes >= block.start) & (echoes < block.stop)).all(axis=0)].astype(np.int64)
            one, other, features = thread_pairs(self.articles[block], own - block.start, link)
            self._note("thread", STORIES, alone[block], one, other, features)
            n, preference = block.stop - block.start, config.stories.preference
            found = find_threads(n, (one, other), affinity(features), preference, config.clustering).exemplars
            _, first, thread = np.unique(found, return_index=True, return_inverse=True)
            firsts.append(block.start + first[thread])
        self.threads = np.unique(np.concatenate(firsts), return_inverse=True)[1]

    def find_stories(self, chapter: Odds, story: Odds) -> None:
        groups = add_up(self.articles, self.threads)
        state = self._arriving(groups, groups["first"].astype(np.int64) // PERIOD, np.arange(len(groups)))
        link, chapter_link = (self._watched("story", STORIES, odds, self.threads) for odds in (story, chapter))
        list(link_forward(state, link, chapter_link, least=Config().stories.min_articles))
        self.chapters, self.stories = state.chapters[self.threads], state.homes[self.threads]

    def find_topics(self, topic: Odds) -> None:
        period, n = self.days // PERIOD, len(self.days)
        born = np.full(n, period.max())
        np.minimum.at(born, self.stories, period)
        named, parts = np.unique(np.maximum(period, born[self.stories] + 1) * n + self.stories, return_inverse=True)
        _, first, story = np.unique(named % n, return_index=True, return_inverse=True)
        state = self._arriving(add_up(self.articles, parts), named // n, first[story])
        list(link_forward(state, self._watched("topic", TOPICS, topic, parts)))
        self.topics = state.homes[parts]

    def score(self, data: Path) -> float:
        """Return the story F1, as if every group of three were published."""
        rows = {name: row for row, name in enumerate(self.crawl.articles["article_id"].to_pylist())}
        levels = [(own, np.bincount(own)) for own in (self.stories, self.topics)]
        members = {}
        for record in self.crawl.records.select(["input_id", "article_id", "duplicate_of"]).to_pylist():
            row = rows.get(record["duplicate_of"] or record["article_id"])
            found = enumerate(levels if row is not None else ())
            members[record["input_id"]] = [f"{n}/{own[row]}" for n, (own, sizes) in found if sizes[own[row]] >= 3]
        labels = {given: line["stories"] for given, line in self.lines.items()}
        return judge(data, "score_discovery").score_discovery(members, labels)["f1"]

    def _arriving(self, groups: np.ndarray, period: np.ndarray, bound_to: np.ndarray) -> Linking:
        return Linking(groups, period, period + 1, np.zeros(len(groups), bool), bound_to)

    def _watched(self, model: str, level: int, odds: Odds, parts: np.ndarray) -> Link:
        def link(features: Features, one: np.ndarray, other: np.ndarray, homes: np.ndarray) -> np.ndarray:
            n = len(parts)
            members = sparse.csr_matrix((np.ones(n), (homes[parts], np.arange(n))), (len(homes), n))
            self._note(model, level, members, one, other, features)
            return odds(features)

        return link

    def _note(
        self, model: str, level: int, members: sparse.csr_matrix, one: np.ndarray, other: np.ndarray, found: Features
    ) -> None:
        if model in self.seen and len(one):
            targets, weights = self.labels.targets(level, members, one, other)
            known = weights > 1e-6
            features = {name: values[known].astype(np.float32) for name, values in found.items()}
            self.seen[model].append(Examples(features, targets[known], weights[known]))


def rehearsals(data: Path, work: Path, names: Sequence[str]) -> dict[str, Rehearsal]:
    """A name is that of a crawl, or `desk` or `notices`, or that of a mixture: `timeline17/D6`."""
    made = {}
    for name in names:
        lines = label_lines(data, name)
        crawl = read_crawl(data, {"desk": "daily", "notices": "wire"}.get(name, name.partition("/")[0]), work)
        if name == "desk":
            crawl = crawl.slice(name, {given for given, line in lines.items() if _DESK & {*line["tags"]}}.__contains__)
        elif name == "notices":
            wanted = {given for given, line in lines.items() if line["routine"] or line["stories"] or given[-1] == "0"}
            crawl = crawl.slice(name, wanted.__contains__)
        elif "/" in name:
            crawl = crawl.slice(name, lines.__contains__)
        made[name] = Rehearsal(crawl, read_labels(data, crawl), lines)
    return made


def mixture_names(data: Path, corpus: str) -> dict[str, int]:
    """Name each mixture of a corpus, with its number of topics."""
    listed = json.loads((data / "data" / corpus / "mixtures.json").read_text())["mixtures"]
    return {f"{corpus}/{name}": len(topics) for name, topics in listed.items()}
