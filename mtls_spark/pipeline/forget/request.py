"""Taking articles down: record digests of the request, and then let a run mend the folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.seam import Engine
from mtls_spark.errors import UsageError
from mtls_spark.method.identity import IDENTIFYING
from mtls_spark.pipeline.ingest.blocklist import Blocklist, id_key, source_key, url_key
from mtls_spark.pipeline.ingest.plan import InputPlan
from mtls_spark.pipeline.opening import existing_folder, open_base, settings_of
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.run import Builder, Outcome, RunContext, publish_run
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.takedown import all_records, resolve
from mtls_spark.store.corrections.takedowns import Takedown, read_ledger, record_asked
from mtls_spark.store.reader import PublishedRun, open_run
from mtls_spark.store.schemas import schema
from mtls_spark.store.transaction import LostRace, mark_finished
from mtls_spark.text.encoder import Encoder

_MATCHES = schema("article_id published:date source url title")
_TRIES = 3
_NO_WORK = "work/none"  # the work folder of an engine that only reads


@dataclass(frozen=True)
class Forgotten:
    """`outcome` is the mending run: None if there was nothing to do."""

    outcome: Outcome | None
    articles: int = 0


def request(
    urls: Sequence[str] = (), ids: Sequence[str] = (), sources: Sequence[str] = (), keep_copies: bool = False
) -> Takedown:
    """Digest a request. An id is an `article_id` or an `input_id`; a source is a publisher's name or a site."""
    if not all(value.strip() for value in (*urls, *ids, *sources)):
        raise UsageError("A URL, id or source to forget is empty. Give each a value.")
    keys = [*map(url_key, urls), *map(source_key, sources)]
    if url_key("") in keys:
        raise UsageError("A URL to forget names no site. Give the article's whole address.")
    return Takedown(keys, [id_key(value.strip()) for value in ids], copies=not keep_copies)


def last_settings(output: str) -> Config:
    """Return the settings of a folder's newest run."""
    return settings_of(existing_folder(output).newest())


def preview(
    output: str, asked: Takedown, config: Config, engine: Engine | None = None, engine_name: str = "auto"
) -> pa.Table:
    """List the stored articles that a takedown would cover, and write nothing."""
    newest = open_run(output)
    with Runtime(config, engine, engine_name=engine_name, local=newest.folder.files.local) as runtime:
        engine = runtime.engine(newest.folder, _NO_WORK)
        query = (
            f"SELECT {', '.join(IDENTIFYING)}, title, text FROM {{records}} WHERE status IS DISTINCT FROM 'forgotten'"
        )
        records = engine.sql(query, records=all_records(engine, newest))
        step = partial(_covered, Blocklist([resolve(engine, newest, asked)]))
        matches = engine.collect(engine.map(records, step, _MATCHES))
    return matches.sort_by([("published", "ascending"), ("article_id", "ascending")])


def forget(
    output: str,
    asked: Takedown,
    config: Config,
    *,
    builder: Builder | None = None,
    encoder: Encoder | None = None,
    engine: Engine | None = None,
    engine_name: str = "auto",
    progress: Progress | None = None,
) -> Forgotten:
    """Take articles down. An empty request only finishes those that were interrupted."""
    folder = existing_folder(output)
    first = folder.newest()
    incremental = first is None or first.incremental
    open_base(folder, config, incremental)
    forgotten = PublishedRun(folder, first).read("run")["total_forgotten"][0].as_py() if first else 0
    with Runtime(config, engine, encoder, engine_name=engine_name, local=folder.files.local) as runtime:
        if asked.ids and not asked.keys and not read_ledger(folder).pending:
            _check_ids(runtime.engine(folder, _NO_WORK), PublishedRun(folder, first) if first else None, asked)
        if asked.keys or asked.ids:
            record_asked(folder, asked)
        for tries_left in reversed(range(_TRIES)):
            if not read_ledger(folder).pending:  # a nightly run that won the race may have done it all
                return Forgotten(None)
            context = RunContext(config, runtime, progress or Progress(), builder)
            try:
                outcome = publish_run(context, folder, folder.newest(), InputPlan(incremental=incremental))
                break
            except LostRace:
                if not tries_left:
                    raise
    mark_finished(outcome.run)
    return Forgotten(outcome, outcome.summary["total_forgotten"] - forgotten)


def _check_ids(engine: Engine, newest: PublishedRun | None, asked: Takedown) -> None:
    """An address may be taken down before it is crawled, but an id that matches nothing is a mistake."""
    if not resolve(engine, newest, replace(asked, copies=False)).keys:
        raise UsageError("No stored article has that id, unless it was forgotten before. Look it up in `articles`.")


def _covered(blocklist: Blocklist, records: pa.Table) -> pa.Table:
    return records.filter(blocklist.mask(records))
