"""Finding one's way on the page: the history, the search, the dates, the keyboard, a phone and a printer."""

import re
from datetime import date

import pytest

from tests.present.folders import add_event, publish, tables_of

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Twelve stories with developments. The last has the most articles in mid-March, and no entry then."""
    texts = ["The U.K. left the club.", "Ukraine and the US asked us.", "Unions kept us waiting.", *["It began."] * 9]
    stories = [
        (f"busy{n:02}", f"Story {n}", "", [(1, [text]), *[(10, [f"Talks {n} opened."])] * (n < 2), (20, [f"End {n}."])])
        for n, text in enumerate(texts)
    ]
    tables = tables_of(stories)
    add_event(tables, "busy05", "late", date(2024, 3, 22), ["A zeppelin landed."], "developments")
    quiet = {"status": "used", "timeline_id": "busy11", "published": date(2024, 3, 11)}
    tables["articles"] += [quiet | {"article_id": f"quiet{number}"} for number in range(3)]
    tables["timelines"][11]["n_articles"] += 3
    return publish(tmp_path_factory.mktemp("busy"), tables)


def lanes(page):
    return expect(page.locator(".lane h2"))


def test_back_undoes_a_search_a_date_and_clear_one_at_a_time(visit, busy):
    page = visit(busy)
    page.get_by_label("Search").press_sequentially("talks")
    page.get_by_label("From").fill("2024-03-15")
    page.get_by_role("button", name="Clear").click()
    for search, start, count in [("talks", "2024-03-15", 0), ("talks", "", 2), ("", "", 12)]:
        page.go_back()
        lanes(page).to_have_count(count)
        expect(page.get_by_label("Search")).to_have_value(search)
        expect(page.get_by_label("From")).to_have_value(start)


def test_back_undoes_an_order_and_keeps_the_dates_and_the_open_panels(visit, news):
    page = visit(news)
    page.get_by_label("From").fill("2024-03-05")
    page.get_by_role("button", name="Start date").click()
    page.go_back()
    expect(page.get_by_role("button", name="Most covered")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_label("From")).to_have_value("2024-03-05")
    expect(page.locator(".lane .badge").first).to_have_text("1 new")
    page.locator(".lane h2 a").first.click()
    page.get_by_role("button", name="Evidence").last.click()
    page.get_by_label("From").fill("2024-03-06")
    page.go_back()
    expect(page.locator(".entry .evidence").last).to_be_visible()
    expect(visit(news, "#to=2024-03-10").locator(".lane .badge")).to_have_count(0)


def test_back_from_a_story_finds_the_list_unfolded_and_the_link_in_focus(visit, busy):
    page = visit(busy, viewport={"width": 1200, "height": 500})
    page.get_by_text("6 more").click()
    link = page.locator(".latest").get_by_role("link", name="Story 11")
    for leave in (page.go_back, lambda: page.keyboard.press("Escape")):
        link.click()
        expect(page.locator("h1")).to_have_text("Story 11")
        leave()
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()


def test_a_printout_has_every_development_and_names_its_filter(visit, busy):
    page = visit(busy, "#q=story&from=2024-03-02&to=2024-03-30")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".latest li:visible")).to_have_count(12)
    expect(page.locator("#status:visible")).to_have_text(
        "Search “story” · 2 Mar – 30 Mar 2024 · 12 of 12 stories match"
    )


def test_a_hit_in_a_development_leads_to_it(visit, busy):
    page = visit(busy, "#q=zeppelin")
    page.locator(".hit").click()
    expect(page.locator(".day:focus mark")).to_have_text("zeppelin")
    expect(page.get_by_role("status")).to_contain_text("1 line matches")


def test_initials_match_whole_with_or_without_dots(visit, busy):
    page = visit(busy)
    for query, numbers in {"UK": [0], "US": [1], "U.K.": [0], "u.s.": [1], "uk": [0], "ukr": [1]}.items():
        page.get_by_label("Search").fill(query)
        lanes(page).to_have_text([f"Story {number}" for number in numbers])


def test_dates_set_the_lanes_their_counts_their_order_and_the_latest(visit, busy):
    page = visit(busy, "#from=2024-03-09&to=2024-03-12")
    lanes(page).to_have_text(["Story 11", "Story 0", "Story 1"])
    expect(page.locator(".lane .facts")).to_have_text(
        [re.compile(f"^{n} articles") for n in ("3 of 5", "1 of 3", "1 of 3")]
    )
    expect(page.locator(".latest .text")).to_have_text(["Talks 0 opened.", "Talks 1 opened."])


def test_an_impossible_date_is_named(visit, busy):
    page = visit(busy, "#from=2024-02-31", locale="en-US")
    expect(page.get_by_role("alert")).to_contain_text("“2024-02-31” is not a date")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#fault")).to_be_empty()
    page.get_by_label("To", exact=True).press_sequentially("02312024")
    expect(page.get_by_role("alert")).to_contain_text("The To date is unfinished or does not exist")
    lanes(page).to_have_count(12)


def test_today_s_first_story_is_three_keys_away(visit, busy):
    page = visit(busy)
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".latest a").first).to_be_focused()
    expect(page.locator(".latest li").first).to_contain_text(re.compile("Story 5.*zeppelin"))


# The controls that are under 44 pixels high, or of which another takes a tap near the top or the bottom.
HARD_TO_HIT = """nodes => nodes.filter(node => {
    node.scrollIntoView({ block: "center" });
    const { left, width, top, height } = node.getBoundingClientRect();
    const taken = (y) => !node.contains(document.elementFromPoint(left + width / 2, y));
    return height < 44 || (!node.closest("#skips") && [top + 2, top + height - 2].some(taken));
}).map(node => node.outerHTML)"""


@pytest.mark.parametrize("width", [360, 390])
def test_every_control_on_a_phone_takes_its_own_taps(visit, news, width):
    page = visit(news, "#from=2024-03-01", viewport={"width": width, "height": 700})
    controls = page.locator(":is(a, button, input, select, summary):visible")
    assert controls.count() > 10 and controls.evaluate_all(HARD_TO_HIT) == []
    page.locator(".lane h2 a").first.click()
    page.get_by_role("button", name="Evidence").nth(1).click()
    assert controls.count() > 10 and controls.evaluate_all(HARD_TO_HIT) == []
