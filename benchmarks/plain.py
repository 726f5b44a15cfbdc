"""2SAPS as a user would write it from the paper: sentence-transformers on every sentence, scikit-learn, no Spark.

    python -m benchmarks.plain FILE.jsonl.gz... --output RESULT.json

To be fair to it, it gets the product's sentence splitter and date tagger, its token limit, its date windows and its
cap on a block, in both stages; it embeds a repeated sentence once; and torch takes every core.
"""

import argparse
import json
import warnings
from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
from huggingface_hub import try_to_load_from_cache
from scipy import sparse

from benchmarks.datasets import read_articles
from mtls_spark.config import Config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.text.dates import find_dates
from mtls_spark.text.sentences import split_sentences

CONFIG = Config()
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Within the ranges that the paper reports. It gives no preference, and the median shatters stories into hundreds.
ALPHA_1, GAMMA, ZETA_1, ALPHA_2, ZETA_2, STORY_PREFERENCE = 0.2, 0.05, 0.3, 0.8, 0.1, -10.0


def read_sentences(files: list[Path]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return each sentence's text, day and article."""
    texts, days, articles = [], [], []
    for number, article in enumerate(read_articles(files)):
        published = date.fromisoformat(article["published"][:10])
        for start, end in split_sentences(article["text"]):
            texts.append(article["text"][start:end])
            named = (mention.value for mention in find_dates(texts[-1], published) if mention.precision == "day")
            days.append(next(named, published).toordinal())
            articles.append(number)
    return texts, np.array(days), np.array(articles)


def fetch_model() -> None:
    """Put the model in the Hugging Face cache, so that a timed run waits for no network."""
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(MODEL, device="cpu").encode(["A first sentence."])


def embed(texts: list[str]) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, device="cpu", local_files_only=True)
    model.max_seq_length = CONFIG.encoder.max_tokens
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    return model.encode(list(rows), normalize_embeddings=True)[[rows[text] for text in texts]]


def clusters(points: np.ndarray, affinity: np.ndarray, preference: float | None = None) -> dict[int, np.ndarray]:
    """Return the members of each exemplar."""
    from sklearn.cluster import affinity_propagation

    with warnings.catch_warnings(action="ignore"):
        centres, labels = affinity_propagation(
            affinity, preference=preference, damping=CONFIG.clustering.damping, copy=False, random_state=0
        )
    return {points[centre]: points[labels == label] for label, centre in enumerate(centres)} or {points[0]: points}


def blocks(points: np.ndarray, days: np.ndarray) -> list[np.ndarray]:
    return np.array_split(
        points[np.argsort(days[points], kind="stable")], -(-len(points) // CONFIG.clustering.block_size)
    )


def selected(scores: dict[int, float]) -> dict[int, float]:
    values = np.array(list(scores.values()))
    return {key: score for key, score in scores.items() if score >= values.mean() - values.std()}


def find_events(vectors: np.ndarray, days: np.ndarray) -> dict[int, np.ndarray]:
    events: dict[int, np.ndarray] = {}
    windows = days // CONFIG.events.window_days
    for window in np.unique(windows):
        for block in blocks(np.flatnonzero(windows == window), days):
            nearness = np.exp(-GAMMA * np.abs(days[block, None] - days[block]), dtype=np.float32)
            events |= clusters(block, ALPHA_1 * nearness + (1 - ALPHA_1) * (vectors[block] @ vectors[block].T))
    return events


def find_stories(
    events: dict[int, np.ndarray], vectors: np.ndarray, days: np.ndarray, articles: np.ndarray
) -> list[np.ndarray]:
    """Link the events by Eq. 5 to 7. While they overfill a block, their exemplars go up a level."""
    sizes = [len(members) for members in events.values()]
    places = (np.repeat(list(events), sizes), articles[np.concatenate(list(events.values()))])
    shares = sparse.csr_array((np.repeat(1 / np.array(sizes, np.float32), sizes), places))
    stories = {event: np.array([event]) for event in events}
    while True:
        parts = blocks(np.array(list(stories)), days)
        found: dict[int, np.ndarray] = {}
        for block in parts:
            reference = (shares[block] @ shares[block].T).toarray()
            affinity = ALPHA_2 * reference + (1 - ALPHA_2) * (vectors[block] @ vectors[block].T)
            found |= clusters(block, affinity, STORY_PREFERENCE * (1 - ALPHA_2) if len(parts) == 1 else None)
        stories = {key: np.concatenate([stories[member] for member in members]) for key, members in found.items()}
        if len(parts) == 1:
            return [story[np.argsort(days[story], kind="stable")] for story in stories.values()]


def summarize(story: np.ndarray, scores: dict[int, float], texts: list[str], days: np.ndarray) -> dict[str, str]:
    by_day = defaultdict(list)
    for event in sorted(story, key=lambda event: -scores[event]):
        by_day[date.fromordinal(days[event]).isoformat()].append(texts[event])
    best = list(by_day.items())[: CONFIG.timelines.max_dates]
    return {day: " ".join(lines[: CONFIG.timelines.sentences_per_date]) for day, lines in best}


def build_timelines(files: list[Path], progress: Progress) -> list[dict[str, str]]:
    with progress.stage("sentences"):
        texts, days, articles = read_sentences(files)
    with progress.stage("embed"):
        vectors = embed(texts)
    progress.counts["sentences_embedded"] = len(set(texts))
    with progress.stage("events"):
        events = find_events(vectors, days)
        salience = {key: np.log(len(members)) / np.log(len(texts)) for key, members in events.items()}
        consistency = {key: ((vectors[m] @ vectors[key]).sum() - 1) / max(len(m) - 1, 1) for key, m in events.items()}
        scores = selected({key: ZETA_1 * salience[key] + (1 - ZETA_1) * consistency[key] for key in events})
    with progress.stage("stories"):
        stories = find_stories({key: events[key] for key in scores}, vectors, days, articles)
    with progress.stage("timelines"):
        merits = {
            number: ZETA_2 * np.mean([salience[event] for event in story])
            + (1 - ZETA_2) * (vectors[story[1:]] * vectors[story[:-1]]).sum() / max(len(story) - 1, 1)
            for number, story in enumerate(stories)
        }
        return [summarize(stories[number], scores, texts, days) for number in selected(merits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path)
    args = parser.parse_args()
    if not try_to_load_from_cache(MODEL, "modules.json"):
        fetch_model()
    progress = Progress(lambda name, detail: print("plain:", name, flush=True))
    timelines = build_timelines(args.files, progress)
    args.output.write_text(json.dumps({"timelines": timelines, "stages": progress.seconds, **progress.counts}))


if __name__ == "__main__":
    main()
