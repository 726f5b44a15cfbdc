"""What a desk asks of a folder, and how soon the answers come.

    python -m benchmarks.present.desk times DIR
    python -m benchmarks.present.desk mornings DATA DIR

`times` sets each command's seconds beside those of the folder's last night, and opens the page in Chromium. Its edit is
made in a copy. `mornings` reads the nights that `benchmarks.nightly.nights DATA feeds --keep FOLDER` left in
FOLDER/nightly, and looks for Wikipedia's key events in their briefings and in timelines on demand.
"""

import argparse
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from benchmarks.datasets import read_articles
from benchmarks.measure import report
from benchmarks.present.screenshot import headless_chromium
from mtls_spark.present.brief.items import make_brief
from mtls_spark.present.brief.mentions import briefs_for
from mtls_spark.present.brief.watchlist import Client
from mtls_spark.present.on_demand import Limits, timeline_about
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row
from mtls_spark.present.words import parse_query
from mtls_spark.store.reader import PublishedRun, last_night, open_run

# What a monitor would write for each client, and a pattern for all the forms of its name.
CLIENTS = {
    "Boeing": "Boeing",
    "Microsoft": "Microsoft",
    "Tesla": "Tesla",
    "Wagner Group": "Wagner",
    "OpenAI": "Open ?AI",
    "Elon Musk": "Musk",
    "Boris Johnson": "Boris",
    "Narendra Modi": "Modi",
    "Yevgeny Prigozhin": "Prigozhin",
    "Silvio Berlusconi": "Berlusconi",
}
_MUCH_REPORTED, _FIRST = 12, 10
_DAY = timedelta(1)
_COMMONEST_NAME = "SELECT entity FROM entities GROUP BY entity ORDER BY sum(mentions) DESC, entity LIMIT 1"
_WHOLE = """SELECT article_id, concat_ws(' ', title, text) AS whole FROM articles JOIN texts USING (article_id)
            WHERE status = 'used' AND article_id IN (SELECT unnest($ids)::TEXT)"""
_SEARCH = """word => {
    const start = performance.now(), box = document.getElementById("q");
    box.value = word;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    document.body.offsetHeight;
    return (performance.now() - start) / 1000;
}"""


def times(folder: str) -> None:
    published = open_run(folder)
    night = last_night(published).read("run", ["seconds"])[0][0].as_py()
    with connect(published, ["timelines", "entities"]) as database:
        largest = select(database, "SELECT timeline_id FROM timelines ORDER BY n_articles DESC")[0]["timeline_id"]
        name = select(database, _COMMONEST_NAME)[0]["entity"]
    with tempfile.TemporaryDirectory() as scratch:
        page, copy = Path(scratch, "page.html"), shutil.copytree(folder, f"{scratch}/copy", symlinks=True)
        commands = {
            "timeline, the largest story": ["timeline", folder, "--timeline", largest],
            "timeline, the commonest name": ["timeline", folder, "--about", name],
            "brief": ["brief", folder],
            "report": ["report", folder, "--output", str(page)],
            "edit, a rename of the largest": ["edit", copy, "rename", largest, "As the desk calls it"],
        }
        rows = [{"command": title} | _timed(arguments, night) for title, arguments in commands.items()]
        report(f"Commands, beside a run of {night:.0f} s", rows)
        report("The page", [{"stories": published.read("timelines").num_rows} | open_page(page, name)])


def _timed(arguments: list[str], night: float) -> dict[str, float]:
    start, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "mtls_spark", *arguments], check=True, capture_output=True)
    seconds, cpu = time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return {"seconds": round(seconds, 2), "CPU seconds": round(cpu, 2), "share of the run": round(seconds / night, 3)}


def open_page(file: Path, word: str) -> dict[str, float]:
    """Time the first drawing, and the slowest keystroke of a search."""
    with headless_chromium() as browser:
        page = browser.new_page()
        page.goto(file.as_uri())
        page.wait_for_selector(".lane")
        opened = page.evaluate("performance.now() / 1000")
        keystroke = max(page.evaluate(_SEARCH, word[:length]) for length in range(1, len(word) + 1))
    return {"MB": round(file.stat().st_size / 1e6, 1), "opens, s": round(opened, 2), "a key, s": round(keystroke, 2)}


def mornings(data: Path, folder: str) -> None:
    newest = open_run(folder)
    nights = [PublishedRun(newest.folder, commit) for commit in newest.folder.commits()][1:]
    articles = newest.read("articles", ["input_id", "article_id", "duplicate_of"]).to_pylist()
    used = {row["input_id"]: row["duplicate_of"] or row["article_id"] for row in articles}
    events = [
        event
        | {"date": date.fromisoformat(event["date"])}
        | {"articles": {used[name] for name in event["reports"] + event["near"] if name in used}}
        for event in read_articles([data / "data/feeds/key_events.jsonl.gz"])
        if all(name in used for name in event["reports"])
    ]
    report("Briefings", [_briefings(nights, events)])
    report("Watchlists, on the last night and those before", _watchlists(nights))
    report("Timelines on demand", [_on_demand(newest, name, events) for name in CLIENTS])


def _briefings(nights: list[PublishedRun], events: list[Row]) -> Row:
    """An item tells an event if its sentence is from a report of it, or from an article that is nearly one."""
    briefs = [make_brief(night, None, []) for night in nights]
    leading = {one.newest: {item.telling.entry["article_id"] for item in one.items[:_FIRST]} for one in briefs}
    big = [event for event in events if len(event["reports"]) >= _MUCH_REPORTED and event["date"] in leading]
    told = [
        [len(event["articles"] & leading.get(day, set())) for day in (event["date"], event["date"] + _DAY)]
        for event in big
    ]
    items = [item for one in briefs for item in one.items]
    return {
        "much reported key events": len(big),
        "among the first ten, that night or the next": sum(map(any, told)),
        "twice in one night's ten": sum(max(counts) > 1 for counts in told),
        "items": len(items),
        "ids twice": len(items) - len({item.id for item in items}),
        "sentences twice": len(items) - len({item.telling.entry["text"] for item in items}),
    }


def _watchlists(nights: list[PublishedRun]) -> list[Row]:
    counts = {name: Counter[str]() for name in CLIENTS}
    for night in nights:
        brief = make_brief(night, None, [])
        with connect(night, ["articles", "texts"]) as database:
            articles = select(database, _WHOLE, ids=list(brief.new_articles))
        for one in briefs_for(night, brief, [Client(name, [name]) for name in CLIENTS]):
            found = {row["article_id"] for item in one.items for row in item.telling.reports}
            naming = {row["article_id"] for row in articles if _names(one.client, row["whole"])}
            counts[one.client].update({"articles that name it": len(naming), "found": len(naming & found)})
    return [{"client": name, **own} for name, own in (counts | {"all": sum(counts.values(), Counter())}).items()]


def _on_demand(run: PublishedRun, name: str, events: list[Row]) -> Row:
    story, _ = timeline_about(run, [parse_query(name)], Limits())
    own = [event for event in events if _names(name, event["text"])]

    def told(lines: list[Row]) -> int:
        return sum(
            any(line["article_id"] in one["articles"] and abs(line["date"] - one["date"]) <= _DAY for line in lines)
            for one in own
        )

    return {"about": name, "key events": len(own), "entries": told(story.entries), "chronology": told(story.chronology)}


def _names(client: str, text: str) -> bool:
    return bool(re.search(rf"\b{CLIENTS[client]}\b", text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    tasks = parser.add_subparsers(dest="task", required=True)
    tasks.add_parser("times").add_argument("folder", metavar="DIR")
    read = tasks.add_parser("mornings")
    read.add_argument("data", type=Path, help="the folder that holds data/feeds")
    read.add_argument("folder", metavar="DIR")
    args = parser.parse_args()
    if args.task == "times":
        times(args.folder)
    else:
        mornings(args.data, args.folder)


if __name__ == "__main__":
    main()
