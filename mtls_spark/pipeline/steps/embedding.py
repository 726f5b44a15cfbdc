"""Step 2b: embed the sentences that are about to be clustered. No text is embedded twice."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.vectors import pack_vectors
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.reuse.sql import broadcast
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema
from mtls_spark.text.encoder import Encoder

_AT_ONCE = 512
_SLICE = 250_000  # sentences; each slice is stored when it is done, so that a retry does not start over
_VECTORS = schema("key vector:bytes")


def embed_sentences(context: Context, sentences: Dated, days: list[int], encoder: Encoder) -> Frame:
    """Return vectors by the digest of their text: at least those of the sentences of these days."""
    engine, cache, version = context.engine, context.cache, encoder.fingerprint
    cache.mark_live("vectors", lambda: engine.sql("SELECT text_key AS key FROM {s}", s=sentences.whole()))
    stored = cache.read("vectors", version, _VECTORS)
    context.progress.counts["sentences_embedded"] = 0
    if not days:
        return stored
    query = f"""WITH known AS (
                    SELECT {broadcast("s", sum(sentences.sizes[day] for day in days))} v.key
                    FROM {{stored}} v LEFT SEMI JOIN (SELECT text_key FROM {{sentences}}) s ON v.key = s.text_key)
                SELECT text_key AS key, min(text) AS text
                FROM {{sentences}} s LEFT ANTI JOIN known k ON s.text_key = k.key GROUP BY text_key"""
    missing = engine.keep(engine.sql(query, sentences=sentences.on(days), stored=stored))
    count = context.progress.counts["sentences_embedded"] = engine.count(missing)
    slices = min(-(-count // _SLICE), 256)
    for number in range(slices):
        part_of = f", part {number + 1} of {slices}" * (slices > 1)
        context.progress.on_stage("embed", f"{count:,} new sentences{part_of}")
        low, high = (f"{256 * edge // slices:02x}" if edge < slices else "g" for edge in (number, number + 1))
        part = engine.sql(f"SELECT * FROM {{missing}} WHERE key >= '{low}' AND key < '{high}'", missing=missing)
        cache.add("vectors", version, engine.map(part, partial(_embed, encoder), _VECTORS, spread_by="key"))
    return cache.read("vectors", version, _VECTORS)


def _embed(encoder: Encoder, sentences: pa.Table) -> Iterator[pa.Table]:
    for start in range(0, sentences.num_rows, _AT_ONCE):
        part = sentences.slice(start, _AT_ONCE)
        yield pa.table({"key": part["key"], "vector": pack_vectors(encoder.encode(part["text"].to_pylist()))})
