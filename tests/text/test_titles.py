import pytest

from mtls_spark.text.titles import bare_title


@pytest.mark.parametrize(
    ("title", "source"),
    [
        ("Norbury bridge closes for repairs | Lode Valley", None),
        ("Norbury bridge closes for repairs - Lode Courier", None),
        ("Norbury bridge closes for repairs – lodenews.example.com", None),
        ("Norbury bridge closes for repairs | Transport | The Courier", None),
        ("Norbury bridge closes for repairs - courier", "The Courier"),
    ],
)
def test_the_site_is_dropped(title, source):
    assert bare_title(title, source) == "Norbury bridge closes for repairs"


@pytest.mark.parametrize(
    "title",
    [
        "Norbury bridge review - transport chief quits",
        "Norbury Bridge Review - Transport Chief Quits",
        "Norbury bridge closes – and the ferry is still not running",
    ],
)
def test_words_that_go_on_telling_stay(title):
    assert bare_title(title, "The Courier") == title


def test_one_endless_word_after_a_dash_is_no_trouble():
    assert bare_title("Norbury bridge closes - " + "x" * 100_000).startswith("Norbury bridge closes - x")
