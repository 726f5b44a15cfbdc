"""Nightly runs on the real crawl: do they end as one run does, and do the ids last?

    python -m benchmarks.nights DATA [--vectors FOLDER] [--since 2020-01-01] [--nights 22]

It uses the real output folder, but the engine without a JVM.
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.caches import VectorCache, with_vectors
from benchmarks.datasets import crawl_files, read_articles
from benchmarks.measure import report
from mtls_spark.config import Config
from mtls_spark.engine.duck import DuckEngine
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import PublishedRun

_FIRST_NIGHT = date(2020, 5, 20)
_FOOTER = "\n\nGet our morning briefing in your inbox every weekday, and follow our reporters for the latest news."
_WATCHED = re.compile("George Floyd")
_TOP = 50

Article = dict[str, Any]


def deliveries(articles: list[Article], nights: int) -> dict[str, list[Article]]:
    """Cut the crawl into a backlog and nights, with corrections, late copies and, from the fifth night, a footer."""
    chance = random.Random(0)
    days = [_FIRST_NIGHT + timedelta(days=night) for night in range(nights)]
    known = [article for article in articles if article["published"] < str(days[0])]
    source = max({one["source"] for one in known}, key=lambda name: (sum(one["source"] == name for one in known), name))
    result = {"backlog": list(known)}
    for night, day in enumerate(days):
        tonight = [
            one | {"text": one["text"] + _FOOTER} if night >= 4 and one["source"] == source else one
            for one in articles
            if one["published"] == str(day)
        ]
        corrected, copied = chance.sample(sorted(known, key=lambda one: one["published"])[-200:], 2)
        fix = corrected | {"text": f"{corrected['text']}\n\nCorrection, night {night}: a name was misspelled."}
        copy = copied | {"url": f"https://mirror.example/{night}", "source": "Mirror", "published": str(day)}
        known += tonight
        # With a fetch time, one run over all the files can tell the versions apart as the nights do.
        result[str(day)] = [one | {"fetched": f"{day}T23:00:00Z"} for one in (*tonight, fix, copy)]
    result["backlog"] = [one | {"fetched": f"{one['published']}T22:00:00Z"} for one in result["backlog"]]
    return result


def save(path: Path, articles: list[Article]) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(article) + "\n" for article in articles))
    return str(path)


def members(published: PublishedRun) -> dict[str, set[str]]:
    stories = defaultdict(set)
    for row in published.read("articles", ["timeline_id", "url", "article_id", "status"]).to_pylist():
        if row["timeline_id"] and row["status"] == "used":
            stories[row["timeline_id"]].add(row["url"] or row["article_id"])
    return stories


def content(published: PublishedRun) -> list[str]:
    """Spell the timelines with their entries, ids aside."""
    stories: dict[str, list[Any]] = {}
    for table in ("timelines", "entries"):
        for row in published.read(table).to_pylist():
            stories.setdefault(row.pop("timeline_id"), []).append(row)
    return sorted(map(repr, stories.values()))


def watched_story(published: PublishedRun) -> str:
    """Return the headline of the best-ranked story, if any, in which most articles name the watched person."""
    texts = published.read("texts").to_pylist()
    naming = {row["article_id"] for row in texts if _WATCHED.search(row["text"])}
    votes = defaultdict(list)
    for row in published.read("articles", ["timeline_id", "article_id"]).to_pylist():
        votes[row["timeline_id"]].append(row["article_id"] in naming)
    stories = published.read("timelines").to_pylist()
    return next((s["headline"] for s in stories if 2 * sum(v := votes[s["timeline_id"]]) > len(v)), "")


def replay(articles: list[Article], place: Path, vectors: Path, nights: int) -> None:
    builder = with_vectors(VectorCache(vectors))

    def publish(output: str) -> PublishedRun:
        return run([str(place / "crawl")], str(place / output), Config(), builder=builder, engine=DuckEngine()).run

    rows: list[dict[str, Any]] = []
    top: list[str] = []
    before: dict[str, set[str]] = {}
    for name, tonight in deliveries(articles, nights).items():
        save(place / f"crawl/{name}.jsonl", tonight)
        published = publish("nightly")
        after = members(published)
        if before:
            rows.append(
                {
                    "night": name,
                    "articles": len(tonight),
                    "top stories": len(top),
                    "kept": sum(2 * len(before[story] & after[story]) > len(before[story]) for story in top),
                    "blocks clustered": published.read("run")["blocks_clustered"][0].as_py(),
                    "naming Floyd": sum(bool(_WATCHED.search(article["text"])) for article in tonight),
                    "his story": watched_story(published)[:60],
                }
            )
            print(rows[-1], file=sys.stderr)
        before, top = after, published.read("timelines")["timeline_id"].to_pylist()[:_TOP]
    covered = [row for row in rows if row["naming Floyd"]]
    summary = {
        "nights": len(rows),
        "same as one run": content(published) == content(publish("once")),
        "top stories that keep id and articles": round(
            sum(r["kept"] for r in rows) / sum(r["top stories"] for r in rows), 3
        ),
        "on the worst night": round(min(row["kept"] / row["top stories"] for row in rows), 3),
        "Floyd shows on night of coverage": next((n for n, row in enumerate(covered, 1) if row["his story"]), None),
    }
    report("Nights", rows)
    report("Replay", [summary])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/crawl")
    parser.add_argument("--since", default="2020-01-01", help="leave out earlier articles")
    parser.add_argument("--nights", type=int, default=22)
    parser.add_argument("--vectors", type=Path, help="a folder that keeps the vectors between benchmarks")
    args = parser.parse_args()
    articles = [article for article in read_articles(crawl_files(args.data)) if article["published"] >= args.since]
    with tempfile.TemporaryDirectory() as scratch:
        replay(articles, Path(scratch), args.vectors or Path(scratch, "vectors"), args.nights)


if __name__ == "__main__":
    main()
