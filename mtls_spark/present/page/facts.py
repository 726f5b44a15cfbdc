"""What the page shows, gathered from a run's tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mtls_spark.present.evidence import find_reports
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row, Story, current_ids
from mtls_spark.store.reader import PublishedRun, last_night

_MAIN_NAMES = 8
_TABLES = (
    *("timelines", "entries", "developments", "chapters", "related", "run"),
    *("sentences", "mentions", "articles", "entities"),
)

_EXPRESSIONS = """
    SELECT e.sentence_id, min(m.expression) AS expression
    FROM (FROM entries UNION ALL FROM developments) e
    JOIN mentions m ON m.sentence_id = e.sentence_id AND m.value = e.date AND m.precision = 'day'
    GROUP BY ALL"""
# A topic has its stories' articles too.
_MEMBERS = """
    CREATE VIEW members AS FROM (
        SELECT unnest([timeline_id, parent_id]) AS timeline_id, article_id, published, source
        FROM articles JOIN timelines USING (timeline_id) WHERE status = 'used'
    ) WHERE timeline_id IS NOT NULL"""
_COVERAGE = """
    SELECT timeline_id, published, count(*) AS n, count(DISTINCT source) AS outlets FROM members
    GROUP BY ALL ORDER BY published"""
_CHAPTERS = "SELECT * FROM chapters ORDER BY first_date, last_date, chapter_id"
# An outlet that ran a copy covered the chapter too. A run without chapters has its outlets under the story's id.
_OUTLETS = """
    SELECT coalesce(original.chapter_id, original.timeline_id) AS chapter, a.source,
           count(DISTINCT original.article_id) AS n
    FROM articles a JOIN articles original ON original.article_id = coalesce(a.duplicate_of, a.article_id)
    WHERE a.status IN ('used', 'duplicate') AND a.source <> '' AND original.timeline_id IS NOT NULL
    GROUP BY ALL ORDER BY n DESC, a.source"""
# An article has one vote, shared among its names by their mentions, so that a name in a sidebar gets little.
_NAMES = f"""
    WITH votes AS (
        SELECT timeline_id, coalesce(canonical, entity) AS entity,
               mentions / sum(mentions) OVER (PARTITION BY timeline_id, article_id) AS vote
        FROM entities JOIN members USING (article_id) WHERE NOT contains(coalesce(source, ''), entity)
    ), names AS (
        SELECT timeline_id, max(entity) AS entity, round(sum(vote), 6) AS votes FROM votes
        GROUP BY timeline_id, strip_accents(lower(entity)) HAVING count(*) > 1
    )
    SELECT * FROM names
    QUALIFY row_number() OVER (PARTITION BY timeline_id ORDER BY votes DESC, entity) <= {_MAIN_NAMES}
        AND votes >= max(votes) OVER (PARTITION BY timeline_id) / 10
    ORDER BY votes DESC, entity"""
_RELATED = """
    SELECT * FROM (
        SELECT timeline_id, other_timeline_id AS other, relation, score FROM related
        UNION ALL SELECT other_timeline_id, timeline_id, 'came_from', score FROM related WHERE relation = 'led_to'
    )
    QUALIFY row_number() OVER (PARTITION BY timeline_id, other ORDER BY relation = 'related', relation) = 1
    ORDER BY relation, score DESC, other"""
# A merge is told under the story that remains. A first run has nothing to differ from.
_CHANGES = """
    SELECT *, CASE change WHEN 'merged' THEN other_timeline_id ELSE timeline_id END AS story FROM changes
    WHERE (SELECT previous_run_id FROM run) IS NOT NULL ORDER BY date, position"""
_TOTALS = """
    SELECT count(*) AS articles, count(DISTINCT source) AS sources, max(published) AS newest,
        (SELECT count(*) FROM timelines) AS stories
    FROM articles WHERE status = 'used'"""
_FIRST_RUN = "SELECT previous_run_id IS NULL AS first_run FROM run"


@dataclass(frozen=True)
class Facts:
    """Rows for the page. `expressions` are by sentence_id, `outlets` by chapter_id, and the rest by timeline."""

    run_id: str
    stories: Sequence[Story]
    totals: Row
    reports: dict[tuple[str, str], list[Row]]
    expressions: dict[str, str]
    coverage: dict[str, list[Row]]
    chapters: dict[str, list[Row]]
    outlets: dict[str, list[Row]]
    names: dict[str, list[Row]]
    related: dict[str, list[Row]]
    changes: dict[str, list[Row]]
    current_ids: dict[str, str | None]
    redated: set[str]


def gather(run: PublishedRun, stories: Sequence[Story]) -> Facts:
    """Query the large tables for just the rows that these stories need."""
    with connect(run, _TABLES) as database, connect(last_night(run), ("changes", "run")) as news:

        def grouped(query: str, key: str = "timeline_id", source: Any = database) -> dict[Any, list[Row]]:
            groups = defaultdict(list)
            for row in select(source, query):
                groups[row[key]].append(row)
            return groups

        database.execute(_MEMBERS)
        return Facts(
            run_id=run.run_id,
            stories=stories,
            totals=select(database, _TOTALS)[0] | select(news, _FIRST_RUN)[0],
            reports=find_reports(database, [row for story in stories for row in story.entries + story.developments]),
            expressions={row["sentence_id"]: row["expression"] for row in select(database, _EXPRESSIONS)},
            coverage=grouped(_COVERAGE),
            chapters=grouped(_CHAPTERS),
            outlets=grouped(_OUTLETS, "chapter"),
            names=grouped(_NAMES),
            related=grouped(_RELATED),
            changes=grouped(_CHANGES, "story", news),
            current_ids=current_ids(run),
            redated={name for effect in run.commit.edits if effect.kind == "redate" for name in effect.sentences},
        )
