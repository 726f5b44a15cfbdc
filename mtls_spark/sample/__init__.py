"""Invented news for the demo and the tests. None of it happened.

A language model wrote the articles and the reference timelines. Every person, place, company and outlet is fictional,
and any likeness to a real one is chance.

Four stories of unequal size run through March and April 2024: a dam failure, a dock strike, a doping case and a moon
landing. Among them are two wire copies, one outlet's repeated footer, a trial scheduled for June and four articles
that belong to no story.
"""

from pathlib import Path

# Borne by two people, the leader of the strike and the cyclist, whose stories must stay apart.
SHARED_NAME = "Anton Merrow"

_FOLDER = Path(__file__).parent


def articles_path() -> Path:
    """The articles, as JSON Lines."""
    return _FOLDER / "articles.jsonl"


def reference_paths() -> list[Path]:
    """One reference timeline for each story, as tilse text."""
    return sorted(_FOLDER.glob("*.txt"))
