"""Reading one article: dropping its boilerplate, and picking, dating and scoring its sentences."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from mtls_spark.config.entries import SentencesConfig
from mtls_spark.method.choice import Method
from mtls_spark.method.entries.reading import TITLE, Article, Sentence, pick_sentences
from mtls_spark.method.entries.scorer import Chosen
from mtls_spark.method.vectors import heaviest_term
from mtls_spark.pipeline.reuse.shelf import keyed
from mtls_spark.pipeline.steps import profiles
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest
from mtls_spark.text.sentences import MAX_CHARS

_AT_ONCE = 128  # articles
# `subject` is an article's heaviest term, and `content` a digest of its text without boilerplate: they order rows
# where ids, which hang on titles and URLs, must not.
OF_ARTICLE = schema("article_id published:date source subject:int content")
OF_SENTENCE = schema(
    "sentence_id text_key char_start:int char_end:int place:int text date:date date_stated:bool flaws"
    " report_score:float"
)
OF_MENTION = schema("sentence_id expression value:date precision")
SENTENCE = pa.schema([*OF_ARTICLE, *OF_SENTENCE])
ARTICLE = pa.schema(
    [*OF_ARTICLE, *schema("n_sentences:int n_cut:int news_score:float named_days:date[]"), *profiles.PROFILE]
)
READING = pa.schema(
    [
        # `reading` is a digest of all that the row was made from. An article that came `late` is filed under that day.
        *schema("late:date reading"),
        *ARTICLE,
        ("sentences", pa.list_(pa.struct(OF_SENTENCE))),
        ("mentions", pa.list_(pa.struct(OF_MENTION))),
    ]
)


def read_texts(method: Method, config: SentencesConfig, texts: pa.Table) -> Iterator[pa.Table]:
    """Each pass goes over many articles before the next begins, which keeps its code and tables in the CPU's cache."""
    for start in range(0, texts.num_rows, _AT_ONCE):
        rows = texts.slice(start, _AT_ONCE).to_pylist()
        articles = list(map(_without_boilerplate, rows))
        described = [row | _describe(article) for row, article in zip(rows, articles, strict=True)]
        picked = [pick_sentences(article, config) for article in articles]
        chosen = list(map(method.choose_sentences, articles, (row["source"] for row in rows), picked))
        yield pa.Table.from_pylist(list(map(_reading, described, articles, picked, chosen)), keyed(READING))


def _without_boilerplate(row: dict) -> Article:
    dropped = {int(line) for line in row["dropped"].split(",") if line}
    all_spans = np.frombuffer(row["spans"], "<i4").reshape(-1, 2).tolist()
    spans = [(start, end) for (start, end), line in zip(all_spans, row["lines"], strict=True) if line not in dropped]
    return Article(row["title"] or "", row["published"], row["text"], spans, row["language"])


def _describe(article: Article) -> dict:
    body = "\n".join(article.text[start:end] for start, end in article.spans)
    profile = profiles.describe(article.title, body, article.language)
    return profile | {"subject": heaviest_term(profile["terms"]), "content": digest(body)}


def _reading(row: dict, article: Article, picked: list[Sentence], scored: Chosen) -> dict:
    news_score, chosen = scored
    sentences, mentions = [], list[dict]()
    for one, score in chosen:
        words = (article.title if one.place == TITLE else article.text)[one.start : one.end]
        sentence_id = digest(row["article_id"], *(["title"] if one.place == TITLE else [one.start, one.end]))
        sentences.append(
            {
                "sentence_id": sentence_id,
                "text_key": digest(words),
                "char_start": one.start,
                "char_end": one.end,
                "place": one.place,
                "text": words,
                "date": one.date,
                # A date that counts from a fetch time is a guess.
                "date_stated": one.date_stated and (not row["by_crawl"] or str(one.date.year) in words),
                "flaws": " ".join(sorted(one.flaws)),
                "report_score": score,
            }
        )
        for m in one.mentions:
            expression = article.text[m.start : m.end]
            mentions.append(
                {"sentence_id": sentence_id, "expression": expression, "value": m.value, "precision": m.precision}
            )
    return row | {
        "n_sentences": len(sentences),
        # The splitter cuts an endless sentence at the last space before MAX_CHARS.
        "n_cut": int(any(end - start > 0.9 * MAX_CHARS for start, end in article.spans)),
        "news_score": news_score,
        # A sentence that is not worth embedding still shows that its article points to a day.
        "named_days": sorted({m.value for one in picked for m in one.mentions if m.precision == "day"}),
        "sentences": sentences,
        "mentions": mentions,
    }
