"""How far a takedown reaches. A destructive command shows what it will reach, and goes no further than it was asked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.method.identity import IDENTIFYING, article_identity, record_identity, split_articles
from mtls_spark.pipeline.ingest.blocklist import Blocklist, id_key, own_keys, sketch, source_keys
from mtls_spark.store.corrections.takedowns import Takedown, title_key
from mtls_spark.store.folder import IRREPLACEABLE
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import ARTICLES, schema
from mtls_spark.store.tables import STORED_RECORDS

ASKED, SHARED, SPELLING, COPY = "", "one of several articles of that name", "at a similar address", "a copy"
_LISTED = schema("article_id published:date source url title by_source:bool")
_READ = schema("article_id input_id url source published:date title content signature:bytes")

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Reach:
    """A request made precise, and the stored records that it covers. `beyond` says why one lies past the request."""

    takedown: Takedown
    records: list[dict[str, Any]] = field(default_factory=list)
    unknown_ids: int = 0

    @property
    def beyond(self) -> set[str]:
        return {row["beyond"] for row in self.records} - {ASKED}


def all_records(engine: Engine, run: PublishedRun | None) -> Frame:
    """Return the records whose words a folder may hold, the retired ones included."""
    return engine.read(run.record_folders(*IRREPLACEABLE) if run else [], STORED_RECORDS)


def find_reach(engine: Engine, run: PublishedRun | None, asked: Takedown) -> Reach:
    """Widen a request to the other versions of the articles that it names and, unless they are kept, to their copies.

    A source reaches its own records and no more. This comes before anything is blanked: it needs the texts.
    """
    query = f"SELECT {', '.join(IDENTIFYING)}, title, text FROM {{r}} WHERE status IS DISTINCT FROM 'forgotten'"
    records = engine.sql(query, r=all_records(engine, run))

    def read(keys: Iterable[str]) -> list[Row]:
        step = partial(_read, frozenset(keys))
        return engine.collect(engine.map(records, step, _READ)).to_pylist() if step.args[0] else []

    names = engine.sql(f"SELECT {', '.join(IDENTIFYING)} FROM {{records}}", records=records)
    pages = engine.collect(engine.map(names, partial(_pages, asked), schema("page")))["page"].to_pylist()
    named = _named(asked, read(pages))
    rows = [row for row, _ in named]
    keys = {*asked.keys, *(() if asked.ids else asked.sources), *(article_identity(row, strict=True) for row in rows)}
    if asked.copies and run and rows:
        rows += read(_fellow_copies(engine, run, rows))
    texts = {(row["content"], row["signature"].hex(), str(row["published"] or "")) for row in rows if row["signature"]}
    found = Takedown(
        sorted({*keys, *map(record_identity, rows)}), texts=sorted(texts) if asked.copies else [], final=True
    )

    step = partial(_covered, Blocklist([found]), frozenset(() if asked.ids else asked.sources))
    covered = engine.collect(engine.map(records, step, _LISTED)).sort_by(
        [("published", "ascending"), ("article_id", "ascending")]
    )
    why = {row["article_id"]: beyond for row, beyond in named}
    listed = [
        row | {"beyond": ASKED if row.pop("by_source") else why.get(row["article_id"], COPY)}
        for row in covered.to_pylist()
    ]
    titles = {title_key(row["title"]) for row in listed if row["title"]}  # an edit may quote one
    return Reach(
        replace(found, keys=sorted({*found.keys, *titles})),
        listed,
        len(set(asked.ids).difference(*(_terms(asked, row) for row, _ in named))),
    )


def _terms(asked: Takedown, row: Row) -> set[str]:
    """List the addresses and ids of a request that name a record. Beside ids, sources only narrow them."""
    of_source = not asked.sources or not source_keys(row).isdisjoint(asked.sources)
    ids = {id_key(row["article_id"]), id_key(row["input_id"])} if of_source else set()
    return own_keys(row).intersection(asked.keys) | ids.intersection(asked.ids)


def _pages(asked: Takedown, records: pa.Table) -> pa.Table:
    wanted = (row for row in records.to_pylist() if _terms(asked, row) or article_identity(row) in asked.pages)
    return pa.table({"page": pa.array(map(article_identity, wanted), pa.string())})


def _read(keys: frozenset[str], records: pa.Table) -> pa.Table:
    rows = (row for row in records.to_pylist() if article_identity(row) in keys or row["article_id"] in keys)
    return pa.Table.from_pylist([row | sketch(row) for row in rows], _READ)


def _named(asked: Takedown, rows: Sequence[Row]) -> list[tuple[Row, str]]:
    """Choose from some pages' records the versions of each article that is named, and say if it lies beyond."""
    by_page = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["article_id"]):
        by_page[article_identity(row)].append(row)
    articles, named = [], []
    for page, own in by_page.items():
        split = [(versions, set().union(*(_terms(asked, row) for row in versions))) for versions in split_articles(own)]
        articles += [(versions, terms) for versions, terms in split if terms]
        if len(split) == 1 and not split[0][1]:  # the address was given with a parameter that this page lacks
            bare = any(article_identity(row, strict=True) == page for row in own)
            named += [(row, ASKED if bare else SPELLING) for row in own]
    uses = Counter(term for _, terms in articles for term in terms)
    return named + [
        (row, ASKED if min(map(uses.__getitem__, terms)) == 1 else SHARED) for own, terms in articles for row in own
    ]


def _fellow_copies(engine: Engine, run: PublishedRun, named: Sequence[Row]) -> list[str]:
    """The last run's groups hold copies of copies too, which a signature alone would miss."""
    group = engine.sql(
        """WITH grouped AS (SELECT article_id, coalesce(duplicate_of, article_id) AS original FROM {articles}
                            WHERE status IN ('used', 'duplicate')),
                wanted AS (SELECT original FROM grouped WHERE article_id IN (SELECT article_id FROM {named}))
           SELECT article_id FROM grouped WHERE original IN (SELECT original FROM wanted)""",
        articles=engine.read(run.folders["articles"] if run.is_intact("articles") else [], ARTICLES),
        named=engine.table(pa.table({"article_id": [row["article_id"] for row in named]})),
    )
    return list(set(engine.collect(group)["article_id"].to_pylist()) - {row["article_id"] for row in named})


def _covered(blocklist: Blocklist, sources: frozenset[str], records: pa.Table) -> pa.Table:
    rows = records.filter(blocklist.mask(records)).to_pylist()
    return pa.Table.from_pylist(
        [row | {"by_source": not sources.isdisjoint(source_keys(row))} for row in rows], _LISTED
    )
