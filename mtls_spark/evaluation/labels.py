"""Score a run's stories against a user's own tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from mtls_spark.config.input import InputConfig
from mtls_spark.errors import UsageError
from mtls_spark.evaluation.scoring import Score
from mtls_spark.formats import names
from mtls_spark.formats.reader import read_rows
from mtls_spark.formats.record import Row, Unreadable
from mtls_spark.formats.values import as_label, is_missing
from mtls_spark.text.cleaning import clean_line
from mtls_spark.text.literals import printed_strings

VIEW = "labels"
_SMALLEST = 8  # articles of a story that is scored
# To find a header, the readers look for a text and a date. Here the story and the id stand in for them.
_COLUMNS = InputConfig(text_field="story,stories,label,labels,tag,tags", date_field="id,input_id,article_id,url")
_FUNCTION_WORDS = frozenset({"the", "and", "of", "in", "on", "for", "to"})

Labels = Mapping[str, Sequence[str]]  # each article's stories, by its id
Rows = Sequence[Mapping[str, Any]]


def read_labels(path: str | PathLike[str]) -> Labels:
    """Read a table in any format that articles may have. An article in several stories has a list, or several rows."""
    labels: dict[str, list[str]] = defaultdict(list)
    try:
        with open(path, "rb") as file:
            for row in read_rows(file, str(path), _COLUMNS):
                if row.status != "excluded":
                    article, stories = _label(row)
                    labels[article] = list(dict.fromkeys([*labels[article], *stories]))
    except OSError as error:
        raise UsageError(f"Cannot read the labels {path}: {error.strerror}. Give the path of a local file.") from error
    except Unreadable as fault:
        cause = "its first line must name the columns id and story" if "no header" in str(fault) else fault
        raise UsageError(f"Cannot read the labels {path}: {cause}.") from None
    return dict(labels)


def _label(row: Row) -> tuple[str, list[str]]:
    ids, cells = (names.values(row.fields, role, _COLUMNS) for role in ("date", "text"))
    if row.status or not cells or not ids or not (article := as_label(ids[0], _COLUMNS)):
        raise Unreadable(f"{row.position}: {row.reason or f'no id and story among {names.listed(row.fields)}'}")
    listed = (printed_strings(cells[0]) or cells[:1]) if isinstance(cells[0], str) else cells[0]
    stories = (as_label(one, _COLUMNS) for one in (listed if isinstance(listed, list | tuple) else [listed]))
    return article, [clean_line(story) for story in stories if story and not is_missing(story)]


def score_stories(articles: Rows, timelines: Rows, labels: Labels) -> list[Score]:
    """Pair stories with timelines, one to one. An article counts in its timeline, and in the one above that."""
    parents = {row["timeline_id"]: row.get("parent_id") for row in timelines}
    placed: dict[str, set[str]] = defaultdict(set)
    for row in articles:
        if key := next((row[name] for name in ("input_id", "article_id", "url") if row[name] in labels), None):
            placed[key].update(filter(None, (row["timeline_id"], parents.get(row["timeline_id"]))))
    timeline_sizes = Counter(timeline for own in placed.values() for timeline in own)
    story_sizes = Counter(story for article in placed for story in labels[article])
    both = Counter((story, one) for article, own in placed.items() for one in own for story in labels[article])
    stories = [story for story, size in story_sizes.most_common() if size >= _SMALLEST]
    if not stories:
        raise UsageError(
            f"No labelled story has {_SMALLEST} articles in this run, which holds {len(placed):,} of the"
            f" {len(labels):,} labelled ones. An id must be an article's input_id, article_id or url."
        )
    candidates = [*sorted({timeline for _, timeline in both}), *[""] * len(stories)]
    f1 = [[2 * both[s, t] / (story_sizes[s] + timeline_sizes[t]) for t in candidates] for s in stories]
    pairs = [(stories[i], candidates[j]) for i, j in zip(*linear_sum_assignment(f1, maximize=True), strict=True)]
    shares = {(s, t): _shares(both[s, t], timeline_sizes[t], story_sizes[s]) for s, t in pairs}
    words = {row["timeline_id"]: _words(row["name"] or "") for row in timelines}
    found = [(s, t) for s, t in pairs if shares[s, t][2] >= 0.5]
    named = {(s, t): _shares(len(_words(s) & words[t]), len(words[t]), len(_words(s))) for s, t in found}
    halves = (np.array(list(shares.values())) >= 0.5).mean(axis=0).tolist()
    return [*_scores("story_f1", shares), Score(None, None, VIEW, "found", *halves), *_scores("names", named)]


def _shares(shared: int, given: int, wanted: int) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    return shared / max(given, 1), shared / max(wanted, 1), 2 * shared / max(given + wanted, 1)


def _scores(metric: str, pairs: Mapping[tuple[str, str], tuple[float, float, float]]) -> list[Score]:
    """The mean, and then each pair's own. A story that shares no article with its timeline has none."""
    mean = Score(None, None, VIEW, metric, *np.mean(list(pairs.values()) or [(0, 0, 0)], axis=0).tolist())
    paired = (
        Score(t if any(own) or metric == "names" else None, s, VIEW, metric, *own) for (s, t), own in pairs.items()
    )
    return [mean, *paired]


def _words(name: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{2,}", name.lower())} - _FUNCTION_WORDS
