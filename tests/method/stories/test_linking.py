"""Each rule of stage two, on a few term vectors. A capitalized word is a name."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from mtls_spark.method.stories.filing import late_arrivals
from mtls_spark.method.stories.groups import Extent, Groups, no_gists
from mtls_spark.method.stories.linking import absorb_side_topics, link_chapters, link_threads, outlines
from mtls_spark.method.stories.parameters import PARAMETERS as P
from mtls_spark.method.stories.particularity import particularity
from mtls_spark.method.stories.related import relate
from mtls_spark.method.stories.threads import attach_articles
from mtls_spark.method.stories.weights import breadth, count_terms, weigh_against_past
from mtls_spark.method.vectors import TERMS, sum_rows, unit_rows
from mtls_spark.text.terms import name_term, term_of


def term(word):
    return name_term(word) if word[0].isupper() else term_of(word)


def matrix(*texts):
    pairs = [(row, term(word)) for row, text in enumerate(texts) for word in text.split()]
    return sparse.csr_matrix((np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), (len(texts), TERMS))


def groups(*rows):
    """Each row is a text, a day and, optionally, a size, a last day and a prominence."""
    full = [(*row, *(1, row[1], 0)[len(row) - 2 :]) for row in rows]
    texts, first, size, last, prominence = (np.array(column) for column in zip(*full, strict=True))
    profiles = unit_rows(matrix(*texts)).multiply(size[:, None]).tocsr()
    extent = Extent(*np.array([size, size * (first + last) / 2, first, last, prominence], float))
    return Groups(np.arange(len(rows)).astype(str), profiles, extent, no_gists(len(rows)))


def settled(n, *chosen):
    return np.isin(np.arange(n), chosen)


def chapters(*rows, fixed=(), p=P):
    return link_threads(groups(*rows), ~settled(len(rows), *fixed), settled(len(rows), *fixed), p).tolist()


def stories(*rows, fixed=(), focus=0.0):
    return link_chapters(outlines(groups(*rows), P), settled(len(rows), *fixed), focus, P).tolist()


STORM = "storm wind flood coast roof"


def test_a_chapter_is_alike_in_wording_and_near_in_time():
    assert chapters((STORM, 0), (STORM, 3), (STORM, 60), ("vote ballot poll", 1)) == [0, 0, 1, 2]


def test_a_large_vague_group_has_no_pull():
    subjects = [f"subject{letter}x" for letter in "abcdefghijklmnopqrst"]
    vague = groups(*((word, 0) for word in subjects)).joined(np.zeros(20, int))
    both = vague + groups(("subjectax subjectbx", 0))
    assert unit_rows(both.profiles)[0].multiply(both.profiles[1]).sum() > P.chapter_bar
    assert link_threads(both, settled(2, 1), settled(2, 0), P).tolist() == [0, 1]


def test_settled_groups_never_merge_even_through_a_third():
    assert chapters((STORM, 0), (STORM, 1), (STORM, 2), fixed=(0, 1)) == [0, 1, 1]
    assert stories(*[(f"Orla {STORM}", 0)] * 3, fixed=(0, 1))[:2] == [0, 1]


def test_a_web_too_large_for_one_matrix_is_merged_in_parts():
    assert chapters(*[(STORM, 0)] * 6, p=replace(P, most_compared=3)) == [0, 0, 0, 1, 1, 1]


def test_two_hurricanes_are_two_stories_and_a_war_over_years_is_one():
    assert stories((f"Orla Velby {STORM}", 0), (f"Piet Tarn {STORM}", 5)) == [0, 1]
    war = "Tarnia Velby Lunn army front shell"
    assert stories((war, 0), (f"{war} truce", 400), (f"{war} siege", 900)) == [0, 0, 0]


def test_a_silence_asks_for_more_likeness():
    first, second = "Tarnia Lunn Velby army front shell", "Tarnia Orla Piet army truce siege"
    assert stories((first, 0), (second, 1)) == [0, 0]
    assert stories((first, 0), (second, 200)) == [0, 1]


def test_a_side_topic_joins_the_story_whose_names_it_holds():
    host = ("Tarnia Lunn Velby Orla quake rubble rescue", 0, 50, 20, 30)
    concert, neighbour = ("Tarnia Piet Rook concert rescue", 5), ("Orla Norbury Lode quake rubble rescue", 5)
    found = groups(host, concert, neighbour, ("Tarnia Piet Rook concert rescue", 900))
    found.profiles[0, term("Orla")] /= 2  # no leading name of the host
    assert absorb_side_topics(found, settled(4, 0), 2.0, P).tolist() == [0, 0, 1, 2]


def test_an_article_joins_its_nearest_thread_or_stays_alone():
    events = unit_rows(matrix(STORM, "storm wind surge", "vote ballot poll"))
    articles = unit_rows(matrix("vote poll", "storm flood", "recipe soup", "storm roof"))
    vote, storm, soup, roof = attach_articles(articles, events, np.array([0, 0, 2]), P.thread_bar)
    assert storm == roof and len({vote, storm, soup}) == 3


def test_breadth_counts_subjects():
    assert breadth(matrix(*[STORM] * 6), 10) == pytest.approx(1)
    assert breadth(matrix(*[STORM, "vote ballot", "recipe soup"] * 4), 10) == pytest.approx(3)
    assert (P.focus(1), P.focus(100)) == (1, 0)


def test_a_name_that_flares_up_outweighs_one_that_is_always_there():
    block = matrix(*["Lunn Orla"] * 10, *[f"other{letter}x" for letter in "abcdefghij"])
    past = sum_rows(matrix(*["Lunn"] * 100), np.zeros(100, int))

    def ratio(focus, p=P):
        first = weigh_against_past(block, past, 200, focus, p)[0]
        return first[0, term("Orla")] / first[0, term("Lunn")]

    assert ratio(0) > ratio(0, replace(P, flare=0)) > 1 == pytest.approx(ratio(1))


def test_a_focused_crawl_keeps_the_weight_of_its_own_subject():
    block = matrix(*[f"Tarnia other{letter}x" for letter in "abcdefghijklmnopqrst"] * 5)
    own = [weigh_against_past(block, sparse.csr_matrix((1, TERMS)), 0, focus, P)[0, term("Tarnia")] for focus in (0, 1)]
    assert own[1] > 3 * own[0]


def test_whole_names_keep_namesakes_apart_and_a_title_counts():
    senator = count_terms("Prize fight", "The prize went to a poet.", {"Cory Booker": 2}, "en")
    assert name_term("Cory Booker") in senator and name_term("Booker") not in senator
    assert senator[term("fight")] > 1 and senator[term("prize")] > senator[term("poet")]


def test_particularity_is_high_for_own_names_and_low_for_common_or_none():
    trial, beat, recipes = ["Lunn Velby Orla"] * 4, ["Tarnia Piet", "Tarnia Rook"], ["soup", "soup Lode"]
    labels = np.array([0, 0, 0, 0, 1, 1, 2, 2, *range(3, 11)])
    found = particularity(matrix(*trial, *beat, *recipes, *["Tarnia"] * 8), labels, 3)
    assert found[[0, 4, 6]] == pytest.approx([3 / 4, 1 / 10 / 3, 0])


def test_a_story_led_to_the_later_one_that_dwells_on_it():
    crash = ("Orla Velby Lode crash jet inquiry", 0, 9, 30)
    inquiry = ("Orla Velby Lode " + "Lunn Piet Rook " * 2 + "inquiry jet judge", 20, 5, 50)
    twin = ("Orla Velby Tarn crash jet", 1, 4, 9)
    links = {link[:3] for link in relate(groups(crash, inquiry, twin, ("Norbury soup", 3)), P)}
    assert {(0, 1, "led_to"), (0, 2, "related"), (2, 0, "related")} <= links
    assert (1, 0, "related") not in links and not any(3 in link for link in links)


def test_a_late_article_is_filed_under_its_arrival_but_a_backfill_is_not():
    stored = {(1, 0): 50, (1, 100): 50}
    assert list(late_arrivals(stored | {(2, 10): 1, (2, 95): 1, (2, 101): 9}, P)) == [(2, 10, 100)]
    assert not list(late_arrivals(stored | {(2, 10): 40}, P))
