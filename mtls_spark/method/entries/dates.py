"""Describing a timeline's days, for the model that ranks them."""

from dataclasses import dataclass

import numpy as np

from mtls_spark.method.entries.material import Material, count_within, ordinals
from mtls_spark.method.entries.rows import LOOKS_BACK, SETTLES_AFTER
from mtls_spark.method.network import Features


@dataclass(frozen=True)
class Days:
    """The days that a sentence tells of, in order."""

    ordinals: np.ndarray
    starts: np.ndarray  # where each day's sentences begin, and where the last day's end
    articles: np.ndarray  # those that were published on it, or name it
    telling: np.ndarray  # the same, less those that tell only of other days
    around: np.ndarray  # those that were published within a month of it
    features: Features

    def rows(self, day: int) -> range:
        return range(self.starts[day], self.starts[day + 1])


def describe_days(material: Material, sentences: Features, merit: np.ndarray, printable: np.ndarray) -> Days:
    """Articles count, and not sentences, or one live blog could outweigh the rest.

    A day is set beside its neighbours and never beside the whole story, so later news leaves old days in their order.
    """
    days, starts = np.unique(material.days, return_index=True)
    published, weights = (
        ordinals(material.articles, "published"),
        np.array([one["weight"] for one in material.articles]),
    )
    pointers = sorted(
        (day.toordinal(), n) for n, one in enumerate(material.articles) for day in one["named_days"] or ()
    )
    named, owner = np.array(pointers, np.int64).reshape(-1, 2).T
    lag, (so_far, covered) = published[owner] - named, material.coverage

    def naming(chosen: np.ndarray, first: int = 0, last: int = 0) -> np.ndarray:
        return count_within(named, days, first, last, weights[owner] * chosen)

    def printed(first: int, last: int) -> np.ndarray:
        return count_within(so_far, days, first, last, covered)

    articles = printed(0, 0) + naming(lag != 0)
    largest_event = np.maximum.reduceat(np.exp(sentences["in_event"]), starts)
    pull = printed(0, 0) + naming(lag < LOOKS_BACK) + 2 * naming(lag >= LOOKS_BACK) + largest_event
    counts = {
        "pull": pull,
        "largest_event": largest_event,
        "articles": articles,
        "published": printed(0, 0),
        "published_next_day": printed(1, 1),
        "published_day_before": printed(-1, -1),
        "published_week_before": printed(-7, -2),
        "published_week_after": printed(2, 7),
        "published_month_before": printed(-SETTLES_AFTER, -8),
        "published_month_after": printed(8, SETTLES_AFTER),
        "published_earlier": printed(-days.max(), -1),
        "announcing": naming(lag < 0),
        "naming": naming(lag == 0),
        "naming_next_days": naming((lag > 0) & (lag < LOOKS_BACK)),
        "recalling": naming((lag >= LOOKS_BACK) & (lag <= 7)),
        "recalling_later": naming(lag > 7),
        "naming_day_before": naming(lag >= 0, -1, -1),
        "naming_day_after": naming(lag >= 0, 1, 1),
        "sentences": np.diff(starts, append=len(merit)),
    }
    of_own_day = {row["article_id"] for row in material.rows if row["date"] == row["published"]}
    elsewhere = np.array([one["article_id"] not in of_own_day for one in material.articles])
    best = np.lexsort((-merit, material.days))[starts]
    return Days(
        days,
        np.append(starts, len(merit)),
        articles,
        np.maximum(articles - count_within(published, days, 0, 0, weights * elsewhere), 1),
        printed(-SETTLES_AFTER, SETTLES_AFTER),
        {name: np.log1p(count) for name, count in counts.items()}
        | {f"above_{reach}_days": np.log1p(pull) - np.log1p(_highest_near(days, pull, reach)) for reach in (2, 10)}
        | {f"best_{name}": sentences[name][best] for name in _OF_BEST}
        | {"best_printable": printable[best], "background": so_far[0] - days > SETTLES_AFTER},
    )


_OF_BEST = ("stated", "lead", "confirmed", "nearest_before", "new_of_next_news", "of_story_for_its_kind", "placed")


def _highest_near(days: np.ndarray, values: np.ndarray, reach: int) -> np.ndarray:
    """Give the highest value of the other days within reach of each."""
    highest = np.zeros(len(days))
    for step in range(1, min(reach + 1, len(days))):
        near = days[step:] - days[:-step] <= reach
        highest[step:] = np.maximum(highest[step:], values[:-step] * near)
        highest[:-step] = np.maximum(highest[:-step], values[step:] * near)
    return highest
