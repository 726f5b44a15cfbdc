"""Entries, evidence and developments through the whole method, without a JVM."""

from datetime import date

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.method.entries.evidence import reports_of
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps.build import build
from mtls_spark.pipeline.steps.timelines.ranking import _momentum
from tests.duck import DuckEngine


def run(articles, *settings):
    config = load_config(None, ["encoder.languages=all", *settings])
    tables = build(DuckEngine(), MemoryCache(), as_records(articles), config, WordEncoder(), Progress())
    return {name: table.to_pylist() for name, table in tables.items()}


def notes(texts):
    return [
        {"id": f"{day}{n}", "published": day, "text": text}
        for day, some in texts.items()
        for n, text in enumerate(some)
    ]


def test_a_story_of_plans_alone_shows_them_as_scheduled():
    texts = [
        "The Norbury plant opened in 2019 and has lost money ever since.",
        "The Norbury plant will close on 20 March, according to a notice at the gate.",
        "Workers were told that the Norbury plant will close on 20 March after heavy losses.",
    ]
    entries = run(notes({"2024-03-08": texts}))["entries"]
    assert {(row["date"], row["scheduled"]) for row in entries} == {(date(2024, 3, 20), True)}


def test_background_comment_and_retellings_stay_off_a_timeline():
    broke = "The Norbury dam broke on Friday and flooded the Lode valley, {} said."
    texts = {
        "2024-03-08": [
            broke.format("the river police") + " The residents were moved on Friday from the Norbury dam valley.",
            broke.format("a mayor near Norbury") + " Dams like the one at Norbury are costly for any Lode town.",
        ],
        "2024-03-09": ["Floods filled the Lode valley after the Norbury dam broke, the river police said."],
        "2024-03-12": ["Engineers began to rebuild the Norbury dam on Tuesday, high in the Lode valley."],
    }
    entries = sorted(
        (row["date"].day, row["text"][:19]) for row in run(notes(texts), "scope.as_of=2024-03-12")["entries"]
    )
    assert entries == [(8, "The Norbury dam bro"), (12, "Engineers began to ")]


def test_the_run_counts_the_reports_that_the_page_lists():
    tables = run(planted_crawl(90, 2, 10))
    articles = {row["article_id"]: row for row in tables["articles"]}
    sentences = [articles[row["article_id"]] | row for row in tables["sentences"]]
    for entry in tables["entries"] + tables["developments"]:
        own = [one for one in sentences if all(one[name] == entry[name] for name in ("event_id", "timeline_id"))]
        reports = reports_of(entry, own)
        assert (entry["n_reports"], entry["n_sources"]) == (len(reports), len({one["source"] for one in reports}))
    assert max(entry["n_reports"] for entry in tables["entries"]) > 2


def test_a_name_that_leads_articles_of_many_stories_names_none():
    articles = [one | {"text": f"Ada Lunn told Lunn aides that {one['text']}"} for one in planted_crawl(120, 8, 10)]
    names = [row["name"] for row in run(articles)["timelines"]]
    assert len(names) >= 5 and not any(name.startswith(("Ada", "Lunn")) for name in names)


def test_one_article_after_a_silence_does_not_wake_a_story():
    crawl = list(planted_crawl(120, 2, 60))
    ended, running = ([one for one in crawl if one["story"] == story] for story in "01")

    def activity(last):
        tables = run([*(one for one in ended if one["published"] < "2024-02"), *last, *running])
        return min(row["activity"] for row in tables["timelines"])

    last = [one | {"published": crawl[-1]["published"]} for one in ended[-2:]]
    assert (activity(last[:1]), activity(last)) == (0, 2)


def test_a_month_more_of_news_leaves_old_entries_alone():
    """A timeline that is under half full displaces no date."""
    articles = list(planted_crawl(240, 2, 80))

    def old(last_day):
        entries = run([one for one in articles if one["published"] <= last_day], "timelines.max_dates=200")["entries"]
        return {(row["date"], row["text"]) for row in entries if row["date"] < date(2024, 1, 15)}

    assert old("2024-02-28") == old("2024-03-31") != set()


def test_momentum_grows_with_today_s_outlets_and_with_the_rise_over_the_days_before():
    burst, steady = {10: 16}, dict.fromkeys(range(11), 16)
    assert _momentum(burst, {10: 4}, 10) == 8 and _momentum(burst, {10: 1}, 10) == 4
    assert _momentum(steady, dict.fromkeys(steady, 4), 10) == 8 * 1.75 / 2
    assert _momentum(burst, {10: 4}, 11) == 4 and _momentum(burst, {10: 4}, 13) == 0
