"""Step 2: read the used articles, a day at a time, and file them and their sentences under the day of their block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.stories.filing import RECALL_DAYS, late_arrivals
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import day_of, unit_key
from mtls_spark.pipeline.reuse.sql import broadcast, date_of, sql_date, sql_day, sql_digest, sql_joined
from mtls_spark.pipeline.steps.articles.crawl import BY_CRAWL
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.reading import OF_ARTICLE, OF_MENTION, OF_SENTENCE, READING, read_texts, reading_version
from mtls_spark.store.schemas import schema

_FILINGS = schema("key day:int arrived:int late:date")
_ARTICLES = "SELECT *, coalesce(late, published) AS filed FROM {stored}"


@dataclass(frozen=True)
class Readings:
    """What was read from the used articles: the columns of `reading.ARTICLE` or `SENTENCE`, and `filed`."""

    version: str
    articles: Dated  # by the day of publication, as are the mentions
    mentions: Dated
    filed_articles: Dated  # only those with a sentence are tallied, by their language
    filed_sentences: Dated  # each also has its `article_filed`


def read_articles(context: Context, articles: Articles) -> Readings:
    engine, used, version = context.engine, articles.used, reading_version(context.config.sentences)
    shelf = context.shelf("readings", version, READING, _axes(context))
    late = _late_days(used) if context.config.stories.merge else {}
    filings = {}
    for day, tallies in used.days.items():
        own = [(run, late.get((run, day))) for run in sorted(int(tally.label or 0) for tally in tallies)]
        # Which run brought an article is of no account unless it came late.
        key = unit_key(day, used.digest([day]), any(filed for _, filed in own) and (own, sorted(tallies)))
        filings[key] = [{"key": key, "day": day, "arrived": run, "late": filed} for run, filed in own]

    def compute(keys: list[str]) -> Frame:
        days = list(map(day_of, keys))
        reading = sql_digest("concat(article_id, dropped, '/', coalesce(source, ''))")
        wanted = engine.sql(
            f"""SELECT /*+ BROADCAST(f) */ f.key, f.late, {reading} AS reading,
                       article_id, published, source, title, dropped, {BY_CRAWL} AS by_crawl
                FROM {{used}} u JOIN {{filings}} f ON u.day = f.day AND u.arrived = f.arrived""",
            used=used.on(days),
            filings=engine.table(pa.Table.from_pylist([row for key in keys for row in filings[key]], _FILINGS)),
        )
        last_stored = {day_of(key): key for key in shelf.stored}
        earlier = shelf.rows([last_stored[day] for day in days if day in last_stored])
        return _read_the_unread(context, wanted, earlier, articles.texts, days)

    shelf.fill(filings, compute)
    published = shelf.along("published")
    context.progress.counts["articles_with_a_cut_sentence"] = sum(t.n for t in published.tallies if t.label == "1")
    mentions = _each_of("mentions", OF_MENTION, "article_id, published")
    return Readings(
        version,
        published,
        published.through(lambda rows: engine.sql(mentions, stored=rows)),
        shelf.along("filed"),
        shelf.along("sentences"),
    )


def _axes(context: Context) -> Mapping[str, Axis]:
    """A sentence is filed under its own date if that is near its publication, so that a recall changes no old block."""
    near = f"IF(abs(datediff(published, date)) <= {RECALL_DAYS}, date, published)"
    sentences = f"""SELECT *, coalesce(late, {near if context.config.stories.merge else "date"}) AS filed,
                           coalesce(late, published) AS article_filed
                    FROM ({_each_of("sentences", OF_SENTENCE, ", ".join(["key", "late", *OF_ARTICLE.names]))})"""
    return {
        "published": Axis(sql_day("published"), "reading", _ARTICLES, label="CAST(n_cut AS STRING)"),
        "filed": Axis(sql_day("filed"), "IF(n_sentences > 0, reading, NULL)", _ARTICLES, label="language"),
        "sentences": Axis(sql_day("filed"), sql_joined("sentence_id", "content", "source", "article_filed"), sentences),
    }


def _each_of(column: str, own: pa.Schema, shared: str) -> str:
    fields = ", ".join(f"item.`{name}` AS `{name}`" for name in own.names)
    return f"SELECT {shared}, {fields} FROM (SELECT {shared}, explode({column}) AS item FROM {{stored}})"


def _late_days(used: Dated) -> dict[tuple[int, int], date]:
    """Give, for each run and day of publication that came late, the day to file under."""
    counts = {(int(tally.label or 0), tally.day): tally.n for tally in used.tallies}
    return {(run, day): date_of(filed) for run, day, filed in late_arrivals(counts)}


def _read_the_unread(context: Context, wanted: Frame, earlier: Frame, texts: Frame, days: Sequence[int]) -> Frame:
    """Take from the `earlier` rows of these days each article that was read with the same lines dropped."""
    engine = context.engine
    query = "SELECT w.* FROM {wanted} w LEFT ANTI JOIN {earlier} e ON w.reading = e.reading"
    unread = engine.keep(engine.sql(query, wanted=wanted, earlier=earlier))
    if count := engine.count(unread):
        context.progress.counts["articles_read"] = count
    with_texts = engine.sql(
        f"""SELECT {broadcast("u", count)} u.*, t.text, t._language AS language, t._spans AS spans, t._lines AS lines
            FROM {{texts}} t JOIN {{unread}} u ON u.article_id = t.key
            WHERE t._published BETWEEN {sql_date(min(days))} AND {sql_date(max(days))}""",
        unread=unread,
        texts=texts,
    )
    columns = ", ".join(READING.names[2:])
    return engine.sql(
        f"""SELECT * FROM {{read}} UNION ALL
            SELECT w.key, w.late, e.* FROM (SELECT {columns} FROM {{earlier}}) e
            JOIN {{wanted}} w ON e.reading = w.reading""",
        read=engine.map(with_texts, partial(read_texts, context.config.sentences), READING, spread_by="reading"),
        earlier=earlier,
        wanted=wanted,
    )
