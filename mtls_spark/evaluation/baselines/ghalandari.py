"""Gholipour Ghalandari and Ifrim (2020), date-wise: rank the dates, find each one's sentences, and summarize them."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from mtls_spark.evaluation.baselines.corpus import document_frequency
from mtls_spark.evaluation.baselines.segment import (
    LEAD_SENTENCES,
    MAX_DATES,
    REDUNDANT,
    SENTENCES_PER_DATE,
    Segment,
    Summary,
    unit_vectors,
)

# The original learns to weigh a date's mentions from other topics' references. Fixed weights need no references.
LATER_DAYS, LATER_WEIGHT, PUBLISHED_WEIGHT = 3, 3, 0.01


def summarize(segment: Segment, seed: int = 0) -> Summary:
    if not segment.usable.any():
        return {}
    idf = 1 + np.log((1 + len(segment.sentences)) / (1 + document_frequency(segment.counts)))
    vectors = unit_vectors(segment.counts, idf)
    mentioning, leading = defaultdict(list), defaultdict(list)
    for row in np.flatnonzero(segment.usable).tolist():
        sentence = segment.sentences[row]
        for day in sentence.mentioned:
            mentioning[day].append(row)
        if not sentence.mentioned and sentence.position < LEAD_SENTENCES:
            leading[sentence.published].append(row)
            leading[sentence.published - 1].append(row)

    summary: Summary = {}
    told: set[str] = set()
    for day in rank_dates(segment):
        rows = _about_the_day(vectors, mentioning[day], leading[day])
        allowed = np.array([segment.sentences[row].text not in told for row in rows], bool)
        if (allowed & segment.on_topic[rows]).any():
            allowed &= segment.on_topic[rows]
        if allowed.any():
            summary[day] = [segment.sentences[rows[i]] for i in nearest_to_centroid(vectors[rows], allowed)]
            told.update(sentence.text for sentence in summary[day])
        if len(summary) == MAX_DATES:
            break
    return summary


def rank_dates(segment: Segment) -> list[int]:
    """Order the days by the articles that name them, then by those published on them."""
    votes: dict[int, float] = defaultdict(float)
    for day, published, _ in sorted({(d, s.published, s.article_id) for s in segment.sentences for d in s.mentioned}):
        votes[day] += LATER_WEIGHT if published - day >= LATER_DAYS else 1
    for sentence in segment.sentences:
        if sentence.position == 0:
            votes[sentence.published] += PUBLISHED_WEIGHT
    days = np.array(sorted(votes, key=lambda day: (-votes[day], day)))
    return days[segment.covers(days)].tolist()


def _about_the_day(vectors: sparse.csr_array, mentioning: list[int], leading: list[int]) -> np.ndarray:
    """PM-Mean: keep the sentences nearest to what both the mentions of a day and the leads that follow it say."""
    rows = np.array(mentioning + leading, int)
    if not mentioning or not leading:
        return rows
    named, led = vectors[mentioning].mean(axis=0), vectors[leading].mean(axis=0)
    closeness = vectors[rows] @ np.where((named > 0) & (led > 0), named + led, 0)
    return rows[closeness >= knee(closeness)]


def knee(values: np.ndarray) -> float:
    """The value furthest below the straight line from the largest to the smallest."""
    falling = np.sort(values)[::-1]
    below = np.linspace(falling[0], falling[-1], len(falling)) - falling
    return falling[below.argmax() if below.max() > 1e-9 else -1]


def nearest_to_centroid(vectors: sparse.csr_array, allowed: np.ndarray) -> list[int]:
    """Centroid-Opt: add the sentence that brings the summary's sum nearest, by cosine, to the sum of all."""
    towards = vectors @ vectors.sum(axis=0)
    chosen: list[int] = []
    overlap = np.zeros(len(towards))  # of each sentence with the summary so far
    while len(chosen) < SENTENCES_PER_DATE and allowed.any():
        length = np.sqrt(overlap[chosen].sum() + 2 * overlap + 1)
        chosen.append(int(np.where(allowed, (towards[chosen].sum() + towards) / length, -1).argmax()))
        cosine = vectors @ vectors[chosen[-1:]].toarray().ravel()
        overlap += cosine
        allowed = allowed & (cosine < REDUNDANT)
    return chosen
