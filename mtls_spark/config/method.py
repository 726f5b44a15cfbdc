"""Settings of the method. The equations are those of Yu et al. (2021)."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class ScopeConfig:
    """Which of the stored articles make the stories."""

    window_days: int = setting(
        0, "Use only the articles of this many days, counted back from as_of or the newest article. 0 is all.", low=0
    )
    as_of: str = setting("", "A date, YYYY-MM-DD: leave out what was published or fetched later, to replay the past.")
    query: str = setting("", "Use only the articles that hold all of these words. `mtls run --query` sets it.")


@dataclass(frozen=True)
class ClusteringConfig:
    """Affinity propagation, in both stages."""

    block_size: int = setting(
        2000,
        "Points in one block at most. A task needs about 16 bytes for each pair: 64 MB at 2,000.",
        low=8,
        high=20000,
    )
    damping: float = setting(0.7, "Higher damping settles more surely, and more slowly.", low=0.5, high=0.99)
    max_iterations: int = setting(
        200, "A block that has not settled by then takes the fallback, and is counted.", low=1
    )


@dataclass(frozen=True)
class EventsConfig:
    """Stage one: sentences into events."""

    window_days: int = setting(7, "Sentences are clustered within calendar windows of this many days.", low=1)
    alpha: float = setting(0.2, "α1 of Eq. 1: the weight of the date in a pair of sentences' affinity.", low=0, high=1)
    gamma: float = setting(0.3, "γ of Eq. 2: how fast affinity decays with the days between two dates.", low=0)
    preference: float = setting(
        0.55, "How readily a sentence becomes an exemplar. Higher gives more and tighter events.", low=-100, high=1
    )
    median_preference: bool = setting(False, "Use each block's median affinity for the preference, as is usual in AP.")
    join: float = setting(0.8, "Events of two blocks are one if their exemplars' affinity reaches this.", low=0, high=2)
    zeta: float = setting(0.3, "ζ1: the weight of salience, against consistency, in an event's score.", low=0, high=1)
    select: str = setting(
        "reports",
        "Which events go on to stage two: those that lead an article or have two reports; those that score above the"
        " mean less one standard deviation, as in the paper; or all.",
        choices=("reports", "score", "all"),
    )


@dataclass(frozen=True)
class StoriesConfig:
    """Stage two: stories and topics."""

    window_days: int = setting(
        7, "The second clustering works within calendar windows of this many days. 0 is one window.", low=0
    )
    preference: float = setting(
        0.5, "How readily a point becomes an exemplar. Higher gives more and tighter threads.", low=-100, high=1
    )
    median_preference: bool = setting(False, "Use each block's median affinity for the preference, as is usual in AP.")
    merge: bool = setting(
        True,
        "Link threads into stories, and stories into topics. Without it, the method is the paper's: every sentence is"
        " clustered, each cluster of events is a story, and its exemplars are printed.",
    )
    alpha: float = setting(
        0.3, "α2 of Eq. 7, without merge: the weight of shared articles in a pair of events' affinity.", low=0, high=1
    )
    min_articles: int = setting(3, "A story has at least this many independent articles.", low=1)
    beat_bar: float = setting(
        0.5,
        "A group is a story if its fitted chance of being one is at least this. Higher gives fewer and surer stories,"
        " and 0 takes beats and routine items for stories too.",
        low=0,
        high=1,
    )
    zeta: float = setting(0.1, "ζ2: the weight of salience, against coherence, in a timeline's score.", low=0, high=1)
    select: bool = setting(
        False, "Keep only the stories that score above the mean less one standard deviation, and rank them by score."
    )
