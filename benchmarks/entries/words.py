"""Fit the table of words, from labels that cost nothing: a sentence's place, editors' tones, and readers' roles."""

import random
import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from itertools import chain
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import read_articles
from mtls_spark.method.entries.reading import Article, Sentence
from mtls_spark.method.entries.wording import BIAS, MODELS, features, title_features

Read = Mapping[str, Mapping[str, tuple[Article, list[Sentence]]]]  # by corpus and id
Examples = list[tuple[set[str], bool]]

_COMMON_WORDS = 3000
_EVENT_ROLES = ("Main", "Main_Consequence", "Cause_Specific")
_NEWS_TONES = ("news", "match reports")
_STRENGTH = {"opens": 0.15, "event": 0.2, "news": 0.15, "title": 0.7}  # scikit-learn's C, with an L1 penalty
_WORD = re.compile(r"\b[a-z]+\b")
# A word is used as a noun where it ends a phrase that an article or a possessive opens, or stands after a preposition.
_AS_NOUN = re.compile(
    r"(?:\b(?:[Tt]he|an?|his|her|its|their|of|on|for|about|with|over|against)|['’]s) (?:\w+ )??([a-z]+)"
    r"(?=[,.]| (?:of|in|on|to|for|that|is|was|are|were|has|have|had|with|at|by|from|will|would|as)\b)"
)
_AS_EVENT = re.compile(
    r"\b(?:[Aa]fter|[Dd]uring|[Ff]ollowing|[Bb]efore|[Ss]ince|amid|ahead of) (?:the|an?) (?:[\w-]+ ){0,2}?([a-z]+)"
    r"(?=[,.]| (?:of|in|on|at|that|which|by|with|last)\b)"
)
# A noun that often stands before a whole name, or before "who", is a person's office, and names no story.
_AS_OFFICE = re.compile(r"\b([a-z]+)(?:,? [A-Z][a-z]+ [A-Z][a-z]|,? who\b| (?:said|told)\b)")
_OFFICE = 0.07
_HEADER = """\
# Written by `python -m benchmarks.entries.fit`. A feature; its weight, in hundredths, in each of the models
# {models}; and for a common word, in thousandths, the share of its uses that are plainly a noun's, the
# share that are an event's, and the share of articles that open with it.
"""


def news_tones(shared: Path) -> dict[str, bool]:
    """Tell, by article id, whether its editors filed an article of `daily` as news."""
    labels = read_articles([shared / "data/daily/labels.jsonl.gz"])
    return {label["id"]: label["tone"] in _NEWS_TONES for label in labels if label.get("tone")}


def fit_words(shared: Path, read: Read) -> str:
    """Return the text of words.txt."""
    nouns = _common_words(read)
    weights = {name: _fit(name, examples) for name, examples in _examples(shared, read, nouns).items()}
    lines = [
        [feature, *(weights[name].get(feature, 0) for name in MODELS), *nouns.get(feature, ())]
        for feature in sorted({*nouns, *chain.from_iterable(weights.values())})
    ]
    return _HEADER.format(models=", ".join(MODELS)) + "".join("\t".join(map(str, line)) + "\n" for line in lines)


def _common_words(read: Read) -> dict[str, tuple[int, ...]]:
    """Take the words that are commonest in the corpus that uses them second least, each with its three shares."""
    rates, openings = [], []
    uses, as_noun, as_event, as_office = (Counter[str]() for _ in range(4))
    for corpus in read.values():
        text = "\n".join(article.text[:1500] for article, _ in corpus.values())
        counts = Counter(_WORD.findall(text))
        total = counts.total()
        rates.append({word: count / total for word, count in counts.items()})
        uses += counts
        leads = [f"{one.title} {one.text[s[0].start : s[0].end]}".lower() for one, s in corpus.values() if s]
        openings.append((Counter(word for lead in leads for word in set(_WORD.findall(lead))), len(leads)))
        as_noun.update(_AS_NOUN.findall(text))
        as_event.update(_AS_EVENT.findall(text))
        as_office.update(_AS_OFFICE.findall(text))
    common = sorted(uses, key=lambda word: (-sorted(rate.get(word, 0) for rate in rates)[1], word))[:_COMMON_WORDS]
    for word in common:
        as_noun[word] *= as_office[word] < _OFFICE * uses[word]
    return {
        word: (
            1000 * as_noun[word] // uses[word],
            1000 * as_event[word] // uses[word],
            sorted(1000 * seen[word] // n for seen, n in openings)[1],
        )
        for word in common
    }


def _examples(shared: Path, read: Read, common: Container[str]) -> dict[str, Examples]:
    tones, rng = news_tones(shared), random.Random(0)
    examples: dict[str, Examples] = {name: [] for name in MODELS}
    for name, (article, sentences) in chain.from_iterable(corpus.items() for corpus in read.values()):
        whole = [sentence for sentence in sentences if not sentence.flaws]
        later = [sentence for sentence in whole if sentence.place > 1]
        # As many dated sentences on each side, or the model would only learn that leads name days.
        lead = whole[0] if whole and whole[0].place == 0 and tones.get(name, whole[0].date_stated) else None
        alike = [sentence for sentence in later if lead and sentence.date_stated == lead.date_stated]
        if lead and alike and article.title:
            for sentence in (lead, *rng.sample(alike, min(len(alike), 2))):
                examples["opens"].append(
                    (features(article.text[sentence.start : sentence.end], common), sentence is lead)
                )
        if name in tones:
            examples["title"].append((title_features(article.title, common), tones[name]))
            examples["news"] += [(features(article.text[s.start : s.end], common), tones[name]) for s in sentences[:3]]
    for labelled in read_articles([shared / "data/roles/articles.jsonl.gz"]):
        examples["event"] += [
            (features(sentence["text"], common), sentence["role"] in _EVENT_ROLES)
            for sentence in labelled["sentences"]
            if sentence["role"] != "NA"
        ]
    return examples


def _fit(name: str, examples: Sequence[tuple[set[str], bool]]) -> dict[str, int]:
    """Fit on all but the last tenth, and report on that."""
    counts = Counter(chain.from_iterable(found for found, _ in examples))
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform({one: 1 for one in found if counts[one] >= 10} for found, _ in examples)
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")  # for liblinear
    truth, cut = [label for _, label in examples], len(examples) * 9 // 10
    model = LogisticRegression(C=_STRENGTH[name], l1_ratio=1, solver="liblinear", fit_intercept=False, random_state=0)
    model.fit(matrix[:cut], truth[:cut])
    weights = dict(zip(vectorizer.feature_names_, (round(100 * weight) for weight in model.coef_[0]), strict=True))
    kept = {feature: weight for feature, weight in weights.items() if abs(weight) > 2 or feature == BIAS}
    area = roc_auc_score(truth[cut:], model.decision_function(matrix[cut:]))
    print(f"{name}: {len(examples):,} examples, {len(kept):,} weights, AUC {area:.3f} on the last tenth")
    return kept
