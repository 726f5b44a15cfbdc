"""Step 4a: affinity propagation over each block's articles, into threads."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.config import Config
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.network import fitted
from mtls_spark.method.stories.groups import add_up, likeness, pack_groups
from mtls_spark.method.stories.languages import add_gists, is_mixed
from mtls_spark.method.stories.linking import PERIOD
from mtls_spark.method.stories.profiles import profile_block
from mtls_spark.method.stories.threads import find_threads, thread_pairs
from mtls_spark.method.vectors import in_units, unpack_terms
from mtls_spark.pipeline.reuse.dated import ALL_TIME, Axis, Dated
from mtls_spark.pipeline.reuse.shelf import keyed
from mtls_spark.pipeline.reuse.sql import EPOCH, sql_day
from mtls_spark.pipeline.steps.blocks import BLOCK, Blocks, into_blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import Events
from mtls_spark.pipeline.steps.sentences import Readings
from mtls_spark.store.schemas import schema

# A row for each article. A `thread` has the id of its first article, whose row alone has the columns from `profile` on.
_THREADED = pa.schema([*BLOCK, *schema("id thread similarity:int filed:date content profile:bytes outlets:int")])
_THREADS = f"""SELECT key, row_digest, id, id AS owner, {sql_day("filed")} DIV {PERIOD} AS period,
                      filed, content, profile, outlets
               FROM {{stored}} WHERE id = thread"""


def thread_articles(context: Context, readings: Readings, events: Events) -> tuple[Frame, Dated]:
    """Return each article's `thread` and its `similarity` with it; and the threads, by their period."""
    articles, axes = readings.filed_articles, {"threads": Axis("period", _THREADS)}
    mixed = is_mixed(str(tally.label) for tally in articles.tallies)
    inputs = [articles, events.selected, events.embedded if mixed else Dated([], lambda _: events.embedded.on(()))]
    blocks = Blocks(context, "threads", _THREADED, axes, inputs, context.config.stories.window_days or ALL_TIME)
    blocks.cluster(partial(_thread_blocks, context))
    return blocks.shelf.rows(), blocks.shelf.along("threads")


def _thread_blocks(context: Context, days: pa.Table, articles: Frame, sentences: Frame, embedded: Frame) -> Frame:
    rows = context.engine.sql(
        """SELECT a.article_id AS id, published, filed, subject, content, source, language, terms, news_score,
                   e.echoed, v.vectors
            FROM {articles} a LEFT JOIN (
                SELECT s.article_id, collect_set(x.article_id) AS echoed
                FROM {sentences} s JOIN {sentences} x ON s.exemplar_id = x.sentence_id
                WHERE s.article_id <> x.article_id GROUP BY s.article_id
            ) e ON a.article_id = e.article_id LEFT JOIN (
                SELECT article_id, collect_list(vector) AS vectors FROM {embedded} GROUP BY article_id
            ) v ON a.article_id = v.article_id""",
        articles=articles,
        sentences=sentences,
        embedded=embedded,
    )
    placed, step = into_blocks(context, days, rows, "subject, content, id"), partial(_thread_block, context.config)
    return context.engine.map_groups(placed, ["block"], ["filed", "content", "id"], step, keyed(_THREADED))


def _thread_block(config: Config, block: pa.Table) -> pa.Table:
    n, languages, stories = block.num_rows, block["language"].to_pylist(), config.stories
    terms, days = unpack_terms(block["terms"].to_pylist()), days_of(block["published"]) + EPOCH
    articles = profile_block(terms, days, block["news_score"].to_numpy(), languages)
    add_gists(articles, languages, block["vectors"].to_pylist())

    echoed = block["echoed"].combine_chunks()
    exemplars = pc.index_in(echoed.flatten(), block["id"]).fill_null(-1).to_numpy()
    echoes = np.stack([echoed.value_parent_indices().to_numpy(), exemplars])[:, exemplars >= 0].astype(np.int64)
    one, other, features = thread_pairs(articles, echoes, fitted("chapter"))
    preference = None if stories.median_preference else stories.preference
    found = find_threads(n, (one, other), fitted("thread").chance(features), preference, config.clustering)

    _, firsts, numbers = np.unique(found.exemplars, return_index=True, return_inverse=True)
    threads, rows = add_up(articles, numbers), np.arange(n)
    sources = {*zip(numbers.tolist(), block["source"].to_pylist(), strict=True)}
    of_threads = {
        "profile": pa.array(pack_groups(threads)),
        "outlets": pa.array(np.bincount([number for number, source in sources if source], minlength=len(threads))),
    }
    return pa.table(
        {
            **{name: block[name] for name in ("key", "block", "id", "filed", "content")},
            **{name: own.take(pa.array(numbers, mask=firsts[numbers] != rows)) for name, own in of_threads.items()},
            "thread": block["id"].take(firsts[numbers]),
            "similarity": in_units(likeness(articles, rows, threads, numbers)),
            "converged": np.full(n, found.converged),
        }
    )
