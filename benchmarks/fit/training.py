"""Fitting a `Network`, and writing it where the package finds it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import mtls_spark.method
from mtls_spark.method.network import Features, Network, fitted

FITTED = Path(mtls_spark.method.__file__).with_name("fitted")
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from log-odds to a value and its slope by each


@dataclass(frozen=True)
class Examples:
    """A target is a chance, from 0 to 1."""

    features: Features
    targets: np.ndarray
    weights: np.ndarray


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(
        {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features},
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def train(
    kinds: Sequence[Examples], decay: float, skewed: Sequence[Examples] = (), leave_out: tuple[str, ...] = ()
) -> Network:
    """Fit a logistic regression, in which each kind of crawl weighs as much as any other.

    The labels of a `skewed` kind favour one answer, so it gets a bias of its own, which is not shipped: the model
    should not learn to recognize the crawl in order to match its odds.
    """
    examples, sizes = joined([*kinds, *skewed]), [len(one.targets) for one in (*kinds, *skewed)]
    kind = np.repeat(np.arange(len(sizes)), sizes)
    weights = examples.weights / np.bincount(kind, examples.weights)[kind] / len(sizes)

    def loss(odds: np.ndarray) -> tuple[float, np.ndarray]:
        return weights @ (np.logaddexp(0, odds) - examples.targets * odds), weights * (expit(odds) - examples.targets)

    features = {name: values for name, values in examples.features.items() if not name.startswith(leave_out)}
    return _minimize(features, weights, loss, 0, decay, np.maximum(kind - len(kinds) + 1, 0))


def train_ranker(kinds: Sequence[Sequence[Examples]], decay: float, hidden: int = 0) -> Network:
    """Fit a score by which a list's items are drawn as often as their targets say. It weighs as its first item."""
    kinds = [[one for one in lists if len(one.targets) > 1 and np.ptp(one.targets) > 0] for lists in kinds]
    lists = [one for own in kinds for one in own]
    worth = np.concatenate([(own := np.array([one.weights[0] for one in each])) / own.sum() for each in kinds]) / len(
        kinds
    )
    examples, sizes = joined(lists), np.array([len(one.targets) for one in lists])
    owner = np.repeat(np.arange(len(lists)), sizes)
    wanted = worth[owner] * examples.targets / np.bincount(owner, examples.targets)[owner]

    def loss(odds: np.ndarray) -> tuple[float, np.ndarray]:
        totals = np.logaddexp.reduceat(odds, sizes.cumsum() - sizes)
        return worth @ totals - wanted @ odds, worth[owner] * np.exp(odds - totals[owner]) - wanted

    return _minimize(examples.features, (worth / sizes)[owner], loss, hidden, decay, np.zeros(len(owner), np.int64))


def _minimize(
    features: Features, weights: np.ndarray, loss: Loss, hidden: int, decay: float, skew: np.ndarray
) -> Network:
    """Add to the loss `decay` times the squared weights of the standardized features. Each `skew` but 0 has a bias."""
    table = np.stack(list(features.values()), axis=1, dtype=np.float64)
    low, high = np.quantile(table, [0.001, 0.999], axis=0)
    table = np.clip(table, low, high)
    mean = weights @ table
    scale = np.sqrt(weights @ (table - mean) ** 2) + 1e-3
    table = np.c_[(table - mean) / scale, np.ones(len(table))].astype(np.float32)
    shape, n_skews = (table.shape[1], hidden + 1), skew.max()
    decayed = np.r_[np.ones((shape[0] - 1) * shape[1]), np.zeros(shape[1]), np.ones(hidden)] * decay
    decayed = np.r_[decayed, np.full(n_skews, 1e-5)]

    def parts(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        inner, outer, biases = np.split(flat, np.cumsum([shape[0] * shape[1], hidden]))
        return inner.reshape(shape), outer, np.r_[0, biases]

    def penalized(flat: np.ndarray) -> tuple[float, np.ndarray]:
        inner, outer, biases = parts(flat.astype(np.float32))
        sums = table @ inner
        units = np.tanh(sums[:, :-1])
        value, error = loss((units @ outer + sums[:, -1] + biases[skew]).astype(np.float64))
        error = error.astype(np.float32)
        back = np.c_[error[:, None] * outer * (1 - units**2), error]
        slope = np.r_[(table.T @ back).ravel(), error @ units, np.bincount(skew, error)[1:]]
        return value + decayed @ flat**2, slope + 2 * decayed * flat

    start = np.random.default_rng(0).normal(0, 0.15, len(decayed))
    inner, outer, _ = parts(minimize(penalized, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x)
    slopes = inner[:-1] / scale[:, None]
    inner = np.vstack([slopes, inner[-1] - mean @ slopes])
    return Network(list(features), *(np.round(part, 4) for part in (low, high, inner, outer)))


def ship(name: str, network: Network) -> None:
    lines = (f'"{part}": {json.dumps(np.asarray(values).tolist())}' for part, values in vars(network).items())
    (FITTED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    fitted.cache_clear()
