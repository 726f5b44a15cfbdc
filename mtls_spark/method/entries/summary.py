"""Choosing the sentences of a story's dates.

A candidate is a row with `sentence_id`, `article_id`, `event_id`, `text`, `date`, `date_stated`, `published`,
`report_score`, `story_similarity` (or None), and its day's `votes`. The best dates come first. A choice is such a row
with its `position` and `score`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.dates import LOOKS_BACK
from mtls_spark.method.entries.rows import Row, likeness, terms_of

# A sentence needs this `report_score`: more on a day of few votes, which a timeline can well do without.
_BAR_OF_MINOR_DAY, _BAR_OF_MAJOR_DAY, _BAR_FALLS = 0.6, 0.2, 0.15
_MINOR_DAY = 3  # votes
_SECOND_BAR = 0.55
_ABOUT_AS_GOOD = 0.8
_RETELLS = 0.4  # the likeness at which two sentences tell one fact,
_RETELLS_IN_EVENT = 0.25  # or this, if stage one has put them in one event
_REPEATS = 0.5  # the likeness at which a sentence repeats another date's entry
_ADDS = 0.3  # a date's next sentence is less like those before it than this
_SCORE_WEIGHT, _STORY_WEIGHT = 0.15, 0.3  # beside a sentence's centrality
_FLATTEN = 0.7  # a power that keeps a day's commonest words from drowning what else its reports agree on


def by_exemplars(candidates: Sequence[Row], config: TimelinesConfig) -> list[Row]:
    """The paper's summary: on each date, the exemplars of its best events. Rows also have their `event_score`."""
    chosen = []
    for rows in _by_day(candidates)[: config.max_dates]:
        best = sorted(rows, key=lambda row: -row["event_score"])[: config.sentences_per_date]
        chosen += [row | {"position": place, "score": row["event_score"]} for place, row in enumerate(best, start=1)]
    return chosen


def by_reports(
    candidates: Sequence[Row], config: TimelinesConfig, pinned: Collection[str] = (), told: Sequence[Row] = ()
) -> list[Row]:
    """On each date, take the printable report nearest to all that was written of that day, and another only for a
    different fact. A date that has nothing fit and new is passed over.

    `pinned` sentences are always printed. What the entries in `told` have said is not said again.
    """
    rows = [row | {"terms": terms_of(row["text"])} for row in candidates]
    pinned_first = sorted(_by_day(rows), key=lambda same: not any(row["sentence_id"] in pinned for row in same))
    days = {same[0]["date"]: same for same in pinned_first}
    said = [terms_of(row["text"]) for row in told]
    chosen: list[Row] = []
    n_dates = 0
    for day, same in days.items():
        best_first = _scored(same)
        own = [row for row in best_first if row["sentence_id"] in pinned]
        if n_dates >= config.max_dates and not own:
            break
        before = [row for back in range(1, LOOKS_BACK + 1) for row in days.get(_earlier(day, back), ())]
        for row in best_first:
            if len(own) >= config.sentences_per_date:
                break
            fit = _adds_a_fact(row, own, same) if own else row["report_score"] >= _bar(row["votes"])
            if fit and not _day_is_doubtful(row, same, before) and not _repeats(row, said):
                own.append(row)
        chosen += [row | {"position": place} for place, row in enumerate(own, start=1)]
        said += [row["terms"] for row in own]
        n_dates += bool(own)
    return chosen


def best_of_the_rest(candidates: Sequence[Row], config: TimelinesConfig) -> list[Row]:
    """For a story in which nothing is fit to print, such as one of bare headlines or of plans: its best sentence, and
    on other dates those that are about as good. What two articles agree on comes before all else."""
    days = _by_day([row | {"terms": terms_of(row["text"])} for row in candidates])
    rows = [row for same in days for row in same if _is_borne_out(row, same)] or candidates
    bar = _ABOUT_AS_GOOD * max((row["report_score"] for row in rows), default=0)
    passing = [row | {"report_score": _BAR_OF_MINOR_DAY} for row in rows if row["report_score"] >= bar]
    return [row for row in by_reports(passing, config) if row["position"] == 1]


def _by_day(candidates: Sequence[Row]) -> list[list[Row]]:
    days = defaultdict(list)
    for row in candidates:
        days[row["date"]].append(row)
    return list(days.values())


def _earlier(day: date, days: int) -> date:
    return max(day, date.min + timedelta(days)) - timedelta(days)


def _scored(same: Sequence[Row]) -> list[Row]:
    """Order one day's sentences by `score`: the cosine with the day's terms, and a little for merit of their own."""
    counts = Counter(term for _, term in {(row["article_id"], term) for row in same for term in row["terms"]})
    weights = {term: round(1000 * count**_FLATTEN) for term, count in counts.items()}
    norm = math.sqrt(sum(weight**2 for weight in weights.values()))

    def score(row: Row) -> float:
        central = sum(weights[term] for term in row["terms"]) / (norm * math.sqrt(len(row["terms"])) or 1)
        merit = _SCORE_WEIGHT * math.log(row["report_score"] + 0.01) + _STORY_WEIGHT * (row["story_similarity"] or 0)
        return round(central + merit, 6)

    return sorted((row | {"score": score(row)} for row in same), key=lambda row: (-row["score"], row["text"]))


def _bar(votes: float) -> float:
    return max(_BAR_OF_MINOR_DAY - _BAR_FALLS * math.log2(max(votes / _MINOR_DAY, 1)), _BAR_OF_MAJOR_DAY)


def _same_fact(one: Row, other: Row) -> bool:
    return likeness(one["terms"], other["terms"]) >= (
        _RETELLS_IN_EVENT if one["event_id"] == other["event_id"] else _RETELLS
    )


def _adds_a_fact(row: Row, own: Sequence[Row], same: Sequence[Row]) -> bool:
    """A further sentence is of another event and article, in other words, and a second article bears it out."""
    return (
        row["report_score"] >= _SECOND_BAR
        and all(
            row["event_id"] != one["event_id"]
            and row["article_id"] != one["article_id"]
            and likeness(row["terms"], one["terms"]) < _ADDS
            for one in own
        )
        and _is_borne_out(row, same)
    )


def _is_borne_out(row: Row, same: Sequence[Row]) -> bool:
    return any(other["article_id"] != row["article_id"] and _same_fact(row, other) for other in same)


def _day_is_doubtful(row: Row, same: Sequence[Row], before: Sequence[Row]) -> bool:
    """Whether a sentence that names no day tells what more reports put on an earlier day than on its own."""
    if row["date_stated"]:
        return False
    earlier = sum(other["published"] >= other["date"] and _same_fact(row, other) for other in before)
    return earlier > sum(other["date_stated"] and _same_fact(row, other) for other in same)


def _repeats(row: Row, said: Sequence[frozenset[int]]) -> bool:
    return any(likeness(row["terms"], terms) >= _REPEATS for terms in said)
