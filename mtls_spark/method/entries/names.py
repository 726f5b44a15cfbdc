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

from mtls_spark.method.entries.phrases import LINKS, Phrase, Phrases, Text
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.method.network import Features, Model, fitted
from mtls_spark.text.digest import digest
from mtls_spark.text.names import OFFICES
from mtls_spark.text.places import countries_of

_GROWTH = 1.5  # a story is named again when it has grown by this factor, and keeps its name in between
_READ = 150  # articles
_MONTH = 21  # days on either side of the busiest
_CANDIDATES, _RIVALS, _CHOICES = 50, 6, 3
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
    ranked = [candidates[at] for at in rank_phrases(candidates, model("name").odds(features))]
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


def rank_phrases(candidates: Sequence[Phrase], odds: np.ndarray) -> list[int]:
    """Of the likeliest few, prefer the one that has most in common with the others: their chances add up."""
    order = np.argsort(-odds, kind="stable")
    words = [set(candidates[at]) - LINKS or LINKS for at in order[:_RIVALS]]
    alike = np.array([[2 * len(one & other) / (len(one) + len(other)) for other in words] for one in words])
    agreed = (alike @ softmax(odds[order[:_RIVALS]])).round(6)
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
            "least_weight": min(own) / weights[heaviest[0]],
            "has_main_name": main_name in phrase,
            "has_main_word": main_word in phrase,
            "story_size": math.log(phrases.n_articles),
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
    """A name is used whole, as a noun: after "the", and with no further word of its own on either side."""
    uses, n = phrases.uses[phrase], len(phrases.uses[phrase])
    before = Counter(text.lower[at - 1] for text, at in uses)
    left = Counter(text.lower[at - 1] for text, at in uses if text.telling[at - 1])
    right = Counter(text.lower[at + len(phrase)] for text, at in uses if text.telling[at + len(phrase)])
    titles, end = sum(text.is_title for text, _ in uses), len(phrase)
    # With the words that link it to more: "the State" of the Union, crimes against "humanity".
    longer = [
        Counter(tuple(text.lower[part]) for text, at in uses if any(text.telling[part := window(at)])).values()
        for window in (lambda at: slice(max(at - 2, 0), at), lambda at: slice(at + end, at + end + 3))
    ]
    objects = sum(text.telling[at + end] or _opens_object(text.lower[at + end]) for text, at in uses)
    ends_common = not phrases.is_name(phrase[-1])
    return {
        "same_words_before": (max(longer[0], default=1) - 1) / n,
        "same_words_after": (max(longer[1], default=1) - 1) / n,
        "object_follows": objects / n * ends_common,
        "object_follows_in_titles": (objects == titles == n) * ends_common,
        "object_follows_an_s": objects / n * ends_common * phrase[-1].endswith("s"),
        "after_verb_word": sum(before[word] for word in _BEFORE_VERB) / n * (not phrases.is_name(phrase[0])),
        "share": math.sqrt(phrases.articles[phrase] / phrases.n_articles),
        "uses": math.log(phrases.articles[phrase]),
        "used_as_a_noun": any(_is_noun_phrase(text, at, len(phrase)) for text, at in uses),
        "share_as_a_noun": sum(_is_noun_phrase(text, at, len(phrase)) for text, at in uses) / (n + 1),
        "once": phrases.articles[phrase] == 1,
        "share_of_its_rarest_word": phrases.articles[phrase]
        / min(phrases.articles.get((word,), 1000) for word in phrase),
        "share_of_its_start": phrases.articles[phrase] / phrases.articles.get(phrase[:-1], phrases.articles[phrase]),
        "share_of_its_end": phrases.articles[phrase] / phrases.articles.get(phrase[1:], phrases.articles[phrase]),
        "in_titles": titles / n,
        "only_in_titles": titles == n,
        "after_the": before["the"] / (n + 1),
        "after_preposition": sum(before[word] for word in _BEFORE_NOUN) / (n + 1),
        "starts_free": 1 - left.total() / n,
        "ends_free": 1 - right.total() / n,
        "number_before": sum(k for word, k in before.items() if word[:1].isdigit()) / n,
        "noun_follows": sum(k * _noun_share(word, phrases) for word, k in right.items() if word[-1] != "s") / n,
        "same_word_before": max(left.values(), default=0) / (n + 1),
        "same_word_after": max(right.values(), default=0) / (n + 1),
        "cuts_name_before": phrases.is_name(phrase[0])
        * sum(k for word, k in left.items() if phrases.is_name(word))
        / n,
        "name_follows": sum(k for word, k in right.items() if phrases.is_name(word)) / n,
    }


def _opens_object(word: str) -> bool:
    return word in _BEFORE_OBJECT or word[:1].isdigit() or word in ("$", "£", "€", "‘", "'", "“")


def _of_names(phrase: Phrase, phrases: Phrases) -> dict[str, float]:
    """A name is whole where the articles' full texts have it so. A place alone says little of what happened there."""
    words = [word for word in phrase if not word.isdecimal()]
    runs = [tuple(run) for is_name, run in groupby(words, phrases.is_name) if is_name]
    whole = [phrases.entities[run] / phrases.n_articles for run in runs]
    places = [bool(countries_of(phrases.spelled(run), phrases.language)) for run in runs if run in phrases.uses]
    return {
        "least_whole": math.sqrt(min(whole, default=0.3)),
        "never_whole": not all(whole),
        "is_entity": math.sqrt(phrases.entities[phrase] / phrases.n_articles),
        "has_place": any(places),
        "only_place": places == [True] and runs == [phrase],
        "place_then_word": places[:1] == [True] and phrases.is_name(phrase[0]) and not phrases.is_name(phrase[-1]),
        "has_number": len(words) < len(phrase),
        "has_office": not OFFICES.isdisjoint(map(str.title, phrase)),
    }


def _is_noun_phrase(text: Text, at: int, length: int) -> bool:
    """Whether it stands alone here: after a stop word, and before another, a mark or a verb."""
    return not text.telling[at - 1] and (not text.telling[at + length] or text.lower[at + length].endswith("ed"))


def _of_words(phrase: Phrase, phrases: Phrases) -> dict[str, float]:
    telling = [word for word in phrase if (word,) in phrases.uses]
    common = [word for word in telling if not phrases.is_name(word)]
    nouns = [_noun_share(word, phrases) for word in common]
    ends_common = not phrases.is_name(phrase[-1])
    events = shipped_lexicon().event_share if phrases.language == "en" else {}
    return {
        "one_word": len(phrase) == 1,
        "two_words": len(phrase) == 2,
        "length": len(phrase),
        "links": len(phrase) - len(telling),
        "only_names": not common,
        "no_name": len(common) == len(telling),
        "name_then_word": phrases.is_name(phrase[0]) and ends_common,
        "word_then_name": not phrases.is_name(phrase[0]) and not ends_common,
        "common_words": len(common),
        "least_noun": min(nouns, default=0.7),
        "last_noun": nouns[-1] if ends_common else 0.7,
        "last_event": math.sqrt(events.get(phrase[-1], 0)) * ends_common,
        "whole_name": len(phrase) > 1 and not common and len(telling) == len(phrase),
        "names_meet": sum(phrases.is_name(word) for word in telling) if len(common) else 0,
        "possessive": "'s" in phrase,
        "joined": "and" in phrase,
        "starts_with_word": not phrases.is_name(phrase[0]),
        "ends_in_s": ends_common and phrase[-1].endswith("s"),
        "unused_in_leads": any(all(text.is_title for text, _ in phrases.uses[word,]) for word in common),
    }


def _noun_share(word: str, phrases: Phrases) -> float:
    return math.sqrt(shipped_lexicon().noun_share.get(word, 0.25) if phrases.language == "en" else 0.25)


def _when(articles: Sequence[Row], busiest: date, language: str) -> str:
    """A month would mislead if most of the articles lie far from it."""
    days = [article["published"] for article in articles]
    if 2 * sum(abs(day - busiest).days <= _MONTH for day in days) < len(days):
        return "–".join(map(str, sorted({min(days).year, max(days).year})))
    return f"{calendar.month_name[busiest.month]} {busiest.year}" if language == "en" else f"{busiest:%Y-%m}"
