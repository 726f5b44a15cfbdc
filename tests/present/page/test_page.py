"""The page as a whole: its front, its search, and the one file that it is."""

import re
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
from tests.present.folders import VOTE as VOTE_ROWS
from tests.present.folders import publish, tables_of

pytestmark = pytest.mark.slow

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
    expect(page.locator(".lane .facts").first).to_contain_text("last news 22 Mar 2024")
    expect(page.locator(".latest .text")).to_have_text([re.compile("Insurers"), re.compile("Dockers")])
    page.get_by_role("button", name="Latest", exact=True).click()
    lanes(page).to_have_text([FLOOD, STRIKE, VOTE])


def test_since_the_last_run_leads_with_what_was_reported_and_names_what_is_gone(visit, news):
    page = visit(news)
    expect(page.locator(".changes .reported .text")).to_have_text([re.compile("Pumps"), re.compile("Dockers")])
    changes = ["Took in “Old flood” · 1 entry added · 1 entry reworded", "New story", "1 entry removed"]
    expect(page.locator(".changes .facts")).to_have_text(changes)
    expect(page.locator(".changes .gone li")).to_have_text(["Fair is called off"])
    expect(visit(news, "#story=dead00000000").locator("h1")).to_have_text("Fair is called off")


def test_since_the_last_run_tells_a_story_s_news_once_though_its_topic_has_it_too(visit, tmp_path):
    topic = ("7091c0000004", "Unrest in the ports", "ports", STRIKE_ROWS[3])
    tables = tables_of([topic, STRIKE_ROWS])
    tables["timelines"][0]["kind"], tables["timelines"][1]["parent_id"] = "topic", topic[0]
    tables["changes"] = [
        entry | {"change": "added", "cause": "news", "new_text": entry["text"]} for entry in tables["entries"]
    ]
    publish(tmp_path / "out", tables_of([topic, STRIKE_ROWS]))
    page = visit(publish(tmp_path / "out", tables, 2))
    expect(page.locator(".changes .reported li h3")).to_have_text(["Dock strike"])


def test_today_has_every_story_with_news_even_one_without_a_development(visit, tmp_path):
    tables = tables_of([FLOOD_ROWS, VOTE_ROWS, STRIKE_ROWS])
    for row, momentum in zip(tables["timelines"], (1.5, 4.0, 0.0), strict=True):
        row["momentum"] = momentum
    expect(visit(publish(tmp_path / "out", tables)).locator(".latest h3")).to_have_text([VOTE, FLOOD])


def test_a_category_and_a_country_narrow_the_stories(visit, tmp_path):
    tables = tables_of([FLOOD_ROWS, VOTE_ROWS, STRIKE_ROWS])
    for row, category, countries in zip(
        tables["timelines"], ("weather", "politics", "politics"), ("GB", "GB HU", ""), strict=True
    ):
        row |= {"category": category, "countries": countries.split()}
    page = visit(publish(tmp_path / "out", tables))
    page.get_by_label("Country").select_option(label="United Kingdom")
    lanes(page).to_have_text([FLOOD, VOTE])
    page.get_by_label("Category").select_option(label="Politics")
    lanes(page).to_have_text([VOTE])
    page.go_back()
    lanes(page).to_have_text([FLOOD, VOTE])
    expect(page.get_by_label("Category")).to_have_value("")


def test_a_search_finds_a_chapter_and_a_story_s_newest_match(visit, news):
    page = visit(news, "#q=rises")
    page.locator(".hit").click()
    expect(page.locator(".chapter > h3")).to_have_text("The river rises")
    expect(visit(news, "#q=varga").locator(".hit")).to_have_text("12 Mar 2024 Varga promised a new river bridge.")


def test_a_sentence_that_only_moved_within_its_date_is_no_change():
    def change(kind, old, new):
        return {"change": kind, "date": 1, "sentence_id": new, "old_text": old, "new_text": new, "cause": None}

    def edits(texts, *changes):
        return _entry_changes(SimpleNamespace(entries=[{"date": 1, "text": text} for text in texts]), changes)

    assert edits("ba", change("reworded", "a", "b"), change("reworded", "b", "a")) == ({}, [])
    assert edits("ba", change("reworded", "a", "b"), change("added", None, "a")) == (
        {"b": {"change": "added", "isNews": True}},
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


def test_a_run_of_format_1_has_a_page(visit, format_1):
    page = visit(format_1)
    headline = read_stories(open_run(format_1))[0].headline
    page.locator(".lane").get_by_role("link", name=headline).click()
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.locator("aside h2")).to_have_text(["Coverage"])
    expect(page.locator(".outlets li").first).to_be_visible()


def test_a_page_from_two_real_runs(visit, two_nights):
    run = open_run(two_nights)
    stories = read_stories(run)
    page = visit(two_nights)
    lanes(page).to_have_text([story.title for story in stories])
    expect(page.locator(".changes li").first).to_be_visible()
    for story in stories:
        page.locator(f"#lane-{story.timeline_id}").click()
        texts = page.locator(".entry > .text").all_inner_texts()
        assert len(texts) == len(set(texts)) and {entry["text"] for entry in story.entries} <= set(texts)
        chapters = [row for row in run.read("chapters").to_pylist() if row["timeline_id"] == story.timeline_id]
        expect(page.locator(".chapters .outlets")).to_have_count(len(chapters))
        best = max(story.entries, key=lambda entry: entry["n_reports"])
        page.locator(".entry", has_text=best["text"]).get_by_role("button", name="Evidence").click()
        expect(page.locator(".evidence li")).to_have_count(min(best["n_reports"] - 1, 6))
        page.go_back()


def test_five_thousand_stories_are_one_file_that_draws_only_what_is_asked_for(visit, tmp_path):
    stories = [(f"s{n:04}", f"Story {n}", "", [(20, [f"Ship {n} sank."])]) for n in range(5000)]
    page = visit(publish(tmp_path / "out", tables_of(stories)))
    assert page.locator("main *").count() < 1000
    page.get_by_role("button", name="Show 200 more of 5,000 stories").click()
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
    page.locator(".lane").last.scroll_into_view_if_needed()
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
    tab_to("Evidence")
    expect(page.locator(".columns .evidence")).to_contain_text("Varga won on Sunday.")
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
    page.get_by_role("button", name="Evidence").first.click()
    expect(page.locator(".now .evidence")).to_contain_text("9 more reports are not shown")


def test_a_phone_needs_no_sideways_scrolling(visit, hostile):
    page = visit(hostile, **PHONE)
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    page.get_by_role("button", name="Filters").click()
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
