from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.method.entries.headlines import headline, latest_headline
from mtls_spark.method.entries.names import name_and_label


def articles(*titles, language="en"):
    return [
        {"title": title, "lead_text": None, "source": None, "language": language, "story_similarity": None}
        | {"news_score": 0.9, "published": date(2024, 3, 1) + timedelta(3 * n)}
        for n, title in enumerate(titles)
    ]


STORM = articles(
    "Islands brace as Hurricane Berta nears",
    "Dozens dead after Hurricane Berta floods the coast",
    "Aid reaches towns hit by Hurricane Berta",
)


@pytest.mark.parametrize(
    ("titles", "name"),
    [
        ([article["title"] for article in STORM], "Hurricane Berta"),
        (["Court blocks travel ban", "Airlines confused by travel ban", "Protests over travel ban grow"], "Travel ban"),
        (
            ["Strike shuts Norbury port", "Talks fail to end strike in Norbury", "Strike at Norbury is over"],
            "Norbury strike",
        ),
        (
            ["Singer Ada Lunn dies", "Actor Ada Lunn, star of Blue Hill, has died", "Fans mourn Ada Lunn"],
            "Death of Ada Lunn",
        ),
        (["Walker in Lode Valley dies", "Boy in Lode Valley has died", "Grief fills Lode Valley"], "Lode Valley"),
        (
            ["Talks to end Norbury strike", "Union will end Norbury strike", "Bid to end Norbury strike"],
            "Norbury strike",
        ),
    ],
)
def test_a_story_is_named_as_a_desk_would_file_it(titles, name):
    assert name_and_label(articles(*titles))[0] == name


def test_a_name_that_every_story_has_gives_way():
    story = articles(
        "Now Lunn backs Tarnia summit", "At summit, Lunn meets leader of Tarnia", "Why Lunn left the summit"
    )
    assert name_and_label(story)[0] == "Lunn summit"
    assert name_and_label(story, ["Ada Lunn"])[0] == "Tarnia summit"


def test_one_shared_word_is_completed_from_the_headline():
    story = articles("Six dead in flooding in Tarnia", "Rain returns to Tarnia", "What next for Tarnia?")
    story[0]["news_score"] = 1
    assert name_and_label(story)[0] == "Tarnia flooding"


def test_a_few_more_articles_do_not_rename_a_story():
    story = STORM * 6
    assert name_and_label(story + articles(*["Insurers count cost of the floods"] * 7)) == name_and_label(story)


def test_the_label_is_three_words_with_a_name_in_its_order():
    label = name_and_label(STORM)[1]
    assert len(label.split()) == 3 and "Hurricane Berta" in label


def test_titles_without_a_telling_word_still_give_a_name():
    assert name_and_label(articles("It is so", "1 2 3"))[0] == "It is so"


def test_the_headline_is_news_of_the_whole_story_and_the_latest_is_its_last_news():
    (column,) = articles("Hurricane Berta floods the coast, and towns need aid")
    story = [*STORM, column | {"news_score": 0.05, "published": date(2024, 4, 1)}]
    assert headline(story) in [article["title"] for article in STORM]
    assert latest_headline(story) == STORM[2]["title"]


def test_the_headline_tells_a_deed_before_a_remark():
    story = articles(
        "Mayor says Norbury dam broke in storm", "Storm broke Norbury dam", "Why Norbury dam broke in storm"
    )
    assert headline(story) == "Storm broke Norbury dam"


def test_without_titles_the_headline_is_the_start_of_a_lead():
    (article,) = articles(None)
    text = headline([article | {"lead_text": "The Norbury dam broke and flooded the valley " * 5}])
    assert text.startswith("The Norbury dam broke") and text.endswith("…") and len(text) <= 120


_WORDS = st.sampled_from(
    ["Bank", "of", "Of", "Norbury", "strike", "strikes", "U.S.", "New", "'s", ":", "7", "政府预算", "ß"]
)
_TITLES = st.text(max_size=20) | st.lists(_WORDS, max_size=7).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(_TITLES, min_size=1, max_size=3), st.sampled_from(["en", "und", "es", "zh"]))
def test_any_titles_give_a_short_name_and_a_headline(titles, language):
    story = articles(*titles * 2, language=language)
    name, label = name_and_label(story)
    assert len(name.split()) <= 9 and len(label.split()) <= 3
    assert max(len(headline(story)), len(latest_headline(story))) <= 120
