"""Fitting the links: of two articles in a block, of two groups in a chapter or a story, and of two in a topic."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks.fit.labels import lines_of
from benchmarks.fit.rehearsal import Odds, Rehearsal
from benchmarks.fit.training import Examples, joined, train
from mtls_spark.method.network import Features, Model, Network
from mtls_spark.method.stories.groups import add_up
from mtls_spark.method.stories.linking import PERIOD
from mtls_spark.method.stories.pairs import Surroundings, describe_pairs

STORY_KINDS = ("daily", "desk", "feeds", "key-reports", "incidents", "wire")
TOPIC_KINDS = ("daily", "key-reports", "incidents", "spanish", "timeline17", "entities")
_EXAMPLES = 8000  # of each kind of crawl
_NEIGHBOURING = 6  # the Spanish crawl weighs as much as so many kinds: its topics alone lie close together
_JUDGED = 3  # the pairs of `pairs.txt` weigh as much as so many kinds: they alone are a fair sample
# A story takes in what followed from it, so its link is the chapters' with more odds, and more again for each factor e
# of the two groups' sizes. But a crowded group is large because many outlets tell it, and would swallow its subject.
_TILT = {"bias": 0.4, "size_a": 0.15, "size_b": 0.25, "crowded_b": -1.0}


def first_story_guess(features: Features) -> np.ndarray:
    """Stand in for the link until it is fitted, to show the fit the kind of pairs that it will meet."""
    return 20 * (
        features["cosine"] * features["mean_likeness"] * np.exp(-np.expm1(features["days_between"]) / 60) - 0.24
    )


def first_topic_guess(features: Features) -> np.ndarray:
    return 15 * (np.sqrt(features["names_and_words"]) * features["cosine"] - 0.2)


def fit_story_links(crawls: Mapping[str, Rehearsal], without: Collection[str] = ()) -> dict[str, Network]:
    """Fit on the pairs that the crawls have `seen` so far."""
    kinds = [name for name in STORY_KINDS if name not in without]
    skewed = [_sample(crawls[name].seen["story"]) for name in kinds]
    chapter = train([_judged(crawls, kinds)] * _JUDGED, 1e-3, skewed, leave_out=("main_name", "large_and", "crowded"))
    features = [*chapter.features, "crowded_b"]
    inner = np.insert(chapter.inner, -1, 0, axis=0) + [[_TILT.get(name, 0)] for name in (*features, "bias")]
    story = Network(features, np.append(chapter.low, 0), np.append(chapter.high, 10), inner.round(4), chapter.outer)
    return {"chapter": chapter, "story": story}


def fit_thread_affinity(crawls: Mapping[str, Rehearsal], without: Collection[str] = ()) -> Network:
    """Fit what a shared event adds to the link's odds. Those are calibrated already, so they keep their scale."""
    kinds = [_sample(crawls[name].seen["thread"]) for name in STORY_KINDS if name not in without]
    network = train([], 1e-4, kinds)
    of_link, of_event, _ = network.inner[:, 0]
    return replace(network, inner=np.round([[1], [of_event / of_link], [0]], 4))


def fit_topic_link(crawls: Mapping[str, Rehearsal], without: Collection[str] = ()) -> Network:
    """Two large groups weigh more than their size alone would have it, since a wrong choice there lasts."""
    kinds = []
    for kind in TOPIC_KINDS:
        if kind not in without:
            seen = _sample([one for name in crawls if name.startswith(kind) for one in crawls[name].seen["topic"]])
            weighed = replace(seen, weights=seen.weights * np.exp(seen.features["size_a"] / 4))
            kinds += [weighed] * (_NEIGHBOURING if kind == "spanish" else 1)
    return train(kinds, 1e-2, leave_out=("length", "named", "news", "crowded"))


def fit_stories(crawls: Mapping[str, Rehearsal]) -> dict[str, Network]:
    """Fit twice: on the pairs that a first guess meets, and then also on those that the first fit meets."""
    for name in STORY_KINDS:
        crawls[name].find_stories(first_story_guess, first_story_guess)
    links = fit_story_links(crawls)
    for name in STORY_KINDS:
        crawls[name].find_threads(links["chapter"], lambda features: expit(features["link"]))
        crawls[name].find_stories(links["chapter"].odds, links["story"].odds)
    return fit_story_links(crawls) | {"thread": fit_thread_affinity(crawls)}


def fit_topics(crawls: Mapping[str, Rehearsal]) -> Network:
    """The same for topics, once the crawls have their stories."""
    odds: Odds = first_topic_guess
    for _ in range(2):
        for name in (name for name in crawls if name.startswith(TOPIC_KINDS)):
            crawls[name].find_topics(odds)
        odds = (link := fit_topic_link(crawls)).odds
    return link


def rehearse_stories(crawl: Rehearsal, model: Model) -> None:
    crawl.find_threads(model("chapter"), model("thread").chance)
    crawl.find_stories(model("chapter").odds, model("story").odds)


def _sample(seen: list[Examples]) -> Examples:
    found = joined(seen)
    rows = np.random.default_rng(0).permutation(len(found.targets))[:_EXAMPLES]
    return Examples({name: own[rows] for name, own in found.features.items()}, found.targets[rows], found.weights[rows])


def _judged(crawls: Mapping[str, Rehearsal], kinds: Collection[str]) -> Examples:
    examples, around = [], {}
    for name, label, *sides in lines_of("pairs.txt"):
        if name in kinds and all(rows := list(map(crawls[name].rows_of, sides))):
            crawl = crawls[name]
            groups = add_up(crawl.articles[rows[0] + rows[1]], np.repeat([0, 1], list(map(len, rows))))
            if (name, period := groups["last"].max() // PERIOD) not in around:
                around[name, period] = Surroundings(crawl.articles[crawl.days // PERIOD == period])
            features = describe_pairs(groups, np.array([0]), np.array([1]), around[name, period])
            examples.append(Examples(features, np.array([label == "story"], float), np.ones(1)))
    return joined(examples)
