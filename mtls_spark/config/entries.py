"""Settings for the sentences that are read, and those that are printed."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class SentencesConfig:
    """Which sentences are embedded and clustered."""

    lead: int = setting(
        5, "An article gives its first few sentences, and those that name a day: the rest seldom tell an event.", low=1
    )
    most: int = setting(40, "Sentences from one article at most, so that a live blog cannot flood a day.", low=1)
    min_words: int = setting(5, "A shorter sentence tells no event.", low=1)
    max_words: int = setting(80, "A longer sentence is a list or a failed split, and too long to print.", low=1)
    boilerplate_articles: int = setting(
        6, "A sentence that this many different articles repeat is boilerplate, unless it is one day's lead.", low=2
    )


@dataclass(frozen=True)
class TimelinesConfig:
    """What each timeline shows."""

    max_dates: int = setting(20, "Dates on a timeline at most: the paper's length.", low=1, high=1000)
    sentences_per_date: int = setting(2, "Sentences on a date at most: the paper's length.", low=1, high=20)
    language: str = setting(
        "",
        "Where a story is told in several languages, the code of the one that its entries, name and headlines prefer,"
        " such as es. Empty takes the best sentence in any.",
    )
    recent_days: int = setting(
        3, "`activity` and `developments` look back this many days from the newest article.", low=1
    )
