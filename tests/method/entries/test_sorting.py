import pytest

from mtls_spark.method.entries.sorting import find_category, find_countries
from mtls_spark.text.names import find_names


def articles(*leads, language="en"):
    return [
        {"title": None, "lead_text": lead, "language": language}
        | {"entities": [{"entity": name, "mentions": n} for name, n in find_names(lead, "", language).items()]}
        for lead in leads
    ]


@pytest.mark.parametrize(
    ("lead", "category"),
    [
        ("The striker scored twice as his side won the cup final.", "sport"),
        ("A jury found him guilty of murder, and the judge jailed him for life.", "crime, law and justice"),
        ("Shares fell after the bank reported lower quarterly profits.", "economy, business and finance"),
        (
            "Rescuers searched the rubble after the earthquake killed dozens.",
            "disaster, accident and emergency incident",
        ),
    ],
)
def test_common_words_tell_the_category(lead, category):
    assert find_category(articles(lead)) == category


def test_another_language_has_countries_but_no_category():
    story = articles("El presidente de Egipto habló ayer en El Cairo.", language="es")
    assert (find_category(story), find_countries(story)) == (None, ["EG"])


@pytest.mark.parametrize(
    ("leads", "countries"),
    [
        (
            ["A storm hit Ohio.", "Towns in Ohio are dark.", "It missed Canada.", "The US sent help.", "In Ohio."],
            ["US"],
        ),
        (["Talks in Paris failed.", "A French envoy met Iranian officials."], ["FR", "IR"]),
        (["Polls closed in Georgia.", "Voters in Georgia and Florida waited."], ["US"]),
        (["Crowds in Georgia marched.", "Police in Tbilisi, in Georgia, charged."], ["GE"]),
        (["Shares of Meta rose in the West."], []),
    ],
)
def test_regions_cities_and_peoples_count_for_their_country(leads, countries):
    assert find_countries(articles(*leads)) == countries
