"""The columns of the tables that publishing adds to those of the method. docs/sql.md explains each."""

import pyarrow as pa

from mtls_spark.store.schemas import ARTICLES, BUILT, RECORDS, schema

STATUSES = ("used", "duplicate", "superseded", "excluded", "rejected", "forgotten")

# `change` is new, merged, split, renamed or gone for a story, and added, removed or reworded for an entry.
CHANGES = schema(
    "timeline_id change other_timeline_id date:date position:int sentence_id old_text new_text"
    " article_id old_article_id cause"
)
PUBLISHED_ARTICLES = pa.schema([*ARTICLES, *schema("unedited_timeline_id")])
TIMELINE_IDS = schema("timeline_id current_id")
TEXTS = schema("article_id text")
INPUTS = schema("file size:int read_by_this_run:bool records:int rejected:int safe_to_delete:bool reason")
EVALUATION = schema("run_id timeline_id reference view metric precision:float recall:float f1:float")

# Counts of this run's own work, and then totals over all that the folder holds.
RUN_COUNTS = (
    *("files_read", "files_skipped", "files_faulty", "files_cut_off", "files_not_stored"),
    *("records_read", "records_repeated"),
    *(f"records_{status}" for status in STATUSES),
    *("sentences_embedded", "blocks_clustered", "ap_fallbacks"),
    *("total_records", *(f"total_{status}" for status in STATUSES), "total_timelines", "total_entries"),
    "total_unplaced",
)
OUTLET_COLLAPSED = "an outlet has collapsed"  # starts an alert that names it
RUN = pa.schema(
    [
        *schema("run_id number:int previous_run_id format_version:int package_version"),
        ("started", pa.timestamp("us", "UTC")),
        *schema("seconds:float settings model newest_published:date alerts:text[]"),
        *((name, pa.int64()) for name in RUN_COUNTS),
        ("counts", pa.map_(pa.string(), pa.int64())),
        ("stage_seconds", pa.map_(pa.string(), pa.float64())),
    ]
)

# The tables in a run's own folder, and all that a reader sees.
OF_RUN = {
    **BUILT,
    "articles": PUBLISHED_ARTICLES,
    "changes": CHANGES,
    "timeline_ids": TIMELINE_IDS,
    "run": RUN,
    "inputs": INPUTS,
}
# In a run of an earlier format, these are empty.
SINCE_FORMAT = {"chapters": 2, "related": 2, "entities": 2, "inputs": 2, "chronology": 3}
PUBLIC = {**OF_RUN, "texts": TEXTS, "evaluation": EVALUATION}

# A stored record. `origin` is a digest of its file's path and first bytes and, from format 3, then one of the file's
# size and time. `parsed_with` is a digest of the readers and their settings.
STORED_RECORDS = pa.schema([*RECORDS, *schema("origin parsed_with")])
