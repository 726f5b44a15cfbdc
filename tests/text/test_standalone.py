import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.text.standalone import flaws, trim

LEAD = "The senate passed the budget on Monday."


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "WASHINGTON (Reuters) - ",
        "(CNN) ",
        "Washington (CNN)",
        "CAIRO — ",
        "Cairo — ",
        "SÃO PAULO, Brazil (AP) — ",
        "KELDERBY (Fictional Wire) - ",
        "ROME, Feb 21 (Reuters) - ",
        "OSLO | Mon Mar 21, 2011 11:00 pm GMT OSLO (Reuters) - ",
        "Friday 29 April 2005 12.53 BST ",
        "7 May 2012 Last updated at 20:10 GMT ",
        "10.42am: ",
        "14:05 GMT ",
        "• UPDATE: ",
        "By Ann Lee - ",
        "By Ann Lee, political correspondent ",
        "By the Norbury Wire Staff ",
        "-- ",
        "Budget clears last hurdle ",
        "Photograph: Ann Lee/Reuters ",
        "Senators leave the chamber (AP Photo/Ann Lee) ",
        "The chamber at night Ann Lee/Getty Images ",
    ],
)
def test_trim_drops_what_the_page_put_in_front(prefix):
    assert trim(prefix + LEAD) == (len(prefix), len(prefix + LEAD))


def test_trim_drops_the_opening_mark_of_the_next_sentence():
    assert trim(LEAD + ' "') == (0, len(LEAD))


GOOD = [
    LEAD,
    "NATO - the Western alliance - met in Brussels on Monday.",
    "Brazil — South America's largest economy — fell into recession.",
    "The World Health Organization (WHO) - a UN agency - declared a pandemic.",
    "The envoy told The Times that the court in The Hague would hear the case before the end of the summer recess.",
    "Doctors found the influenza A virus in three pupils.",
    "The minister called the plan “a gift to our rivals” and resigned.",
    "This morning rebels seized the airport.",
    "By Monday night the fire had reached the coast.",
    "France marked the end of World War I on Sunday.",
    "The US lifted its sanctions on May 3, 2011.",
    "On Monday, Smith said he would resign.",
    "Police said a photo of the suspect had been released.",
    "eBay bought the start-up for $2 billion.",
    "The attack on the embassy killed 12 people.",
    "Read was named captain of the team on Monday.",
    "Storm Berta hit The Gambia on Sunday with winds of 120 miles an hour and waves that killed at least 12 people.",
    "Norbury left the river treaty on June 9, 2022.",
    "The bridge fell on April 2, 2023.",
    "Rep. Bo Chan (R) opposed the budget on Monday.",
    "Ministers agreed to hold talks with the union on May 3, 2011.",
]
FOREIGN = {
    "de": "So viele Menschen kamen noch nie zu der Messe, auf deren Plakat „Wir bleiben“ stand.",
    "it": "I ministri hanno approvato la legge di bilancio.",
    "pl": "We wtorek rząd przyjął nowy budżet.",
    "es": "He aquí la ley que el gobierno aprobó el lunes.",
    "ru": "Президент подписал закон в понедельник.",
    "zh": "政府周一通过了预算。",
    "hi": "सरकार ने सोमवार को बजट पारित किया।",
    "th": "รัฐบาลผ่านงบประมาณเมื่อวันจันทร์",
}


@pytest.mark.parametrize("language", FOREIGN)
def test_english_words_reject_no_other_language_and_punctuation_still_does(language):
    assert flaws(FOREIGN[language], language) == frozenset()
    assert "list" in flaws(f"Inicio | {FOREIGN[language]}", language)


def test_another_language_is_rejected_by_its_own_words():
    assert "boilerplate" in flaws("Antes de seguir debe leer nuestra política de privacidad.", "es")


@pytest.mark.parametrize("title", ["Senate Backs The Budget", "Budget vote: what next?"])
@pytest.mark.parametrize("gap", ["", " ", " - "])
def test_trim_drops_the_title_that_was_joined_to_the_text(title, gap):
    text = f"{title}{gap}Senators passed the budget on Monday night."
    assert text[slice(*trim(text, title))] == "Senators passed the budget on Monday night."


def test_a_lead_that_begins_with_the_words_of_its_title_stays_whole():
    lead = "Senate passes budget Monday after a long night of debate on taxes."
    assert trim(lead, "Senate passes") == trim(lead, "Senate passes budget") == (0, len(lead))


@pytest.mark.parametrize("sentence", GOOD)
def test_an_ordinary_sentence_is_left_alone(sentence):
    assert trim(sentence) == (0, len(sentence))
    assert flaws(sentence) == frozenset()


@pytest.mark.parametrize(
    ("flaw", "sentence"),
    [
        ("dangling", "He said the budget would pass."),
        ("dangling", "But the senate rejected the budget."),
        ("dangling", "That angered the opposition in parliament."),
        ("quotation", "“Nobody will stop this budget,” Smith said."),
        ("unbalanced", "Smith said: “Nobody will stop this budget."),
        ("personal", "Last night I watched the senate vote."),
        ("personal", "The budget will raise your taxes."),
        ("question", "Will the senate pass the budget?"),
        ("caption", "Senator Ann Lee (R) leaves the chamber."),
        ("caption", "Senator Ann Lee speaks to reporters in Washington on May 3, 2019."),
        ("caption", "Farmers block a road to protest at the budget, Friday, May 3, 2019, in Norbury."),
        ("caption", "FILE PHOTO: Senator Ann Lee in the chamber."),
        ("byline", "Ann Lee contributed to this report."),
        ("byline", "Reporting by Ann Lee; editing by Bo Chan."),
        ("boilerplate", "Click here for the full results."),
        ("boilerplate", "The site uses cookies to measure traffic."),
        ("boilerplate", "Sign up for the morning briefing."),
        ("boilerplate", "Add the Norbury Herald on Google."),
        ("fragment", "Senate passes budget after long night"),
        ("fragment", "and the senate passed the budget."),
        ("headline", "Senate Passes Budget After Long Night Of Debate."),
        ("list", "Home | World | Business | Sport and the weather."),
        ("stamp", "10.42am the senate has started to vote."),
        ("markup", "The text is at https://example.com/budget for now."),
    ],
)
def test_a_flaw_is_named(flaw, sentence):
    assert flaw in flaws(sentence)


_PIECES = ["CAIRO", "(AP)", " - ", "—", "The", "he", "10.42am", "By", "May 3", "\ud800", *" .,:\"“”'()•\n"]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.text() | st.lists(st.sampled_from(_PIECES)).map("".join))
def test_any_text_gives_a_span_and_a_verdict(sentence):
    start, end = trim(sentence)
    assert 0 <= start <= end <= len(sentence)
    assert start < end or not sentence.strip()
    assert flaws(sentence) or any(map(str.isalpha, sentence))


@pytest.mark.parametrize(
    "plea", ["Add the Norbury Herald on Google", "Prefer the Herald as a preferred source on Google"]
)
def test_a_site_s_plea_is_cut_from_the_front(plea):
    sentence = f"{plea} The senate passed the budget."
    assert sentence[slice(*trim(sentence))] == "The senate passed the budget."
