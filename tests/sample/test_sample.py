import json
import re
from datetime import date
from urllib.parse import urlsplit

from mtls_spark import sample
from mtls_spark.text.dates import find_dates

ARTICLES = [json.loads(line) for line in sample.articles_path().read_text(encoding="utf-8").splitlines()]
REFERENCES = [path.read_text(encoding="utf-8") for path in sample.reference_paths()]


def test_articles_are_distinct_and_point_nowhere_real():
    assert (
        len({article["id"] for article in ARTICLES}) == len({article["url"] for article in ARTICLES}) == len(ARTICLES)
    )
    assert all(urlsplit(article["url"]).hostname.endswith(".example") for article in ARTICLES)


def test_two_of_four_stories_share_the_name():
    assert sorted(sample.SHARED_NAME in reference for reference in REFERENCES) == [False, False, True, True]


def test_every_reference_date_is_named_by_two_outlets():
    outlets = {}
    for article in ARTICLES:
        for mention in find_dates(article["text"], date.fromisoformat(article["published"])):
            outlets.setdefault(mention.value.isoformat(), set()).add(article["source"])
    days = re.findall(r"^\d{4}-\d\d-\d\d$", "".join(REFERENCES), re.MULTILINE)
    assert len(days) == 27
    assert [day for day in days if len(outlets.get(day, ())) < 2] == []
