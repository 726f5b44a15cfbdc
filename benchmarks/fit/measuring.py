"""What the fitted models are worth: with their kind of crawl left out, and with a part of the method taken away."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import date
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.datasets import judge
from benchmarks.fit.links import fit_story_links, fit_thread_affinity, fit_topic_link, rehearse_stories
from benchmarks.fit.names import Naming, fit_name
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.timelines import CORPORA, Lesson, fit_date, fit_sentence
from benchmarks.measure import report
from mtls_spark.config import Config
from mtls_spark.method.entries.names import rank_phrases
from mtls_spark.method.entries.timeline import write_timeline
from mtls_spark.method.network import Model, Network, fitted

# A kind is left out with the others that share its articles.
_KINDS = (("daily", "desk"), ("feeds", "key-reports"), ("incidents",), ("wire",), ("spanish",))
_METRICS = ("concat_r1", "align_m1_r1", "align_m1_r2", "date_f1")


def stories_left_out(data: Path, crawls: Mapping[str, Rehearsal]) -> None:
    """The crawls must have been rehearsed with the shipped models."""
    rows = []
    for kinds in _KINDS:
        models = fit_story_links(crawls, kinds)
        models |= {"thread": fit_thread_affinity(crawls, kinds), "topic": fit_topic_link(crawls, kinds)}
        for name in kinds:
            shipped = f"{crawls[name].score(data):.3f}"
            rows.append(
                {"crawl": name, "as shipped": shipped, "left out": _score(data, crawls[name], models.__getitem__)}
            )
    report("Story F1", rows)


def names_left_out(found: Sequence[Naming]) -> None:
    """Name each third of the groups with a model that was fitted on the other two."""
    found = [one for one in found if len(one.worth)]
    others = [fit_name([one for at, one in enumerate(found) if at % 3 != third]) for third in range(3)]
    scores = defaultdict(list)
    for at, one in enumerate(found):
        scores[one.kind].append(
            [one.worth[rank_phrases(one.candidates, one.features, own)[0]] for own in (fitted("name"), others[at % 3])]
        )
    means = ((kind, len(own), *np.mean(own, axis=0).round(3)) for kind, own in scores.items())
    report("Names", [dict(zip(("labels", "groups", "as shipped", "left out"), row, strict=True)) for row in means])


def ablations(data: Path, crawls: Mapping[str, Rehearsal]) -> None:
    def without_threads(crawl: Rehearsal, model: Model) -> None:
        crawl.threads = np.arange(len(crawl.days))
        crawl.find_stories(model("chapter").odds, model("story").odds)

    systems: dict[str, Callable[[Rehearsal], str]] = {
        "as shipped": lambda crawl: _score(data, crawl, fitted),
        "no second AP": lambda crawl: _score(data, crawl, fitted, without_threads),
        "no gain for size": lambda crawl: _score(data, crawl, lambda name: fitted(name.replace("story", "chapter"))),
    }
    names = ("daily", "desk", "feeds", "incidents", "wire")
    rows = []
    for system, score in systems.items():
        start = time.process_time()
        rows.append({"system": system} | {name: score(crawls[name]) for name in names})
        rows[-1]["seconds"] = f"{time.process_time() - start:.0f}"
    report("Story F1", rows)


def _score(
    data: Path, crawl: Rehearsal, model: Model, rehearse: Callable[[Rehearsal, Model], None] = rehearse_stories
) -> str:
    crawl = copy(crawl)
    crawl.seen = {}
    rehearse(crawl, model)
    crawl.find_topics(model("topic").odds)
    return f"{crawl.score(data):.3f}"


def timelines_left_out(data: Path, lessons: Sequence[Lesson]) -> None:
    """Write each topic of Timeline17 and Entities from its own articles, with rankers that never saw it."""
    scores = defaultdict(list)
    for lesson in (one for one in lessons if one.kind in CORPORA):
        others = [one for one in lessons if one is not lesson]
        models: dict[str, Network] = {"printable": fitted("printable"), "sentence": fit_sentence(data, others)}
        models["date"] = fit_date(others, models.__getitem__)
        for system, model in (("as shipped", fitted), ("left out", models.__getitem__)):
            scores[lesson.kind, system].append(score_lesson(data, lesson, model))
    means = ({name: f"{fmean(one[name] for one in own):.3f}" for name in _METRICS} for own in scores.values())
    report(
        "Timelines",
        [{"corpus": kind, "rankers": system} | own for (kind, system), own in zip(scores, means, strict=True)],
    )


def score_lesson(data: Path, lesson: Lesson, model: Model) -> dict[str, float]:
    told: dict[date, str] = defaultdict(str)
    for entry in write_timeline(lesson.material, Config().timelines, model).entries:
        told[entry["date"]] += f" {entry['text']}"
    return judge(data).score_pair(told, lesson.references[0])
