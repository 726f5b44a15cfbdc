from datetime import date

import pyarrow as pa

from mtls_spark.pipeline.publish.changes import list_changes
from mtls_spark.pipeline.publish.ids import hand_on
from mtls_spark.store.schemas import ENTRIES, TIMELINES


def tables(stories, entries):
    rows = [{"timeline_id": name, "last_published": date(2024, 3, 30)} for name in stories]
    slot = {"position": 1, "text": "x", "sentence_id": "s"}
    slots = [slot | {"timeline_id": name, "date": date(2024, 3, day)} for name, day in entries]
    return {"timelines": pa.Table.from_pylist(rows, TIMELINES), "entries": pa.Table.from_pylist(slots, ENTRIES)}


def test_news_is_a_new_story_or_a_recent_date_in_a_story_that_took_an_article():
    overlaps = [("A", "A", 5), (None, "A", 1), ("B", "B", 5), (None, "C", 3), ("", "D", 3)]
    succession = hand_on(overlaps, dict.fromkeys("AB"), dict.fromkeys("ABCD"), {"A": "A", "B": "B"})
    before, tonight = tables("AB", [("A", 1)]), tables("ABCD", [("A", 2), ("A", 31), ("B", 29)])
    changes = list_changes(succession, before, tonight).to_pylist()
    assert [(row["timeline_id"], row["change"], row["cause"]) for row in changes] == [
        ("A", "removed", "revision"),
        ("A", "added", "revision"),
        ("A", "added", "news"),
        ("B", "added", "revision"),
        ("C", "new", "news"),
        ("D", "new", "revision"),
    ]
