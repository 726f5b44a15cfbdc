"""Articles as the baselines see them: dated sentences, and counts of their stems."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import chain

import numpy as np
from nltk.stem.porter import PorterStemmer
from scipy import sparse

from mtls_spark.evaluation.scoring import default_stopwords
from mtls_spark.text.dates import find_dates
from mtls_spark.text.sentences import split_sentences

MIN_WORDS, MAX_WORDS = 5, 80

_WORD = re.compile(r"[^\W_]{2,}")
# Words that every news story uses, and that would otherwise pass for a segment's keywords.
_NEWS_WORDS = "said say says told mr mrs ms monday tuesday wednesday thursday friday saturday sunday"
_STOPWORDS = default_stopwords() | set(_NEWS_WORDS.split())
_stem = lru_cache(maxsize=500_000)(PorterStemmer().stem)


@dataclass(frozen=True, slots=True)
class Sentence:
    article_id: str
    start: int
    text: str
    position: int  # within the article
    published: int  # days are ordinals
    mentioned: tuple[int, ...]
    stems: tuple[str, ...]


@dataclass(frozen=True)
class Corpus:
    """Sentences in the order of their articles. Every array has a row for each sentence."""

    sentences: Sequence[Sentence]
    article: np.ndarray  # numbered from 0
    stems: sparse.csr_array  # a stored 1 for each use of a stem, in reading order

    @property
    def n_articles(self) -> int:
        return int(self.article[-1]) + 1 if len(self.article) else 0


def read_article(article_id: str, text: str, published: date) -> list[Sentence]:
    """Split, tag and stem an article, once for all baselines."""
    sentences = []
    for position, (start, end) in enumerate(split_sentences(text)):
        sentence = text[start:end]
        days = dict.fromkeys(m.value.toordinal() for m in find_dates(sentence, published) if m.precision == "day")
        stems = tuple(_stem(word) for word in _WORD.findall(sentence.lower()) if word not in _STOPWORDS)
        sentences.append(Sentence(article_id, start, sentence, position, published.toordinal(), tuple(days), stems))
    return sentences


def gather(articles: Iterable[Sequence[Sentence]]) -> Corpus:
    """Make a corpus that does not depend on the order of the articles."""
    ordered = sorted(filter(None, articles), key=lambda article: (article[0].published, article[0].article_id))
    sentences = list(chain.from_iterable(ordered))
    column_of: dict[str, int] = {}
    columns = np.array([column_of.setdefault(stem, len(column_of)) for s in sentences for stem in s.stems], np.int32)
    ends = np.cumsum([0, *(len(s.stems) for s in sentences)], dtype=np.int32)
    stems = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), (len(sentences), len(column_of) or 1))
    return Corpus(sentences, np.repeat(np.arange(len(ordered)), [len(article) for article in ordered]), stems)


def sum_by(groups: np.ndarray, rows: sparse.csr_array) -> sparse.csr_array:
    """Add up the rows of each group. Groups are numbered from 0."""
    members = (groups.astype(np.int32), np.arange(len(groups), dtype=np.int32))
    return sparse.csr_array((np.ones(len(groups), rows.dtype), members)) @ rows


def document_frequency(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def spell(stem: str, sentences: Iterable[Sentence]) -> str:
    """The commonest word with this stem."""
    words = (word for sentence in sentences if stem in sentence.stems for word in _WORD.findall(sentence.text))
    uses = Counter(word for word in words if _stem(word.lower()) == stem)
    return max(uses, key=uses.__getitem__, default=stem)
