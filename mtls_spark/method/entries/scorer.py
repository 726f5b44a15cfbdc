"""The fitted scorer: how likely a sentence is to be a report, fit to print, of an event of its date.

    report_score = P(an event) * P(stands alone | an event) * P(the right day | both)

Each factor is a logistic regression, with its weights in `weights.toml`. English has one set; any other language has
another, over the features that read no words. `python -m benchmarks.entries.fit` writes them.
"""

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from statistics import fmean

from mtls_spark.method.entries.reading import TITLE, Article, Sentence
from mtls_spark.method.entries.rows import likeness, terms_of
from mtls_spark.method.entries.wording import Lexicon, features, log_odds, shipped_lexicon, title_features
from mtls_spark.text.terms import count_words, sentence_terms
from mtls_spark.text.titles import bare_title, is_plain_title

Features = dict[str, float]
# An article's `news_score`, and sentences with their `report_score`.
Chosen = tuple[float, list[tuple[Sentence, float]]]
QUESTIONS = ("event", "alone", "day")
_WORTH_EMBEDDING = 0.1
_TITLE_SCORE = 0.4  # a title tells an event, but in few words and with no day
_OPENING = 5  # sentences
_QUOTED = re.compile(r"""["“«„][^"“”«»]*["”»“]""")
_CAPITALIZED = re.compile(r" [A-ZÀ-ÞА-Я]")
# "The inmates were freed": a definite noun that nothing after it identifies.
_DEFINITE = re.compile(r"he (?<=\b[Tt]he )(?:[a-z\d-]+ )?([a-z-]{3,})(?=[,.]|['’]s| (?!of\b|that\b|who\b|[A-Z]))")
_DEFINITE_SUBJECT = re.compile(r"(?:(?:On|In|At|Last|Earlier|Speaking) [^,]{1,40}, t|T)he (?:[a-z\d-]+,? ){2}")
_PRONOUN_FIRST = re.compile(r"(?:[A-Z]\w+ )(?:(?:[a-z\d]+|\w+day),? ){0,8}(?:he|she|they|it|his|her|their|them|him)\b")
_POINTS_BACK = re.compile(
    r"\b(?:also|however|meanwhile|too|added|another|other|such|these|those|the same"
    r"|days? (?:earlier|later)|(?:came|comes?) a\w+)\b"
)
_PERFECT = re.compile(r" ha(?:s|ve) (?:been )?\w+(?:ed|en|id|wn|ld|on|ght|de|t)\b")
_ATTRIBUTED = re.compile(r"\b(?:said|says?|told|announced|according to|warned|heard|found|confirmed|reported)\b")
_STATE = re.compile(r"\b(?:is|are|was|could|may|might|would|appears?|seems?|remains?|had)\b")
_DAY = r"(?:(?:on |late |early )?\w+day|today|yesterday)\b(?!['’])"
_DATED_ACT = re.compile(rf"(?:ed|said|told \w+) (?:in a \w+ )?{_DAY}|day(?<=\wday) (?:\w+ed|said|told)\b")
_OPENS_WITH_DAY = re.compile(r"(?:(?:Late|Early) on |On )(?:\w+day|\d|[A-Z]\w+\.? \d)")
_OPENS_WITH_PHRASE = re.compile(
    r"(?:[A-Z][a-z]+ing|In|At|As|With|While|Despite|Although|After|During|Earlier|If|When) "
)
_BARE_SURNAME = re.compile(r"(?:[^,]{1,60}, )?(?:M[rs]s?\.? )?(?!The|An? |On |In )[A-Z][\w’'-]+,? [a-z]")
_JOINED_LINE = re.compile(r"[a-z] (?:The|An?|It|There) [A-Za-z]")
_PLANNED = re.compile(r"\b(?:will|(?:is|are|set|due|expected|poised|scheduled|plans?|planning|preparing) to)\b")
_TIME_AGO = re.compile(
    r"\b(?:last (?:week|month|year|\w+end)|this (?:week|month|year)|weekend|ago|recently|overnight)\b"
)


def score_article(article: Article, sentences: Sequence[Sentence]) -> tuple[float, list[float]]:
    """Return the article's `news_score`, and each sentence's `report_score`. That of a flawed sentence is 0."""
    english = article.language == "en"
    weights = shipped_weights()["english" if english else "any_language"]
    whole, each = describe(article, sentences, shipped_lexicon() if english else None, flawed=False)
    scores = [
        0.0 if sentence.flaws else math.prod(chance(weights[question], own) for question in QUESTIONS)
        for sentence, own in zip(sentences, each, strict=True)
    ]
    return round(chance(weights["news"], whole), 4), [round(score, 4) for score in scores]


def choose_sentences(article: Article, source: str | None, sentences: Sequence[Sentence]) -> Chosen:
    """Keep the sentences that may be printed or counted as a report. An article's first always stays, and so does its
    first without a flaw: stories are made of the events that lead articles.

    A news report with no good sentence also gives its title, less the site's name, if that is a plain statement.
    """
    news_score, scores = score_article(article, sentences)
    openers = {0, next((row for row, sentence in enumerate(sentences) if not sentence.flaws), 0)}
    chosen = [
        (sentences[row], score) for row, score in enumerate(scores) if row in openers or score >= _WORTH_EMBEDDING
    ]
    title, score = bare_title(article.title, source), round(_TITLE_SCORE * news_score, 4)
    if is_plain_title(title) and article.title.startswith(title) and score > max([*scores, _TITLE_SCORE / 2]):
        chosen.append((Sentence(0, len(title), TITLE, article.published, False, False, frozenset(), ()), score))
    return news_score, chosen


def chance(weights: Mapping[str, float], values: Features) -> float:
    return 1 / (1 + math.exp(-sum([weight * value for name, weight in weights.items() if (value := values[name])])))


def describe(
    article: Article, sentences: Sequence[Sentence], lexicon: Lexicon | None, *, flawed: bool = True
) -> tuple[Features, list[Features]]:
    """Return the features of the article, and those of each sentence. Without a lexicon, no word is read.

    Unless `flawed` is set, a sentence with a flaw gets no features.
    """
    texts = [article.text[sentence.start : sentence.end] for sentence in sentences]
    opening = sentences[:_OPENING]
    lags = [(article.published - day.value).days for one in opening for day in one.mentions if day.precision == "day"]
    whole: Features = {
        "bias": 1,
        "opening_names_today": 0 in lags,
        "opening_names_days_before": 0 not in lags and any(0 < lag <= 6 for lag in lags),
        "opening_names_days_ahead": any(lag < 0 for lag in lags),
        "untitled": not article.title,
        "title_asks": "?" in article.title,
        "title_has_colon": ":" in article.title,
    }
    wanted = [row for row, sentence in enumerate(sentences) if flawed or not sentence.flaws]
    if lexicon:
        read = {*range(len(opening)), *wanted}
        odds = {row: log_odds(features(texts[row], lexicon.noun_share), lexicon) for row in read}
        title = log_odds(title_features(article.title, lexicon.noun_share), lexicon)["title"] if article.title else 0
        whole |= {
            "title_is_news": title,
            "opening_is_news": fmean([odds[row]["news"] for row in range(len(opening))] or [0]),
            "opening_is_personal": any("personal" in one.flaws for one in opening),
        }
    subject = set(sentence_terms(article.title or (texts[0] if texts else ""), article.language))
    recent = _of_recent_days(article, sentences, texts)
    each: list[Features] = [{} for _ in sentences]
    for row in wanted:
        sentence, text = sentences[row], texts[row]
        each[row] = whole | _of_form(article, sentence, text, subject) | _days_told(article, sentence, text, recent)
        if lexicon:
            each[row] |= _of_wording(article, sentence, text, odds[row])
    return whole, each


def _of_form(article: Article, sentence: Sentence, text: str, subject: set[int]) -> Features:
    n_words, lag, undated = count_words(text), (article.published - sentence.date).days, not sentence.date_stated
    days = [mention.value for mention in sentence.mentions if mention.precision == "day"]
    shared = len(subject.intersection(sentence_terms(text, article.language))) / max(len(subject), 1)
    return {
        "lead": sentence.place == 0,
        "second": sentence.place == 1,
        "depth": math.log1p(min(sentence.place, 30)),
        "shares_title": shared if article.title else 0,
        "shares_lead": shared if sentence.place and not article.title else 0,
        "untitled_lead": not (article.title or sentence.place),
        "short": max(0, 18 - n_words) / 10,
        "lead_with_day": sentence.place == 0 and not undated,
        "long": min(max(0, n_words - 38) / 10, 3),
        "quoted": sum(map(len, _QUOTED.findall(text))) / len(text),
        "colon": ": " in text or ";" in text,
        "capitals": min(len(_CAPITALIZED.findall(text)), 6) / 6,
        "undated": undated,
        "undated_below_lead": undated and sentence.place > 0,
        "day_before": lag == 1,
        "days_before": 1 < lag <= 6,
        "weeks_before": lag > 6,
        "scheduled": lag < 0,
        "several_days": len(set(days)) > 1,
        "names_month_or_year": len(days) < len(sentence.mentions),
    }


def _of_recent_days(article: Article, sentences: Sequence[Sentence], texts: Sequence[str]) -> list[tuple[int, str]]:
    """List the sentences that name the article's day or one of the six before, each after its lag in days."""
    lags = [(article.published - one.date).days if one.date_stated else -1 for one in sentences]
    return [(lag, text) for lag, text in zip(lags, texts, strict=True) if 0 <= lag <= 6]


def _days_told(article: Article, sentence: Sentence, text: str, recent: Sequence[tuple[int, str]]) -> Features:
    """For a sentence that names no day: how nearly another tells the same of today, or of the days before."""
    told: Features = {"told_of_today": 0, "told_of_days_before": 0}
    for lag, other in () if sentence.date_stated else recent:
        name = "told_of_days_before" if lag else "told_of_today"
        like = likeness(terms_of(text, article.language), terms_of(other, article.language))
        told[name] = max(told[name], min(3 * like, 1))
    return told


def _of_wording(article: Article, sentence: Sentence, text: str, odds: Mapping[str, float]) -> Features:
    before = article.text[max(sentence.start - 2000, 0) : sentence.start] if sentence.place else ""
    inside, undated = sentence.place > 0, not sentence.date_stated
    return {
        "words_of_lead": odds["opens"],
        "words_of_lead_below_lead": odds["opens"] * inside,
        "words_of_event": odds["event"],
        "words_of_news": odds["news"],
        "known_nouns": min(sum(noun in before for noun in _DEFINITE.findall(text)), 2),
        "definite_subject": inside and bool(_DEFINITE_SUBJECT.match(text)),
        "pronoun_first": inside and bool(_PRONOUN_FIRST.match(text)),
        "points_back": inside and bool(_POINTS_BACK.search(text)),
        "day_is_aside": sentence.day_is_aside and not undated,
        "undated_with_aside": sentence.day_is_aside and undated,
        "undated_perfect": undated and bool(_PERFECT.search(text)),
        "undated_time_ago": undated and bool(_TIME_AGO.search(text)),
        "undated_attributed": undated and bool(_ATTRIBUTED.search(text)),
        "undated_state": undated and bool(_STATE.search(text, 0, 120)),
        "dated_act": not undated and bool(_DATED_ACT.search(text, 0, 160)),
        "opens_with_day": bool(_OPENS_WITH_DAY.match(text)),
        "opens_with_phrase": bool(_OPENS_WITH_PHRASE.match(text)),
        "bare_surname": inside and bool(_BARE_SURNAME.match(text)),
        "joined_line": bool(_JOINED_LINE.search(text)),
        "planned": bool(_PLANNED.search(text, 0, 100)),
    }


@cache
def shipped_weights() -> dict[str, dict[str, dict[str, float]]]:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
