from datetime import date

import pytest

from mtls_spark.config.entries import SentencesConfig
from mtls_spark.method import paper
from mtls_spark.method.entries.reading import Article, pick_sentences
from mtls_spark.method.entries.scorer import choose_sentences, score_article
from mtls_spark.text.sentences import split_sentences

FRIDAY = date(2024, 3, 8)
TITLE = "Norbury mayor resigns over bridge contract"
LEAD = "The mayor of Norbury, Ann Lee, resigned on Friday over a bridge contract awarded to her brother."


def read(text, title=TITLE, language="en", **settings):
    article = Article(title, FRIDAY, text, split_sentences(text, language), language)
    return article, pick_sentences(article, SentencesConfig(**settings))


def texts(text, **options):
    article, picked = read(text, **options)
    return [article.text[sentence.start : sentence.end] for sentence in picked]


def last_score(text, **options):
    return score_article(*read(text, **options))[1][-1]


@pytest.mark.parametrize(
    ("sentence", "day"),
    [
        ("After a vote on Monday, the mayor resigned on Thursday.", 7),
        ("Angered by Monday's vote, the mayor resigned on Thursday.", 7),
        ("The mayor, who was charged on Monday, resigned on Thursday.", 7),
        ("The mayor resigned on Thursday after a vote on Monday.", 7),
        ("A vote will be held on 20 March, the council said on Thursday.", 7),
    ],
)
def test_a_sentence_with_two_days_takes_that_of_its_own_event(sentence, day):
    assert read(sentence)[1][0].date == date(2024, 3, day)


def test_the_paper_takes_the_first_day():
    article, picked = read("After a vote on Monday, the mayor resigned on Thursday.")
    ((sentence, _),) = paper.choose_sentences(article, None, picked)[1]
    assert sentence.date.day == 4


def test_a_lead_is_not_filed_under_a_day_that_it_names_in_passing():
    (lead,) = read("A man who broke into the town hall on Monday has been charged.")[1]
    assert (lead.date, lead.date_stated) == (FRIDAY, False)


@pytest.mark.parametrize(
    "furniture",
    [
        f"{TITLE}\n",
        f"{TITLE} ",
        "Ann Lee leaves the town hall on Friday. Photograph: Bo Chan/Reuters\n",
        "The mayor was seen at the town hall on Friday. (AP Photo/Bo Chan) ",
    ],
)
def test_a_title_or_a_caption_is_no_sentence_and_takes_no_place(furniture):
    assert texts(furniture + LEAD) == [LEAD]
    assert read(furniture + LEAD)[1][0].place == 0


def test_an_article_that_is_only_its_title_keeps_it():
    assert texts(TITLE) == [TITLE]


@pytest.mark.parametrize(
    "sentence",
    [
        "The move came on Friday after weeks of protest.",
        "On Friday, she left the building by the back door.",
        "The council, however, rejected the idea on Friday.",
        "A new mayor will be chosen on 20 March.",
        "Bridges are costly things for any small town to look after.",
        "Lee, who has led the town since Monday, is a keen gardener.",
    ],
)
def test_what_leans_back_or_reports_nothing_scores_far_below_a_lead(sentence):
    assert last_score(f"{LEAD} {sentence}") < 0.5 < 0.8 < last_score(LEAD)


def test_a_lead_without_a_day_is_doubted_if_its_article_gives_an_earlier_one():
    lead = "The mayor of Norbury, Ann Lee, has resigned over a bridge contract. Lee resigned as mayor on {}."
    today, before = (score_article(*read(lead.format(day)))[1][0] for day in ("Friday", "Wednesday"))
    assert before < 0.6 * today


def test_comment_is_told_from_news():
    column = "I have always loved our bridge. Perhaps we all do. Why does it feel like the end of something?"
    assert (
        score_article(*read(column, title="Why I still love our bridge"))[0] < 0.2 < 0.8 < score_article(*read(LEAD))[0]
    )


def test_another_language_is_dated_and_judged_by_its_form():
    title, lead = (
        "Dimite la alcaldesa de Norbury",
        "La alcaldesa de Norbury, Ann Lee, dimitió el jueves por un contrato.",
    )
    article, picked = read(f"{lead} Los puentes son caros para un pueblo. ¿Y ahora qué pasa en el pueblo?", title, "es")
    scores = score_article(article, picked)[1]
    assert picked[0].date == date(2024, 3, 7)
    assert scores[0] > 0.6 > 0.3 > scores[1] > scores[2] == 0


def test_the_lead_is_clustered_however_poor():
    article, picked = read(
        "I have always loved our bridge. The stones are grey and rather old. Its arches are round too."
    )
    assert [one for one, _ in choose_sentences(article, None, picked)[1] if one in picked] == picked[:2]
    assert score_article(article, picked)[1][0] == 0
