"""Finding the records whose status may change with tonight's: their versions and copies, and theirs in turn."""

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.sql import broadcast
from mtls_spark.pipeline.steps.articles.parsing import TEXTS
from mtls_spark.pipeline.steps.context import Context

_ROUNDS = 32  # items from a template make chains of half this. Past it, reading everything is the quicker way


def with_relatives(context: Context, records: Frame, texts: Frame, news: str) -> tuple[Frame, Frame] | None:
    """Return the records that meet the condition `news` and all that are linked with them, and their texts.

    No other record shares a link with one of these, so they can be settled alone. None stands for everything.
    """
    engine = context.engine
    query = f"""SELECT key, _links FROM {{texts}} t
                LEFT SEMI JOIN (SELECT article_id FROM {{records}} WHERE {news}) r ON t.key = r.article_id"""
    reached = engine.keep(engine.sql(query, texts=texts, records=records))
    count = engine.count(reached)
    for _ in range(_ROUNDS):
        query = f"""SELECT {broadcast("r", 16 * count)} key, any_value(_links) AS _links
                    FROM (SELECT key, _links, explode(_links) AS link FROM {{texts}}) t
                    LEFT SEMI JOIN (SELECT explode(_links) AS link FROM {{reached}}) r ON t.link = r.link
                    GROUP BY key"""
        reached = engine.keep(engine.sql(query, texts=texts, reached=reached))
        count, before = engine.count(reached), count
        if count == before:
            break
    else:
        return None
    columns = ", ".join(name for name in TEXTS.names if name != "text" or context.config.scope.query)
    own_texts = f"SELECT {broadcast('r', count)} {columns} FROM {{texts}} t LEFT SEMI JOIN {{r}} r ON t.key = r.key"
    own_records = f"""SELECT {broadcast("r", count)} a.* FROM {{records}} a LEFT JOIN {{r}} r ON a.article_id = r.key
                      WHERE r.key IS NOT NULL OR {news}"""
    return (
        engine.sql(own_records, records=records, r=reached),
        engine.keep(engine.sql(own_texts, texts=texts, r=reached)),
    )
