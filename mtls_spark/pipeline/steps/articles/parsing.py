"""Cleaning each record's text, once."""

from collections.abc import Iterator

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
from mtls_spark.text.copies import band_keys, content_digest, signatures
from mtls_spark.text.language import detect_language
from mtls_spark.text.notices import weigh
from mtls_spark.text.sentences import split_sentences

_AT_ONCE = 128  # records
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


def _parse(records: pa.Table) -> Iterator[pa.Table]:
    """Each pass goes over many records before the next begins, which keeps its code and tables in the CPU's cache."""
    for start in range(0, records.num_rows, _AT_ONCE):
        batch = records.slice(start, _AT_ONCE)
        rows = batch.to_pylist()
        texts = [clean_text(row["text"] or "") for row in rows]
        languages = list(map(detect_language, texts))
        spans = list(map(split_sentences, texts, languages))
        sentences = [[text[first:end] for first, end in own] for text, own in zip(texts, spans, strict=True)]
        sketches, pages = signatures(texts), list(map(article_identity, rows))
        words, notices = zip(*map(weigh, sentences), strict=True)
        yield pa.table(
            {
                "key": batch["article_id"],
                "article_id": batch["article_id"],
                "text": texts,
                "_published": batch["published"],
                "_language": languages,
                "_identity": [article_identity(row, strict=True) for row in rows],
                "_content": [content_digest(text) if own else None for text, own in zip(texts, spans, strict=True)],
                "_signature": sketches,
                "_links": [
                    [as_number(page), *(band_keys(sketch) if own else ())]
                    for page, sketch, own in zip(pages, sketches, spans, strict=True)
                ],
                "_spans": [np.array(own, "<i4").tobytes() for own in spans],
                "_lines": [list(map(as_number, own)) for own in sentences],
                "_page": pages,
                "_words": words,
                "_notice": notices,
            },
            schema=TEXTS,
        )
