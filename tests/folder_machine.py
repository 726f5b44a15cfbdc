"""A folder through nights, recrawls, takedowns, edits, changed settings, kills and repairs, against a plain model."""

import contextlib
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import ClassVar

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from benchmarks.nightly.faults import Killed, watched_disk
from mtls_spark.store.reader import open_run
from tests.commands import article, mtls, prose
from tests.nightly import everything_in, rows, save

STORIES = ("Flood", "Strike")
DEFAULTS = {"run.keep_runs": 7, "input.max_record_mb": 32}
# They are in every file and never forgotten, so that files start alike and an edit always finds its story.
PINNED = [article(story, title=f"{story} pinned", source="Pinned", text=prose(story, 40)) for story in STORIES]

pages = st.integers(0, 5)
kills = st.none() | st.integers(1, 120)
arrivals = st.dictionaries(pages, st.sampled_from(["A", "A", "B", "stub", "copy"]), min_size=1, max_size=4)
changes = st.sampled_from([(), (), ("run.keep_runs", 1), ("run.keep_runs", 3), ("input.max_record_mb", 64), ("reset",)])


def record(page, kind):
    """A page has the texts A and B, and a stub. Another outlet copies A."""
    texts = {"stub": f"Subscribe to read {prose(f'stub {page}', 1)}", "copy": prose(f"A {page}")}
    name = f"{'copy' if kind == 'copy' else 'page'}-{page}"
    title = f"{STORIES[page % 2]} {prose(name, 1)[4:24]}"
    source = "Mirror" if kind == "copy" else f"Outlet {page % 3}"
    return article(name, title=title, source=source, text=texts.get(kind) or prose(f"{kind} {page}"))


class Model:
    """What must be stored, shown and gone."""

    def __init__(self):
        self.stored = []  # records, in the order that they were last seen
        self.seen = []
        self.banned = set()  # addresses, outlets and texts
        self.settings = dict(DEFAULTS)
        self.renames = []  # a story, its new name
        self.hidden = {}  # the edit's number, by story

    def add(self, records):
        self.seen += records
        for one in records:
            if self.banned.isdisjoint([one["url"], one["source"], one["text"]]):
                self.stored = [*(other for other in self.stored if other != one), one]

    def ban(self, *words):
        self.banned.update(words)
        gone = [one for one in self.stored if not self.banned.isdisjoint([one["url"], one["source"], one["text"]])]
        self.stored = [one for one in self.stored if one not in gone]
        self.renames = [pair for pair in self.renames if pair[1] not in {one["title"] for one in gone}]

    def current(self):
        whole_last = sorted(self.stored, key=lambda one: not one["text"].startswith("Subscribe"))
        return {one["url"]: one["text"] for one in whole_last}

    def names(self):
        names = {story: f"story-{story}" for story in STORIES} | dict(self.renames)
        return sorted(name for story, name in names.items() if story not in self.hidden)

    def gone(self):
        words = [
            {one[name] for one in records for name in ("url", "title", "text")} for records in (self.seen, self.stored)
        ]
        return words[0] - words[1]


class FolderMachine(RuleBasedStateMachine):
    done: ClassVar[Counter] = Counter()

    def __init__(self):
        super().__init__()
        self.place = Path(tempfile.mkdtemp()).resolve()
        self.out, self.model, self.nights = self.place / "out", Model(), 0

    def teardown(self):
        shutil.rmtree(self.place)

    def command(self, *arguments, kill=None, code=0):
        """A command that is killed at one of its changes to a file is given again."""
        self.done[arguments[0]] += 1
        with contextlib.suppress(Killed):
            harm = "kill" if kill else ""
            watched_disk().during(lambda _: mtls(*arguments, code=code), self.out, harm, kill or 0)
            return
        self.done["of those, killed"] += 1
        mtls(*arguments, code=code)

    @initialize(arrived=arrivals, kill=kills)
    def first_night(self, arrived, kill):
        self.night(arrived, "new file", (), kill)

    @rule(
        arrived=arrivals,
        given=st.sampled_from(["new file", "whole folder", "overwritten file"]),
        change=changes,
        kill=kills,
    )
    def night(self, arrived, given, change, kill):
        self.nights += 1
        records = [record(*pair) for pair in arrived.items()]
        name = "latest" if given == "overwritten file" else self.nights
        # A record in the very line where it always stood is taken for a file that was only touched.
        file = save(self.place / f"in/{name}.jsonl", [*PINNED, *[""] * 5 * self.nights, *records])
        flags = ["--set", "{}={}".format(*change)] if len(change) == 2 else ["--reset-settings"] * len(change)
        self.command("run", file.parent if given == "whole folder" else file, "--output", self.out, *flags, kill=kill)
        self.model.add([*PINNED, *records])
        self.model.settings |= dict([change]) if len(change) == 2 else DEFAULTS if change else {}

    @rule(arrived=arrivals)
    def plain_night(self, arrived):
        self.night(arrived, "whole folder", (), None)

    @rule(page=pages, flag=st.sampled_from(["", "--yes", "--keep-copies"]), kill=kills)
    def forget_a_page(self, page, flag, kill):
        url = record(page, "A")["url"]
        texts = {one["text"] for one in self.model.stored if one["url"] == url}
        refused = not flag and any(one["text"] in texts and one["url"] != url for one in self.model.stored)
        self.command("forget", self.out, "--url", url, *flag.split(), kill=kill, code=2 * refused)
        if not refused:
            self.model.ban(url, *(() if flag == "--keep-copies" else texts))

    @rule(source=st.sampled_from(["Outlet 0", "Mirror"]), kill=kills)
    def forget_an_outlet(self, source, kill):
        self.command("forget", self.out, "--source", source, kill=kill)
        self.model.ban(source)

    @rule(story=st.sampled_from(STORIES), quoted=st.integers(0, 3), kill=kills)
    def rename(self, story, quoted, kill):
        titles = [one["title"] for one in self.model.stored if one["title"].startswith(story)]
        name = titles[-quoted] if 0 < quoted <= len(titles) else f"Name {len(self.model.renames)}"
        if story in self.model.hidden:
            self.command("edit", self.out, "rename", f"story-{story}", name, code=2)
        else:
            self.command("edit", self.out, "rename", f"story-{story}", name, kill=kill)
            self.model.renames.append((story, name))

    @rule(story=st.sampled_from(STORIES))
    def hide_or_show(self, story):
        if story in self.model.hidden:
            self.command("edit", self.out, "undo", self.model.hidden.pop(story))
        else:
            self.command("edit", self.out, "hide", f"story-{story}")
            self.model.hidden[story] = open_run(str(self.out)).commit.edits[-1].number

    @rule(
        area=st.sampled_from(["commits/*", "texts/*/*", "runs/*/entries/*", "takedowns/*.asked.json", "edits/*"]),
        lose=st.booleans(),
    )
    def damage_and_repair(self, area, lose):
        commit = open_run(str(self.out)).commit  # what a killed command left is no part of the folder
        area = area.replace("runs/*", f"runs/{commit.run_id}").replace("texts/*", max(commit.texts))
        file = max((path for path in self.out.glob(area) if path.name[0] not in "._"), default=None)
        if file:
            content = file.read_bytes()
            file.unlink()
            if not lose:
                file.write_bytes(content[: len(content) // 2])
            assert mtls("check", self.out, code=None).code == 1
        self.command("check", self.out, "--repair")

    @invariant()
    def the_folder_is_as_the_model_says(self):
        texts = {row["article_id"]: row["text"] for row in rows(self.out, "texts")}
        articles = [row | {"text": texts.get(row["article_id"])} for row in rows(self.out, "articles") if row["url"]]
        assert {(row["url"], row["text"]) for row in articles} == {
            (one["url"], one["text"]) for one in self.model.stored
        }
        current = self.model.current()
        assert {(row["url"], row["text"]) for row in articles if row["status"] != "superseded"} == set(current.items())
        assert sorted(row["text"] for row in articles if row["status"] == "used") == sorted(set(current.values()))
        assert sorted(row["name"] for row in rows(self.out, "timelines")) == self.model.names()
        if gone := self.model.gone():
            everything = everything_in(self.out)
            assert not [words for words in gone if words in everything]
        stored = json.loads(rows(self.out, "run")[0]["settings"])
        assert {name: stored[name.split(".")[0]][name.split(".")[1]] for name in DEFAULTS} == self.model.settings
        mtls("check", self.out)


def run_machine(folders, steps, number=0):
    """Take some folders through up to so many steps each. A difference from the model raises AssertionError."""
    options = settings(
        max_examples=folders,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: FolderMachine()), settings=options)
    return FolderMachine.done
