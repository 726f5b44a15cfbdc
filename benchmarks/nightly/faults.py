"""Harm an output folder at random in a history of nights, with no JVM, and see that nothing goes wrong in silence.

    python -m benchmarks.nightly.faults [--trials 1000] [--seed 0] [--each-kill]

A trial kills a night or a takedown at one of its file operations, fails such an operation, or loses, cuts or flips a
file beforehand. With --each-kill there is instead one kill at each operation of the history.
The trial then does as the messages say: run again, repair, or restore the named file from a backup. It must
end with the tables of the calm history, story ids included, and no refusal may have deleted a record.
"""

import argparse
import errno
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.measure import report
from benchmarks.synthetic import WordEncoder
from mtls_spark.errors import Damaged, MtlsError
from mtls_spark.pipeline.check.inspection import inspect_folder
from mtls_spark.pipeline.check.repair import repair
from tests.duck import DuckEngine
from tests.nightly import everything_in, note, save, tables, take_down, toy_build, toy_night

HARMS = ("kill", "failed write", "lost", "cut", "flipped")
_WRITES = ("os.link", "os.rename", "os.symlink", "os.mkdir", "os.remove", "os.rmdir")
_SECRET = note("flood", 2)
_HISTORY = ("run", "evaluation", "changes")  # a retry or a repair is one more run


class Killed(BaseException):
    """Stands for SIGKILL: from then on every change to a file fails, so no clean-up happens either."""


@dataclass
class _Disk:
    """Counts the changes under one folder, and harms one of them."""

    root: str = ""
    harm: str = ""
    at: int = 0
    changes: int = 0

    def hear(self, event: str, details: tuple[Any, ...]) -> None:
        if not self.root or not (event in _WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))):
            return
        paths = [str(one) for one in details[:2] if isinstance(one, str | Path)]
        # rmtree names a file relative to its folder.
        if event in ("os.remove", "os.rmdir") or any(path.startswith(self.root) for path in paths):
            self.changes += 1
            if self.harm == "kill" and self.changes >= self.at:
                raise Killed
            if self.harm == "failed write" and self.changes == self.at:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), f"{self.root}/file")

    def during(self, step: Callable[[Path], object], folder: Path, harm: str = "", at: int = 0) -> int:
        self.root, self.harm, self.at, self.changes = str(folder), harm, at, 0
        try:
            step(folder)
        finally:
            self.root = ""
        return self.changes


@cache
def watched_disk() -> _Disk:
    disk = _Disk()
    sys.addaudithook(disk.hear)
    return disk


@dataclass
class History:
    """The calm history: its steps, and for each the folder before it, its changes to files, and the tables after it."""

    place: Path
    engine: DuckEngine = field(default_factory=DuckEngine)
    steps: list[Callable[[Path], object]] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)
    tables: list[dict[str, list[str]]] = field(default_factory=list)

    def before(self, step: int) -> Path:
        return self.place / f"before{step}"


def calm_history(place: Path) -> History:
    """Eight nights and a takedown, with retention from the third and merged segments in the sixth."""
    history = History(place)
    for number in range(8):
        articles = [note("flood", number), note(("vote", "strike")[number % 2], number + 10), note("flood", 0)]
        crawl = save(place / f"in/{number}.jsonl", articles)
        history.steps.append(lambda out, crawl=crawl: toy_night(crawl, out, "run.keep_runs=2", engine=history.engine))  # type: ignore[misc]
    history.steps.insert(7, partial(take_down, builder=toy_build, urls=[_SECRET["url"]]))
    (calm := place / "calm").mkdir()
    for number, step in enumerate(history.steps):
        shutil.copytree(calm, history.before(number), symlinks=True)
        history.changes.append(watched_disk().during(step, calm))
        history.tables.append(tables(calm, skip=_HISTORY))
    return history


def trial(history: History, harm: str, chance: random.Random, moment: tuple[int, int] | None = None) -> str:
    """Return how the trial ended. A wrong ending raises AssertionError. `moment` is a step, and a change within it."""
    number = moment[0] if moment else chance.randrange(harm in HARMS[2:], len(history.steps) - 1)
    folder = Path(shutil.copytree(history.before(number), history.place / "trial", symlinks=True))
    try:
        if harm in HARMS[:2]:
            at = moment[1] if moment else chance.randint(1, history.changes[number])
            ending = _interrupt(history, number, folder, harm, at)
        else:
            ending = _damage(history, number, folder, harm, chance)
        history.steps[number + 1](folder)
        assert tables(folder, skip=_HISTORY) == history.tables[number + 1], "the next night has other tables"
        assert not inspect_folder(str(folder)).damage, "the folder is left damaged"
        assert number < 6 or _SECRET["text"] not in everything_in(folder), "the takedown left its text"
        return ending
    finally:
        shutil.rmtree(folder)


def _interrupt(history: History, number: int, folder: Path, harm: str, at: int) -> str:
    try:
        watched_disk().during(history.steps[number], folder, harm, at)
        return "no effect"
    except (Killed, MtlsError, OSError) as error:
        assert harm == "kill" or "No space left" in str(error), f"the cause is not named: {error}"
    if list(folder.glob("commits/*.json")):
        assert tables(folder, skip=_HISTORY) in history.tables[max(number - 1, 0) : number + 1] or number == 7
    history.steps[number](folder)
    return "a retry ends it"


def _damage(history: History, number: int, folder: Path, harm: str, chance: random.Random) -> str:
    by_area: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.stat().st_size:
            by_area.setdefault(path.relative_to(folder).parts[0], []).append(path)
    file = chance.choice(by_area[chance.choice([*by_area, "runs", "store", "store"])])
    content = bytearray(file.read_bytes())
    if harm == "flipped":
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    file.unlink()
    if harm != "lost":
        file.write_bytes(content[: chance.randrange(len(content))] if harm == "cut" else content)
    name = str(file.relative_to(folder))
    records = set(folder.glob("store/*-records/*"))
    refused = False
    try:
        history.steps[number](folder)
        assert tables(folder, skip=_HISTORY) == history.tables[number], f"{name} changed the tables in silence"
    except Damaged as damage:
        assert damage.path == name, f"{name} was harmed, and {damage.path} is named"
        if not list(folder.glob(f"commits/{number + 1:06d}.json")):
            assert records <= set(folder.glob("store/*-records/*")), "a refusal deleted records"
        refused = True
    found, ending = inspect_folder(str(folder)), "refused by name, then repaired" if refused else "the calm tables"
    assert found.damage or not refused, f"the check overlooks {name}"
    if found.records:
        shutil.copy(history.before(number) / name, file)
        ending = "refused by name, then restored"
    elif found.damage:
        repair(found, builder=toy_build, encoder=WordEncoder(), engine=history.engine)
    if refused:
        history.steps[number](folder)
    return ending


def run_trials(place: Path, trials: int, seed: int, each_kill: bool = False) -> Counter[tuple[str, str]]:
    history = calm_history(place)
    endings: Counter[tuple[str, str]] = Counter()
    moments = [(step, at + 1) for step, changes in enumerate(history.changes[:-1]) for at in range(changes)]
    for number in range(len(moments) if each_kill else trials):
        harm, moment = ("kill", moments[number]) if each_kill else (HARMS[number % len(HARMS)], None)
        try:
            ending = trial(history, harm, random.Random(f"{seed}/{number}"), moment)
        except Exception as error:
            ending = f"FAILED in trial {number}: {error!r}"
            print(harm, ending, file=sys.stderr, flush=True)
        endings[harm, ending] += 1
    return endings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each-kill", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        endings = run_trials(Path(scratch).resolve(), args.trials, args.seed, args.each_kill)
    report("Faults", [{"harm": harm, "ending": ending, "trials": n} for (harm, ending), n in sorted(endings.items())])
    sys.exit(any(ending.startswith("FAILED") for _, ending in endings))


if __name__ == "__main__":
    main()
