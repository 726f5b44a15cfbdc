"""Stage two on a few invented articles, with the shipped models. A capitalized word is a name."""

from collections import Counter

import numpy as np
import pytest

from mtls_spark.config import Config
from mtls_spark.method.network import fitted
from mtls_spark.method.stories.filing import late_arrivals
from mtls_spark.method.stories.groups import NAMES, WIDTH, add_up, pack_groups, unpack_groups
from mtls_spark.method.stories.kinds import STORY, TOPIC
from mtls_spark.method.stories.languages import add_gists, each_language, is_mixed
from mtls_spark.method.stories.levels import link_level
from mtls_spark.method.stories.linking import PERIOD, Linking
from mtls_spark.method.stories.pairs import Surroundings
from mtls_spark.method.stories.profiles import count_terms, profile_block
from mtls_spark.method.stories.related import relate
from mtls_spark.method.stories.threads import find_threads, thread_pairs
from mtls_spark.method.stories.verdicts import judge
from mtls_spark.method.vectors import TERMS, pack_terms, pack_vectors, unpack_terms
from mtls_spark.text.terms import name_term, term_of

STORM = "storm wind flood coast roof surge shelter gale"
VOTE = "vote ballot poll seat turnout coalition mandate rival"


def term(word):
    return name_term(word) if word[0].isupper() else term_of(word)


def articles(*rows, languages=None, news=0.9):
    """A row is a text and its day. Each article also has some words of its own."""
    counts = [Counter(map(term, text.split())) | {9 * n + k: 1 for k in range(6)} for n, (text, _) in enumerate(rows)]
    terms, days = unpack_terms([pack_terms(own, 150) for own in counts]), np.array([day for _, day in rows])
    return profile_block(terms, days, np.full(len(rows), news), languages or ["en"] * len(rows))


def linked(groups, level=STORY):
    period, rows = groups["first"].astype(np.int64) // PERIOD, np.arange(len(groups))
    state = Linking(groups, period, period + 1, np.zeros(len(groups), bool), rows)
    return state, link_level(state, level, 3)


def test_two_storms_are_two_stories_though_their_words_are_the_same():
    one, other = f"Orla Orla Velby Lode {STORM}", f"Piet Piet Tarn Rook {STORM}"
    assert linked(articles(*[(one, 0)] * 3, *[(other, 60)] * 3, (VOTE, 61)))[0].homes.tolist() == [0, 0, 0, 3, 3, 3, 6]


def test_a_story_takes_in_its_aftermath_as_another_chapter():
    storm = f"Orla Orla Velby Lode {STORM}"
    state, _ = linked(articles(*[(storm, 0)] * 3, *[(f"{storm} inquiry", 45)] * 3))
    assert (state.homes.tolist(), state.chapters.tolist()) == ([0] * 6, [0, 0, 0, 3, 3, 3])


def test_two_settled_stories_never_merge_even_through_a_third():
    groups = add_up(
        articles(*[(f"Orla Velby Lode {STORM}", day) for day in [0] * 6 + [50] * 3]), np.repeat([0, 1, 2], 3)
    )
    state = Linking(groups, np.full(3, 3), np.array([1, 1, 4]), np.array([True, True, False]), np.arange(3))
    link_level(state, STORY, 3)
    assert state.homes.tolist() in ([0, 1, 0], [0, 1, 1])


def test_a_topic_gathers_the_stories_of_one_country_and_no_others():
    war = "Tarnia Tarnia Lunn Velby army front"
    rows = (
        [(f"{war} siege shell bridge", 0)] * 4
        + [(f"{war} truce talks envoy", 90)] * 4
        + [(f"Piet Rook {VOTE}", 91)] * 4
    )
    assert linked(add_up(articles(*rows), np.repeat([0, 1, 2], 4)), TOPIC)[0].homes.tolist() == [0, 0, 2]


def test_affinity_propagation_makes_a_thread_of_each_piece_of_news():
    block = articles(*[(f"Orla Velby {STORM}", 0)] * 4, *[(f"Piet Rook {VOTE}", 1)] * 3, ("soup leek stock", 1))
    one, other, features = thread_pairs(block, np.zeros((2, 0), np.int64), fitted("chapter"))
    found = find_threads(8, (one, other), fitted("thread").chance(features), 0.5, Config().clustering)
    assert np.unique(found.exemplars, return_inverse=True)[1].tolist() == [0, 0, 0, 0, 1, 1, 1, 2]


def test_an_incident_is_a_story_and_reviews_and_notices_are_routine():
    def verdict(groups):
        return (judge(add_up(groups, np.zeros(len(groups), int)), Surroundings(groups), "story")[0] > 0).tolist()

    notices = [(f"Firm{'x' * n} net share profit revenue quarter sales loss", n // 3) for n in range(40)]
    assert verdict(articles(*[(f"Orla Orla Velby Lode {STORM}", 0)] * 4)) == [True, True]
    assert not verdict(articles(*notices, news=0.3))[1]


def test_articles_on_one_person_have_a_subject_and_those_that_share_only_a_country_have_none():
    def odds(*texts):
        groups = articles(*((text, 3 * day) for day, text in enumerate(texts)))
        return judge(add_up(groups, np.zeros(len(groups), int)), Surroundings(groups), "topic")[0, 0]

    matters = "ferry pier", "school exam", "recipe stew", "bear forest", "opera tenor", "bank loan", "rugby coach"
    on_a_person = odds(*(f"Orla Orla Velby mayor council budget {words}" for words in matters))
    assert odds(*(f"Norway Norway {words} {words}s" for words in matters)) < 0 < on_a_person


def test_a_story_led_to_the_later_one_that_dwells_on_it():
    crash, inquiry = "Orla Velby Lode Norbury Tarn crash jet wreck runway", "Orla Orla jet wreck judge hearing witness"
    groups = add_up(
        articles(*[(crash, 10)] * 9, *[(inquiry, 17)] * 3, *[(VOTE, 17)] * 3), np.repeat([0, 1, 2], [9, 3, 3])
    )
    assert [(a, b, relation) for a, b, relation, _ in relate(groups, np.arange(3), np.arange(3))] == [(0, 1, "led_to")]


def test_a_group_keeps_a_fixed_number_of_terms_however_it_grows():
    many = articles(
        *[(" ".join(f"Name{'x' * k}{'y' * n} word{'x' * k}{'y' * n}" for k in range(20)), 0) for n in range(30)]
    )
    (whole,) = add_up(many, np.zeros(30, int))
    assert whole["size"] == 30 and (whole["terms"] < TERMS).sum() == WIDTH > NAMES
    assert (unpack_groups(pack_groups(many)) == many).all()


@pytest.mark.parametrize(
    ("vector", "language", "homes"), [([1.0, 0.2], "es", 0), ([0.0, 1], "es", 3), ([1.0, 0.2], "und", 3)]
)
def test_two_languages_that_share_no_word_are_linked_by_their_sentence_vectors(vector, language, homes):
    languages = ["en"] * 3 + [language] * 3
    other = "tormenta viento inundar costa tejado oleaje refugio vendaval"
    groups = articles(*[(f"Orla Lode Tarn {STORM}", 0)] * 3, *[(f"Orla Piet Rook {other}", 1)] * 3, languages=languages)
    add_gists(groups, languages, [pack_vectors(np.array([own])) for own in [[1.0, 0.2]] * 3 + [vector] * 3])
    assert linked(groups)[0].homes.tolist() == [0] * 3 + [homes] * 3


def test_an_undetermined_language_is_no_second_one():
    assert not is_mixed(["es", "und"]) and is_mixed(["es", "en"])
    rows = each_language(np.array(["es", "und", "en", "es"]))
    assert {code: np.flatnonzero(own).tolist() for code, own in rows.items()} == {"en": [2], "es": [0, 1, 3]}


def test_whole_names_keep_namesakes_apart_and_a_title_counts():
    senator = count_terms("Prize fight", "The prize went to a poet.", {"Cory Booker": 2}, "en")
    assert name_term("Cory Booker") in senator and name_term("Booker") not in senator
    assert senator[term("fight")] > 1 and senator[term("prize")] > senator[term("poet")]


def test_a_late_article_is_filed_under_its_arrival_but_a_backfill_is_not():
    stored = {(1, 0): 50, (1, 100): 50}
    assert list(late_arrivals(stored | {(2, 10): 1, (2, 95): 1, (2, 101): 9})) == [(2, 10, 100)]
    assert not list(late_arrivals(stored | {(2, 10): 40}))
