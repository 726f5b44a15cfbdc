"""One segment of a corpus, with what all three summarizers need to know about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mtls_spark.evaluation.baselines.corpus import MAX_WORDS, MIN_WORDS, Corpus, Sentence, document_frequency, sum_by

MAX_DATES, SENTENCES_PER_DATE = 20, 2
KEYWORDS = 3
LEAD_SENTENCES = 5
LOOK_BACK_DAYS = 7  # a story's first event precedes its first report
REDUNDANT = 0.7  # the cosine at which a sentence repeats another

Summary = dict[int, list[Sentence]]  # by day, as an ordinal


@dataclass(frozen=True)
class Segment:
    """Every array has a row for each sentence."""

    sentences: Sequence[Sentence]
    counts: sparse.csr_array
    day: np.ndarray  # the first that the sentence names, or else that of publication
    published: np.ndarray
    usable: np.ndarray  # of a length to stand on a timeline
    on_topic: np.ndarray  # holds a keyword
    keywords: list[str]

    def covers(self, day: np.ndarray) -> np.ndarray:
        return (self.published[0] - LOOK_BACK_DAYS <= day) & (day <= self.published[-1])

    def candidates(self) -> np.ndarray:
        """The rows left by the keyword filter that tilse applies to a corpus, or all if it would leave none."""
        allowed = self.usable & self.covers(self.day)
        return np.flatnonzero(allowed & self.on_topic if (allowed & self.on_topic).any() else allowed)


def segments(corpus: Corpus, labels: np.ndarray) -> Iterator[Segment]:
    """Cut the corpus by its articles' labels, the largest segment first."""
    for label in sorted(set(labels), key=lambda label: (-np.count_nonzero(labels == label), label)):
        rows = np.flatnonzero(labels[corpus.article] == label)
        sentences = [corpus.sentences[row] for row in rows.tolist()]
        counts = corpus.stems[rows]
        keywords = _keywords([s for s in sentences if s.position < LEAD_SENTENCES])
        counts.sum_duplicates()
        yield Segment(
            sentences=sentences,
            counts=counts[:, document_frequency(counts) > 0],
            day=np.array([s.mentioned[0] if s.mentioned else s.published for s in sentences]),
            published=np.array([s.published for s in sentences]),
            usable=np.array([bool(s.stems) and MIN_WORDS <= len(s.text.split()) <= MAX_WORDS for s in sentences]),
            on_topic=np.array([any(word in s.stems for word in keywords) for s in sentences]),
            keywords=keywords,
        )


def _keywords(leads: Sequence[Sentence]) -> list[str]:
    """The originals are given a topic's keywords. Nobody knows a segment's, so take its leads' commonest stems."""
    uses = Counter(stem for sentence in leads for stem in dict.fromkeys(sentence.stems) if not stem.isdigit())
    return [stem for stem, _ in uses.most_common(KEYWORDS)]


def unit_vectors(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(normalize(counts.multiply(weights.astype(np.float32)).tocsr()))


def date_weighted_vectors(counts: sparse.csr_array, day_number: np.ndarray) -> sparse.csr_array:
    """Chieu and Lee's vectors: a stem weighs more, the fewer dates it is used on."""
    dates = np.maximum(document_frequency(sum_by(day_number, counts)), 3)
    return unit_vectors(counts, np.log(np.maximum((day_number.max() + 1) / dates, 1.01)))


def similarities(vectors: sparse.csr_array, others: sparse.csr_array) -> Iterator[tuple[slice, np.ndarray]]:
    """The dot products of `vectors` with `others`, some rows at a time to bound the memory."""
    used = document_frequency(others) > 0
    vectors, columns = vectors[:, used], others[:, used].T.toarray(order="C")
    for start in range(0, vectors.shape[0], 2048):
        rows = slice(start, start + 2048)
        yield rows, vectors[rows] @ columns


def repeats(vectors: sparse.csr_array, row: int) -> np.ndarray:
    """Which of the vectors say the same as that of `row`."""
    same = vectors @ vectors[[row]].toarray().ravel() >= REDUNDANT
    same[row] = True
    return same
