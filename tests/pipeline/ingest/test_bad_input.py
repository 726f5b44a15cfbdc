"""Input that must not leak, pass for something else or stop the night."""

import gzip
import json
from datetime import UTC, date, datetime

import pytest

from benchmarks.inputs.spellings import page, response
from mtls_spark.pipeline.ingest import parse
from tests.commands import article, in_use, mtls, prose, statuses
from tests.nightly import MARCH, SAMPLE, everything_in, rows, save


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_no_login_or_key_in_an_address_is_stored(tmp_path):
    urls = {
        "https://crawler:HUSH@host.example/a?api-key=HUSH": "https://host.example/a",
        "crawler:HU?SH@host.example/b?id=7&access_token=HUSH#top": "host.example/b?id=7#top",
        "https://host.example/c;jsessionid=HUSH?X-Amz-Signature=HUSH&page=2": "https://host.example/c?page=2",
        "https://host.example/@ann/d?key=7&author=a@b": "https://host.example/@ann/d?key=7&author=a@b",
    }
    doubtful = [article(n, url=f"https://host.example/e?token=HUSH{n}") for n in range(2)]
    crawl = [*(article(url, url=url, id=url, title="Flood") for url in urls), *doubtful]
    mtls("run", save(tmp_path / "a.jsonl", [*crawl, crawl[0] | {"text": None}]), "--output", "out")
    assert "HU" not in everything_in("out") and set(urls.values()) < {row["url"] for row in rows("out", "articles")}
    assert statuses("out").count("used") == 6
    mtls("forget", "out", "--url", crawl[0]["url"], doubtful[0]["url"])
    assert statuses("out").count("used") == 4


def test_the_next_run_clears_the_addresses_that_a_folder_already_holds(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parse, "without_secrets", str)
        mtls("run", save(tmp_path / "a.jsonl", [article("a", url="https://me:HUSH@host.example/a")]), "--output", "out")
    monkeypatch.setattr("mtls_spark.pipeline.steps.articles.parsing.cache_version", lambda: "the next release")
    mtls("run", "out", "--output", "out", "--set", "run.keep_runs=1", "--set", "timelines.max_dates=9")
    assert "HUSH" not in everything_in("out") and in_use("out") == [prose("a")]


def test_a_failure_of_the_page_s_parser_is_a_rejection_and_its_file_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("trafilatura.bare_extraction", lambda *_, **__: {}["date_params"])
    (tmp_path / "a.warc").write_bytes(response(MARCH[0]["url"], datetime(2024, 3, 6, tzinfo=UTC), page(MARCH[0])))
    assert "parser failed: KeyError" in mtls("run", "a.warc", "--output", "out", code=2).printed
    mtls("run", "a.warc", save(tmp_path / "b.jsonl", [article("b")]), "--output", "out")
    assert [row["safe_to_delete"] for row in rows("out", "inputs")] == [False, True]


@pytest.mark.parametrize("fault", ["unopened", "gzip", "line", "document"])
def test_the_run_that_first_meets_a_file_that_is_cut_off_publishes_the_rest_and_exits_with_3(tmp_path, fault):
    save(tmp_path / "in/good.jsonl", [article("a")])
    lines = "\n".join(json.dumps(article(n)) for n in range(9)).encode()
    cut = {"gzip": gzip.compress(lines)[:-99], "line": lines[:-99], "document": b"[" + lines.replace(b"\n", b",")[:-99]}
    if fault == "unopened":
        (tmp_path / "in/bad").symlink_to(tmp_path / "not mounted")
    else:
        (tmp_path / "in/bad").write_bytes(cut[fault])
    assert "in/bad" in mtls("run", "in", "--output", "out", code=3).printed and prose("a") in in_use("out")
    mtls("run", "in", "--output", "out")
    mtls("run", "in", "--output", "out", "--set", "input.max_depth=60")


@pytest.mark.parametrize("field", ["text", "title", "url"])
def test_a_huge_record_is_rejected_by_name_or_used_and_the_rest_go_on(tmp_path, field):
    huge = article("huge", **{field: prose("huge", 1000) * 150})
    mtls("run", save(tmp_path / "a.jsonl", [article("a"), huge]), "--output", "out")
    rejected = [(row["position"], row["reason"][:16]) for row in rows("out", "articles") if row["status"] != "used"]
    assert rejected == [("line 2", "record too large")] * (field == "text")
    assert max(len(row["title"] + row["url"]) for row in rows("out", "articles")) < 20_000


def undated(one, fetched):
    return {name: value for name, value in one.items() if name != "published"} | {"fetched": f"{fetched}T09:00Z"}


def test_a_fetch_time_dates_a_record_only_while_the_crawl_shows_that_it_fetches_fresh_pages(tmp_path):
    def night(name, *articles, flags=()):
        mtls("run", save(tmp_path / f"{name}.jsonl", articles), "--output", "out", *flags)
        return {row["url"].rpartition("/")[2] for row in rows("out", "articles") if row["status"] == "used"}

    assert night("alone", undated(article("a"), "2026-05-01")) == set()
    assert night("archive", article("old", fetched="2026-05-01T09:00Z")) == {"old"}
    assert rows("out", "run")[0]["newest_published"] == date(2024, 3, 5)
    assert night("fresh", undated(article("b"), "2026-05-09")) == {"old"}
    assert night("proof", article("new", published="2026-05-10", fetched="2026-05-10T09:00Z")) == {"old", "b", "new"}
    assert night("trust", flags=["--set", "input.fresh_crawl=true"]) == {"a", "old", "b", "new"}


def test_a_date_that_counts_from_a_fetch_time_is_never_stated(tmp_path):
    crawl = [undated(one | {"url": f"https://news.example/{n}"}, one["published"]) for n, one in enumerate(MARCH[:12])]
    for name, articles in (("dated", MARCH[:12]), ("undated", crawl)):
        mtls(
            "run",
            save(tmp_path / name / "a.jsonl", articles),
            "--output",
            f"{name}/out",
            "--set",
            "input.fresh_crawl=true",
            light=False,
        )
    dated, guessed = (
        {row["text"] for row in rows(f"{name}/out", "sentences") if row["date_stated"]} for name in ("dated", "undated")
    )
    assert dated and guessed == {text for text in dated if "2024" in text} and rows("undated/out", "sentences")


def test_a_late_last_article_is_used_and_does_not_move_today(tmp_path):
    late = [article("late", published="2024-06-01"), article("mistyped", published="2025-04-20")]
    printed = mtls("run", save(tmp_path / "a.jsonl", [*SAMPLE, *late]), "--output", "out").printed
    assert prose("late") in in_use("out") and prose("mistyped") not in in_use("out") and "ahead of the crawl" in printed
    assert str(rows("out", "run")[0]["newest_published"]) == max(one["published"] for one in SAMPLE)
