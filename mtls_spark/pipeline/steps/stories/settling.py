"""Step 4b: one task reads the blocks in order of time, and links their threads into chapters and stories.

It starts from a stored checkpoint. A checkpoint's key is a digest of all the blocks before it, so it is used only
where reading them again would give the same.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import accumulate
from typing import NamedTuple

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
from mtls_spark.pipeline.reuse.dated import Axis, Dated, Tally
from mtls_spark.pipeline.reuse.shelf import Shelf, unit_key
from mtls_spark.pipeline.reuse.sql import EPOCH
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_MEASURES = ("similarity", "prominence", "story_particularity", "chapter_particularity", "focus")  # in UNITs
_PLACED = schema("id chapter story " + " ".join(f"{name}:int" for name in _MEASURES))
_RELATED = schema("story other relation score:float")
# A row is one step of the scan: the articles that it `placed`, and the `history` that it left, if that is to be stored.
# The steps up to a checkpoint have its `key`, and that of the one before. The last step finds the `related` stories.
_STORED = pa.schema([*schema("key previous history:bytes"), ("placed", pa.list_(pa.struct(_PLACED)))])
_STEPS = pa.schema([*_STORED, ("related", pa.list_(pa.struct(_RELATED)))])
_CHECKPOINTS = 3  # the most that one run writes
_AXES = {"chain": Axis("0", "key", label="previous")}


class _Listed(NamedTuple):
    """A block. Those of one day are ordered by their content: ids, and so keys, must not shape the result."""

    start: int
    least_content: str
    name: str
    tallies: list[Tally]


def settle_threads(
    context: Context, articles: Dated, embedded: Dated, version: str, p: Parameters
) -> tuple[Frame, Frame]:
    """Return each article's `chapter` and `story` (see `Placed`), and the related stories.

    `articles` lie along `threads.BY_BLOCK`. `embedded` is read only in a crawl of several languages.
    """
    engine = context.engine
    blocks, languages = _list_blocks(articles)
    mixed = is_mixed(languages)
    shelf = context.shelf("history", code_version(_scan, version, p, mixed), _STORED, _AXES)
    digests = accumulate((digest(*sorted(block.tallies)) for block in blocks), digest)
    keys = [unit_key(block.start, so_far) for block, so_far in zip(blocks, digests, strict=True)]
    chain = _longest_chain(keys[:-1], shelf)  # the scan needs a block to read
    done = keys.index(chain[-1]) + 1 if chain else 0
    context.progress.counts["blocks_linked"] = len(keys) - done

    places = [place for place in _checkpoint_places(blocks, p) if place >= done]
    places = [place for place in places if keys[place] not in shelf.stored]  # one may have lost its forerunner
    live = [*chain, *(keys[place] for place in places)]
    previous = dict(zip(live, [None, *live], strict=False))
    checkpoints = {place: {"key": keys[place], "previous": previous[keys[place]]} for place in places}

    stored = shelf.rows(chain)
    query = "SELECT history FROM {s} WHERE history IS NOT NULL"
    start = engine.collect(engine.sql(query, s=shelf.rows(chain[-1:])))["history"][0].as_py() if chain else None
    unread = _unread(context, blocks, done, articles, embedded if mixed else None)
    step = partial(_scan, p, context.config.stories.min_articles, start, checkpoints)
    steps = engine.keep(engine.scan(unread, ["place"], ["filed", "content", "id"], step, _STEPS))
    shelf.fill(live, lambda keys: engine.sql("SELECT * FROM {steps} WHERE key IS NOT NULL", steps=steps))
    placed = """SELECT item.* FROM (SELECT explode(placed) AS item FROM (
                    SELECT placed FROM {steps} UNION ALL SELECT placed FROM {stored}))"""
    related = "SELECT item.* FROM (SELECT explode(related) AS item FROM {steps})"
    return engine.sql(placed, steps=steps, stored=stored), engine.sql(related, steps=steps)


def _list_blocks(articles: Dated) -> tuple[list[_Listed], list[str]]:
    """Return the blocks in the order of reading, and their languages."""
    tallies, languages = defaultdict(list), set()
    for tally in articles.tallies:
        least_content, name, language = str(tally.label).rsplit(" ", 2)
        tallies[least_content, name].append(tally._replace(label=language))
        languages.add(language)
    return sorted(_Listed(min(own).day, *block, own) for block, own in tallies.items()), sorted(languages)


def _checkpoint_places(blocks: list[_Listed], p: Parameters) -> list[int]:
    """Name the last block of each of the latest periods that new sentences no longer reach.

    A late article may spoil the newest checkpoint. The run then starts from the one before.
    """
    starts = [block.start for block in blocks]
    calm = (max(starts, default=0) - p.recall_days) // p.period_days * p.period_days
    return sorted({int(np.searchsorted(starts, calm - n * p.period_days)) - 1 for n in range(_CHECKPOINTS)})


def _unread(context: Context, blocks: list[_Listed], done: int, articles: Dated, embedded: Dated | None) -> Frame:
    """Return the articles of the blocks after the first `done`, each with the `place` of its block."""
    engine, days = context.engine, {tally.day for block in blocks[done:] for tally in block.tallies}
    places = pa.table([[block.name for block in blocks], range(len(blocks))], schema=schema("block place:int"))
    rows = engine.sql(
        """SELECT /*+ BROADCAST(p) */ place, id, thread, published, filed, content, terms, language
           FROM {articles} a JOIN {places} p ON a.block = p.block""",
        articles=articles.on(days),
        places=engine.table(places.slice(done)),
    )
    if embedded is None:
        return engine.sql("SELECT *, CAST(NULL AS ARRAY<BINARY>) AS vectors FROM {rows}", rows=rows)
    query = """SELECT r.*, v.vectors FROM {rows} r LEFT JOIN (
                   SELECT article_id, collect_list(vector) AS vectors FROM {embedded} GROUP BY article_id
               ) v ON r.id = v.article_id"""
    return engine.sql(query, rows=rows, embedded=embedded.on(days))


def _longest_chain(keys: list[str], shelf: Shelf) -> list[str]:
    """Find the latest checkpoint that is still true and has all those before it. List them, oldest first."""
    chains: dict[str | None, list[str]] = {None: []}
    for key in keys:
        if key in shelf.stored and (previous := shelf.tallies("chain", key)[0].label) in chains:
            chains[key] = [*chains[previous], key]
    return list(chains.values())[-1]


def _scan(
    p: Parameters, min_articles: int, start: bytes | None, checkpoints: Mapping[int, dict], blocks: Iterator[pa.Table]
) -> Iterator[pa.Table]:
    history = unpack_history(start) if start else History()
    for rows in blocks:
        block, place = _block(rows), rows["place"][0].as_py()
        stored_as = next((own for end, own in checkpoints.items() if place <= end), {})
        while (cutoff := due_before(history, int(block.filed[0]), p)) is not None:
            history, placed = settle(history, cutoff, p)
            yield _step(placed=_as_rows(placed), **stored_as)
        history = read_block(history, block, p)
        if place in checkpoints:
            yield _step(history=pack_history(history), **stored_as)
    history, placed = settle(history, np.inf, p)  # for tonight only: this history is not stored
    stories = history.stories[np.flatnonzero(history.stories.extent.size >= min_articles)]
    related = [
        (stories.ids[own], stories.ids[other], relation, np.round(score, 4))
        for own, other, relation, score in relate(stories, p)
    ]
    yield _step(placed=_as_rows(placed), related=related)


def _block(rows: pa.Table) -> Block:
    languages = rows["language"].to_pylist()
    return Block(
        np.array(rows["id"].to_pylist()),
        days_of(rows["published"]) + EPOCH,
        days_of(rows["filed"]) + EPOCH,
        unpack_terms(rows["terms"].to_pylist()),
        np.array(rows["thread"].to_pylist()),
        np.array(languages),
        make_gists(languages, rows["vectors"].to_pylist()),
    )


def _as_rows(placed: Placed) -> list[tuple]:
    columns = [placed.ids, placed.chapters, placed.stories, *(in_units(getattr(placed, name)) for name in _MEASURES)]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _step(**columns: object) -> pa.Table:
    return pa.Table.from_pylist([columns], _STEPS)
