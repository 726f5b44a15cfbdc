"""Selecting and ranking the timelines."""

import math
from collections.abc import Collection, Mapping

from mtls_spark.config.method import StoriesConfig
from mtls_spark.method.vectors import UNIT
from mtls_spark.pipeline.reuse.memo import Row
from mtls_spark.pipeline.steps.events.found import lower_bound

_UNSCORED = {"n_events": 0, "salience": None, "coherence": None, "score": None}


def score_timelines(timelines: Mapping[str, Row], n_sentences: int, config: StoriesConfig) -> dict[str, Row]:
    """Return the `salience` and the `score` of each story that passes the selection."""
    scores = {}
    for story, row in timelines.items():
        if row["n_events"]:
            salience = row["log_size"] / math.log(max(n_sentences, 2))
            score = round(UNIT * (config.zeta * salience + (1 - config.zeta) * row["coherence"]))
            scores[story] = {"salience": round(salience, 9), "score": score}
    values = [one["score"] for one in scores.values()]
    bound = lower_bound(len(values), sum(values), sum(value * value for value in values))
    return {story: one for story, one in scores.items() if not config.select or one["score"] >= bound}


def rank_timelines(
    timelines: Mapping[str, Row],
    scores: Mapping[str, Row],
    made: Collection[str],
    importance: Mapping[str, float] | None,
) -> list[Row]:
    """List the stories that have an entry and a score, best first: by `importance`, or else by the score.

    One that an editor has `made` is shown without a score too.
    """
    rows = []
    for story, row in timelines.items():
        entries = [entry for entry in row["entries"] if not entry["development"]]
        if entries and (story in scores or story in made):
            told = {
                "first_date": min(entry["date"] for entry in entries),
                "last_date": max(entry["date"] for entry in entries),
                "n_dates": sum(entry["position"] == 1 for entry in entries),
                "activity": entries[0]["activity"],
            }
            counted = {name: row[name] or 0 for name in ("n_articles", "n_sources")}
            rows.append(row | told | counted | scores.get(story, _UNSCORED))

    def place(row: Row) -> tuple:
        worth = row["score"] if importance is None else importance.get(row["timeline_id"])
        return (
            math.inf if worth is None else -worth,
            -row["n_events"],
            row["first_date"],
            row["label"],
            row["timeline_id"],
        )

    return [row | {"rank": rank} for rank, row in enumerate(sorted(rows, key=place), start=1)]
