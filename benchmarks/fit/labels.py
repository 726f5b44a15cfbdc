"""What is known of which articles belong together, and the examples that follow from it.

Besides the data's own labels and the Guardian's tags, there are the model-labelled `patterns.txt` and `pairs.txt`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from benchmarks.datasets import read_articles
from benchmarks.fit.crawls import Crawl
from mtls_spark.method.vectors import unit_rows

STORIES, TOPICS = 0, 1  # the levels
_FOLDERS = {"desk": "daily", "notices": "wire", "key-reports": "feeds", "spanish": "languages/es"}
_SAGA = 300  # a tag of `daily` with more articles is a topic
_OPENING = 450  # characters
# Two groups without labels are taken to be apart if their tags have less than this mean cosine, at each level, and to
# be of one topic if they have more than the third. Such an example has this weight.
_TAGS_APART, _TAGS_TOGETHER, _BY_TAGS = (0.15, 0.06), 0.25, 0.3


def lines_of(name: str) -> Iterator[list[str]]:
    """Read one of this folder's files of labels: the crawl, two fields, and the rest of the line."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return (line.split(" ", 3) for line in lines if not line.startswith("#"))


def label_lines(data: Path, name: str) -> dict[str, dict]:
    """Return the data's own labels, by an article's id. In a mixture, an article's story is the name of its file."""
    folder = data / "data" / _FOLDERS.get(name, name.partition("/")[0])
    if (folder / "labels.jsonl.gz").exists():
        return {line["id"]: line for line in read_articles([folder / "labels.jsonl.gz"])}
    if name == "crawl":
        return {}
    mixtures = json.loads((folder / "mixtures.json").read_text())["mixtures"]
    lines: dict[str, dict] = defaultdict(lambda: {"stories": []})
    for file in sorted((folder / "articles").iterdir()):
        if (topic := file.name.partition(".")[0]) in mixtures.get(name.partition("/")[2], [topic]):
            for article in read_articles([file]):
                lines[article["id"]]["stories"].append(topic)
    return dict(lines)


@dataclass(frozen=True)
class Labels:
    """Each has a row for each of a crawl's articles."""

    of_level: tuple[sparse.csr_matrix, sparse.csr_matrix]  # 1 in the column of its story, and of its topic
    outside: tuple[np.ndarray, np.ndarray]  # it is known to be in none of those
    sagas: sparse.csr_matrix  # its topic, where its story is not known
    tags: sparse.csr_matrix  # a unit vector, or nothing

    def targets(
        self, level: int, members: sparse.csr_matrix, one: np.ndarray, other: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For pairs of groups, return the share of their pairs of articles that belong together, and a weight.

        members: (groups, articles). Pairs of which nothing is known do not count.
        """
        used, places = np.unique(np.r_[one, other], return_inverse=True)
        members, (a, b) = members[used], np.split(places, 2)

        def pairs(x: sparse.csr_matrix, y: sparse.csr_matrix) -> np.ndarray:
            return (members @ x)[a].multiply((members @ y)[b]).sum(axis=1).A1

        labels, sagas, topics = self.of_level[level], self.sagas, self.of_level[TOPICS]
        outside, size = members @ self.outside[level], members.getnnz(axis=1)
        known = outside + members @ (_any(labels) | _any(sagas))
        judged = known[a] * known[b] - outside[a] * outside[b]
        if level == STORIES:
            judged = np.maximum(judged - pairs(sagas, topics) - pairs(topics, sagas) + pairs(sagas, sagas), 0)
        targets = np.minimum(pairs(labels, labels) / np.maximum(judged, 1e-9), 1)
        least = np.minimum(known[a], known[b]) * np.minimum(known[a] / size[a], known[b] / size[b])
        weights = judged / np.maximum(known[a] * known[b], 1) * np.sqrt(least)

        tagged = members @ _any(self.tags).astype(float)
        alike = pairs(self.tags, self.tags) / np.maximum(tagged[a] * tagged[b], 1)
        together = (alike > _TAGS_TOGETHER) & (level == TOPICS)
        by_tags = (weights < _BY_TAGS) & (tagged[a] * tagged[b] > 0) & (together | (alike < _TAGS_APART[level]))
        by_size = _BY_TAGS * np.sqrt(np.minimum(tagged[a], tagged[b]))
        return np.where(by_tags, together, targets), np.where(by_tags, by_size, weights)


def read_labels(data: Path, crawl: Crawl) -> Labels:
    lines = label_lines(data, crawl.name)
    own = [lines.get(given) for given in crawl.articles["input_id"].to_pylist()]
    given = [line["stories"] if line else [] for line in own]
    sizes = Counter(story for line in lines.values() for story in line["stories"])
    folder = _FOLDERS.get(crawl.name, crawl.name)
    if folder == "feeds":
        events = read_articles([data / "data/feeds/key_events.jsonl.gz"])
        broad = {event["saga"] for event in events} - {event["story"] for event in events}
    else:
        least = {"daily": _SAGA, "wire": np.inf, "incidents": np.inf}.get(folder, 0)
        broad = {story for story, size in sizes.items() if size > least}
    stories = [[story for story in labels if story not in broad] for labels in given]
    matched = _by_patterns(crawl, folder if crawl.name != "key-reports" else "")
    tags = _matrix([line.get("tags", []) if line else [] for line in own])
    tags = unit_rows(tags @ sparse.diags(np.log(len(own) / np.maximum(tags.getnnz(axis=0), 1))))
    if crawl.name == "feeds":  # its own labels say nothing of the articles that lack one
        outside = np.array([not found for found in matched], float)
        return Labels((_matrix(matched), _matrix(given)), (outside, 0 * outside), _matrix([[]] * len(own)), tags)
    matched = [[] if labels else found for labels, found in zip(stories, matched, strict=True)]
    outside = np.array([bool(line) and not (a or b) for line, a, b in zip(own, given, matched, strict=True)], float)
    by_story, by_topic = (_matrix(list(map(list.__add__, labels, matched))) for labels in (stories, given))
    sagas = sparse.diags(1.0 - _any(by_story)) @ by_topic
    return Labels((by_story, by_topic), (outside, outside), sagas.tocsr(), tags)


def _by_patterns(crawl: Crawl, folder: str) -> list[list[str]]:
    texts = crawl.texts["text"].take(pc.index_in(crawl.articles["article_id"], crawl.texts["article_id"]))
    starts = pc.replace_substring(pc.utf8_slice_codeunits(texts, 0, _OPENING), "\n", " ")
    openings = pc.binary_join_element_wise(pc.fill_null(crawl.articles["title"], ""), starts.cast(pa.string()), " ")
    days = np.array([str(day)[5:] for day in crawl.articles["published"].to_pylist()])
    matched: list[list[str]] = [[] for _ in days]
    for name, first, last, pattern in lines_of("patterns.txt"):
        if name == folder:
            found = pc.match_substring_regex(openings, pattern).to_numpy() & (days >= first) & (days <= last)
            for row in np.flatnonzero(found):
                matched[row].append(pattern)
    return matched


def _matrix(labels: Sequence[Iterable[str]]) -> sparse.csr_matrix:
    columns: dict[str, int] = {}
    cells = [(row, columns.setdefault(label, len(columns))) for row, own in enumerate(labels) for label in own]
    places = tuple(np.array(cells, np.int64).reshape(-1, 2).T)
    return sparse.csr_matrix((np.ones(len(cells)), places), (len(labels), max(len(columns), 1)))


def _any(labels: sparse.csr_matrix) -> np.ndarray:
    return abs(labels).sum(axis=1).A1 > 0
