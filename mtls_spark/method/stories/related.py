"""Stories that are near each other, or of which one led to another."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mtls_spark.method.stories.agglomeration import Comparison
from mtls_spark.method.stories.groups import Groups
from mtls_spark.method.stories.linking import story_likeness
from mtls_spark.method.stories.parameters import Parameters
from mtls_spark.method.vectors import heaviest, names_and_words, unit_rows

_AFTER_DAYS = 7


def relate(stories: Groups, p: Parameters) -> Iterator[tuple[int, int, str, float]]:
    """Yield each story's nearest others, with the relation and the likeness. `related` pairs come in both orders.

    One story led to another that began at least a week later, while the first was still running, and whose articles
    dwell on the first's leading names at least twice as much as the other way round.
    """
    names, words = names_and_words(stories.profiles)
    comparison = Comparison([names, words], stories.extent, partial(story_likeness, p, 0.0, 1.0), cosine=True)
    pairs: dict[tuple[int, int], float] = {}
    for rows, table in comparison.rows(np.arange(len(stories))):
        for row, scores in zip(rows.tolist(), table, strict=True):
            for other in np.argsort(-scores, kind="stable")[: p.most_related].tolist():
                if scores[other] >= p.related_bar:
                    pairs.setdefault((min(row, other), max(row, other)), float(scores[other]))
    if not pairs:
        return
    first, last = stories.extent.first, stories.extent.last
    early, late = np.array([sorted(pair, key=first.__getitem__) for pair in pairs]).T
    shares, leading = unit_rows(names), unit_rows(heaviest(names, p.leading_names))
    back, ahead = (shares[a].multiply(leading[b]).sum(axis=1).A1 for a, b in ((late, early), (early, late)))
    led = (first[early] + _AFTER_DAYS <= first[late]) & (first[late] <= last[early] + _AFTER_DAYS) & (back > 2 * ahead)
    for a, b, led_to, score in zip(early.tolist(), late.tolist(), led, pairs.values(), strict=True):
        yield from [(a, b, "led_to", score)] if led_to else [(a, b, "related", score), (b, a, "related", score)]
