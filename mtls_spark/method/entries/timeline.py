"""Summing up a chronology: the dates that make the entries, and the summary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.chronology import BAR, write_chronology
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.rows import LOOKS_BACK, SETTLES_AFTER, Row
from mtls_spark.method.entries.stretches import join_lines
from mtls_spark.method.network import Model, fitted

_MINOR = 0.4  # the entries pass over a date with under this share of the score of the one halfway down their list
_ENDS = 0.15  # the share of the articles that tell how a story began, and of those that tell where it stands


@dataclass(frozen=True)
class Timeline:
    """Rows of `entries` and of `chronology`, less `timeline_id`, by date."""

    entries: list[Row]
    chronology: list[Row]
    summary: str


def write_timeline(material: Material, config: TimelinesConfig, model: Model = fitted, bar: float = BAR) -> Timeline:
    lines = join_lines([*material.settled, write_chronology(material, config, model, bar)], material.pinned)
    scores = {line["date"]: line["date_score"] for line in reversed(lines) if line["may_be_entry"]}
    ranked = sorted(scores, key=lambda day: (-scores[day], day))
    least = _MINOR * scores[ranked[(min(len(ranked), config.max_dates) - 1) // 2]] if ranked else 0
    ends = _ends(material, ranked) if ranked and config.max_dates > 2 else []
    return of_dates(lines, [day for day in ranked if scores[day] >= least], material.pinned, config, ends)


def of_dates(
    lines: list[Row],
    ranked: Sequence[date],
    pinned: Collection[str],
    config: TimelinesConfig,
    ends: Sequence[date] = (),
) -> Timeline:
    """Make entries of the dates with a pinned line, then of the `ends`, and then of the best of the `ranked`."""
    best_first = sorted(lines, key=lambda line: -line["date_score"])
    needed = {line["date"]: None for line in best_first if line["sentence_id"] in pinned}
    kept = list(dict.fromkeys([*needed, *ends, *ranked]))[: max(config.max_dates, len(needed))]
    entries = [line for line in lines if line["may_be_entry"] and line["date"] in kept]
    firsts = {line["date"]: line["text"] for line in lines if line["position"] == 1}
    turns = (firsts[day] for day in sorted(list(dict.fromkeys([*ends, *kept]))[:3]))
    return Timeline(entries, lines, " ".join(f"{text}." if text[-1].isalnum() else text for text in turns))


def _ends(material: Material, ranked: Sequence[date]) -> list[date]:
    """Find the best day of the story's beginning, and that of its end, or else its first and its last."""
    published, weights = material.coverage
    so_far = np.cumsum(weights)
    begun, ending = published[so_far.searchsorted(np.array([_ENDS / 2, 1 - _ENDS]) * so_far[-1])]
    first = (day for day in ranked if published[0] - SETTLES_AFTER <= day.toordinal() <= begun)
    last = (day for day in ranked if day.toordinal() >= ending - LOOKS_BACK)
    return [next(first, min(ranked)), next(last, max(ranked))]
