"""How widely each event of a night was reported, which orders the briefing and keeps each event to one item."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mtls_spark.method.entries.rows import opening_of, terms_of
from mtls_spark.method.vectors import TERMS, unit_rows
from mtls_spark.present.brief.news import Telling
from mtls_spark.present.evidence import count_reports
from mtls_spark.present.stories import Row

_SAME_EVENT = 0.25  # the cosine at which an article's title and lead tell a line's event
_GENERAL_NEWS = 300  # articles that are counted beside a night's, so that a small night's words are all rare


def with_coverage(tellings: Sequence[Telling], recent: Sequence[Row]) -> list[Telling]:
    """Add to each telling's reports the `recent` articles that open with its event, in whichever story they are."""
    if not tellings or not recent:
        return list(tellings)
    titles = {row["article_id"]: row["title"] or "" for row in recent}
    lines = [f"{titles.get(one.entry['article_id'], '')} {one.entry['text']}" for one in tellings]
    own, others = _as_matrix(lines), _as_matrix(list(map(opening_of, recent)))
    rarity = np.log((len(recent) + _GENERAL_NEWS) / (1 + np.bincount(others.indices, minlength=TERMS)))
    for matrix in (own, others):
        matrix.data = rarity[matrix.indices]
    alike = (unit_rows(own) @ unit_rows(others).T >= _SAME_EVENT).tolil().rows
    covered = []
    for telling, rows in zip(tellings, alike, strict=True):
        found = [recent[row] for row in rows if recent[row]["article_id"] not in telling.article_ids]
        reports = [*telling.reports, *(row for row in found if row["published"] >= telling.entry["date"])]
        reports.sort(key=lambda row: row["published"])
        earlier = len(found) + len(telling.reports) - len(reports)
        entry, own_reports = telling.entry | count_reports(reports), len(telling.reports)
        covered.append(replace(telling, entry=entry, reports=reports, n_before=earlier, n_confirming=own_reports))
    return covered


def weigh(tellings: Sequence[Telling], new: frozenset[str]) -> dict[int, float]:
    """Give the weight of each telling, by its place, and leave out one that a weightier has mostly told.

    It is the geometric mean of its `new` reports and their outlets, and less for what was known before. Each further
    event of a story counts half as much. Of an event's sentences, that which most others confirm wins.
    """

    def weight(telling: Telling, taken: set[str]) -> float:
        own = [row for row in telling.reports if row["article_id"] in new and row["article_id"] not in taken]
        outlets = len({row["source"] for row in own})
        known = telling.n_before + sum(row["article_id"] not in new for row in telling.reports)
        return math.sqrt(len(own) * outlets * len(own) / (len(own) + known or 1)) * (1 + telling.n_confirming) ** 0.25

    weights, taken, of_story = {}, set[str](), Counter[str]()
    for place in sorted(range(len(tellings)), key=lambda place: -weight(tellings[place], set())):
        telling, story = tellings[place], tellings[place].entry["timeline_id"]
        fresh = telling.article_ids & new
        if len(fresh) < 2 * len(fresh & taken):
            continue
        weights[place] = round(weight(telling, taken) * 0.5 ** of_story[story], 6)
        of_story[story] += bool(story)
        taken |= fresh
    return weights


def _as_matrix(texts: Sequence[str]) -> sparse.csr_matrix:
    terms = [sorted(terms_of(text)) for text in texts]
    flat = np.array([term for own in terms for term in own], np.int64)
    return sparse.csr_matrix((np.ones(len(flat)), flat, np.cumsum([0, *map(len, terms)])), (len(texts), TERMS))
