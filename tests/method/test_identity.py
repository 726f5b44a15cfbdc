from datetime import date

import pytest

from mtls_spark.method.identity import article_identity
from mtls_spark.text.digest import digest

RECORD = {"article_id": "a1", "input_id": "7", "url": None, "source": "Post", "published": date(2024, 3, 5)}


@pytest.mark.parametrize(
    ("fields", "stored_as"),
    [
        ({"url": "https://www.post.example/dam/?utm_source=feed"}, ("url", "post.example/dam")),
        ({"url": "https://post.example/"}, ("version", "7", "Post", "2024-03-05")),
        ({"input_id": None}, ("article", "a1")),
    ],
)
def test_an_identity_is_the_digest_that_stored_takedowns_hold(fields, stored_as):
    assert article_identity(RECORD | fields) == digest(*stored_as)
