"""Choosing a timeline's sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtls_spark.method.vectors import compact, sentence_matrix, unit_rows

P = dict(
    repeat=0.6,
    topic=0.3,
    idf=1.0,
    stated=0.0,
    lead=0.0,
    length=0.0,
    event=0.0,
    redundant=0.5,
    late=0.0,
    gain=-1,
    sched=0.0,
    pw=0,
)


@dataclass(frozen=True)
class Candidate:
    """A sentence that could stand on its story's timeline. `day` and `published` count days."""

    text: str
    day: int
    published: int
    date_stated: bool
    place: int
    flawed: bool
    event_id: str
    n_reports: int
    event_score: float


@dataclass(frozen=True)
class Choice:
    """The index of a chosen candidate, its position within its date, and what ranked it there."""

    index: int
    position: int
    score: float


def by_exemplars(candidates: Sequence[Candidate], max_dates: int, per_date: int) -> list[Choice]:
    """The paper's summary: on each date, the exemplars of its best events. The best dates come first in `candidates`."""
    choices = []
    for rows in list(_rows_by_day(candidates).values())[:max_dates]:
        best = sorted(rows, key=lambda row: -candidates[row].event_score)[:per_date]
        choices += [Choice(row, place, candidates[row].event_score) for place, row in enumerate(best, start=1)]
    return choices


def by_centrality(candidates: Sequence[Candidate], weights: np.ndarray, max_dates: int, per_date: int) -> list[Choice]:
    """On each date, take the sentences that together come nearest to all that was written about it.

    The best dates come first in `candidates`. A date that has nothing new to tell is passed over.
    """
    matrix = sentence_matrix([candidate.text for candidate in candidates])
    matrix.data *= weights[matrix.indices].astype(float) ** P["idf"]
    matrix, _ = compact(matrix)
    if P["pw"]:
        matrix.data *= np.log((len(candidates) + 1) / np.bincount(matrix.indices))[matrix.indices] ** P["pw"]
    vectors = unit_rows(matrix)
    story = np.asarray(vectors.sum(axis=0)).ravel()
    merit = _merit(candidates, vectors @ story / max(np.linalg.norm(story), 1e-9))
    flawed = np.array([candidate.flawed for candidate in candidates])
    fresh = ~flawed if (~flawed).any() else np.ones(len(flawed), bool)
    events = np.array([candidate.event_id for candidate in candidates])
    choices: list[Choice] = []
    dates = 0
    for rows in map(np.array, _rows_by_day(candidates).values()):
        day = vectors[rows]
        pairs = (day @ day.T).toarray()
        towards = pairs.sum(axis=1) / max(np.sqrt(pairs.sum()), 1e-9)
        chosen: list[int] = []
        reached = 0.0
        while len(chosen) < per_date and fresh[rows].any():
            length = np.sqrt(pairs[np.ix_(chosen, chosen)].sum() + 2 * pairs[chosen].sum(axis=0) + 1)
            coverage = (towards[chosen].sum() + towards) / length
            scores = np.where(fresh[rows], coverage + merit[rows] / (len(chosen) + 1), -np.inf)
            best = int(scores.argmax())
            if chosen and coverage[best] - reached < P["gain"]:
                break
            chosen.append(best)
            reached = coverage[best]
            choices.append(Choice(int(rows[best]), len(chosen), float(scores[best])))
            fresh &= (vectors @ day[best].toarray().ravel() < P["repeat"]) & (events != events[rows[best]])
        dates += bool(chosen)
        if dates == max_dates:
            break
    return choices


def _merit(candidates: Sequence[Candidate], on_topic: np.ndarray) -> np.ndarray:
    return P["topic"] * on_topic + np.array(
        [
            P["stated"] * c.date_stated
            + P["lead"] * (c.place == 0)
            + P["length"] * len(c.text.split()) / 30
            + P["event"] * np.log(c.n_reports)
            + P["late"] * (c.published - c.day >= 3)
            + P["sched"] * (c.published < c.day)
            for c in candidates
        ]
    )


def _rows_by_day(candidates: Sequence[Candidate]) -> dict[int, list[int]]:
    days: dict[int, list[int]] = {}
    for row, candidate in enumerate(candidates):
        days.setdefault(candidate.day, []).append(row)
    return days
