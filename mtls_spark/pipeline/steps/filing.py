"""Keeping what comes late out of the blocks of settled history."""

from dataclasses import replace

import pyarrow as pa

from mtls_spark.engine.seam import Frame, days_of
from mtls_spark.method.stories import parameters
from mtls_spark.method.stories.filing import late_arrivals
from mtls_spark.pipeline.steps.caching import Job
from mtls_spark.pipeline.steps.sentences import Readings


def file_readings(job: Job, readings: Readings, articles: Frame, records: Frame) -> Readings:
    """Give articles and sentences the date `filed`, which picks their block.

    A sentence is filed under its own date if that is near its publication, so that a recall changes no old block.
    """
    engine, p = job.engine, parameters.PARAMETERS
    late = _late_articles(job, articles, records) if job.config.stories.merge else None

    def filed(rows: Frame, usual: str) -> Frame:
        if late is None:
            return engine.sql(f"SELECT *, {usual} AS filed FROM {{r}}", r=rows)
        query = f"""SELECT /*+ BROADCAST(l) */ r.*, coalesce(l.filed, {usual}) AS filed
                    FROM {{r}} r LEFT JOIN {{l}} l ON r.article_id = l.article_id"""
        return engine.sql(query, r=rows, l=late)

    near = f"IF(abs(datediff(published, date)) <= {p.recall_days}, date, published)"
    return replace(
        readings,
        articles=filed(readings.articles, "published"),
        sentences=filed(readings.sentences, near if job.config.stories.merge else "date"),
    )


def _late_articles(job: Job, articles: Frame, records: Frame) -> Frame | None:
    """An article arrived with the first of its versions and copies."""
    engine = job.engine
    arrivals = engine.sql(
        """SELECT coalesce(a.duplicate_of, a.article_id) AS article_id, min(r.run_number) AS run,
                  max(IF(a.status = 'used', a.published, NULL)) AS published
           FROM {articles} a JOIN {records} r ON a.article_id = r.article_id
           GROUP BY 1 HAVING count_if(a.status = 'used') > 0""",
        articles=articles,
        records=records,
    )
    counts = engine.collect(engine.sql("SELECT run, published, count(*) AS n FROM {a} GROUP BY 1, 2", a=arrivals))
    keys = zip(counts["run"].to_pylist(), days_of(counts["published"]).tolist(), strict=True)
    late = list(late_arrivals(dict(zip(keys, counts["n"].to_pylist(), strict=True)), parameters.PARAMETERS))
    if not late:
        return None
    runs, *dates = zip(*late, strict=True)
    days = pa.table([pa.array(runs), *(pa.array(own, pa.date32()) for own in dates)], ["run", "published", "filed"])
    query = "SELECT article_id, filed FROM {a} a JOIN {d} d ON a.run = d.run AND a.published = d.published"
    return engine.keep(engine.sql(query, a=arrivals, d=engine.table(days)))
