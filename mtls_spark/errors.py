"""Errors that a user can act on. Each message names the cause and the remedy."""

import os
import re
import shutil
import tempfile

NEEDS_A_LOOK = 3  # the exit code of a command that did its work, and found something wrong with the input
_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded|QuotaExceededException|not enough space")


class MtlsError(Exception):
    """The work failed."""

    exit_code = 1


class UsageError(MtlsError):
    """The arguments, the settings or the input cannot be used."""

    exit_code = 2


class Damaged(MtlsError):
    """A file of an output folder is not as it was written."""

    def __init__(self, root: str, path: str, problem: str) -> None:
        """`path` is relative to the output folder `root`, and `problem` reads on from it: "is missing"."""
        super().__init__(root, path, problem)
        self.root, self.path, self.problem = root, path, problem
        self.consequence = "Nothing was deleted."

    def __str__(self) -> str:
        return (
            f"{self.root}/{self.path} {self.problem}. {self.consequence}"
            f" Restore it from a backup, or see what `mtls check {self.root}` can repair."
        )


def explain_full_disk(error: BaseException, output: str | None = None) -> str | None:
    """Name the disk that an error found full, or return None if it is about something else.

    Neither Java nor a write to an open file says where it was writing, so this names the fullest disk that a job uses.
    """
    if isinstance(error, MtlsError) or not (cause := _NO_ROOM.search(str(error))):
        return None
    spill = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
    uses = {tempfile.gettempdir(): "temporary files (TMPDIR)"} | dict.fromkeys(spill, "SPARK_LOCAL_DIRS")
    uses |= {output: "the output folder"} if output else {}
    if isinstance(named := getattr(error, "filename", None), str):
        uses = {os.path.dirname(os.path.abspath(named)) if "://" not in named else named: named}
    disks: dict[str, list[str]] = {}
    for path, use in uses.items():
        if os.path.isabs(path):
            disks.setdefault(_mount_point(path), []).append(use)
    remote = ""
    if output and "://" in output:
        remote = f" Check also the space and quota of {output}, and the executors' disks."
    if not disks:
        return f"{cause[0]}.{remote}"
    free, disk = min((shutil.disk_usage(disk).free, disk) for disk in disks)
    return (
        f"{cause[0]}: the disk at {disk}, which holds {' and '.join(disks[disk])}, has {free >> 20:,} MB free."
        f"{remote} Make room, and run again."
    )


def _mount_point(path: str) -> str:
    path = os.path.realpath(path)
    while not os.path.ismount(path):
        path = os.path.dirname(path)
    return path
