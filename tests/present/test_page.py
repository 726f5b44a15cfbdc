"""The page, driven in headless Chromium. Every test also fails on a console error or a network request."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.screenshot import find_chromium, headless_chromium
from mtls_spark.present import page as page_module
from mtls_spark.present.page.data import _edits
from mtls_spark.present.safe import plain

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

FLOOD, VOTE, STRIKE = "River floods Marlow", "Ines Varga wins the election", "Dockers walk out"
PHONE = {"viewport": {"width": 340, "height": 700}}


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        pytest.skip("needs chromium on the PATH")
    with headless_chromium() as running:
        yield running


@pytest.fixture
def visit(browser, mtls, tmp_path):
    problems, contexts = [], []

    def open_page(folder, fragment="", args=(), **options):
        mtls("report", folder, "--output", file := tmp_path / "page.html", *args)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url))
        page.goto(file.as_uri() + fragment)
        page.wait_for_selector("main h1, noscript h2")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def lanes(page):
    return expect(page.locator(".lane h2"))


def test_the_front_shows_lanes_the_latest_and_what_changed(visit, news):
    page = visit(news)
    lanes(page).to_have_text([FLOOD, VOTE, STRIKE])
    expect(page.locator("#dateline")).to_contain_text("3 stories in 11 articles from 3 sources")
    expect(page.locator(".latest .text")).to_have_text([re.compile("Pumps"), re.compile("Dockers")])
    changes = ["New story", "Took in 1 other story · 1 entry added · 1 entry reworded", "1 entry removed"]
    expect(page.locator(".changes .facts")).to_have_text(changes)
    expect(page.locator(".changes")).to_contain_text("1 story is gone.")
    page.get_by_role("button", name="Latest", exact=True).click()
    lanes(page).to_have_text([FLOOD, STRIKE, VOTE])


def test_a_sentence_that_only_moved_within_its_date_is_no_change():
    def change(kind, old, new):
        return {"change": kind, "date": 1, "sentence_id": new, "old_text": old, "new_text": new}

    def edits(texts, *changes):
        return _edits(SimpleNamespace(entries=[{"date": 1, "text": text} for text in texts]), changes)

    assert edits("ba", change("reworded", "a", "b"), change("reworded", "b", "a")) == ({}, [])
    assert edits("ba", change("reworded", "a", "b"), change("added", None, "a")) == ({"b": {"change": "added"}}, [])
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
    expect(page.get_by_role("status")).to_have_text("2 of 3 stories match.")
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
    expect(first).to_contain_text(re.compile("Reworded.*3 independent reports.*Date stated"))
    expect(second).to_contain_text(re.compile("1 report.*Date assumed"))
    first.get_by_role("button", name="Evidence").click()
    expect(first.locator("q")).to_have_text("Monday")
    expect(first.locator(".evidence")).to_contain_text("The river rose.")
    expect(first.locator("li .text")).to_have_text(["Water entered the town on Monday.", "A dyke gave way Monday."])
    expect(first.locator("li a")).to_have_text(["Herald", "Post"])
    first.get_by_role("button", name="Evidence").click()
    expect(first.locator(".evidence")).to_be_hidden()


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
        for place in ("h1", ".entry > .text", ".source", "cite", ".evidence li .text"):
            expect(page.locator(place).first).to_have_text(plain(text))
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
