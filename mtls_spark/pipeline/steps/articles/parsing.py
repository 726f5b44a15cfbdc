"""Cleaning each record's text, once."""

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.formats.fields import MAX_TEXT_CHARS
from mtls_spark.method.identity import article_identity
from mtls_spark.pipeline.reuse.dated import as_number
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.release import cache_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.copies import band_keys, content_digest, signature
from mtls_spark.text.language import detect_language
from mtls_spark.text.notices import weigh
from mtls_spark.text.sentences import split_sentences

# The public table `texts` is this cache. Its other columns are private. Versions of an article share one of `_links`,
# and so may copies. They also share `_page`, of which `_identity` is the strict form. `_lines` has a hash of each
# sentence.
TEXTS = schema(
    "key article_id text _published:date _language _identity _content _signature:bytes _links:int[] _spans:bytes"
    " _lines:int[] _page _words:int _notice"
)


def parse_records(context: Context, records: Frame) -> Frame:
    """Return the `texts` cache, with a row for every usable record."""
    engine, cache, version = context.engine, context.cache, cache_version()
    usable = engine.sql("SELECT * FROM {records} WHERE status IS NULL", records=records)
    query = "SELECT r.* FROM {usable} r LEFT ANTI JOIN {texts} t ON r.article_id = t.key"
    unparsed = engine.sql(query, usable=usable, texts=cache.read("texts", version, TEXTS))
    query = "SELECT count(*) AS n, min(run_number) AS since FROM {unparsed}"
    count, since = engine.collect(engine.sql(query, unparsed=unparsed)).to_pylist()[0].values()
    if count:
        context.progress.counts["articles_parsed"] = count
        # By the run's number, Parquet skips the words of older records.
        # Only a folder of format 1 or 2 can hold a longer text than the readers allow.
        query = f"""SELECT article_id, input_id, url, source, published, substr(text, 1, {MAX_TEXT_CHARS}) AS text
                    FROM {{r}} WHERE run_number >= {since}"""
        cache.add("texts", version, engine.map(engine.sql(query, r=unparsed), _parse, TEXTS, spread_by="article_id"))
    cache.mark_live("texts", lambda: engine.sql("SELECT article_id AS key FROM {usable}", usable=usable))
    return cache.read("texts", version, TEXTS)


def _parse(records: pa.Table) -> pa.Table:
    rows = []
    for record in records.to_pylist():
        text = clean_text(record["text"] or "")
        language = detect_language(text)
        spans = split_sentences(text, language)
        sentences = [text[start:end] for start, end in spans]
        sketch, page, (words, notice) = signature(text), article_identity(record), weigh(sentences)
        rows.append(
            {
                "key": record["article_id"],
                "article_id": record["article_id"],
                "text": text,
                "_published": record["published"],
                "_language": language,
                "_page": page,
                "_identity": article_identity(record, strict=True),
                "_words": words,
                "_notice": notice,
                "_content": content_digest(text) if spans else None,
                "_signature": sketch,
                "_links": [as_number(page), *(band_keys(sketch) if spans else ())],
                "_spans": np.array(spans, "<i4").tobytes(),
                "_lines": list(map(as_number, sentences)),
            }
        )
    return pa.Table.from_pylist(rows, TEXTS)
