"""What a desk asks of a run: how soon the answers come, and whether a feed repeats itself.

    python -m benchmarks.present.desk times DIR
    python -m benchmarks.present.desk feed DATA DIR [--since 2025-07-01] [--nights 10] [--vectors FOLDER]

`times` sets each command's seconds beside those of the folder's newest run, and opens the page in Chromium.
`feed` runs the last nights of data/daily into a new folder, and reads each night's feed.
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.caches import VectorCache, with_vectors
from benchmarks.datasets import read_articles
from benchmarks.measure import report, write_articles
from benchmarks.present.screenshot import headless_chromium
from benchmarks.quality import DEFAULT_VECTORS
from mtls_spark.config import load_config
from mtls_spark.pipeline.run import run
from mtls_spark.present.brief.formats import write_atom
from mtls_spark.present.brief.items import KINDS, make_brief
from mtls_spark.present.sql import connect, select
from mtls_spark.store.reader import open_run

_COMMONEST_NAME = "SELECT entity FROM entities GROUP BY entity ORDER BY sum(mentions) DESC, entity LIMIT 1"
_SEARCH = """word => {
    const start = performance.now(), box = document.getElementById("q");
    box.value = word;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    document.body.offsetHeight;
    return (performance.now() - start) / 1000;
}"""


def times(folder: str) -> None:
    published = open_run(folder)
    night = published.read("run", ["seconds"])[0][0].as_py()
    with connect(published, ["timelines", "entities"]) as database:
        largest = select(database, "SELECT timeline_id FROM timelines ORDER BY n_articles DESC")[0]["timeline_id"]
        name = select(database, _COMMONEST_NAME)[0]["entity"]
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "page.html")
        commands = {
            "timeline, the largest story": ["timeline", folder, "--timeline", largest],
            "timeline, the commonest name": ["timeline", folder, "--about", name],
            "brief": ["brief", folder],
            "report": ["report", folder, "--output", str(page)],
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


def feed(articles: list[dict[str, Any]], folder: str, nights: int, vectors: Path) -> None:
    import feedparser

    days = sorted({article["published"] for article in articles})[-nights:]
    deliveries = {"backlog": [one for one in articles if one["published"] < days[0]]}
    deliveries |= {day: [one for one in articles if one["published"] == day] for day in days}
    config, builder = load_config(None, {"run.keep_runs": nights + 1}), with_vectors(VectorCache(vectors))
    rows, ids, texts = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name, tonight in deliveries.items():
            write_articles(tonight, Path(scratch, f"{name}.jsonl.gz"))
            published = run([scratch], folder, config, builder=builder, engine_name="duckdb").run
            if name == "backlog":
                continue
            brief = make_brief(published, None, [])
            write_atom(brief, text := io.StringIO())
            parsed = feedparser.parse(text.getvalue())
            ids += [entry.id for entry in parsed.entries]
            texts += [item.telling.entry["text"] for item in brief.items]
            kinds = {kind: sum(item.kind == kind for item in brief.items) for kind in KINDS}
            rows.append({"night": name, "well-formed": not parsed.bozo} | kinds)
    report("Nights", rows)
    repeats = {"ids twice": len(ids) - len(set(ids)), "sentences twice": len(texts) - len(set(texts))}
    report("The feed", [{"items": len(ids)} | repeats])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    tasks = parser.add_subparsers(dest="task", required=True)
    tasks.add_parser("times").add_argument("folder", metavar="DIR")
    replay = tasks.add_parser("feed")
    replay.add_argument("data", type=Path, help="the folder that holds data/daily")
    replay.add_argument("folder", metavar="DIR")
    replay.add_argument("--since", default="2025-07-01", help="leave out earlier articles")
    replay.add_argument("--nights", type=int, default=10)
    replay.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    args = parser.parse_args()
    if args.task == "times":
        times(args.folder)
    else:
        articles = read_articles(sorted(args.data.glob("data/daily/articles/*.jsonl.gz")))
        feed([one for one in articles if one["published"] >= args.since], args.folder, args.nights, args.vectors)


if __name__ == "__main__":
    main()
