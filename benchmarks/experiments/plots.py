"""Figure 1: the sweeps of the paper's four weights."""

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.experiments.published import COLUMNS

_LINES = {"concat_r1": "o", "align_m1_r1": "s", "agreement_r1": "^"}
_SYMBOLS = {"alpha1": "α₁", "alpha2": "α₂", "zeta1": "ζ₁", "zeta2": "ζ₂"}


def sweeps(scores: pd.DataFrame) -> Figure | None:
    """A column for each weight and a row for each view, or None if no sweep was run."""
    overall = scores[(scores["part"] == "sweeps") & scores["topic"].isna()]
    if overall.empty:
        return None
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    grid = figure.subplots(2, len(_SYMBOLS), sharex=True, sharey=True)
    for view, row in zip(("paper", "matched"), grid, strict=True):
        row[0].set_ylabel(f"F1, {view} view")
        for (parameter, symbol), axes in zip(_SYMBOLS.items(), row, strict=True):
            own = overall[(overall["view"] == view) & (overall["parameter"] == parameter)]
            for metric, marker in _LINES.items():
                means = own[own["metric"] == metric].groupby("value")["f1"].mean()
                axes.plot(means.index, means.to_numpy(), marker=marker, markersize=4, label=COLUMNS[metric])
            axes.set_xlabel(symbol)
            axes.grid(alpha=0.3)
    grid[0, 0].set_ylim(bottom=0)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"conf/paper.toml with one weight changed: mean of {overall['mixture'].nunique()} mixtures")
    return figure
