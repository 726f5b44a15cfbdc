"""Measure the copy test: how many edited copies it finds, and how many different articles it mistakes for copies.

python -m benchmarks.inputs.copies DATA/data/crawl/2020-06.jsonl.gz
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

from benchmarks.datasets import read_articles
from mtls_spark.text.cleaning import clean_text
from mtls_spark.text.copies import are_copies, band_keys, signature

Words = list[str]


def reworded(words: Words, share: float, rng: random.Random) -> Words:
    return [f"w{rng.randrange(10**6)}" if rng.random() < share else word for word in words]


def found(a: Words, b: Words) -> bool:
    """Tell whether two texts would meet under a band key and then pass as copies."""
    first, second = signature(" ".join(a)), signature(" ".join(b))
    return bool(set(band_keys(first)) & set(band_keys(second))) and are_copies(first, second)


def cases(texts: list[Words], rng: random.Random) -> dict[str, Callable[[Words], tuple[Words, Words]]]:
    """For each case, how to make its pair of texts from one article."""

    def other(size: int) -> Words:
        return rng.choice(texts)[20 : 20 + size]

    def cut(words: Words) -> Words:
        size = min(50, len(words) // 6)
        start = rng.randrange(size, len(words) - size)
        return words[:start] + words[start + size :]

    return {
        "copy: another dateline": lambda w: (other(4) + w, other(6) + w),
        "copy: 2% of words changed": lambda w: (w, reworded(w, 0.02, rng)),
        "copy: 5% of words changed": lambda w: (w, reworded(w, 0.05, rng)),
        "copy: a paragraph cut": lambda w: (w, cut(w)),
        "copy: a 40-word footer added": lambda w: (w, w + other(40)),
        "copy: dateline, 2%, cut and footer": lambda w: (w, other(5) + reworded(cut(w), 0.02, rng) + other(25)),
        "copy: a 30-word footer on each": lambda w: (w + other(30), w + other(30)),
        "copy: of 60 words, one changed and a dateline": lambda w: (w[:60], [*other(4), *w[:30], "x", *w[31:60]]),
        "different: 40 words above a 300-word footer": lambda w: (other(40) + w[:300], other(40) + w[:300]),
        "different: 20 words above a 100-word footer": lambda w: (other(20) + w[:100], other(20) + w[:100]),
        "different: 40 words below a 200-word header": lambda w: (w[:200] + other(40), w[:200] + other(40)),
        "different: 50 words between 150 and 150": lambda w: (
            w[:150] + other(50) + w[150:300],
            w[:150] + other(50) + w[150:300],
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped JSON Lines")
    texts = [clean_text(article["text"]).split() for article in read_articles(parser.parse_args().files)]
    texts = [words for words in texts if len(words) >= 100]
    for name, pair in cases(texts, random.Random(0)).items():
        print(f"{name:48} {sum(found(*pair(words)) for words in texts) / len(texts):6.1%} of {len(texts)} are folded")


if __name__ == "__main__":
    main()
