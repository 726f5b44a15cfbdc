"""What the tests of nightly runs share."""

import json
import os
import re
import signal
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.caches import MemoryCache, OnEngine
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark import sample
from mtls_spark.config import load_config
from mtls_spark.pipeline.forget.request import forget, last_settings, request
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import open_run
from mtls_spark.store.schemas import BUILT, schema
from tests.duck import DuckEngine

SAMPLE = [json.loads(line) for line in sample.articles_path().read_text().splitlines()]
MARCH = [article for article in SAMPLE if article["published"] < "2024-04"]
APRIL = [article for article in SAMPLE if article["published"] >= "2024-04"]
TOY_TEXTS = schema("key article_id text")


def engine_cache(engine):
    return OnEngine(engine, MemoryCache())


def save(path, articles):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((one if isinstance(one, str) else json.dumps(one)) + "\n" for one in articles))
    return path


def note(story, number, /, **fields):
    """An article that `toy_build` puts in the story named by its title."""
    return {
        "url": f"https://news.example/{story}/{number}",
        "title": story,
        "published": f"2024-03-{number % 28 + 1:02d}",
        "text": f"Report {number} on {story}.",
    } | fields


def toy_build(engine, cache, records, config, encoder, progress, edits):
    """A method of a few milliseconds, for tests of the folder: a story for each title, an entry for each article."""
    usable = [row for row in records.sort_by("article_id").to_pylist() if row["status"] is None]
    have = set(cache.read("texts", "toy", TOY_TEXTS)["key"].to_pylist())
    if missing := [row | {"key": row["article_id"]} for row in usable if row["article_id"] not in have]:
        cache.add("texts", "toy", pa.Table.from_pylist(missing, TOY_TEXTS))
    progress.counts["sentences_embedded"] = len(missing)
    cache.mark_live("texts", lambda: pa.table({"key": pa.array([row["article_id"] for row in usable], pa.string())}))
    stories = {}
    for row in usable:
        stories.setdefault(row["title"], []).append(row)
    ids = {title: f"{title}-{members[0]['article_id'][:4]}" for title, members in stories.items()}
    rows = {
        "timelines": [{"timeline_id": ids[title], "headline": title, "rank": 1} for title in stories],
        "entries": [
            row | {"timeline_id": ids[title], "date": row["published"], "position": n, "sentence_id": row["article_id"]}
            for title, members in stories.items()
            for n, row in enumerate(members)
        ],
        "articles": [
            row | {"status": row["status"] or "used", "timeline_id": None if row["status"] else ids[row["title"]]}
            for row in records.to_pylist()
        ],
    }
    return {name: pa.Table.from_pylist(rows.get(name, []), columns) for name, columns in BUILT.items()}


def toy_build_on_any_engine(engine, cache, records, *rest):
    built = toy_build(None, MemoryCache(), engine.collect(records), *rest)
    return {name: engine.table(rows) for name, rows in built.items()}


def night(inputs, output, *settings, **options):
    """Run the real method without a JVM or a model."""
    inputs = [str(path) for path in (inputs if isinstance(inputs, list) else [inputs])]
    options = {"engine": DuckEngine(), "encoder": WordEncoder()} | options
    return run(inputs, str(output), load_config(None, settings), **options)


def toy_night(inputs, output, *settings, **options):
    return night(inputs, output, *settings, **({"builder": toy_build} | options))


def take_down(output, builder=None, yes=True, **asked):
    config = last_settings(str(output))
    return forget(
        str(output), request(**asked), config, yes=yes, builder=builder, engine=DuckEngine(), encoder=WordEncoder()
    )


def rows(output, table, run_id=None):
    return open_run(str(output), run_id).read(table).to_pylist()


def tables(output, ignore=("file",), skip=("run", "evaluation")):
    """Return the newest run's tables in a form that compares equal whatever the order of their rows."""
    published = open_run(str(output))

    def spelled(row):  # Spark's logarithm and DuckDB's differ in the last bit
        return repr([round(v, 12) if isinstance(v, float) else v for k, v in row.items() if k not in ignore])

    names = [name for name in published.schemas if name not in (*skip, "inputs")]
    return {name: sorted(map(spelled, published.read(name).to_pylist())) for name in names}


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def everything_in(folder):
    """Decode every file under a folder, hidden ones included, into one string."""
    found = []
    for name, content in files(folder).items():
        is_parquet = content.startswith(b"PAR1") and content.endswith(b"PAR1")
        found += [name, str(pq.read_table(pa.BufferReader(content)).to_pydict()) if is_parquet else repr(content)]
    return "\n".join(found)


def killed_at(step, action, *arguments, **options):
    """Do something in this process, and die by SIGKILL just before its `step`-th change to the file system."""
    left = [step]

    def count(event, details):
        if event in ("os.link", "os.rename", "os.symlink", "os.remove", "os.rmdir", "os.mkdir"):
            left[0] -= 1
            if left[0] == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    action(*arguments, **options)


def two_levels():
    """A crawl of three stories. The first two lie months apart, share a name and half their words, and make a topic."""
    crawl = list(planted_crawl(150, 3, 24))
    first, second, _ = ([one for one in crawl if one["story"] == story] for story in "012")
    counts = (Counter(re.findall(r"[a-z]{7}", " ".join(one["text"] for one in own).lower())) for own in (first, second))
    ours, theirs = ([word for word, _ in own.most_common(40)] for own in counts)
    for one in crawl:
        if one["story"] == "1":
            for old, new in list(zip(theirs, ours, strict=True))[::2]:
                one["text"] = one["text"].replace(old, new).replace(old.title(), new.title())
            one["text"] = (
                one["text"]
                .replace("January", "May")
                .replace("December 2023", "April 2024")
                .replace("31 April", "30 April")
            )
            one["published"] = one["published"].replace("-01-", "-05-")
    return sorted(crawl, key=lambda one: one["published"])
