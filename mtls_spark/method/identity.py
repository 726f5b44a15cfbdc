"""When two records are versions of one article."""

from collections.abc import Mapping
from typing import Any

from mtls_spark.text.copies import canonical_url
from mtls_spark.text.digest import digest

IDENTIFYING = ("article_id", "input_id", "url", "source", "published")  # the columns that `article_identity` reads


def article_identity(record: Mapping[str, Any]) -> str:
    """Digest what all versions of an article share. Stored takedowns hold these digests, so they must never change.

    A site's front page names no article. An id is only trusted beside its source and date, since publishers reuse
    each other's, and exports count their rows from 1 every night.
    """
    page = canonical_url(record["url"] or "")
    if "/" in page or "?" in page:
        return digest("url", page)
    if record["input_id"]:
        return digest("version", record["input_id"], record["source"], record["published"])
    return record_identity(record)


def record_identity(record: Mapping[str, Any]) -> str:
    """Digest this one version."""
    return digest("article", record["article_id"])
