"""The parts that need only the baselines: Tables 4 and 5."""

from collections.abc import Iterator
from datetime import date
from functools import cache, partial
from itertools import product

from benchmarks.experiments.data import MIXTURES
from benchmarks.experiments.study import Result, Study, Timelines
from mtls_spark.evaluation.baselines import SUMMARIES
from mtls_spark.evaluation.baselines.corpus import gather, read_article
from mtls_spark.evaluation.baselines.divide import divide
from mtls_spark.evaluation.baselines.segment import Segment, segments
from mtls_spark.evaluation.baselines.summarize import summarize
from mtls_spark.evaluation.scoring import evaluate

TRUE_TOPICS = "true topics"

_read_once = cache(read_article)


def table_5(study: Study) -> Iterator[Result]:
    """The nine baselines, and each summarizer given the true topics."""
    for mixture, division in product(study.mixtures, ("random", "lda", "kmeans", TRUE_TOPICS)):
        for method, timelines in _run(study, mixture, division, SUMMARIES).items():
            yield Result(f"{division} + {method}", mixture, timelines)


def table_4(study: Study) -> Iterator[Result]:
    """One timeline for a whole mixture, against the likest of the several that a division gives."""
    for mixture in study.mixtures:
        single = _run(study, mixture, "none", ("martschat",))["martschat"]
        yield Result("none + martschat", mixture, single)
        for division in ("kmeans", "lda"):
            several = _run(study, mixture, division, ("martschat",))["martschat"]
            scores = evaluate(several, single, study.stopwords)
            likest = [s.timeline_id for s in scores if (s.view, s.metric) == ("matched", "concat_r1")]
            yield Result(f"{division} + martschat", mixture, {name: several[name] for name in likest if name})


def _run(study: Study, mixture: str, division: str, methods: tuple[str, ...]) -> dict[str, Timelines]:
    @cache
    def divided() -> list[Segment]:
        if division == TRUE_TOPICS:
            return [part for t in MIXTURES[mixture] for part in _segments(study.topics[t].articles, "none")]
        return _segments(study.crawl(mixture), division)

    def timelines(method: str) -> Timelines:
        return {
            str(number): {date.fromordinal(day): [s.text for s in chosen] for day, chosen in summary.items()}
            for number, summary in enumerate(summarize(segment, method) for segment in divided())
        }

    return {method: study.remembered((division, method), mixture, partial(timelines, method)) for method in methods}


def _segments(articles: list[dict], division: str) -> list[Segment]:
    distinct = {(a["id"], a["text"], date.fromisoformat(a["published"])) for a in articles}  # some are in two topics
    corpus = gather(_read_once(*article) for article in sorted(distinct))
    return list(segments(corpus, divide(corpus, division)))
