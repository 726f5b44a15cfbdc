import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.datasets import crawl_files, read_articles
from mtls_spark.text.language import detect_language

TEXTS = {
    "en": "The dam failed on Monday, and the mayor said that more than a thousand people had to leave their homes.",
    "de": "Der Damm brach am Montag, und nach Angaben der Stadt mussten über tausend Menschen ihre Häuser verlassen.",
    "fr": "Le barrage a cédé lundi et, selon le maire, plus de mille personnes ont dû quitter leur maison.",
    "es": "La presa se rompió el lunes y, según el alcalde, más de mil personas tuvieron que dejar sus casas.",
    "he": "הסכר קרס ביום שני ויותר מאלף תושבים עזבו את בתיהם",
    "zh": "大坝星期一垮塌，一千多人被迫离开家园。",
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("repeats", [1, 40])
def test_languages(language, repeats):
    assert detect_language(" ".join([TEXTS[language]] * repeats)) == language


def test_a_quotation_does_not_decide():
    assert detect_language(" ".join([TEXTS["en"]] * 15 + [TEXTS["fr"]] * 14 + [TEXTS["en"]] * 15)) == "en"
    assert (
        detect_language(TEXTS["de"] * 3 + ' "This is the end and we know that", sagte er. ' + TEXTS["de"] * 3) == "de"
    )


@pytest.mark.parametrize("text", ["", "3-1", "Real Madrid beat Deportivo La Coruña", "Kim Jong Un visits Hanoi"])
def test_too_little_text_is_not_called_foreign(text):
    assert detect_language(text) in ("en", "und")


def test_no_real_english_headline_is_called_foreign(shared):
    assert {detect_language(article["title"]) for article in read_articles(crawl_files(shared)[:6])} <= {"en", "und"}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters()))
def test_any_text_gets_a_code(text):
    assert 2 <= len(detect_language(text)) <= 3
