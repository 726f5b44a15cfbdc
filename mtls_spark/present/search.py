"""Finding stories by their words and by their meaning."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mtls_spark.errors import UsageError
from mtls_spark.present.stories import Story

if TYPE_CHECKING:
    from mtls_spark.text.encoder import Encoder

_NAME_WEIGHT = 1.0  # a match in the headline or label counts as much as one in every entry
_TEXTS = 500  # about this many short texts are embedded for a search, which takes a few seconds
_MOST_SENTENCES = 8
_LEAST_COSINE = 0.28
_SHARE_OF_BEST = 0.8
_UNSPACED = "\u0e00"  # from Thai on, scripts may have no spaces between words


def query_words(query: str) -> list[re.Pattern[str]]:
    """Make a pattern for each word of a query, which finds it with or without a plural's ending."""
    words = re.findall(r"\w+", _folded(query))
    if not words:
        raise UsageError('The query holds no words. Give a name or a few words, such as --query "river flood".')
    stems = (word.removesuffix("s") if len(word) > 3 else word for word in words)
    return [re.compile(stem if stem >= _UNSPACED else rf"\b{stem}(?:e?s)?\b") for stem in stems]


def find_stories(stories: Sequence[Story], query: str, encoder: "Encoder | None" = None) -> list[Story]:
    """Return the stories that hold the query's words or lie near it in meaning, best first."""
    patterns = query_words(query)
    words = [_word_score(story, patterns) for story in stories]
    meanings = _cosines(stories, query, encoder) if encoder and stories else [0.0] * len(stories)
    near = max(_LEAST_COSINE, _SHARE_OF_BEST * max(meanings, default=0))
    found = [index for index in range(len(stories)) if words[index] > 0 or meanings[index] >= near]
    return [stories[index] for index in sorted(found, key=lambda index: -words[index] - meanings[index])]


def _word_score(story: Story, patterns: Sequence[re.Pattern[str]]) -> float:
    """Score how much of a story is about the words. They must meet in one sentence, or there and in its name."""
    name = _folded(f"{story.headline} {story.label}")
    texts = [_folded(row["text"]) for row in story.entries + story.newer]
    unnamed = [pattern for pattern in patterns if not pattern.search(name)]
    hits = sum(all(pattern.search(text) for pattern in unnamed or patterns) for text in texts)
    return hits / max(1, len(texts)) + (0 if unnamed else _NAME_WEIGHT)


def _cosines(stories: Sequence[Story], query: str, encoder: "Encoder") -> list[float]:
    """Compare the query with each story's name, and then with the main entries of the nearest stories."""
    target = encoder.encode([query])[0]
    cosines = (encoder.encode([f"{story.headline}. {story.label}" for story in stories]) @ target).tolist()
    for index in sorted(range(len(stories)), key=lambda index: -cosines[index])[: _TEXTS // 2 // _MOST_SENTENCES]:
        main = sorted(stories[index].entries, key=lambda entry: -(entry["n_reports"] or 0))[:_MOST_SENTENCES]
        if main:
            nearest = sorted((encoder.encode([entry["text"] for entry in main]) @ target).tolist())[-2:]
            cosines[index] = max(cosines[index], sum(nearest) / len(nearest))
    return cosines


def _folded(text: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
