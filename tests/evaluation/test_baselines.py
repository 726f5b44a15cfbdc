import random
from datetime import date, timedelta
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.preprocessing import normalize

from benchmarks.datasets import judge, mixtures, read_articles
from mtls_spark.evaluation.baselines import DIVISIONS, SUMMARIES, chieu, ghalandari, martschat
from mtls_spark.evaluation.baselines.corpus import gather, read_article, sum_by
from mtls_spark.evaluation.baselines.divide import coherence, divide, fit_lda, window_shares
from mtls_spark.evaluation.baselines.segment import segments
from mtls_spark.evaluation.baselines.summarize import summarize

START = date(2021, 3, 1)
TOPICS = ("flood", "ballot", "merger")


def planted(days=30):
    """Three stories, each with its own words and an article a day."""
    draw = random.Random(0)
    articles = []
    for topic, day in product(TOPICS, range(days)):
        words = [f"{topic}{number}" for number in range(40)]
        text = "\n".join(f"The {topic} {' '.join(draw.sample(words, 6))}." for _ in range(4))
        articles.append(read_article(f"{topic}-{day}", text, START + timedelta(day)))
    return articles


def corpus_of(*dated_texts):
    return gather(read_article(str(n), text, START + timedelta(day)) for n, (day, text) in enumerate(dated_texts))


def whole(corpus):
    return next(segments(corpus, divide(corpus, "none")))


def timelines(corpus, division, method):
    return [summarize(segment, method) for segment in segments(corpus, divide(corpus, division))]


def topics_by_segment(corpus, division):
    parts = segments(corpus, divide(corpus, division))
    return [{sentence.article_id.partition("-")[0] for sentence in part.sentences} for part in parts]


def test_kmeans_finds_planted_stories_and_their_number():
    assert sorted(map(sorted, topics_by_segment(gather(planted()), "kmeans"))) == [[t] for t in sorted(TOPICS)]


def test_lda_keeps_planted_stories_apart():
    assert all(len(topics) == 1 for topics in topics_by_segment(gather(planted()), "lda"))


def test_lda_learns_the_topics_that_scikit_learn_does():
    corpus = gather(planted())
    counts = sum_by(corpus.article, corpus.stems).toarray()
    theirs = LatentDirichletAllocation(3, random_state=0).fit(counts).components_
    assert (normalize(fit_lda(counts, 3, 0)) @ normalize(theirs).T).max(axis=0).min() > 0.99


def test_random_division_follows_its_seed():
    corpus = gather(planted())
    assert (divide(corpus, "random", 1) == divide(corpus, "random", 1)).all()
    assert {len(set(divide(corpus, "random", seed))) for seed in range(100)} == set(range(1, 11))


def test_coherence_is_one_for_inseparable_words_and_lower_for_words_that_never_meet():
    together = window_shares(corpus_of((0, "Dam river."), (1, "Dam river."), (2, "Vote."), (3, "Poll.")), np.arange(3))
    assert together.tolist() == [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 0.25]]
    assert coherence(together[:2, :2]) == pytest.approx(1)
    assert coherence(together[1:, 1:]) < 0.1


@pytest.mark.parametrize(("division", "method"), list(product(DIVISIONS, SUMMARIES)))
def test_timelines_keep_the_limits_whatever_the_order_of_articles(division, method):
    articles = [*planted(), read_article("long", "The flood " + "flood1 " * 90 + "rose.", START)]
    found = timelines(gather(articles), division, method)
    assert found == timelines(gather(articles[::-1]), division, method)
    assert max(map(len, found)) <= 20
    assert division != "none" or len(found[0]) == 20
    days = [sentences for timeline in found for sentences in timeline.values()]
    assert {len(sentences) for sentences in days} <= {1, 2}
    assert all(len(sentence.text.split()) <= 80 for sentences in days for sentence in sentences)


@pytest.mark.parametrize(("division", "method"), list(product(DIVISIONS, SUMMARIES)))
def test_degenerate_corpora(division, method):
    assert timelines(gather([]), division, method) == []
    assert not any(timelines(corpus_of(*[(0, "It is as it was.")] * 4), division, method))
    for copies in (1, 8):
        found = timelines(corpus_of(*[(0, "The dam burst above the town.")] * copies), division, method)
        assert found
        assert all([len(sentences) for sentences in timeline.values()] == [1] for timeline in found)


def test_chieu_sums_similarity_within_ten_days():
    interest, extent = chieu.interest_and_extent(sparse.csr_array(np.ones((4, 1))), np.array([0, 0, 3, 11]))
    assert interest.tolist() == [3, 3, 4, 2]
    assert extent.tolist() == [3, 3, 8, 8]


def test_martschat_discounts_similarity_by_the_root_of_the_distance():
    vectors = sparse.csr_array(np.array([[1, 0], [0.6, 0.8], [0, 1]]))
    expected = [1 + 0.6 / 2, 0.6 / 2 + 1 + 0.8, 0.8 + 1]
    assert martschat.summed_similarity(vectors, np.array([0, 3, 3])) == pytest.approx(expected)


def test_ghalandari_counts_articles_and_favours_days_that_are_recalled():
    live_blog = "The river rose on 2 March 2021. " * 9
    recalled = "The dam burst on 5 March 2021. It was built on 1 May 1950."
    ranked = ghalandari.rank_dates(whole(corpus_of((1, live_blog), (20, recalled))))
    assert [date.fromordinal(day).day for day in ranked] == [5, 2, 21]


def test_centroid_opt_adds_what_the_summary_lacks():
    vectors = sparse.csr_array(np.array([[1.0, 0, 0]] * 3 + [[0, 1, 0]] * 2 + [[0, 0, 1]]))
    assert ghalandari.nearest_to_centroid(vectors, np.ones(6, bool)) == [0, 3]


def test_the_knee_is_where_the_curve_flattens():
    assert ghalandari.knee(np.array([0.1, 0.9, 0.2, 0.15, 0.6, 0.05])) == 0.2


def test_ghalandari_is_no_straw_man_on_real_news(shared):
    scorer, scores = judge(shared), []
    for mixture in mixtures(shared, "timeline17")[2:4]:
        articles = read_articles(mixture.files)
        corpus = gather(read_article(a["id"], a["text"], date.fromisoformat(a["published"])) for a in articles)
        summary = summarize(whole(corpus), "ghalandari")
        timeline = {date.fromordinal(day): " ".join(s.text for s in chosen) for day, chosen in summary.items()}
        scores.append(scorer.score_pair(timeline, scorer.read_text_timeline(mixture.references[0])))
    assert np.mean([score["align_m1_r1"] for score in scores]) >= 0.085
