"""The headline of a story or a chapter, and a story's latest.

An article is a row with `title`, `lead_text`, `source`, `published`, `language`, and `news_score`.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from mtls_spark.method.entries.rows import IS_NEWS, Row, opening_of, terms_of
from mtls_spark.text.terms import count_words
from mtls_spark.text.titles import bare_title, is_plain_title

_MAX_CHARS = 120
_FORMULA_CHARS = 40
_LATEST_DAYS = 2
# What someone says, or what may yet happen, tells less than what was done.
_NO_DEED = re.compile(
    r"\b(?:says?|said|claims|warns|urge[sd]|defends|hits out|shows|could|might|must|expected|ahead of|set to)\b",
    re.IGNORECASE,
)


def fit_to_name(articles: Sequence[Row], language: str) -> Sequence[Row]:
    """Keep the articles of the preferred language, if there are any. Leave out those without a title that open in
    nearly the same words as two others: that is a site's formula, and not the story."""
    articles = [article for article in articles if article["language"] == language] or articles
    openings = [(article["lead_text"] or "")[:_FORMULA_CHARS] for article in articles]
    seen = Counter(openings)
    return [one for one, words in zip(articles, openings, strict=True) if one["title"] or seen[words] < 3] or articles


def headline(articles: Sequence[Row]) -> str:
    """Take the news title that says most of what all the articles say. Without titles, take the start of a lead."""
    return _best(articles, articles)


def latest_headline(articles: Sequence[Row]) -> str:
    """The same among the story's last news reports."""
    news = [article for article in articles if article["news_score"] >= IS_NEWS] or articles
    last = max(article["published"] for article in news)
    return _best([article for article in news if (last - article["published"]).days < _LATEST_DAYS], articles)


def _best(among: Sequence[Row], articles: Sequence[Row]) -> str:
    counts = Counter(term for one in articles for term in terms_of(opening_of(one), one["language"]))
    busy = Counter(article["published"] for article in articles)

    def merit(choice: tuple[str, Row]) -> tuple[float, str]:
        text, article = choice
        terms = terms_of(text, article["language"])
        # The root keeps the story's one name from outweighing what happened. Its own article does not count.
        said = math.fsum(math.sqrt(max(counts[term] - 0.9, 0)) for term in terms) / math.sqrt(max(len(terms), 6))
        plain = (1 if is_plain_title(text) else 0.75) * (0.85 if _NO_DEED.search(text) else 1)
        return said * plain * (0.2 + article["news_score"]) * busy[article["published"]] ** 0.15, text

    titles = [(bare_title(one["title"] or "", one["source"]), one) for one in among]
    usable = [(title, one) for title, one in titles if count_words(title) >= 3 and len(title) <= _MAX_CHARS]
    others = ((_shortened(one["lead_text"] or title), one) for title, one in titles)
    return max(usable or others, key=merit)[0]


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_CHARS else textwrap.wrap(text, _MAX_CHARS - 1)[0].rstrip(",;:") + "…"
