"""Step 1: clean each record, and settle which of them are the articles to use."""

import re
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.identity import article_identity
from mtls_spark.method.today import AHEAD, Day, Today, find_today
from mtls_spark.pipeline.steps.caching import Job, fill, prefilter
from mtls_spark.pipeline.steps.copies import find_copies
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.copies import band_keys, signature
from mtls_spark.text.dates.languages import tables_digest
from mtls_spark.text.digest import digest
from mtls_spark.text.language import detect_language
from mtls_spark.text.sentences import split_sentences

# The public table `texts` is this cache. Its other columns are private.
TEXTS = schema(
    "key article_id text _language _identity _content _signature:bytes _bands:int[] _spans:bytes _lines:int[]"
)
_NOT_A_WORD = re.compile(r"\W+")


def newest_day(job: Job, records: Frame) -> date:
    """Tell the day that the run takes for today: `scope.as_of`, or else the newest that the crawl has reached."""
    as_of = job.config.scope.as_of
    return date.fromisoformat(as_of) if as_of else _today(job, records).day


def _today(job: Job, records: Frame) -> Today:
    days = job.engine.sql(
        """SELECT published AS date, count(DISTINCT coalesce(url || coalesce(title, ''), article_id)) AS articles,
                  count(IF(abs(fetched DIV 86400 - datediff(published, DATE '1970-01-01')) <= 1, 1, NULL)) > 0
                      AS crawled_then
           FROM {records} WHERE status IS NULL GROUP BY published""",
        records=records,
    )
    return find_today([Day(**row) for row in job.engine.collect(days).to_pylist()])


def texts_version() -> str:
    return code_version(_parse, tables_digest())


def parse_records(job: Job, records: Frame) -> Frame:
    """Return the `texts` cache, with a row for every usable record."""
    wanted = job.engine.sql("SELECT article_id AS key FROM {records} WHERE status IS NULL", records=records)

    def compute(missing: Frame, count: int) -> Frame:
        job.progress.counts["articles_parsed"] = count
        raw = job.engine.sql(
            """SELECT article_id, input_id, url, source, published, text
               FROM {records} r LEFT SEMI JOIN {missing} m ON r.article_id = m.key WHERE status IS NULL""",
            records=prefilter(job, records, "article_id", missing, "key"),
            missing=missing,
        )
        return job.engine.map(raw, _parse, TEXTS, spread_by="article_id")

    return fill(job, "texts", texts_version(), TEXTS, wanted, compute)


def settle_articles(job: Job, records: Frame, texts: Frame, languages: list[str] | None, today: date) -> Frame:
    """Give every record its status. `languages` are the ones to use, or None for all."""
    engine = job.engine
    versions = engine.keep(_settle_versions(job, _apply_scope(job, records, texts, languages, today)))
    copies = find_copies(job, engine.sql("SELECT * FROM {versions} WHERE status = 'used'", versions=versions), texts)
    return engine.keep(
        engine.sql(
            """SELECT v.article_id, v.input_id, v.url, v.source, v.title, v.published, v.language, v.file, v.position,
                      IF(own.original IS NULL, v.status, 'duplicate') AS status,
                      coalesce(own.reason, v.reason) AS reason,
                      coalesce(own.original, twins.original, v.duplicate_of) AS duplicate_of
               FROM {versions} v
               LEFT JOIN {copies} own ON v.article_id = own.article_id
               LEFT JOIN {copies} twins ON v.duplicate_of = twins.article_id""",
            versions=versions,
            copies=copies,
        )
    )


def _parse(records: pa.Table) -> pa.Table:
    rows = []
    for record in records.to_pylist():
        text = clean_text(record["text"] or "")
        language = detect_language(text)
        spans = split_sentences(text, language)
        sketch = signature(text)
        rows.append(
            {
                "key": record["article_id"],
                "article_id": record["article_id"],
                "text": text,
                "_language": language,
                "_identity": article_identity(record),
                "_content": digest(_NOT_A_WORD.sub("", text.lower().replace(" ", ""))) if spans else None,
                "_signature": sketch,
                "_bands": band_keys(sketch),
                "_spans": np.array(spans, "<i4").tobytes(),
                "_lines": [int(digest(text[start:end])[:15], 16) for start, end in spans],
            }
        )
    return pa.Table.from_pylist(rows, TEXTS)


def _apply_scope(job: Job, records: Frame, texts: Frame, languages: list[str] | None, today: date) -> Frame:
    """Join the records to their texts. Set `reason` where a record takes no part, and `unwanted` where it still
    replaces its older versions."""
    engine, scope = job.engine, job.config.scope
    frames = {"records": records, "texts": texts}
    if scope.as_of:
        next_midnight = ((date.fromisoformat(scope.as_of) - date(1970, 1, 1)).days + 1) * 86400
        unseen = f"r.published > DATE '{scope.as_of}' OR r.fetched >= {next_midnight} THEN 'later than scope.as_of'"
    else:
        unseen = f"r.published > DATE '{_today(job, records).horizon}' THEN '{AHEAD}'"
    unwanted = ["WHEN false THEN ''"]
    joins, source = "", "r.source"
    if names := job.config.sources.names():
        frames["spellings"] = engine.table(pa.table({"spelling": list(names), "name": list(names.values())}))
        joins += " LEFT JOIN {spellings} sp ON lower(trim(r.source)) = sp.spelling"
        source = "coalesce(sp.name, r.source)"
    if languages is not None:
        frames["languages"] = engine.table(pa.table({"code": sorted({*languages, "und"})}))
        joins += " LEFT JOIN {languages} l ON t._language = l.code"
        unwanted.append("WHEN l.code IS NULL THEN concat('language not in encoder.languages: ', t._language)")
    if scope.window_days:
        unwanted.append(
            f"WHEN datediff(DATE '{today}', r.published) >= {scope.window_days} THEN 'older than scope.window_days'"
        )
    if scope.query:
        titled = engine.sql(
            "SELECT r.article_id, r.title, t.text FROM {records} r JOIN {texts} t ON r.article_id = t.key", **frames
        )
        frames["matches"] = engine.map(titled, partial(_matching, scope.query), schema("article_id"))
        joins += " LEFT JOIN {matches} m ON r.article_id = m.article_id"
        unwanted.append("WHEN m.article_id IS NULL THEN 'does not match scope.query'")
    return engine.sql(
        f"""SELECT r.article_id, r.input_id, r.url, {source} AS source, r.title, r.published, r.fetched,
                   r.run_number, r.status AS given_status, r.reason AS note,
                   t._language AS language, t._content AS content,
                   coalesce(t._identity, r.article_id) AS identity,
                   IF(r.status IS NULL, NULL, r.file) AS file, IF(r.status IS NULL, NULL, r.position) AS position,
                   CASE WHEN r.status IS NOT NULL THEN coalesce(r.reason, r.status)
                        WHEN {unseen}
                        WHEN t._content IS NULL THEN 'no text is left after cleaning' END AS reason,
                   CASE {" ".join(unwanted)} END AS unwanted
            FROM {{records}} r LEFT JOIN {{texts}} t ON r.article_id = t.key AND r.status IS NULL {joins}""",
        **frames,
    )


def _matching(query: str, articles: pa.Table) -> pa.Table:
    # Scripts without spaces have no word boundaries to ask for.
    patterns = [
        re.compile(re.escape(word) if word[0] > "\u0e00" else rf"\b{re.escape(word)}\b", re.IGNORECASE)
        for word in (word.strip("\"'“”,") for word in query.split())
        if word
    ]
    texts = (f"{row['title'] or ''}\n{row['text']}" for row in articles.to_pylist())
    return articles.filter(pa.array([all(pattern.search(text) for pattern in patterns) for text in texts], pa.bool_()))


def _settle_versions(job: Job, scoped: Frame) -> Frame:
    """Of an article's versions take the newest text, under the first date on which that text was published."""
    return job.engine.sql(
        """WITH grouped AS (
               SELECT *, IF(reason IS NULL, identity, article_id) AS versions FROM {scoped}
           ), timed AS (
               SELECT *,
                      count(fetched) OVER (PARTITION BY versions) = count(*) OVER (PARTITION BY versions)
                          AS all_timed
               FROM grouped
           ), newest AS (
               SELECT *, first_value(content) OVER (
                   PARTITION BY versions
                   ORDER BY IF(all_timed, fetched, 0) DESC, run_number DESC, coalesce(fetched, 0) DESC,
                            published DESC, content
               ) AS newest_content FROM timed
           ), kept AS (
               SELECT *, first_value(article_id) OVER (
                   PARTITION BY versions
                   ORDER BY IF(content = newest_content, 0, 1), published, coalesce(fetched, 0) DESC,
                            IF(all_timed, 0, run_number) DESC, article_id
               ) AS kept_id FROM newest
           )
           SELECT article_id, input_id, url, source, title, published, fetched, language, content, file, position,
                  CASE WHEN reason IS NOT NULL THEN coalesce(given_status, 'excluded')
                       WHEN content <> newest_content THEN 'superseded'
                       WHEN unwanted IS NOT NULL THEN 'excluded'
                       WHEN article_id <> kept_id THEN 'duplicate'
                       ELSE 'used' END AS status,
                  CASE WHEN reason IS NOT NULL THEN reason
                       WHEN content <> newest_content THEN 'a later version replaces it'
                       WHEN unwanted IS NOT NULL THEN unwanted
                       WHEN article_id <> kept_id THEN 'the same page, crawled again'
                       ELSE note END AS reason,
                  IF(article_id <> kept_id AND (unwanted IS NULL OR content <> newest_content), kept_id, NULL)
                      AS duplicate_of
           FROM kept""",
        scoped=scoped,
    )
