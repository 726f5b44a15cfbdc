"""The two methods: this project's, and the paper's as it was written. The setting `stories.merge` chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mtls_spark.config import Config
from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method import paper
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.reading import Article, Sentence
from mtls_spark.method.entries.scorer import Chosen, choose_sentences
from mtls_spark.method.entries.timeline import Timeline, write_timeline


@dataclass(frozen=True)
class Method:
    choose_sentences: Callable[[Article, str | None, Sequence[Sentence]], Chosen]  # with the article's source
    write_timeline: Callable[[Material, TimelinesConfig], Timeline]
    by_events: bool  # a story is a cluster of the whole crawl's events, whichever articles tell them. Nothing settles.


def method_of(config: Config) -> Method:
    if config.stories.merge:
        return Method(choose_sentences, write_timeline, by_events=False)
    return Method(paper.choose_sentences, paper.write_timeline, by_events=True)
