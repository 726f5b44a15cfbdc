"""What the page shows of one story."""

import re
import shlex
import shutil
from datetime import date

import pytest

from mtls_spark.pipeline.edit.commands import EDITS
from mtls_spark.pipeline.edit.request import make_edit
from mtls_spark.present.stories import read_stories
from mtls_spark.store.reader import open_run
from tests.present.folders import FLOOD as FLOOD_ROWS
from tests.present.folders import STRIKE as STRIKE_ROWS
from tests.present.folders import VOTE as VOTE_ROWS
from tests.present.folders import add_chapters, add_event, publish, tables_of

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

FLOOD, VOTE, STRIKE = "Marlow flood", "Varga election", "Dock strike"


def lanes(page):
    return expect(page.locator(".lane h2"))


def test_a_story_opens_on_where_it_stands_and_prints_no_line_twice(visit, news):
    page = visit(news, "#story=f100d0000001", viewport={"width": 1200, "height": 600})
    expect(page.locator(".now")).to_contain_text(re.compile("22 Mar 2024.*Insurers began"))
    expect(page.locator(".now").get_by_role("link", name="Courier")).to_be_in_viewport()
    texts = page.locator(".entry > .text").all_inner_texts()
    assert len(texts) == len(set(texts)) == 4


def test_each_correction_s_command_stands_beside_it_and_works(visit, two_nights, tmp_path):
    folder, story = shutil.copytree(two_nights, tmp_path / "out", symlinks=True), read_stories(open_run(two_nights))[0]
    page = visit(folder, f"#story={story.timeline_id}")
    page.get_by_role("button", name="Correct").click()
    page.get_by_role("button", name="Evidence").first.click()
    page.locator(".chapters h3 a").first.click()
    page.get_by_role("button", name="Evidence").first.click()
    other, article = read_stories(open_run(two_nights))[1].timeline_id, story.entries[0]["url"]
    kinds = set()
    for command in page.locator("code").all_inner_texts():
        filled = command.replace("OTHER_ID", other).replace("YYYY-MM-DD", "2024-03-01").replace("ARTICLE_URL", article)
        kind, *arguments = shlex.split(filled)[3:]
        kinds.add(make_edit(str(folder), kind, arguments, "ana").kind)
    assert kinds == set(EDITS)


def test_an_entry_shows_its_source_its_reports_its_date_and_its_evidence(visit, news):
    page = visit(news, timezone_id="America/Los_Angeles")
    page.get_by_role("link", name=FLOOD).first.click()
    expect(page.locator("h1")).to_have_text(FLOOD)
    expect(page.locator("figure").get_by_role("img")).to_have_accessible_name("Peak: 2 articles on 6 Mar 2024")
    expect(page.locator(".columns .day h3").first).to_have_text("4 Mar 2024 Monday")
    first, second = page.locator(".columns .entry").first, page.locator(".columns .entry").nth(1)
    expect(first.get_by_role("link")).to_have_attribute("href", "https://example.org/f100d0000001-0/0")
    expect(first).to_contain_text(re.compile("Reworded.*3 reports from 3 outlets.*Date stated"))
    expect(second).to_contain_text(re.compile("1 report.*Date assumed"))
    first.get_by_role("button", name="Evidence").click()
    expect(first.locator("q")).to_have_text("Monday")
    expect(first.locator(".evidence")).to_contain_text("The river rose.")
    expect(first.locator("li .text")).to_have_text(["The river broke in on Monday.", "Its banks broke Monday."])
    expect(first.locator("li a")).to_have_text(["Herald", "Post"])
    first.get_by_role("button", name="Evidence").click()
    expect(first.locator(".evidence")).to_be_hidden()


def test_a_story_shows_its_headlines_names_and_neighbours(visit, news):
    page = visit(news, "#story=f100d0000001")
    expect(page.locator(".headline")).to_have_text("River floods Marlow")
    expect(page.locator(".related li")).to_have_text([re.compile(f"{STRIKE}Led to"), re.compile(f"{VOTE}Related")])
    page.get_by_role("link", name=STRIKE).click()
    expect(page.locator(".related li")).to_have_text([re.compile(f"{FLOOD}Followed from")])
    page.get_by_role("link", name=FLOOD).click()
    page.get_by_role("link", name=VOTE).click()
    expect(page.locator(".names li")).to_have_text(["Ines Varga", "Lorvia"])
    page.get_by_role("link", name="Lorvia").click()
    lanes(page).to_have_text([VOTE])


def test_each_name_is_listed_once(visit, tmp_path):
    tables = tables_of([VOTE_ROWS])
    for name, canonical in [("Inés Varga", None), ("Varga", None), ("LV", "Lorvia")]:
        tables["entities"] += [
            row | {"entity": name, "canonical": canonical, "mentions": 2} for row in tables["articles"]
        ]
    page = visit(publish(tmp_path / "out", tables), f"#story={VOTE_ROWS[0]}")
    expect(page.locator(".names li")).to_have_text([re.compile("In.s Varga"), "Lorvia"])


def test_a_chapter_shows_its_headline_and_its_entries_and_leads_to_its_neighbours(visit, news):
    page = visit(news, "#story=f100d0000001")
    expect(page.locator(".chapters h3")).to_have_text(["The river rises", "The town dries out"])
    outlets = ["Courier 2", "Herald 1", "Post 1", "Wire 1"]  # the last ran a copy
    expect(page.locator(".outlets").first.locator("li")).to_have_text(outlets)
    page.get_by_role("link", name="The town dries out").click()
    expect(page.locator(".chapter")).to_be_focused()
    expect(page.locator(".entry > .text")).to_have_text([re.compile("Pumps"), re.compile("Insurers")])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".chapter > h3")).to_have_text("The river rises")
    expect(page.locator(".chapter nav a")).to_have_text(["The whole story", "Next chapter →"])
    page.get_by_role("link", name="All stories").click()
    lanes(page).to_have_count(3)


@pytest.mark.parametrize(
    ("day", "same_event", "first"),
    [(5, True, ["First", "Courier"]), (4, True, ["Joint first", "Courier, Herald"]), (4, False, [])],
)
def test_who_was_first_belongs_to_the_event_and_is_no_false_scoop(visit, tmp_path, day, same_event, first):
    tables = tables_of(
        [("dam0", "Dam", "", [(4, [f"The dam {verb} on Monday." for verb in ("burst", "fell", "went")])])]
    )
    tables["articles"][1]["published"] = date(2024, 3, day)
    tables["sentences"][1]["event_id"] += "" if same_event else "other"
    page = visit(publish(tmp_path / "out", tables), "#story=dam0")
    page.get_by_role("button", name="Evidence").click()
    expect(page.locator("h4:has(+ .first), .first")).to_have_text(first)


@pytest.mark.parametrize("n_sources", [2, None], ids=["format 2", "format 1"])
def test_a_preview_and_a_repeated_caption_are_no_evidence(visit, tmp_path, n_sources):
    texts = [
        "The dam burst on Monday.",
        "The dam gave way on Monday.",
        "The dam burst on Monday.",
        "The dam may burst.",
    ]
    tables = tables_of([("dam0", "Dam", "", [(4, texts)])])
    tables["articles"][2]["source"] = "Courier"
    tables["articles"][3]["published"] = date(2024, 3, 1)
    tables["entries"][0] |= {"n_reports": n_sources or 4, "n_sources": n_sources}
    page = visit(publish(tmp_path / "out", tables), "#story=dam0")
    page.get_by_role("button", name="Evidence").click()
    expect(page.locator(".entry > .facts")).to_contain_text("2 reports from 2 outlets")
    expect(page.locator(".evidence li .text")).to_have_text([texts[1]])
    expect(page.locator(".entry .evidence")).not_to_contain_text("not shown")


def test_a_topic_lists_its_stories_and_its_gaps_unfold_by_chapter(visit, tmp_path):
    tables = tables_of([FLOOD_ROWS, STRIKE_ROWS])
    add_event(tables, FLOOD_ROWS[0], "divers", date(2024, 3, 9), ["Divers searched the cellars."], "chronology")
    add_chapters(tables, ["The river rises"])
    tables["chronology"][0]["chapter_id"] = tables["chapters"][0]["chapter_id"]
    tables["timelines"][0]["kind"], tables["timelines"][1]["parent_id"] = "topic", FLOOD_ROWS[0]
    page = visit(publish(tmp_path / "out", tables))
    expect(page.locator(".lane .facts").first).to_contain_text("A topic of 1 story")
    expect(page.locator(".lanes .parts h2")).to_have_text([STRIKE])
    page.get_by_label("Search").fill("divers")
    page.locator(".hit").click()
    expect(page.locator(".gap h4, .gap .text")).to_have_text(["The river rises", "Divers searched the cellars."])
    page.get_by_role("button", name="Clear").click()
    page.locator("aside .parts a").click()
    page.get_by_role("link", name=f"Part of {FLOOD}").click()
    expect(page.locator(".gap summary")).to_have_text("1 more event, 9 Mar 2024")
    page.get_by_role("button", name="Every event").click()
    expect(page.locator(".gap .text")).to_be_visible()
