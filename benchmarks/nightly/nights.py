"""Nightly runs on a real crawl: does settled history stay put, and does the last night equal one run?

    python -m benchmarks.nightly.nights DATA {daily,crawl,feeds} [--nights 30] [--since DATE] [--until DATE]
        [--keep FOLDER]

The nights are the crawl's last days. Each also brings a correction and a copy of a recent article. It uses the real
output folder, but starts no JVM.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.datasets import article_files, read_articles
from benchmarks.measure import report
from mtls_spark.config import Config, load_config
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import PublishedRun

_TOP = 50
_OLD = timedelta(45)

Article = dict[str, Any]


def deliveries(articles: list[Article], nights: int) -> dict[str, list[Article]]:
    """Cut the crawl into a backlog and nights. With a fetch time, one run can tell versions apart as the nights do."""
    chance = random.Random(0)
    days = sorted({article["published"] for article in articles})[-nights:]
    known = sorted((one for one in articles if one["published"] < days[0]), key=lambda one: one["published"])
    result = {"backlog": [one | {"fetched": f"{one['published']}T22:00:00Z"} for one in known]}
    for night, day in enumerate(days):
        tonight = [one for one in articles if one["published"] == day]
        corrected, copied = chance.sample(known[-100:], 2)
        fix = corrected | {"text": f"{corrected['text']}\n\nCorrection, night {night}: a name was misspelled."}
        copy = copied | {"url": f"https://mirror.example/{night}", "source": "Mirror", "published": day}
        known += tonight
        result[day] = [one | {"fetched": f"{day}T23:00:00Z"} for one in (*tonight, fix, copy)]
    return result


def save(path: Path, articles: list[Article]) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(article) + "\n" for article in articles))
    return str(path)


def content(published: PublishedRun) -> list[str]:
    """Spell the timelines with their entries and articles, the stories' ids aside."""
    stories = defaultdict(list)
    names = {row["timeline_id"]: row["name"] for row in published.read("timelines").to_pylist()}
    for table in ("timelines", "entries", "chronology", "chapters"):
        for row in published.read(table).to_pylist():
            row["parent_id"] = names.get(row.get("parent_id"))
            stories[row.pop("timeline_id")].append(repr(row))
    for row in published.read("articles", ["timeline_id", "article_id"]).to_pylist():
        stories[row["timeline_id"]].append(row["article_id"])
    return sorted(repr(sorted(rows)) for rows in stories.values())


def compare(before: PublishedRun, after: PublishedRun, today: date) -> dict[str, Any]:
    """Measure what one night did to what was older than 45 days. An entry that a new date displaces has not changed."""
    columns = ["article_id", "timeline_id", "published"]
    was, now = (
        {row["article_id"]: row for row in one.read("articles", columns).to_pylist()} for one in (before, after)
    )
    placed = [row for row in was.values() if row["timeline_id"] and row["published"] < today - _OLD]
    moved = sum(now[row["article_id"]]["timeline_id"] != row["timeline_id"] for row in placed)
    entries = sum(day < today - _OLD for day in before.read("entries")["date"].to_pylist())
    changes = after.read("changes").to_pylist()
    old = [row for row in changes if row["date"] is not None and row["date"] < today - _OLD]
    gained = Counter(row["timeline_id"] for row in changes if row["change"] == "added" and row["position"] == 1)
    removed = Counter(row["timeline_id"] for row in old if row["change"] == "removed")
    displaced = sum(min(n, Config().timelines.sentences_per_date * gained[story]) for story, n in removed.items())
    changed = sum(row["change"] != "added" for row in old) - displaced
    newest = {row["timeline_id"]: row["last_published"] for row in after.read("timelines").to_pylist()}
    top = before.read("timelines")["timeline_id"].to_pylist()[:_TOP]
    announced = [row for row in changes if row["change"] == "new"]
    gone = {row["timeline_id"] for row in changes if row["change"] == "gone"}
    sizes = [row["n_articles"] for row in before.read("timelines").to_pylist() if row["timeline_id"] in gone]
    return {
        "seconds": round(after.read("run")["seconds"][0].as_py()),
        "old articles moved, %": round(100 * moved / max(len(placed), 1), 2),
        "old entries changed, %": round(100 * changed / max(entries, 1), 2),
        "old entries added, %": round(100 * sum(row["change"] == "added" for row in old) / max(entries, 1), 2),
        "gone": len(gone),
        "largest gone": max(sizes, default=0),
        "top ids lost": sum(story not in newest for story in top),
        "new stories": len(announced),
        "new, but all old": sum(newest[row["timeline_id"]] < today - _OLD for row in announced),
        "news": sum(row["cause"] == "news" for row in changes),
        "revisions": sum(row["cause"] == "revision" for row in changes),
        "periods linked": dict(after.read("run")["counts"][0].as_py()).get("story_periods_linked", 0),
    }


def replay(articles: list[Article], place: Path, nights: int) -> None:
    config = load_config(None, {"run.keep_runs": nights + 1})

    def publish(output: str) -> PublishedRun:
        return run([str(place / "crawl")], str(place / output), config, engine_name="duckdb").run

    rows: list[dict[str, Any]] = []
    before = None
    for name, tonight in deliveries(articles, nights).items():
        save(place / f"crawl/{name}.jsonl", tonight)
        after = publish("nightly")
        if before:
            rows.append({"night": name} | compare(before, after, date.fromisoformat(name)))
            print(rows[-1], file=sys.stderr, flush=True)
        before = after
    report("Nights", rows)
    worst = {name: max(row[name] for row in rows) for name in list(rows[0])[1:]}
    kept = 1 - sum(row["top ids lost"] for row in rows) / (_TOP * len(rows))
    report("The worst night", [worst | {"top ids kept, all nights": round(kept, 3)}])
    print("The last night equals one run:", content(after) == content(publish("once")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/")
    parser.add_argument("name", choices=("daily", "crawl", "feeds"))
    parser.add_argument("--since", default="", help="leave out earlier articles")
    parser.add_argument("--until", default="9999", help="leave out this day and later ones")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="a new folder, in which to leave the inputs and the outputs")
    args = parser.parse_args()
    articles = read_articles(article_files(args.data, args.name))
    articles = [one for one in articles if args.since <= one["published"] < args.until]
    with tempfile.TemporaryDirectory() as scratch:
        replay(articles, args.keep or Path(scratch), args.nights)


if __name__ == "__main__":
    main()
