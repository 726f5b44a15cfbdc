"""The names in an article that is not in English.

As in English, a name is a run of capitalized words. But Spanish also capitalizes "el Gobierno", and German every noun,
so one word alone must give some sign that it is a name.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mtls_spark.text.foreign.vocabulary import calendar_words, place_in_english, stem, stop_words, without_accents
from mtls_spark.text.foreign.wording import wording_of

_TOKEN = re.compile(r"(?:[A-Z]{1,2}\.){2,}|(?:O['’](?=[A-Z]))?\w+(?:-\w+)*|\S")
_OPENS_CLAUSE = frozenset('.:!?¿¡"“„«‘-–—')
ARABIC_PARTICLES = frozenset({"al", "el", "bin", "ben"})
_LONGEST = 5  # words; a longer run is a heading
_SHORT = 3  # letters
_ROOT, _ENDING = 4, 3  # an adjective's stem shares at least so many letters with its place, and adds at most so many


class _Mention(NamedTuple):
    words: tuple[str, ...]
    opens: bool  # a clause, where any word has a capital
    is_noun: bool  # it follows a determiner


def find_foreign_names(text: str, title: str, language: str) -> Counter[str]:
    """Count the mentions of each name, as the article spells it. `text` has a sentence a line."""
    lines = [_TOKEN.findall(line) for line in text.splitlines()]
    mentions = [mention for tokens in lines for mention in _mentions(tokens, language)]
    lower = Counter(token for tokens in lines for token in tokens if token.islower())
    alone = [one for one in mentions if len(one.words) == 1]
    nouns = {one.words[0] for one in alone if one.is_noun}
    counts = _whole_names([one.words for one in mentions if len(one.words) > 1], nouns, language)
    wholes = {_surname(name): name for name, _ in reversed(counts.most_common()) if _is_person(name, language)}
    inside = Counter(one.words[0] for one in alone if not one.opens)
    places = set()
    for word, n in Counter(one.words[0] for one in alone).items():
        bare = word.removesuffix("s")  # the genitive of German and Dutch
        if place := next((form for form in (word, bare) if place_in_english(form, language)), None):
            counts[place] += n
            places.add(place)
        elif whole := wholes.get(_surname(word)) or wholes.get(bare):
            counts[whole] += n
        elif word.isupper() or (word not in nouns and word.lower() not in lower and _is_name(word, inside, language)):
            counts[word] += n
    for word, place in _adjectives_of(places, lower, language).items():  # as Syrian counts under Syria
        counts[place] += lower[word]
    counts.update(name for word in set(_TOKEN.findall(title)) if (name := wholes.get(word, word)) in counts)
    return counts


def _adjectives_of(places: Collection[str], words: Iterable[str], language: str) -> dict[str, str]:
    """Find the words that are made from one of these places: sirio, egipcio, yemení, syrische."""
    roots = {
        without_accents(place.lower())[: max(_ROOT, len(stem(place.lower(), language)) - 1)]: place
        for place in sorted(places)
    }
    found = {}
    starts = {root[:2] for root in roots}
    for word in (word for word in words if without_accents(word[:2]) in starts and word not in stop_words(language)):
        own = without_accents(stem(word, language))
        for size in range(max(_ROOT, len(own) - _ENDING), len(own) + 1):
            if place := roots.get(own[:size]):
                found[word] = place
    return found


def _whole_names(runs: list[tuple[str, ...]], nouns: set[str], language: str) -> Counter[str]:
    """Count the names of several words. Where nouns have capitals, a run that ends in one is no name ("Neue Steuern"),
    and another name may have a noun before it ("Trainerin Ada Lunn") or after it ("Lunns Rede")."""
    if wording_of(language).capitalizes_nouns:
        known, genitives = set(runs), {f"{run[-1]}s": run for run in runs}
        runs = [genitives.get(run[0], run) for run in runs]
        runs = [run[-2:] if run[-2:] in known else run for run in runs if run[-1] not in nouns]
    return Counter(map(" ".join, runs))


def _is_name(word: str, inside: Counter[str], language: str) -> bool:
    wording = wording_of(language)
    if wording.capitalizes_nouns:
        return inside[word] > 1 and not word.endswith(wording.noun_endings)
    return inside[word] > 0


def _surname(name: str) -> str:
    return name.rpartition(" ")[2].removeprefix("al-").removeprefix("el-")


def _is_person(name: str, language: str) -> bool:
    """Whether its last word can stand for it: not the "Seguridad" of "Consejo de Seguridad"."""
    return wording_of(language).particles.isdisjoint(name.split()) and not place_in_english(name, language)


def _mentions(tokens: list[str], language: str) -> Iterator[_Mention]:
    wording = wording_of(language)
    particles = wording.particles | ARABIC_PARTICLES
    kinds = "".join("C" if _has_capital(token) else "p" if token in particles else " " for token in tokens)
    for run in re.finditer("C(?:p{0,2}C)*", kinds):
        if len(run[0]) > 2 * _LONGEST or (len(run[0]) > 2 and "".join(tokens[slice(*run.span())]).isupper()):
            continue
        for start, end in _split_at_places(tokens, *run.span(), language):
            if not place_in_english(" ".join(tokens[start:end]), language):
                start, end = _trimmed(tokens, start, end, language)
            if 0 < end - start <= _LONGEST and len(tokens[end - 1]) > 1:
                words = tuple(word.replace(".", "") for word in tokens[start:end])
                yield _Mention(words, _opens(tokens, start), _follows_determiner(tokens, start, language))


def _has_capital(token: str) -> bool:
    return token[0].isupper() or (token[:3] in ("al-", "el-") and token[3].isupper())


def _split_at_places(tokens: list[str], start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    """A place or an acronym is a name by itself: "Gobierno de Egipto" holds one, and is none."""
    at = start
    while at < end:
        stops = range(min(at + _LONGEST, end), at, -1) if tokens[at][0].isupper() else ()
        stop = next((stop for stop in stops if place_in_english(" ".join(tokens[at:stop]), language)), None)
        if stop is None and tokens[at].isupper() and len(tokens[at]) >= _SHORT:
            stop = at + 1
        if stop:
            yield from ((start, at), (at, stop))
            start = stop
        at = stop or at + 1
    yield start, end


def _trimmed(tokens: list[str], start: int, end: int, language: str) -> tuple[int, int]:
    """Drop the capitalized words that are no part of the name."""
    wording = wording_of(language)

    def is_filler(at: int) -> bool:
        word = tokens[at].lower()
        if not _has_capital(tokens[at]) or word in calendar_words(language):
            return True
        always_capital = wording.capitalizes_nouns or len(word) <= _SHORT or _opens(tokens, at)
        return always_capital and word in stop_words(language) and not (len(word) > 1 and tokens[at].isupper())

    if end - start > 2 and _opens(tokens, start) and not _has_capital(tokens[start + 1]):  # "Votó el Consejo"
        start += 1
    while start < end and is_filler(start):
        start += 1
    while start < end and is_filler(end - 1):
        end -= 1
    if wording.capitalizes_nouns:  # "Kanzlerin Ada Lunn", "der Regierung Geld"
        offices = [at + 1 for at in range(start, end - 1) if tokens[at].lower().endswith(wording.offices)]
        if offices:
            start = offices[-1]
        elif end - start > 1 and _follows_determiner(tokens, start, language):
            start += 1
    return start, end


def _opens(tokens: list[str], at: int) -> bool:
    return at == 0 or tokens[at - 1] in _OPENS_CLAUSE


def _follows_determiner(tokens: list[str], at: int, language: str) -> bool:
    """Where nouns have capitals, any words in lower case between the two are adjectives. A number counts too."""
    wording = wording_of(language)
    for token in reversed(tokens[max(at - 3, 0) : at]):
        if token.lower() in wording.determiners or (token.isdigit() and wording.capitalizes_nouns):
            return True
        if token not in "'’" and not (wording.capitalizes_nouns and token.islower()):
            return False
    return False
