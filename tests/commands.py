"""The `mtls` command on a light method, for tests of what a folder stores, shows and forgets."""

import contextlib
import io
import random
from dataclasses import dataclass
from unittest.mock import patch

import pyarrow as pa

from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.main import main
from mtls_spark.pipeline.runtime import Runtime
from mtls_spark.pipeline.steps.articles.settled import settle_articles
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.store.schemas import BUILT, schema
from tests.duck import DuckEngine
from tests.nightly import rows

_EFFECTS = schema("number:int kind stories:text[] sentences:text[] lapsed")


def light_build(engine, cache, records, config, encoder, progress, edits=()):
    """Settle versions and copies as the real method does. A title's first word is its story, and a text an entry."""
    found = settle_articles(Context(engine, cache, config, progress), records, None)
    texts = {row["article_id"]: row for row in found.texts.to_pylist()}
    articles = sorted(found.records.whole().to_pylist(), key=lambda row: row["article_id"])
    stories = {
        row["article_id"]: f"story-{(row['title'] or '').partition(' ')[0]}"
        for row in articles
        if row["status"] == "used"
    }
    names, effects = {story: story for story in stories.values()}, []
    for edit in edits:
        story = next((stories[one] for one in stories if texts[one]["_identity"] in edit.anchors[0].identities), None)
        if edit.kind == "hide":
            names.pop(story, None)
        elif edit.text and story in names:
            names[story] = edit.text
        effects.append({"number": edit.number, "kind": edit.kind, "stories": [story], "sentences": []})
    placed = [
        row | {"timeline_id": story if (story := stories.get(row["article_id"])) in names else None} for row in articles
    ]
    tables = {
        "timelines": [
            {"timeline_id": story, "name": name, "headline": name, "rank": 1} for story, name in names.items()
        ],
        "entries": [
            row
            | {
                "date": row["published"],
                "position": n,
                "sentence_id": row["article_id"],
                "text": texts[row["article_id"]]["text"],
            }
            for n, row in enumerate(placed)
            if row["timeline_id"]
        ],
        "articles": placed,
    }
    built = {name: pa.Table.from_pylist(tables.get(name, []), columns) for name, columns in BUILT.items()}
    if edits:
        unedited = [{"article_id": one, "timeline_id": story} for one, story in stories.items()]
        built["unedited"] = pa.Table.from_pylist(unedited, schema("article_id timeline_id unplaced"))
        built["effects"] = pa.Table.from_pylist(effects, _EFFECTS)
    return built


@dataclass(frozen=True)
class Done:
    code: int
    printed: str


_ENGINE = DuckEngine()


def mtls(*arguments, code=0, light=True):
    """Run a command with no JVM and no model, and check its exit code, unless that is None."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(patch.object(Runtime, "engine", lambda *_: _ENGINE))
        stack.enter_context(patch.object(Runtime, "encoder", lambda _: WordEncoder()))
        if light:
            stack.enter_context(patch("mtls_spark.pipeline.steps.build.build", light_build))
        printed = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.enter_context(contextlib.redirect_stdout(printed))
        done = Done(main([str(argument) for argument in arguments]), printed.getvalue())
    assert code in (None, done.code), done.printed
    return done


def prose(seed, sentences=4):
    """Invent a text that is like no other."""
    chance = random.Random(str(seed))

    def word():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3))

    return " ".join(f"The {' '.join(word() for _ in range(9))}." for _ in range(sentences))


def article(name, **fields):
    plain = {"url": f"https://news.example/{name}", "title": f"Flood {name}", "published": "2024-03-05"}
    return plain | {"text": prose(name)} | fields


def statuses(folder):
    return sorted(row["status"] for row in rows(folder, "articles"))


def in_use(folder):
    texts = {row["article_id"]: row["text"] for row in rows(folder, "texts")}
    return sorted(texts[row["article_id"]] for row in rows(folder, "articles") if row["status"] == "used")
