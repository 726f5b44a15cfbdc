"""Taking articles down: record digests of what the request reaches, and then let a run mend each folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mtls_spark.config import Config
from mtls_spark.engine.seam import Engine
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.pipeline.draft import Builder, Outcome, RunContext
from mtls_spark.pipeline.ingest.blocklist import id_key, source_key, url_key
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.opening import existing_folder, open_base
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reach import Reach, find_reach
from mtls_spark.pipeline.remembered import settings_of
from mtls_spark.pipeline.run import publish_run
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.store.ballots import finish_ballots
from mtls_spark.store.corrections.derived import derived_roots
from mtls_spark.store.corrections.takedowns import Takedown, inherit, read_ledger, record_asked
from mtls_spark.store.folder import Folder
from mtls_spark.store.reader import PublishedRun, open_run
from mtls_spark.store.transaction import LostRace, mark_finished
from mtls_spark.text.addresses import without_secrets
from mtls_spark.text.encoder import Encoder

_TRIES = 3
_NO_WORK = "work/none"  # the work folder of an engine that only reads


@dataclass(frozen=True)
class Forgotten:
    """`outcome` is the mending run: None if there was nothing to do."""

    outcome: Outcome | None
    articles: int = 0
    derived: dict[str, int | None] = field(default_factory=dict)  # the articles of each; None if it is no longer there


class TooFar(UsageError):
    """A takedown would reach past what it names."""

    def __init__(self, reach: Reach) -> None:
        super().__init__("That reaches past the request, so nothing was forgotten.")
        self.reach = reach


def request(
    urls: Sequence[str] = (), ids: Sequence[str] = (), sources: Sequence[str] = (), keep_copies: bool = False
) -> Takedown:
    """Digest a request. An id is an `article_id` or an `input_id`; a source is a publisher's name or a site."""
    if not all(value.strip() for value in (*urls, *ids, *sources)):
        raise UsageError("A URL, id or source to forget is empty. Give each a value.")
    if url_key("") in map(url_key, urls):
        raise UsageError("A URL to forget names no site. Give the article's whole address.")
    return Takedown(
        keys=[url_key(url, strict=True) for url in urls],
        ids=[id_key(without_secrets(value.strip())) for value in ids],
        sources=list(map(source_key, sources)),
        pages=list(map(url_key, urls)),
        copies=not keep_copies,
    )


def last_settings(output: str) -> Config:
    """Return the settings of a folder's newest run."""
    return settings_of(existing_folder(output).newest())


def preview(
    output: str, asked: Takedown, config: Config, engine: Engine | None = None, engine_name: str = "auto"
) -> Reach:
    """Find what a takedown would reach, and write nothing."""
    newest = open_run(output)
    with Runtime(config, engine, engine_name=engine_name, local=newest.folder.files.local) as runtime:
        return find_reach(runtime.engine(newest.folder, _NO_WORK), newest, asked)


def forget(output: str, asked: Takedown, config: Config, *, yes: bool = False, **how: Any) -> Forgotten:
    """Take articles down, here and in the folders made from this one. An empty request finishes earlier ones.

    Without `yes`, raise TooFar rather than reach past the request. `how` has the options of `_forget_in`.
    """
    folder = existing_folder(output)
    outcome, articles = _forget_in(folder, asked, config, yes, **how)
    derived: dict[str, int | None] = {}
    failed, waiting = [], [folder]
    for source in waiting:
        for root, note in derived_roots(source).items():
            if root != folder.root and root not in derived:
                try:
                    derived[root] = None
                    if (other := Folder.at(root)).exists(note):
                        waiting.append(other)
                        inherit(other, read_ledger(source))
                        derived[root] = _forget_in(other, Takedown(), settings_of(open_run(root).commit), yes, **how)[1]
                except Exception as error:  # whatever it is, the other folders must still be reached
                    failed.append(f"\n  {root}: {str(error).splitlines()[0] if str(error) else repr(error)}")
    if failed:
        raise MtlsError(
            f"{output} has forgotten it, but these folders were made from it and may still hold it. Mend or delete"
            f" them, and run `mtls forget {output}`.{''.join(failed)}"
        )
    return Forgotten(outcome, articles, derived)


def _forget_in(
    folder: Folder,
    asked: Takedown,
    config: Config,
    yes: bool,
    *,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "auto",
    progress: Progress | None = None,
) -> tuple[Outcome | None, int]:
    finish_ballots(folder)
    first = folder.newest()
    incremental = first is None or first.incremental
    open_base(folder, config, incremental)
    before = PublishedRun(folder, first) if first else None
    forgotten = before.read("run")["total_forgotten"][0].as_py() if before else 0
    if before and before.baseline:
        from mtls_spark.pipeline.baseline import Baseline

        division, summarizer = before.baseline.split(" + ")
        baseline = Baseline(division, summarizer)
        builder, encoder = baseline.build, baseline
    with Runtime(config, engine, encoder, engine_name=engine_name, local=folder.files.local) as runtime:
        if asked.keys or asked.ids or asked.sources:
            _record(folder, find_reach(runtime.engine(folder, _NO_WORK), before, asked), yes)
        for tries_left in reversed(range(_TRIES)):
            if not read_ledger(folder).pending:  # a nightly run that won the race may have done it all
                return None, 0
            context = RunContext(config, runtime, progress or Progress(), builder)
            try:
                outcome = publish_run(context, folder, folder.newest(), InputPlan(arrivals=0, incremental=incremental))
                break
            except LostRace:
                if not tries_left:
                    raise
    mark_finished(outcome.run)
    return outcome, outcome.summary["total_forgotten"] - forgotten


def _record(folder: Folder, reach: Reach, yes: bool) -> None:
    """An address may be taken down before it is crawled, but an id that matches nothing is a mistake."""
    if reach.unknown_ids and not read_ledger(folder).pending:
        raise UsageError(
            "No stored article has that id, unless it was forgotten before, so nothing was forgotten."
            " Look each id up in `articles`."
        )
    if reach.beyond and not yes:
        raise TooFar(reach)
    if reach.takedown.keys:
        record_asked(folder, reach.takedown)
