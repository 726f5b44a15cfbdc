"""Linking groups across languages, on invented term counts and sentence vectors."""

import numpy as np
import pytest

from mtls_spark.method.stories.groups import Extent, Groups, no_gists
from mtls_spark.method.stories.languages import each_language, is_mixed, make_gists
from mtls_spark.method.stories.linking import link_chapters
from mtls_spark.method.stories.parameters import PARAMETERS
from mtls_spark.method.vectors import pack_counts, pack_vectors, unpack_terms
from mtls_spark.text.terms import name_term

DAM, STRIKE = (pack_vectors(np.array([vector])) for vector in ([1.0, 0.2, 0], [0, 0.2, 1.0]))


def linked(*chapters, with_gists=True):
    """Each chapter is a language, a name and its sentences' vectors. No two share a word."""
    languages, names, vectors = zip(*chapters, strict=True)
    n = len(chapters)
    terms = unpack_terms([pack_counts({word: 1, name_term(name): 1}, 2) for word, name in enumerate(names)])
    gists = make_gists(languages, vectors) if with_gists else no_gists(n)
    groups = Groups(np.arange(n).astype(str), terms, Extent(np.ones(n), *np.zeros((4, n))), gists)
    return link_chapters(groups, np.zeros(n, bool), 0.0, PARAMETERS).tolist()


def test_one_story_in_two_languages_is_linked_by_its_sentence_vectors():
    chapters = ("en", "Norbury", DAM), ("es", "Norbury", DAM), ("de", "Norbury", DAM)
    assert linked(*chapters) == [0, 0, 0]
    assert linked(*chapters, with_gists=False) == [0, 1, 2]


@pytest.mark.parametrize("other", [("es", "Norbury", STRIKE), ("es", "Harwick", DAM), ("und", "Norbury", DAM)])
def test_it_takes_a_shared_name_a_shared_meaning_and_a_known_language(other):
    assert linked(("en", "Norbury", DAM), other) == [0, 1]


def test_groups_of_one_language_are_compared_by_their_words_in_a_mixed_crawl_too():
    assert linked(("en", "Norbury", DAM), ("en", "Norbury", DAM), ("es", "Harwick", STRIKE)) == [0, 1, 2]


def test_a_gist_does_not_depend_on_the_order_of_sentences():
    sentences = pack_vectors(np.random.default_rng(0).normal(size=(9, 16)))
    assert (make_gists(["zh-Hant"], [sentences]) != make_gists(["zh"], [sentences[::-1]])).nnz == 0


def test_an_undetermined_language_is_no_second_one():
    assert not is_mixed(["es", "und"]) and is_mixed(["es", "en"])
    assert [rows.tolist() for rows in each_language(np.array(["es", "und", "en", "es"]))] == [[2], [0, 1, 3]]
