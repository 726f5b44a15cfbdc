"""Describing a timeline's sentences in the light of all its others, for the models that choose its lines."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mtls_spark.method.entries.material import Material, count_within
from mtls_spark.method.entries.reading import TITLE
from mtls_spark.method.entries.rows import LOOKS_BACK, SETTLES_AFTER
from mtls_spark.method.network import Features, Model

_COMPARED_DAYS = 14
_PRINTABLE = 0.5  # the weight, in a sentence's merit, of the logarithm of its chance of being fit to print
_AT_ONCE = 256  # sentences
_ALIKE, _SAME_FACT = 0.2, 0.4  # the least likeness that is kept, and that at which two sentences confirm each other
_IN_ONE_EVENT = 0.15  # what it adds to their likeness that stage one has put them together


@dataclass(frozen=True)
class Alike:
    """The pairs of sentences that are alike and near in time, both ways round. `one` ascends."""

    one: np.ndarray
    other: np.ndarray
    likeness: np.ndarray

    def of(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        own = slice(*self.one.searchsorted((row, row + 1)))
        return self.other[own], self.likeness[own]


def describe_sentences(material: Material) -> tuple[Features, Alike]:
    """No feature of a sentence looks more than a fortnight past its publication."""
    words, openings, days, published = material.words, material.openings, material.days, material.published
    n, scale = len(days), 1 / np.sqrt(np.maximum(words.lengths, 1))
    # A word that the story has used all month tells little of what happened on a day.
    fresh = 1 - np.sqrt(words.shares(words, days, (-SETTLES_AFTER, -LOOKS_BACK - 1), 0, 10))
    of_day = np.sqrt(words.shares(words, days, (0, 0), 1, 1))
    of_next_news = np.sqrt(openings.shares(words, days, (0, 1), 0, 1))
    of_story = words.total(openings.shares(words, published, (-SETTLES_AFTER, 7), 1, 1)) * scale
    usual = count_within(days, days, -SETTLES_AFTER, 0, of_story) / count_within(days, days, -SETTLES_AFTER, 0)

    alike = _find_alike(material, fresh / np.sqrt(words.total(fresh**2))[words.owners])
    articles, events, stated = (
        material.numbered("article_id"),
        material.numbered("event_id"),
        material.column("date_stated"),
    )
    later, reported = days[alike.other] - days[alike.one], (published >= days)[alike.other]
    same = (alike.likeness >= _SAME_FACT) & reported & (articles[alike.one] != articles[alike.other])
    nearest_before = np.zeros(n)
    np.maximum.at(nearest_before, alike.one, alike.likeness * reported * (later < 0))

    def told(chosen: np.ndarray) -> np.ndarray:
        return np.log1p(np.bincount(alike.one, same & chosen, n))

    score, place = material.column("report_score"), material.column("place")
    just_before, dated = (later < 0) & (later >= -LOOKS_BACK), stated[alike.other] > 0
    told_before = told(just_before)
    return {
        "report_score": score,
        "log_report_score": np.log(score + 0.02),
        "less_to_go_on": np.array([not row["title"] or row["language"] != "en" for row in material.rows]),
        "title": place == TITLE,
        "lead": place == 0,
        "stated": stated,
        "recalled": published - days >= LOOKS_BACK,
        "news": material.column("news_score"),
        "placed": np.nan_to_num(material.column("story_similarity"), nan=0.6),
        "length": np.log1p(words.lengths),
        "of_day": words.total(of_day) * scale,
        "new_of_day": words.total(of_day * fresh) * scale,
        "of_next_news": words.total(of_next_news) * scale,
        "new_of_next_news": words.total(of_next_news * fresh) * scale,
        "of_story": np.sqrt(of_story),
        "of_story_for_its_kind": np.log((of_story + 0.05) / (usual + 0.05)),
        "confirmed": told(later == 0),
        "in_event": np.log(np.bincount(events)[events]),
        "told_before": told_before,
        "undated_and_told_before": told_before * (1 - stated),
        "dated_before": (1 - stated) * (told(just_before & dated) > told((later == 0) & dated)),
        "nearest_before": nearest_before,
        "told_after": told((later > 0) & (later <= LOOKS_BACK) & dated),
        "busy": np.log(count_within(days, days, 0, 0)),
    }, alike


def judge_sentences(material: Material, features: Features, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Return each sentence's merit among those of its day, and its chance of being fit to print.

    A preview has none, and nor has a sentence that names no day for what others put on an earlier one.
    """
    may_print = (features["report_score"] > 0) & (material.published >= material.days) & (features["dated_before"] == 0)
    printable = model("printable").chance(features) * may_print
    return (model("sentence").odds(features) + _PRINTABLE * np.log(printable + 1e-4)).round(6), printable


def _find_alike(material: Material, weights: np.ndarray) -> Alike:
    words, days, events = material.words, material.days, material.numbered("event_id")
    terms, columns = np.unique(words.terms, return_inverse=True)
    vectors = sparse.csr_matrix((weights, columns, np.r_[0, words.lengths.cumsum()]), (len(days), len(terms) + 1))
    found = []
    for start in range(0, len(days), _AT_ONCE):
        own = slice(start, start + _AT_ONCE)
        near = slice(*days.searchsorted((days[start] - _COMPARED_DAYS, days[own][-1] + _COMPARED_DAYS + 1)))
        cosines = (vectors[own] @ vectors[near].T).toarray() + _IN_ONE_EVENT * (events[own, None] == events[near])
        one, other = np.nonzero((cosines >= _ALIKE) & (abs(days[own, None] - days[near]) <= _COMPARED_DAYS))
        found.append((one + start, other + near.start, cosines[one, other].round(6)))
    return Alike(*map(np.concatenate, zip(*found, strict=True)))
