"""Equations 1 to 8 of the paper, on cases small enough to work out on paper. Eq. 9 is with the scoring."""

from datetime import date
from math import exp, log

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.caches import MemoryCache
from mtls_spark.config import load_config
from mtls_spark.method.affinity import date_similarity, event_affinity, sentence_affinity
from mtls_spark.method.vectors import UNIT, pack_vectors
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import describe_events, lower_bound, score_events
from mtls_spark.pipeline.steps.reading import SENTENCE
from mtls_spark.pipeline.steps.stories.references import count_references, reference_matrix
from mtls_spark.pipeline.steps.timelines.ranking import score_timelines
from mtls_spark.pipeline.steps.timelines.scores import score_stories
from mtls_spark.store.schemas import schema
from tests.duck import DuckEngine

VECTORS = np.array([[5, 0], [3, 4], [0, 5]], np.float32)  # cosines: 0.6 and 0 with the first, 0.8 between the others


def context(*settings):
    return Context(DuckEngine(), MemoryCache(), load_config("paper", settings), Progress())


def bound_of(scores):
    return lower_bound(len(scores), sum(scores), sum(score**2 for score in scores))


def by(key, table):
    return {row[key]: row for row in table.to_pylist()}


def test_eq_2_date_similarity_decays_with_the_gap():
    assert date_similarity(np.array([10, 30, 10]), 0.05)[0] == pytest.approx([1, exp(-1), 1])


def test_eq_1_blends_dates_and_meaning():
    affinity = sentence_affinity(VECTORS, np.array([0, 20, 0]), alpha=0.25, gamma=0.05)
    assert affinity[0] == pytest.approx([1, 0.25 * exp(-1) + 0.75 * 0.6, 0.25], abs=1e-6)
    assert affinity[1, 2] == pytest.approx(0.25 * exp(-1) + 0.75 * 0.8)


def test_eq_3_and_4_salience_and_consistency_with_an_event_of_one_sentence():
    members = [("a", "a", 1), ("a2", "a", 0.8), ("a3", "a", 0.6), ("a4", "a", 0.4)]
    members += [("b", "b", 1), ("b2", "b", 0.9), ("b3", "b", 0.7), ("c", "c", 1)]
    sentences = pa.Table.from_pylist(
        [
            {"sentence_id": one, "article_id": one, "exemplar_id": of, "event_id": of, "similarity": round(cos * UNIT)}
            for one, of, cos in members
        ],
        pa.schema([*SENTENCE, *schema("key article_filed:date exemplar_id event_id similarity:int vector:bytes")]),
    )
    described = describe_events(context(), sentences)
    events = by("event_id", score_events(context("events.zeta=0.3"), len(members), "true", described))
    assert [events[name]["salience"] for name in "abc"] == pytest.approx([2 / 3, log(3) / log(8), 0])
    assert [events[name]["consistency"] for name in "abc"] == pytest.approx([0.6, 0.8, 0])
    # The scores are .62, .718 and 0: their mean is .446 and their deviation .318.
    assert [events[name]["score"] / UNIT for name in "abc"] == pytest.approx([0.62, 0.7185, 0], abs=1e-4)
    assert bound_of([events[name]["score"] for name in "abc"]) / UNIT == pytest.approx(0.446 - 0.318, abs=1e-3)


@pytest.mark.parametrize(("scores", "bound"), [([2, 4, 4, 4, 5, 5, 7, 9], 3), ([7], 7), ([7, 7, 7], 7), ([], 0)])
def test_the_threshold_is_one_deviation_under_the_mean(scores, bound):
    assert bound_of(scores) == bound


def test_eq_5_and_6_count_the_pairs_of_sentences_that_share_an_article():
    told = {"x": "aab", "y": "abb", "z": "ac", "w": "d"}  # each article's sentences, by their event
    sentences = pa.Table.from_pylist([{"article_id": x, "event_id": e} for x, events in told.items() for e in events])
    refers = by("event_id", count_references(context(), pa.table({"block": ["k"] * 4, "id": list("abcd")}), sentences))
    rows = [
        {"id": event, "size": size, "refers": refers.get(event, {}).get("refers")}
        for event, size in zip("abcd", (4, 3, 1, 1), strict=True)
    ]
    a_b, a_c = (2 * 1 + 1 * 2) / (4 * 3), 1 / (4 * 1)
    expected = [[0, a_b, a_c, 0], [a_b, 0, 0, 0], [a_c, 0, 0, 0], [0, 0, 0, 0]]
    assert reference_matrix(pa.Table.from_pylist(rows)) == pytest.approx(np.array(expected))


def test_eq_7_blends_reference_and_meaning():
    reference = np.array([[0, 0.5, 1], [0.5, 0, 0], [1, 0, 0]], np.float32)
    affinity = event_affinity(VECTORS, reference, alpha=0.8)
    assert [affinity[0, 1], affinity[0, 2], affinity[1, 2]] == pytest.approx([0.4 + 0.12, 0.8, 0.16])


def test_eq_8_coherence_follows_the_dates_and_is_zero_for_a_story_of_one_event():
    events = pa.table(
        {
            "event_id": list("abcd"),
            "date": [date(2024, 1, day) for day in (1, 3, 2, 1)],
            "vector": pack_vectors(VECTORS[[0, 1, 2, 0]]),
            "size": [2, 4, 64, 32],  # of 1,024 sentences: the saliences are .1, .2, .6 and .5
            "content": [""] * 4,
            "char_start": [0] * 4,
            "selected": [True] * 4,
        }
    )
    members = pa.table({"event_id": list("abcd"), "key": ["three"] * 3 + ["one"]})
    config = context("stories.select=false", "stories.zeta=0.25").config.stories
    stories = {
        row["key"]: row
        for row in score_timelines(score_stories(context(), events, members).to_pylist(), 1024, config, ())
    }
    # By date the events are a, c, b, with cosines 0 and 0.8.
    assert [stories["three"][name] for name in ("coherence", "salience")] == pytest.approx([0.4, 0.3], abs=1e-3)
    assert stories["three"]["score"] / UNIT == pytest.approx(0.25 * 0.3 + 0.75 * 0.4, abs=1e-3)
    assert (stories["one"]["coherence"], stories["one"]["salience"]) == pytest.approx((0, 0.5), abs=1e-5)
