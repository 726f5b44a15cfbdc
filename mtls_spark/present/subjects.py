"""Finding the sentences of a run that are about a name, or about some words."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from duckdb import DuckDBPyConnection

from mtls_spark.present.sql import select
from mtls_spark.present.stories import Row
from mtls_spark.present.words import Query, folded, stem, words_of

_LEAST_MENTIONS = 3  # a name that its article's title leaves out is a subject with this many mentions,
_SHARE_OF_TOP = 0.5  # and this share of those of the article's first name
_OPENING = 0.5  # a sentence is about a name that stands in this first part of it, or in its article's title
_NAMESAKES = 3

_HOLDS = "contains(replace(strip_accents(lower({column})), '.', ''), strip_accents(lower($word)))"
_SENTENCES = f"""
    SELECT s.*, coalesce(a.title, '') AS title FROM sentences s JOIN articles a USING (article_id)
    WHERE a.status = 'used' AND {_HOLDS.format(column="s.text")} ORDER BY s.sentence_id"""
_NAMES = f"""
    SELECT * FROM (SELECT entity, count(*) AS n FROM entities GROUP BY entity)
    WHERE {_HOLDS.format(column="entity")} ORDER BY n DESC, entity"""
_ENTITIES = """
    SELECT article_id, list(entity) AS names, list(mentions) AS mentions FROM entities
    WHERE article_id IN (SELECT unnest($ids)) GROUP BY article_id"""
_LEADS = """
    SELECT article_id, arg_min(text, char_start) AS text FROM sentences
    WHERE article_id IN (SELECT unnest($ids)) GROUP BY article_id"""


@dataclass(frozen=True)
class Subject:
    """What a query was taken to mean, and the rows of `sentences` that are about it.

    `passing` counts the articles that only mention it. `namesakes` are other names that the query could mean.
    """

    title: str
    sentences: list[Row]
    passing: int
    namesakes: list[str]


def find_subject(database: DuckDBPyConnection, query: Query) -> Subject:
    """Take the query for a name if the run knows it as one, and otherwise for words."""
    # A name is often cut to its last word, so that word finds every sentence that can matter.
    rows = select(database, _SENTENCES, word=stem(query.words[-1]))
    known = _known_names(database, query) if is_name(query, rows) else {}
    if not known:
        return _by_words(database, query, rows)
    title, spellings = _meant(query, known)
    entities = entities_of(database, {row["article_id"] for row in rows})
    named = [row for row in rows if not spellings.isdisjoint(entities[row["article_id"]])]
    about = [row for row in named if _is_about(row, spellings, entities[row["article_id"]])]
    namesakes = [name for name in known if name not in spellings and known[name] > 1]
    return Subject(title, about, _count_articles(named) - _count_articles(about), namesakes[:_NAMESAKES])


def sentences_holding(database: DuckDBPyConnection, query: Query) -> list[Row]:
    return [row for row in select(database, _SENTENCES, word=stem(query.words[-1])) if query.held_by(row["text"])]


def is_name(query: Query, sentences: Sequence[Row]) -> bool:
    """Tell whether the query was typed as a name, or these sentences mostly write it as one."""
    if all(word[0].isupper() for word in query.words):
        return True
    initials = Counter(m[0][0].islower() for row in sentences for m in query.patterns[-1].finditer(folded(row["text"])))
    return initials[False] > initials[True]


def entities_of(database: DuckDBPyConnection, article_ids: Collection[str]) -> dict[str, dict[str, int]]:
    """Give each article's names, with their mentions."""
    rows = select(database, _ENTITIES, ids=list(article_ids)) if article_ids else []
    return defaultdict(dict, {row["article_id"]: dict(zip(row["names"], row["mentions"], strict=True)) for row in rows})


def place_of(spellings: Collection[str], text: str, entities: Mapping[str, int]) -> float | None:
    """Find a name in a text, as a share of the text's length. `entities` are those of the text's article.

    The name's last word stands for it, unless the article has that word as a name, or gives it more often to another.
    Within a longer name, such as "South Sudan" or "Trump Tower", it does not count.
    """
    bare = folded(text)
    own = [name for name in spellings if name in entities]
    forms = set(map(_folded_name, own))
    for name in own:
        short = _folded_name(name).split()[-1]
        rivals = [other for other in entities if short in other and other not in spellings]
        for rival in map(_folded_name, rivals):
            if len(rival) > len(short) and rival not in _folded_name(name):
                bare = bare.replace(rival, " " * len(rival))
        if not any(other == short or (other.endswith(short) and entities[other] >= entities[name]) for other in rivals):
            forms.add(short)
    places = [match.start() for form in forms if (match := _whole(form).search(bare))]
    return min(places) / len(bare) if places else None


def _known_names(database: DuckDBPyConnection, query: Query) -> dict[str, int]:
    """Count the articles of each name that ends in the query's words, most first."""
    wanted = _key(query.text)
    rows = select(database, _NAMES, word=query.words[-1])
    return {row["entity"]: row["n"] for row in rows if _key(row["entity"])[-len(wanted) :] == wanted}


def _meant(query: Query, known: Mapping[str, int]) -> tuple[str, frozenset[str]]:
    """Take the name with the most articles, in all its spellings, and the query's own words where they stand alone."""
    first = next(iter(known))
    exact = [name for name in known if _key(name) == _key(query.text)]
    # "Manchester City" is not what "City" means, unless it is far the commoner of the two.
    title = first if not exact or known[first] > 3 * known[exact[0]] else exact[0]
    return title, frozenset(name for name in known if name in exact or _key(name) == _key(title))


def _is_about(sentence: Row, spellings: Collection[str], entities: Mapping[str, int]) -> bool:
    place = place_of(spellings, sentence["text"], entities)
    if place is None:
        return False
    if place_of(spellings, sentence["title"], entities) is not None:
        return place <= _OPENING
    mentions = sum(entities.get(name, 0) for name in spellings)
    return place <= _OPENING and mentions >= max(_LEAST_MENTIONS, _SHARE_OF_TOP * max(entities.values()))


def _by_words(database: DuckDBPyConnection, query: Query, rows: Sequence[Row]) -> Subject:
    """Keep the sentences that hold every word, from articles whose title and lead do so too."""
    holding = [row for row in rows if query.held_by(row["text"])]
    ids = list({row["article_id"] for row in holding})
    leads = {row["article_id"]: row["text"] for row in select(database, _LEADS, ids=ids)} if ids else {}
    about = [row for row in holding if query.held_by(f"{row['title']} {leads[row['article_id']]}")]
    return Subject(query.text, about, _count_articles(holding) - _count_articles(about), [])


def _count_articles(sentences: Sequence[Row]) -> int:
    return len({row["article_id"] for row in sentences})


def _key(name: str) -> list[str]:
    return [word.lower() for word in words_of(name)]


_folded_name = cache(folded)


@cache
def _whole(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?!\w)")
