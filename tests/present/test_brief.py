import json
import shutil
from datetime import date
from pathlib import Path

import feedparser
import pytest

from mtls_spark.cli.main import main
from mtls_spark.method.stories.kinds import ROUTINE
from mtls_spark.present.safe import plain
from tests.commands import prose
from tests.nightly import SAMPLE, night, rows, save, take_down
from tests.present.folders import FLOOD, STRIKE, VOTE, add_event, publish, tables_of
from tests.present.markup import RENDERER, Parsed

PUMPS = ["Pumps drained the last street on Wednesday.", "The streets were drained by Wednesday."]


def items(mtls, folder, *args):
    return json.loads(mtls("brief", folder, "--format", "json", *args))["items"]


def told(mtls, folder, *args):
    return [(item["kind"], item["text"]) for item in items(mtls, folder, *args)]


def march(day):
    return date(2024, 3, day)


@pytest.fixture
def nights(tmp_path):
    """Publish a run of two quiet stories, and then one for each function, which adds to the tables so far."""

    def make(*steps):
        for number in range(len(steps) + 1):
            tables = tables_of([(*FLOOD[:3], FLOOD[3][:2]), VOTE])
            for step in steps[:number]:
                step(tables)
            publish(tmp_path / "out", tables, number + 1, newest=march(19 + number))
        return tmp_path / "out"

    return make


def development(event, day, texts, story=FLOOD[0]):
    return lambda tables: add_event(tables, story, event, march(day), texts, "developments" if story else "none")


QUAKE = [f"A quake shook Tarn and broke its old {what} on Wednesday." for what in ("bridge", "mill", "church")]


def test_markdown_leads_with_the_most_reported_event_its_outlets_and_what_came_before(mtls, news):
    out = mtls("brief", news)
    assert "Run run-2, since run run-1: 1 new story, 2 developments." in out
    parts = ["## 1. Marlow flood", "Pumps", "## 2. New story: Dock strike", "Dockers stopped", "## 3.", "Insurers"]
    assert sorted(parts, key=out.index) == parts
    assert "2 reports from 2 outlets. First: [Courier](https://example.org/f100d0000001-2/0). Then [Herald]" in out
    assert "Before, on 2024-03-06: Soldiers carried" in out
    assert "broke its banks" not in out  # that entry was reworded


def test_json_names_the_story_and_every_report(mtls, news):
    pumps, story, _ = items(mtls, news)
    assert (story["kind"], story["timeline_id"], story["name"]) == ("story", STRIKE[0], "Dock strike")
    assert (pumps["date"], [report["source"] for report in pumps["reports"]]) == ("2024-03-20", ["Courier", "Herald"])
    assert (pumps["first"], pumps["context"]["date"], story["first"]) == (["Courier"], "2024-03-06", [])


def test_an_event_that_two_stories_tell_is_one_item_and_its_outlets_of_one_day_are_joint_first(mtls, nights):
    def step(tables):
        development("quake", 20, QUAKE[:2])(tables)
        development("same", 20, ["On Wednesday a quake shook Tarn and broke a pier."], VOTE[0])(tables)
        tables["articles"][-1]["source"] = "Post"

    [item] = items(mtls, folder := nights(step))
    assert (item["n_reports"], item["first"]) == (3, ["Courier", "Post"])
    assert "Joint first: [Courier]" in mtls("brief", folder)


def test_the_rest_is_folded_below_ten_items_and_top_cuts_it(mtls, tmp_path):
    stories = [(f"s{n:04}", f"Story {n}", "", [(20, [prose(f"story {n}", 1)] * (1 + (n == 11)))]) for n in range(12)]
    folder = publish(tmp_path / "out", tables_of(stories))
    html = Parsed(mtls("brief", folder, "--format", "html"))
    assert "1. Story 11" in html.text and "More news (2)" in html.text and "details" in html.tags
    assert [item["name"] or item["headline"] for item in items(mtls, folder, "--top", "1")] == ["Story 11"]
    assert "More news" not in mtls("brief", folder, "--top", "3") and main(["brief", folder, "--top", "0"]) == 2


def test_a_new_story_of_old_entries_is_not_news(mtls, nights):
    def step(tables):
        add_event(tables, "old", "old", march(2), ["A bridge fell on Saturday."])
        tables["timelines"].append({"timeline_id": "old", "rank": 3, "name": "Bridge"})
        tables["timeline_ids"].append({"timeline_id": "old", "current_id": "old"})
        tables["changes"] = [{"timeline_id": "old", "change": "new", "cause": "news"}]

    assert items(mtls, nights(step)) == []


def test_a_category_and_a_country_narrow_it_and_an_event_with_no_story_is_sorted_by_itself(mtls, nights, capsys):
    match = ["The striker scored twice as Spain won the cup final.", "Spain won the cup final as the striker scored."]

    def step(tables):
        development("pumps", 20, PUMPS)(tables)
        development("cup", 20, match, None)(tables)
        tables["entities"].append(tables["articles"][-2] | {"entity": "Spain", "mentions": 1})
        tables["timelines"][0] |= {"category": "weather", "countries": ["GB", "FR"]}

    folder, flood, cup = nights(step), [("development", PUMPS[0])], [("event", match[0])]
    assert told(mtls, folder, "--category", "Weather") == told(mtls, folder, "--country", "France") == flood
    assert told(mtls, folder, "--category", "sport") == told(mtls, folder, "--country", "es") == cup
    assert told(mtls, folder, "--category", "sport", "--country", "UK") == []
    assert main(["brief", str(folder), "--category", "gossip"]) == 2 and "politics" in capsys.readouterr().err


def test_a_reworded_development_keeps_its_id_and_is_not_told_again(mtls, nights):
    def reword(tables):
        development("late", 20, ["By Wednesday no water was left in Marlow."])(tables)
        tables["sentences"][-1]["event_id"] = tables["developments"][-1]["event_id"] = "pumps"
        del tables["developments"][0]

    folder = nights(development("pumps", 20, PUMPS), reword)
    [first] = items(mtls, folder, "--run", "2")
    assert items(mtls, folder) == []
    assert items(mtls, folder, "--since", "1") == [first]


def test_a_retelling_is_not_news_but_a_second_event_of_the_day_is(mtls, nights):
    def next_night(tables):
        development("again", 21, ["Pumps have drained the last flooded street."])(tables)
        development("mayor", 20, ["The mayor resigned on Wednesday."])(tables)

    folder = nights(development("pumps", 20, PUMPS), next_night)
    assert told(mtls, folder) == [("development", "The mayor resigned on Wednesday.")]


def test_the_result_is_news_after_a_preview_in_much_the_same_words(mtls, nights):
    result = "Varga signed the bridge deal with the unions in Tarn."
    preview = development("near", 20, ["Varga hoped on Wednesday that talks would bring a bridge deal."], VOTE[0])
    assert told(mtls, nights(preview, development("done", 21, [result], VOTE[0]))) == [("development", result)]


def test_a_plan_is_not_news_and_does_not_hide_what_came_of_it(mtls, nights):
    def plan(tables):
        add_event(tables, VOTE[0], "oath", march(21), ["Varga will take the oath on Thursday."])
        tables["entries"][-1] |= {"scheduled": True, "published": march(20)}

    folder = nights(plan, development("sworn", 21, ["Varga took the oath on Thursday."], VOTE[0]))
    assert [len(items(mtls, folder, "--run", number)) for number in (2, 3)] == [0, 1]


def test_a_development_that_goes_and_comes_back_is_told_once(mtls, nights):
    def back(tables):
        development("pumps", 20, [*PUMPS, "Marlow dried out on Wednesday."])(tables)

    def away(tables):
        tables["developments"].clear()

    folder = nights(development("pumps", 20, PUMPS), away, back)
    assert [len(items(mtls, folder, "--run", number)) for number in (2, 3, 4)] == [1, 0, 0]


def test_revisions_and_late_articles_on_old_dates_are_not_news(mtls, nights):
    def revise(tables):
        add_event(tables, FLOOD[0], "old", march(8), ["A bridge fell on Friday."])
        add_event(tables, FLOOD[0], "thought", march(19), ["A school reopened on Tuesday."])
        tables["changes"] = [
            tables["entries"][-1] | {"change": "added", "cause": "revision"},
            {"timeline_id": VOTE[0], "change": "new", "cause": "revision"},
        ]

    folder = nights(revise)
    assert items(mtls, folder) == [] and "nothing new" in mtls("brief", folder)


def test_a_much_reported_event_without_a_story_is_told_once(mtls, nights):
    quake = ["A quake shook Tarn on Wednesday.", "Tarn was hit by a quake on Wednesday."]

    def first(tables):
        development("quake", 20, quake, None)(tables)
        development("cat", 20, ["A cat was rescued on Wednesday."], None)(tables)
        development("pie", 20, ["Bake the pie for an hour.", "Let the pie cool."], None)(tables)
        for row in tables["articles"][-2:]:
            row["unplaced"] = ROUTINE

    folder = nights(first, development("more", 21, ["The quake shook Tarn.", "A quake shook Tarn hard."], None))
    assert told(mtls, folder, "--run", "2") == [("event", quake[0])]
    assert items(mtls, folder) == []


def test_a_story_is_announced_once_and_not_in_words_that_were_told(mtls, nights):
    quake = ["A quake shook Tarn on Wednesday.", "Tarn was hit by a quake on Wednesday."]

    def becomes_a_story(tables):
        for row in tables["articles"][-2:] + tables["none"]:
            row["timeline_id"] = "quake"
        tables["entries"] += tables["none"]
        tables["timelines"].append({"timeline_id": "quake", "rank": 3, "name": "Tarn quake"})
        tables["timeline_ids"].append({"timeline_id": "quake", "current_id": "quake"})
        tables["changes"] = [{"timeline_id": "quake", "change": "new", "cause": "news"}]

    folder = nights(development("quake", 20, quake, None), becomes_a_story, lambda tables: None)
    assert [told(mtls, folder, "--run", n) for n in (2, 3, 4)] == [[("event", quake[0])], [("story", quake[1])], []]


def test_follow_keeps_a_name_given_in_short_or_words_and_not_a_sidebar(mtls, nights):
    def step(tables):
        development("pumps", 20, PUMPS)(tables)
        tables["entities"].append(tables["articles"][-2] | {"entity": "Ines Varga", "mentions": 1})
        development("oath", 20, ["Varga took the oath on Wednesday."], VOTE[0])(tables)

    folder = nights(step)
    assert told(mtls, folder, "--follow", "Ines Varga") == [("development", "Varga took the oath on Wednesday.")]
    assert told(mtls, folder, "--follow", "marlow pump") == [("development", PUMPS[0])]
    assert len(items(mtls, folder, "--follow", "oath", "--follow", "flood")) == 2
    assert items(mtls, folder, "--follow", "zebras") == []


@pytest.mark.slow
def test_over_real_nights_no_item_comes_twice_and_a_takedown_reaches_the_feed(mtls, tmp_path):
    articles = sorted(SAMPLE, key=lambda article: article["published"])
    out, entries = tmp_path / "out", []
    seen = set()
    for number in range(5):
        tonight = articles[: len(articles) - 36] if number == 0 else articles[-36:][9 * number - 9 : 9 * number]
        night(save(tmp_path / "in" / f"{number}.jsonl", tonight), out)
        feed = feedparser.parse(mtls("brief", out, "--format", "atom"))
        assert not feed.bozo and feed.version == "atom10"
        ids = {entry.id for entry in feed.entries}
        assert seen <= ids  # a reader may have missed any night
        entries += [entry for entry in feed.entries if number and entry.id not in seen]
        seen = ids
    assert len({entry.id for entry in entries}) == len({entry.title for entry in entries}) == len(entries) >= 10
    assert {item["id"] for item in items(mtls, out, "--since", "1")} == {entry.id for entry in entries}
    take_down(out, urls=[entries[-1].link])
    assert rows(out, "run")[0]["number"] == 6 and entries[-1].link not in mtls("brief", out, "--since", "2")


def test_crawled_text_stays_text(mtls, hostile, hostile_texts):
    feed = feedparser.parse(mtls("brief", hostile, "--format", "atom"), sanitize_html=False)
    assert not feed.bozo and {entry.title_detail.type for entry in feed.entries} == {"text/plain"}
    assert all(
        link.href.startswith("https://example.org/") for entry in feed.entries for link in entry.get("links", [])
    )
    html = "".join(entry.content[0].value for entry in feed.entries)
    for page in Parsed(html), Parsed(RENDERER.render(mtls("brief", hostile))):
        assert page.tags <= {"h1", "h2", "h3", "p", "ul", "li", "strong", "b", "a"}
        assert all(link.startswith("https://example.org/") for link in page.links)
        assert all(plain(text) in page.text for text in hostile_texts)
    email = Parsed(mtls("brief", hostile, "--format", "html"))
    assert email.tags <= {"html", "head", "meta", "title", "body", "div", "h1", "h2", "p", "a"}
    assert all(link.startswith("https://example.org/") for link in email.links)
    assert all(plain(text) in email.text for text in hostile_texts)
    assert mtls("brief", hostile, "--format", "json").replace("\n", "").isprintable()


def test_a_first_run_of_either_format_has_a_briefing_and_so_has_an_empty_one(mtls, format_1, empty, tmp_path):
    assert "story" in {item["kind"] for item in items(mtls, format_1)}
    mtls("brief", empty, "--output", tmp_path / "feed.xml")
    feed = feedparser.parse((tmp_path / "feed.xml").read_bytes())
    assert not feed.bozo and feed.version == "atom10" and feed.entries == []


def test_a_run_that_cannot_be_compared_is_named(news, tmp_path, capsys):
    assert main(["brief", news, "--run", "1", "--since", "2"]) == 2
    assert "is later than" in capsys.readouterr().err
    folder = Path(shutil.copytree(news, tmp_path / "copy"))
    (folder / "commits" / "000001.json").unlink()
    assert main(["brief", str(folder)]) == 2
    assert "no longer kept" in capsys.readouterr().err
