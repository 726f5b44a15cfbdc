import argparse
from collections import Counter
from functools import partial

import pytest

from benchmarks.synthetic import WordEncoder
from mtls_spark import sample
from mtls_spark.cli import baseline
from mtls_spark.cli.main import main
from mtls_spark.config import Config
from mtls_spark.errors import UsageError
from mtls_spark.pipeline import run as job
from mtls_spark.store.folder import Folder
from mtls_spark.store.reader import open_run
from tests.duck import DuckEngine

ARTICLES = str(sample.articles_path())


@pytest.fixture(autouse=True)
def without_a_jvm(monkeypatch):
    monkeypatch.setattr(job, "run", partial(job.run, engine=DuckEngine()))


def mtls_baseline(*arguments):
    parser = argparse.ArgumentParser()
    baseline.register(parser.add_subparsers())
    args = parser.parse_args(["baseline", *map(str, arguments)])
    args.handler(args)


def test_a_baseline_fills_the_products_tables_and_can_be_scored_and_shown(tmp_path, capsys):
    mtls_baseline(ARTICLES, "--output", tmp_path, "--reference", *sample.reference_paths())
    run = open_run(str(tmp_path))
    assert run.read("run")["model"].to_pylist() == ["baseline: kmeans + ghalandari"]
    timelines, entries = run.read("timelines").to_pylist(), run.read("entries").to_pylist()
    used = Counter(row["timeline_id"] for row in run.read("articles").to_pylist() if row["status"] == "used")
    assert used == {row["timeline_id"]: row["n_articles"] for row in timelines}
    assert {row["timeline_id"] for row in entries} == set(used)
    assert {row["position"] for row in entries} == {1, 2}
    texts = {row["article_id"]: row["text"] for row in run.read("texts").to_pylist()}
    for row in run.read("sentences").to_pylist():
        assert texts[row["article_id"]][row["char_start"] : row["char_end"]] == row["text"]
    scores = {(s["timeline_id"], s["view"], s["metric"]): s["f1"] for s in run.read("evaluation").to_pylist()}
    assert scores[None, "matched", "date_f1"] > 0.4
    assert main(["show", str(tmp_path)]) == 0
    assert timelines[0]["headline"].split()[0] in capsys.readouterr().out


def test_another_baseline_may_use_the_folder(tmp_path):
    for division in ("random", "none"):
        mtls_baseline(ARTICLES, "--output", tmp_path, "--divide", division, "--summarize", "chieu")
    run = open_run(str(tmp_path))
    assert (run.number, run.read("timelines").num_rows) == (2, 1)


def test_a_nightly_folder_is_refused_as_output_and_taken_as_input(tmp_path):
    nightly = str(tmp_path / "nightly")
    job.run([ARTICLES], nightly, Config(), encoder=WordEncoder())
    with pytest.raises(UsageError, match="new --output"):
        mtls_baseline(ARTICLES, "--output", nightly)
    mtls_baseline(nightly, "--output", tmp_path / "other")
    assert open_run(nightly).number == 1
    assert open_run(str(tmp_path / "other")).read("entries").num_rows


def test_a_folder_whose_first_night_is_under_way_is_refused(tmp_path):
    Folder.at(str(tmp_path)).claim()
    with pytest.raises(UsageError, match="in use"):
        mtls_baseline(ARTICLES, "--output", tmp_path)


def test_the_catalogs_views_are_left_alone(tmp_path):
    mtls_baseline(ARTICLES, "--output", tmp_path, "--set", "run.catalog_database=news")
    assert '"catalog_database": ""' in open_run(str(tmp_path)).commit.settings


def test_no_usable_article_gives_an_empty_run(tmp_path):
    mtls_baseline(ARTICLES, "--output", tmp_path, "--query", "zzzz")
    assert open_run(str(tmp_path)).read("timelines").num_rows == 0
