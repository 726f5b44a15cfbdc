"""What the page shows."""

import re
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from mtls_spark.present import page as page_module
from mtls_spark.present.page.data import _entry_changes
from mtls_spark.present.safe import plain
from mtls_spark.present.stories import read_stories
from mtls_spark.store.reader import open_run
from tests.present.folders import FLOOD as FLOOD_ROWS
from tests.present.folders import STRIKE as STRIKE_ROWS
from tests.present.folders import add_chapters, add_event, publish, tables_of

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

FLOOD, VOTE, STRIKE = "Marlow flood", "Varga election", "Dock strike"
PHONE = {"viewport": {"width": 340, "height": 700}}


def lanes(page):
    return expect(page.locator(".lane h2"))


def test_the_front_shows_lanes_the_latest_and_what_changed(visit, news):
    page = visit(news)
    lanes(page).to_have_text([FLOOD, VOTE, STRIKE])
    expect(page.locator("#dateline")).to_contain_text("3 stories in 12 articles from 3 outlets")
    expect(page.locator(".lane .headline").first).to_have_text("River floods Marlow")
    expect(page.locator(".latest .text")).to_have_text([re.compile("Insurers"), re.compile("Dockers")])
    changes = ["New story", "Took in 1 other story · 1 entry added · 1 entry reworded", "1 entry removed"]
    expect(page.locator(".changes .facts")).to_have_text(changes)
    expect(page.locator(".changes")).to_contain_text("1 story is gone.")
    page.get_by_role("button", name="Latest", exact=True).click()
    lanes(page).to_have_text([FLOOD, STRIKE, VOTE])
    expect(page.locator(".lane .headline").first).to_have_text("Marlow dries out")


def test_a_sentence_that_only_moved_within_its_date_is_no_change():
    def change(kind, old, new):
        return {"change": kind, "date": 1, "sentence_id": new, "old_text": old, "new_text": new, "cause": None}

    def edits(texts, *changes):
        return _entry_changes(SimpleNamespace(entries=[{"date": 1, "text": text} for text in texts]), changes)

    assert edits("ba", change("reworded", "a", "b"), change("reworded", "b", "a")) == ({}, [])
    assert edits("ba", change("reworded", "a", "b"), change("added", None, "a")) == (
        {"b": {"change": "added", "cause": None}},
        [],
    )
    assert edits("b", first := change("reworded", "a", "b"), change("removed", "b", None)) == ({}, [first])


def test_a_first_run_marks_nothing_as_new(visit, news):
    page = visit(news, args=["--run", "1"])
    expect(page.locator(".changes")).to_contain_text("This is the first run")
    expect(page.locator(".badge")).to_have_count(0)


def test_search_and_dates_narrow_the_stories(visit, news):
    page = visit(news)
    page.get_by_label("Search").fill("SAO cafe")
    lanes(page).to_have_text([FLOOD])
    expect(page.locator(".hit mark")).to_have_text(["café", "São"])
    page.get_by_label("Search").fill("river")
    expect(page.get_by_role("status")).to_have_text("Search “river” · 2 of 3 stories match")
    page.get_by_label("From").fill("2024-03-11")
    page.get_by_label("To", exact=True).fill("2024-03-12")
    lanes(page).to_have_text([VOTE])
    page.get_by_role("link", name=VOTE).first.click()
    expect(page.locator(".entry > .text")).to_have_text(["Varga promised a new river bridge."])
    page.go_back()
    page.get_by_label("From").fill("2024-04-01")
    expect(page.locator(".stories")).to_contain_text("The first date lies after the last.")
    page.get_by_role("button", name="Clear").click()
    lanes(page).to_have_count(3)


def test_an_entry_shows_its_source_its_reports_its_date_and_its_evidence(visit, news):
    page = visit(news, timezone_id="America/Los_Angeles")
    page.get_by_role("link", name=FLOOD).first.click()
    expect(page.locator("h1")).to_have_text(FLOOD)
    expect(page.locator("figure").get_by_role("img")).to_have_accessible_name("Peak: 2 articles on 6 Mar 2024")
    expect(page.locator(".day h3").first).to_have_text("4 Mar 2024 Monday")
    first, second = page.locator(".entry").first, page.locator(".entry").nth(1)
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
    expect(page.locator(".headline, .now")).to_have_text(["River floods Marlow", "Latest: Marlow dries out"])
    expect(page.locator(".related li")).to_have_text([re.compile(f"{STRIKE}Led to"), re.compile(f"{VOTE}Related")])
    page.get_by_role("link", name=STRIKE).click()
    expect(page.locator(".related li")).to_have_text([re.compile(f"{FLOOD}Followed from")])
    page.get_by_role("link", name=FLOOD).click()
    page.get_by_role("link", name=VOTE).click()
    expect(page.locator(".names li")).to_have_text(["Ines Varga", "Lorvia"])
    page.get_by_role("link", name="Lorvia").click()
    lanes(page).to_have_text([VOTE])


def test_a_chapter_shows_its_outlets_and_who_was_first_and_narrows_the_story(visit, news):
    page = visit(news, "#story=f100d0000001")
    expect(page.locator(".chapters h3")).to_have_text(["The river rises", "The town dries out"])
    expect(page.locator(".outlets").first.locator("li")).to_have_text(
        [
            "Courier Joint first 2 since 4 Mar",
            "Wire Joint first 1 since 4 Mar",  # a copy
            "Herald 1 since 5 Mar",
            "Post 1 since 6 Mar",
        ]
    )
    expect(page.locator(".outlets").last.locator("li").first).to_have_text("Courier First 2 since 20 Mar")
    page.get_by_role("link", name="The town dries out").click()
    expect(page.get_by_role("status")).to_have_text("20 Mar – 22 Mar 2024 · 1 of 3 entries within these dates")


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
    expect(page.locator(".evidence")).not_to_contain_text("not shown")


def test_a_run_of_format_1_has_a_page(visit, format_1):
    page = visit(format_1)
    headline = read_stories(open_run(format_1))[0].headline
    page.locator(".lane").get_by_role("link", name=headline).click()
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.locator("aside h2")).to_have_text(["Coverage"])
    expect(page.locator(".outlets .badge").first).to_contain_text("irst")


def test_a_page_from_two_real_runs(visit, two_nights):
    run = open_run(two_nights)
    stories = read_stories(run)
    page = visit(two_nights)
    lanes(page).to_have_text([story.title for story in stories])
    expect(page.locator(".changes li").first).to_be_visible()
    for story in stories:
        page.locator(f"#lane-{story.timeline_id}").click()
        entries = page.locator(".days").first.locator(".entry")
        expect(entries.locator("> .text")).to_have_text([entry["text"] for entry in story.entries])
        chapters = [row for row in run.read("chapters").to_pylist() if row["timeline_id"] == story.timeline_id]
        expect(page.locator(".chapters .outlets")).to_have_count(len(chapters))
        number, best = max(enumerate(story.entries), key=lambda pair: pair[1]["n_reports"])
        entries.nth(number).get_by_role("button", name="Evidence").click()
        expect(page.locator(".evidence li")).to_have_count(min(best["n_reports"] - 1, 6))
        page.go_back()


def test_two_thousand_stories_are_one_file_that_draws_only_what_is_asked_for(visit, tmp_path):
    stories = [(f"s{n:04}", f"Story {n}", "", [(20, [f"Ship {n} sank."])]) for n in range(2000)]
    page = visit(publish(tmp_path / "out", tables_of(stories)))
    assert page.locator("main *").count() < 1000
    page.get_by_role("button", name="Show 200 more of 2,000 stories").click()
    lanes(page).to_have_count(225)
    page.get_by_label("Search").fill("ship 1999")
    lanes(page).to_have_text(["Story 1999"])


def test_a_story_has_a_link_that_outlives_its_id(visit, news):
    page = visit(news, "#story=01d000000000&q=pumps")
    expect(page.locator("h1")).to_have_text(FLOOD)
    link = page.locator(".permalink").get_attribute("href")
    assert link == "#story=f100d0000001"
    expect(visit(news, link).locator("h1")).to_have_text(FLOOD)
    for fragment, words in [("story=dead00000000", "is gone"), ("story=__proto__&from=2024-99-99", "not on this page")]:
        page.goto(f"{page.url.partition('#')[0]}#{fragment}")
        expect(page.locator("main")).to_contain_text(words)


def test_a_dot_shows_its_entry_and_leads_to_it(visit, news):
    page = visit(news)
    box = page.locator(".lane").last.locator(".dots").first.bounding_box()
    page.mouse.move(*(spot := (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)))
    expect(page.locator("#tip")).to_contain_text("Dockers stopped work")
    page.mouse.click(*spot)
    expect(page.locator("#on-2024-03-21")).to_be_focused()


def test_the_keyboard_reaches_everything(visit, news):
    page = visit(news)

    def tab_to(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {name}")

    page.keyboard.press("/")
    page.keyboard.type("varga")
    tab_to(VOTE)
    expect(page.locator("h1")).to_be_focused()
    tab_to("Evidence")
    expect(page.locator(".evidence").first).to_contain_text("Varga won on Sunday.")
    page.keyboard.press("Escape")
    expect(page.locator(".lane h2 a")).to_be_focused()


def test_many_stories_unfold_on_request_and_in_print(visit, crowded):
    page = visit(crowded, color_scheme="dark")
    lanes(page).to_have_count(25)
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 27)")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    lanes(page).to_have_count(60)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#filters")).to_be_hidden()
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.get_by_role("button", name="Show all 60 stories").click()
    expect(page.get_by_role("link", name="Story 25")).to_be_focused()


def test_a_page_that_is_cut_short_keeps_the_active_stories_and_says_what_it_left_out(visit, crowded, monkeypatch):
    monkeypatch.setattr(page_module, "_DATA_BYTES", 0)
    page = visit(crowded, args=["--top", "10"])
    lanes(page).to_have_text([f"Story {number}" for number in [*range(10), 59]])
    expect(page.locator("#dateline")).to_contain_text("This page holds 11 of them")
    page.get_by_role("link", name="Story 0", exact=True).click()
    page.get_by_role("button", name="Evidence").last.click()
    expect(page.locator(".evidence").last).to_contain_text(re.compile("Witness 1 spoke.*8 more reports are not shown"))


def test_a_phone_needs_no_sideways_scrolling(visit, hostile):
    page = visit(hostile, **PHONE)
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    page.get_by_role("button", name="Dates").click()
    expect(page.get_by_label("From")).to_be_visible()
    assert page.evaluate(overflow) <= 0
    page.locator(".lane h2 a").first.click()
    page.get_by_role("button", name="Evidence").first.click()
    assert page.evaluate(overflow) <= 0


def test_crawled_text_stays_text(visit, hostile, hostile_texts):
    # The policy is a second defence, so it is lifted here to test the first.
    page = visit(hostile, "#q=<script>window.hacked=1</script>", bypass_csp=True)
    page.get_by_role("button", name="Clear").click()
    lanes(page).to_have_text([plain(text) for text in hostile_texts])
    for number, text in enumerate(hostile_texts):
        page.locator(".lane h2 a").nth(number).click()
        page.get_by_role("button", name="Evidence").first.click()
        for place in (
            "h1",
            ".entry > .text",
            ".source",
            "cite",
            ".evidence li .text",
            ".now",
            ".names a",
            ".outlets bdi",
        ):
            expect(page.locator(place).first).to_contain_text(plain(text))
        links = page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
        assert all(link.startswith(("#", "https://example.org/")) for link in links)
        expect(page.locator("main script, main img")).to_have_count(0)
        page.keyboard.press("Escape")
    assert page.evaluate("window.hacked") is None


def test_without_scripts_the_timelines_are_a_plain_list(visit, hostile, hostile_texts):
    page = visit(hostile, java_script_enabled=False)
    assert page.locator("noscript h2").all_inner_texts() == [plain(text) for text in hostile_texts]


def test_a_run_without_stories_has_a_page(visit, empty):
    expect(visit(empty).locator("main")).to_contain_text("This run found no stories.")


def test_the_same_run_gives_the_same_file_and_it_allows_no_request(mtls, news, tmp_path):
    for name in "ab":
        mtls("report", news, "--output", tmp_path / name)
    text = Path(tmp_path, "a").read_text("utf-8")
    assert text == Path(tmp_path, "b").read_text("utf-8")
    assert "default-src 'none'" in text and "unsafe-" not in text


def test_a_topic_lists_its_stories_and_its_gaps_unfold_by_chapter(visit, tmp_path):
    tables = tables_of([FLOOD_ROWS, STRIKE_ROWS])
    add_event(tables, FLOOD_ROWS[0], "divers", date(2024, 3, 9), ["Divers searched the cellars."], "chronology")
    add_chapters(tables, ["The river rises"])
    tables["chronology"][0]["chapter_id"] = tables["chapters"][0]["chapter_id"]
    tables["timelines"][0]["kind"], tables["timelines"][1]["parent_id"] = "topic", FLOOD_ROWS[0]
    page = visit(publish(tmp_path / "out", tables))
    expect(page.locator(".lane .facts")).to_contain_text(["A topic of 1 story", f"Part of {FLOOD}"])
    page.get_by_label("Search").fill("divers")
    page.locator(".hit").click()
    expect(page.locator(".gap h4, .gap .text")).to_have_text(
        ["The river rises", "9 Mar 2024 Divers searched the cellars."]
    )
    page.get_by_role("button", name="Clear").click()
    page.locator(".parts a").click()
    page.get_by_role("link", name=f"Part of {FLOOD}").click()
    expect(page.locator(".gap")).to_have_text("1 more event, 9 Mar 2024")
    page.get_by_role("button", name="Every event").click()
    expect(page.locator(".gap .text")).to_be_visible()
