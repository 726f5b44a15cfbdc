"""Accuracy and speed of the date tagger, and its growth on hostile text: python -m benchmarks.inputs.dates DATA"""

import argparse
import gzip
import json
import runpy
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from mtls_spark.text.dates import find_dates
from mtls_spark.text.sentences import split_sentences
from mtls_spark.text.standalone import flaws, trim

Article = dict[str, Any]

CORPORA = {"aquaint": "en", "meantime": "en", "krauts_de": "de", "timebank_es": "es"}
HOSTILE = [
    "1",
    "1 ",
    "1, ",
    "1/1/",
    "May ",
    "3 and 4 May, ",
    "Monday ",
    "said to Monday ",
    "the next day ",
    "A. ",
    '"(',
    " ",
]


def score_corpus(documents: list[Article], judge: Path, language: str = "en") -> dict[str, float]:
    """Day-level precision, recall and F1, by the independent scorer in `judge`."""
    predicted = [
        {
            "id": document["id"],
            "timex": [
                {"start": mention.start, "end": mention.end, "value": mention.value.isoformat()}
                for mention in find_dates(document["text"], _published(document), language)
                if mention.precision == "day"
            ],
        }
        for document in documents
    ]
    return runpy.run_path(str(judge / "score_dates.py"))["score"](documents, predicted)


def _published(article: Article) -> date:
    return date.fromisoformat(article["published"][:10])


def _read(path: Path) -> list[Article]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def report_accuracy(data: Path, judge: Path) -> None:
    print("corpus                days  precision  recall     F1")
    for name, language in CORPORA.items():
        documents = _read(data / "dates" / f"{name}.jsonl")
        # The tables of the other languages were written while looking at every second document.
        halves = {} if language == "en" else {"  seen half": documents[::2], "  held-back half": documents[1::2]}
        for label, part in ({name: documents} | halves).items():
            score = score_corpus(part, judge, language)
            print(f"{label:20} {score['gold']:5} {score['precision']:10.3f} {score['recall']:7.3f} {score['f1']:6.3f}")


def report_speed(data: Path) -> None:
    articles = [article for path in sorted((data / "crawl").glob("*.jsonl.gz")) for article in _read(path)[::5]]
    characters = sum(len(article["text"]) for article in articles)
    sentences = [a["text"][start:end] for a in articles for start, end in split_sentences(a["text"])]
    tagging = _seconds(lambda: [find_dates(a["text"], _published(a)) for a in articles])
    splitting = _seconds(lambda: [split_sentences(a["text"]) for a in articles])
    judging = _seconds(lambda: [flaws(sentence[slice(*trim(sentence))]) for sentence in sentences])
    print(f"\nevery fifth article of the crawl: {len(articles):,} articles, {characters:,} characters")
    print(f"find_dates       {characters / tagging:12,.0f} characters/s")
    print(f"split_sentences  {len(sentences) / splitting:12,.0f} sentences/s")
    print(f"trim and flaws   {len(sentences) / judging:12,.0f} sentences/s")


def report_growth(size: int = 50_000) -> None:
    print(f"\ntime for {4 * size:,} characters over time for {size:,} (4 is linear, 16 quadratic)")
    print("repeated text      tagger  characters/s  splitter")
    for unit in HOSTILE:
        texts = [unit * (length // len(unit)) for length in (size, 4 * size)]
        tag = [_seconds(partial(find_dates, text, date(2024, 3, 8))) for text in texts]
        split = [_seconds(partial(split_sentences, text)) for text in texts]
        print(f"{unit!r:18} {tag[1] / tag[0]:6.1f} {4 * size / tag[1]:13,.0f} {split[1] / split[0]:9.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder that holds data/ and judge/")
    arguments = parser.parse_args()
    data, judge = arguments.data / "data", arguments.data / "judge"
    for needed in (data / "dates", data / "crawl", judge / "score_dates.py"):
        if not needed.exists():
            parser.error(f"{needed} is missing; check DATA")
    report_accuracy(data, judge)
    report_speed(data)
    report_growth()


if __name__ == "__main__":
    main()
