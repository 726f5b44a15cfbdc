"""Timeline ROUGE (Martschat and Markert, 2017) and date F1, for every pair of a system and a reference timeline."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from mtls_spark.evaluation.references import Timeline

_ROUGE = ("concat", "agreement", "align", "align_plus", "align_m1")
METRICS = (*(f"{name}_r{n}" for name in _ROUGE for n in (1, 2)), "date_f1")

_Pairs = tuple[np.ndarray, np.ndarray]  # indexes of system dates, and of the reference dates aligned with them


@dataclass(frozen=True)
class _Counted:
    """A timeline's n-grams, by n, as rows of `_bags`."""

    days: np.ndarray
    daily: dict[int, sparse.csr_array]
    whole: dict[int, sparse.csr_array]
    raw: sparse.csr_array  # words as written, for the content cost of an alignment


@lru_cache(maxsize=2)
def rouge_tokenizer(stopwords: frozenset[str]) -> Callable[[str], list[str]]:
    """Tokenize as ROUGE-1.5.5 does with stemming and stop words on."""
    from nltk.stem.porter import PorterStemmer
    from rouge_score.tokenize import tokenize

    stemmer = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)

    @lru_cache(maxsize=200_000)
    def tokens(chunk: str) -> list[str]:
        if words := tokenize(chunk, None):
            return tokenize(" ".join(word for word in words if word not in stopwords), stemmer)
        # ROUGE knows only a to z, and would score Greek or Cyrillic as empty.
        return [word for word in re.findall(r"[^\W_]+", chunk.lower()) if word not in stopwords]

    return lambda text: [token for chunk in text.split() for token in tokens(chunk)]


def score_pairs(systems: Sequence[Timeline], references: Sequence[Timeline], stopwords: frozenset[str]) -> np.ndarray:
    """Return an array indexed by system, reference, metric (as in METRICS), and precision, recall or F1."""
    counted = _count([*systems, *references], rouge_tokenizer(stopwords))
    scores = np.zeros((len(systems), len(references), len(METRICS), 3))
    for j, reference in enumerate(map(_by_column, counted[len(systems) :])):
        for i, system in enumerate(counted[: len(systems)]):
            if len(system.days) and len(reference.days):
                pair = dict(_precision_and_recall(system, reference))
                scores[i, j, :, :2] = [pair[metric] for metric in METRICS]
    precision, recall = scores[..., 0], scores[..., 1]
    np.divide(2 * precision * recall, precision + recall, out=scores[..., 2], where=precision + recall > 0)
    return scores


def _by_column(counted: _Counted) -> _Counted:
    """Convert a reference once, or every product with it would pass over the whole vocabulary."""
    daily, whole = ({n: bags.tocsc() for n, bags in part.items()} for part in (counted.daily, counted.whole))
    return _Counted(counted.days, daily, whole, counted.raw.tocsc())


def _precision_and_recall(system: _Counted, reference: _Counted) -> Iterator[tuple[str, tuple[float, float]]]:
    nearness = 1 / (np.abs(system.days[:, None] - reference.days) + 1)
    alignments = _alignments(nearness, _content_f1(system.raw, reference.raw))
    for n in (1, 2):
        shared = _overlap(system.whole[n], reference.whole[n]).item()
        yield f"concat_r{n}", (shared / max(system.whole[n].nnz, 1), shared / max(reference.whole[n].nnz, 1))
        credit = nearness * _overlap(system.daily[n], reference.daily[n])
        said, wanted = max(system.daily[n].nnz, 1), max(reference.daily[n].nnz, 1)
        for name, (for_precision, for_recall) in alignments.items():
            yield f"{name}_r{n}", (credit[for_precision].sum() / said, credit[for_recall].sum() / wanted)
    same_days = int((nearness == 1).sum())
    yield "date_f1", (same_days / len(system.days), same_days / len(reference.days))


def _alignments(nearness: np.ndarray, content: np.ndarray) -> dict[str, tuple[_Pairs, _Pairs]]:
    """The pairs of dates that each metric compares, for precision and for recall."""
    ours, theirs = np.nonzero(nearness == 1)
    by_date = linear_sum_assignment(1 - nearness)
    cost = (1 - nearness) * (1 - content) - 1e-9 * nearness  # a tie goes to the nearer date
    by_content = linear_sum_assignment(cost)
    rows, columns = (np.arange(size) for size in cost.shape)
    return {
        "agreement": ((ours, theirs), (ours, theirs)),
        "align": (by_date, by_date),
        "align_plus": (by_content, by_content),
        "align_m1": ((rows, cost.argmin(axis=1)), (cost.argmin(axis=0), columns)),
    }


def _overlap(a: sparse.csr_array, b: sparse.csc_array) -> np.ndarray:
    """ROUGE's clipped count of shared n-grams, for each row of `a` with each row of `b`."""
    return (a @ b.T).toarray()


def _content_f1(a: sparse.csr_array, b: sparse.csc_array) -> np.ndarray:
    return 2 * _overlap(a, b) / np.maximum(a.sum(axis=1)[:, None] + np.bincount(b.indices, minlength=b.shape[0]), 1)


def _count(timelines: Sequence[Timeline], tokenize: Callable[[str], list[str]]) -> list[_Counted]:
    texts = [" ".join(timeline[day]) for timeline in timelines for day in sorted(timeline)]
    spans = list(pairwise(np.cumsum([0, *map(len, timelines)])))
    days = [tokenize(text) for text in texts]
    wholes = [list(chain.from_iterable(days[start:end])) for start, end in spans]
    daily = {1: _bags(days), 2: _bags(map(pairwise, days))}
    whole = {1: _bags(wholes), 2: _bags(map(pairwise, wholes))}
    raw = _bags(re.findall(r"\w+", text) for text in texts)
    return [
        _Counted(
            days=np.array([day.toordinal() for day in sorted(timeline)]),
            daily={n: bags[start:end] for n, bags in daily.items()},
            whole={n: bags[i : i + 1] for n, bags in whole.items()},
            raw=raw[start:end],
        )
        for i, (timeline, (start, end)) in enumerate(zip(timelines, spans, strict=True))
    ]


def _bags(texts: Iterable[Iterable[Hashable]]) -> sparse.csr_array:
    """A row of ones for each text, with a column for an n-gram's first use, another for its second, and so on.

    The dot product of two rows is then the sum of min(count, count) over their n-grams.
    """
    column_of: dict[tuple[Hashable, int], int] = {}
    columns: list[int] = []
    ends = [0]
    for grams in texts:
        for gram, count in Counter(grams).items():
            columns.extend(column_of.setdefault((gram, use), len(column_of)) for use in range(count))
        ends.append(len(columns))
    parts = (np.ones(len(columns), np.int32), np.array(columns, np.int32), np.array(ends, np.int32))
    return sparse.csr_array(parts, shape=(len(ends) - 1, max(len(column_of), 1)))
