"""Choosing a timeline's sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mtls_spark.method.vectors import compact, sentence_matrix, unit_rows
from mtls_spark.text.standalone import needs_context

_KEY_TERMS, _KEY_WEIGHT = 10, 0.6  # an entry holds key terms of its story worth this share of the heaviest one
_RELEVANCE = 0.75  # and comes from an article at least this relevant
_REPEAT = 0.6  # the similarity at which a sentence tells again what an entry has told
_FLATTEN = 0.7  # a power that keeps a day's commonest words from drowning what else its reports agree on
_STORY, _LEAD, _REPORTS, _SCHEDULED = 0.3, 0.08, 0.02, -0.1  # what a sentence earns besides covering its day


class Candidate(NamedTuple):
    """A sentence that could stand on its story's timeline. `day` and `published` count days."""

    text: str
    day: int
    published: int
    date_stated: bool
    place: int
    flawed: bool
    event_id: str
    n_reports: int
    date_articles: int
    event_score: float
    relevance: float  # of its article to the story


@dataclass(frozen=True)
class Choice:
    """The index of a chosen candidate, its position within its date, and what ranked it there."""

    index: int
    position: int
    score: float


def relevance(articles: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
    """Compare each article's terms with those of all the others, as a multiple of the median result.

    The root flattens a much repeated name, so that an article about a namesake scores low.
    """
    matrix, terms = compact(articles)
    matrix.data = np.sqrt(matrix.data) * weights[terms][matrix.indices]
    vectors = unit_rows(matrix)
    total = np.asarray(vectors.sum(axis=0)).ravel()
    shared = np.maximum(vectors @ total - 1, 0)
    similarity = shared / np.sqrt(np.maximum(total @ total - 2 * shared - 1, 1e-9))
    return similarity / max(float(np.median(similarity)), 1e-9)


def by_exemplars(candidates: Sequence[Candidate], max_dates: int, per_date: int) -> list[Choice]:
    """The paper's summary: on each date, the exemplars of its best events. `candidates` has the best dates first."""
    choices = []
    for rows in list(_rows_by_day(candidates).values())[:max_dates]:
        best = sorted(rows, key=lambda row: -candidates[row].event_score)[:per_date]
        choices += [Choice(row, place, candidates[row].event_score) for place, row in enumerate(best, start=1)]
    return choices


def by_centrality(
    candidates: Sequence[Candidate], weights: np.ndarray, max_dates: int, per_date: int, breaking: bool = False
) -> list[Choice]:
    """On each date, take the sentences that together come nearest to all that was written about it.

    The best dates come first in `candidates`. A date that has nothing new to tell is passed over. For
    `breaking` news one article's lead is enough, as it is in a language whose dates are not read.
    """
    matrix, terms = compact(sentence_matrix([candidate.text for candidate in candidates]))
    vectors = unit_rows(matrix)
    merit = _merit(candidates, vectors)
    fresh = _fit_to_print(candidates, matrix, weights[terms], breaking or not any(c.date_stated for c in candidates))
    events = np.unique([candidate.event_id for candidate in candidates], return_inverse=True)[1]
    choices: list[Choice] = []
    dates = 0
    for rows in map(np.array, _rows_by_day(candidates).values()):
        if not fresh[rows].any():
            continue
        day = vectors[rows]
        towards = day @ _unit(np.asarray(day.sum(axis=0)).ravel() ** _FLATTEN)
        chosen: list[int] = []
        overlap = np.zeros(len(rows))  # of each sentence with those chosen
        reached = 0.0
        while len(chosen) < per_date and fresh[rows].any():
            coverage = (towards[chosen].sum() + towards) / np.sqrt(overlap[chosen].sum() + 2 * overlap + 1)
            scores = np.where(fresh[rows], coverage + merit[rows] / (len(chosen) + 1), -np.inf)
            best = int(scores.argmax())
            if chosen and coverage[best] < reached:
                break
            chosen.append(best)
            choices.append(Choice(int(rows[best]), len(chosen), float(scores[best])))
            likeness = vectors @ day[best].toarray().ravel()
            reached, overlap = coverage[best], overlap + likeness[rows]
            fresh &= likeness < _REPEAT
            fresh[rows[best]] = False
        fresh &= ~np.isin(events, events[rows[chosen]])
        dates += 1
        if dates == max_dates:
            break
    return choices


def _merit(candidates: Sequence[Candidate], vectors: sparse.csr_matrix) -> np.ndarray:
    """Favour a sentence that is typical of its story, opens an article, has many reports, and is no mere plan."""
    typical = vectors @ _unit(np.asarray(vectors.sum(axis=0)).ravel())
    own = [
        _LEAD * (c.place == 0) + _REPORTS * np.log(c.n_reports) + _SCHEDULED * (c.published < c.day) for c in candidates
    ]
    return _STORY * typical + own


def _fit_to_print(
    candidates: Sequence[Candidate], matrix: sparse.csr_matrix, weights: np.ndarray, any_lead: bool
) -> np.ndarray:
    """Mark the sentences that stand alone, belong to the story, and report something of their day.

    Each demand gives way if no sentence meets it, as in an export of bare headlines.
    """
    key = np.zeros(matrix.shape[1])
    key[: len(weights)] = np.bincount(matrix.indices, minlength=len(weights)) * weights.astype(float)
    key[np.argsort(-key, kind="stable")[_KEY_TERMS:]] = 0
    fit = np.ones(len(candidates), bool)
    for demand in (
        [not c.flawed for c in candidates],
        matrix @ key >= _KEY_WEIGHT * key.max(),
        [c.relevance >= _RELEVANCE for c in candidates],
        [_is_news(c, any_lead) for c in candidates],
    ):
        if (fit & demand).any():
            fit &= demand
    alone = np.array(
        [ok and (c.place == 0 or not needs_context(c.text)) for ok, c in zip(fit, candidates, strict=True)]
    )
    return alone if alone.any() else fit


def _is_news(sentence: Candidate, any_lead: bool) -> bool:
    """Most sentences of a day's articles are background or comment. News names its day in an article's opening, or
    is borne out by another report or a later one."""
    if not sentence.date_stated:
        return sentence.place == 0 and (any_lead or sentence.n_reports > 1)
    recalled = sentence.published - sentence.day > 2
    return sentence.place <= 1 or (sentence.date_articles > 1 and (sentence.n_reports > 1 or recalled))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), 1e-9)


def _rows_by_day(candidates: Sequence[Candidate]) -> dict[int, list[int]]:
    days: dict[int, list[int]] = {}
    for row, candidate in enumerate(candidates):
        days.setdefault(candidate.day, []).append(row)
    return days
