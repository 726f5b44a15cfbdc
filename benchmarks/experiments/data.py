"""Timeline17, from the data folder or as publicly released, and the paper's mixtures of its topics."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.datasets import read_articles
from mtls_spark.errors import UsageError
from mtls_spark.evaluation.references import Timeline, read_references, read_text
from mtls_spark.text.digest import digest

Article = dict[str, Any]

_TABLE_3 = """
    egypt  finan  haiti  h1n1  libya
    egypt+libya  haiti+iraq  h1n1+haiti  finan+mj  egypt+mj
    egypt+h1n1+iraq  finan+iraq+syria  egypt+iraq+mj  finan+h1n1+mj  finan+libya+mj
    egypt+finan+haiti+iraq  finan+h1n1+iraq+mj  h1n1+haiti+iraq+mj  finan+h1n1+haiti+mj  egypt+haiti+iraq+mj
    finan+h1n1+haiti+iraq+mj  h1n1+haiti+iraq+mj+syria  egypt+finan+haiti+mj+syria  egypt+finan+iraq+mj+syria
    egypt+finan+h1n1+haiti+mj
"""
MIXTURES = {f"D{number}": tuple(topics.split("+")) for number, topics in enumerate(_TABLE_3.split(), 1)}
TOPICS = sorted({topic for topics in MIXTURES.values() for topic in topics})
REPEATS = 5  # of reference sentences, which make an article a reference page
OPENING = 40  # letters that identify a sentence: a page that is updated rewords the ends of some

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_MARKS = _BRACKETS | {"``": "“", "''": "”", "`": "‘", "\\/": "/", "\\*": "*"}
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_TOKEN_GAP = re.compile(r" (?=[,.;:!?%)\]}”]|n't\b|'(?:s|re|ve|ll|d|m)?(?!\w))|(?<=[(\[{“‘$£]) ")


@dataclass(frozen=True)
class Topic:
    articles: list[Article]
    reference_pages: list[Article]
    reference: Timeline

    @cached_property
    def fingerprint(self) -> str:
        return digest(*(a["text"] for a in self.articles), None, *(a["text"] for a in self.reference_pages))

    def crawl(self, reference_pages: bool) -> list[Article]:
        return self.articles + self.reference_pages if reference_pages else self.articles


def load_topics(folder: Path, wanted: Iterable[str] = TOPICS) -> dict[str, Topic]:
    for root in (folder / "data" / "timeline17", folder / "timeline17", folder):
        if (root / "mixtures.json").is_file():
            return {topic: _prepared(root, topic) for topic in wanted}
    for root in (folder / "Timeline17" / "Data", folder / "Data", folder):
        if any(root.glob("*_*/InputDocs")):
            return {topic: _released(root, topic) for topic in wanted}
    raise UsageError(f"{folder} holds neither data/timeline17/mixtures.json nor Data/<topic>_<source>/InputDocs.")


def _prepared(root: Path, topic: str) -> Topic:
    name = f"{topic}.jsonl.gz"
    reference = root / json.loads((root / "mixtures.json").read_text())["reference"][topic]
    (timeline,) = read_references([reference]).values()
    return Topic(
        read_articles([root / "articles" / name]), read_articles(root.glob(f"reference_pages/{name}")), timeline
    )


def _released(root: Path, topic: str) -> Topic:
    # The release spells its folders EgyptianProtest_cnn, IraqWar_guardian and so on.
    folders = sorted(folder for folder in root.glob("*_*") if folder.name.lower().startswith(topic))
    if not folders:
        raise UsageError(f"{root} has no folder for the topic {topic}. Unpack the whole release.")
    articles = {}
    for folder in folders:
        source = folder.name.partition("_")[2].lower()
        for file in sorted(folder.glob("InputDocs/????-??-??/[!.]*.txt")):
            if text := untokenize(read_text(file, "article")):
                key = digest(source, file.parent.name, text)
                articles[key] = {"id": key, "published": file.parent.name, "source": source, "text": text}
    timelines = [
        {day: [untokenize(sentence) for sentence in sentences] for day, sentences in timeline.items()}
        for timeline in read_references(folder / "timelines" for folder in folders).values()
    ]
    pages = reference_pages(articles.values(), timelines)
    return Topic([article for article in articles.values() if article not in pages], pages, choose_reference(timelines))


def untokenize(text: str) -> str:
    """Undo Penn Treebank tokenization, and join the lines."""
    return _TOKEN_GAP.sub("", _MARK.sub(lambda mark: _MARKS[mark[0]], " ".join(text.split())))


def choose_reference(timelines: list[Timeline]) -> Timeline:
    """The paper's footnote 6: the timeline whose length, in dates, is nearest the average. The first wins a tie."""
    average = mean(map(len, timelines))
    return min(timelines, key=lambda timeline: abs(len(timeline) - average))


def reference_pages(articles: Iterable[Article], timelines: list[Timeline]) -> list[Article]:
    """The articles that repeat five or more sentences of a topic's references, whatever their punctuation."""
    sentences = (sentence for timeline in timelines for day in timeline.values() for sentence in day)
    openings = {_letters(sentence)[:OPENING] for sentence in sentences if len(sentence.split()) > 5}
    texts = ((article, _letters(article["text"])) for article in articles)
    return [article for article, text in texts if sum(opening in text for opening in openings) >= REPEATS]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
