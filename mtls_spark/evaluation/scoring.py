"""Score a set of timelines against a set of references, in the paper's view and matched one to one."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

import numpy as np
from scipy.optimize import linear_sum_assignment

from mtls_spark.errors import UsageError
from mtls_spark.evaluation.metrics import METRICS, score_pairs
from mtls_spark.evaluation.references import Timeline, read_text

VIEWS = ("matched", "paper")


@dataclass(frozen=True)
class Score:
    """One timeline against one reference or, where both are None, the whole set against all references."""

    timeline_id: str | None
    reference: str | None
    view: str
    metric: str
    precision: float
    recall: float
    f1: float


def evaluate(
    systems: Mapping[str, Timeline], references: Mapping[str, Timeline], stopwords: frozenset[str] | None = None
) -> list[Score]:
    """Return, for each view and metric, the overall score and then that of each pair of timelines in it."""
    if not references:
        raise UsageError("There is no reference timeline to score against. Give one with --reference.")
    ids, names = sorted(systems), sorted(references)
    table = score_pairs(
        [systems[key] for key in ids],
        [references[name] for name in names],
        default_stopwords() if stopwords is None else stopwords,
    )
    scores = []
    for view in VIEWS:
        for m, metric in enumerate(METRICS):
            rows, columns, overall = (_matched if view == "matched" else _closest)(table[:, :, m])
            scores.append(Score(None, None, view, metric, *overall.tolist()))
            scores.extend(
                Score(ids[i], names[j], view, metric, *table[i, j, m].tolist())
                for i, j in zip(rows, columns, strict=True)
            )
    return scores


def _closest(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Eq. 9: each timeline against the reference that gives it the best F1, averaged over the timelines."""
    rows, columns = np.arange(len(table)), table[..., 2].argmax(axis=1)
    return rows, columns, table[rows, columns].sum(axis=0) / max(len(rows), 1)


def _matched(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair one to one. A timeline left over lowers precision, a reference left over lowers recall, and both F1."""
    rows, columns = linear_sum_assignment(table[..., 2], maximize=True)
    n_systems, n_references = table.shape[:2]
    divisors = [max(n_systems, 1), n_references, (n_systems + n_references) / 2]
    return rows, columns, table[rows, columns].sum(axis=0) / divisors


def default_stopwords() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    # ROUGE splits at apostrophes, and two texts do not agree because both hold the tail of a contraction.
    return ENGLISH_STOP_WORDS | {"s", "t", "d", "ll", "m", "re", "ve"}


def read_stopwords(path: str | PathLike[str]) -> frozenset[str]:
    """Read words separated by white space, commas or semicolons. `#` and `|` start a comment."""
    lines = (line.partition("#")[0].partition("|")[0] for line in read_text(path, "stop-word file").split("\n"))
    words = (word.strip('"') for line in lines for word in line.lower().replace(",", " ").replace(";", " ").split())
    return frozenset(filter(None, words))
