"""Do edits outlast the nights, and does undoing them give the unedited tables?

    python -m benchmarks.nightly.edits DATA [--since 2025-07-01] [--nights 10] [--on-spark 10] [--place DIR]

Two folders take the same nights of `daily`. Before the first night, one of them is given an edit of each kind.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.datasets import read_articles
from benchmarks.measure import report
from benchmarks.nightly.nights import save
from mtls_spark.config import Config
from mtls_spark.method.edits import HIDDEN
from mtls_spark.pipeline.edit.request import make_edit, publish_edits, undo_edit
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import PublishedRun, open_run
from tests.nightly import tables

_HISTORY = ("run", "evaluation", "changes", "timeline_ids")


def choose_edits(published: PublishedRun, name: str = "As the desk calls it") -> list[tuple[str, ...]]:
    """Choose an edit of each kind among the best-ranked stories, as the words of its command."""
    ranked = [row["timeline_id"] for row in published.read("timelines").to_pylist() if row["kind"] == "story"]
    chapters = published.read("chapters").sort_by([("last_date", "ascending"), ("chapter_id", "ascending")]).to_pylist()
    counts = Counter(row["timeline_id"] for row in chapters)
    parted = next(story for story in ranked if counts[story] > 1)
    kept, merged, hidden = [story for story in ranked if story != parted][:3]
    entries = [row for row in published.read("entries").to_pylist() if row["timeline_id"] == kept]
    own = published.rows_with("articles", "timeline_id", [merged])["article_id"].to_pylist()
    told = set(published.read("chronology")["sentence_id"].to_pylist())
    sentences = published.rows_with("sentences", "article_id", own).to_pylist()
    sentences = [row for row in sentences if row["sentence_id"] not in told]
    used = [row for row in published.read("articles").sort_by("article_id").to_pylist() if row["status"] == "used"]
    strays = (next(row for row in used if row["timeline_id"] == story) for story in (None, parted))
    redated = min(entries, key=lambda row: (row["n_reports"], row["date"]))
    return [
        ("rename", kept, name),
        ("merge", kept, merged),
        ("split", parted, [row["chapter_id"] for row in chapters if row["timeline_id"] == parted][-1]),
        ("hide", hidden),
        ("drop", max(entries, key=lambda row: row["n_reports"])["sentence_id"]),
        ("pin", min(sentences, key=lambda row: (row["report_score"], row["sentence_id"]))["sentence_id"]),
        ("move", *(row["article_id"] for row in strays), kept),
        ("redate", redated["sentence_id"], str(redated["date"] - timedelta(2))),
    ]


def broken_promises(first: PublishedRun, now: PublishedRun, edits: Sequence[tuple[str, ...]]) -> list[str]:
    """List the kinds of edit, made on `first`, that `now` does not show. Only the public tables are asked."""
    asked = {kind: arguments for kind, *arguments in edits}
    placed = {row["article_id"]: row for row in now.read("articles").to_pylist()}
    groups = defaultdict(list)
    for row in first.read("articles").to_pylist():
        if row["status"] == "used":
            leaves = row["chapter_id"] == asked["split"][1]
            groups["leaving" if leaves else row["timeline_id"]].append(placed[row["article_id"]])

    def home(group: str) -> str | None:
        return Counter(row["timeline_id"] for row in groups[group]).most_common(1)[0][0]

    names = {row["timeline_id"]: row["name"] for row in now.read("timelines").to_pylist()}
    entries, developments = (now.read(table)["sentence_id"].to_pylist() for table in ("entries", "developments"))
    hidden = groups[asked["hide"][0]]
    holds = {
        "rename": names.get(home(asked["rename"][0])) == asked["rename"][1],
        "merge": home(asked["merge"][0]) == home(asked["merge"][1]) is not None,
        "split": len({home("leaving"), home(asked["split"][0]), None}) == 3,
        "hide": 2 * sum(row["unplaced"] == HIDDEN for row in hidden) > len(hidden),
        "drop": asked["drop"][0] not in entries + developments,
        "pin": asked["pin"][0] in entries,
        "move": {placed[article]["timeline_id"] for article in asked["move"][:-1]} == {home(asked["move"][-1])},
        "redate": asked["redate"]
        in [[row["sentence_id"], str(row["date"])] for row in now.read("entries").to_pylist()],
    }
    return [kind for kind, held in holds.items() if not held]


def replay(articles: list[dict[str, Any]], place: Path, nights: int, on_spark: Sequence[int]) -> bool:
    days = sorted({article["published"] for article in articles})[-nights:]
    plain, edited = str(place / "plain"), str(place / "edited")
    config = Config()
    backlog = save(place / "crawl/backlog.jsonl", [one for one in articles if one["published"] < days[0]])
    run([backlog], plain, config, engine_name="duckdb")
    first = open_run(shutil.copytree(plain, str(place / "first"), symlinks=True))
    shutil.copytree(plain, edited, symlinks=True)
    edits = choose_edits(first)
    for kind, *arguments in edits:
        make_edit(edited, kind, arguments, "the benchmark")
    publish_edits(edited)

    rows = []
    for number, day in enumerate(days, 1):
        tonight = save(place / f"crawl/{day}.jsonl", [one for one in articles if one["published"] == day])
        run([tonight], plain, config, engine_name="duckdb")
        engine = "spark" if number in on_spark else "duckdb"
        outcome = run([tonight], edited, config, engine_name=engine)
        row = {"night": day, "engine": engine}
        row |= {"articles": outcome.summary["total_used"], "lapsed": outcome.summary["counts"].get("edits_lapsed", 0)}
        rows.append(row | {"not shown": ", ".join(broken_promises(first, outcome.run, edits))})
        print(rows[-1], file=sys.stderr, flush=True)
    for number in range(len(edits)):
        undo_edit(edited, number + 1, "the benchmark")
    publish_edits(edited)
    ours, theirs = (tables(folder, skip=_HISTORY) for folder in (edited, plain))
    ids, plain_ids = (open_run(folder).read("timeline_ids").to_pylist() for folder in (edited, plain))
    differing = [name for name in ours if ours[name] != theirs[name]]
    differing += ["timeline_ids"] * any(row not in ids for row in plain_ids)
    report("Nights", rows)
    report(
        "After undoing", [{"tables that differ": ", ".join(differing) or "none", "more ids": len(ids) - len(plain_ids)}]
    )
    return not differing and not any(row["not shown"] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/daily")
    parser.add_argument("--since", default="2025-07-01", help="leave out earlier articles")
    parser.add_argument("--nights", type=int, default=10)
    parser.add_argument("--on-spark", type=int, nargs="*", default=[10], help="the edited folder's nights on Spark")
    parser.add_argument("--place", type=Path, help="a new folder in which to keep the runs")
    args = parser.parse_args()
    articles = read_articles(sorted(args.data.glob("data/daily/articles/*.jsonl.gz")))
    articles = [one for one in articles if one["published"] >= args.since]
    with tempfile.TemporaryDirectory() as scratch:
        (place := args.place or Path(scratch)).mkdir(parents=True, exist_ok=True)
        sys.exit(not replay(articles, place, args.nights, args.on_spark))


if __name__ == "__main__":
    main()
