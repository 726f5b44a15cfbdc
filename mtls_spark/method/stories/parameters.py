"""Every number that stage two decides by, but for the users' own settings. `benchmarks.stories` ablates them.

A pair holds the value for a focused crawl and that for a broad one. `blend` picks between them.
"""

from dataclasses import dataclass

import numpy as np

Pair = tuple[float, float]


@dataclass(frozen=True)
class Parameters:
    # Breadth is 1 / the mean similarity of two articles of one block: about the number of subjects in a week.
    breadth: Pair = (6.0, 8.5)
    breadth_terms: int = 10
    # A term weighs ln((articles * surroundings + prior) / (articles that hold it + 1)), within its block. A focused
    # crawl is taken for part of a larger one, or its own subject would weigh nothing.
    surroundings: Pair = (20.0, 1.0)
    prior: Pair = (3000.0, 50.0)
    past_weight: float = 1.0  # in a broad crawl, both counts take in the earlier blocks with this weight,
    flare: float = 0.4  # and a term gains this times ln(its count / (1 + the count that the past predicts))
    thread_prior: float = 2000.0  # the same for threads, which know their own block alone
    article_terms: int = 70

    thread_bar: float = 0.3  # an article less like every thread than this is a thread by itself

    chapter_bar: float = 0.085  # of the mean similarity of two groups' articles, times exp(-days apart / chapter_days)
    chapter_days: float = 9.0

    story_names: int = 25  # the leading names and words by which a chapter is compared
    story_words: int = 100
    leading_names: int = 3  # the names that stand for a story
    name_power: Pair = (0.3, 0.5)  # likeness = cos(names) ** name_power * cos(words) ** (1 - name_power)
    story_bar: float = 0.28
    after_silence: float = 0.65  # the share of the likeness that is left after a long silence
    silence_days: Pair = (30.0, 7.0)  # a silence is long against this,
    silence_share: float = 0.5  # plus, in a focused crawl, this share of the longer one's duration

    # In a focused crawl a story needs a prominence (see `groups.Extent`) of `prominent_rate` for each of its articles,
    # within the bounds `prominent`, and at most `prominent_share` of the greatest.
    prominent_rate: float = 0.3
    prominent: tuple[float, float] = (1.5, 8.0)
    prominent_share: float = 0.1
    side_bar: float = 0.04  # at this likeness, such a cluster is a side topic of a prominent one
    side_names: float = 0.03  # if its names have this cosine with that one's leading names
    side_days: float = 45.0

    period_days: int = 14  # history settles in calendar periods of this length,
    revisable_days: int = 14  # each once it has been over for so long
    late_days: int = 21  # an article that arrives later than this after its date is filed under its arrival
    backfill_share: float = 0.05  # unless its run brings so many such, as a share of those stored
    recall_days: int = 14  # a sentence about a day further off than this is filed under its publication
    most_unsettled: int = 8000  # articles; a denser crawl settles sooner
    most_compared: int = 3000  # groups in one dense matrix
    most_remembered: int = 6000  # stories that can still be woken

    least_particular: float = 0.15  # a cluster that never has such a particularity is routine,
    least_reports: float = 0.5  # as is one whose articles' chances of being news add up to less than this
    least_news: float = 0.3  # an article in no cluster is routine, if that chance is lower
    # A beat never has particularity * (1 + share of echoed articles) * articles ** size_power
    # >= stories.beat_bar * beat_scale.
    size_power: float = 0.3
    beat_scale: float = 1.5
    month: float = 30.0  # days: how far back a stray joins a chapter, and the least span of a story's mean rate
    chapter_articles: int = 3  # a smaller chapter is shown as part of another

    usual_times: float = 1.0  # a day's burst is its reports, less this times the story's daily mean,
    burst_floor: float = 1.0  # and less this
    named_power: float = 1.0  # importance is scaled by the mean particularity to this power
    recall_weight: float = 1.0

    related_bar: float = 0.2
    most_related: int = 3

    def focus(self, breadth: float) -> float:
        """Go from 1 for a crawl about a few subjects to 0 for general news."""
        return float(np.interp(np.log(breadth), np.log(self.breadth), (1, 0)))


def blend(pair: Pair, focus: float) -> float:
    """Interpolate geometrically, from the pair's second value at a focus of 0 to its first at 1."""
    return pair[0] ** focus * pair[1] ** (1 - focus)


PARAMETERS = Parameters()
