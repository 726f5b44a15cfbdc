"""Small output folders, written table by table, so that the tests of reading need neither Spark nor a model."""

from collections import defaultdict
from datetime import UTC, date, datetime
from itertools import cycle

import pyarrow as pa

from mtls_spark.config import as_json, load_config
from mtls_spark.store.folder import Commit, Folder, table_path
from mtls_spark.store.tables import OF_RUN, PUBLIC, RUN_COUNTS

# A story is an id, a headline, a label and events. An event is a day in March 2024 and a sentence from each report.
FLOOD = (
    "f100d0000001",
    "River floods Marlow",
    "flood river Marlow",
    [
        (4, ["The river broke its banks on Monday.", "The river broke in on Monday.", "Its banks broke Monday."]),
        (6, ["Soldiers carried sandbags to the café in São Bento."]),
        (20, ["Pumps drained the last street on Wednesday.", "The streets were drained by Wednesday."]),
    ],
)
VOTE = (
    "f100e0000002",
    "Ines Varga wins the election",
    "Varga election ballot",
    [
        (10, ["Voters chose Ines Varga on Sunday.", "Varga won on Sunday."]),
        (12, ["Varga promised a new river bridge."]),
    ],
)
STRIKE = ("5717ce000003", "Dockers walk out", "dockers strike port", [(21, ["Dockers stopped work on Thursday."])])
NAMES = {
    FLOOD[0]: {"name": "Marlow flood", "latest_headline": "Marlow dries out"},
    VOTE[0]: {"name": "Varga election"},
    STRIKE[0]: {"name": "Dock strike"},
}
PEOPLE_AND_PLACES = {FLOOD[0]: ["Marlow"], VOTE[0]: ["Ines Varga", "Lorvia"]}
HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    '<img src=x onerror="window.hacked = 1"> <!-- </noscript> &amp; $script',
    "\x1b]0;title\x07\x1b[2J\x9b31m red \u202eflipped\r\nsecond line",
    "[click](javascript:alert(1)) ![](http://localhost/x.png) **bold** `code` # | [red]rich[/red] www.example.org",
    '=HYPERLINK("http://localhost/","x")',
    "@SUM(1+1)",
]
HOSTILE_URLS = [
    "javascript:window.hacked=1",
    'https://example.org/"><script>window.hacked=1</script>',
    "\x1b[2Jhttps://example.org/",
    "https://example.org/a) [x](javascript:alert(1)",
    "=cmd|' /C calc'!A0",
    " JaVaScRiPt://example.org/%0Aalert(1)",
]


def tables_of(stories):
    tables = defaultdict(list)
    for rank, (timeline_id, headline, label, events) in enumerate(stories, 1):
        for number, (day, texts) in enumerate(events):
            add_event(tables, timeline_id, f"{timeline_id}-{number}", date(2024, 3, day), texts)
        recent = [row for row in tables["entries"] if row["timeline_id"] == timeline_id and row["date"].day >= 20]
        tables["developments"] += recent
        tables["timeline_ids"].append({"timeline_id": timeline_id, "current_id": timeline_id})
        tables["timelines"].append(
            {"timeline_id": timeline_id, "rank": rank, "headline": headline, "label": label}
            | {"first_date": date(2024, 3, events[0][0]), "last_date": date(2024, 3, events[-1][0])}
            | {"n_articles": sum(len(texts) for _, texts in events), "n_sources": max(len(t) for _, t in events)}
            | {"activity": sum(row["n_reports"] for row in recent)}
            | NAMES.get(timeline_id, {})
        )
    return tables


def add_chapters(tables, headlines):
    """Part each story's articles at 15 March, and take the chapters' headlines in turn."""
    chapters = defaultdict(list)
    for row in tables["articles"]:
        row["chapter_id"] = f"{row['published'].day >= 15}-{row['timeline_id']}"
        chapters[row["timeline_id"], row["chapter_id"]].append(row["published"])
    for ((timeline_id, chapter_id), days), headline in zip(chapters.items(), cycle(headlines)):
        chapter = {"chapter_id": chapter_id, "timeline_id": timeline_id, "headline": headline, "n_articles": len(days)}
        tables["chapters"].append(chapter | {"first_date": min(days), "last_date": max(days)})


def add_event(tables, timeline_id, event_id, day, texts, table="entries"):
    """Add an article for each text, from one source after another. The first goes to `table` too."""
    for number, text in enumerate(texts):
        expression = next((word.strip(".") for word in text.split() if word.endswith("day.")), None)
        row = {
            "timeline_id": timeline_id,
            "event_id": event_id,
            "article_id": f"a-{event_id}-{number}",
            "sentence_id": f"s-{event_id}-{number}",
            "source": ["Courier", "Herald", "Post"][number % 3],
            "url": f"https://example.org/{event_id}/{number}",
            "title": f"Report {number} of {day}",
            "text": text,
            "date": day,
            "published": date.fromordinal(day.toordinal() + min(number, 2)),
            "date_stated": expression is not None,
        }
        tables["articles"].append(row | {"status": "used"})
        tables["sentences"].append(row | {"similarity": 1 - number / 100, "char_start": 0, "char_end": len(text)})
        tables["texts"].append(row)
        tables["entities"] += [row | {"entity": name, "mentions": 3} for name in PEOPLE_AND_PLACES.get(timeline_id, [])]
        if expression:
            tables["mentions"].append(row | {"expression": expression, "value": day, "precision": "day"})
        if number == 0:
            counts = {"n_reports": len(texts), "date_articles": len(texts), "n_articles": len(texts)}
            counts["n_sources"] = min(len(texts), 3)
            tables[table].append(row | counts | {"position": 1, "scheduled": False, "score": 0.5, "date_score": 2.0})
            tables["events"].append(row | counts | {"exemplar_id": row["sentence_id"], "selected": True})


def publish(path, tables, number=1, newest=date(2024, 3, 22), settings=()):
    folder, run_id = Folder.at(str(path)), f"run-{number}"
    folder.claim()
    run = dict.fromkeys(RUN_COUNTS, 0) | {"run_id": run_id, "number": number, "records_read": 9, "seconds": 30.0}
    run |= {"previous_run_id": f"run-{number - 1}" if number > 1 else None, "newest_published": newest}
    tables["run"] = [run | {"started": datetime(2024, 3, 23, tzinfo=UTC), "stage_seconds": {"embed": 1.5}}]
    tables["evaluation"] = [{"run_id": run_id, "view": "matched", "metric": "date", "f1": 0.5}]
    places = {table: table_path(run_id, table) for table in OF_RUN}
    for table, place in (places | {"texts": f"texts/{number}", "evaluation": "evaluation"}).items():
        rows = pa.Table.from_pylist(tables[table], PUBLIC[table])
        if table == "texts":
            rows = rows.append_column("private", pa.nulls(len(rows), pa.int64()))
        folder.write_table(place, rows, f"part-{number}.parquet")
    settings = as_json(load_config(None, settings))
    commit = Commit(number=number, run_id=run_id, texts=[f"texts/{number}"], segments=[], settings=settings)
    folder.add_commit(commit)
    return str(path)
