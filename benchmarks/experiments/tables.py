"""Turn the Parquet files of the experiments into tables. The notebook and the docs both use these."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from benchmarks.experiments import published
from benchmarks.experiments.intervals import interval
from benchmarks.experiments.published import COLUMNS
from mtls_spark.errors import UsageError
from mtls_spark.evaluation.scoring import VIEWS

HEADLINE = ("align_m1_r1", "date_f1")


def read_scores(folder: str | Path) -> pd.DataFrame:
    files = sorted(Path(folder).glob("scores/*.parquet"))
    if not files:
        raise UsageError(f"{folder} holds no scores. Run `python -m benchmarks.experiments DATA --output {folder}`.")
    return pd.concat([pd.read_parquet(file) for file in files], ignore_index=True)


def systems(scores: pd.DataFrame, view: str) -> pd.DataFrame:
    """Table 5: every system's mean over the mixtures. In the paper's view, the published figures stand beside ours."""
    rows = []
    for (system, pages), own in _systems(scores, ("baselines", "product"), view):
        overall = own[own["topic"].isna()]
        means = overall.groupby("metric")["f1"].mean()
        name = "2SAPS" if system in ("default", "paper") else system
        theirs = dict(zip(COLUMNS, published.TABLE_5.get(name, ()), strict=False)) if view == "paper" else {}
        cells = {title: _beside(means[metric], theirs.get(metric)) for metric, title in COLUMNS.items()}
        rows.append({"System": _name(system, pages), **_sizes(overall), **cells})
    return pd.DataFrame(rows)


def one_against_several(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 4, by the number of topics L in a mixture, with the published figures in brackets."""
    overall = scores[(scores["part"] == "single") & (scores["view"] == "paper") & scores["topic"].isna()]
    rows = []
    for (system, metric), theirs in published.TABLE_4.items():
        means = overall[(overall["system"] == system) & (overall["metric"] == metric)].groupby("n_topics")["f1"].mean()
        if len(means):
            cells = {f"L={size}": _beside(mean, theirs[size - 1]) for size, mean in means.items()}
            rows.append({"System": system, "Metric": COLUMNS[metric], **cells})
    return pd.DataFrame(rows)


def differences(
    scores: pd.DataFrame, parts: Iterable[str], against: str, view: str = "matched", metrics: Iterable[str] = HEADLINE
) -> pd.DataFrame:
    """Each system less `against`, with 95% intervals over topics. The row of `against` holds its own scores."""
    found = {system: own for (system, pages), own in _systems(scores, parts, view) if not pages}
    if against not in found:
        return pd.DataFrame()
    rows = []
    for system in sorted(found, key=lambda system: system != against):
        row = {"System": system, **_sizes(found[system][found[system]["topic"].isna()])}
        for metric in metrics:
            own, base = (found[name][found[name]["metric"] == metric] for name in (system, against))
            sign = "" if system == against else "+"
            mean, low, high = (_figure(x, sign) for x in interval(own, None if system == against else base))
            row[COLUMNS[metric]] = f"{mean} [{low}, {high}]" if own["topic"].nunique() > 1 else mean
        rows.append(row)
    return pd.DataFrame(rows)


def selection(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 6, in the paper's view, with the published figures in brackets."""
    rows = []
    for (system, _), own in _systems(scores, ("selection",), "paper"):
        overall = own[own["topic"].isna()]
        means = overall.groupby("metric")["f1"].mean()
        theirs = published.TABLE_6[system.replace("paper", "2SAPS", 1)]
        cells = {COLUMNS[m]: _beside(means[m], x) for m, x in zip(published.TABLE_6_METRICS, theirs, strict=True)}
        rows.append({"System": system, **_sizes(overall), **cells})
    return pd.DataFrame(rows)


def all_tables(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Every table that these scores can fill, by title."""
    rival = "default" if (scores["part"] == "product").any() else "kmeans + ghalandari"
    tables = {
        **{f"All systems (Table 5), {view} view": systems(scores, view) for view in VIEWS},
        f"Differences from {rival}, matched view": differences(
            scores, ("product", "baselines"), rival, metrics=COLUMNS
        ),
        "One timeline against several (Table 4), paper view": one_against_several(scores),
        "Event and timeline selection (Table 6), paper view": selection(scores),
        "Event and timeline selection, matched view": differences(scores, ("selection",), "paper"),
        **{
            f"The preference in stage two, {view} view": differences(
                scores, ("preferences",), "median preference", view
            )
            for view in VIEWS
        },
        "The default with one setting as in the paper, matched view": differences(scores, ("additions",), "default"),
        **{
            f"Blocks against one dense AP, {preset} preset, matched view": differences(
                scores[scores["system"].str.startswith(preset)], ("blocks",), f"{preset}, dense"
            )
            for preset in ("default", "paper")
        },
    }
    return {title: table for title, table in tables.items() if not table.empty}


def markdown(table: pd.DataFrame) -> str:
    lines = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _systems(scores: pd.DataFrame, parts: Iterable[str], view: str) -> Iterator[tuple[tuple[str, bool], pd.DataFrame]]:
    rows = scores[scores["part"].isin(list(parts)) & (scores["view"] == view)]
    yield from rows.groupby(["system", "reference_pages"], sort=False)


def _sizes(overall: pd.DataFrame) -> dict[str, object]:
    return {"Mixtures": overall["mixture"].nunique(), "Timelines": f"{overall['n_timelines'].mean():.1f}"}


def _name(system: str, reference_pages: bool) -> str:
    return f"{system}, with reference pages" if reference_pages else system


def _figure(value: float, sign: str = "") -> str:
    return f"{value:{sign}.3f}".replace("0.", ".", 1)


def _beside(ours: float, theirs: float | None) -> str:
    return _figure(ours) if theirs is None else f"{_figure(ours)} ({_figure(theirs)})"
