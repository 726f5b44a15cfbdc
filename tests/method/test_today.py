import random
from datetime import date, timedelta

import pytest

from mtls_spark.method.today import Day, find_today

END = date(2024, 5, 10)


def crawl(days, articles, every=1):
    return [Day(END - timedelta(days=every * back), articles) for back in range(days)]


def later(days, articles=1, crawled_then=False):
    return Day(END + timedelta(days=days), articles, crawled_then)


@pytest.mark.parametrize(("days", "articles"), [(1, 20), (8, 2), (30, 1), (60, 40), (3650, 50), (30, 20_000)])
@pytest.mark.parametrize("ahead", [[2], [3], [400], [3, 4, 5], [9, 700, 27_000]])
def test_a_few_articles_ahead_do_not_move_today_in_a_crawl_of_any_size(days, articles, ahead):
    today = find_today([*crawl(days, articles), *map(later, ahead)])
    assert today.day == END == find_today(crawl(days, articles)).day
    assert today.horizon < later(ahead[0]).date


def test_the_scattered_mistakes_of_years_do_not_add_up():
    ahead = random.Random(0).sample(range(2, 20_000), 300)
    assert find_today([*crawl(3650, 50), *map(later, ahead)]).day == END


def test_tomorrows_first_articles_are_used_and_do_not_move_today():
    today = find_today([*crawl(30, 500), later(1, 3)])
    assert (today.day, today.horizon) == (END, later(1).date)


@pytest.mark.parametrize(
    "news", [[later(20, 500)], [later(20, 1, crawled_then=True)], [later(18, 60), later(19, 60), later(20, 60)]]
)
def test_a_crawl_that_resumes_is_believed(news):
    assert find_today([*crawl(900, 500), *news]).day == later(20).date


def test_a_small_crawl_s_monday_follows_its_friday():
    assert find_today([*crawl(19, 2), later(3, 3)]).day == later(3).date
    assert find_today([*crawl(19, 2), later(3, 2)]).day == find_today([*crawl(19, 2), later(30, 3)]).day == END


def test_a_sparse_collection_keeps_its_late_articles():
    assert find_today(crawl(40, 1, every=30)).day == END
    assert find_today([*crawl(40, 1, every=30), later(70)]).horizon >= later(70).date


def test_a_few_articles_are_taken_as_they_are():
    assert find_today([*crawl(1, 2), later(90)]).day == later(90).date
    assert find_today([]).horizon == date.max


def test_a_handful_of_articles_keeps_its_newest():
    assert find_today([later(-1, 2), later(0), later(3)]).horizon >= later(3).date
    assert find_today([later(-1, 2), later(0), later(400)]).horizon < later(400).date
