"""A timeline's name: the phrase by which its own articles refer to it, chosen by a fitted model."""

import calendar
import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache, partial
from itertools import groupby, islice
from statistics import fmean

import numpy as np
from scipy.special import softmax

from mtls_spark.method.entries.phrases import LINKS, Phrase, Phrases
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.method.network import Features, Model, Network, fitted
from mtls_spark.text.digest import digest
from mtls_spark.text.names import OFFICES
from mtls_spark.text.places import countries_of

_GROWTH = 1.5  # a story is named again when it has grown by this factor, and keeps its name in between
_READ = 150  # articles
_MONTH = 21  # days on either side of the busiest
_CANDIDATES, _RIVALS, _CHOICES = 24, 6, 3
# Log-odds against a phrase that says who or where, and not what. It is always on offer, so the model would take it for
# three large stories in five, where the labels do for two.
_WHO_ALONE = 0.4
_USED_BY = 0.04  # the share of the articles that use a candidate, at least
_CUTS = 0.75  # a phrase cuts a name in two if this share of its uses go on with it
_SELDOM_NOUN, _SURELY_NOUN = 0.04, 0.4  # the share of a word's uses that look like a noun's
_CRIME = re.compile(
    r"murder|rap(?:e|ist)|espionage|sp(?:y|ies|ying)|fraud\w*|abus\w+|assault|corrupt\w*|brib\w+|terror\w*|attack|arson"
    r"|kill\w*|shoot\w+|stabbing|bomb\w+|breach|theft|scam|harassment|doping|traffick\w+|misconduct|genocide|massacre"
    r"|hack\w*|plot|crime|criminal|manslaughter|kidnap\w*|smuggl\w+|racis[mt]|cheat\w*|homicide|treason|perjury|robbery"
    r"|laundering|embezzl\w+|extortion|evasion|torture|poisoning|assassination|pa?edophil\w+|grooming|bullying|cover-up"
)
_HEDGE = re.compile(
    r"alleged|allegation|trial|case|charge|claim|inquiry|investigation|probe|lawsuit|accusation|verdict|conviction"
)
_BEFORE_NOUN = frozenset(("of", "in", "on", "for", "over", "with", "at", "after", "from", "about", "during", "'s"))
_PLURAL = re.compile(r"[^'siua]s$")
_BEFORE_OBJECT = frozenset(("a", "an", "the", "its", "his", "her", "their", "up", "out", "off", "down", "new"))
_IRREGULAR = re.compile(
    "began|brought|caught|chose|fell|found|held|kept|led|left|lost|met|paid|sent|sold|spoke|struck|thought|won|wrote"
)
_BEFORE_VERB = frozenset(("to", "will", "would", "could", "should", "must", "can", "may", "not", "who", "has", "have"))


def name_timeline(articles: Sequence[Row], is_topic: bool, model: Model = fitted) -> tuple[list[str], str]:
    """Return some names, the best first, and a label of three words. The oldest articles come first.

    A story's main name alone says too little, so it gets the month or the years.
    """
    read = articles_to_name(articles)
    phrases = Phrases(read)
    candidates, features = describe_phrases(phrases)
    if not candidates:
        text = " ".join((read[0]["title"] or read[0]["lead_text"]).split()[:3])
        return [text], text
    ranked = [candidates[at] for at in rank_phrases(candidates, features, model("name"))]
    other = [phrase for phrase in ranked if set(phrase).isdisjoint(ranked[0])]
    best = [*ranked[:_CHOICES], *other[:1]]
    busiest = Counter(article["published"] for article in read).most_common(1)[0][0]
    names = [name[0].upper() + name[1:] if name.split()[0].islower() else name for name in map(phrases.spelled, best)]
    dated = [f"{name}, {_when(read, busiest, phrases.language)}" for name in names]
    plain = [
        name if is_topic or len(phrase) > 1 else month for phrase, name, month in zip(best, names, dated, strict=True)
    ]
    weights = phrases.weights
    label = sorted(sorted(weights, key=lambda word: -weights[word])[:3], key=list(weights).index)
    choices = [*plain, *dated] if is_topic else [plain[0], dated[0], *plain, *dated]
    return list(dict.fromkeys([*choices, f"{names[0]}, {busiest}"])), " ".join(map(phrases.word, label))


def rank_phrases(candidates: Sequence[Phrase], features: Features, network: Network) -> list[int]:
    """Of the likeliest few, prefer the one that has most in common with the others: their chances add up."""
    odds = network.odds(features) - _WHO_ALONE * features["only_names"]
    order = np.argsort(-odds, kind="stable")
    words = [set(candidates[at]) - LINKS or LINKS for at in order[:_RIVALS]]
    alike = np.array([[2 * len(one & other) / (len(one) + len(other)) for other in words] for one in words])
    agreed = (alike**2 @ softmax(odds[order[:_RIVALS]])).round(6)
    return [*order[np.argsort(-agreed, kind="stable")], *order[_RIVALS:]]


def articles_to_name(articles: Sequence[Row]) -> list[Row]:
    size = 3
    while (grown := int(size * _GROWTH + 0.5)) <= len(articles):
        size = grown
    sample = sorted(range(len(articles))[:size], key=lambda at: digest(articles[at]["lead_text"]))[:_READ]
    return [articles[at] for at in sorted(sample)]


def describe_phrases(phrases: Phrases) -> tuple[list[Phrase], Features]:
    """List the likeliest names that accuse nobody, with their features."""
    weights = phrases.weights
    heaviest = sorted(weights, key=lambda word: -weights[word])
    top = math.fsum(weights[word] for word in heaviest[:3])

    def promise(phrase: Phrase) -> float:
        weight = math.fsum([weights.get(word, 0) for word in set(phrase)])
        return weight / (len(phrase) + 2) * phrases.articles[phrase] ** 0.4

    is_verb = cache(partial(_is_verb, phrases=phrases))
    used = [phrase for phrase, n in phrases.articles.items() if n >= _USED_BY * phrases.n_articles]
    used.sort(key=promise, reverse=True)
    likeliest = islice((one for one in used if not any(word in weights and is_verb(word) for word in one)), _CANDIDATES)
    candidates = [phrase for phrase in likeliest if _is_whole(phrase, phrases) and not accuses(phrase, phrases)]
    main_name = next(filter(phrases.is_name, heaviest), None)
    main_word = next((word for word in heaviest if not phrases.is_name(word)), None)
    rows = []
    for phrase in candidates:
        own = [weights[word] for word in phrase if word in weights]
        of_story = {
            "weight": math.fsum(own) / top,
            "mean_weight": fmean(own) / weights[heaviest[0]],
            "has_main_name": main_name in phrase,
            "has_main_word": main_word in phrase,
        }
        rows.append(of_story | _of_uses(phrase, phrases) | _of_words(phrase, phrases) | _of_names(phrase, phrases))
    return candidates, {name: np.array([row[name] for row in rows], float) for name in (rows[0] if rows else ())}


def accuses(phrase: Phrase, phrases: Phrases) -> bool:
    """Whether a crime stands beside a name that is no place's, with no word to say that it is only a case."""
    forms = [form for word in phrase for form in (word, word.removesuffix("s"))]
    if not any(map(_CRIME.fullmatch, forms)) or any(map(_HEDGE.fullmatch, forms)):
        return False
    names = [
        word
        for word, after in zip(phrase, [*phrase[1:], ""], strict=True)
        if phrases.is_name(word) > phrases.is_name(after)
    ]
    return "'s" in phrase or not all(map(phrases.is_place, names))


def _is_whole(phrase: Phrase, phrases: Phrases) -> bool:
    """It is not if, wherever capitals show it, it begins or ends inside a name; or if it ends on an abbreviation, on no
    noun, or on one that nearly always goes on."""
    ends = [text.lower[at + len(phrase) :][:2] for text, at in phrases.uses[phrase]]
    numbered = Counter(end[0] for end in ends if (*phrase, end[0]) in phrases.uses and end[0].isdecimal())
    if max(numbered.values(), default=0) > max(_CUTS * len(ends), 1):
        return False
    if any(word.isdecimal() and phrases.articles[phrase[: at + 1]] < 3 for at, word in enumerate(phrase)):
        return False
    if phrase[0].endswith("illion") or all(end[0] == "." and end[1] for end in ends):
        return False
    shown = [(text, at) for text, at in phrases.uses[phrase] if text.shows_names]
    for word, step in ((phrase[0], -1), (phrase[-1], len(phrase))):
        beside = Counter(text.lower[at + step] for text, at in shown if text.tokens[at + step][:1].isupper())
        if phrases.is_name(word) and any(n > _CUTS * len(shown) and phrases.is_name(one) for one, n in beside.items()):
            return False
    if phrases.language != "en" or phrases.is_name(last := phrase[-1]):
        return True
    following, n = Counter(end[0] for end in ends).most_common(1)[0]
    if n > _CUTS * len(ends) and len(phrases.uses.get((last, following), ())) > 2 and not _is_verb(following, phrases):
        return False  # "the train" of "the train derailment"
    is_gerund = last.endswith("ing") and phrase[-2:-1] in (("for",), ("of",), ("in",), ("on",))
    return not is_gerund and shipped_lexicon().noun_share.get(last, not last.endswith("ly")) >= _SELDOM_NOUN


def _is_verb(word: str, phrases: Phrases) -> bool:
    """A name holds no verb. That of a title is in the present tense, which the leads do not use."""
    if phrases.language != "en" or phrases.is_name(word):
        return False
    if _IRREGULAR.fullmatch(word):
        return True
    known, uses = shipped_lexicon().noun_share, phrases.uses[word,]
    if word.endswith("ed"):
        after, n = Counter(text.lower[at + 1] for text, at in uses).most_common(1)[0]
        if n >= max(3, 0.8 * len(uses)) and (after,) in phrases.uses and not phrases.is_name(after):
            return False  # "assisted dying"
        return known.get(word, 0) < _SURELY_NOUN and not word.endswith("eed") and word != "alleged"
    in_titles = 3 * sum(text.is_title for text, _ in uses) >= 2 * len(uses)
    has_object = all(text.telling[at + 1] or text.lower[at + 1] in _BEFORE_OBJECT for text, at in uses)
    if word.endswith("s") and not word.endswith(("ss", "is", "us")):
        past = {f"{word[:-1]}{ending}" for ending in ("d", "ed", f"{word[-2]}ed")} | {f"{word[:-2]}ed"}
        has_past = word not in known and any(one in known or (one,) in phrases.uses for one in past)
        seldom_noun = known.get(word, known.get(word[:-1], 1)) < _SELDOM_NOUN
        return (word in known and seldom_noun) or (in_titles and (has_past or has_object or seldom_noun))
    before = {text.lower[at - 1] for text, at in uses}
    return before <= _BEFORE_VERB or (in_titles and has_object and all(map(_PLURAL.search, before)))


def _of_uses(phrase: Phrase, phrases: Phrases) -> dict[str, float]:
    """A name is used whole, as a noun: after a preposition, and with no further word of its own on either side."""
    uses, n, articles = phrases.uses[phrase], len(phrases.uses[phrase]), phrases.articles[phrase]
    # With the words that link it to more: crimes against "humanity".
    before = [text.lower[part] for text, at in uses if any(text.telling[part := slice(max(at - 2, 0), at)])]
    return {
        "uses": math.log(articles),
        "share": math.sqrt(articles / phrases.n_articles),
        "share_of_its_end": articles / phrases.articles.get(phrase[1:], articles),
        "in_titles": sum([text.is_title for text, _ in uses]) / n,
        "after_preposition": sum([text.lower[at - 1] in _BEFORE_NOUN for text, at in uses]) / (n + 1),
        "same_words_before": (max(map(before.count, set(before)), default=1) - 1) / n,
        "ends_free": 1 - sum([text.telling[at + len(phrase)] for text, at in uses]) / n,
    }


def _of_names(phrase: Phrase, phrases: Phrases) -> dict[str, float]:
    """A name is whole where the articles' full texts have it so. A place alone says little of what happened there."""
    words = [word for word in phrase if not word.isdecimal()]
    runs = [tuple(run) for is_name, run in groupby(words, phrases.is_name) if is_name]
    places = [run for run in runs if run in phrases.uses and countries_of(phrases.spelled(run), phrases.language)]
    return {
        "least_whole": math.sqrt(min([phrases.entities[run] / phrases.n_articles for run in runs], default=0.3)),
        "is_entity": math.sqrt(phrases.entities[phrase] / phrases.n_articles),
        "has_place": bool(places),
        "only_place": places == [phrase],
        "has_office": not OFFICES.isdisjoint(map(str.title, phrase)),
    }


def _of_words(phrase: Phrase, phrases: Phrases) -> dict[str, float]:
    """The best ends on the noun for what happened. A word that only titles use is often a verb."""
    common = [word for word in phrase if (word,) in phrases.uses and not phrases.is_name(word)]
    ends_common, lexicon = not phrases.is_name(phrase[-1]), shipped_lexicon()
    nouns, events = (lexicon.noun_share, lexicon.event_share) if phrases.language == "en" else ({}, {})
    return {
        "one_word": len(phrase) == 1,
        "only_names": not common,
        "name_then_word": phrases.is_name(phrase[0]) and ends_common,
        "ends_in_s": ends_common and phrase[-1].endswith("s"),
        "least_noun": math.sqrt(min([nouns.get(word, 0.25) for word in common], default=0.5)),
        "last_event": math.sqrt(events.get(phrase[-1], 0)) * ends_common,
        "unused_in_leads": any(all(text.is_title for text, _ in phrases.uses[word,]) for word in common),
    }


def _when(articles: Sequence[Row], busiest: date, language: str) -> str:
    """A month would mislead if most of the articles lie far from it."""
    days = [article["published"] for article in articles]
    if 2 * sum(abs(day - busiest).days <= _MONTH for day in days) < len(days):
        return "–".join(map(str, sorted({min(days).year, max(days).year})))
    return f"{calendar.month_name[busiest.month]} {busiest.year}" if language == "en" else f"{busiest:%Y-%m}"
