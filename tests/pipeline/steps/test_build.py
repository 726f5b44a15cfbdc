"""The method as a whole, on invented crawls, without a JVM."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl, share_recovered
from mtls_spark.config import load_config
from mtls_spark.engine.seam import conform
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.pipeline.steps.stories import candidates
from mtls_spark.store.schemas import BUILT
from tests.duck import DuckEngine

pytestmark = pytest.mark.slow


def run(articles, *settings, preset=None, engine=None, cache=None, progress=None):
    config = load_config(preset, ["encoder.languages=all", *settings])
    tables = build(
        engine or DuckEngine(),
        cache or MemoryCache(),
        as_records(articles),
        config,
        WordEncoder(),
        progress or Progress(),
    )
    return {name: [row for part in conform(tables[name], BUILT[name]) for row in part.to_pylist()] for name in BUILT}


def recovered(articles, tables):
    timeline = {row["input_id"]: row["timeline_id"] for row in tables["articles"]}
    return share_recovered((article["story"], timeline[article["id"]]) for article in articles)


def told(tables):
    rank = {row["timeline_id"]: row["rank"] for row in tables["timelines"]}
    return sorted((rank[row["timeline_id"]], row["date"], row["position"], row["text"]) for row in tables["entries"])


def status(tables):
    return {row["input_id"]: row["status"] for row in tables["articles"]}


def note(number, text, published="2024-03-08", **fields):
    return {"id": str(number), "published": published, "text": text} | fields


@pytest.fixture(scope="module")
def crawl():
    return list(planted_crawl(120, 3, 30))


@pytest.fixture(scope="module")
def tables(crawl):
    return run(crawl)


class Watching(DuckEngine):
    """Notes the largest group that each step is given."""

    def __init__(self):
        super().__init__()
        self.largest = Counter()

    def map_groups(self, frame, keys, order, step, schema):
        def watched(group):
            name = getattr(step, "func", step).__name__
            self.largest[name] = max(self.largest[name], group.num_rows)
            return step(group)

        return super().map_groups(frame, keys, order, watched, schema)


def test_planted_stories_are_found_and_the_tables_agree(crawl, tables):
    assert len(tables["timelines"]) == 3 and recovered(crawl, tables) == 1
    texts = {row["article_id"]: crawl[int(row["input_id"][2:])]["text"] for row in tables["articles"]}
    sentences = {row["sentence_id"]: row for row in tables["sentences"]}
    events = {row["event_id"]: row for row in tables["events"]}
    assert all(
        texts[row["article_id"]][row["char_start"] : row["char_end"]] == row["text"] for row in sentences.values()
    )
    assert Counter(row["event_id"] for row in sentences.values()) == {name: row["size"] for name, row in events.items()}
    story = {row["article_id"]: row["timeline_id"] for row in tables["articles"]}
    for entry in tables["entries"] + tables["developments"]:
        assert all(sentences[entry["sentence_id"]][name] == entry[name] for name in ("text", "date", "event_id"))
        assert story[entry["article_id"]] == entry["timeline_id"]
    assert max(row["n_dates"] for row in tables["timelines"]) == 20
    assert max(row["position"] for row in tables["entries"]) == 2


def test_a_tiny_cap_bounds_every_group_and_still_recovers_the_stories(monkeypatch):
    monkeypatch.setattr(candidates, "_BLOCKS_A_TASK", 8)  # so that the heavy day's groups are shared among tasks
    articles = list(planted_crawl(900, 10, 60, heavy_day=400))
    engine, progress = Watching(), Progress()
    tables = run(articles, "clustering.block_size=24", "timelines.max_dates=7", engine=engine, progress=progress)
    assert engine.largest.pop("tell") == 4 * 24  # these three hold nothing for each pair, and so take several blocks
    assert engine.largest.pop("_link_task") <= 8 * 24 and engine.largest.pop("_by_owner") <= 3 * 24
    assert (
        engine.largest.keys() == {"_cluster_block", "_offer_joins", "_thread_block"}
        and max(engine.largest.values()) <= 24
    )
    assert len(tables["timelines"]) == 10 and recovered(articles, tables) == 1


def test_an_event_that_no_block_can_hold_is_joined_again(crawl):
    lead = "The mayor of the town resigned on Friday."
    articles = [note(n, f"{lead} {one['text']}") for n, one in enumerate(crawl[:60])]
    tables = run(articles, "clustering.block_size=24")
    leads = [row for row in tables["sentences"] if row["text"] == lead]
    # No block holds more than 24, so only the largest events of the blocks meet. Up to three blocks hold the sentence
    # just once, and such an event stays apart: docs/method.md names that limit.
    assert len(leads) == 60 and max(Counter(row["event_id"] for row in leads).values()) >= 57
    assert {row["similarity"] for row in leads} == {1}


def test_the_paper_preset_runs_in_levels_too_and_prints_exemplars(crawl):
    engine, progress = Watching(), Progress()
    settings = ("clustering.block_size=24", "timelines.max_dates=7")
    tables = run(crawl, *settings, preset="paper", engine=engine, progress=progress)
    assert engine.largest.pop("tell") <= 4 * 24
    assert max(engine.largest.values()) <= 24 and progress.counts["merge_levels"] > 1
    selected = {row["exemplar_id"] for row in tables["events"] if row["selected"]}
    assert set() < {row["sentence_id"] for row in tables["entries"]} <= selected


def test_a_small_story_keeps_its_timeline_beside_a_large_one():
    large, small = planted_crawl(1800, 2, 180), planted_crawl(60, 2, 10, seed=1)
    articles = [one for one in large if one["story"] == "0"] + [one for one in small if one["story"] == "1"]
    tables = run(articles)
    assert len(tables["timelines"]) == 2 and recovered(articles, tables) == 1


def test_shared_closing_lines_link_nothing_and_change_nothing(crawl, tables):
    footer = "\nMost read this week: the minister opened a new bridge on 9 January 2024.\nThe zoo has a new panda cub."
    assert told(run([one | {"text": one["text"] + footer} for one in crawl])) == told(tables)


def test_cookie_pages_make_no_event(crawl, tables):
    notice = "We use cookies to improve your visit. Accept all cookies to go on reading page {}."
    pages = [note(f"page{n}", notice.format(n % 7), url=f"https://paper.example/{n}") for n in range(40)]
    result = run(crawl + pages)
    assert len(result["events"]) == len(tables["events"]) and told(result) == told(tables)


def test_a_wire_item_counts_once_and_keeps_its_urls():
    (wire, *others), reports = planted_crawl(3, 1, 1), list(planted_crawl(40, 2, 1, seed=1))
    reports = [one for one in reports if one["story"] == "1"][:4]
    copies = [
        wire
        | {"id": f"c{n}", "url": f"https://site{n}.example/a", "source": f"site{n}", "title": f"Wire item number {n}"}
        for n in range(30)
    ]
    tables = run(copies + others + reports)
    ranked = sorted(tables["timelines"], key=lambda row: row["rank"])
    assert [(row["n_articles"], row["n_sources"]) for row in ranked] == [(4, 4), (3, 32)]
    kept = [row for row in tables["articles"] if row["url"].startswith("https://site")]
    assert Counter(row["status"] for row in kept) == {"used": 1, "duplicate": 29}
    assert {row["timeline_id"] for row in kept} == {ranked[1]["timeline_id"]}


def test_edited_copies_fold_into_their_original():
    parts = iter(planted_crawl(4, 1, 1))
    words = " ".join(one["text"] for one in parts).split()
    rng = random.Random(0)
    copies = [note(n, " ".join("thing" if rng.random() < 0.02 else word for word in words)) for n in range(30)]
    statuses = status(run([*copies, note("original", " ".join(words))]))
    assert [name for name, value in statuses.items() if value == "used"] == ["original"]


def test_the_same_outlet_is_credited_with_a_text_however_its_copy_is_typed():
    text = "The dam's gates held through the storm, engineers said."
    typed = [text, f"{text} ", text.replace("'", "\u2019"), text.replace(" held", "  held"), text.upper()]
    used = [
        row["source"]
        for number, own in enumerate(typed)
        for row in run([note(number, own, source="One"), note(9, text, source="Two")])["articles"]
        if row["status"] == "used"
    ]
    assert used == [used[0]] * len(typed)


def test_versions_of_one_page():
    page = {"url": "https://paper.example/dam"}
    old, new = "The dam held through the storm, engineers said.", "The dam broke during the storm, engineers said."
    again = [note(1, old, "2024-03-08", **page), note(2, old, "2024-03-20", url=page["url"] + "?utm_source=feed")]
    assert status(run(again)) == {"1": "used", "2": "duplicate"}
    by_fetch = [note(1, old, fetched=9, run_number=2, **page), note(2, new, fetched=10, run_number=1, **page)]
    assert status(run(by_fetch)) == {"1": "superseded", "2": "used"}
    by_run = [note(1, old, run_number=2, **page), note(2, new, run_number=1, **page)]
    assert status(run(by_run)) == {"1": "used", "2": "superseded"}


def test_a_shared_id_or_front_page_does_not_make_versions(crawl):
    same_id = [note(95, one["text"], source=one["source"]) for one in crawl[:2]]
    front_page = [note(n, one["text"], url="https://paper.example/") for n, one in enumerate(crawl[2:4])]
    assert [row["status"] for row in run(same_id + front_page)["articles"]] == ["used"] * 4


@pytest.mark.parametrize("count", [0, 1, 8])
def test_identical_sentences_are_one_event(count):
    tables = run([note(n, "The mayor of the town resigned on Friday.") for n in range(count)])
    assert len(tables["events"]) == min(count, 1) and not tables["timelines"]


def test_one_lead_in_eight_different_articles_is_an_event_and_no_boilerplate(crawl):
    lead = "The mayor of the town resigned on Friday."
    tables = run([note(n, f"{lead} {one['text']}") for n, one in enumerate(crawl[::15])])
    assert list(Counter(row["event_id"] for row in tables["sentences"] if row["text"] == lead).values()) == [8]


def test_two_iterations_take_a_counted_and_repeatable_fallback(crawl):
    progress = Progress()
    tables = run(crawl, "clustering.max_iterations=2", progress=progress)
    assert progress.counts["ap_fallbacks"] > 0 and recovered(crawl, tables) == 1
    assert told(tables) == told(run(crawl[::-1], "clustering.max_iterations=2"))


def test_an_endless_sentence_is_cut_and_counted(crawl):
    progress = Progress()
    tables = run([*crawl, note("long", "and more words " * 140_000, crawl[0]["published"])], progress=progress)
    assert progress.counts["articles_with_a_cut_sentence"] == 1 and recovered(crawl, tables) == 1


def test_a_window_counts_back_from_the_newest_articles_and_not_from_a_stray():
    articles = list(planted_crawl(300, 3, 30))
    tables = run([*articles, note("stray", articles[0]["text"][:90], "2099-01-01")], "scope.window_days=10")
    used = [row["published"] for row in tables["articles"] if row["status"] == "used"]
    assert min(used) == date(2024, 1, 21) and len(used) == 100  # the stray waits for its day


def test_as_of_replays_the_past(crawl):
    past = [one for one in crawl if one["published"] <= "2024-01-15"]
    assert told(run(crawl, "scope.as_of=2024-01-15")) == told(run(past))


def test_the_last_days_show_as_developments_of_a_full_timeline(crawl):
    tables = run(crawl, "timelines.max_dates=2")
    last = date.fromisoformat(crawl[-1]["published"])
    assert last in {row["date"] for row in tables["developments"]} - {row["date"] for row in tables["entries"]}
    recent = sum(one["published"] > str(last - timedelta(3)) for one in crawl)
    assert sum(row["activity"] for row in tables["timelines"]) == recent


def test_a_cache_saves_work_and_changes_no_result(crawl, tables):
    cache, first, second = MemoryCache(), Progress(), Progress()
    run(crawl[:-1], cache=cache, progress=first)
    assert told(run(crawl, cache=cache, progress=second)) == told(tables)
    last = next(row["article_id"] for row in tables["articles"] if row["input_id"] == crawl[-1]["id"])
    assert second.counts["sentences_embedded"] == sum(row["article_id"] == last for row in tables["sentences"]) > 0
    assert 0 < second.counts["blocks_clustered"] <= 2 < first.counts["blocks_clustered"]


def test_a_line_that_becomes_boilerplate_leaves_nothing_stale_in_the_cache(crawl):
    opening = "The council of Norbury approved the new harbour plan by a wide margin. "
    articles = [one | {"text": opening * (n in range(70, 101, 6)) + one["text"]} for n, one in enumerate(crawl)]
    cache = MemoryCache()
    assert opening.strip() in {row["text"] for row in run(articles[:100], cache=cache)["sentences"]}
    fresh = run(articles)
    assert opening.strip() not in {row["text"] for row in fresh["sentences"]}
    for name, rows in run(articles, cache=cache).items():
        assert sorted(rows, key=str) == sorted(fresh[name], key=str)


def test_other_languages_are_set_aside_with_a_reason():
    german = "Der Bürgermeister ist am Freitag zurückgetreten, nachdem der Stadtrat ihm das Vertrauen entzogen hatte."
    (row,) = run([note(1, german)], "encoder.languages=auto")["articles"]
    assert (row["status"], row["reason"]) == ("excluded", "language not in encoder.languages: de")
    (sentence,) = run([note(1, german)], "encoder.languages=en,de")["sentences"]
    assert (sentence["date"], sentence["date_stated"]) == (date(2024, 3, 8), True)


def test_bare_headlines_still_make_a_timeline():
    headlines = [
        "Storm Berta closes the Norbury ports",
        "Norbury ports reopen after Storm Berta",
        "Storm Berta damage shocks Norbury ports",
    ]
    tables = run([note(n, text, f"2024-03-0{n + 1}") for n, text in enumerate(headlines)])
    assert len(tables["timelines"]) == 1 and tables["entries"]
