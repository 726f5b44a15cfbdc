"""Finding the sentences of a run that are about a name, or about some words."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from duckdb import DuckDBPyConnection

from mtls_spark.method.edits import HIDDEN
from mtls_spark.present.sql import select
from mtls_spark.present.stories import Row
from mtls_spark.present.words import Query, folded, singular, words_of
from mtls_spark.text.names import is_institution
from mtls_spark.text.terms import is_stop_word

# A name that the title leaves out needs this share of the mentions of the article's first name. Unless it is in the
# lead, it also needs this many.
_SHARE_OF_TOP, _LEAST_MENTIONS = 0.5, 3
# What a name's articles count for, where the query is only its first words, and where it is in another case.
_FIRST_WORDS, _OTHER_CASE = 0.33, 0.1
_NAMESAKES, _RIVAL = 3, 0.05  # so many other names are listed, if they have this share of the chosen one's articles

_HOLDS = "contains(replace(strip_accents(lower({column})), '.', ''), strip_accents(lower($word)))"
_SENTENCES = f"""
    SELECT s.*, coalesce(a.title, '') AS title FROM sentences s JOIN articles a USING (article_id)
    WHERE a.status = 'used' AND a.unplaced IS DISTINCT FROM '{HIDDEN}' AND {{}} ORDER BY s.sentence_id"""
_HOLDING = _SENTENCES.format(_HOLDS.format(column="s.text"))
# A title that gives every word a capital adds nothing to `entities`.
_OF_NAME = _SENTENCES.format(
    """(article_id IN (SELECT article_id FROM entities WHERE list_contains($names, entity))
        OR regexp_matches(strip_accents(a.title), $pattern))"""
)
_SPELLINGS = """
    WITH known AS (SELECT DISTINCT entity, coalesce(canonical, entity) AS canonical FROM entities)
    SELECT DISTINCT other.entity FROM known own JOIN known other USING (canonical)
    WHERE strip_accents(lower(own.entity)) IN (SELECT strip_accents(lower(unnest($names)::TEXT)))"""
_NAMES = f"""
    SELECT * FROM (SELECT entity, count(*) AS n FROM entities GROUP BY entity)
    WHERE {_HOLDS.format(column="entity")} ORDER BY n DESC, entity"""
_ENTITIES = """
    SELECT article_id, list(entity) AS names, list(mentions) AS mentions FROM entities
    WHERE article_id IN (SELECT unnest($ids)) GROUP BY article_id"""
_LEADS = """
    SELECT article_id, arg_min(text, char_start) AS text FROM sentences
    WHERE article_id IN (SELECT unnest($ids)::TEXT) GROUP BY article_id"""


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
    similar = {row["entity"]: row["n"] for row in select(database, _NAMES, word=query.words[-1])}
    meant = _name_meant(query, similar)
    if not meant or not (is_name(query, []) or is_name(query, sentences_holding(database, query))):
        return _by_words(database, query, list(similar)[:_NAMESAKES])
    title, spellings = meant
    spellings |= spellings_of(database, spellings)
    pattern = "|".join(re.escape(_folded(name)) for name in sorted(spellings))
    rows = select(database, _OF_NAME, names=sorted(spellings), pattern=pattern)
    leads = {row["article_id"]: row for row in sorted(rows, key=lambda row: (row["place"] != -1, -row["char_start"]))}
    stored = entities_of(database, leads)
    entities = {key: _with_title(spellings, lead, stored[key]) for key, lead in leads.items()}
    main = {key: names for key, names in entities.items() if _is_subject(spellings, leads[key], names)}
    about = [
        row
        for row in rows
        if (names := main.get(row["article_id"]))
        and holds_name(spellings, f"{row['title']} | {row['text']}" if row["place"] == 0 else row["text"], names)
    ]
    rivals = [name for name in similar if name not in spellings and similar[name] >= _RIVAL * similar[title]]
    namesakes = [name for name in rivals if query.held_by(name)][:_NAMESAKES]
    return Subject(title, about, len(entities) - _count_articles(about), namesakes)


def spellings_of(database: DuckDBPyConnection, names: Collection[str]) -> frozenset[str]:
    """Give the forms that share a `canonical` with one of these names, in any case."""
    return frozenset(row["entity"] for row in select(database, _SPELLINGS, names=list(names)))


def sentences_holding(database: DuckDBPyConnection, query: Query) -> list[Row]:
    rows = select(database, _HOLDING, word=singular(max(query.words, key=len)))
    return [row for row in rows if query.held_by(row["text"])]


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


def holds_name(spellings: Collection[str], text: str, entities: Mapping[str, int]) -> bool:
    """Find a name in a text. `entities` are those of the text's article.

    One word may stand for the name, unless the article has that word as a name, or gives it as often to another.
    Within a longer name, such as "South Sudan" or "Trump Tower", it does not count.
    """
    bare = folded(text)
    for name in filter(entities.__contains__, spellings):
        for form in _forms(name):
            if form not in bare:
                continue
            rivals = {_folded(n): count for n, count in entities.items() if n not in spellings and form in _folded(n)}
            taken = (other == form or (form in _forms(other) and n >= entities[name]) for other, n in rivals.items())
            if form != _folded(name) and any(taken):
                continue
            rest = bare
            for rival in rivals:
                rest = rest.replace(rival, " " * len(rival))
            if _as_whole_words(form).search(rest):
                return True
    return False


@cache
def _forms(name: str) -> tuple[str, ...]:
    """List a name, and the words that can stand for it: "Trump", "Xi", but not the "England" of "Bank of England"."""
    words = _folded(name).split()
    short = [] if "of" in words or is_institution(words[-1]) else [words[-1], words[0]]
    return tuple(dict.fromkeys([_folded(name), *(word for word in short if not is_stop_word(word.lower(), "en"))]))


def _name_meant(query: Query, names: Mapping[str, int]) -> tuple[str, frozenset[str]] | None:
    """Choose among names, by their articles. Return the one that is meant, and all that count as its spellings."""
    wanted = _lower_words(query.text)

    def claim(name: str) -> float:
        words = _lower_words(name)
        fit = 1 if words[-len(wanted) :] == wanted else _FIRST_WORDS if words[: len(wanted)] == wanted else 0
        # "WHO" is not "Doctor Who", and "Xi" is no football team.
        return names[name] * fit * (1 if set(query.words) <= set(words_of(name)) else _OTHER_CASE)

    title = max(names, key=claim, default=None)
    if title is None or not claim(title):
        return None
    # What stands before a name of several words is mostly an epithet: "Cyclist Ada Lunn".
    whole = _lower_words(title)
    longer = [name for name in names if len(whole) > 1 and _lower_words(name)[-len(whole) :] == whole]
    return title, frozenset(
        [*longer, *(name for name in names if _lower_words(name) == whole or words_of(name) == query.words)]
    )


def _with_title(spellings: Collection[str], lead: Row, entities: Mapping[str, int]) -> dict[str, int]:
    title = folded(lead["title"])
    return {name: 1 for name in spellings if _as_whole_words(_folded(name)).search(title)} | dict(entities)


def _is_subject(spellings: Collection[str], lead: Row, entities: Mapping[str, int]) -> bool:
    """Tell whether an article is about a name. `lead` is its first stored sentence, with its title."""
    mentions = sum(entities.get(name, 0) for name in spellings)
    if mentions >= _SHARE_OF_TOP * max(entities.values(), default=0) and (
        mentions >= _LEAST_MENTIONS or holds_name(spellings, lead["text"], entities)
    ):
        return True
    return holds_name(spellings, lead["title"], entities)


def _by_words(database: DuckDBPyConnection, query: Query, similar: list[str]) -> Subject:
    """Keep the sentences that hold every word, from articles whose title and lead do so too."""
    holding = sentences_holding(database, query)
    ids = list({row["article_id"] for row in holding})
    leads = {row["article_id"]: row["text"] for row in select(database, _LEADS, ids=ids)}
    about = [row for row in holding if query.held_by(f"{row['title']} {leads[row['article_id']]}")]
    return Subject(query.text, about, len(ids) - _count_articles(about), [] if about else similar)


def _count_articles(sentences: Sequence[Row]) -> int:
    return len({row["article_id"] for row in sentences})


def _lower_words(name: str) -> list[str]:
    return [word.lower() for word in words_of(name)]


_folded = cache(folded)


@cache
def _as_whole_words(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?!\w)")
