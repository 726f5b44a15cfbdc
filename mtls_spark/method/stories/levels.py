"""What one task makes of its groups, at the level of stories and at that of topics, with the shipped models."""

from dataclasses import dataclass, field

import numpy as np

from mtls_spark.method.network import fitted
from mtls_spark.method.stories.groups import likeness
from mtls_spark.method.stories.kinds import STORY
from mtls_spark.method.stories.linking import Link, Linking, link_forward
from mtls_spark.method.stories.related import relate
from mtls_spark.method.stories.verdicts import judge


@dataclass
class Found:
    """Beside what `Linking` itself holds. The arrays have a row for each of its groups."""

    similarity: np.ndarray  # with the group that it was in when its period ended
    chapter_odds: np.ndarray  # that the chapter which it heads is a story by itself
    fed: np.ndarray  # it heads a group that has changed
    related: dict[tuple[int, int], tuple[str, float]] = field(default_factory=dict)


def link_level(state: Linking, level: str, min_articles: int) -> Found:
    groups, arrived, n = state.groups, state.groups.copy(), len(state.groups)
    found, rows = Found(np.ones(n), np.zeros(n), np.zeros(n, bool)), np.arange(n)
    of_stories = level == STORY
    chapter_link = _shipped("chapter") if of_stories else None
    for stage in link_forward(state, _shipped(level), chapter_link, min_articles if of_stories else 1):
        judged = stage.rows[groups["size"][stage.rows] >= min_articles]
        verdicts = judge(groups[judged], stage.around, level)
        if stage.chapters:
            found.chapter_odds[judged] = verdicts[:, 0]
            continue
        # A group that has settled keeps the best verdict that it has had, so that a timeline is never withdrawn.
        settled = (state.open_until[judged] < stage.period)[:, None]
        groups["verdict"][judged] = np.where(settled, np.maximum(verdicts, groups["verdict"][judged]), verdicts)
        found.fed[stage.rows] = True
        if of_stories:
            fresh = rows[(state.period == stage.period) & ~state.remembered]
            found.similarity[fresh] = likeness(arrived, fresh, groups, state.homes[fresh])
            present = rows[(state.period <= stage.period) & (state.homes == rows) & (groups["size"] >= min_articles)]
            found.related |= {(a, b): (relation, score) for a, b, relation, score in relate(groups, present, judged)}
    return found


def _shipped(name: str) -> Link:
    return lambda features, *_: fitted(name).odds(features)
