"""The names in English articles."""

import pytest

from mtls_spark.text import names
from mtls_spark.text.names import find_names
from mtls_spark.text.terms import name_term


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rates rose, the Bank of England told Ada Lunn.", {"Bank of England", "Ada Lunn"}),
        ("Talks between the UK and the EU failed.", {"UK", "EU"}),
        ("Aid from the U.S. arrived.", {"US"}),
        ("Troops of al-Nabir met Ada Lunn.", {"al-Nabir", "Ada Lunn"}),
        ("A letter from Xi arrived.", {"Xi"}),
        ("Doctors asked who had told the WHO.", {"WHO"}),
        ("Prices rose in May and fell on Monday.", set()),
        ("The ferry sank near New York Tuesday.", {"New York"}),
        ("Shares in Norbury Steel Inc fell.", {"Norbury Steel"}),
        ("Engineers left. Most engineers stayed.", set()),
        ("READ OUR OTHER STORIES", set()),
        ("Judges heard Han Ji-woo and the Elm-based union.", {"Han Ji-woo", "Elm"}),
        ("They met Piet van den Oak and Rui dos Olmos.", {"Piet van den Oak", "Rui dos Olmos"}),
        ("She left the Institute for River Studies for Elmford.", {"Institute for River Studies", "Elmford"}),
        (
            "The Roads and Bridges Authority sued Elmford and Oak Steel.",
            {"Roads and Bridges Authority", "Elmford", "Oak Steel"},
        ),
        ("They asked the secretary for Dams and Rivers Ada Lunn.", {"Ada Lunn"}),
        ("They asked Will Oakes. Will Ada Lunn answer?", {"Will Oakes", "Ada Lunn"}),
        ("They met Ődön Ťapák at Mt. Elm.", {"Ődön Ťapák", "Mt Elm"}),
        ("They met in Oak St. Police came later.", {"Oak St"}),
        ("They sued General Electric.", {"General Electric"}),
    ],
)
def test_a_name_is_whole_and_nothing_more(text, expected):
    assert set(find_names(text)) == expected


def test_may_is_a_surname_only_where_the_article_says_so():
    assert find_names("Ministers met Theresa May on Friday.\nThey urged May to stay.") == {"Theresa May": 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Police held Ada Lunn.\nLunn denied it, and police freed Lunn.", {"Ada Lunn": 3}),
        ("Police held Lunn.\nThey freed Ada Lunn.", {"Ada Lunn": 2}),
        ("Crowds met Xi Jinping.\nThey cheered Xi.", {"Xi Jinping": 2}),
        ("Troops backed Omar al-Rafi.\nRebels blamed Rafi.", {"Omar al-Rafi": 2}),
        ("Rain hit England, said the Bank of England.", {"England": 1, "Bank of England": 1}),
        ("They saw Manchester United lose in Manchester.", {"Manchester United": 1, "Manchester": 1}),
        ("Aid reached Syria, and Syrian doctors thanked Syrians.", {"Syria": 3}),
    ],
)
def test_a_short_form_counts_under_its_whole_name(text, expected):
    assert find_names(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was written by Justice Kennedy.", {"Kennedy"}),
        ("They asked Secretary of State Ada Lunn.", {"Ada Lunn"}),
        ("They asked Prime Minister Bo Chan.", {"Bo Chan"}),
        ("They asked the Prime Minister.", set()),
        ("They sued the Justice Department.", {"Justice Department"}),
    ],
)
def test_an_office_is_no_part_of_its_holder(text, expected):
    assert set(find_names(text)) == expected


def test_a_title_adds_only_to_names_that_the_text_has():
    assert find_names("Police held Ada Lunn.", "Lunn Held After Long Chase") == {"Ada Lunn": 2}


@pytest.mark.parametrize(("one", "other"), [("Niger", "Nigeria"), ("Iran", "Iraq"), ("US", "UK"), ("Ada Lunn", "Lunn")])
def test_different_names_have_different_terms(one, other):
    assert name_term(one) != name_term(other)


def test_a_place_and_its_people_have_one_term():
    assert name_term("Syria") == name_term("Syrian") == name_term("Syrians")


@pytest.mark.parametrize("language", ["en", "es", "de"])
@pytest.mark.parametrize("unit", ["A", "A.", "Ab ", "Ab of ", "Ab de ", "Ab-", "A'", "al-", "Ab Cd, ", "\n", "\ud800"])
def test_the_work_on_hostile_text_is_bounded(unit, language):
    opening = (unit * names._READ)[: names._READ]
    assert find_names(unit * 1_000_000 + " by Ada Lunn.", "", language) == find_names(opening, "", language)


def test_a_body_keeps_its_whole_name_and_a_sentence_lends_it_no_word():
    text = "Fans of Velby Rovers wrote to the Department of Justice from Port-au-Lode."
    assert set(find_names(text)) == {"Velby Rovers", "Department of Justice", "Port-au-Lode"}


def test_a_date_makes_no_name_of_the_word_before_it():
    assert set(find_names("Pay April 15\nRecord May 31\nIt was set by Ada May.")) == {"Ada May"}
