"""The lines that so many articles repeat that they are no news."""

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.sql import broadcast
from mtls_spark.pipeline.steps.context import Context

_REACH = 14  # days; a line that proves to be boilerplate is dropped from articles so much older


def find_boilerplate(context: Context, articles: Frame, texts: Frame, lines: Frame | None = None) -> Frame:
    """Return `article_id`, `day` and `line` for each line to drop from a used article: of some `lines`, or of all."""
    engine = context.engine
    held = engine.sql(
        """SELECT key, line, array_contains(opening, line) AS opens
           FROM (SELECT key, explode(array_distinct(_lines)) AS line, slice(_lines, 1, 2) AS opening FROM {texts})""",
        texts=texts,
    )
    if lines is not None:
        query = (
            f"SELECT {broadcast('l', engine.count(lines))} h.* FROM {{h}} h LEFT SEMI JOIN {{l}} l ON h.line = l.line"
        )
        held = engine.sql(query, h=held, l=lines)
    # The same first lines in one or two days' articles are news that several outlets took from one statement.
    # A line is judged by the articles up to each day, so that its later repeats do not reopen old articles.
    query = f"""WITH so_far AS (
                    SELECT article_id, day, line, count(*) OVER w AS n, sum(IF(opens, 1, 0)) OVER w AS n_opening,
                           min(day) OVER w AS first_seen
                    FROM {{held}} h JOIN {{articles}} a ON h.key = a.article_id WHERE a.status = 'used'
                    WINDOW w AS (PARTITION BY line ORDER BY day)
                ), judged AS (
                    SELECT *, min(IF(n >= {context.config.sentences.boilerplate_articles}
                                     AND (day - first_seen > 1 OR 2 * n_opening < n), day, NULL))
                              OVER (PARTITION BY line) AS since
                    FROM so_far
                )
                SELECT article_id, day, line FROM judged WHERE since - day <= {_REACH}"""
    return engine.sql(query, held=held, articles=articles)


def dropped_lines(context: Context, articles: Frame) -> Frame:
    """Undo `with_dropped_lines`."""
    query = """SELECT article_id, day, CAST(line AS BIGINT) AS line FROM (
                   SELECT article_id, day, explode(split(dropped, ',')) AS line FROM {articles}
                   WHERE dropped <> '')"""
    return context.engine.sql(query, articles=articles)


def with_dropped_lines(context: Context, articles: Frame, boilerplate: Frame) -> Frame:
    """Give each article the hashes of its boilerplate, in one string `dropped`."""
    return context.engine.sql(
        """SELECT a.*, coalesce(b.dropped, '') AS dropped FROM {articles} a LEFT JOIN (
               SELECT article_id, array_join(sort_array(collect_list(CAST(line AS STRING))), ',') AS dropped
               FROM {boilerplate} GROUP BY article_id) b ON a.article_id = b.article_id""",
        articles=articles,
        boilerplate=boilerplate,
    )
