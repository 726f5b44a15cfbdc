"""The one kind of fitted model: a logistic regression, plus one small hidden layer.

`python -m benchmarks.fit` writes the weights, as JSON in `method/fitted`. They hold numbers and the names of features.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import expit

Features = Mapping[str, np.ndarray]  # each (n,), with a value for each of the things to score


@dataclass(frozen=True, eq=False)
class Network:
    """Scores f features with h hidden units."""

    features: list[str]
    low: np.ndarray  # (f,): a value is held within the range that the fit saw, so that a strange crawl stays tame
    high: np.ndarray  # (f,)
    inner: np.ndarray  # (f + 1, h + 1): the last row is the bias, and the last column goes straight to the output
    outer: np.ndarray  # (h,)

    def odds(self, values: Features) -> np.ndarray:
        """Return (n,) log-odds. They are rounded, so that no choice hangs on the order of a float sum."""
        table = np.stack([values[name] for name in self.features], axis=1, dtype=np.float64)
        sums = np.clip(table, self.low, self.high) @ self.inner[:-1] + self.inner[-1]
        return np.round(np.tanh(sums[:, :-1]) @ self.outer + sums[:, -1], 6)

    def chance(self, values: Features) -> np.ndarray:
        return expit(self.odds(values))


Model = Callable[[str], Network]  # gives each by its name


@cache
def fitted(name: str) -> Network:
    """Load a model that the package ships."""
    stored = json.loads(files(__package__).joinpath("fitted", f"{name}.json").read_text(encoding="utf-8"))
    return Network(stored.pop("features"), **{part: np.array(values) for part, values in stored.items()})
