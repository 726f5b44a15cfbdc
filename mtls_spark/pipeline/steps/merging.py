"""Step 4b: merge the threads of all blocks into stories, in levels where they are more than one block."""

from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from mtls_spark.config.method import StoriesConfig
from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.merging import Clusters, absorb_side_topics, merge, term_weights
from mtls_spark.method.vectors import compact, pack_terms, sum_rows, term_at, unit_rows, unpack_terms
from mtls_spark.pipeline.steps.blocks import cut
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.store.schemas import schema
from mtls_spark.text.terms import BUCKETS

_PROFILE_TERMS = 400
_LEVELS = 8
# A cluster's id is that of its first article, after the digest of its text: the order of ids is one of content.
_CLUSTERS = schema(
    "story size:int days:int squared_days:int profile:bytes subject:int second_subject:int threads:text[]"
)


def weigh_terms(job: Job, articles: Frame) -> np.ndarray:
    """Return a weight for every hashed term: 2 MB, whatever the size of the crawl."""
    engine = job.engine
    of_batches = engine.map(
        engine.sql("SELECT terms, n_cut FROM {a}", a=articles), _count_terms, schema("term:int n:int")
    )
    counts = engine.collect(engine.sql("SELECT term, sum(n) AS n FROM {c} GROUP BY term", c=of_batches))
    holding = np.zeros(BUCKETS + 2, np.int64)
    holding[counts["term"].to_numpy()] = counts["n"].to_numpy()
    n_articles, job.progress.counts["articles_with_a_cut_sentence"] = holding[BUCKETS:].tolist()
    return term_weights(holding[:BUCKETS], n_articles)


def merge_threads(job: Job, threaded: Frame, weights: np.ndarray) -> Frame:
    """Return the clusters that the threads form, each with its `story` id, `size`, `profile` and `threads`.

    `threaded` has each article's block `key`, `thread`, `content`, `published` and `terms`.
    """
    engine, cap = job.engine, job.config.clustering.block_size

    def merge_within(blocks: Frame, last: bool) -> Frame:
        step = partial(_merge_block, job.config.stories, last)
        return engine.keep(engine.map_groups(blocks, ["block"], ["story"], step, _CLUSTERS))

    profile = partial(_profile_threads, weights)
    clusters = engine.keep(engine.map_groups(threaded, ["key"], ["content", "article_id"], profile, _CLUSTERS))
    counts = [engine.count(clusters)]
    # Clusters of one subject meet first, then those that share a second subject, until that hardly helps.
    while counts[-1] > cap and len(counts) <= _LEVELS and (len(counts) < 3 or counts[-1] < 0.9 * counts[-3]):
        subject = "subject" if len(counts) % 2 else "second_subject"
        cells = engine.sql(f"SELECT *, {subject} % {-(-counts[-1] // (16 * cap))} AS cell FROM {{c}}", c=clusters)
        clusters = merge_within(cut(job, cells, f"{subject}, story"), last=False)
        counts.append(engine.count(clusters))
    job.progress.counts["merge_levels"] = len(counts)
    # If they are still too many for one block, the largest meet: the rest are mostly single articles.
    ranked = engine.sql(
        f"""SELECT c.*, r.block FROM {{c}} c JOIN (
                SELECT story, (row_number() OVER (ORDER BY size DESC, story) - 1) DIV {cap} AS block FROM {{c}}
            ) r ON c.story = r.story""",
        c=clusters,
    )
    return merge_within(ranked, last=True)


def _count_terms(articles: pa.Table) -> pa.Table:
    """Count the articles that hold each term. Two rows past the last term count all, and those with a cut sentence."""
    terms, counts = np.unique(unpack_terms(articles["terms"].to_pylist()).indices, return_counts=True)
    totals = [articles.num_rows, articles["n_cut"].to_numpy().sum()]
    return pa.table({"term": np.append(terms, [BUCKETS, BUCKETS + 1]), "n": np.append(counts, totals)})


def _article_profiles(terms: pa.ChunkedArray, weights: np.ndarray) -> sparse.csr_matrix:
    matrix = unpack_terms(terms.to_pylist())
    matrix.data *= weights[matrix.indices]
    return unit_rows(matrix)


def _profile_threads(weights: np.ndarray, articles: pa.Table) -> pa.Table:
    profiles, terms = compact(_article_profiles(articles["terms"], weights))
    days = days_of(articles["published"])
    rows = articles.select(["content", "article_id", "thread"]).to_pylist()
    singles = Clusters(profiles, np.ones(len(days)), days, days**2)
    ids = [row["content"] + row["article_id"] for row in rows]
    threads = [[row["thread"]] for row in rows]
    return _as_rows(singles, np.array([row["thread"] for row in rows]), terms, ids, threads)


def _merge_block(config: StoriesConfig, last: bool, block: pa.Table) -> pa.Table:
    profiles, terms = compact(unpack_terms(block["profile"].to_pylist()))
    clusters = Clusters(profiles, *(block[name].to_numpy() for name in ("size", "days", "squared_days")))
    labels = np.unique(merge(clusters, config), return_inverse=True)[1]
    if last:
        labels = absorb_side_topics(_summed(clusters, labels))[labels]
    return _as_rows(clusters, labels, terms, block["story"].to_pylist(), block["threads"].to_pylist())


def _summed(clusters: Clusters, labels: np.ndarray) -> Clusters:
    sums = (np.bincount(labels, column) for column in clusters.sums())
    return Clusters(sum_rows(clusters.profiles, labels), *sums)


def _as_rows(
    parts: Clusters, labels: np.ndarray, terms: np.ndarray, ids: list[str], threads: list[list[str]]
) -> pa.Table:
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    merged = _summed(parts, labels)
    members: list[set[str]] = [set() for _ in firsts]
    for label, own in zip(labels, threads, strict=True):
        members[label].update(own)
    matrix = merged.profiles
    profiles = [
        pack_terms(terms[matrix.indices[start:end]], matrix.data[start:end], _PROFILE_TERMS)
        for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False)
    ]
    return pa.table(
        {
            "story": [ids[first] for first in firsts],
            "size": merged.sizes,
            "days": merged.days,
            "squared_days": merged.squared_days,
            "profile": profiles,
            "subject": [term_at(profile, 0) for profile in profiles],
            "second_subject": [term_at(profile, 1) for profile in profiles],
            "threads": [sorted(own) for own in members],
        }
    )
