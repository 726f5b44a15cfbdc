"""Chieu and Lee (2004): a sentence is interesting if many within ten days of it are alike."""

import numpy as np
from scipy import sparse

from mtls_spark.evaluation.baselines.corpus import sum_by
from mtls_spark.evaluation.baselines.segment import (
    MAX_DATES,
    SENTENCES_PER_DATE,
    Segment,
    Summary,
    date_weighted_vectors,
    repeats,
    similarities,
)

WINDOW_DAYS = 10
EXTENT_SHARE = 0.8


def summarize(segment: Segment, seed: int = 0) -> Summary:
    rows = segment.candidates()
    if not len(rows):
        return {}
    day = segment.day[rows]
    vectors = date_weighted_vectors(segment.counts[rows], np.unique(day, return_inverse=True)[1])
    interest, extent = interest_and_extent(vectors, day)
    summary: Summary = {}
    fresh, clear = np.ones(len(rows), bool), np.ones(len(rows), bool)
    while len(summary) < MAX_DATES and fresh.any():
        # A chosen event silences the days of its extent, until only silenced days are left.
        best = np.where(fresh & clear if (fresh & clear).any() else fresh, interest, -1).argmax()
        clear &= np.abs(day - day[best]) > extent[best]
        that_day = day == day[best]
        chosen = summary[int(day[best])] = []
        while len(chosen) < SENTENCES_PER_DATE and (fresh & that_day).any():
            row = int(np.where(fresh & that_day, interest, -1).argmax())
            chosen.append(segment.sentences[rows[row]])
            fresh &= ~repeats(vectors, row)
        fresh &= ~that_day
    return summary


def interest_and_extent(vectors: sparse.csr_array, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's summed similarity within the window, and the fewest days that hold 80% of that sum."""
    days, day_number = np.unique(day, return_inverse=True)
    at_distance = np.zeros((len(day), WINDOW_DAYS + 1))
    for rows, by_day in similarities(vectors, sum_by(day_number, vectors)):
        distance = np.abs(day[rows, None] - days)
        sentence, other = np.nonzero(distance <= WINDOW_DAYS)
        np.add.at(at_distance[rows], (sentence, distance[sentence, other]), by_day[sentence, other])
    within = at_distance.cumsum(axis=1)
    return within[:, -1], (within >= EXTENT_SHARE * within[:, -1:]).argmax(axis=1)
