"""The columns of the stored records and of the tables that the method fills. docs/sql.md explains each."""

import pyarrow as pa

_TYPES = {
    "text": pa.string(),
    "date": pa.date32(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "bytes": pa.binary(),
}


def schema(columns: str) -> pa.Schema:
    """Make a schema from words such as `id size:int tags:text[]`. A column with no type is text."""
    fields = []
    for column in columns.split():
        name, _, kind = column.partition(":")
        item = _TYPES[kind.removesuffix("[]") or "text"]
        fields.append((name, pa.list_(item) if kind.endswith("[]") else item))
    return pa.schema(fields)


# A raw record, stored once. `status` is null for one that can be used. `fetched` is in seconds since the epoch,
# and `run_number` is that of the run that first stored it.
RECORDS = schema(
    "article_id input_id url source title published:date fetched:int text status reason file position run_number:int"
)

TIMELINES = schema(
    "timeline_id rank:int headline label first_date:date last_date:date n_articles:int n_sources:int"
    " salience:float coherence:float activity:int n_events:int n_dates:int last_published:date"
    " name latest_headline kind parent_id selected:bool summary category countries:text[] momentum:float"
)
ENTRIES = schema(
    "timeline_id date:date position:int text event_id sentence_id article_id url source"
    " published:date date_stated:bool scheduled:bool n_reports:int date_articles:int date_score:float score:float"
    " n_sources:int"
)
CHRONOLOGY = pa.schema([*ENTRIES, *schema("chapter_id")])
EVENTS = schema(
    "event_id timeline_id date:date exemplar_id size:int salience:float consistency:float selected:bool"
    " n_articles:int n_sources:int first_published:date story_similarity:float"
)
SENTENCES = schema(
    "sentence_id article_id event_id char_start:int char_end:int text date:date date_stated:bool similarity:float"
    " place:int report_score:float"
)
MENTIONS = schema("sentence_id expression value:date precision")
ARTICLES = schema(
    "article_id input_id url source title published:date status reason duplicate_of timeline_id language file position"
    " chapter_id unplaced story_similarity:float"
)
CHAPTERS = schema("chapter_id timeline_id headline first_date:date last_date:date n_articles:int")
RELATED = schema("timeline_id other_timeline_id relation score:float")
ENTITIES = schema("article_id entity mentions:int canonical")

# What `pipeline.steps.build.build` returns, by table name.
BUILT = {
    "timelines": TIMELINES,
    "entries": ENTRIES,
    "chronology": CHRONOLOGY,
    "developments": ENTRIES,
    "events": EVENTS,
    "sentences": SENTENCES,
    "mentions": MENTIONS,
    "articles": ARTICLES,
    "chapters": CHAPTERS,
    "related": RELATED,
    "entities": ENTITIES,
}
