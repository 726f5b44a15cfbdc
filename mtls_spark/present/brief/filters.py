"""Narrowing a briefing to a category or a country, and cutting it short."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mtls_spark.errors import UsageError
from mtls_spark.method.entries.sorting import categories, find_category, find_countries
from mtls_spark.present.brief.items import Brief, Item
from mtls_spark.present.safe import plain
from mtls_spark.present.sql import connect
from mtls_spark.present.subjects import entities_of
from mtls_spark.store.reader import PublishedRun
from mtls_spark.text.places import countries_of, places


def category_named(given: str) -> str:
    """Take a category's whole name, or the start of one of its words."""
    wanted = given.strip().lower()
    found = [name for name in categories() if wanted and re.search(rf"\b{re.escape(wanted)}", name)]
    if len(found) != 1:
        raise UsageError(f"{plain(given)!r} names no one category. Give one of: {'; '.join(found or categories())}.")
    return found[0]


def country_named(given: str) -> str:
    """Take an ISO code, or a name."""
    if (code := given.strip().upper()) in set().union(*places("en").values()):
        return code
    found = countries_of(code, "en") or countries_of(given.strip(), "en") or countries_of(given.strip().title(), "en")
    if len(found) != 1:
        raise UsageError(f"{plain(given)!r} names no one country. Give its ISO code of two letters, such as FR.")
    return min(found)


def narrowed(run: PublishedRun, brief: Brief, wanted: Sequence[str], countries: Sequence[str]) -> Brief:
    """Keep the items of any `wanted` category and any of the countries. One with no story is sorted by itself."""
    if not wanted and not countries:
        return brief
    if run.commit.format_version < 3:
        raise UsageError(f"Run {run.run_id} is too old to have categories and countries. Let a night run first.")
    with connect(run, ["entities"]) as database:
        entities = entities_of(database, {item.telling.entry["article_id"] for item in brief.items if not item.story})

    def fits(item: Item) -> bool:
        if story := item.story:
            category, own = story.category, story.countries
        else:
            entry = item.telling.entry
            report = next(row for row in item.telling.reports if row["article_id"] == entry["article_id"])
            names = [{"entity": name, "mentions": n} for name, n in entities[entry["article_id"]].items()]
            article = {"language": None} | report | {"lead_text": entry["text"], "entities": names}
            category, own = find_category([article]), find_countries([article])
        return (not wanted or category in wanted) and (not countries or not set(countries).isdisjoint(own))

    return replace(brief, items=list(filter(fits, brief.items)))


def cut(brief: Brief, top: int | None, *, each_run: bool) -> Brief:
    """Keep the first items. A feed keeps so many of `each_run`, or a quiet night would never reach its reader."""
    counts, kept = Counter[str](), []
    for item in brief.items:
        counts[run := item.run_id if each_run else ""] += 1
        kept += [item] if top is None or counts[run] <= top else []
    return replace(brief, items=kept)
