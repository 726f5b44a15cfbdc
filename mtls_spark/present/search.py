"""Finding stories by their words and by their meaning."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mtls_spark.present.sql import connect
from mtls_spark.present.stories import Story
from mtls_spark.present.subjects import is_name, sentences_holding
from mtls_spark.present.words import Query, holds, parse_query
from mtls_spark.store.reader import PublishedRun

if TYPE_CHECKING:
    from mtls_spark.text.encoder import Encoder

_NAME_WEIGHT = 1.0  # a match in the story's name or headlines counts as much as one in every entry
_TEXTS = 500  # about this many short texts are embedded for a search, which takes a few seconds
_MOST_SENTENCES = 8
# The more stories there are, the nearer an unrelated one comes by chance. The least cosine is 0.4 for 400 of them.
_LEAST_COSINE, _PER_LOG_STORY = 0.28, 0.02
_SHARE_OF_BEST = 0.8


def find_stories(
    run: PublishedRun, stories: Sequence[Story], query: Query, encoder: "Encoder | None" = None
) -> list[Story]:
    """Return the stories that hold the query's words or lie near it in meaning, best first.

    To a model one person is much like another, so a story that is near must still hold the names in the query.
    """
    words = [_word_score(story, query) for story in stories]
    meanings = [0.0] * len(stories)
    if encoder:
        names = _names_in(run, query)
        eligible = [i for i, story in enumerate(stories) if all(name.held_by(_all_text(story)) for name in names)]
        for index, cosine in zip(eligible, _cosines([stories[i] for i in eligible], query.text, encoder), strict=True):
            meanings[index] = cosine
    near = max(_LEAST_COSINE + _PER_LOG_STORY * math.log(len(stories) or 1), _SHARE_OF_BEST * max(meanings, default=0))
    found = [index for index in range(len(stories)) if words[index] > 0 or meanings[index] >= near]
    return [stories[index] for index in sorted(found, key=lambda index: -words[index] - meanings[index])]


def _names_in(run: PublishedRun, query: Query) -> list[Query]:
    """List the query's words that are names. The crawl's spelling decides, or the reader's for a word that it lacks."""
    names = []
    with connect(run, ["sentences", "articles"]) as database:
        for word in query.words:
            found = sentences_holding(database, parse_query(word))
            if is_name(parse_query(word.lower() if found else word), found):
                names.append(parse_query(word))
    return names


def _heading(story: Story) -> str:
    return f"{story.name} {story.headline} {story.latest_headline} {story.label}"


def _all_text(story: Story) -> str:
    return " ".join([_heading(story), *(row["text"] for row in story.chronology + story.developments)])


def _word_score(story: Story, query: Query) -> float:
    """Score how much of a story is about the words. They must meet in one sentence, or there and in its heading."""
    rows = story.chronology + story.further_developments
    unnamed = query.missing_from(_heading(story))
    hits = sum(holds(row["text"], unnamed or query.patterns) for row in rows)
    return hits / max(1, len(rows)) + (0 if unnamed else _NAME_WEIGHT)


def _cosines(stories: Sequence[Story], query: str, encoder: "Encoder") -> list[float]:
    """Compare the query with each story's name, and then with the main entries of the nearest stories."""
    if not stories:
        return []
    target = encoder.encode([query])[0]
    cosines = (
        encoder.encode([f"{story.headline}. {story.name or story.label}" for story in stories]) @ target
    ).tolist()
    for index in sorted(range(len(stories)), key=lambda index: -cosines[index])[: _TEXTS // 2 // _MOST_SENTENCES]:
        main = sorted(stories[index].entries, key=lambda entry: -(entry["n_reports"] or 0))[:_MOST_SENTENCES]
        if main:
            nearest = sorted((encoder.encode([entry["text"] for entry in main]) @ target).tolist())[-2:]
            cosines[index] = max(cosines[index], sum(nearest) / len(nearest))
    return cosines
