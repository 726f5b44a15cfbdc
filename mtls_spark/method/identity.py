"""When two records are versions of one article, and which of them stands for it.

A stored record gives way only to a better reading of itself: `split_articles` says what is itself, and
`version_in_use` what is better.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from mtls_spark.text.addresses import canonical_url
from mtls_spark.text.copies import are_copies, band_keys, is_part_of
from mtls_spark.text.digest import digest
from mtls_spark.text.notices import RETRACTION, WALL

IDENTIFYING = ("article_id", "input_id", "url", "source", "published")  # the columns that `article_identity` reads
NEAR_DAYS = 30  # reports that are written from a template, such as market notes, are copies only if they are this close
_NOTICE_WORDS = 100
_COMPARED = 20  # of the texts in one band

Row = Mapping[str, Any]


def article_identity(record: Row, *, strict: bool = False) -> str:
    """Digest what all versions of an article share. Stored takedowns and edits hold these, so they must never change.

    A site's front page names no article. An id is only trusted beside its source and date, since publishers reuse
    each other's, and exports count their rows from 1 every night. Other articles may share the digest, unless it is
    `strict`; and then some versions may not.
    """
    page = canonical_url(record["url"] or "", strict=strict)
    if "/" in page or "?" in page:
        return digest("url", page)
    if record["input_id"]:
        return digest("version", record["input_id"], record["source"], record["published"])
    return record_identity(record)


def record_identity(record: Row) -> str:
    """Digest this one version."""
    return digest("article", record["article_id"])


def is_copy(one: Row, other: Row) -> bool:
    """Tell from `content`, `signature` and `published` whether two texts are one report."""
    if one["content"] == other["content"]:
        return True
    near = not (one["published"] and other["published"]) or abs(one["published"] - other["published"]).days <= NEAR_DAYS
    return near and are_copies(one["signature"], other["signature"])


def split_articles(records: Sequence[Row]) -> list[list[Row]]:
    """Divide the records of one identity into articles. Addresses that differ at all are joined only by like texts."""
    joined = {record["url"]: record["url"] for record in records}

    def root(url: str | None) -> str | None:
        while joined[url] != url:
            joined[url] = url = joined[joined[url]]
        return url

    filed: dict[int, list[Row]] = defaultdict(list)
    for record in records if len(joined) > 1 else ():
        for band in band_keys(record["signature"]) if record["signature"] else ():
            for other in filed[band][-_COMPARED:]:
                if root(record["url"]) != root(other["url"]) and is_copy(record, other):
                    joined[root(record["url"])] = root(other["url"])
            filed[band].append(record)
    articles = defaultdict(list)
    for record in records:
        articles[root(record["url"])].append(record)
    return list(articles.values())


def version_in_use(versions: Sequence[Row]) -> tuple[Row, set[str]]:
    """Take the newest text that is no stub, under the first date on which it was published. Name the later stubs too.

    Fetch times order the versions if all have one, and otherwise the runs that brought them do.
    """
    timed = all(one["fetched"] is not None for one in versions)

    def age(one: Row) -> tuple[Any, ...]:
        return one["fetched"] if timed else 0, one["run_number"], one["fetched"] or 0, one["published"]

    def standing(one: Row) -> tuple[Any, ...]:
        return one["published"], -(one["fetched"] or 0), 0 if timed else -one["run_number"], one["article_id"]

    held, *later = sorted(sorted(versions, key=lambda one: (one["content"], one["article_id"]), reverse=True), key=age)
    stubs: set[str] = set()
    for one in later:
        held, stubs = (held, {*stubs, one["article_id"]}) if _is_stub(one, held) else (one, set())
    return min((one for one in versions if one["content"] == held["content"]), key=standing), stubs


def _is_stub(new: Row, old: Row) -> bool:
    """A stub has less of the article, and a sign of why: it was cut short, is walled off, or is a mere notice."""
    if new["words"] >= old["words"] or new["notice"] == RETRACTION:
        return False
    share, walled = new["words"] / old["words"], new["notice"] == WALL
    if share < 0.5 and (walled or new["words"] < _NOTICE_WORDS or is_part_of(new["signature"], old["signature"])):
        return True
    return new["cut_short"] or (share < 0.8 and walled and old["notice"] != WALL)
