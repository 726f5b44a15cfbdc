"""Joining groups, forward in time, wherever a fitted link says that they belong together.

The same code joins threads into stories and stories into topics, each with its own link.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from mtls_spark.method.network import Features
from mtls_spark.method.stories.groups import add_up
from mtls_spark.method.stories.pairs import Surroundings, describe_pairs, distinct_pairs, neighbours

PERIOD = 14  # days: groups arrive, and settle, a calendar fortnight at a time
_BARS = (2.0, 1.5, 1.0, 0.5, 0.25, *[0.0] * 10)  # the surest pairs join first, so that the doubtful meet whole groups
_HOPELESS = -2.0  # a group whose best odds are below this stops looking for neighbours

# Takes the features of some pairs, the two rows of each, and the row that each group is in so far. Gives the log-odds
# that a pair belongs together.
Link = Callable[[Features, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Linking:
    """The groups of one task, the oldest first, and what becomes of them. Each array has a row for each."""

    groups: np.ndarray  # where groups join, they are added up in the row of the oldest
    period: np.ndarray  # in which it arrives, or from which a remembered group is wanted
    open_until: np.ndarray  # the last period in which it may join an older group; then it is settled
    remembered: np.ndarray  # it arrived in an earlier task
    bound_to: np.ndarray  # an earlier row that it must join, or its own
    homes: np.ndarray = field(init=False)  # the row that it is in now
    chapters: np.ndarray = field(init=False)  # the row that it was in before it met the groups of earlier periods

    def __post_init__(self) -> None:
        self.homes, self.chapters = np.arange(len(self.groups)), np.arange(len(self.groups))


@dataclass(frozen=True)
class Stage:
    """A moment of `link_forward`: some rows have just become `chapters`, or else are the groups that a period fed."""

    period: int
    rows: np.ndarray
    around: Surroundings
    chapters: bool = False


def link_forward(state: Linking, link: Link, chapter_link: Link | None = None, least: int = 1) -> Iterator[Stage]:
    """Link one period after another. With a `chapter_link`, a period's own groups first make chapters.

    A group that settles with fewer than `least` articles is closed, and gains no more.
    """
    groups, homes, rows = state.groups, state.homes, np.arange(len(state.groups))
    for period in np.unique(state.period[~state.remembered]).tolist():
        fresh = rows[(state.period == period) & ~state.remembered]
        around, is_open = Surroundings(groups[fresh]), state.open_until >= period
        _join(groups, homes, fresh, homes[state.bound_to[fresh]])
        if chapter_link:
            _agglomerate(groups, homes, fresh, is_open, chapter_link, around)
            state.chapters[fresh] = homes[fresh]
            yield Stage(period, np.unique(homes[fresh]), around, chapters=True)
        present = rows[(state.period <= period) & (homes == rows) & (is_open | (groups["size"] >= least))]
        sizes = groups["size"][present]
        _agglomerate(groups, homes, present, is_open, link, around)
        grown = present[groups["size"][present] > sizes]
        yield Stage(period, np.unique(homes[np.r_[fresh, grown]]), around)


def _agglomerate(
    groups: np.ndarray, homes: np.ndarray, present: np.ndarray, is_open: np.ndarray, link: Link, around: Surroundings
) -> None:
    """Join the `present` groups in rounds. Each round scores only the pairs that the last one has changed."""
    one = other = np.zeros(0, np.int64)
    odds, asking, unscored = np.zeros(0), present[is_open[present]], (one, other)
    for bar in _BARS:
        if len(asking) or len(unscored[0]):
            a, b = distinct_pairs(*np.concatenate([unscored, neighbours(groups, present, asking)], axis=1))
            a, b = a[is_open[b]], b[is_open[b]]  # the later of two is open if either is
            found = link(describe_pairs(groups, a, b, around), a, b, homes) if len(a) else np.zeros(0)
            hopeful = found > _HOPELESS
            one, other, odds = np.r_[one, a[hopeful]], np.r_[other, b[hopeful]], np.r_[odds, found[hopeful]]
        if not (odds > 0).any():
            return
        choosing, chosen, both = np.r_[one, other], np.r_[other, one], np.tile(odds, 2)
        sure = (both > bar) & is_open[choosing]
        changed = _join(groups, homes, *_best_partners(choosing[sure], chosen[sure], both[sure], len(homes)))
        stale = np.isin(homes[one], changed) | np.isin(homes[other], changed)
        present = np.unique(homes[np.r_[one, other]])
        unscored, asking = (homes[one[stale]], homes[other[stale]]), changed[is_open[changed]]
        one, other, odds = one[~stale], other[~stale], odds[~stale]


def _best_partners(one: np.ndarray, other: np.ndarray, odds: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Pair each group with its best partner, if that one has no better: a chain waits for the next round."""
    rows, order = np.arange(n), np.lexsort((-other, odds))
    best = rows.copy()
    best[one[order]] = other[order]
    is_end = best[best] == rows  # it has no partner, or each of two is the other's best
    moving = rows[(best != rows) & is_end[best]]
    return moving, np.minimum(best, best[best])[moving]


def _join(groups: np.ndarray, homes: np.ndarray, moving: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Join each row of `moving` to its target, which itself stays. Return the rows of the groups that have grown."""
    moves = moving != targets
    members, firsts = np.unique(np.r_[moving[moves], targets[moves]], return_index=True)
    labels = np.r_[targets[moves], targets[moves]][firsts]
    oldest = np.arange(len(homes))
    np.minimum.at(oldest, labels, members)
    oldest[members] = oldest[labels]
    grown = np.unique(oldest[members])
    groups[grown] = add_up(groups[members], oldest[members])
    homes[:] = oldest[homes]
    return grown
