"""Intervals by bootstrap over topics. The mixtures reuse eight topics, so they are no independent sample."""

import numpy as np
import pandas as pd

RESAMPLES = 10_000


def interval(rows: pd.DataFrame, baseline: pd.DataFrame | None = None) -> tuple[float, float, float]:
    """The mean F1 over mixtures and its 95% interval, from the rows of one system, view and metric.

    With `baseline`, it is that of the difference, on the mixtures that both have.
    """
    shares = _by_topic(rows)["share"]
    if baseline is not None:
        shares = (shares - _by_topic(baseline)["share"]).dropna()
    # A topic brings its share of each mixture's score, and counts as 1 / L of that mixture.
    sums = shares.groupby("topic").sum().to_numpy()
    weights = (1 / _by_topic(rows)["n_topics"][shares.index]).groupby("topic").sum().to_numpy()
    drawn = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.quantile(sums[drawn].sum(axis=1) / weights[drawn].sum(axis=1), [0.025, 0.975])
    return float(sums.sum() / weights.sum()), float(low), float(high)


def _by_topic(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["topic"].notna()].set_index(["mixture", "topic"])
