"""Giving each record its status: out of scope, an earlier version, a copy, or an article to use."""

import re
from datetime import date
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.formats.record import CUT_SHORT
from mtls_spark.method.identity import split_articles, version_in_use
from mtls_spark.method.today import AHEAD, NOT_FRESH
from mtls_spark.pipeline.reuse.sql import day_number, sql_day, sql_in
from mtls_spark.pipeline.steps.articles.copies import find_copies
from mtls_spark.pipeline.steps.articles.crawl import BY_CRAWL, Crawl
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema

# The last two describe the article that stands for the record: its `day` of publication, and the first run that
# brought one of its versions or copies.
SETTLED = schema(
    "article_id input_id url source title published:date language file position status reason duplicate_of"
    " day:int arrived:int"
)
_NOT_YET = 1 << 40  # an article ahead of the crawl counts as the last to arrive, or all after it would seem late
_VERSIONS = schema("article_id kept_id outdated")


def settle_records(context: Context, records: Frame, texts: Frame, languages: list[str] | None, crawl: Crawl) -> Frame:
    """Return the columns of `SETTLED`. `languages` are the ones to use, or None for all."""
    engine = context.engine
    versions = engine.keep(
        _settle_versions(context, engine.keep(_apply_scope(context, records, texts, languages, crawl)), texts)
    )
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
                SELECT {", ".join(SETTLED.names[:-2])},
                       min(IF(published > DATE '{crawl.today.horizon}', {_NOT_YET}, run_number)) OVER w AS arrived,
                       coalesce(max(IF(duplicate_of IS NULL, {sql_day("published")}, NULL)) OVER w, 0) AS day
                FROM folded WINDOW w AS (PARTITION BY coalesce(duplicate_of, article_id))"""
    return engine.keep(engine.sql(query, versions=versions, copies=find_copies(context, used, texts)))


def _apply_scope(context: Context, records: Frame, texts: Frame, languages: list[str] | None, crawl: Crawl) -> Frame:
    """Join the records to their texts. Set `reason` where a record takes no part, and `unwanted` where it still
    replaces its older versions."""
    engine, scope, today = context.engine, context.config.scope, crawl.today
    frames = {"records": records, "texts": texts}
    if scope.as_of:
        next_midnight = ((date.fromisoformat(scope.as_of) - date(1970, 1, 1)).days + 1) * 86400
        unseen = f"r.published > DATE '{scope.as_of}' OR r.fetched >= {next_midnight} THEN 'later than scope.as_of'"
    else:
        unseen = f"r.published > DATE '{today.last_used}' THEN '{AHEAD}'"
    unfresh = sql_in(sql_day("r.published"), list(map(day_number, crawl.unfresh)))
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
                   r.run_number, r.status AS given_status,
                   IF(r.published > DATE '{today.horizon}', '{AHEAD}' || coalesce('; ' || r.reason, ''), r.reason)
                       AS note,
                   t._language AS language, t._content AS content,
                   t._page AS page,
                   IF(r.status IS NULL, NULL, r.file) AS file, IF(r.status IS NULL, NULL, r.position) AS position,
                   CASE WHEN r.status IS NOT NULL THEN coalesce(r.reason, r.status)
                        WHEN {BY_CRAWL} AND {unfresh} THEN '{NOT_FRESH}'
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


def _settle_versions(context: Context, scoped: Frame, texts: Frame) -> Frame:
    """Give each record its status among those of its page."""
    engine = context.engine
    shared = engine.sql(
        f"""SELECT s.article_id, s.page, s.url, s.published, s.fetched, s.run_number, s.content,
                   coalesce(s.note, '') LIKE '%{CUT_SHORT}%' AS cut_short,
                   t._signature AS signature, t._words AS words, t._notice AS notice
            FROM {{texts}} t JOIN (
                SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY page) AS n FROM {{scoped}} WHERE reason IS NULL)
                WHERE n > 1
            ) s ON t.key = s.article_id""",
        scoped=scoped,
        texts=texts,
    )
    return engine.sql(
        """SELECT s.article_id, input_id, url, source, title, published, fetched, language, content, file, position,
                  run_number,
                  CASE WHEN reason IS NOT NULL THEN coalesce(given_status, 'excluded')
                       WHEN outdated IS NOT NULL THEN 'superseded'
                       WHEN unwanted IS NOT NULL THEN 'excluded'
                       WHEN kept_id IS NOT NULL THEN 'duplicate'
                       ELSE 'used' END AS status,
                  coalesce(reason, outdated, unwanted, IF(kept_id IS NULL, note, 'the same page, crawled again'))
                      AS reason,
                  IF(unwanted IS NULL OR outdated IS NOT NULL, kept_id, NULL) AS duplicate_of
           FROM {scoped} s LEFT JOIN {others} o ON s.article_id = o.article_id""",
        scoped=scoped,
        others=engine.map_groups(shared, ["page"], ["published", "content", "article_id"], _other_versions, _VERSIONS),
    )


def _other_versions(records: pa.Table) -> pa.Table:
    """List the records for which another stands. `outdated` says why, unless the two have the same text."""
    rows = []
    for versions in split_articles(records.to_pylist()):
        kept, stubs = version_in_use(versions)
        for one in (one for one in versions if one is not kept):
            why = "a stub of the whole text" if one["article_id"] in stubs else "a later version replaces it"
            outdated = None if one["content"] == kept["content"] else why
            rows.append({"article_id": one["article_id"], "kept_id": kept["article_id"], "outdated": outdated})
    return pa.Table.from_pylist(rows, _VERSIONS)
