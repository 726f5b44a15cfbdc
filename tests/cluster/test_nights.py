"""A folder's life on HDFS and on S3, beside that of a folder on the local disk. The tests of a store share a folder."""

import contextlib
import re
import subprocess
import sys
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from types import SimpleNamespace

import pyspark
import pytest

from mtls_spark.cli.main import main
from mtls_spark.pipeline.views import create_views
from mtls_spark.store.folder import Folder
from mtls_spark.store.hadoop import HadoopFiles
from mtls_spark.store.reader import open_run
from mtls_spark.store.transaction import LostRace
from tests.cluster.crawls import download, save_large, upload
from tests.cluster.servers import HDFS, SPARK_HOME, started, wait_until
from tests.cluster.standalone import CHECKOUT, QUICK_JVM
from tests.nightly import APRIL, MARCH, SAMPLE, everything_in, files, night, rows, save, tables, toy_build_on_any_engine


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The inputs of two nights, and the tables after each night and after a takedown."""
    folder = tmp_path_factory.mktemp("nights")
    inputs = [save(folder / "march [1].jsonl", MARCH), save_large(folder / "april.jsonl", APRIL)]
    output, after = str(folder / "out"), []
    for file in inputs:
        assert main(["run", str(file), "--output", output, "--engine", "duckdb"]) == 0
        after.append(tables(output))
    quoted = min(rows(output, "entries"), key=lambda entry: entry["sentence_id"])
    assert main(["forget", output, "--url", quoted["url"], "--yes", "--engine", "duckdb"]) == 0
    return SimpleNamespace(inputs=inputs, quoted=quoted, after=[*after, tables(output)])


@pytest.fixture(scope="module")
def output(spark, store, local, tmp_path_factory):
    """A folder after a night, a night that was killed, and its retry."""
    crawl, output = f"{store}/nights/crawl", f"{store}/nights/timelines"
    upload(local.inputs[0], crawl)
    assert main(["run", crawl, "--output", output]) == 0
    assert tables(output) == local.after[0]

    upload(local.inputs[1], crawl)
    log = tmp_path_factory.mktemp("killed") / "job.log"
    submit = [SPARK_HOME / "bin" / "spark-submit", "--driver-java-options", QUICK_JVM]
    with started([*submit, CHECKOUT / "jobs" / "build_timelines.py", crawl, "--output", output], log) as job:
        wait_until(lambda: "] events" in log.read_text(errors="replace"), job, log)
    assert tables(output) == local.after[0]
    assert main(["run", crawl, "--output", output]) == 0
    return output


def test_the_retry_of_a_killed_night_adopts_its_work_and_gives_the_local_tables(output, local, tmp_path):
    assert tables(output) == local.after[1]
    (summary,) = rows(output, "run")
    assert (summary["number"], summary["records_read"], summary["sentences_embedded"]) == (2, len(APRIL), 0)
    assert [row["safe_to_delete"] for row in rows(output, "inputs")] == [True, True]
    assert not files(download(f"{output}/work", tmp_path / "work"))  # a store may list emptied folders


def test_the_documented_recipe_and_the_views_read_the_newest_run(spark, output):
    query = "SELECT * FROM entries JOIN texts USING (article_id)"
    expected = len(rows(output, "entries"))
    session = spark.newSession()
    create_views(session, output)
    assert session.sql(query).count() == expected > 0
    if pyspark.__version__ >= "4":  # the recipe uses variables
        session = spark.newSession()
        recipe = re.search(r"```sql\n(-- Spark SQL.*?);\n```", (CHECKOUT / "docs/operations.md").read_text(), re.DOTALL)
        for statement in recipe[1].replace("/data/timelines", output).split(";"):
            session.sql(statement)
        assert session.sql(query).count() == expected


def test_forget_leaves_no_trace_and_gives_the_local_tables(output, local, tmp_path):
    assert local.quoted["url"] in everything_in(download(output, tmp_path / "before"))
    assert main(["forget", output, "--url", local.quoted["url"], "--yes"]) == 0
    assert tables(output) == local.after[2]
    assert local.quoted["url"] not in everything_in(download(output, tmp_path / "after"))


def test_check_passes_a_sound_folder_and_names_a_flipped_bit(output, capsys):
    assert main(["check", output]) == 0
    system = HadoopFiles()
    part = next(one for one in system.children(open_run(output).folders["entries"][0]) if one.name.endswith(".parquet"))
    with system.open(part.path) as stream:
        content = bytearray(stream.read())
    content[len(content) // 2] ^= 1
    with system.writing(part.path) as stream:
        stream.write(content)
    assert main(["check", output]) != 0
    assert f"entries/{part.name}" in "".join(capsys.readouterr())


def test_of_two_runs_that_commit_at_once_on_hdfs_one_loses_and_no_record_is_lost(spark, hadoop, tmp_path, monkeypatch):
    halves = [upload(save(tmp_path / f"{n}.jsonl", SAMPLE[n:12:2]), f"{HDFS}/race/crawl") for n in (0, 1)]
    output, write = f"{HDFS}/race/timelines", Folder.add_commit
    on_spark = partial(night, engine=None, builder=toy_build_on_any_engine)
    ready, together = threading.Event(), threading.Barrier(2, timeout=600)

    def at_once(folder, commit):
        if commit.number == 1:
            ready.set()
            together.wait()
        write(folder, commit)

    monkeypatch.setattr(Folder, "add_commit", at_once)
    with ThreadPoolExecutor(2) as pool:
        runs = {}
        for half in halves:  # the second starts when the first is about to commit, and the first waits for it there
            runs[half] = pool.submit(on_spark, half, output)
            runs[half].add_done_callback(lambda _: ready.set())
            ready.wait()
        wait(runs.values(), return_when=FIRST_EXCEPTION)
        together.abort()  # or a run that failed early would leave the other waiting
    for run in runs.values():
        with contextlib.suppress(LostRace, threading.BrokenBarrierError):
            run.result()
    (loser,) = (half for half, run in runs.items() if run.exception())
    assert isinstance(runs[loser].exception(), LostRace)
    assert len(rows(output, "articles")) == 6
    on_spark(loser, output)
    assert sorted(row["url"] for row in rows(output, "articles")) == sorted(one["url"] for one in SAMPLE[:12])
    assert main(["check", output]) == 0


def test_views_in_the_catalog_outlive_the_job(tmp_path):
    crawl, output = str(save(tmp_path / "crawl.jsonl", MARCH)), str(tmp_path / "out")
    job = [CHECKOUT / "jobs" / "build_timelines.py", crawl, "--output", output, "--engine=duckdb"]
    subprocess.run([sys.executable, *job, "--set=run.catalog_database=newsroom"], cwd=tmp_path, check=True)
    query = [SPARK_HOME / "bin" / "spark-sql", "--driver-java-options", QUICK_JVM, "-S", "-e"]
    printed = subprocess.check_output([*query, "SELECT count(*) FROM newsroom.entries"], cwd=tmp_path, text=True)
    assert str(len(rows(output, "entries"))) in printed.splitlines()
