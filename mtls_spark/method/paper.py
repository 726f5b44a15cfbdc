"""Where the paper reads an article and writes a timeline in its own way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.evidence import as_lines
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.reading import Article, Sentence
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.scorer import Chosen, score_article
from mtls_spark.method.entries.timeline import Timeline, of_dates


def choose_sentences(article: Article, source: str | None, sentences: Sequence[Sentence]) -> Chosen:
    """Keep every sentence, and date it by the first day that it names."""
    dated = []
    for one in sentences:
        day = next((mention.value for mention in one.mentions if mention.precision == "day"), None)
        dated.append(replace(one, date=day or article.published, date_stated=bool(day), day_is_aside=False))
    news_score, scores = score_article(article, dated)
    return news_score, list(zip(dated, scores, strict=True))


def write_timeline(material: Material, config: TimelinesConfig) -> Timeline:
    """Print the exemplars of each day's best events, and keep the days with the best of all."""
    exemplars, articles = defaultdict(list), Counter[object]()
    for row in sorted(material.rows, key=lambda row: -(row["event_score"] or 0)):
        if row["event_score"] is not None or row["sentence_id"] in material.pinned:
            exemplars[row["date"]].append(row)
    for one in material.articles:
        articles.update(dict.fromkeys((one["published"], *(one["named_days"] or ())), one["weight"]))
    rows: list[Row] = []
    for day, own in sorted(exemplars.items()):
        of_day = {"date_score": own[0]["event_score"] or 0, "date_articles": round(articles[day]), "may_be_entry": True}
        pinned = [row for row in own if row["sentence_id"] in material.pinned]
        best = [*pinned, *(row for row in own if row not in pinned)][: max(config.sentences_per_date, len(pinned))]
        rows += [row | of_day | {"score": row["event_score"], "position": n} for n, row in enumerate(best, start=1)]
    ranked = sorted(rows, key=lambda row: -row["date_score"])
    return of_dates(as_lines(rows, material.sentences), [row["date"] for row in ranked], material.pinned, config)
