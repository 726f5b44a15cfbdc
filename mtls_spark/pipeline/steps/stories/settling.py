"""Step 4b: one task reads the blocks in order of time, and links their threads into chapters and stories.

It starts from a stored checkpoint. A checkpoint's key is a digest of all the blocks before it, so it is used only
where reading them again would give the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.stories.history import (
    Block,
    History,
    Placed,
    due_before,
    pack_history,
    read_block,
    settle,
    unpack_history,
)
from mtls_spark.method.stories.languages import is_mixed, make_gists
from mtls_spark.method.stories.parameters import Parameters
from mtls_spark.method.stories.related import relate
from mtls_spark.method.vectors import in_units, unpack_terms
from mtls_spark.pipeline.steps.caching import Job, sql_day
from mtls_spark.pipeline.steps.sentences import with_vectors
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_MONDAY = 719162  # the `sql_day` of 1 January 1970
_MEASURES = ("similarity", "prominence", "story_particularity", "chapter_particularity", "focus")  # in UNITs
_PLACED = schema("id chapter story " + " ".join(f"{name}:int" for name in _MEASURES))
# Under a checkpoint's key lie the articles that settled since the one before, `previous`, and one row with `history`.
_STORED = pa.schema([*schema("key previous history:bytes"), *_PLACED])
_SCANNED = pa.schema([*_STORED, *schema("other relation score:float")])


@dataclass(frozen=True)
class _Checkpoint:
    """The one to write: after the block named `block`."""

    key: str
    previous: str | None
    block: str


def settle_threads(
    job: Job, threads: Frame, articles: Frame, version: str, p: Parameters, embedded: tuple[Frame, Frame]
) -> tuple[Frame, Frame]:
    """Return each article's `chapter` and `story` (see `Placed`), and the related stories.

    `embedded` holds the sentences and their vectors, which are read only in a crawl of several languages.
    """
    engine = job.engine
    rows = engine.sql(
        """SELECT t.key, t.thread, a.article_id, a.published, a.filed, a.content, a.terms, a.language
           FROM {threads} t JOIN {articles} a ON t.id = a.article_id WHERE t.is_article""",
        threads=threads,
        articles=articles,
    )
    # Blocks of one day are told apart by their content: ids, and so keys, must not shape the result.
    query = f"""SELECT key, min({sql_day("filed")}) AS start, min(content) AS content,
                       collect_set(language) AS languages FROM {{rows}} GROUP BY key"""
    blocks = engine.collect(engine.sql(query, rows=rows)).sort_by([(n, "ascending") for n in ("start", "content")])
    mixed = is_mixed(blocks["languages"].combine_chunks().flatten().to_pylist())
    version = code_version(_scan, version, p, mixed)
    names, starts = blocks["key"].to_pylist(), blocks["start"].to_pylist()
    keys = list(accumulate(names, digest))
    stored = job.cache.read("history", version, _STORED)
    listed = engine.collect(engine.sql("SELECT key, previous FROM {s} WHERE id IS NULL", s=stored))
    previous = dict(zip(*listed.to_pydict().values(), strict=True))
    chain = _longest_chain(keys, previous)
    done = keys.index(chain[-1]) + 1 if chain else 0
    job.progress.counts["blocks_linked"] = len(keys) - done

    # Blocks that later articles can no longer change, in whole periods so that checkpoints are few.
    calm = (max(starts, default=0) - p.late_days - p.recall_days) // p.period_days * p.period_days
    last = int(np.searchsorted(starts, calm)) - 1
    wanted = last >= done and keys[last] not in previous
    checkpoint = _Checkpoint(keys[last], chain[-1] if chain else None, names[last]) if wanted else None

    places = engine.table(pa.table({"key": blocks["key"], "place": np.arange(len(names))}).slice(done))
    live = engine.table(pa.table({"key": pa.array(chain, pa.string())}))
    query = "SELECT /*+ BROADCAST(p) */ p.place, r.* FROM {rows} r JOIN {places} p ON r.key = p.key"
    rows = _with_sentence_vectors(job, engine.sql(query, rows=rows, places=places), embedded if mixed else None)
    unread = engine.sql(
        f"""SELECT *, CAST(NULL AS BINARY) AS history FROM {{rows}}
            UNION ALL SELECT -1, key, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, history
            FROM {{stored}} WHERE key = '{chain[-1] if chain else ""}' AND id IS NULL""",
        rows=rows,
        stored=stored,
    )
    step = partial(_scan, p, job.config.stories.min_articles, checkpoint)
    scanned = engine.keep(engine.scan(unread, ["place"], ["filed", "content", "article_id"], step, _SCANNED))
    if checkpoint:
        query = f"SELECT {', '.join(_STORED.names)} FROM {{s}} WHERE key IS NOT NULL"
        job.cache.add("history", version, engine.sql(query, s=scanned))
        chain.append(checkpoint.key)
    job.cache.mark_live("history", engine.table(pa.table({"key": pa.array(chain, pa.string())})))
    columns = ", ".join(_PLACED.names)
    placed = engine.sql(
        f"""SELECT {columns} FROM {{scanned}} WHERE id IS NOT NULL UNION ALL
            SELECT {columns} FROM {{stored}} s LEFT SEMI JOIN {{live}} l ON s.key = l.key WHERE id IS NOT NULL""",
        scanned=scanned,
        stored=stored,
        live=live,
    )
    return placed, engine.sql("SELECT story, other, relation, score FROM {s} WHERE other IS NOT NULL", s=scanned)


def _with_sentence_vectors(job: Job, articles: Frame, embedded: tuple[Frame, Frame] | None) -> Frame:
    engine = job.engine
    if embedded is None:
        return engine.sql("SELECT *, CAST(NULL AS ARRAY<BINARY>) AS vectors FROM {a}", a=articles)
    sentences, vectors = embedded
    query = "SELECT article_id, text_key FROM {s} s LEFT SEMI JOIN {a} a ON s.article_id = a.article_id"
    return engine.sql(
        """SELECT a.*, v.vectors FROM {a} a
           LEFT JOIN (SELECT article_id, collect_list(vector) AS vectors FROM {v} GROUP BY article_id) v
           ON a.article_id = v.article_id""",
        a=articles,
        v=with_vectors(job, engine.sql(query, s=sentences, a=articles), vectors),
    )


def _longest_chain(keys: list[str], previous: dict[str, str | None]) -> list[str]:
    """Find the latest checkpoint that is still true and has all those before it. List them, oldest first."""
    chains: dict[str | None, list[str]] = {None: []}
    for key in keys:
        if key in previous and previous[key] in chains:
            chains[key] = [*chains[previous[key]], key]
    return list(chains.values())[-1]


def _scan(
    p: Parameters, min_articles: int, checkpoint: _Checkpoint | None, blocks: Iterator[pa.Table]
) -> Iterator[pa.Table]:
    history, key = History(), checkpoint.key if checkpoint else None
    for rows in blocks:
        if rows["place"][0].as_py() < 0:
            history = unpack_history(rows["history"][0].as_py())
            continue
        block = _block(rows)
        while (cutoff := due_before(history, int(block.filed[0]), p)) is not None:
            history, placed = settle(history, cutoff, p)
            yield _placed_rows(placed, key)
        history = read_block(history, block, p)
        if checkpoint and rows["key"][0].as_py() == checkpoint.block:
            yield _rows(key=[key], previous=[checkpoint.previous], history=[pack_history(history)])
            key = None
    history, placed = settle(history, np.inf, p)  # for tonight only: this history is not stored
    yield _placed_rows(placed, None)
    stories = history.stories[np.flatnonzero(history.stories.extent.size >= min_articles)]
    if links := list(relate(stories, p)):
        own, other, relation, score = map(list, zip(*links, strict=True))
        yield _rows(story=stories.ids[own], other=stories.ids[other], relation=relation, score=np.round(score, 4))


def _block(rows: pa.Table) -> Block:
    languages = rows["language"].to_pylist()
    return Block(
        np.array(rows["article_id"].to_pylist()),
        days_of(rows["published"]) + _MONDAY,
        days_of(rows["filed"]) + _MONDAY,
        unpack_terms(rows["terms"].to_pylist()),
        np.array(rows["thread"].to_pylist()),
        np.array(languages),
        make_gists(languages, rows["vectors"].to_pylist()),
    )


def _placed_rows(placed: Placed, key: str | None) -> pa.Table:
    shares = {name: in_units(getattr(placed, name)) for name in _MEASURES}
    return _rows(key=[key] * len(placed.ids), id=placed.ids, chapter=placed.chapters, story=placed.stories, **shares)


def _rows(**columns: object) -> pa.Table:
    """Make rows of the scan's one output, with nulls in the columns that are not given."""
    given = pa.table(columns)
    nulls = {column.name: pa.nulls(given.num_rows, column.type) for column in _SCANNED}
    return pa.table(nulls | {name: given[name] for name in columns})
