"""Step 2: drop boilerplate, pick and date the sentences, and embed them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable

import numpy as np
import pyarrow as pa

from mtls_spark.config import as_json
from mtls_spark.config.entries import SentencesConfig
from mtls_spark.engine.seam import Frame
from mtls_spark.method.entries.reading import Article, pick_sentences
from mtls_spark.method.entries.scorer import best_opening, score_article, worth_clustering
from mtls_spark.method.vectors import pack_vectors, term_at
from mtls_spark.pipeline.steps import profiles
from mtls_spark.pipeline.steps.articles import texts_version
from mtls_spark.pipeline.steps.caching import Job, fill, lacking, prefilter, sql_digest
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder
from mtls_spark.text.sentences import MAX_CHARS

_BOILERPLATE_REACH = 14  # days; a line that proves to be boilerplate is dropped from articles so much older
_EMBEDDED_AT_ONCE = 512
_SLICE = 250_000  # sentences; each slice is stored when it is done, so that a retry does not start over

_OF_ARTICLE = schema("article_id published:date source subject:int content")
_OF_SENTENCE = schema(
    "sentence_id text_key char_start:int char_end:int place:int text date:date date_stated:bool flaws"
    " report_score:float"
)
_OF_MENTION = schema("sentence_id expression value:date precision")
SENTENCE = pa.schema([*_OF_ARTICLE, *_OF_SENTENCE])
ARTICLE = pa.schema([*_OF_ARTICLE, *schema("n_sentences:int n_cut:int news_score:float lead_text"), *profiles.PROFILE])
_READINGS = pa.schema(
    [
        ("key", pa.string()),
        *ARTICLE,
        ("sentences", pa.list_(pa.struct(_OF_SENTENCE))),
        ("mentions", pa.list_(pa.struct(_OF_MENTION))),
    ]
)
_VECTORS = schema("key vector:bytes")


@dataclass(frozen=True)
class Readings:
    """What was read from the used articles. `subject` is an article's heaviest term, and `content` a digest of its
    text without boilerplate: they order rows where ids, which hang on titles and URLs, must not."""

    version: str
    articles: Frame
    sentences: Frame
    mentions: Frame


def read_articles(job: Job, articles: Frame, texts: Frame) -> Readings:
    """Read each used article, unless it has been read before with the same lines dropped."""
    engine, config = job.engine, job.config.sentences
    wanted = _with_lines_to_drop(job, articles, texts)

    def compute(missing: Frame, count: int) -> Frame:
        job.progress.counts["articles_read"] = count
        joined = engine.sql(
            """SELECT m.*, t.text, t._language AS language, t._spans AS spans, t._lines AS lines
               FROM {missing} m JOIN {texts} t ON m.article_id = t.key""",
            missing=missing,
            texts=prefilter(job, texts, "key", missing, "article_id"),
        )
        return engine.map(joined, partial(_read, config), _READINGS, spread_by="key")

    tables = [*_tables_in(files("mtls_spark.method.entries")), *_tables_in(files("mtls_spark.text"))]
    version = code_version(_read, texts_version(), as_json(config), *tables)
    readings = fill(job, "readings", version, _READINGS, wanted, compute)

    read = engine.sql("SELECT key FROM {readings}", readings=readings)
    stale = engine.keep(lacking(job, read, wanted))  # these are few, so Spark need not shuffle the others
    current = lacking(job, readings, stale) if engine.count(stale) else readings
    cut = engine.sql("SELECT 1 AS one FROM {current} WHERE n_cut > 0", current=current)
    job.progress.counts["articles_with_a_cut_sentence"] = engine.count(cut)

    def each_of(column: str, own: pa.Schema, shared: str) -> Frame:
        fields = ", ".join(f"item.`{name}` AS `{name}`" for name in own.names)
        query = f"SELECT {shared}, {fields} FROM (SELECT {shared}, explode({column}) AS item FROM {{current}})"
        return engine.sql(query, current=current)

    return Readings(
        version,
        engine.sql(f"SELECT {', '.join(ARTICLE.names)} FROM {{current}}", current=current),
        each_of("sentences", _OF_SENTENCE, ", ".join(_OF_ARTICLE.names)),
        each_of("mentions", _OF_MENTION, "article_id, published"),
    )


def _tables_in(package: Traversable) -> Iterator[str]:
    """Yield the text of the weights and word lists in a package, which shape a reading as its code does."""
    for item in sorted(package.iterdir(), key=lambda item: item.name):
        if item.is_dir():
            yield from _tables_in(item)
        elif item.name.endswith((".toml", ".txt")):
            yield item.read_text(encoding="utf-8")


def _with_lines_to_drop(job: Job, articles: Frame, texts: Frame) -> Frame:
    """List the used articles, each with the hashes of its boilerplate in `dropped`, and a `key` for its reading."""
    engine = job.engine
    used = engine.sql(
        "SELECT article_id, published, source, title FROM {articles} WHERE status = 'used'", articles=articles
    )
    lines = engine.sql(
        """SELECT u.article_id, u.published, explode(array_distinct(t._lines)) AS line, slice(t._lines, 1, 2) AS opening
           FROM {used} u JOIN {texts} t ON u.article_id = t.key""",
        used=used,
        texts=texts,
    )
    # The same first lines in one or two days' articles are news that several outlets took from one statement.
    # A line is judged by the articles up to each day, so that its later repeats do not reopen old articles.
    boilerplate = engine.sql(
        f"""WITH daily AS (
                SELECT line, published, count(*) AS n, count_if(array_contains(opening, line)) AS n_opening
                FROM {{lines}} GROUP BY line, published
            ), so_far AS (
                SELECT line, published, sum(n) OVER w AS n, sum(n_opening) OVER w AS n_opening,
                       min(published) OVER w AS first_seen
                FROM daily WINDOW w AS (PARTITION BY line ORDER BY published)
            )
            SELECT line, min(published) AS since FROM so_far
            WHERE n >= {job.config.sentences.boilerplate_articles}
              AND (datediff(published, first_seen) > 1 OR 2 * n_opening < n)
            GROUP BY line""",
        lines=lines,
    )
    key = sql_digest("concat(u.article_id, coalesce(d.dropped, ''), '/', coalesce(u.source, ''))")
    query = f"""WITH dropped AS (
                    SELECT article_id, array_join(sort_array(collect_list(CAST(l.line AS STRING))), ',') AS dropped
                    FROM {{lines}} l JOIN {{boilerplate}} b ON l.line = b.line
                    WHERE datediff(b.since, l.published) <= {_BOILERPLATE_REACH} GROUP BY article_id
                )
                SELECT {key} AS key, u.article_id, u.published, u.source, u.title, coalesce(d.dropped, '') AS dropped
                FROM {{used}} u LEFT JOIN dropped d ON u.article_id = d.article_id"""
    return engine.keep(engine.sql(query, used=used, lines=lines, boilerplate=job.keep_if_large(boilerplate)))


def embed_sentences(job: Job, sentences: Frame, encoder: Encoder) -> Frame:
    """Return the vectors by the digest of their text, so that no text is embedded twice."""
    engine = job.engine
    wanted = engine.sql("SELECT text_key AS key, text FROM {sentences}", sentences=sentences)
    have = job.cache.read("vectors", encoder.fingerprint, _VECTORS)
    new = lacking(job, prefilter(job, wanted, "key", lacking(job, wanted, have), "key"), have)
    missing = engine.keep(engine.sql("SELECT key, min(text) AS text FROM {new} GROUP BY key", new=new))
    count = job.progress.counts["sentences_embedded"] = engine.count(missing)
    slices = min(-(-count // _SLICE), 256)
    for number in range(slices):
        job.progress.on_stage("embed", f"{count:,} new sentences" + (f", part {number + 1} of {slices}" * (slices > 1)))
        low, high = (f"{256 * edge // slices:02x}" if edge < slices else "g" for edge in (number, number + 1))
        part = engine.sql(f"SELECT * FROM {{missing}} WHERE key >= '{low}' AND key < '{high}'", missing=missing)
        vectors = engine.map(part, partial(_embed, encoder), _VECTORS, spread_by="key")
        job.cache.add("vectors", encoder.fingerprint, vectors)
    job.cache.mark_live("vectors", engine.sql("SELECT key FROM {wanted}", wanted=wanted))
    return job.cache.read("vectors", encoder.fingerprint, _VECTORS)


def with_vectors(job: Job, sentences: Frame, vectors: Frame) -> Frame:
    """Add its `vector` to each row that has a `text_key`."""
    query = "SELECT s.*, v.vector FROM {s} s JOIN {v} v ON s.text_key = v.key"
    return job.engine.sql(query, s=sentences, v=prefilter(job, vectors, "key", sentences, "text_key"))


def _read(config: SentencesConfig, articles: pa.Table) -> pa.Table:
    return pa.Table.from_pylist([_reading(row, config) for row in articles.to_pylist()], _READINGS)


def _reading(row: dict, config: SentencesConfig) -> dict:
    text, dropped = row["text"], {int(line) for line in row["dropped"].split(",") if line}
    all_spans = np.frombuffer(row["spans"], "<i4").reshape(-1, 2).tolist()
    spans = [(start, end) for (start, end), line in zip(all_spans, row["lines"], strict=True) if line not in dropped]
    body = "\n".join(text[start:end] for start, end in spans)
    profile = profiles.describe(row["title"] or "", body, row["language"])
    article = Article(row["title"] or "", row["published"], text, spans, row["language"])
    picked = pick_sentences(article, config)
    news_score, scores = score_article(article, picked)
    wanted = worth_clustering(picked, scores) if config.standalone else [True] * len(picked)
    sentences, mentions = [], []
    for sentence, score, clustered in zip(picked, scores, wanted, strict=True):
        words = text[sentence.start : sentence.end]
        sentence_id = digest(row["article_id"], sentence.start, sentence.end) if clustered else None
        if clustered:
            sentences.append(
                {
                    "sentence_id": sentence_id,
                    "text_key": digest(words),
                    "char_start": sentence.start,
                    "char_end": sentence.end,
                    "place": sentence.place,
                    "text": words,
                    "date": sentence.date,
                    "date_stated": sentence.date_stated,
                    "flaws": " ".join(sorted(sentence.flaws)),
                    "report_score": score,
                }
            )
        # A sentence that is not worth embedding still shows that its article points to a day.
        mentions += [
            {
                "sentence_id": sentence_id,
                "expression": text[m.start : m.end],
                "value": m.value,
                "precision": m.precision,
            }
            for m in sentence.mentions
        ]
    return profile | {
        **{name: row[name] for name in ("key", "article_id", "published", "source")},
        "subject": term_at(profile["terms"], 0),
        "content": digest(body),
        "n_sentences": len(sentences),
        # The splitter cuts an endless sentence at the last space before MAX_CHARS.
        "n_cut": int(any(end - start > 0.9 * MAX_CHARS for start, end in spans)),
        "news_score": news_score,
        "lead_text": best_opening(article, picked, scores),
        "sentences": sentences,
        "mentions": mentions,
    }


def _embed(encoder: Encoder, sentences: pa.Table) -> Iterator[pa.Table]:
    for start in range(0, sentences.num_rows, _EMBEDDED_AT_ONCE):
        part = sentences.slice(start, _EMBEDDED_AT_ONCE)
        yield pa.table({"key": part["key"], "vector": pack_vectors(encoder.encode(part["text"].to_pylist()))})
