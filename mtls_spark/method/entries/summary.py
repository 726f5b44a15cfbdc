"""Choosing the sentences of a story's dates.

A candidate is a row with
- the sentence's `sentence_id`, `event_id`, `text`, `date`, `date_stated`, `place` and `report_score`;
- its article's `article_id`, `published`, `language`, `titled`, `news_score`, and where known `story_similarity` and
  packed `terms`;
- its day's `votes`, `focus` and packed `key_terms`.

The best dates come first. A choice is such a row with its `position` and `score`.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.dates import LOOKS_BACK
from mtls_spark.method.entries.rows import SETTLES_AFTER, Row, is_scheduled, likeness, terms_of, unpacked
from mtls_spark.text.foreign.vocabulary import is_english

# A sentence's trust is its `report_score`, which sees one article, in the light of the story. It rises if the story
# supports the sentence, and falls for comment and for what stands deep in one article, and so mostly leans on it.
_SUPPORTED, _DEEP_AND_ALONE, _OF_COMMENT = 1.15, 0.85, 0.75
_DEEP = 3  # sentences before it
# It needs this much: most on a day of few votes, which a timeline can well do without, and as a day's second.
_BAR_OF_MINOR_DAY, _BAR_OF_MAJOR_DAY, _BAR_FALLS = 0.7, 0.35, 0.15  # it falls so far each time the votes double
_MINOR_DAY, _TWO_FACTS = 4, 12  # the votes of a minor day, and of one that may get a second sentence
# Without a title or English words the scorer is seldom as sure, and the bar has this share; with neither, less still.
_LESS_TO_GO_ON, _LESS_STILL = 0.6, 0.8
_ABOUT_AS_GOOD = 0.8
# A timeline of so many dates passes over a day that has under this share of the votes of one in the month before it.
_ENOUGH_DATES, _TRICKLE = 10, 1 / 6
# An entry's cosine with its story's key terms, and its article's similarity, are each at least this multiple of the
# story's focus. Where one stray article could make the entry, their sum is at least the second, or else the third.
_ON_STORY, _WELL_PLACED, _SURELY_PLACED = 0.65, 2.5, 0.9
_FOCUSED = 0.45  # a higher focus is that of one day's reports, which no follow-up matches
_AT_THE_HEART = 0.75  # the lead of an article with this similarity is of the story, whatever its words
_IS_NEWS = 0.5
# How like each other two sentences are when they...
_RETELL = 0.5  # tell one fact,
_RETELL_IN_EVENT = 0.4  # tell one fact, and stage one has put them in one event,
_REPEAT = 0.65  # cannot both stand on a timeline,
_OVERLAP = 0.3  # cannot both stand on one date.
# What a sentence earns, beside its cosine with the terms of the day's articles.
_PER_LOG_SCORE, _PER_KEY_COSINE, _PER_STORY_SIMILARITY, _PER_OVERLAP = 0.07, 0.4, 0.2, -0.2
_FLATTEN = 0.75  # a power that keeps an article's commonest words from drowning the rest


def by_exemplars(candidates: Sequence[Row], config: TimelinesConfig, pinned: Collection[str] = ()) -> list[Row]:
    """The paper's summary: on each date, the exemplars of its best events. Rows also have their `event_score`."""
    chosen = []
    days = [(sum(row["sentence_id"] in pinned for row in rows), rows) for rows in _by_day(candidates).values()]
    for n, (n_pinned, rows) in enumerate(sorted(days, key=lambda day: not day[0])):
        rows.sort(key=lambda row: (row["sentence_id"] not in pinned, -row["event_score"]))
        best = rows[: max(n_pinned, config.sentences_per_date if n < config.max_dates else 0)]
        chosen += [row | {"position": place, "score": row["event_score"]} for place, row in enumerate(best, start=1)]
    return chosen


def by_reports(
    candidates: Sequence[Row], config: TimelinesConfig, pinned: Collection[str] = (), told: Sequence[Row] = ()
) -> list[Row]:
    """On each date, take the printable report nearest to all that was written of that day, and another only for a
    different fact. A date that has nothing fit and new is passed over.

    `pinned` sentences are always printed. What the entries in `told` have said is not said again.
    """
    days = _by_day(candidates)
    said = [terms_of(row["text"], row["language"]) for row in told]
    chosen: list[Row] = []
    n_dates = 0
    for day in sorted(days, key=lambda day: not any(row["sentence_id"] in pinned for row in days[day])):
        if n_dates >= config.max_dates and not any(row["sentence_id"] in pinned for row in days[day]):
            break
        if n_dates >= _ENOUGH_DATES and _is_aftermath(days[day], chosen, pinned):
            continue
        same = [_with_trust(row, days[day]) for row in days[day]]
        own = [row for row in same if row["sentence_id"] in pinned]
        before = [row for back in range(1, LOOKS_BACK + 1) for row in days.get(day - back, ())]
        fit = [row for row in same if _is_fit(row, same, before, said)]
        if own or fit:
            scores = _scores(same, own + fit)
            while len(own) < config.sentences_per_date and (best := _next(fit, own, scores, config.language)):
                own.append(best)
            chosen += [row | {"position": n, "score": scores[row["sentence_id"]]} for n, row in enumerate(own, start=1)]
            said += [row["words"] for row in own]
            n_dates += bool(own)
    return chosen


def best_of_the_rest(candidates: Sequence[Row], config: TimelinesConfig) -> list[Row]:
    """For a story in which nothing is fit to print, such as one of bare headlines or of plans: its best sentence, and
    on other dates those that are about as good. What two articles agree on comes before all else.

    Reviews and comment give nothing, so that a story of those alone has no timeline.
    """
    candidates = [row for row in candidates if not _is_comment(row)]
    rows = [_with_trust(row, same) for same in _by_day(candidates).values() for row in same]
    rows = [row for row in rows if row["borne_out"]] or rows
    bar = _ABOUT_AS_GOOD * max((row["trust"] for row in rows), default=0)
    passing = [row | {"report_score": 1, "key_terms": b""} for row in rows if row["trust"] >= bar]
    return [row for row in by_reports(passing, config) if row["position"] == 1]


def _by_day(candidates: Sequence[Row]) -> dict[int, list[Row]]:
    """Group rows by the ordinal of their date, and give each the set of its terms as `words`."""
    days = defaultdict(list)
    for row in candidates:
        days[row["date"].toordinal()].append(row | {"words": terms_of(row["text"], row["language"])})
    return days


def _is_aftermath(same: Sequence[Row], chosen: Sequence[Row], pinned: Collection[str]) -> bool:
    day = same[0]
    before = (row["votes"] for row in chosen if 0 < (day["date"] - row["date"]).days <= SETTLES_AFTER)
    return day["votes"] < _TRICKLE * max(before, default=0) and not any(row["sentence_id"] in pinned for row in same)


def _has_all_features(row: Row) -> bool:
    return row["titled"] and row["language"] == "en"


def _with_trust(row: Row, same: Sequence[Row]) -> Row:
    borne_out = _is_borne_out(row, same)
    support = _SUPPORTED if borne_out or _leads_at_heart(row) else _DEEP_AND_ALONE if row["place"] >= _DEEP else 1
    kind = _OF_COMMENT if _is_comment(row) else 1
    return row | {"borne_out": borne_out, "trust": row["report_score"] * support * kind}


def _leads_at_heart(row: Row) -> bool:
    return row["place"] == 0 and (row["story_similarity"] or 0) >= _AT_THE_HEART


def _is_comment(row: Row) -> bool:
    return row["news_score"] < _IS_NEWS and _has_all_features(row)


def _bar_of_day(votes: float) -> float:
    return max(_BAR_OF_MINOR_DAY - _BAR_FALLS * math.log2(max(votes / _MINOR_DAY, 1)), _BAR_OF_MAJOR_DAY)


def _clears(row: Row, bar: float) -> bool:
    if not row["titled"] and not is_english(row["language"] or "en"):
        bar = max(bar * _LESS_STILL, _BAR_OF_MAJOR_DAY)
    return row["trust"] >= bar * (1 if _has_all_features(row) else _LESS_TO_GO_ON)


def _is_fit(row: Row, same: Sequence[Row], before: Sequence[Row], said: Sequence[frozenset[int]]) -> bool:
    return (
        _clears(row, _bar_of_day(row["votes"]))
        and _is_on_story(row, needed=row["votes"] >= _TWO_FACTS)
        and not _day_is_doubtful(row, same, before)
        and all(likeness(row["words"], words) < _REPEAT for words in said)
    )


def _is_on_story(row: Row, needed: bool) -> bool:
    """The bars follow the story's focus, as a broad story's reports share few words. More is asked of a sentence that
    the timeline can do without."""
    key = _shared_terms(row["key_terms"])
    if not key or _leads_at_heart(row):
        return True
    near, placed, focus = _cosine(row["words"], key), row["story_similarity"], min(row["focus"], _FOCUSED)
    if placed is None:
        return near >= _ON_STORY * focus
    return min(near, placed) >= _ON_STORY * focus and (
        needed or row["borne_out"] or near + placed >= min(_WELL_PLACED * focus, _SURELY_PLACED)
    )


@lru_cache(maxsize=16)
def _shared_terms(key_terms: bytes) -> Mapping[int, float]:
    """Make a unit vector of the key terms that several articles have."""
    return _unit({term: n for term, n in unpacked(key_terms).items() if n > 1})


def _day_is_doubtful(row: Row, same: Sequence[Row], before: Sequence[Row]) -> bool:
    """Whether a sentence that names no day tells what more reports put on an earlier day than on its own."""
    if row["date_stated"]:
        return False
    earlier = sum(not is_scheduled(other) and _same_fact(row, other) for other in before)
    return earlier > sum(other["date_stated"] and _same_fact(row, other) for other in same)


def _scores(same: Sequence[Row], rows: Sequence[Row]) -> dict[str, float]:
    """Score some of a day's sentences. Where an article's terms are not at hand, those of its sentence stand in."""
    day: dict[int, float] = {}
    for row in {row["article_id"]: row for row in reversed(same)}.values():
        counts = unpacked(row["terms"]) if row["terms"] else dict.fromkeys(sorted(row["words"]), 1.0)
        flat = [count**_FLATTEN for count in counts.values()]
        norm = math.hypot(*flat) or 1
        for term, weight in zip(counts, flat, strict=True):
            day[term] = day.get(term, 0) + weight / norm
    of_day, of_story = _unit(day), _unit(unpacked(same[0]["key_terms"]))

    def score(row: Row) -> float:
        near = _cosine(row["words"], of_day) + _PER_KEY_COSINE * _cosine(row["words"], of_story)
        merit = _PER_LOG_SCORE * math.log(row["trust"] + 0.01)
        return round(near + merit + _PER_STORY_SIMILARITY * (row["story_similarity"] or 0), 6)

    return {row["sentence_id"]: score(row) for row in rows}


def _cosine(words: frozenset[int], unit: Mapping[int, float]) -> float:
    return math.fsum(unit.get(term, 0) for term in words) / math.sqrt(len(words) or 1)


def _unit(weights: Mapping[int, float]) -> dict[int, float]:
    norm = math.hypot(*weights.values()) or 1
    return {term: weight / norm for term, weight in weights.items()}


def _next(fit: Sequence[Row], own: Sequence[Row], scores: Mapping[str, float], language: str) -> Row | None:
    def merit(row: Row) -> tuple[bool, float]:
        overlap = max((likeness(row["words"], one["words"]) for one in own), default=0)
        return row["language"] == language, scores[row["sentence_id"]] + _PER_OVERLAP * overlap

    return max((row for row in fit if all(_adds_a_fact(row, one) for one in own)), key=merit, default=None)


def _adds_a_fact(row: Row, chosen: Row) -> bool:
    """A further sentence is of another event and article, in other words of the same language."""
    return (
        row["votes"] >= _TWO_FACTS
        and _clears(row, _BAR_OF_MINOR_DAY)
        and row["article_id"] != chosen["article_id"]
        and row["event_id"] != chosen["event_id"]
        and row["language"] == chosen["language"]
        and likeness(row["words"], chosen["words"]) < _OVERLAP
        and _is_on_story(row, needed=False)
    )


def _same_fact(one: Row, other: Row) -> bool:
    bar = _RETELL_IN_EVENT if one["event_id"] == other["event_id"] else _RETELL
    return likeness(one["words"], other["words"]) >= bar


def _is_borne_out(row: Row, same: Sequence[Row]) -> bool:
    return any(other["article_id"] != row["article_id"] and _same_fact(row, other) for other in same)
