"""Step 4a: affinity propagation over events, block by block, with the reference matrix R."""

from functools import partial

import numpy as np
import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.seam import Frame
from mtls_spark.method.affinity import cluster, event_affinity
from mtls_spark.method.stories import parameters
from mtls_spark.method.stories.threads import add_names, attach_articles, local_profiles
from mtls_spark.method.vectors import in_units, paired_cosines, unpack_terms, unpack_vectors
from mtls_spark.pipeline.steps.blocks import ALL_TIME, by_date, cluster_changed, count_fallbacks
from mtls_spark.pipeline.steps.caching import Job, prefilter
from mtls_spark.pipeline.steps.events import Events
from mtls_spark.store.code_version import code_version
from mtls_spark.store.schemas import schema

_ORDER = "subject, content, char_start, id"
# An event's `thread` is the id of its exemplar event. An article's is a number within the block.
_LINKED = schema("key id is_article:bool thread similarity:int converged:bool")


def link_events(job: Job, events: Events, points: Frame, articles: Frame, window_days: int, level: int = 0) -> Frame:
    """Cluster the events in `points`. If threads are to be merged, the articles of each block join its threads.

    An event lies in the block of its exemplar's article, and takes that article's terms.
    """
    engine, config = job.engine, job.config
    rows = engine.sql(
        f"""SELECT e.event_id AS id, false AS is_article, a.article_id, a.filed, a.subject, a.content,
                   e.char_start, concat(e.event_id, e.members, a.content) AS member
            FROM {{points}} e JOIN {{articles}} a ON e.article_id = a.article_id
            UNION ALL
            SELECT article_id, true, article_id, filed, subject, content, -1,
                   concat(article_id, content, CAST(filed AS STRING))
            FROM {{articles}} WHERE {config.stories.merge} AND n_sentences > 0""",
        points=points,
        articles=articles,
    )
    placed = by_date(job, engine.keep(rows), window_days or ALL_TIME)

    step = partial(_link_block, config, parameters.PARAMETERS)

    def compute(changed: Frame) -> Frame:
        loaded = engine.sql(
            """SELECT c.key, c.id, c.is_article, c.subject, c.content, c.char_start, a.terms, e.vector, e.size, r.refers
               FROM {changed} c JOIN {articles} a ON c.article_id = a.article_id
               LEFT JOIN {points} e ON c.id = e.event_id LEFT JOIN {references} r ON c.id = r.event_id""",
            changed=changed,
            articles=prefilter(job, articles, "article_id", changed, "article_id"),
            points=points,
            references=count_references(job, changed, prefilter(job, events.sentences, "event_id", changed, "id")),
        )
        return engine.map_groups(loaded, ["key"], _ORDER.split(", "), step, _LINKED)

    version = threads_version(job, events)
    linked = cluster_changed(job, f"threads{level or ''}", version, _LINKED, placed, _ORDER, compute)
    count_fallbacks(job, linked)
    return linked


def threads_version(job: Job, events: Events) -> str:
    config, p = job.config.stories, parameters.PARAMETERS
    settings = config.alpha, config.names, config.preference, config.median_preference
    return code_version(
        _link_block, count_references, events.version, *settings, p.thread_prior, p.thread_bar, p.article_terms
    )


def count_references(job: Job, placed: Frame, sentences: Frame) -> Frame:
    """The numerator of Eq. 6: for two events of one block, the pairs of their sentences that share an article (Eq. 5).

    Each event gets a list `refers` of the later events of its block, each with its number of pairs.
    """
    return job.engine.sql(
        """WITH told AS (
               SELECT p.key, s.article_id, s.event_id, count(*) AS n
               FROM {sentences} s JOIN {placed} p ON s.event_id = p.id GROUP BY p.key, s.article_id, s.event_id
           ), pairs AS (
               SELECT a.event_id, b.event_id AS other, sum(a.n * b.n) AS n
               FROM told a JOIN told b ON a.key = b.key AND a.article_id = b.article_id AND a.event_id < b.event_id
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
            **{name: block[name] for name in ("key", "id", "is_article")},
            "thread": pa.array(threads, pa.string()),
            "similarity": in_units(similarity),
            "converged": np.full(block.num_rows, converged),
        }
    )
