"""Small output folders, written table by table, so that the tests of reading need neither Spark nor a model."""

from collections import defaultdict
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from mtls_spark.cli.main import main
from mtls_spark.config import Config, as_json
from mtls_spark.store.folder import Commit, Folder, table_path
from mtls_spark.store.tables import OF_RUN, PUBLIC, RUN_COUNTS

# A story is an id, a headline, a label and events. An event is a day in March 2024 and a sentence from each report.
FLOOD = (
    "f100d0000001",
    "River floods Marlow",
    "flood river Marlow",
    [
        (4, ["The river broke its banks on Monday.", "Water entered the town on Monday.", "A dyke gave way Monday."]),
        (6, ["Soldiers carried sandbags to the café in São Bento."]),
        (20, ["Pumps drained the last street on Wednesday.", "The streets were dry by Wednesday."]),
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
        )
    return tables


def add_event(tables, timeline_id, event_id, day, texts, table="entries"):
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
        if expression:
            tables["mentions"].append(row | {"expression": expression, "value": day, "precision": "day"})
        if number == 0:
            counts = {"n_reports": len(texts), "date_articles": len(texts), "n_articles": len(texts)}
            tables[table].append(row | counts | {"position": 1, "scheduled": False, "score": 0.5, "date_score": 2.0})
            tables["events"].append(row | counts | {"exemplar_id": row["sentence_id"], "selected": True})


def publish(path, tables, number=1):
    folder, run_id = Folder.at(str(path)), f"run-{number}"
    folder.claim()
    run = dict.fromkeys(RUN_COUNTS, 0) | {"run_id": run_id, "number": number, "records_read": 9, "seconds": 30.0}
    run |= {"previous_run_id": f"run-{number - 1}" if number > 1 else None, "newest_published": date(2024, 3, 22)}
    tables["run"] = [run | {"started": datetime(2024, 3, 23, tzinfo=UTC), "stage_seconds": {"embed": 1.5}}]
    tables["evaluation"] = [{"run_id": run_id, "view": "matched", "metric": "date", "f1": 0.5}]
    places = {table: table_path(run_id, table) for table in OF_RUN}
    for table, place in (places | {"texts": f"texts/{number}", "evaluation": "evaluation"}).items():
        rows = pa.Table.from_pylist(tables[table], PUBLIC[table])
        if table == "texts":
            rows = rows.append_column("private", pa.nulls(len(rows), pa.int64()))
        folder.write_table(place, rows, f"part-{number}.parquet")
    settings = as_json(Config())
    commit = Commit(number=number, run_id=run_id, texts=[f"texts/{number}"], segments=[], settings=settings, recipe="")
    folder.add_commit(commit)
    return str(path)


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    """Two nights. The second adds a story, adds, rewords and removes an entry, merges one story and loses another."""
    path = tmp_path_factory.mktemp("news") / "date=1 it's [odd]"
    publish(path, tables_of([(*FLOOD[:3], FLOOD[3][:2]), VOTE]))
    tables = tables_of([FLOOD, VOTE, STRIKE])
    add_event(tables, FLOOD[0], "bill", date(2024, 3, 22), ["Insurers began to count the cost."], "developments")
    first, _, last = tables["entries"][:3]
    tables["changes"] = [
        {"timeline_id": STRIKE[0], "change": "new"},
        {"timeline_id": "01d000000000", "change": "merged", "other_timeline_id": FLOOD[0]},
        {"timeline_id": "dead00000000", "change": "gone"},
        last | {"change": "added", "new_text": last["text"]},
        first | {"change": "reworded", "old_text": "The river rose.", "new_text": first["text"]},
        {"timeline_id": VOTE[0], "change": "removed", "date": date(2024, 3, 9), "old_text": "Polls were close."},
    ]
    tables["timeline_ids"] += [{"timeline_id": "01d000000000", "current_id": FLOOD[0]}, {"timeline_id": "dead00000000"}]
    copy = {"article_id": "copy", "url": "https://example.org/copy", "source": "Wire", "published": date(2024, 3, 4)}
    tables["articles"] += [
        copy | {"status": "duplicate", "duplicate_of": first["article_id"], "timeline_id": FLOOD[0]},
        {"article_id": "bad", "status": "rejected", "reason": "no text", "file": "a.jsonl", "position": "line 3"},
    ]
    return publish(path, tables, 2)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """A story for each hostile text, which stands in every column that a crawl can fill."""
    stories = [(f"bad{number}", text, text, [(20, [text, text])]) for number, text in enumerate(HOSTILE)]
    tables = tables_of(stories)
    for row in tables["articles"] + tables["entries"]:
        row |= {"source": row["text"], "title": row["text"], "url": HOSTILE_URLS[HOSTILE.index(row["text"])]}
    return publish(tmp_path_factory.mktemp("hostile"), tables)


@pytest.fixture(scope="session")
def hostile_texts():
    return HOSTILE


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    """Sixty stories, of which only the last has recent news. The first has an event with ten reports."""
    stories = [(f"many{n:04}", f"Story {n}", "", [(1, [f"It began {n}."]), (5, [f"It ended {n}."])]) for n in range(60)]
    stories[0][3].append((6, [f"Witness {number} spoke." for number in range(10)]))
    stories[-1][3].append((21, ["It came back."]))
    return publish(tmp_path_factory.mktemp("crowded"), tables_of(stories))


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("empty"), tables_of([]))


@pytest.fixture
def mtls(capsys):
    """Run a command that must succeed, and return what it printed."""

    def run(*args):
        code = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert code == 0, err
        return out

    return run
