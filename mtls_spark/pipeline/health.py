"""Telling a bad night from a quiet one, by the nights before it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile, groupby, pairwise, takewhile
from statistics import median

from mtls_spark.engine.seam import Engine, Frame
from mtls_spark.store.folder import Night
from mtls_spark.store.tables import OUTLET_COLLAPSED

STOPPED, REJECTIONS = "the input has stopped", "rejections have jumped"
_REMEMBERED = 28  # nights, tonight among them
_USUAL_NIGHTS = 3  # it takes so many to show what is usual
_LOW, _LULL = 0.2, 0.5  # of the usual number of articles
_MISSING = 10  # articles: fewer, by the usual number, can be missing by chance
_JUMP, _LEAST_JUMP, _LEAST_UNUSABLE = 3, 0.05, 5  # times the usual share; a share; records
_MISSED_FOR = 7  # nights, after which an outlet is taken to have left the crawl
_NAMED = 5  # outlets


def judge_night(
    earlier: Sequence[Night], tonight: Night, stored: tuple[Engine, Frame] | None, standing: Sequence[str]
) -> tuple[list[Night], list[str]]:
    """Return the nights to remember, and the alerts. `stored` has the records, if tonight has brought any.

    A run with nothing new, such as a retry, leaves `standing` the alerts of the run before.
    """
    earlier = earlier[1 - _REMEMBERED :]
    if stored is None:
        nights = [*earlier, tonight]
        stopped = list(_stopped(nights))
        return nights if stopped or _is_due(nights) else list(earlier), stopped or list(standing)
    engine, records = stored
    query = f"""SELECT run_number, source, count(IF(status IS NULL, 1, NULL)) AS usable,
                       count(IF(status IN ('rejected', 'excluded'), 1, NULL)) AS unusable
                FROM {{records}} WHERE run_number >= {[*earlier, tonight][0].run_number} GROUP BY run_number, source"""
    outlets: dict[str, Counter[int]] = defaultdict(Counter)
    for row in engine.collect(engine.sql(query, records=records)).to_pylist():
        outlets[row["source"] or "no outlet"][row["run_number"]] += row["usable"]
        if row["run_number"] == tonight.run_number:
            tonight = replace(
                tonight, usable=tonight.usable + row["usable"], unusable=tonight.unusable + row["unusable"]
            )
    nights = [*earlier, tonight]
    alerts = _collapsed_outlets(nights, outlets) if tonight.usable else _stopped(nights)
    return nights, [*alerts, *_rejections(nights)]


def usual_if_collapsed(counts: Sequence[int], lasting: int = _REMEMBERED) -> float | None:
    """Return the usual count if the last ones have been far below it for longer than any earlier lull lasted.

    So an outlet that rests at weekends is missed only on the third day, and one that has never paused on the first.
    Once it has been missed for `lasting` nights, that is taken for the way things are.
    """
    counts = list(dropwhile(lambda n: not n, counts))
    usual = median([n for n in counts[:-1] if n] or [0])
    low = len(list(takewhile(lambda n: n < _LOW * usual, reversed(counts))))
    spells = [(lull, len(list(own))) for lull, own in groupby(n < _LULL * usual for n in counts[: len(counts) - low])]
    if sum(length for lull, length in spells if not lull) < _USUAL_NIGHTS or usual * low < _MISSING:
        return None
    longest = max((length for lull, length in spells[:-1] if lull), default=0)
    return usual if longest < low <= longest + lasting else None


def _is_due(nights: Sequence[Night]) -> bool:
    """Tell whether half the usual time between two deliveries has passed since the last."""
    times = [night.started for night in nights[:-1] if night.usable]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    return not gaps or nights[-1].started - times[-1] >= median(gaps) / 2


def _stopped(nights: Sequence[Night]) -> Iterator[str]:
    if _is_due(nights) and (usual := usual_if_collapsed([night.usable for night in nights])):
        yield f"{STOPPED}: no new article, where a night usually brings {usual:,.0f}"


def _collapsed_outlets(nights: Sequence[Night], outlets: Mapping[str, Counter[int]]) -> Iterator[str]:
    runs = [night.run_number for night in nights if night.usable]
    usual = {
        name: usual_if_collapsed([counts[run] for run in runs], _MISSED_FOR) or 0 for name, counts in outlets.items()
    }
    for name in sorted(filter(usual.get, usual), key=lambda name: (-usual[name], name))[:_NAMED]:
        yield f"{OUTLET_COLLAPSED}: {name} brought {outlets[name][runs[-1]]:,}, and usually brings {usual[name]:,.0f}"


def _rejections(nights: Sequence[Night]) -> Iterator[str]:
    *earlier, tonight = nights
    shares = [night.unusable / (night.usable + night.unusable) for night in earlier if night.usable + night.unusable]
    if shares and tonight.unusable >= _LEAST_UNUSABLE:
        share, usual = tonight.unusable / (tonight.usable + tonight.unusable), median(shares)
        if share >= max(min(_JUMP * usual, (1 + usual) / 2), usual + _LEAST_JUMP):
            yield f"{REJECTIONS}: {share:.0%} of the new records cannot be used, and usually {usual:.0%}"
