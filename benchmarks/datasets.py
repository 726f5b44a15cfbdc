"""The benchmark data: Timeline17, Entities, a general crawl and short events. docs/figures.md gives the layout."""

import gzip
import importlib
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from mtls_spark.store.schemas import RECORDS
from mtls_spark.text.digest import digest


@dataclass(frozen=True)
class Mixture:
    """Some topics' articles, to be read as one crawl, and a reference timeline for each topic."""

    name: str
    topics: tuple[str, ...]
    files: tuple[Path, ...]
    references: tuple[Path, ...]


def mixtures(shared: Path, corpus: str, reference_pages: bool = False) -> list[Mixture]:
    """List the mixtures of `timeline17` or `entities`."""
    root = shared / "data" / corpus
    listing = json.loads((root / "mixtures.json").read_text())
    folders = ["articles", "reference_pages"] if reference_pages else ["articles"]
    return [
        Mixture(
            name,
            tuple(topics),
            tuple(file for folder in folders for t in topics if (file := root / folder / f"{t}.jsonl.gz").exists()),
            tuple(root / listing["reference"][topic] for topic in topics),
        )
        for name, topics in listing["mixtures"].items()
    ]


def crawl_files(shared: Path) -> list[Path]:
    return article_files(shared, "crawl")


def article_files(shared: Path, name: str) -> list[Path]:
    """List the articles of `daily`, `crawl`, `incidents`, `wire` or `events`."""
    return sorted(
        file
        for file in (shared / "data" / name).rglob("*.jsonl.gz")
        if file.name not in ("labels.jsonl.gz", "key_events.jsonl.gz")
    )


def read_articles(files: Iterable[Path]) -> list[dict[str, Any]]:
    """Read gzipped JSON Lines as they are."""
    articles = []
    for file in files:
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            articles += [json.loads(line) for line in lines]
    return articles


def as_records(articles: Iterable[dict[str, Any]]) -> pa.Table:
    """Make the table of stored records that one run over these articles would hold."""
    rows = {}
    for article in articles:
        row = {name: article.get(name) for name in ("url", "source", "title", "text", "fetched")}
        row |= {"input_id": article.get("id"), "published": date.fromisoformat(str(article["published"])[:10])}
        article_id = digest(*row.values())
        rows[article_id] = row | {
            "article_id": article_id,
            "reason": article.get("reason"),
            "run_number": article.get("run_number", 1),
        }
    return pa.Table.from_pylist(list(rows.values()), RECORDS)


def judge(shared: Path, name: str = "score") -> ModuleType:
    """Import one of the scorers that share no code with the product."""
    if (folder := str(shared / "judge")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(name)
