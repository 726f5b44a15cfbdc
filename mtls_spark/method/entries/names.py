"""A story's name, as a desk would file it, and its three-word label: from the phrases of its titles and leads.

An article is a row with `title`, `lead_text`, `source` and `language`. The oldest come first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.text.terms import is_stop_word, words
from mtls_spark.text.titles import bare_title, is_title_case

Phrase = tuple[str, ...]  # in lower case, and without plural endings

_GROWTH = 1.5  # a story is named again when it has grown by this factor, and keeps its name in between
_LONGEST = 4  # words in a phrase
_IN_LEAD_ONLY = 0.6  # what a phrase counts for in an article whose title lacks it
_WHOLE = 0.55  # a longer phrase replaces a shorter one if it has this share of its uses
_SECOND_PART = 0.3  # a name's second part has this share of the first one's weight
_NOUN = 0.12  # a common word is a noun if so many of its uses plainly are
_WORD = re.compile(r"(?:[A-Z]\.){2,}|[^\W_]+(?:[-&][^\W_]+|['’](?!s\b)[^\W_]+)*|['’]s\b|\S")
_NO_NOUN = ("ed", "ly", "ous", "ive", "ful", "ical", "est")


@dataclass(frozen=True)
class _Phrases:
    weight: Counter[Phrase]  # the articles that use it
    in_titles: Counter[Phrase]
    spellings: dict[Phrase, Counter[str]]  # where capitals show names
    anywhere: dict[Phrase, str]
    language: str

    def spelled(self, phrase: Phrase) -> str:
        seen = self.spellings.get(phrase)
        if seen:
            return min(seen, key=lambda spelling: (-seen[spelling], spelling))
        return self.anywhere[phrase] if len(phrase) == 1 else " ".join(self.spelled((word,)) for word in phrase)

    def is_name(self, phrase: Phrase) -> bool:
        if phrase[-1:] not in self.spellings and phrase[-1] in shipped_lexicon().noun_share:
            return False  # it has only opened sentences
        return not self.spelled(phrase[-1:]).islower()

    def is_noun(self, phrase: Phrase) -> bool:
        word = self.spelled(phrase).rpartition(" ")[2].lower()
        if self.language != "en":
            return len(word) > 4
        return shipped_lexicon().noun_share.get(word, not word.endswith(_NO_NOUN)) >= _NOUN

    def telling(self, phrase: Phrase) -> float:
        """Its weight, less for a word that all news uses."""
        return self.weight[phrase] * (1 if self.is_name(phrase) else _rarity(phrase[-1], self.language))


def name_and_label(articles: Sequence[Row]) -> tuple[str, str]:
    """The name is the heaviest proper name and the heaviest noun phrase, as far as each is shared: "Norbury dam"."""
    phrases = _count_phrases(articles[: _named_at(len(articles))])
    single = sorted((phrase for phrase in phrases.weight if len(phrase) == 1), key=lambda p: (-phrases.weight[p], p))
    usable = [one for one in single[:40] if phrases.is_name(one) or phrases.is_noun(one)] or single
    usable.sort(key=lambda phrase: -phrases.telling(phrase))
    if not usable:
        text = " ".join((articles[0]["title"] or articles[0]["lead_text"] or "").split()[:3])
        return text, text
    name = _name(usable, phrases)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name, _label(usable[:3], phrases)


def _named_at(n_articles: int) -> int:
    size = 3
    while int(size * _GROWTH + 0.5) <= n_articles:
        size = int(size * _GROWTH + 0.5)
    return size


def _name(single: Sequence[Phrase], phrases: _Phrases) -> str:
    counts = phrases.in_titles or phrases.weight
    first = _whole(single[0], counts, phrases)
    bar = _SECOND_PART * phrases.telling(single[0])
    whole_name = _whole(first, phrases.weight, phrases)
    rest = [
        one for one in single if one[0] not in whole_name and phrases.telling(one) >= bar and phrases.weight[one] > 1
    ]
    others = [whole for one in rest if not set(whole := _whole(one, counts, phrases)) & set(first)]
    if len(first) > 2 or (len(first) == 2 and phrases.is_name(first[:1]) != phrases.is_name(first)):
        return phrases.spelled(first)
    for other in others:
        if phrases.is_name(other) != phrases.is_name(first) and len(first + other) <= _LONGEST + 1:
            proper, noun = (first, other) if phrases.is_name(first) else (other, first)
            return (" " if phrases.language == "en" else ": ").join(map(phrases.spelled, (proper, noun)))
    if others and len(first) == 1 and 2 * phrases.weight[others[0]] >= phrases.weight[first]:
        return (" and " if phrases.language == "en" else ", ").join(map(phrases.spelled, (first, others[0])))
    return phrases.spelled(whole_name)


def _whole(phrase: Phrase, counts: Counter[Phrase], phrases: _Phrases) -> Phrase:
    """Grow a phrase by the words that mostly stand beside it. Half of a proper name is given its other half sooner."""
    uses = counts[phrase]
    while True:
        longer = [
            (n, one)
            for one, n in counts.items()
            if n > 1
            and len(one) > len(phrase)
            and phrase in (one[1:], one[:-1], one[2:], one[:-2])
            and n >= _WHOLE * uses
        ]
        longer = [(n, one) for n, one in longer if phrases.is_name(one) or phrases.is_noun(one)]
        if not longer:
            return phrase
        phrase = max(longer)[1]


def _label(single: Sequence[Phrase], phrases: _Phrases) -> str:
    """The halves of a name keep their order."""
    ordered = sorted(single, key=lambda one: sum(phrases.weight[other + one] > 1 for other in single))
    return " ".join(map(phrases.spelled, ordered))


def _count_phrases(articles: Sequence[Row]) -> _Phrases:
    languages = Counter("en" if article["language"] == "und" else article["language"] for article in articles)
    language = min(languages, key=lambda code: (-languages[code], code))
    found = _Phrases(Counter(), Counter(), defaultdict(Counter), {}, language)
    for article in articles:
        if article["language"] not in (language, "und"):
            continue
        title = bare_title(article["title"] or "", article["source"])
        own: dict[Phrase, float] = {}
        for text, weight in ((article["lead_text"] or "", _IN_LEAD_ONLY if title else 1), (title, 1)):
            shows_names = not is_title_case(text)
            for phrase, spelling, opens in _phrases_in(text, language):
                own[phrase] = weight
                found.anywhere.setdefault(phrase, spelling)
                if shows_names and not opens:
                    found.spellings[phrase][spelling] += 1
        found.weight.update(own)
        found.in_titles.update(phrase for phrase, weight in own.items() if title and weight == 1)
    return found


def _phrases_in(text: str, language: str) -> Iterator[tuple[Phrase, str, bool]]:
    """Yield each run of words without a stop word or a mark, its spelling, and whether it opens a sentence."""
    spaced = " " in text
    tokens = _WORD.findall(text) if spaced else words(text)
    stems = [_stem(token, language) for token in tokens]
    for start, stem in enumerate(stems):
        if stem and stem != "of":
            opens = start == 0 or tokens[start - 1] in ".:?!‘“\"'"
            for end in range(start + 1, min(start + (_LONGEST if spaced else 1), len(tokens)) + 1):
                if not stems[end - 1]:
                    break
                if stems[end - 1] != "of":
                    yield tuple(stems[start:end]), " ".join(tokens[start:end]), opens


@lru_cache(maxsize=1 << 16)
def _stem(word: str, language: str) -> str:
    """Return "" for what cannot be in a name."""
    lower = word.lower().replace(".", "")
    if lower in ("of", "new") or (word.isupper() and len(lower) > 1):
        return lower
    if len(lower) < 2 or not lower[0].isalpha() or is_stop_word(lower, language):
        return ""
    return lower[:-1] if len(lower) > 4 and lower.endswith("s") and not lower.endswith("ss") else lower


def _rarity(stem: str, language: str) -> float:
    """1 for a rare word, and down to a quarter for one that every twentieth article opens with."""
    return 1 / (1 + 60 * shipped_lexicon().use.get(stem, 0)) if language == "en" else 1
