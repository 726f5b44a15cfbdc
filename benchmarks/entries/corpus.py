"""The articles that the scorers are fitted on, cleaned and split as a run would."""

from collections import Counter
from datetime import date
from pathlib import Path

from benchmarks.datasets import read_articles
from mtls_spark.config.entries import SentencesConfig
from mtls_spark.method.entries.reading import Article
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.sentences import split_sentences

# The later months of `daily` and `crawl` are left out, so that they can be judged unseen.
FILES = {
    "daily": "daily/articles/2025-0[234].jsonl.gz",
    "crawl": "crawl/2019-*.jsonl.gz",
    "timeline17": "timeline17/articles/*.jsonl.gz",
    "entities": "entities/articles/*.jsonl.gz",
}


def read_corpus(shared: Path, name: str) -> dict[str, Article]:
    """Read one of `FILES`, by id, without the sentences that so many articles repeat that they are boilerplate."""
    raw = read_articles(sorted((shared / "data").glob(FILES[name])))
    texts = [clean_text(one["text"]) for one in raw]
    spans = [split_sentences(text) for text in texts]
    seen = Counter(line for text, own in zip(texts, spans, strict=True) for line in {text[a:b] for a, b in own})
    most = SentencesConfig().boilerplate_articles
    return {
        one["id"]: Article(
            one.get("title") or "",
            date.fromisoformat(one["published"][:10]),
            text,
            [(start, end) for start, end in own if seen[text[start:end]] < most],
        )
        for one, text, own in zip(raw, texts, spans, strict=True)
    }
