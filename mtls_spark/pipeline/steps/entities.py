"""The table `entities`: each article's names, with one spelling for all the forms that the crawl ties together.

A short form stands for a long one if that is nearly the only name that it begins or ends, or if it is that name's
initials and the two share their articles.
"""

import pyarrow as pa

from mtls_spark.engine.seam import Engine
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.pipeline.reuse.dated import Axis, Dated, tallied
from mtls_spark.pipeline.reuse.digests import with_digests
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.store.schemas import BUILT
from mtls_spark.text.foreign.vocabulary import without_accents
from mtls_spark.text.places import places

_ACCENTED = "".join(char for char in map(chr, range(0xE0, 0x220)) if char.islower() and without_accents(char) != char)
# Spark's `lower` keeps the dot of İ as a mark and writes a final sigma, and DuckDB's does neither.
_FOLDING = f"'{_ACCENTED}ς\u0307', '{without_accents(_ACCENTED)}σ'"
_OF_FIRM = "group|holdings?|corporation|company|platforms|motors?|technologies|limited|gmbh|spa"
# These are percentages, since the engines round decimals each in its own way.
_NEARLY_ALL = 70  # of the articles with a name that the short form could stand for
_ALSO_IN_FULL = 40  # articles with the long form, for those with one word of it
_SPELT_OUT, _ABBREVIATED = 1, 10  # the articles with both, for those with the initials and for those with the name


def name_entities(engine: Engine, articles: Dated) -> Dated:
    """`articles` are readings. A day's tally changes with the spellings of its own names alone."""
    query = f"""SELECT article_id, item.entity AS entity, item.mentions AS mentions, {sql_day("published")} AS day
                FROM (SELECT article_id, published, explode(entities) AS item FROM {{rows}})"""
    mentions = engine.keep(engine.sql(query, rows=articles.whole()))
    spellings = engine.sql(
        f"""SELECT entity, n, regexp_replace(translate(lower(entity), {_FOLDING}), ' ({_OF_FIRM})$', '') AS key
            FROM (SELECT entity, count(*) AS n FROM {{mentions}} GROUP BY entity)""",
        mentions=mentions,
    )
    # A place stands for itself, and so does a common word, whose country is empty.
    known = dict.fromkeys(shipped_lexicon().use, "") | {name.lower(): min(own) for name, own in places("en").items()}
    canonical = engine.sql(
        f"""WITH names AS (
                SELECT key, entity AS name, total AS n, p.country FROM (
                    SELECT *, sum(n) OVER (PARTITION BY key) AS total,
                           row_number() OVER (PARTITION BY key ORDER BY n DESC, entity) AS nth FROM {{spellings}}
                ) s LEFT JOIN {{places}} p USING (key) WHERE nth = 1
            ), long AS (
                SELECT *, lower(regexp_replace(name, '[^A-Z]', '')) AS initials FROM names WHERE key LIKE '% %'
            ), by_word AS (
                SELECT l.word AS key, l.name, l.n,
                       100 * l.n >= 100 + {_ALSO_IN_FULL} * s.n AND l.country IS NULL AS enough
                FROM (
                    SELECT *, explode(array(split_part(key, ' ', 1), regexp_extract(key, '[^ ]+$', 0))) AS word
                    FROM long
                ) l JOIN names s ON l.word = s.key WHERE s.country IS NULL AND s.name <> upper(s.name)
            ), shared AS (
                SELECT l.key, count(*) AS n FROM {{mentions}} a JOIN long l ON a.entity = l.name
                JOIN (SELECT * FROM {{mentions}} WHERE length(entity) <= 6) b
                ON a.article_id = b.article_id AND l.initials = lower(b.entity) GROUP BY l.key
            ), by_initials AS (
                SELECT s.key, l.name, IF(l.country = s.country, l.n, b.n) AS n,
                       l.country = s.country OR 100 * b.n >= greatest(90 + {_SPELT_OUT} * s.n, {_ABBREVIATED} * l.n)
                           AS enough
                FROM long l JOIN names s ON l.initials = s.key LEFT JOIN shared b ON l.key = b.key
                WHERE length(s.key) > 1 AND (b.n > 0 OR l.country = s.country)
            ), ties AS (
                SELECT *, sum(n) OVER (PARTITION BY key) AS rivals
                FROM (SELECT * FROM by_word UNION ALL SELECT * FROM by_initials)
            )
            SELECT s.entity, coalesce(t.name, n.name) AS canonical FROM {{spellings}} s JOIN names n ON s.key = n.key
            LEFT JOIN ties t ON s.key = t.key AND t.enough AND 100 * t.n >= {_NEARLY_ALL} * t.rivals
            WHERE s.entity <> coalesce(t.name, n.name)""",
        spellings=engine.keep(spellings),
        mentions=mentions,
        places=engine.table(pa.table({"key": list(known), "country": list(known.values())})),
    )
    query = """SELECT m.*, coalesce(c.canonical, m.entity) AS canonical
               FROM {mentions} m LEFT JOIN {canonical} c ON m.entity = c.entity"""
    rows = engine.sql(query, mentions=mentions, canonical=engine.keep(canonical))
    return tallied(engine, with_digests(engine, rows, BUILT["entities"], also=["day"]), Axis("day"))
