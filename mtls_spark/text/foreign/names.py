"""What `text.names` must know of a language other than English.

Spanish also capitalizes "el Gobierno", and German every noun, so one word alone must give some sign that it is a name.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from mtls_spark.text.foreign.vocabulary import place_in_english, stem, stop_words, without_accents
from mtls_spark.text.foreign.wording import wording_of

Mention = tuple[tuple[str, ...], bool]  # its words, and whether it is certain to be a name

_LONGEST_PLACE = 5  # words
_ROOT, _ENDING = 4, 3  # an adjective's stem shares at least so many letters with its place, and adds at most so many


def split_at_places(words: Sequence[str], language: str) -> Iterator[tuple[Sequence[str], bool]]:
    """Yield a run's pieces, and whether each is a place or an acronym: "Gobierno de Egipto" holds one, and is none."""
    start = at = 0
    while at < len(words):
        stops = range(min(at + _LONGEST_PLACE, len(words)), at, -1) if words[at][0].isupper() else ()
        stop = next((stop for stop in stops if place_in_english(" ".join(words[at:stop]), language)), None)
        if stop := stop or (at + 1) * (words[at].isupper() and len(words[at]) > 2):
            yield from ((words[start:at], False), (words[at:stop], True))
            start = stop
        at = stop or at + 1
    yield words[start:], False


def without_nouns(mentions: Sequence[Mention], text: str, language: str) -> Iterator[Mention]:
    """Doubt a word that the text puts after a determiner. Where all nouns have capitals, doubt one that comes only
    once, and part a name from a noun before it ("der Trainerin Ada Lunn") or after it ("Lunns Rede")."""
    wording, times = wording_of(language), Counter(words for words, certain in mentions if certain)
    nouns = set(wording.after_determiner.findall(text))
    surnames = {words[-1] for words in times if len(words) > 1}
    for words, certain in mentions:
        if wording.capitalizes_nouns and not place_in_english(" ".join(words), language):
            bare = words[0].removesuffix("s")
            if bare != words[0] and (bare in surnames or place_in_english(bare, language)):
                words = (bare,)
            elif len(words) > 1 and (words[0] in nouns or words[-1] in nouns):
                words = words[1:]
            certain = certain and (len(words) > 1 or (times[words] > 1 and not words[0].endswith(wording.noun_endings)))
        by_itself = place_in_english(" ".join(words), language) or words[0].isupper()
        yield words, bool(by_itself or (certain and (len(words) > 1 or words[0] not in nouns)))


def count_adjectives(names: Collection[str], text: str, language: str) -> Counter[str]:
    """Count, under those of the names that are places, the words made from them: sirio, egipcio, yemení, syrische."""
    roots = {
        without_accents(place.lower())[: max(_ROOT, len(stem(place.lower(), language)) - 1)]: place
        for place in sorted(names)
        if place_in_english(place, language)
    }
    counts, starts = Counter[str](), {root[:2] for root in roots}
    for word, n in Counter(filter(str.islower, re.findall(r"\w+", text))).items():
        if without_accents(word[:2]) in starts and word not in stop_words(language):
            own = without_accents(stem(word, language))
            sizes = range(len(own), max(_ROOT, len(own) - _ENDING) - 1, -1)
            if place := next((roots[own[:size]] for size in sizes if own[:size] in roots), None):
                counts[place] += n
    return counts
