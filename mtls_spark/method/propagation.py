"""Affinity propagation (Frey and Dueck, 2007) in float32: seeded, and with an answer even if it does not converge."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

_NOISE = 1e-5  # relative; well above float32's rounding, and well below any difference that means something
_ROUNDING = 1e-6  # relative; evidence this near to 0 changes no point's mind, or it could flicker for ever
_SPARSE_SHARE = 0.12  # of all pairs; past this, vectorized passes over whole rows are faster than lists of pairs


@dataclass(frozen=True, eq=False)
class Clustering:
    """`exemplars[i]` is the index of point i's exemplar. An exemplar is its own."""

    exemplars: np.ndarray
    converged: bool
    iterations: int


def propagate(
    similarity: np.ndarray,
    preference: float | np.ndarray,
    *,
    damping: float = 0.7,
    max_iterations: int = 200,
    stable_iterations: int = 15,
    seed: int = 0,
) -> Clustering:
    """Cluster points, where `similarity[i, k]` says how well k would stand for i. `similarity` may be overwritten.

    The messages have converged when no point has changed its mind about being an exemplar for `stable_iterations`.
    If they never do, the exemplars that did hold that long are kept, and the others are chosen greedily.
    """
    s = np.require(similarity, np.float32, ["C", "W"])
    if s.ndim != 2 or s.shape[0] != s.shape[1]:
        raise ValueError(f"The similarities must be a square matrix, not of shape {s.shape}.")
    if not 0 <= damping < 1 or max_iterations < 1 or stable_iterations < 1:
        raise ValueError("Damping must be from 0 to under 1, and the numbers of iterations at least 1.")
    n = len(s)
    preferences = np.broadcast_to(np.asarray(preference, np.float32), n)
    if n < 2:
        return Clustering(np.arange(n), converged=True, iterations=0)

    np.fill_diagonal(s, s[0, 1])
    low, high = float(s.min()), float(s.max())
    if not (np.isfinite([low, high]).all() and np.isfinite(preferences).all()):
        raise ValueError("The similarities and preferences must be finite.")
    if high - low <= _NOISE * abs(high):
        # Points that are all alike would trade the same messages for ever.
        exemplars = np.where(preferences > high, np.arange(n), preferences.argmax())
        return Clustering(exemplars, converged=True, iterations=0)

    # Two points that are each other's only neighbour tie exactly. Slightly unequal preferences settle every such tie.
    scale = np.maximum(np.abs(preferences), high - low)
    np.fill_diagonal(s, preferences - _NOISE * scale * np.random.default_rng(seed).random(n))
    with _sweep(s) as sweep:
        chosen, converged, iterations = _iterate(sweep, _ROUNDING * scale, damping, max_iterations, stable_iterations)
    chosen = _complete(s, _thin(s, chosen), everywhere=not converged)
    return Clustering(_assign(s, _recentre(s, _assign(s, chosen))), converged, iterations)


@contextmanager
def _sweep(s: np.ndarray) -> Iterator[Callable[..., None]]:
    """Give the faster of two kernels that compute the same messages, with its arrays."""
    from mtls_spark.method import propagation_kernel as kernel

    n = len(s)
    preferences, offers = s.diagonal().copy(), np.empty(n, np.float32)
    pairs = _close_pairs(s, preferences)
    if pairs is None:
        yield partial(kernel.dense_sweep, s, np.zeros_like(s), np.zeros_like(s), offers)
        return
    flat = s.reshape(-1)
    close = flat[pairs]
    flat[pairs] = kernel.LOWEST
    np.fill_diagonal(s, kernel.LOWEST)
    starts, columns = np.searchsorted(pairs, np.arange(n + 1) * n), (pairs % n).astype(np.uint32)
    messages = (np.zeros_like(close), np.zeros_like(close), np.zeros(n, np.float32))
    yield partial(kernel.sparse_sweep, s, s.argmax(axis=1), starts, columns, close, *messages, preferences, offers)
    flat[pairs] = close
    np.fill_diagonal(s, preferences)


def _close_pairs(s: np.ndarray, preferences: np.ndarray) -> np.ndarray | None:
    """List the flat indices at which a point likes another as much as itself, unless there are too many."""
    close = s >= preferences[:, None]
    np.fill_diagonal(close, False)
    return np.flatnonzero(close) if np.count_nonzero(close) <= _SPARSE_SHARE * s.size else None


def _iterate(
    sweep: Callable[..., None], rounding: np.ndarray, damping: float, max_iterations: int, stable_iterations: int
) -> tuple[np.ndarray, bool, int]:
    """Return the points that held steady as exemplars, whether all points held steady, and the iterations spent."""
    n, keep = len(rounding), np.float32(damping)
    support, own = np.zeros(n, np.float32), np.zeros((2, n), np.float32)
    chosen, changed_at = np.zeros(n, bool), np.zeros(n, int)
    for iteration in range(max_iterations):
        previous, support = support, np.zeros(n, np.float32)
        sweep(previous, support, own, keep)
        availability, responsibility = own
        evidence = keep * availability + (1 - keep) * (support - responsibility) + responsibility
        now = np.where(np.abs(evidence) > rounding, evidence > 0, chosen)
        changed_at[now != chosen] = iteration
        chosen = now
        steady = iteration + 1 - changed_at >= stable_iterations
        if iteration >= stable_iterations and steady.all() and chosen.any():
            return np.flatnonzero(chosen), True, iteration + 1
    return np.flatnonzero(chosen & steady), False, max_iterations


def _thin(s: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Drop exemplars whose clusters would gain by dispersing. Many equal points can all swing to "exemplar" at once."""
    if len(chosen) < 2:
        return chosen
    exemplars = _assign(s, chosen)
    among = s[chosen[:, None], chosen]
    for k in chosen[among.max(axis=1) > among.diagonal()].tolist():
        members, others = np.flatnonzero(exemplars == k), chosen[chosen != k]
        offers = s[members[:, None], others]
        if len(others) and (offers.max(axis=1) - s[members, k]).sum(dtype=np.float64) > 0:
            exemplars[members], chosen = others[offers.argmax(axis=1)], others
    return chosen


def _complete(s: np.ndarray, chosen: np.ndarray, *, everywhere: bool) -> np.ndarray:
    """Add exemplars, the best first, while that raises the net similarity that the messages try to maximize.

    After convergence only stranded points are tried: those that would rather stand alone than join any exemplar.
    An undecided pair leaves two of them, which would otherwise be attached to some unrelated cluster.
    """
    exemplars = chosen.tolist() or [int(s.sum(axis=0, dtype=np.float64).argmax())]
    served = s[np.arange(len(s)), _assign(s, np.array(exemplars))]
    served[exemplars] = np.inf

    def gain(k: int) -> float:
        gains = np.maximum(s[:, k] - served, 0)
        gains[k] = s[k, k] - served[k]
        return float(gains.sum(dtype=np.float64))

    # Gains only shrink, so one that is still the largest after being recomputed is the largest of all.
    candidates = np.flatnonzero(np.isfinite(served) if everywhere else served < s.diagonal())
    queue = sorted((-gain(k), k) for k in candidates.tolist())
    while queue and queue[0][0] < 0:
        _, k = heapq.heappop(queue)
        if (current := gain(k)) <= 0:
            continue
        if queue and current < -queue[0][0]:
            heapq.heappush(queue, (-current, k))
        else:
            exemplars.append(k)
            np.maximum(served, s[:, k], out=served)
            served[k] = np.inf
    return np.sort(exemplars)


def _assign(s: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    exemplars = chosen[s.take(chosen, axis=1).argmax(axis=1)]
    exemplars[chosen] = chosen
    return exemplars


def _recentre(s: np.ndarray, exemplars: np.ndarray) -> np.ndarray:
    """Give each cluster the member that stands for it best, as the authors' own code does."""
    order = np.argsort(exemplars, kind="stable")
    clusters = np.split(order, np.flatnonzero(np.diff(exemplars[order])) + 1)
    return np.sort([c[s[c[:, None], c].sum(axis=0, dtype=np.float64).argmax() if len(c) > 1 else 0] for c in clusters])
