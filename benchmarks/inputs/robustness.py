"""Does the way in which a crawl arrives change the timelines?

    python -m benchmarks.inputs.robustness DATA [--only spellings copies languages] [--vectors FOLDER]

`spellings` saves the same articles in every format, encoding and date spelling. `copies` adds edited copies and a
footer to mixture D8. `languages` runs invented German and Spanish news with a multilingual model. All use the real
readers and output folder, and the engine without a JVM.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.caches import VectorCache, with_vectors
from benchmarks.datasets import mixtures, read_articles
from benchmarks.inputs.spellings import SPELLINGS, save
from benchmarks.quality import DEFAULT_VECTORS
from mtls_spark import sample
from mtls_spark.config import load_config
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import PublishedRun

Article = dict[str, Any]

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FOOTER = "\nOur reporters cover the world every day of the year. The weekly review of 3 May 2009 is open to all."
_INVENTED = [  # the day of March 2024, and the text
    (4, "Nach tagelangem Regen ist der Deich bei Auenfeld gebrochen. Das Hochwasser der Lehre steht in Auenfeld."),
    (4, "In Auenfeld hat das Hochwasser einen Deich zerstört. Die Feuerwehr rettete Familien an der Lehre."),
    (6, "Das Hochwasser in Auenfeld geht langsam zurück. Am gebrochenen Deich der Lehre arbeiten viele Helfer."),
    (9, "Nach dem Hochwasser erhält Auenfeld eine Soforthilfe. Der Deich an der Lehre wird bald erneuert."),
    (5, "Los estibadores de Puerto Marena han comenzado una huelga. El sindicato Uniport exige mejores salarios."),
    (5, "Una huelga de estibadores paraliza los muelles de Puerto Marena. La empresa no cede ante Uniport."),
    (7, "La huelga deja veinte barcos frente a Puerto Marena. Los estibadores de Uniport bloquean los muelles."),
    (11, "Un acuerdo pone fin a la huelga de Puerto Marena. Los estibadores de Uniport vuelven al trabajo."),
]


def _publish(inputs: Path, vectors: VectorCache, *settings: str) -> PublishedRun:
    config = load_config(None, settings)
    output = tempfile.mkdtemp(dir=inputs.parent)
    return run([str(inputs)], output, config, builder=with_vectors(vectors), engine_name="duckdb").run


def _jsonl(articles: list[Article], path: Path) -> Path:
    path.write_text("".join(json.dumps(article) + "\n" for article in articles))
    return path


def _entries(published: PublishedRun) -> list[tuple[int, date, int, str]]:
    rank = {row["timeline_id"]: row["rank"] for row in published.read("timelines").to_pylist()}
    rows = published.read("entries").to_pylist()
    return sorted((rank[row["timeline_id"]], row["date"], row["position"], row["text"]) for row in rows)


def spellings(articles: list[Article], place: Path, vectors: VectorCache) -> list[str]:
    """Return the spellings whose entries differ from those of plain JSON Lines."""
    expected = _entries(_publish(_jsonl(articles, place / "plain.jsonl"), vectors))
    found = {name: _entries(_publish(save(articles, name, place / name), vectors)) for name in SPELLINGS}
    differing = [name for name, entries in found.items() if entries != expected]
    print(f"{len(articles)} articles, {len(expected)} entries, {len(found)} spellings; these differ: {differing}")
    return differing


def copies(articles: list[Article], place: Path, vectors: VectorCache) -> None:
    chance = random.Random(0)
    source = Counter(article["source"] for article in articles).most_common(1)[0][0]
    noisy = [one | {"text": one["text"] + _FOOTER} if one["source"] == source else one for one in articles]
    for original in chance.sample(articles, 50):
        for number in range(30):
            words = [word for word in original["text"].split(" ") if chance.random() > 0.02]
            text = f"TOWN{'ABCDEF'[number % 6]} (Wire) - " + " ".join(words)
            noisy.append(original | {"id": f"{original['id']}-{number}", "source": f"site{number}", "text": text})
    before = _entries(_publish(_jsonl(articles, place / "before.jsonl"), vectors))
    published = _publish(_jsonl(noisy, place / "after.jsonl"), vectors)
    after = _entries(published)
    print("statuses:", dict(Counter(published.read("articles")["status"].to_pylist())))
    print("the same dates and order:", {row[:2] for row in before} == {row[:2] for row in after})
    print(f"the same entries: {len(set(before) & set(after))} of {len(before)}")


def languages(place: Path, vectors: VectorCache) -> None:
    foreign = _jsonl([{"published": f"2024-03-{day:02}", "text": text} for day, text in _INVENTED], place / "l.jsonl")
    for settings in ((), (f"encoder.model={_MULTILINGUAL}",)):
        published = _publish(foreign, vectors, *settings)
        rows = published.read("articles").to_pylist()
        print(settings or "defaults", dict(Counter((row["status"], row["language"]) for row in rows)))
        for entry in _entries(published):
            print(*entry)


def main() -> None:
    parts = ("spellings", "copies", "languages")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--vectors", type=Path, default=DEFAULT_VECTORS)
    args = parser.parse_args()
    vectors = VectorCache(args.vectors)
    with tempfile.TemporaryDirectory() as folder:
        if "spellings" in args.only:
            lines = sample.articles_path().read_text(encoding="utf-8").splitlines()
            spellings([json.loads(line) for line in lines], Path(folder), vectors)
        if "copies" in args.only:
            (mixture,) = (one for one in mixtures(args.data, "timeline17") if one.name == "D8")
            copies(read_articles(mixture.files), Path(folder), vectors)
        if "languages" in args.only:
            languages(Path(folder), vectors)


if __name__ == "__main__":
    main()
