from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.method.entries.headlines import headline, latest_headline
from mtls_spark.method.entries.names import name_timeline
from mtls_spark.pipeline.steps.timelines.ranking import distinct_names
from mtls_spark.text.names import find_names


def articles(*titles, language="en"):
    return [
        {"title": title, "lead_text": "", "source": None, "language": language, "news_score": 0.9}
        | {"entities": [{"entity": name, "mentions": n} for name, n in find_names(title or "").items()]}
        | {"published": date(2024, 3, 1) + timedelta(3 * n)}
        for n, title in enumerate(titles)
    ]


def name_of(story, is_topic=False):
    return name_timeline(story, is_topic)[0][0]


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
            ["Talks to end Norbury strike", "Union will end Norbury strike", "Bid to end Norbury strike"],
            "Norbury strike",
        ),
        (["Singer Ada Lunn dies", "Actor Ada Lunn, star of Blue Hill, has died", "Fans mourn Ada Lunn"], "Ada Lunn"),
    ],
)
def test_a_story_is_named_as_a_desk_would_file_it(titles, name):
    assert name_of(articles(*titles)) == name


def test_no_choice_of_name_ends_on_a_noun_that_always_goes_on():
    titles = [f"{start} the Norbury train derailment" for start in ("Fumes from", "Anger at", "Inquiry on", "Cost of")]
    names = name_timeline(articles(*titles), False)[0]
    assert names[0] == "Norbury train derailment" and not any(name.split(",")[0].endswith("train") for name in names)


def test_a_number_that_belongs_to_a_name_stays_with_it():
    titles = "Queues at Terminal 5", "A fire shuts Terminal 5", "What now for Terminal 5", "Work ends on Terminal 5"
    assert name_of(articles(*titles)) == "Terminal 5"


def test_a_bare_name_gets_the_month_unless_it_is_a_topics():
    story = articles("What next for Tarnia?", "This is Tarnia", "Back to Tarnia")
    assert (name_of(story), name_of(story, is_topic=True)) == ("Tarnia, March 2024", "Tarnia")
    for step, years in ((60, "2024"), (300, "2024–2025")):
        spread = [one | {"published": date(2024, 3, 1) + timedelta(step * n)} for n, one in enumerate(story)]
        assert name_of(spread) == f"Tarnia, {years}"


@pytest.mark.parametrize(
    ("titles", "accusing"),
    [
        (
            ["Fury at Lunn fraud", "How the Lunn fraud worked", "Cost of the Lunn fraud", "Trial of Lunn opens"],
            "Lunn fraud",
        ),
        (
            ["Anger at Courier espionage row", "The Courier espionage row", "More on Courier espionage"],
            "Courier espionage",
        ),
    ],
)
def test_no_name_sets_a_person_or_a_body_beside_a_crime(titles, accusing):
    assert not any(accusing in name for name in name_timeline(articles(*titles), False)[0])


def test_a_crime_may_stand_beside_a_place_or_in_a_case():
    assert (
        name_of(articles("Grief after Norbury attack", "Vigil in Norbury", "More on the Norbury attack"))
        == "Norbury attack"
    )
    assert (
        name_of(articles("Jury out in Lunn fraud trial", "The Lunn fraud trial", "End of Lunn fraud trial"))
        == "Lunn fraud trial"
    )


def test_a_few_more_articles_do_not_rename_a_story():
    story = STORM * 6
    assert name_timeline(story + articles(*["Insurers count cost of the floods"] * 7), False) == name_timeline(
        story, False
    )


def test_two_timelines_never_share_a_name_and_an_editors_name_stands():
    rows = [{"timeline_id": name, "kind": "story", "names": ["Tarnia", "Tarnia, 2024"]} for name in "abcd"]
    rows[0]["name"] = "TARNIA"
    assert list(distinct_names(rows).values()) == ["TARNIA", "Tarnia, 2024", "Tarnia (2)", "Tarnia (3)"]
    spellings = [{"timeline_id": name, "kind": "story", "names": [name]} for name in ("Tarnia's war", "Tarnia’s war")]
    assert list(distinct_names(spellings).values()) == ["Tarnia's war", "Tarnia’s war (2)"]


def test_the_label_is_three_words_with_a_name_in_its_order():
    label = name_timeline(STORM, False)[1]
    assert len(label.split()) == 3 and "Hurricane Berta" in label


def test_titles_without_a_telling_word_still_give_a_name():
    assert name_of(articles("It is so", "1 2 3")) == "It is so"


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
    (name, *_), label = name_timeline(story, False)
    assert len(name.split()) <= 9 and len(label.split()) <= 3
    assert max(len(headline(story)), len(latest_headline(story))) <= 120
