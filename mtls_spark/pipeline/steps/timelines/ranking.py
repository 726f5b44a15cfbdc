"""Selecting, ranking and naming the timelines."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count

from mtls_spark.config import Config
from mtls_spark.config.method import StoriesConfig
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.stories.kinds import STORY, TOPIC
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.steps.events.found import lower_bound
from mtls_spark.pipeline.steps.stories.found import Placed

_MAIN = 0.2  # a main timeline has this share of the size of the one that the average article is in
_COMMON = 6  # stories
_STILL_RUNNING = 7  # days
MOMENTUM_DAYS = 3


def score_timelines(
    timelines: Sequence[Row], n_sentences: int, config: StoriesConfig, made: Collection[str]
) -> list[Row]:
    """Add the `salience` and the paper's `score`. With `select`, keep those that pass, or that an editor has `made`."""
    scored: list[Row] = []
    for row in timelines:
        salience = row["log_size"] / math.log(max(n_sentences, 2)) if row["n_events"] else None
        score = 0 if salience is None else round(UNIT * (config.zeta * salience + (1 - config.zeta) * row["coherence"]))
        scored.append(
            row | {"salience": salience and round(salience, 9), "score": score, "n_events": row["n_events"] or 0}
        )
    values = [row["score"] for row in scored if row["n_events"]]
    bound = lower_bound(len(values), sum(values), sum(value * value for value in values))
    return [
        row
        for row in scored
        if not config.select or row["timeline_id"] in made or (row["n_events"] and row["score"] >= bound)
    ]


def rank_timelines(
    timelines: Sequence[Row], placed: Placed, outlets: Mapping[str, Mapping[int, int]], today: int, config: Config
) -> list[Row]:
    """Return rows of `timelines`, the first rank first. The paper ranks by its score, and selects all that it keeps.

    `outlets` are those of each timeline on each of the last days.
    """
    shown = {row["timeline_id"] for row in timelines}
    rows: list[Row] = []
    for row in timelines:
        name, topic = row["timeline_id"], placed.topics.get(row["timeline_id"])
        daily = placed.daily(name)
        # Coverage that comes in bursts is news, and the same amount in a trickle is a beat.
        importance = placed.chances.get(name, 0) * math.fsum(n * math.log1p(n) for n in daily.values())
        rows.append(
            row
            | {
                "kind": TOPIC if topic == name else STORY,
                "parent_id": topic if topic != name and topic in shown else None,
                "activity": _activity(daily, today, config.timelines.recent_days),
                "momentum": _momentum(daily, outlets.get(name, {}), today),
                "worth": row["score"] if config.stories.select else round(importance, 6),
            }
        )
    # A topic ranks by what it adds to its largest story, or the two would stand side by side.
    largest: dict[str | None, float] = defaultdict(float)
    for row in rows:
        largest[row["parent_id"]] = max(largest[row["parent_id"]], row["worth"])
    rows = [row | {"worth": row["worth"] - largest[row["timeline_id"]]} for row in rows]
    sizes = [row["n_articles"] for row in rows if not row["parent_id"]]
    least = 0 if config.stories.select else _MAIN * sum(n * n for n in sizes) / max(sum(sizes), 1)
    rows.sort(key=lambda row: (-row["worth"], -row["n_events"], row["first_date"], row["label"], row["timeline_id"]))
    names = distinct_names(sorted(rows, key=lambda row: "name" not in row))
    return [
        row
        | {
            "rank": rank,
            "name": names[row["timeline_id"]],
            "selected": not row["parent_id"] and row["n_articles"] >= least,
        }
        for rank, row in enumerate(rows, start=1)
    ]


def distinct_names(timelines: Sequence[Row]) -> dict[str, str]:
    """Give each in turn the first of its `names` that is still free, unless an editor gave it a `name`.

    A phrase that many stories would take tells them no more apart with a month behind it, so it comes last. So
    does a part of it, such as the surname.
    """

    def phrase(name: str) -> str:
        return name.partition(", ")[0]

    def folded(name: str) -> str:
        return name.casefold().replace("’", "'")

    wanted = Counter(one for row in timelines if row["kind"] == STORY for one in set(map(phrase, row["names"])))
    given, taken = {}, set()
    for row in timelines:
        names = row["names"]
        if row["kind"] == STORY:
            common = [set(one.split()) for one in map(phrase, names) if wanted[one] >= _COMMON]
            names = sorted(names, key=lambda name: any(one.issuperset(phrase(name).split()) for one in common))
        numbered = (f"{row['names'][0]} ({number})" for number in count(2))
        free = (name for name in chain(names, numbered) if folded(name) not in taken)
        given[row["timeline_id"]] = name = row.get("name") or next(free)
        taken.add(folded(name))
    return given


def _momentum(daily: Mapping[int, int], outlets: Mapping[int, int], today: int) -> float:
    """A day's reach is the geometric mean of its articles and its outlets, and halves with each day since.

    A story that is new keeps all of that, and one that runs at its usual pace a half.
    """
    days = [(0.5**age, today - age) for age in range(MOMENTUM_DAYS)]
    reach = math.fsum(share * math.sqrt(daily.get(day, 0) * max(outlets.get(day, 0), 1)) for share, day in days)
    now = math.fsum(share * daily.get(day, 0) for share, day in days) / math.fsum(share for share, _ in days)
    usual = sum(daily.get(today - MOMENTUM_DAYS - age, 0) for age in range(_STILL_RUNNING)) / _STILL_RUNNING
    return round(reach * now / (now + usual), 4) if now else 0.0


def _activity(daily: Mapping[int, int], today: int, recent_days: int) -> int:
    """Count a story's articles of the last days. One alone, after a silence, is more often a stray than news."""
    running = sum(n for day, n in daily.items() if today - day < recent_days + _STILL_RUNNING)
    return sum(n for day, n in daily.items() if today - day < recent_days) if running > 1 else 0
