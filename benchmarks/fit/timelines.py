"""Fitting the models that write a timeline, on the stories and topics of a rehearsal."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks.datasets import judge, read_articles
from benchmarks.fit.labels import lines_of
from benchmarks.fit.rehearsal import Rehearsal
from benchmarks.fit.training import Examples, joined, train, train_ranker
from mtls_spark.method.entries.dates import describe_days
from mtls_spark.method.entries.lines import describe_sentences, judge_sentences
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.network import Features, Model, Network
from mtls_spark.method.stories.groups import add_up, likeness
from mtls_spark.text.digest import digest

CORPORA = ("timeline17", "entities")
_KEY_EVENTS = 4  # they weigh as much as so many topics
_OF_ARTICLE = "article_id input_id published source url title language news_score named_days entities".split()  # noqa: SIM905
_OF_SENTENCE = ("sentence_id", "event_id", "text", "date", "date_stated", "place", "report_score")


@dataclass
class Lesson:
    """A timeline's material, and what people wrote of its days."""

    kind: str
    material: Material
    references: list[dict[date, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.features = describe_sentences(self.material)[0]


def as_articles(crawl: Rehearsal) -> list[Row]:
    """Give a rehearsal's articles as a timeline takes them."""
    sentences = defaultdict(list)
    for row in crawl.crawl.sentences.select(["article_id", *_OF_SENTENCE]).to_pylist():
        sentences[row["article_id"]].append(row | {"event_score": None})
    rows, stories = np.arange(len(crawl.days)), np.unique(crawl.stories, return_inverse=True)[1]
    similarity = likeness(crawl.articles, rows, add_up(crawl.articles, stories), stories)
    return [
        row | {"sentences": sentences[row["article_id"]], "story_similarity": near, "chapter_id": chapter, "weight": 1}
        for row, near, chapter in zip(
            crawl.crawl.articles.select(_OF_ARTICLE).to_pylist(), similarity, crawl.chapters, strict=True
        )
    ]


def of_references(data: Path, crawl: Rehearsal, corpus: str) -> Iterator[Lesson]:
    """Each topic of Timeline17 or Entities, with all that journalists wrote of it, the mixtures' first."""
    articles, read = as_articles(crawl), judge(data).read_text_timeline
    chosen = json.loads((data / "data" / corpus / "mixtures.json").read_text())["reference"]
    for folder in sorted((data / "data" / corpus / "timelines").iterdir()):
        own = [one for one in articles if folder.name in crawl.lines[one["input_id"]]["stories"]]
        files = sorted(folder.iterdir(), key=lambda file: (not chosen[folder.name].endswith(file.name), file))
        yield Lesson(corpus, Material(own), list(map(read, files)))


def of_key_events(data: Path, crawl: Rehearsal, name: str) -> Iterator[Lesson]:
    """Each story and topic that holds most of a key event's reports."""
    articles = as_articles(crawl)
    rows = {one["input_id"]: row for row, one in enumerate(articles)}
    events = read_articles([data / "data" / name / "key_events.jsonl.gz"])
    seen = set()
    for groups in (crawl.stories, crawl.topics):
        told: dict[int, dict[date, str]] = defaultdict(lambda: defaultdict(str))
        for event in events:
            homes = Counter(groups[rows[report]] for report in event["reports"] if report in rows)
            for home, n in homes.most_common(1):
                if 2 * n >= len(event["reports"]):
                    told[home][date.fromisoformat(event["date"])] += f" {event['text']}"
        for home, reference in told.items():
            members = tuple(np.flatnonzero(groups == home))
            if len(members) >= 3 and members not in seen:
                seen.add(members)
                yield Lesson(name, Material(articles[row] for row in members), [dict(reference)])


def lessons_of(data: Path, crawls: Mapping[str, Rehearsal]) -> list[Lesson]:
    return [
        *(lesson for corpus in CORPORA for lesson in of_references(data, crawls[corpus], corpus)),
        *(lesson for name in ("daily", "feeds") for lesson in of_key_events(data, crawls[name], name)),
    ]


def fit_printable(crawls: Mapping[str, Rehearsal], without: Collection[str] = ()) -> Network:
    """The lines of `lines.txt` were judged on their timelines, by five questions."""
    kinds = []
    for name, crawl in crawls.items():
        labels = {
            key: label == "fit" for own, label, key in lines_of("lines.txt") if own == name and name not in without
        }
        articles = as_articles(crawl) if labels else []
        judged = [row for row, one in enumerate(articles) if any(line_key(s) in labels for s in one["sentences"])]
        found = []
        for home in np.unique(crawl.stories[judged]) if judged else ():
            material = Material(articles[row] for row in np.flatnonzero(crawl.stories == home))
            rows = {line_key(row): at for at, row in enumerate(material.rows) if line_key(row) in labels}
            targets = np.array([labels[key] for key in rows], float)
            found.append(
                Examples(_some(describe_sentences(material)[0], list(rows.values())), targets, np.ones(len(rows)))
            )
        kinds += found
    return train([joined(kinds)], 5e-3)


def line_key(sentence: Row) -> str:
    return digest(sentence["text"], sentence["date"])[:10]


def fit_sentence(data: Path, lessons: Sequence[Lesson]) -> Network:
    """Of a day's sentences, the better has more of the words that people wrote of that day."""
    scorer, kinds = judge(data), defaultdict(list)
    for lesson in lessons:
        rows, reported = lesson.material.rows, lesson.material.published >= lesson.material.days
        for day, text in (item for reference in lesson.references for item in reference.items()):
            own = np.flatnonzero((lesson.material.days == day.toordinal()) & reported)
            overlaps = [scorer.overlap_f1(scorer.ngrams(rows[row]["text"], 1), scorer.ngrams(text, 1)) for row in own]
            kinds[lesson.kind].append(
                _listed(_some(lesson.features, own), np.array(overlaps) ** 3, 1 / len(lesson.references))
            )
    return train_ranker(list(kinds.values()), 3e-3)


def fit_date(lessons: Sequence[Lesson], model: Model) -> Network:
    """Fit the chance that people write of a day. Journalists list few days or many, so each topic has a bias."""
    topics, of_key_events = [], []
    for lesson in lessons:
        days = describe_days(
            lesson.material, lesson.features, *judge_sentences(lesson.material, lesson.features, model)
        )
        listed = np.mean(
            [np.isin(days.ordinals, [day.toordinal() for day in one]) for one in lesson.references], axis=0
        )
        examples = _listed(days.features, listed, min(listed.sum(), (1 - listed).sum(), 10))
        (topics if lesson.kind in CORPORA else of_key_events).append(examples)
    return train([joined(of_key_events)] * _KEY_EVENTS, 2e-2, topics)


def _listed(features: Features, targets: np.ndarray, weight: float) -> Examples:
    return Examples(features, targets, np.full(len(targets), weight))


def _some(features: Features, rows: Sequence[int]) -> Features:
    return {name: values[rows] for name, values in features.items()}
