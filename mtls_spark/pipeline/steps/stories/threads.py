"""Step 4a: affinity propagation over events, block by block, with the reference matrix R."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config, as_json
from mtls_spark.engine.seam import Frame
from mtls_spark.method.affinity import cluster, event_affinity
from mtls_spark.method.stories import parameters
from mtls_spark.method.stories.threads import add_names, attach_articles, local_profiles
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_terms, unpack_vectors
from mtls_spark.pipeline.reuse.dated import ALL_TIME, Axis, Dated
from mtls_spark.pipeline.reuse.sql import sql_day, sql_joined
from mtls_spark.pipeline.steps.blocks import BLOCK, Blocks
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.events.found import IS_EXEMPLAR, Events
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema

_ORDER = "subject, content, char_start, id"
_GIVEN = schema("id is_article:bool published:date filed:date content language")
# An event's `thread` is the id of its exemplar event. An article's is a number within the block.
_LINKED = pa.schema([*BLOCK, *_GIVEN, *schema("terms:bytes thread similarity:int")])
BY_BLOCK = Axis(
    sql_day("filed"),
    sql_joined("id", "content", "filed", "thread"),
    """SELECT *, min(content) OVER (PARTITION BY key, block) AS least_content FROM {stored} WHERE is_article""",
    label="concat_ws(' ', least_content, block, language)",
)
_AXES = {"articles": BY_BLOCK, "events": Axis("0", "id", "SELECT * FROM {stored} WHERE NOT is_article")}


@dataclass(frozen=True)
class Threads:
    version: str
    blocks: int
    articles: Dated  # along `BY_BLOCK`
    events: Dated


def link_events(
    context: Context, events: Events, points: Dated, articles: Dated, window_days: int, level: int = 0
) -> Threads:
    """Cluster the events in `points`. If threads are to be merged, the `articles` of each block join its threads.

    An event lies in the block of its exemplar's article, and takes that article's terms.
    """
    engine, config, p = context.engine, context.config, parameters.PARAMETERS
    stories = config.stories
    settings = as_json(config.clustering), stories.alpha, stories.names, stories.preference, stories.median_preference
    version = code_version(link_events, events.version, *settings, p.thread_prior, p.thread_bar, p.article_terms)
    inputs = [points, articles] if stories.merge else [points]
    blocks = Blocks(context, f"threads{level or ''}", version, _LINKED, _AXES, inputs, window_days or ALL_TIME)

    def compute() -> Frame:
        sentences = points.on(blocks.changed_days)
        rows = engine.sql(
            f"""SELECT e.event_id AS id, false AS is_article, a.published, a.filed, a.subject, a.content, a.language,
                       a.terms, e.char_start, e.vector, e.size
                FROM {{sentences}} e JOIN {{articles}} a ON e.article_id = a.article_id WHERE {IS_EXEMPLAR}
                UNION ALL
                SELECT article_id, true, published, filed, subject, content, language, terms, -1, NULL, NULL
                FROM {{articles}} WHERE {stories.merge} AND n_sentences > 0""",
            sentences=sentences,
            articles=articles.on(blocks.changed_days),
        )
        placed = engine.keep(blocks.place(rows, _ORDER))
        query = "SELECT p.*, r.refers FROM {placed} p LEFT JOIN {references} r ON p.id = r.event_id"
        loaded = engine.sql(query, placed=placed, references=count_references(context, placed, sentences))
        return engine.map_groups(loaded, ["block"], ["in_cell"], partial(_link_block, config, p), _LINKED)

    count = blocks.cluster(compute)
    return Threads(version, count, blocks.shelf.along("articles"), blocks.shelf.along("events"))


def count_references(context: Context, placed: Frame, sentences: Frame) -> Frame:
    """The numerator of Eq. 6: for two events of one block, the pairs of their sentences that share an article (Eq. 5).

    Each event gets a list `refers` of the later events of its block, each with its number of pairs.
    """
    return context.engine.sql(
        """WITH told AS (
               SELECT p.block, s.article_id, s.event_id, count(*) AS n
               FROM {sentences} s JOIN {placed} p ON s.event_id = p.id GROUP BY p.block, s.article_id, s.event_id
           ), pairs AS (
               SELECT a.event_id, b.event_id AS other, sum(a.n * b.n) AS n
               FROM told a JOIN told b ON a.block = b.block AND a.article_id = b.article_id
                   AND a.event_id < b.event_id
               GROUP BY a.event_id, b.event_id
           )
           SELECT event_id, collect_list(named_struct('other', other, 'n', CAST(n AS BIGINT))) AS refers
           FROM pairs GROUP BY event_id""",
        placed=placed,
        sentences=sentences,
    )


def reference_matrix(events: pa.Table) -> np.ndarray:
    """R of Eq. 6, from rows of `id`, `size` and `refers`."""
    index = {event_id: row for row, event_id in enumerate(events["id"].to_pylist())}
    sizes = events["size"].to_pylist()
    matrix = np.zeros((len(index), len(index)), np.float32)
    for row, refers in enumerate(events["refers"].to_pylist()):
        for pair in refers or ():
            other = index[pair["other"]]
            matrix[row, other] = matrix[other, row] = pair["n"] / (sizes[row] * sizes[other])
    return matrix


def _link_block(config: Config, p: parameters.Parameters, block: pa.Table) -> pa.Table:
    stories = config.stories
    is_article = block["is_article"].to_numpy()
    events = block.filter(~is_article)
    profiles = local_profiles(unpack_terms(block["terms"].to_pylist()), is_article, p)
    similarity = np.zeros(block.num_rows)
    exemplars, converged = np.zeros(0, np.int64), True
    if events.num_rows:
        vectors = unpack_vectors(events["vector"].to_pylist())
        affinity = event_affinity(vectors, reference_matrix(events), stories.alpha)
        if stories.names:
            add_names(affinity, profiles[~is_article], stories.names)
        found = cluster(affinity, None if stories.median_preference else stories.preference, config.clustering)
        exemplars, converged = found.exemplars, found.converged
        similarity[~is_article] = paired_cosines(vectors, vectors[exemplars])
    threads = np.empty(block.num_rows, object)
    threads[~is_article] = events["id"].take(exemplars).to_pylist()
    numbers = attach_articles(profiles[is_article], profiles[~is_article], exemplars, p.thread_bar)
    threads[is_article] = list(map(str, numbers))
    return pa.table(
        {
            **{name: block[name] for name in ("key", "block", *_GIVEN.names)},
            "terms": block["terms"].take(pa.array(np.arange(block.num_rows), mask=~is_article)),
            "thread": pa.array(threads, pa.string()),
            "similarity": in_units(similarity),
            "converged": np.full(block.num_rows, converged),
        }
    )
