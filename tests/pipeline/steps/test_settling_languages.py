"""Settling a crawl of two languages, on invented terms and sentence vectors."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

from mtls_spark.config import Config
from mtls_spark.method.stories.parameters import PARAMETERS
from mtls_spark.method.vectors import pack_counts, pack_vectors
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reuse.dated import Axis, tallied
from mtls_spark.pipeline.reuse.sql import sql_day
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.stories.settling import settle_threads
from mtls_spark.pipeline.steps.stories.threads import BY_BLOCK
from mtls_spark.text.terms import name_term
from tests.duck import DuckEngine
from tests.nightly import engine_cache

TOPICS = {"Norbury": [1.0, 0.1, 0], "Harwick": [0, 0.1, 1.0]}


def articles(language, weeks):
    """Three articles a week on each topic. Two languages share its name, and no word."""
    for week in weeks:
        for number, (name, vector) in enumerate(TOPICS.items()):
            words = {1000 * ord(language[1]) + 100 * number + word: 1 for word in range(40)}
            for copy in range(3):
                own, day = f"{name} {language} {week:02} {copy}", date(2024, 1, 1) + timedelta(weeks=week)
                yield dict.fromkeys(("id", "article_id", "content"), own) | {
                    "key": str(week),
                    "block": str(week),
                    "thread": name + language,
                    "is_article": True,
                    "published": day,
                    "filed": day,
                    "language": language,
                    "terms": pack_counts(words | {name_term(name): 1}, 50),
                    "vector": pack_vectors(np.array([vector]))[0],
                }


def settled(rows, engine=None, cache=None):
    engine = engine or DuckEngine()
    frame = engine.table(pa.Table.from_pylist(rows))
    threads, embedded = (tallied(engine, frame, axis) for axis in (BY_BLOCK, Axis(sql_day("filed"), "id")))
    context = Context(engine, cache or engine_cache(engine), Config(), Progress())
    placed, _ = settle_threads(context, threads, embedded, "", PARAMETERS)
    return {row["id"]: row for row in engine.collect(placed).to_pylist()}


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request, tmp_path):
    if request.param == "duckdb":
        return DuckEngine()
    from mtls_spark.engine.spark import SparkEngine

    return SparkEngine(request.getfixturevalue("spark"), str(tmp_path / "work"), 2)


@pytest.mark.parametrize("languages", [("es",), ("en", "es")])
def test_each_topic_is_one_story_in_all_its_languages(engine, languages):
    placed = settled([row for language in languages for row in articles(language, range(3))], engine)
    pairs = {(name.split()[0], row["story"]) for name, row in placed.items()}
    assert len(pairs) == len({story for _, story in pairs}) == len(TOPICS)


def test_a_second_language_joins_old_stories_and_changes_nothing_that_had_settled():
    english, cache = list(articles("en", range(14))), engine_cache(DuckEngine())
    both = [*english, *articles("es", range(14, 24))]
    before, after = settled(english, cache=cache), settled(both, cache=cache)
    old = [row["id"] for row in english if int(row["key"]) < 8]
    assert [before[name] for name in old] == [after[name] for name in old]
    assert {row["story"] for row in after.values()} == {row["story"] for row in before.values()}
    assert settled(both, cache=cache) == after == settled(both)  # from a checkpoint with gists, and from none
