"""A run in the making: the things that a night, an edit and a repair each do to one transaction."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from mtls_spark.config import Config, as_json, shaping
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.edits import Edit
from mtls_spark.pipeline.health import judge_night
from mtls_spark.pipeline.ingest.parse import Intake
from mtls_spark.pipeline.ingest.plan import InputPlan, parsing_digest
from mtls_spark.pipeline.ingest.records import Ingested, account_for_files, ingest
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.counts import Totals, count_articles, repeat_totals, write_run_table
from mtls_spark.pipeline.publish.lineage import Lineage
from mtls_spark.pipeline.publish.predecessor import Predecessor, read_predecessor
from mtls_spark.pipeline.publish.tables import repeat_tables, write_tables
from mtls_spark.pipeline.remembered import told
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.segments import Segments
from mtls_spark.pipeline.takedown import erase_from_edits, resolve_pending
from mtls_spark.store.corrections.edits import read_edits
from mtls_spark.store.corrections.takedowns import Ledger
from mtls_spark.store.folder import Night
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.release import cache_version
from mtls_spark.store.schemas import RECORDS
from mtls_spark.store.scrub import nameless
from mtls_spark.store.transaction import Transaction
from mtls_spark.store.upkeep import gather_scores
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import Encoder

# As `pipeline.steps.build.build`.
Builder = Callable[[Engine, Cache, Frame, Config, Encoder, Progress, Sequence[Edit]], Mapping[str, Frame]]


@dataclass(frozen=True)
class RunContext:
    """How a run is made."""

    config: Config
    runtime: Runtime
    progress: Progress = field(default_factory=Progress)
    builder: Builder | None = None
    started: datetime = field(default_factory=partial(datetime.now, UTC))


@dataclass(frozen=True)
class Outcome:
    """What a run did. `summary` is its row of the `run` table."""

    run: PublishedRun
    summary: dict[str, Any]
    faults: dict[str, str] = field(default_factory=dict)  # truncated or unreadable files, with the reason
    causes: list[tuple[str, int]] = field(default_factory=list)  # why tonight's records were set aside
    ahead: list[dict[str, Any]] = field(default_factory=list)  # the first few articles dated ahead of the crawl
    rebuilt: list[str] = field(default_factory=list)  # damaged files of caches, whose rows were computed again
    unchanged: bool = False  # there was nothing new, so the tables are those of the run before
    resumed: bool = False  # nothing was published: an interrupted run had been, and only its clean-up was left


class Draft:
    """`before` is the run that this one follows on from, if any."""

    def __init__(self, context: RunContext, transaction: Transaction, plan: InputPlan, ledger: Ledger) -> None:
        self.context, self.transaction, self.plan, self.ledger = context, transaction, plan, ledger
        self.before = transaction.before if plan.incremental else None
        self.ingested = Ingested()
        self._log = read_edits(transaction.folder)
        self._arrivals = self.before.commit.arrivals if self.before else 0
        self._of_input: dict[str, int] = {}  # columns of the `run` table
        # Nothing is known of another builder, so its runs never repeat.
        method = context.runtime.encoder().fingerprint, context.builder and uuid.uuid4()
        self._version = cache_version(*method, shaping(context.config))
        self.same_method = transaction.base is not None and transaction.base.config_digest == self._version

    @property
    def is_outdated(self) -> bool:
        """Whether the last run's tables would be wrong now, even with no new record."""
        unsound = bool(self.ledger.pending or self.transaction.damaged_caches)
        return unsound or not (self.same_method and self.before and self._log.is_shown_by(self.before.commit))

    @cached_property
    def segments(self) -> Segments:
        """Start the engine: a night with nothing new needs none."""
        runtime, transaction = self.context.runtime, self.transaction
        with self.context.progress.stage("start", "DuckDB" if runtime.engine_name == "duckdb" else "Spark"):
            return Segments(runtime.engine(transaction.folder, transaction.work), transaction)

    def store_input(self, new_settings: bool) -> None:
        """Carry out the pending takedowns, and add the plan's records."""
        segments, plan, config = self.segments, self.plan, self.context.config.input
        with self.context.progress.stage(
            "read", f"{len(plan.to_read):,} file(s)" if plan.to_read else "stored records"
        ):
            if plan.records and not plan.incremental:
                self.transaction.remove(self.transaction.segments("records"))
            blocklist = resolve_pending(segments, self.ledger)
            stamps = {digest(file.path): file.stamp for file in plan.to_read}
            intake = Intake(config, parsing_digest(config), self._arrivals + 1, blocklist, stamps)
            self.ingested = ingest(segments, plan, intake, new_settings)
            if self.ledger.asked and any(edit.text for edit in self._log.edits.values()):
                erase_from_edits(segments)
                self._log = read_edits(self.transaction.folder)

    def list_files(self) -> None:
        strict, taking_down = self.context.config.run.strict, bool(self.ledger.pending)
        self._of_input = account_for_files(self.transaction, self.plan, self.ingested, strict, taking_down)

    def build(self) -> Mapping[str, Frame]:
        """Run the method on the stored records."""
        from mtls_spark.pipeline.steps.build import build

        context, segments = self.context, self.segments
        builder: Builder = context.builder or build
        given = context.config, context.runtime.encoder(), context.progress, self._log.in_force
        return builder(segments.engine, segments, self._records(), *given)

    def write(self, built: Mapping[str, Frame], predecessor: Predecessor | None = None) -> tuple[Lineage, Totals]:
        """Write the tables. They take their ids from `before`, unless a `predecessor` stands in for that."""
        engine = self.segments.engine
        with self.context.progress.stage("publish", "tables"):
            predecessor = predecessor or read_predecessor(engine, self.before)
            lineage, sizes = write_tables(engine, self.transaction, built, predecessor)
            totals = count_articles(engine, self.transaction, self._records(), self._arrivals)
        totals.columns.update(sizes)
        return lineage, totals

    def repeat(self, before: PublishedRun) -> tuple[Lineage, Totals]:
        """Write the tables of the run before."""
        repeat_tables(self.transaction, before)
        last = before.commit
        return Lineage(last.story_ids, last.edits, last.unedited_ids, last.unedited_topics), repeat_totals(before)

    def compact(self) -> None:
        with self.context.progress.stage("compact", "merging small files"):
            if self.ledger.pending:
                # The kept runs share `texts`, so `scrub` edits it in place. Without all records, it cannot.
                self.segments.purge(spare=("texts",) if self.plan.incremental else ())
            else:
                if not self.same_method:
                    self.segments.drop_unread_caches()
                self.segments.compact()

    def commit(self, lineage: Lineage, totals: Totals, only_edits: bool = False) -> Outcome:
        config, progress, transaction = self.context.config, self.context.progress, self.transaction
        progress.counts.update(self.ingested.counts | totals.counts)
        if lapsed := sum(effect.lapsed is not None for effect in lineage.edits):
            progress.counts["edits_lapsed"] = lapsed
        nights, alerts = self._health()
        described = {"settings": as_json(config), "model": self.context.runtime.encoder().name, "alerts": alerts}
        columns = described | self._of_input | totals.columns
        summary = write_run_table(transaction, self.context.started, columns, progress)
        if transaction.base is None:
            gather_scores(transaction.folder, transaction.number)
        parsed_with = set(transaction.base.parsed_with if transaction.base else ())
        published = transaction.commit(
            settings=as_json(config),
            told=told(config),
            nights=nights,
            # After an edit, the next night must still do what new code asks of the records and the caches.
            config_digest=self._version if self.same_method or not only_edits else "",
            **vars(lineage),
            only_edits=only_edits,
            arrivals=self._arrivals + self.plan.arrivals,
            parsed_with=sorted(parsed_with | {parsing_digest(config.input)} if self.ingested.read else parsed_with),
            incremental=self.plan.incremental,
        )
        rebuilt = [damage.path for damage in transaction.damaged_caches]
        return Outcome(published, summary, self.ingested.faults, totals.causes, totals.ahead, rebuilt)

    def _records(self) -> Frame:
        return self.segments.frame(self.transaction.segments("records"), RECORDS)

    def _health(self) -> tuple[list[Night], list[str]]:
        """Judge a night on a crawl. Any other run hands on the last one's alerts."""
        last = self.transaction.before
        nights = last.commit.nights if last else []
        standing = (last.read("run", ["alerts"])["alerts"][0].as_py() or []) if last and last.is_intact("run") else []
        standing = nameless(standing) if self.ledger.pending else standing
        if not self.plan.of_crawl:
            return nights, standing
        tonight = Night(self.context.started.timestamp(), self._arrivals + 1)
        any_new = self.ingested.new > self.ingested.replacing
        return judge_night(
            nights, tonight, (self.segments.engine, self.segments.records()) if any_new else None, standing
        )
