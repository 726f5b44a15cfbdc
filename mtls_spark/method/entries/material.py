"""What one timeline is written from.

An article is a row of `articles` that also has its `news_score`, the `named_days` of all its text, its `sentences`,
and as its `weight` the number of articles that it stands for. A sentence is a row of `sentences`; in the paper's
method, an event's exemplar also has its `event_score`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from mtls_spark.method.entries.reading import TITLE
from mtls_spark.method.entries.rows import SETTLES_AFTER, Row, is_scheduled, opening_of
from mtls_spark.method.entries.stretches import WHOLE, Stretch
from mtls_spark.text.terms import sentence_terms

_PER_DATE = 80  # sentences
_OPENING = 3  # sentences
_DAYS = 1 << 23  # more than there are


class Material:
    """`rows` are the sentences that may be printed, each with its article's columns, by date and the best first.

    Of a long timeline it is one `stretch`. The last also has the lines of each of the others, as `settled`.
    """

    def __init__(
        self,
        articles: Iterable[Row],
        pinned: Collection[str] = (),
        dropped: Collection[str] = (),
        stretch: Stretch = WHOLE,
        settled: Sequence[Sequence[Row]] = (),
    ) -> None:
        self.pinned, self.stretch, self.settled = pinned, stretch, settled
        self.articles = sorted(
            (_with_lead(article, dropped) for article in articles),
            key=lambda one: (one["published"], one["lead_text"], one["title"] or "", one["article_id"]),
        )
        self.sentences = [article | sentence for article in self.articles for sentence in article["sentences"]]
        by_date = defaultdict(list)
        for row in self.sentences:
            if row["sentence_id"] not in dropped:
                by_date[row["date"]].append(row)
        self.rows = [row for day in sorted(by_date) for row in self._best_of(by_date[day])]

    def _best_of(self, rows: list[Row]) -> list[Row]:
        """`rows` are in order of publication."""
        first = max(rows[0]["published"], rows[0]["date"])
        kept = [row for row in rows if (row["published"] - first).days <= SETTLES_AFTER]
        kept.sort(key=lambda row: (is_scheduled(row), -row["report_score"], row["text"]))
        chapters = {row["chapter_id"]: row for row in reversed(rows)} | {row["chapter_id"]: row for row in kept[::-1]}
        needed = [*chapters.values(), *(row for row in rows if row["sentence_id"] in self.pinned)]
        return list({row["sentence_id"]: row for row in kept[:_PER_DATE] + needed}.values())

    def column(self, name: str) -> np.ndarray:
        return np.array([row[name] for row in self.rows], float)

    def numbered(self, name: str) -> np.ndarray:
        """Give the rows that agree in a column the same number."""
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(row[name], len(numbers)) for row in self.rows])

    @cached_property
    def days(self) -> np.ndarray:
        return ordinals(self.rows, "date")

    @cached_property
    def published(self) -> np.ndarray:
        return ordinals(self.rows, "published")

    @cached_property
    def coverage(self) -> tuple[np.ndarray, np.ndarray]:
        """The timeline's days of publication so far, in order and with repeats, and the articles for each."""
        days, weights = zip(*self.stretch.unread, *((a["published"], a["weight"]) for a in self.articles), strict=True)
        return np.array([day.toordinal() for day in days]), np.array(weights)

    @cached_property
    def words(self) -> "DatedWords":
        return DatedWords([sentence_terms(row["text"], row["language"] or "en") for row in self.rows], self.days)

    @cached_property
    def openings(self) -> "DatedWords":
        """The words of each article's title and lead."""
        terms = [sentence_terms(opening_of(one), one["language"] or "en") for one in self.articles]
        return DatedWords(terms, ordinals(self.articles, "published"))


class DatedWords:
    """The terms of some texts, one text after another. The texts' `days` ascend."""

    def __init__(self, texts: Sequence[Sequence[int]], days: np.ndarray) -> None:
        self.days, self.lengths = days, np.array(list(map(len, texts)), np.int64)
        self.terms = np.fromiter(chain.from_iterable(texts), np.int64)
        self.owners = np.repeat(np.arange(len(texts)), self.lengths)
        self._index = np.sort(self.terms * _DAYS + days[self.owners])

    def shares(self, other: "DatedWords", days: np.ndarray, span: tuple[int, int], less: int, spare: int) -> np.ndarray:
        """For each term of the `other` texts, give the share of these that hold it, in a span around its text's day.

        `less` of those that hold it do not count, and `spare` texts are added that do not.
        """
        holding = count_within(self._index, other.terms * _DAYS + days[other.owners], *span)
        return np.maximum(holding - less, 0) / (count_within(self.days, days, *span) + spare)[other.owners]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Add up a value for each term by its text."""
        return np.bincount(self.owners, values, len(self.lengths))


def ordinals(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name].toordinal() for row in rows], np.int64)


def count_within(
    ascending: np.ndarray, around: np.ndarray, first: int, last: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Count, or weigh, the numbers that lie from `first` to `last` beyond each of `around`."""
    low, high = np.searchsorted(ascending, around + first), np.searchsorted(ascending, around + last, "right")
    if weights is None:
        return high - low
    sums = np.concatenate([[0], np.cumsum(weights)])
    return np.round(sums[high] - sums[low], 6)


def _with_lead(article: Row, dropped: Collection[str]) -> Row:
    """Add the article's `lead_text`: its best opening sentence. Nothing that an editor has dropped stands for it."""
    own = sorted(article["sentences"] or (), key=lambda one: (one["place"], one["text"]))
    openers = [one for one in own if one["place"] != TITLE and one["sentence_id"] not in dropped]
    opening = [one for one in openers if one["place"] < _OPENING] or openers[:1]
    lead = max(opening, key=lambda one: one["report_score"], default={"text": ""})
    untitled = any(one["sentence_id"] in dropped and (article["title"] or "").startswith(one["text"]) for one in own)
    return article | {"sentences": own, "lead_text": lead["text"], "title": None if untitled else article["title"]}
