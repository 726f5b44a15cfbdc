"""One spelling for the forms of a name."""

from datetime import date

import pyarrow as pa
import pytest

from mtls_spark.engine.spark import SparkEngine
from mtls_spark.pipeline.reuse.dated import Dated
from mtls_spark.pipeline.steps.entities import name_entities
from tests.duck import DuckEngine
from tests.nightly import SAMPLE, everything_in, night, rows, save, take_down

ARTICLES = [
    *(["Ines Varga"], ["Ines Varga"], ["Inés Varga"], ["Varga"]),
    *(["Northvale Water Board", "NWB"], ["NWB"], ["US"], ["United States"], ["Lumina"], ["Lumina"], ["Lumina Group"]),
    *(["Otto Renn"], ["Otto Renn"], ["Pia Renn"], ["Pia Renn"], ["Renn"]),  # two could be meant
    *(["Paris Hale"], ["Paris Hale"], ["Paris"], ["Tarn Valley"], ["TV"]),  # a place, and initials by chance
    *(["Iskele"], ["Iskele"], ["İskele"], ["Quay Rail Trust", "QRT"], *[["QRT"]] * 10),  # just too seldom spelt out
]


def canonical(engine):
    named = [[{"entity": name, "mentions": 1} for name in names] for names in ARTICLES]
    columns = {"article_id": list(map(str, range(len(named)))), "published": [date(2024, 3, 1)] * len(named)}
    articles = Dated([], lambda _: engine.table(pa.table(columns | {"entities": named})))
    found = engine.collect(name_entities(engine, articles).whole()).to_pylist()
    return {row["entity"]: row["canonical"] for row in found if row["entity"] != row["canonical"]}


def test_forms_that_the_crawl_ties_together_get_one_spelling():
    assert canonical(DuckEngine()) == {
        "Inés Varga": "Ines Varga",
        "İskele": "Iskele",
        "Varga": "Ines Varga",
        "NWB": "Northvale Water Board",
        "US": "United States",
        "Lumina Group": "Lumina",
    }


@pytest.mark.spark
def test_spark_ties_the_same_forms(spark, tmp_path):
    assert canonical(SparkEngine(spark, str(tmp_path), 2)) == canonical(DuckEngine())


def test_a_spelling_goes_with_the_last_article_that_had_it(tmp_path):
    texts = ["Judges fined the Zeppelin Quay Trust, or ZQT, today.", "Tenants of the ZQT went on a long strike."]
    pair = [{"url": f"https://a.example/{n}", "published": "2024-03-05", "text": text} for n, text in enumerate(texts)]
    night(save(tmp_path / "in.jsonl", [*SAMPLE[:6], *pair]), out := tmp_path / "out")
    assert {row["canonical"] for row in rows(out, "entities") if row["entity"] == "ZQT"} == {"Zeppelin Quay Trust"}
    take_down(out, urls=[pair[0]["url"]])
    assert "Zeppelin" not in everything_in(out)
