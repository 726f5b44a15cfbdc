"""Folding exact and near copies into one report, with no comparison of all pairs."""

import numpy as np
import pyarrow as pa

from mtls_spark.engine.seam import Frame
from mtls_spark.method.identity import NEAR_DAYS
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import schema
from mtls_spark.text.copies import are_copies

_JUDGED = 200  # of a report's copies, so many at most decide which is the original
_COPIES = schema("article_id original reason")


def find_copies(context: Context, articles: Frame, texts: Frame) -> Frame:
    """Return `article_id`, `original` and `reason` for each article that is a copy of another."""
    engine = context.engine
    # Only an article that shares a bucket can be a copy. `place` orders the articles by age, their words and
    # a digest of where they ran. The id comes last, as a stray space changes it.
    sketched = engine.sql(
        """WITH filed AS (SELECT key, explode(_links) AS band FROM {texts}),
           shared AS (SELECT band FROM filed GROUP BY band HAVING count(*) > 1)
           SELECT a.article_id, a.published, a.content, t._signature AS signature, t._links AS bands,
                  concat(CAST(a.published AS STRING), a.content,
                         substr(sha2(concat_ws(' ', a.source, a.url), 256), 1, 8), a.article_id) AS place
           FROM {texts} t
           LEFT SEMI JOIN (SELECT key FROM filed f LEFT SEMI JOIN shared s ON f.band = s.band) k ON t.key = k.key
           JOIN {articles} a ON a.article_id = t.key""",
        articles=articles,
        texts=texts,
    )
    sketched = engine.keep(sketched)
    if not engine.count(sketched):
        return engine.table(_COPIES.empty_table())
    # An article is compared with the first of each bucket that it falls in, and with the one before it there.
    pairs = engine.sql(
        f"""WITH filed AS (SELECT place, explode(bands) AS band FROM {{sketched}}),
            near AS (
                SELECT place, first_value(place) OVER (PARTITION BY band ORDER BY place) AS oldest,
                       lag(place) OVER (PARTITION BY band ORDER BY place) AS previous
                FROM filed
            ), pairs AS (
                SELECT DISTINCT place, earlier
                FROM (SELECT place, explode(array(oldest, previous)) AS earlier FROM near WHERE oldest < place)
            )
            SELECT p.place, p.earlier, a.signature, b.signature AS earlier_signature
            FROM pairs p JOIN {{sketched}} a ON p.place = a.place JOIN {{sketched}} b ON p.earlier = b.place
            WHERE a.content = b.content OR datediff(a.published, b.published) <= {NEAR_DAYS}""",
        sketched=sketched,
    )
    verified = engine.map(pairs, _verify, schema("place earlier"))
    links = engine.keep(engine.sql("SELECT place, min(earlier) AS earlier FROM {v} GROUP BY place", v=verified))
    # Follow the links for up to four steps. A longer chain has drifted too far to be one report, and is cut.
    members = engine.sql(
        f"""WITH twice AS (
                SELECT a.place, coalesce(b.earlier, a.earlier) AS earlier
                FROM {{links}} a LEFT JOIN {{links}} b ON a.earlier = b.place
            ), rooted AS (
                SELECT a.place, coalesce(b.earlier, a.earlier) AS root
                FROM twice a LEFT JOIN twice b ON a.earlier = b.place
            ), whole AS (
                SELECT r.place, r.root FROM rooted r LEFT ANTI JOIN {{links}} l ON r.root = l.place
            ), members AS (
                SELECT DISTINCT root, place FROM (SELECT root, explode(array(place, root)) AS place FROM whole)
            ), numbered AS (
                SELECT root, place, row_number() OVER (PARTITION BY root ORDER BY place) AS number FROM members
            )
            SELECT m.root, m.place, s.article_id, s.published, s.content,
                   IF(m.number <= {_JUDGED}, s.signature, NULL) AS signature
            FROM numbered m JOIN {{sketched}} s ON m.place = s.place""",
        links=links,
        sketched=sketched,
    )
    return engine.keep(engine.map_groups(members, ["root"], ["place"], _fold, _COPIES))


def _verify(pairs: pa.Table) -> pa.Table:
    signatures = zip(pairs["signature"].to_pylist(), pairs["earlier_signature"].to_pylist(), strict=True)
    return pairs.filter(pa.array([are_copies(a, b) for a, b in signatures], pa.bool_()))


def _fold(members: pa.Table) -> pa.Table:
    """Of the first day's copies, the original is the one most like all the others: each copy is edited its own way."""
    judged = members.slice(0, _JUDGED).to_pylist()
    signatures = np.frombuffer(b"".join(row["signature"] for row in judged), np.uint8).reshape(len(judged), -1)
    first_day = [row for row in judged if row["published"] == judged[0]["published"]]
    original = max(first_day, key=lambda row: (signatures == np.frombuffer(row["signature"], np.uint8)).sum())
    return pa.Table.from_pylist(
        [
            {
                "article_id": row["article_id"],
                "original": original["article_id"],
                "reason": "an exact copy" if row["content"] == original["content"] else "a near copy",
            }
            for row in members.select(["article_id", "content"]).to_pylist()
            if row["article_id"] != original["article_id"]
        ]
    )
