import subprocess
import sys
import tomllib

import pytest

import mtls_spark
from benchmarks.synthetic import WordEncoder
from mtls_spark import sample
from mtls_spark.cli.main import explain, main
from mtls_spark.errors import MtlsError
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store.jvm import VERBOSE, find_java, why_not_started
from tests.duck import DuckEngine
from tests.nightly import MARCH, night, rows, save

ARTICLES = str(sample.articles_path())


@pytest.fixture
def mtls(monkeypatch, capsys, tmp_path):
    """Run a command without a JVM or a model, and return its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Runtime, "engine", lambda *_: DuckEngine())
    monkeypatch.setattr(Runtime, "encoder", lambda _: WordEncoder())

    def run(*arguments):
        return main([str(argument) for argument in arguments]), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", ARTICLES], "--output"),
        (["run", ARTICLES, "--output", "out", "--set", "run.keep_run=3"], "Did you mean run.keep_runs?"),
        (["run", ARTICLES, "--output", "out", "--as-of", "June"], "YYYY-MM-DD"),
        (["run", ARTICLES, "--output", "out", "--reference", "none.txt"], "none.txt"),
        (["run", ARTICLES, "--output", "out", "--stopwords", ARTICLES], "--reference"),
        (["run", ARTICLES, "--output", ARTICLES], "is a file"),
        (["run", ARTICLES, "--output", "out [12:30]"], "colon"),
        (["run", "gone\x1b[2J", "--output", "out"], "gone\\x1b[2J"),
        (["evaluate", "out", "--reference", sample.reference_paths()[0]], "missing or empty"),
        (["forget", "out", "--url", "https://a.example/b"], "missing or empty"),
    ],
)
def test_wrong_usage_gets_one_line_and_writes_nothing(mtls, tmp_path, arguments, message):
    code, printed = mtls(*arguments)
    assert code == 2 and message in printed and printed.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_night_reports_its_counts_and_the_next_says_that_nothing_is_new(mtls, tmp_path):
    save(tmp_path / "a.jsonl", [*MARCH[:8], "not JSON"])
    code, printed = mtls("run", "a.jsonl", "--output", "out")
    assert code == 0 and "Read 9 records from 1 file: " in printed and "1 rejected" in printed
    code, printed = mtls("run", "a.jsonl", "--output", "out")
    assert code == 0 and "Skipped 1 unchanged file" in printed and "nothing was embedded" in printed

    assert mtls("forget", "out")[0] == 2
    code, printed = mtls("forget", "out", "--url", MARCH[1]["url"], "--dry-run")
    assert code == 0 and MARCH[1]["title"] in printed and "Would forget 1 article." in printed
    code, printed = mtls("forget", "out", "--url", MARCH[1]["url"])
    assert code == 0 and "Forgot 1 article." in printed
    code, printed = mtls("forget", "out", "--id", "mistyped")
    assert code == 2 and "No stored article has that id" in printed and rows("out", "run")[0]["number"] == 3


def test_an_empty_input_gives_an_empty_result_with_a_message(mtls, tmp_path):
    (tmp_path / "crawl").mkdir()
    code, printed = mtls("run", "crawl", "--output", "out")
    assert code == 0 and "the input holds no records" in printed


def test_the_demo_prints_timelines_and_scores_and_scoring_again_replaces_them(mtls):
    code, printed = mtls("demo", "--output", "out")
    assert code == 0 and rows("out", "timelines")[0]["headline"][:30] in printed and "matched" in printed
    assert mtls("evaluate", "out", "--reference", sample.reference_paths()[0])[0] == 0
    assert {row["reference"] for row in rows("out", "evaluation")} == {"dam", None}


def test_the_printed_settings_are_toml(mtls):
    assert tomllib.loads(mtls("settings", "--set", "run.keep_runs=3")[1])["run"]["keep_runs"] == 3


def test_only_verbose_shows_a_traceback(mtls, monkeypatch):
    monkeypatch.setattr(Runtime, "engine", lambda *_: 1 / 0)
    for flags in ([], ["--verbose"]):
        code, printed = mtls("run", ARTICLES, "--output", "out", *flags)
        assert code == 1 and "division by zero" in printed and ("Traceback" in printed) == bool(flags)


def test_a_query_is_named_after_its_step(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(VERBOSE, "1")
    night(save(tmp_path / "march.jsonl", MARCH[:6]), tmp_path / "out", engine=None, engine_name="duckdb")
    assert " s  steps.embedding.embed_sentences: map\n" in capsys.readouterr().err


def test_a_workers_error_is_cut_out_of_sparks_pages():
    trace = "An error occurred.\n: org.apache.spark.SparkException: Job aborted\n\tat a.b(C.scala:1)\n{}\n\tat d.e(F:2)"
    assert explain(RuntimeError(trace.format("mtls_spark.errors.MtlsError: No model here."))) == "No model here."
    assert explain(RuntimeError(trace.format("Caused by: java.io.IOException: Disk full"))).startswith(
        "java.io.IOException: Disk full."
    )


def test_missing_and_old_java_are_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(MtlsError, match=r"has no bin/java.*Install Java 17"):
        find_java()
    save(tmp_path / "bin/java", ["#!/bin/sh", "echo 'openjdk version \"1.7.0_392\"' >&2"]).chmod(0o755)
    assert "is Java 7" in why_not_started(find_java(), "")


def test_the_public_names_exist_and_the_parser_loads_nothing_heavy():
    assert all(getattr(mtls_spark, name) for name in mtls_spark.__all__)
    script = (
        "import sys, mtls_spark.cli.main as m; m.make_parser(); print({'pyspark', 'pyarrow', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_an_article_dated_ahead_is_named_and_does_not_move_today(mtls, tmp_path):
    ahead = {"url": "https://late.example/a", "published": "2024-05-20", "text": "The ferry will sail again in June."}
    mtls("run", ARTICLES, "--output", "calm")
    code, printed = mtls("run", ARTICLES, save(tmp_path / "ahead.jsonl", [ahead]), "--output", "out")
    assert code == 0 and "https://late.example/a is dated 2024-05-20, ahead of the crawl" in printed
    assert rows("out", "developments") == rows("calm", "developments") != []


def test_a_crawl_without_outlets_is_told_how_to_name_them(mtls, tmp_path):
    bare = save(tmp_path / "bare.jsonl", [{"published": one["published"], "text": one["text"]} for one in MARCH[:4]])
    assert "No article has an outlet" in mtls("run", bare, "--output", "out")[1]
    assert "outlet" not in mtls("run", save(tmp_path / "more.jsonl", MARCH[4:6]), "--output", "out")[1]


def test_strict_fails_on_a_file_that_is_not_stored_in_full(mtls, tmp_path):
    save(tmp_path / "a.jsonl", [*MARCH[:3], '{"text": "half a rec'])
    code, printed = mtls("run", "a.jsonl", "--output", "out", "--strict")
    assert code == 2 and "a.jsonl" in printed and not (tmp_path / "out/commits").exists()
    code, printed = mtls("run", "a.jsonl", "--output", "out", "--engine", "duckdb")
    assert code == 0 and "Keep 1 input file" in printed


def test_check_names_damage_and_repairs_it(mtls, tmp_path):
    mtls("run", save(tmp_path / "a.jsonl", MARCH[:8]), "--output", "out")
    assert mtls("check", "out")[0] == 0
    entries = rows("out", "entries")
    next(tmp_path.glob("out/runs/*/entries/*")).unlink()
    code, printed = mtls("check", "out")
    assert code == 1 and "entries/part-00000.parquet is missing" in printed
    code, printed = mtls("check", "out", "--repair")
    assert code == 0 and "is sound" in printed and rows("out", "entries") == entries


def test_a_full_disk_is_named(mtls, monkeypatch):
    def full(*_):
        raise RuntimeError("Job aborted.\nCaused by: java.io.IOException: No space left on device")

    monkeypatch.setattr(DuckEngine, "write", full)
    code, printed = mtls("run", ARTICLES, "--output", "out")
    assert code == 1 and "No space left on device: the disk at /" in printed and "MB free" in printed
