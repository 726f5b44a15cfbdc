"""Giving each record its status: out of scope, an earlier version, a copy, or an article to use."""

import re
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.today import AHEAD, Today
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.articles.copies import find_copies
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

# The last two describe the article that stands for the record: its `day` of publication, and the first run that
# brought one of its versions or copies.
SETTLED = schema(
    "article_id input_id url source title published:date language file position status reason duplicate_of"
    " day:int arrived:int"
)


def settle_records(context: Context, records: Frame, texts: Frame, languages: list[str] | None, today: Today) -> Frame:
    """Return the columns of `SETTLED`. `languages` are the ones to use, or None for all."""
    engine = context.engine
    versions = engine.keep(_settle_versions(context, _apply_scope(context, records, texts, languages, today)))
    used = engine.sql("SELECT * FROM {versions} WHERE status = 'used'", versions=versions)
    query = f"""WITH folded AS (
                    SELECT v.article_id, v.input_id, v.url, v.source, v.title, v.published, v.language, v.file,
                           v.position, v.run_number, IF(own.original IS NULL, v.status, 'duplicate') AS status,
                           coalesce(own.reason, v.reason) AS reason,
                           coalesce(own.original, twins.original, v.duplicate_of) AS duplicate_of
                    FROM {{versions}} v
                    LEFT JOIN {{copies}} own ON v.article_id = own.article_id
                    LEFT JOIN {{copies}} twins ON v.duplicate_of = twins.article_id
                )
                SELECT {", ".join(SETTLED.names[:-2])}, min(run_number) OVER w AS arrived,
                       coalesce(max(IF(duplicate_of IS NULL, {sql_day("published")}, NULL)) OVER w, 0) AS day
                FROM folded WINDOW w AS (PARTITION BY coalesce(duplicate_of, article_id))"""
    return engine.keep(engine.sql(query, versions=versions, copies=find_copies(context, used, texts)))


def _apply_scope(context: Context, records: Frame, texts: Frame, languages: list[str] | None, today: Today) -> Frame:
    """Join the records to their texts. Set `reason` where a record takes no part, and `unwanted` where it still
    replaces its older versions."""
    engine, scope = context.engine, context.config.scope
    frames = {"records": records, "texts": texts}
    if scope.as_of:
        next_midnight = ((date.fromisoformat(scope.as_of) - date(1970, 1, 1)).days + 1) * 86400
        unseen = f"r.published > DATE '{scope.as_of}' OR r.fetched >= {next_midnight} THEN 'later than scope.as_of'"
    else:
        unseen = f"r.published > DATE '{today.horizon}' THEN '{AHEAD}'"
    unwanted = ["WHEN false THEN ''"]
    joins, source = "", "r.source"
    if names := context.config.sources.names():
        frames["spellings"] = engine.table(pa.table({"spelling": list(names), "name": list(names.values())}))
        joins += " LEFT JOIN {spellings} sp ON lower(trim(r.source)) = sp.spelling"
        source = "coalesce(sp.name, r.source)"
    if languages is not None:
        frames["languages"] = engine.table(pa.table({"code": sorted({*languages, "und"})}))
        joins += " LEFT JOIN {languages} l ON t._language = l.code"
        unwanted.append("WHEN l.code IS NULL THEN concat('language not in encoder.languages: ', t._language)")
    if scope.window_days:
        unwanted.append(
            f"WHEN datediff(DATE '{today.day}', r.published) >= {scope.window_days} THEN 'older than scope.window_days'"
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


def _settle_versions(context: Context, scoped: Frame) -> Frame:
    """Of an article's versions take the newest text, under the first date on which that text was published."""
    return context.engine.sql(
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
                  run_number,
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
