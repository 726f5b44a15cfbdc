"""Invented crawls with planted stories, and an encoder that needs no model."""

import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np


@dataclass(frozen=True)
class WordEncoder:
    """Vectors from hashed words, so that sentences which share words lie near each other."""

    name: str = "hashed words"
    fingerprint: str = "hashed-words-384"
    multilingual: bool = False

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), 384), np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in text.lower().encode().split():
                if len(word) > 3:
                    code = zlib.crc32(word.strip(b".,"))
                    row[code % 384] += 1 if code >> 31 else -1
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def planted_crawl(
    n_articles: int, n_stories: int, n_days: int, *, heavy_day: int = 0, start: date = date(2024, 1, 1), seed: int = 0
) -> Iterator[dict[str, str]]:
    """Yield articles of five sentences in invented words, in order of date, each with its true `story`.

    `heavy_day` of them appear on the middle day. A story has three names and sixty words. Each of its days has two
    events, told in six of those words and a new one. Four of an article's sentences report them, and the fifth looks
    back at a day of the week before.
    """
    rng = random.Random(seed)
    usual = [number * n_days // (n_articles - heavy_day) for number in range(n_articles - heavy_day)]
    common = _words("common", 3000)
    for number, offset in enumerate(sorted(usual + [n_days // 2] * heavy_day)):
        story, day = rng.randrange(n_stories), start + timedelta(offset)
        names, own = [name.title() for name in _words(f"names {story}", 3)], _words(f"story {story}", 60)
        sentences = []
        for place in range(5):
            about = day - timedelta(rng.randint(1, 7)) if place == 4 else day
            event = _event(story, about, place % 4 // 2)
            said = [*rng.sample(event, 6), *rng.sample(own, 2), *rng.sample(common, 3)]
            rng.shuffle(said)
            when = f" on {about.day} {about:%B %Y}" if place in (0, 4) else ""
            first, second = rng.sample(names, 2)
            sentences.append(f"{first} has {' '.join(said[:5])} the {' '.join(said[5:])} with {second}{when}.")
        yield {
            "id": f"{seed}-{number}",
            "url": f"https://news{number % 40}.example/{seed}/{start}/{number}",
            "source": f"news{number % 40}.example",
            "published": day.isoformat(),
            "text": " ".join(sentences),
            "story": str(story),
        }


def share_recovered(pairs: Iterable[tuple[str, str | None]]) -> float:
    """Given each article's true story and its timeline, return the share of stories that have a timeline which holds
    over 80% of their articles, and over 80% of whose articles are theirs."""
    counts = Counter(pairs)
    stories: defaultdict[str, int] = defaultdict(int)
    timelines: defaultdict[str | None, int] = defaultdict(int)
    for (story, timeline), n in counts.items():
        stories[story] += n
        timelines[timeline] += n
    found = [s for (s, t), n in counts.items() if t is not None and n > 0.8 * max(stories[s], timelines[t])]
    return len(found) / len(stories)


@lru_cache(maxsize=10_000)
def _event(story: int, day: date, number: int) -> list[str]:
    seed = f"event {story} {day} {number}"
    return random.Random(seed).sample(_words(f"story {story}", 60), 6) + _words(seed, 1)


@lru_cache(maxsize=10_000)
def _words(seed: str, count: int) -> list[str]:
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=3)) + rng.choice("klmpt") for _ in range(count)]
