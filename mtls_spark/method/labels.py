"""A story's three-word label, and its headline."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise, permutations

import numpy as np

from mtls_spark.text.terms import count_words, sentence_terms, term_of, words

_SITE_NAME = re.compile(r"\s+[|–—-]\s+(?:\S+ ?){1,4}$")
_HEADLINE_CHARS = 120


def story_terms(sentences: Sequence[str], weights: np.ndarray | None) -> dict[int, float]:
    """Weigh each term by the sentences that hold it, times its weight in the crawl if `weights` are given."""
    counts = Counter(chain.from_iterable(map(sentence_terms, sentences)))
    return {term: n * (1.0 if weights is None else float(weights[term]) + 1e-3) for term, n in counts.items()}


def label(sentences: Sequence[str], terms: dict[int, float]) -> str:
    """Name the three heaviest terms, each in its commonest spelling. Words that begin alike count as one, and the
    halves of a name keep their order."""
    spellings: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
    worded = list(map(words, sentences))
    for word, n in Counter(chain.from_iterable(worded)).items():
        spellings[term_of(word.lower())][word] = n
    chosen: dict[str, str] = {}
    for term in sorted(terms.keys() & spellings.keys(), key=lambda term: (-terms[term], term)):
        word = spellings[term].most_common(1)[0][0]
        chosen.setdefault(word[:3].lower(), word)
        if len(chosen) == 3:
            break
    named = set(chosen.values())
    neighbours = Counter(chain.from_iterable(pairwise(one) for one in worded if len(named.intersection(one)) > 1))
    return " ".join(
        max(permutations(chosen.values()), key=lambda order: sum(map(neighbours.__getitem__, pairwise(order))))
    )


def headline(titles: Sequence[str], entries: Sequence[str], terms: dict[int, float]) -> str:
    """Take the title that says most of what the story is about. Without titles, take the start of such an entry."""
    cleaned = [_SITE_NAME.sub("", " ".join(title[: 4 * _HEADLINE_CHARS].split())) for title in titles]
    usable = [title for title in cleaned if count_words(title) >= 3 and len(title) <= _HEADLINE_CHARS]

    def telling(text: str) -> float:
        # The root keeps the story's one name from outweighing what happened; a question or a quotation tells less.
        said = sum(terms.get(term, 0) ** 0.5 for term in sentence_terms(text))
        return said / (max(count_words(text), 8) ** 0.5) * (0.8 if re.search(r"[?:“\"]|^['‘]", text) else 1)

    best = max(usable or entries, key=telling)
    if len(best) <= _HEADLINE_CHARS:
        return best
    return textwrap.wrap(best, _HEADLINE_CHARS - 1)[0].rstrip(",;:") + "…"
