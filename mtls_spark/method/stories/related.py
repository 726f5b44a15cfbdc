"""Stories that are near each other, or of which one led to another."""

from collections.abc import Iterator

import numpy as np

from mtls_spark.method.stories.pairs import Surroundings, describe_pairs, neighbours

_NEAR = 0.2  # √(cos names × cos words)
_AFTER_DAYS = 7


def relate(groups: np.ndarray, present: np.ndarray, asking: np.ndarray) -> Iterator[tuple[int, int, str, float]]:
    """Yield pairs of one of the rows `asking` and a near one, the older first, with the relation and the likeness.

    One story led to another that began at least a week later, while the first was still running, and whose articles
    dwell on the names that the two share at least twice as much as the first's do.
    """
    early, late = neighbours(groups, present, asking)
    if not len(early):
        return
    found = describe_pairs(groups, early, late, Surroundings(groups[asking]))
    first, last, size = groups["first"], groups["last"], groups["size"]
    of_a, of_b = found["names_of_a"] ** 2, found["names_of_b"] ** 2
    of_late, of_early = np.where(size[late] <= size[early], (of_a, of_b), (of_b, of_a))
    follows = (first[early] + _AFTER_DAYS <= first[late]) & (first[late] <= last[early] + _AFTER_DAYS)
    led = follows & (of_late > 2 * of_early)
    for a, b, led_to, score in zip(early.tolist(), late.tolist(), led, found["names_and_words"].tolist(), strict=True):
        if score >= _NEAR:
            yield a, b, "led_to" if led_to else "related", round(score, 4)
