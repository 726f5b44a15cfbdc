"""Stand-ins for stores that cannot refuse a second write of a file, or that rename by deleting and copying."""

import contextlib
import errno
import os
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mtls_spark.errors import MtlsError
from mtls_spark.pipeline.check.inspection import inspect_folder
from mtls_spark.store import files
from mtls_spark.store.folder import Commit, Folder
from mtls_spark.store.schemas import schema
from mtls_spark.store.transaction import LostRace
from tests.nightly import SAMPLE, note, rows, save, toy_night


@pytest.fixture
def overwriting(monkeypatch):
    """As on GCS and FUSE, a file is created by a check and then a write. `between` says what happens in between."""
    between = {}

    def create(source, target):
        if os.path.exists(target):
            raise FileExistsError(target)
        between.pop("/".join(Path(target).parts[-2:]), lambda: time.sleep(random.random() / 500))()
        os.replace(source, target)

    monkeypatch.setattr(files, "_link_new", create)
    return between


def test_of_two_runs_that_commit_at_once_the_one_that_succeeds_keeps_its_records(tmp_path, overwriting):
    out, won = tmp_path / "out", []

    def night(story):
        with contextlib.suppress(LostRace):
            toy_night(save(tmp_path / f"{story}.jsonl", [note(story, 1)]), out)
            won.append(story)

    night("flood")
    overwriting["commits/000002.json"] = lambda: night("strike")
    night("vote")
    assert len(won) > 1 and sorted(row["title"] for row in rows(out, "articles")) == sorted(won)
    assert not inspect_folder(str(out)).damage
    night("dam")
    assert len(rows(out, "articles")) == len(won)


def test_of_many_writers_of_one_commit_just_one_succeeds(tmp_path, overwriting):
    folder, start = Folder.at(str(tmp_path)), threading.Barrier(6)

    def commit(number, name):
        start.wait()
        try:
            folder.add_commit(Commit(number=number, run_id=name, texts=[], segments=[], settings=""))
        except FileExistsError:
            return None
        return name

    with ThreadPoolExecutor(6) as pool:
        for number in range(1, 6):
            assert list(filter(None, pool.map(commit, [number] * 6, "abcdef"))) == [folder.commit(number).run_id]


@pytest.fixture
def disk(spark, tmp_path):
    """A folder that Hadoop shows under another scheme."""
    spark._jsc.hadoopConfiguration().set(
        f"fs.viewfs.mounttable.{tmp_path.name.replace('_', '')}.link./mount", tmp_path.as_uri()
    )
    return f"viewfs://{tmp_path.name.replace('_', '')}/mount"


@pytest.mark.spark
@pytest.mark.parametrize("look", ["listed", "opened"])
def test_a_rename_that_fails_after_deleting_its_target_loses_nothing(disk, tmp_path, monkeypatch, look):
    from mtls_spark.store.hadoop import HadoopFiles

    def as_on_azure(system, source, target):
        system.delete(target)
        raise OSError(errno.EIO, "The operation timed out", target)

    folder = Folder.at(disk)
    for value in ("first", "second"):
        folder.write_json("edits/1.json", value)
    monkeypatch.setattr(HadoopFiles, "_rename_over", as_on_azure)
    with pytest.raises(OSError, match="timed out"):
        folder.write_json("edits/1.json", "third")
    assert look == "opened" or folder.names("edits") == ["1.json"]
    assert folder.read_json("edits/1.json") == "third"


@pytest.mark.spark
def test_files_that_no_successful_task_wrote_fail_the_write(spark, disk, tmp_path, monkeypatch):
    from mtls_spark.engine.spark import SparkEngine

    engine, numbers = SparkEngine(spark, f"{disk}/work", 2), spark.range(10).selectExpr("id", "id % 2 AS part")
    engine.write_parts(numbers, f"{disk}/sound", "part")
    engine.write_parts(numbers.where("id > 99"), f"{disk}/empty", "part")
    write = type(numbers.write).parquet

    def with_a_failed_attempt(writer, path, **options):
        write(writer, path, **options)
        place = Path(path.replace(disk, str(tmp_path)))
        shutil.copy(max(place.glob("*.parquet")), place / "part-of-a-failed-attempt.parquet")

    monkeypatch.setattr(type(numbers.write), "parquet", with_a_failed_attempt)
    with pytest.raises(MtlsError, match="the tasks that succeeded wrote 10"):
        engine.write(numbers, f"{disk}/unsound")


@pytest.mark.spark
def test_a_cluster_that_ignores_corrupt_and_missing_files_does_not_make_the_job_do_so(spark, disk, tmp_path):
    from mtls_spark.engine.spark import SparkEngine

    folder, engine = Folder.at(disk), SparkEngine(spark, str(tmp_path / "work"), 2)
    with folder.files.writing(folder.path("in/a.jsonl")) as stream:
        stream.write(save(tmp_path / "plain.jsonl", SAMPLE).read_bytes())
    with (tmp_path / "in/a.jsonl").open("r+b") as file:  # Hadoop keeps a checksum beside it
        file.write(b" ")
    engine.write(spark.range(10), str(tmp_path / "table"))
    stored = engine.read([str(tmp_path / "table")], schema("id:int"))
    max((tmp_path / "table").glob("*.parquet")).unlink()
    options = ("spark.sql.files.ignoreCorruptFiles", "spark.sql.files.ignoreMissingFiles")
    try:
        for name in options:
            spark.conf.set(name, "true")
        with pytest.raises(Exception, match="Checksum"):
            toy_night(f"{disk}/in", tmp_path / "out", engine=engine)
        with pytest.raises(Exception, match="not exist"):
            engine.collect(stored)
    finally:
        for name in options:
            spark.conf.unset(name)
