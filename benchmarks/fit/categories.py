"""Fitting the words that tell a timeline's category: on tags, on sections of sites, and on the model's own labels."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from benchmarks.fit.labels import lines_of
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.timelines import as_articles
from benchmarks.fit.training import FITTED
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.rows import opening_of, terms_of
from mtls_spark.text.terms import term_of, words

_SECTION = re.compile(r"//[^/]+/(?:news/|en/)?([a-z-]+)/")
_USES, _IN_LOWER_CASE = 12, 0.3  # a word is common, and no name
_OF_STORY = 12  # articles of a labelled story
_BY_STORY = 6  # each of which counts so many times


def labelled_openings(crawls: Mapping[str, Rehearsal]) -> Iterator[tuple[str, str, int]]:
    """Yield an article's title and lead, its category and its weight."""
    lines = Path(__file__).with_name("categories.txt").read_text(encoding="utf-8").splitlines()[1:]
    category_of = {sign: line.split(": ")[0] for line in lines for sign in line.split(": ")[1].split("|")}
    by_start = {category[:4]: category for category in category_of.values()}
    for name in ("daily", "feeds"):
        crawl, of_stories = crawls[name], {}
        for own, listed, start in lines_of("story_categories.txt"):
            if own == name and (rows := crawl.rows_of(listed)):
                members = np.flatnonzero(crawl.stories == Counter(crawl.stories[rows]).most_common(1)[0][0])
                of_stories |= dict.fromkeys(members[:: 1 + len(members) // _OF_STORY].tolist(), by_start[start])
        for row, article in enumerate(as_articles(crawl)):
            tags = crawl.lines.get(article["input_id"], {}).get("tags", [])[:4]
            signs = (category_of.get(sign) for sign in (*tags, *_SECTION.findall(article["url"] or "")[:1]))
            if category := of_stories.get(row) or next(filter(None, signs), None):
                yield opening_of(Material([article]).articles[0]), category, _BY_STORY if row in of_stories else 1


def fit_categories(examples: list[tuple[str, str, int]]) -> dict[str, dict[str, int]]:
    """Return each category's weights, in tenths, by the number of the term. A rare category is weighed up."""
    texts, labels, weights = zip(*examples, strict=True)
    seen = [(term_of(word.lower()), word.islower()) for text in texts for word in words(text)]
    uses, lower = Counter(term for term, _ in seen), Counter(term for term, is_lower in seen if is_lower)
    common = sorted(term for term, n in lower.items() if term and n >= max(_USES, _IN_LOWER_CASE * uses[term]))
    known = set(common)
    table = MultiLabelBinarizer(classes=common, sparse_output=True).fit_transform(terms_of(t) & known for t in texts)
    table, sizes = normalize(table.astype(float)), Counter(labels)
    weighed = np.array(weights) * np.array([(len(labels) / len(sizes) / sizes[label]) ** 0.5 for label in labels])
    found = {}
    for category in sorted(sizes):
        model = LogisticRegression(C=1.2, l1_ratio=1, solver="liblinear", random_state=0, tol=1e-3)
        model.fit(table, np.array(labels) == category, weighed)
        tenths = np.rint(10 * np.r_[model.coef_[0], model.intercept_]).astype(int).tolist()
        found[category] = {str(term): n for term, n in zip([*common, "bias"], tenths, strict=True) if abs(n) > 3}
    return found


def ship_categories(weights: dict[str, dict[str, int]]) -> None:
    lines = (f"{json.dumps(name)}: {json.dumps(own, separators=(',', ':'))}" for name, own in weights.items())
    (FITTED / "category.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
