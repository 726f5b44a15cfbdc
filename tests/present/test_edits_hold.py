"""An edit holds in every view."""

import json
import shutil

from tests import commands
from tests.nightly import SAMPLE, rows, save


def views(folder, *subjects):
    page = folder.parent / "page.html"
    commands.mtls("report", folder, "--output", page)
    printed = [page.read_text(), commands.mtls("brief", folder, "--format", "atom").printed]
    for command in (
        ["show"],
        ["brief"],
        ["export", "--format", "csv"],
        *(["timeline", "--about", one] for one in subjects),
    ):
        done = commands.mtls(command[0], folder, *command[1:], code=None)
        assert done.code == 0 or "No article" in done.printed
        printed.append(done.printed)
    return " ".join(" ".join(printed).split())


def test_a_hidden_story_is_in_no_view(two_nights, tmp_path):
    out = shutil.copytree(two_nights, tmp_path / "out", symlinks=True)
    entry = next(row for row in rows(out, "entries") if "Northvale Water" in row["text"])
    assert commands.mtls("timeline", out, "--about", "Northvale Water").printed
    commands.mtls("edit", out, "hide", entry["timeline_id"], light=False)
    hidden = {row["article_id"] for row in rows(out, "articles") if row["unplaced"] == "hidden by an editor"}
    texts = [row["text"][:60] for row in rows(out, "sentences") if row["article_id"] in hidden]
    shown = views(out, "Northvale Water", "dam")
    assert texts and not [text for text in texts if text in shown]


def test_a_dropped_sentence_is_no_headline_either(tmp_path):
    out = tmp_path / "out"
    commands.mtls(
        "run", save(tmp_path / "a.jsonl", [one | {"title": None} for one in SAMPLE]), "--output", out, light=False
    )
    headlines = {row["headline"][:60] for row in rows(out, "timelines")}
    sentence = next(row for row in rows(out, "sentences") if row["text"][:60] in headlines)
    assert sentence["text"][:60] in views(out)
    commands.mtls("edit", out, "drop", sentence["sentence_id"], light=False)
    assert sentence["text"][:60] not in views(out, sentence["text"][:30]) + json.dumps(
        rows(out, "chapters"), default=str
    )


def test_a_timeline_about_several_subjects_has_each(mtls, two_nights):
    def texts(*subjects):
        return mtls("timeline", two_nights, *(word for one in subjects for word in ("--about", one)), "--format", "csv")

    assert "Northvale" not in texts("strike") and "strike" not in texts("Northvale Water")
    assert "Northvale" in (both := texts("Northvale Water", "strike", "zeppelin")) and both.count("strike") > 2
