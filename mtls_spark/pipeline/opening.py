"""What is checked before a run writes to an output folder, or takes records from one."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from mtls_spark.config import Config
from mtls_spark.errors import UsageError
from mtls_spark.store.ballots import finish_ballots
from mtls_spark.store.corrections.derived import record_derived
from mtls_spark.store.corrections.takedowns import Ledger, inherit, read_ledger
from mtls_spark.store.files import escape_glob
from mtls_spark.store.folder import Commit, Folder
from mtls_spark.store.integrity import find_lost_commits, find_lost_corrections
from mtls_spark.store.reader import PublishedRun


def open_base(folder: Folder, config: Config, incremental: bool) -> Commit | None:
    """Return the commit to build on. Refuse a broken history, and a replay or a query among a folder's own stories."""
    if folder.files.local and ":" in folder.root and escape_glob(folder.root) != folder.root:
        raise UsageError(f"Spark cannot read a path with both a colon and a glob character: {folder.root}. Rename it.")
    if not folder.is_ours():
        return None
    if lost := find_lost_commits(folder):
        raise lost[-1]
    finish_ballots(folder)
    folder.commits()  # a damaged one is refused now, and not by the sweep at the end
    base = folder.newest()
    if base is None:
        return None
    if lost := find_lost_corrections(folder, base):
        raise lost[0]
    if base.incremental != incremental:
        maker = "`mtls run`" if base.incremental else "build_timelines"
        raise UsageError(f"{folder.root} was made by {maker}, which keeps its records otherwise. Give another folder.")
    theirs, ours = json.loads(base.settings)["scope"], config.scope
    moves_on = ours.as_of >= theirs["as_of"] if theirs["as_of"] else not ours.as_of
    if incremental and (theirs["query"] != ours.query or not moves_on):
        raise UsageError(
            f"{folder.root} holds {_scope(theirs)}, and this run is for {_scope(asdict(ours))}."
            f" Give it an --output of its own, with {folder.root} as its INPUT to use the records stored there."
        )
    return base


def newest_commit(output: str) -> Commit | None:
    """Return the commit that a run would build on, if the folder has one."""
    folder = Folder.at(str(output))
    if not folder.is_ours():
        return None
    finish_ballots(folder)
    return folder.newest()


def existing_folder(output: str) -> Folder:
    folder = Folder.at(str(output))
    if not folder.is_ours():
        raise UsageError(f"{output} is missing or empty. Give the folder that `mtls run --output` wrote.")
    return folder


def finished_ledger(other: PublishedRun) -> Ledger:
    """Read the takedowns of a folder that is given as input."""
    if lost := find_lost_corrections(other.folder, other.commit):
        raise lost[0]
    ledger = read_ledger(other.folder)
    if ledger.pending:
        root = other.folder.root
        raise UsageError(f"{root} has an unfinished takedown. Finish it first, with `mtls forget {root}`.")
    return ledger


def derive(folder: Folder, source: PublishedRun) -> None:
    """Tie a folder to one whose records it takes, so that the other's takedowns reach it, now and later."""
    try:
        record_derived(source.folder, folder)
    except OSError as error:
        raise UsageError(
            f"{source.folder.root} must note where its records go, so that `mtls forget` can follow them, and it cannot"
            f" be written: {error.strerror}. Run as a user who may write there, or give a copy of it."
        ) from error
    inherit(folder, finished_ledger(source))


def _scope(scope: Mapping[str, Any]) -> str:
    stories = f"the stories of the query {scope['query']!r}" if scope["query"] else "all stories"
    return f"{stories} as of {scope['as_of'] or 'now'}"
