"""Kills, failed writes and races. benchmarks/nightly/crashes.py kills the real Spark job."""

import errno
import multiprocessing
import shutil
import signal
from itertools import count

import pytest

from mtls_spark.errors import MtlsError
from mtls_spark.store.ballots import finish_ballots
from mtls_spark.store.folder import Folder
from mtls_spark.store.reader import open_run
from mtls_spark.store.transaction import LostRace
from tests.duck import DuckEngine
from tests.nightly import (
    APRIL,
    MARCH,
    everything_in,
    killed_at,
    night,
    note,
    rows,
    save,
    tables,
    take_down,
    toy_build,
    toy_night,
)


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.nightly", "mtls_spark.pipeline.steps.build", "sqlglot.dialects", "pandas"])
    return context


def survives(processes, step, action, *arguments, **options):
    process = processes.Process(target=killed_at, args=(step, action, *arguments), kwargs=options)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode == 0


def copy(source, target):
    return shutil.copytree(source, target, symlinks=True)


class FullDisk(DuckEngine):
    """Fails in the write of the folder whose name ends as given."""

    def __init__(self, name):
        super().__init__()
        self.name = name

    def write(self, frame, folder, files=None, order=()):
        super().write(frame, folder, files, order)
        if folder.endswith(self.name):
            with open(f"{folder}/part-00000.parquet", "r+b") as file:
                file.truncate(10)
            raise OSError(errno.ENOSPC, "No space left on device", folder)


@pytest.mark.slow
def test_a_kill_anywhere_leaves_a_whole_run_and_the_retry_ends_as_if_undisturbed(tmp_path, processes):
    keep = "run.keep_runs=1"
    for number in range(5):  # so that the sixth night compacts
        toy_night(save(tmp_path / f"{number}.jsonl", [note("flood", number)]), tmp_path / "base", keep)
    tonight = save(tmp_path / "tonight.jsonl", [note("flood", 7), note("vote", 8)])
    toy_night(tonight, copy(tmp_path / "base", tmp_path / "calm"), keep)
    before, after = tables(tmp_path / "base"), tables(tmp_path / "calm")
    published = []
    for step in count(1, 4):
        folder = copy(tmp_path / "base", tmp_path / f"kill{step}")
        if survives(processes, step, toy_night, tonight, folder, keep):
            break
        assert tables(folder) in (before, after)
        finish_ballots(Folder.at(str(folder)))  # as the retry does first: a commit that was voted for stands
        assert tables(folder) in (before, after)
        published.append(tables(folder) == after)
        toy_night(tonight, folder, keep)
        skip = ("run", "evaluation", *["changes"] * published[-1])  # a toy run is never taken for a repeat
        assert tables(folder, skip=skip) == tables(tmp_path / "calm", skip=skip)
        assert len(list((folder / "runs").iterdir())) == 1 and not list((folder / "work").iterdir())
    assert published.count(False) >= 10 and published.count(True) >= 3


def test_a_retry_after_the_commit_does_not_hide_the_nights_changes(tmp_path):
    night(save(tmp_path / "march.jsonl", MARCH[:9]), tmp_path / "out")
    tonight = save(tmp_path / "more.jsonl", MARCH[9:20])

    def die(run):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        night(tonight, tmp_path / "out", on_published=die)
    changes = rows(tmp_path / "out", "changes")
    assert night(tonight, tmp_path / "out").resumed
    assert changes and rows(tmp_path / "out", "changes") == changes
    assert night(tonight, tmp_path / "out").unchanged


def test_a_retry_after_failed_writes_reuses_their_work_and_stores_no_key_twice(tmp_path):
    night(save(tmp_path / "march.jsonl", MARCH), tmp_path / "out")
    tonight = save(tmp_path / "april.jsonl", APRIL)
    assert night(tonight, copy(tmp_path / "out", tmp_path / "calm")).summary["sentences_embedded"]
    before = tables(tmp_path / "out")
    for name in ("-vectors", "/events"):
        with pytest.raises(MtlsError, match="No space"):
            night(tonight, tmp_path / "out", engine=FullDisk(name))
        assert tables(tmp_path / "out") == before
    retry = night(tonight, tmp_path / "out")
    assert retry.summary["sentences_embedded"] == retry.summary["blocks_clustered"] == 0
    assert retry.summary["records_read"] == len(APRIL)
    assert tables(tmp_path / "out") == tables(tmp_path / "calm")
    assert len(retry.run.folder.names("store")) == len(open_run(str(tmp_path / "calm")).folder.names("store"))


def test_the_texts_of_a_dead_run_are_not_adopted_by_one_with_other_input(tmp_path):
    with pytest.raises(MtlsError, match="No space"):
        toy_night(save(tmp_path / "a.jsonl", [note("rumour", 1)]), tmp_path / "out", engine=FullDisk("/sentences"))
    toy_night(save(tmp_path / "b.jsonl", [note("flood", 1)]), tmp_path / "out")
    assert "rumour" not in everything_in(tmp_path / "out")


@pytest.mark.parametrize("moment", ["build", "commit", "commit, after retention"])
def test_the_loser_of_a_race_says_so_and_nothing_is_lost(tmp_path, monkeypatch, moment):
    out, keep = tmp_path / "out", "run.keep_runs=1"
    toy_night(save(tmp_path / "first.jsonl", [note("flood", 1)]), out)
    slow = save(tmp_path / "slow.jsonl", [note("vote", 2)])
    add_commit = Folder.add_commit

    def overtake():
        monkeypatch.undo()
        for _ in range(2 if "retention" in moment else 1):
            toy_night(save(tmp_path / "fast.jsonl", [note("strike", 3)]), out, keep)

    def builder(*arguments):
        if moment == "build":
            overtake()
        return toy_build(*arguments)

    monkeypatch.setattr(Folder, "add_commit", lambda folder, commit: (overtake(), add_commit(folder, commit)))
    with pytest.raises(LostRace, match="this one lost"):
        toy_night(slow, out, builder=builder)
    assert sorted(row["title"] for row in rows(out, "articles")) == ["flood", "strike"]
    assert "vote" not in everything_in(out) and len(open_run(str(out)).folder.numbers()) == 1
    toy_night(slow, out)
    assert sorted(row["title"] for row in rows(out, "articles")) == ["flood", "strike", "vote"]


def test_processes_that_race_for_a_new_folder_lose_nothing(tmp_path, processes):
    inputs = [save(tmp_path / f"{number}.jsonl", [note("flood", number)]) for number in range(4)]
    racers = [processes.Process(target=toy_night, args=(path, tmp_path / "out")) for path in inputs]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    losers = [path for path, racer in zip(inputs, racers, strict=True) if racer.exitcode]
    assert len(rows(tmp_path / "out", "articles")) == 4 - len(losers) > 0
    assert toy_night([*losers, tmp_path / "out"], tmp_path / "out").summary["total_used"] == 4


@pytest.mark.slow
def test_a_takedown_that_is_killed_is_finished_by_the_next_night(tmp_path, processes):
    secret = MARCH[1]
    night(save(tmp_path / "march.jsonl", MARCH[:10]), tmp_path / "base")
    outcomes = set()
    for step in count(4, 35):
        folder = copy(tmp_path / "base", tmp_path / f"kill{step}")
        if survives(processes, step, take_down, folder, urls=[secret["url"]]):
            break
        outcomes.add(open_run(str(folder)).number)
        night(tmp_path / "march.jsonl", folder)
        assert secret["text"][:60] not in everything_in(folder) and secret["title"] not in everything_in(folder)
    assert outcomes == {1, 2}
