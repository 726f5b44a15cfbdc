"""Step 2: read the used articles, a day at a time, and file them and their sentences under the day of their block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.stories.filing import RECALL_DAYS, late_arrivals
from mtls_spark.pipeline.reuse.dated import Axis, Dated
from mtls_spark.pipeline.reuse.shelf import Unit, keyed
from mtls_spark.pipeline.reuse.sql import broadcast, date_of, sql_date, sql_day, sql_digest
from mtls_spark.pipeline.steps.articles.crawl import BY_CRAWL
from mtls_spark.pipeline.steps.articles.settled import Articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.reading import OF_ARTICLE, OF_MENTION, OF_SENTENCE, READING, read_texts
from mtls_spark.store.schemas import schema

_FILINGS = schema("day:int arrived:int late:date key")
_ARTICLES = "SELECT *, coalesce(late, published) AS filed FROM {stored}"


@dataclass(frozen=True)
class Readings:
    """What was read from the used articles: the columns of `reading.ARTICLE` or `SENTENCE`, and `filed`."""

    articles: Dated  # by the day of publication, as are the mentions
    mentions: Dated
    filed_articles: Dated  # those with a sentence, labelled with their language
    filed_sentences: Dated  # each also has its `article_filed`


def read_articles(context: Context, articles: Articles) -> Readings:
    engine, used, config = context.engine, articles.used, context.config
    shelf = context.shelf("readings", READING, _axes(context), (config.sentences, context.method.by_events))
    late = {} if context.method.by_events else _late_days(used)

    def unit(day: int) -> Unit:
        runs = sorted(int(tally.label or 0) for tally in used.days[day])
        return Unit(day, [{"day": day, "arrived": run, "late": late.get((run, day))} for run in runs], [(used, [day])])

    def read(filings: pa.Table, rows: Frame) -> Frame:
        days, reading = filings["day"].to_pylist(), sql_digest("concat(article_id, dropped, '/', coalesce(source, ''))")
        wanted = engine.sql(
            f"""SELECT /*+ BROADCAST(f) */ f.key, f.late, {reading} AS reading,
                       article_id, published, source, title, dropped, {BY_CRAWL} AS by_crawl
                FROM {{used}} u JOIN {{filings}} f ON u.day = f.day AND u.arrived = f.arrived""",
            used=rows,
            filings=engine.table(filings.cast(_FILINGS)),
        )
        return _read_the_unread(context, wanted, shelf.last_stored(set(days)), articles.texts, days)

    shelf.fill(list(map(unit, used.days)), read)
    published = shelf.along("published")
    context.progress.counts["articles_with_a_cut_sentence"] = sum(t.n for t in published.tallies if t.label == "1")
    mentions = _each_of("mentions", OF_MENTION, "article_id, published")
    return Readings(
        published,
        published.through(lambda rows: engine.sql(mentions, stored=rows)),
        shelf.along("filed"),
        shelf.along("sentences"),
    )


def _axes(context: Context) -> Mapping[str, Axis]:
    """A sentence is filed under its own date if that is near its publication, so that a recall changes no old block."""
    near = f"IF(abs(datediff(published, date)) <= {RECALL_DAYS}, date, published)"
    shared = ", ".join(["key", "row_digest", "late", *OF_ARTICLE.names])
    sentences = f"""SELECT *, coalesce(late, {"date" if context.method.by_events else near}) AS filed,
                           coalesce(late, published) AS article_filed
                    FROM ({_each_of("sentences", OF_SENTENCE, shared)})"""
    return {
        "published": Axis(sql_day("published"), _ARTICLES, label="CAST(n_cut AS STRING)"),
        "filed": Axis(sql_day("filed"), f"{_ARTICLES} WHERE n_sentences > 0", label="language"),
        "sentences": Axis(sql_day("filed"), sentences),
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
    columns, task = ", ".join(READING.names[1:]), partial(read_texts, context.method, context.config.sentences)
    return engine.sql(
        f"""SELECT * FROM {{read}} UNION ALL
            SELECT w.key, w.late, e.* FROM (SELECT {columns} FROM {{earlier}}) e
            JOIN {{wanted}} w ON e.reading = w.reading""",
        read=engine.map(with_texts, task, keyed(READING), spread_by="reading"),
        earlier=earlier,
        wanted=wanted,
    )
