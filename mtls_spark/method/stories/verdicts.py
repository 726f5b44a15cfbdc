"""Whether a group is one story, a beat or routine; and whether a topic has a subject."""

from functools import cache

import numpy as np

from mtls_spark.method.network import Features, fitted
from mtls_spark.method.stories.groups import HELD, NAMES, PLAIN, WEIGHT, cohesion, spread
from mtls_spark.method.stories.kinds import STORY, TOPIC
from mtls_spark.method.stories.linking import PERIOD
from mtls_spark.method.stories.pairs import Surroundings
from mtls_spark.text.places import places
from mtls_spark.text.terms import name_term

VERDICTS = {STORY: ("one_story", "no_routine"), TOPIC: ("one_subject", "no_routine")}  # each level's fitted models
_LEADING = 3  # the names, and the words, that stand for a group


def describe_groups(groups: np.ndarray, around: Surroundings) -> Features:
    """A story has names of its own, which most of its articles hold. A template's articles share only their words."""
    size, together, norms = groups["size"], np.sqrt(cohesion(groups)), groups["norms"] + 1e-9
    features = {
        "size": np.log(size),
        "spread": np.log1p(spread(groups)),
        "news": groups["news"] / size,
        "length": groups["length"] / size,
        "named": norms[:, 0, WEIGHT] / norms[:, :, WEIGHT].sum(axis=1),
    }
    names = np.square(groups["values"][:, :NAMES, WEIGHT], dtype=np.float64)
    features["places"] = (names * np.isin(groups["terms"][:, :NAMES], _place_terms())).sum(axis=1) / norms[:, 0, WEIGHT]
    periods = 1 + (groups["last"] - groups["first"]) / PERIOD
    for part, (kind, own) in enumerate((("names", slice(NAMES)), ("words", slice(NAMES, None)))):
        values = groups["values"][:, own]
        leading = np.argsort(-values[:, :, WEIGHT], axis=1, kind="stable")[:, :_LEADING]
        held = np.take_along_axis(values[:, :, HELD], leading, 1)
        holding = around.holding[np.take_along_axis(groups["terms"][:, own], leading, 1)]
        features |= {
            f"{kind}_cohesion": together[:, part],
            f"{kind}_rarity": np.sqrt(norms[:, part, WEIGHT] / norms[:, part, PLAIN]),
            f"first_of_{kind}_held": held[:, 0] / size,
            f"leading_{kind}_held": held.mean(axis=1) / size,
            f"leading_{kind}_own": np.minimum(held / periods[:, None] / np.maximum(holding, 1), 1).mean(axis=1),
            f"{kind}_in_half": np.log1p((values[:, :, HELD] > size[:, None] / 2).sum(axis=1)),
        }
    return features


def judge(groups: np.ndarray, around: Surroundings, level: str) -> np.ndarray:
    """Return (n, 2): the log-odds that each group is one matter of its level, and that it is no routine."""
    features = describe_groups(groups, around)
    return np.stack([fitted(name).odds(features) for name in VERDICTS[level]], axis=1)


@cache
def _place_terms() -> np.ndarray:
    return np.unique([name_term(name) for name in places("en")])
