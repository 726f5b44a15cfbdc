"""The terms of a text, in English and in other languages."""

import pytest

from mtls_spark.text.terms import name_term, sentence_terms, word_terms


@pytest.mark.parametrize(
    ("language", "wordy", "bare"),
    [
        ("en", "The bridges that were flooded on Monday", "bridge flooding"),
        ("es", "Los puentes que fueron inundados el lunes", "puente inundado"),
        ("de", "Die Brücken wurden am Montag im März gesperrt", "Brücke gesperrt"),
        ("fr", "Les ponts de l'île ont été fermés lundi", "pont île fermé"),
        ("ru", "Мосты были только в деревнях", "мост деревня"),
    ],
)
def test_stop_words_and_endings_do_not_count(language, wordy, bare):
    assert sentence_terms(wordy, language) == sentence_terms(bare, language)
    assert set(word_terms(wordy, language)) == set(sentence_terms(bare, language))
    assert len(sentence_terms(bare, language)) == len(bare.split())


def test_a_language_that_no_library_knows_keeps_its_long_words():
    assert len(word_terms("mo tava karamundo karamundi", "xx")) == 2


@pytest.mark.parametrize(
    ("language", "name", "english"),
    [
        ("es", "Egipto", "Egypt"),
        ("es", "El Cairo", "Cairo"),
        ("es", "Damasco", "Damascus"),
        ("de", "Ägypten", "Egypt"),
        ("ru", "Сирия", "Syria"),
        ("es", "Vladímir Lunn", "Vladimir Lunn"),
        ("es", "Omar el Rafi", "Omar Rafi"),
    ],
)
def test_a_name_has_the_term_of_the_english_one(language, name, english):
    assert name_term(name, language) == name_term(english)


@pytest.mark.parametrize(
    ("people", "country"), [("Syrians", "Syria"), ("Nigerian", "Nigeria"), ("Dutch", "Netherlands")]
)
def test_a_people_has_the_term_of_its_country(people, country):
    assert sentence_terms(people) == sentence_terms(country)


@pytest.mark.parametrize(("word", "country"), [("Francis", "France"), ("Portuguese", "Brazil"), ("Nigerian", "Niger")])
def test_a_word_that_only_looks_like_a_people_has_its_own_term(word, country):
    assert sentence_terms(word) != sentence_terms(country)


def test_a_place_is_one_word_in_every_language():
    assert sentence_terms("Egipto", "es") == sentence_terms("Ägypten", "de") == sentence_terms("Egypt")
    assert name_term("Níger", "es") != name_term("Nigeria", "es")
