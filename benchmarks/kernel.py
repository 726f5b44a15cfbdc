"""The affinity propagation kernel against scikit-learn's, at equal parameters, on one core.

    python -m benchmarks.kernel [--points 3000]

One invented block of sentences is clustered at each preference that the settings use, in either stage.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cluster import affinity_propagation
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.measure import report
from mtls_spark.config import Config, load_config
from mtls_spark.method.propagation import propagate


def similarities(points: int, seed: int = 0) -> np.ndarray:
    """Invent a block: events of very unequal size within a few stories, with S = 0.2 date + 0.8 cosine."""
    random = np.random.default_rng(seed)
    events = max(points // 12, 2)
    shares = 1 / np.arange(5, events + 5)
    event = random.choice(events, points, p=shares / shares.sum())
    stories, centres, own = (random.standard_normal((rows, 384)) for rows in (8, events, points))
    vectors = 0.7 * stories[event % 8] + centres[event] + random.uniform(0.5, 1.3, (points, 1)) * own
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    days = random.integers(0, 7, events)[event] + random.integers(0, 2, points)
    return (0.2 * np.exp(-np.abs(days[:, None] - days) / 3) + 0.8 * vectors @ vectors.T).astype(np.float32)


def ours(s: np.ndarray, preference: float) -> tuple[np.ndarray, int]:
    result = propagate(s.copy(), preference)
    return result.exemplars, result.iterations


def theirs(s: np.ndarray, preference: float) -> tuple[np.ndarray, int]:
    """Run scikit-learn in float64, where its tie-breaking works, with `propagate`'s defaults."""
    with warnings.catch_warnings(action="ignore"):
        _, labels, iterations = affinity_propagation(
            s.astype(np.float64), preference=preference, damping=0.7, copy=False, return_n_iter=True, random_state=0
        )
    return labels, iterations


def _measure(run: Callable[..., tuple[np.ndarray, int]], *arguments: Any) -> tuple[np.ndarray, int, float, float]:
    start = time.process_time()
    labels, iterations = run(*arguments)
    seconds = time.process_time() - start
    tracemalloc.start()  # in a second run, as tracing costs time
    run(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return labels, iterations, seconds, peak / 1e6


def compare(name: str, s: np.ndarray, preference: float) -> dict[str, Any]:
    ours(s, preference)  # compiles
    labels, iterations, seconds, memory = _measure(ours, s, preference)
    their_labels, their_iterations, their_seconds, their_memory = _measure(theirs, s, preference)
    return {
        "preference": f"{preference:.2f} ({name})",
        "clusters": f"{len(set(labels))} / {len(set(their_labels))}",
        "iterations": f"{iterations} / {their_iterations}",
        "CPU seconds": f"{seconds:.3f} / {their_seconds:.2f}",
        "times as fast": round(their_seconds / seconds, 1),
        "peak MB": f"{memory:.0f} / {their_memory:.0f}",
        "share of memory": round(memory / their_memory, 2),
        "adjusted Rand": round(adjusted_rand_score(labels, their_labels), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=3000)
    s = similarities(parser.parse_args().points)
    default, paper = Config(), load_config("paper")
    cases = {
        "the default for events": default.events.preference,
        "the default for stories": default.stories.preference,
        "the median, the paper preset's for events": float(np.median(s)),
        "the paper preset's for stories": paper.stories.preference,
    }
    with threadpool_limits(1):
        report("Ours / scikit-learn", [compare(name, s, preference) for name, preference in cases.items()])


if __name__ == "__main__":
    main()
