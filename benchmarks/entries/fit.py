"""Fit the scorer of entries, and measure it and the rules that it leaves in place.

    python -m benchmarks.entries.fit DATA

It writes words.txt and weights.toml in mtls_spark/method/entries. The words are fitted on labels that come with the
data; the weights that combine them with the other features, on the model-labelled sentences of labels.txt.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.entries.corpus import FILES, read_corpus
from benchmarks.entries.words import Read, fit_words, news_tones
from mtls_spark.config.entries import SentencesConfig
from mtls_spark.method.entries import scorer
from mtls_spark.method.entries.reading import Article, Sentence, candidates, pick_sentences
from mtls_spark.method.entries.scorer import QUESTIONS, Features, chance, describe
from mtls_spark.method.entries.wording import Lexicon, parse_lexicon
from mtls_spark.text.digest import digest

PACKAGE = Path(scorer.__file__).parent
Labelled = list[tuple[Features, str]]


def sentence_key(article: Article, sentence: Sentence) -> str:
    """Name a sentence in labels.txt, without quoting it."""
    return digest(article.text[sentence.start : sentence.end])[:8]


def fit_weights(shared: Path, read: Read, lexicon: Lexicon) -> str:
    """Return the text of weights.toml."""
    lines = ["# Written by `python -m benchmarks.entries.fit`: the weights of logistic regressions."]
    tones = news_tones(shared)
    names = [name for name in read["daily"] if name in tones][::3]
    toned, is_news = list(enumerate(read["daily"][name] for name in names)), [tones[name] for name in names]
    for language, words in (("english", lexicon), ("any_language", None)):
        labelled = list(_labelled(read, words))
        _cross_validate(language, labelled)
        articles = [describe(replace(one, title=one.title * (row % 4 > 0)), own, words)[0] for row, (one, own) in toned]
        models = _fit_questions(labelled) | {"news": _fit(articles, is_news)}
        for name, weights in models.items():
            lines += ["", f"[{language}.{name}]", *(f"{feature} = {weight}" for feature, weight in weights.items())]
    return "\n".join(lines) + "\n"


def measure_rules(read: Read) -> None:
    """Print how often a sentence that a rule rejects is indeed unfit."""
    verdicts = defaultdict(list)
    for corpus, name, key, _, verdict in _labels("rule_labels.txt"):
        article = read[corpus][name][0]
        found = [one.flaws for one in candidates(article, SentencesConfig()) if sentence_key(article, one) == key]
        for flaw in found[0] if found else ():
            verdicts[flaw].append(verdict != "fit")
    for flaw, unfit in sorted(verdicts.items()):
        print(f"rule {flaw}: {sum(unfit)} of {len(unfit)} are unfit")


def _labels(file: str) -> list[list[str]]:
    return [line.split() for line in Path(__file__).with_name(file).read_text().splitlines() if line[0] != "#"]


def _labelled(read: Read, lexicon: Lexicon | None) -> Iterator[tuple[Features, str]]:
    """Yield each labelled sentence twice: as it is, and as if its article had no title.

    A label holds only while its sentence is cut and dated as it was when it was judged.
    """
    for corpus, name, key, day, verdict in _labels("labels.txt"):
        article, sentences = read[corpus][name]
        for row, sentence in enumerate(sentences):
            if sentence_key(article, sentence) == key and str(sentence.date) == day and not sentence.flaws:
                for seen in (article, replace(article, title="")):
                    yield describe(seen, sentences, lexicon)[1][row], verdict
                break


def _fit_questions(labelled: Labelled) -> dict[str, dict[str, float]]:
    """Fit each question on the sentences that passed those before it."""
    models = {}
    for question in QUESTIONS:
        models[question] = _fit([values for values, _ in labelled], [verdict != question for _, verdict in labelled])
        labelled = [(values, verdict) for values, verdict in labelled if verdict != question]
    return models


def _fit(rows: Sequence[Features], truth: Sequence[bool]) -> dict[str, float]:
    names = [name for name in rows[0] if name != "bias"]
    model = LogisticRegression(C=0.5, max_iter=1000).fit([[float(row[name]) for name in names] for row in rows], truth)
    weights = zip(["bias", *names], [*model.intercept_, *model.coef_[0]], strict=True)
    return {name: round(float(weight), 2) for name, weight in weights if abs(weight) >= 0.03}


def _cross_validate(language: str, labelled: Labelled) -> None:
    scores, fit = np.zeros(len(labelled)), np.array([verdict == "fit" for _, verdict in labelled])
    for train, test in GroupKFold(5).split(scores, groups=np.arange(len(scores)) // 2):
        models = _fit_questions([labelled[row] for row in train]).values()
        scores[test] = [np.prod([chance(weights, labelled[row][0]) for weights in models]) for row in test]
    scores, fit = scores[::2], fit[::2]
    print(f"{language}: {fit.sum()} of {len(fit)} labelled are fit; five-fold AUC {roc_auc_score(fit, scores):.3f}")
    for bar in (0.1, 0.3, 0.5, 0.6, 0.7):
        above = fit[scores >= bar]
        print(f"  from {bar}: precision {above.sum() / max(len(above), 1):.2f}, recall {above.sum() / fit.sum():.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    shared = parser.parse_args().data
    read = {
        corpus: {
            name: (one, pick_sentences(one, SentencesConfig())) for name, one in read_corpus(shared, corpus).items()
        }
        for corpus in FILES
    }
    words = fit_words(shared, read)
    (PACKAGE / "words.txt").write_text(words, encoding="utf-8")
    (PACKAGE / "weights.toml").write_text(fit_weights(shared, read, parse_lexicon(words)), encoding="utf-8")
    measure_rules(read)


if __name__ == "__main__":
    main()
