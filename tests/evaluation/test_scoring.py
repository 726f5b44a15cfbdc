import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from mtls_spark.errors import UsageError
from mtls_spark.evaluation.metrics import METRICS
from mtls_spark.evaluation.references import read_references
from mtls_spark.evaluation.scoring import evaluate, read_stopwords


def timeline(**days):
    """`d3="a b"` is that text on the third of January."""
    return {date(2020, 1, int(name[1:])): [text] for name, text in days.items()}


def overall(systems, references, view="matched", stopwords=frozenset()):
    scores = evaluate(systems, references, stopwords)
    return {s.metric: (s.precision, s.recall, s.f1) for s in scores if s.view == view and s.timeline_id is None}


def pair(system, reference, stopwords=frozenset()):
    return overall({"s": system}, {"r": reference}, stopwords=stopwords)


def test_concat_ignores_dates_clips_counts_and_runs_across_days():
    scores = pair(timeline(d1="a a", d2="a b"), timeline(d20="a b c d e"))
    assert scores["concat_r1"] == pytest.approx((2 / 4, 2 / 5, 4 / 9))
    assert scores["concat_r2"] == pytest.approx((1 / 3, 1 / 4, 2 / 7))  # aa aa ab against ab bc cd de


def test_agreement_and_date_f1_count_only_shared_dates():
    scores = pair(timeline(d1="a b", d2="c d"), timeline(d1="a b x", d3="c d", d9="z"))
    assert scores["agreement_r1"] == pytest.approx((2 / 4, 2 / 6, 2 / 5))
    assert scores["agreement_r2"] == pytest.approx((1 / 2, 1 / 3, 2 / 5))
    assert scores["date_f1"] == pytest.approx((1 / 2, 1 / 3, 2 / 5))


def test_align_takes_the_nearest_date_and_align_plus_the_cheapest():
    # Day 4 is one day off and shares 1 word of 4: cost 1/2 * 3/4. Day 7 is two off and shares 3: cost 2/3 * 1/4.
    scores = pair(timeline(d5="a b c d"), timeline(d4="a x y z", d7="a b c w"))
    assert scores["align_r1"][:2] == pytest.approx((1 / 2 / 4, 1 / 2 / 8))
    assert scores["align_r2"] == (0, 0, 0)
    assert scores["align_plus_r1"][:2] == pytest.approx((3 / 3 / 4, 3 / 3 / 8))
    assert scores["align_plus_r2"][:2] == pytest.approx((2 / 3 / 3, 2 / 3 / 6))


def test_many_to_one_lets_two_dates_use_the_same_one():
    scores = pair(timeline(d5="a b c d"), timeline(d4="a x y z", d7="a b c w"))
    assert scores["align_m1_r1"] == pytest.approx((1 / 4, (1 / 2 + 1) / 8, 3 / 14))


def test_one_to_one_alignment_is_optimal_not_greedy():
    # Day 3 is as near to 2 as to 4; only 3-4 leaves 2 for day 1.
    scores = pair(timeline(d1="a", d3="b"), timeline(d2="a", d4="b"))
    assert scores["align_r1"] == pytest.approx((1 / 2, 1 / 2, 1 / 2))


SYSTEMS = {"exact": timeline(d1="a", d2="b"), "half": timeline(d1="a", d9="z"), "stray": timeline(d30="q")}
REFERENCES = {"first": timeline(d1="a", d2="b"), "second": timeline(d9="z", d10="y", d11="x")}


def test_equation_9_averages_each_timelines_best_reference():
    assert overall(SYSTEMS, REFERENCES, "paper")["date_f1"][2] == pytest.approx((1 + 1 / 2 + 0) / 3)


def test_the_matched_view_uses_a_reference_once_and_charges_for_leftovers():
    expected = ((1 + 1 / 2) / 3, (1 + 1 / 3) / 2, 2 * (1 + 2 / 5) / 5)
    assert overall(SYSTEMS, REFERENCES)["date_f1"] == pytest.approx(expected)
    rows = [s for s in evaluate(SYSTEMS, REFERENCES) if (s.view, s.metric) == ("matched", "date_f1")]
    assert [(s.timeline_id, s.reference) for s in rows] == [(None, None), ("exact", "first"), ("half", "second")]


def test_a_missed_story_costs_only_in_the_matched_view():
    systems = {"exact": SYSTEMS["exact"]}
    assert overall(systems, REFERENCES, "paper")["date_f1"][2] == 1
    assert overall(systems, REFERENCES, "matched")["date_f1"][2] == pytest.approx(2 / 3)


@pytest.mark.parametrize("systems", [{}, {"empty": {}}, {"wordless": timeline(d20="?!")}])
@pytest.mark.parametrize("view", ["matched", "paper"])
def test_nothing_scores_zero(systems, view):
    assert overall(systems, REFERENCES, view) == dict.fromkeys(METRICS, (0, 0, 0))


def test_references_are_required():
    with pytest.raises(UsageError, match="--reference"):
        evaluate(SYSTEMS, {})


def test_words_are_stemmed_and_stop_words_dropped_by_default():
    scores = pair(timeline(d1="The town's rivers flooded."), timeline(d1="A town river floods"), stopwords=None)
    assert scores["agreement_r2"] == (1, 1, 1)


def test_other_scripts_are_scored():
    assert pair(timeline(d1="Река вышла."), timeline(d1="река спала"))["concat_r1"] == (0.5, 0.5, 0.5)


TEXTS = st.lists(st.sampled_from(["Floods", "flooded", "U.S.", "3,000", "café", "re-open", "it's"]), max_size=12)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(TEXTS.map(" ".join), TEXTS.map(" ".join))
def test_counts_agree_with_rouge_score(said, wanted):
    expected = RougeScorer(["rouge1", "rouge2"], use_stemmer=True).score(wanted, said)
    scores = pair(timeline(d1=said), timeline(d1=wanted))
    for n in (1, 2):
        assert scores[f"concat_r{n}"] == pytest.approx(tuple(expected[f"rouge{n}"]))


def test_stop_word_files(tmp_path):
    (tmp_path / "stop.txt").write_bytes("\ufeff# mine\r\nThe\r\nof, and | a note\r\n".encode())
    assert read_stopwords(tmp_path / "stop.txt") == {"the", "of", "and"}
    with pytest.raises(UsageError, match=r"stop-word file .*missing"):
        read_stopwords(tmp_path / "missing")


def test_scores_agree_with_tilse(shared):
    stopwords = read_stopwords(shared / "judge/stopwords.txt")
    for case in json.loads((shared / "judge/tilse_scores.json").read_text()):
        sides = (read_references([shared / "data/timeline17" / case.pop(side)]) for side in ("system", "reference"))
        scores = overall(*sides, stopwords=stopwords)
        for metric, expected in case.items():
            assert scores[metric][2] == pytest.approx(expected, abs=0.01 if "concat" in metric else 0.002), metric
