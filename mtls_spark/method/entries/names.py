"""A story's name, as a desk would file it, and its three-word label: from the phrases of its titles and leads.

An article is a row as `headlines` takes it. The oldest come first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, permutations

from mtls_spark.method.entries.headlines import headline
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.text.terms import is_stop_word, words
from mtls_spark.text.titles import bare_title, is_title_case

Phrase = tuple[str, ...]  # in lower case, and without plural endings

_GROWTH = 1.5  # a story is named again when it has grown by this factor, and keeps its name in between
_SMALL = 8  # articles
_LONGEST = 4  # words in a phrase
_IN_LEAD_ONLY = 0.6  # what a phrase counts for in an article whose title lacks it
_WHOLE = 0.55  # a longer phrase replaces a shorter one if it has this share of its uses
_SECOND_PART = 0.3  # a name's second part has this share of the first one's weight,
_SECOND_ALIKE = 0.6  # or this, if both are proper names or both are not
MANY_STORIES, MANY_STORIES_SHARE = 5, 0.07  # at least so many of those in the news at the time
_EVERYWHERE = 0.35  # what a proper name counts for if many stories have it
_OFFICE = 0.4  # the share of its uses that introduce a name
_EVENT = 0.025  # a noun names an event if so many of its uses plainly do
_NOUN = 0.12  # a common word is a noun if so many of its uses plainly are
_WORD = re.compile(r"(?:[A-Z]\.){2,}|[^\W_]+(?:[-&][^\W_]+|['’](?!s\b)[^\W_]+)*|['’]s\b|\S")
_SECTION = re.compile(r"^[A-Z]{5,}: ")  # "OPINION: "
_NO_NOUN = ("ed", "ly", "ous", "ive", "ful", "ical", "est")


@dataclass(frozen=True)
class _Phrases:
    weight: Counter[Phrase]  # the articles that use it
    in_titles: Counter[Phrase]
    in_leads: Counter[Phrase]
    before_name: Counter[Phrase]  # in leads
    spellings: dict[Phrase, Counter[str]]  # where capitals show names
    anywhere: dict[Phrase, str]
    language: str
    everywhere: frozenset[str]  # the words of names that many stories have

    def spelled(self, phrase: Phrase) -> str:
        seen = self.spellings.get(phrase)
        if seen:
            return min(seen, key=lambda spelling: (-seen[spelling], spelling))
        if len(phrase) > 1:
            return " ".join(self.spelled((word,)) for word in phrase)
        return self.anywhere.get(phrase, phrase[0])  # "of" is no phrase by itself

    def is_name(self, phrase: Phrase) -> bool:
        if phrase[-1:] not in self.spellings and phrase[-1] in shipped_lexicon().noun_share:
            return False  # it has only opened sentences
        return not self.spelled(phrase[-1:]).islower()

    def is_noun(self, phrase: Phrase) -> bool:
        word = self.spelled(phrase).rpartition(" ")[2].lower()
        if self.language != "en":
            return len(word) > 4
        shares = shipped_lexicon().noun_share
        if word in shares:
            return shares[word] >= _NOUN
        # A title's verb is in the present tense, which the leads do not use.
        return not word.endswith(_NO_NOUN) and (phrase[-1:] in self.in_leads or not self.in_leads)

    def stands_alone(self, word: Phrase) -> bool:
        """A stop word may be part of a name, as in "Six Nations", but is none by itself."""
        return bool(_stem(self.spelled(word), self.language)) and word != ("new",)

    def is_event(self, phrase: Phrase) -> bool:
        return self.language == "en" and shipped_lexicon().event_share.get(phrase[-1], 0) >= _EVENT

    def is_office(self, phrase: Phrase) -> bool:
        """Whether it mostly introduces a name, as "President" and "the chancellor" do."""
        return self.language != "de" and self.before_name[phrase] > _OFFICE * self.in_leads[phrase]

    def telling(self, phrase: Phrase) -> float:
        """Its weight, less for a word that all news uses: down to a quarter for one in every twentieth opening."""
        if self.is_name(phrase):
            return self.weight[phrase] * (_EVERYWHERE if phrase[-1] in self.everywhere else 1)
        use = shipped_lexicon().use.get(phrase[-1], 0) if self.language == "en" and not self.is_event(phrase) else 0
        return self.weight[phrase] / (1 + 60 * use)


def name_and_label(articles: Sequence[Row], everywhere: Collection[str] = ()) -> tuple[str, str]:
    """The name is the heaviest proper name and the heaviest noun phrase, as far as each is shared: "Norbury dam".

    `everywhere` lists the names that many of the crawl's stories have, and that so tell little of this one.
    """
    articles = articles[: _named_at(len(articles))]
    phrases = _count_phrases(articles, everywhere)
    single = sorted((phrase for phrase in phrases.weight if len(phrase) == 1), key=lambda p: (-phrases.weight[p], p))
    single = [one for one in single[:60] if phrases.stands_alone(one)]
    usable = [one for one in single if not phrases.is_office(one) and (phrases.is_name(one) or phrases.is_noun(one))]
    usable = usable or single
    usable.sort(key=lambda phrase: -phrases.telling(phrase) - 0.1 * phrases.in_titles[phrase])
    if not usable:
        text = " ".join((articles[0]["title"] or articles[0]["lead_text"] or "").split()[:3])
        return text, text
    name = _name(usable, phrases)
    if " " not in name and len(articles) <= _SMALL:
        name = _with_a_word_of(headline(articles), name, phrases)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name, _label(usable[:3], phrases)


def _named_at(n_articles: int) -> int:
    size = 3
    while int(size * _GROWTH + 0.5) <= n_articles:
        size = int(size * _GROWTH + 0.5)
    return size


def _name(single: Sequence[Phrase], phrases: _Phrases) -> str:
    first, weight = _whole(single[0], phrases), phrases.telling(single[0])
    proper = phrases.is_name(first)
    if phrases.is_name(first[:1]) != proper:  # it has both parts already
        return phrases.spelled(first)
    taken = {word[:4] for word in (*first, *_grown(first, phrases.weight, phrases))}
    counts = phrases.in_titles or phrases.weight
    shared = [one for one in single[1:12] if counts[one] >= max(2, _SECOND_PART * counts[single[0]] / 2)]
    wholes = [(phrases.telling(one) / weight, _whole(one, phrases)) for one in shared]
    others = [
        (share, whole)
        for share, whole in wholes
        if not phrases.is_office(whole) and taken.isdisjoint(word[:4] for word in whole)
    ]
    english = phrases.language == "en"
    bar = _SECOND_PART if proper or len(first) > 1 else 0  # one common noun names nothing
    for share, other in others:
        if phrases.is_name(other) != proper and share >= bar and len(first + other) <= _LONGEST + 1:
            if phrases.is_name(other[:1]) == proper:
                continue
            parts = [first, other] if proper else [other, first]
            events = [one for part, one in others if part >= _SECOND_PART and phrases.is_event(one) and len(one) == 1]
            if not phrases.is_event(parts[1]) and len(first + other) < _LONGEST:
                parts += [one for one in events[:1] if one[0] not in other]  # "Norbury train" and "crash"
            return (" " if english else ": ").join(map(phrases.spelled, parts))
    if others and others[0][0] >= (_SECOND_ALIKE if len(first) > 1 else _SECOND_PART) and len(first) < 3:
        joint = ", " if not english else " and " if proper else " "
        if phrases.is_name(others[0][1]) == proper and (proper or len(first) == 1):
            return joint.join(map(phrases.spelled, (first, others[0][1])))
    return phrases.spelled(first if len(first) > 1 else _grown(first, phrases.weight, phrases, 2))


def _with_a_word_of(title: str, name: str, phrases: _Phrases) -> str:
    """A few articles may share one word alone. Their headline then gives the missing noun or proper name."""
    stem = _stem(name, phrases.language)
    proper = not name.islower()
    found = [one for one, *_ in _phrases_in(title, phrases.language, False) if len(one) == 1 and one in phrases.weight]
    wanted = [
        one
        for one in found
        if one[0][:4] != stem[:4]
        and phrases.is_name(one) != proper
        and (phrases.is_noun(one) if proper else not phrases.is_office(one))
    ]
    if not wanted or phrases.language != "en":
        return name
    best = max(wanted, key=lambda one: phrases.telling(one) * (1 + phrases.is_event(one)))
    return f"{name} {phrases.spelled(best)}" if proper else f"{phrases.spelled(best)} {name}"


def _whole(word: Phrase, phrases: _Phrases) -> Phrase:
    """Give a word the phrase that it has in the titles. The first half of a proper name always gets the second."""
    phrase = _grown(word, phrases.in_titles or phrases.weight, phrases)
    longer = _grown(phrase, phrases.weight, phrases, len(phrase) + 1)
    return longer if longer[: len(phrase)] == phrase and phrases.is_name(longer) else phrase


def _grown(phrase: Phrase, counts: Counter[Phrase], phrases: _Phrases, most: int = _LONGEST) -> Phrase:
    """Grow a phrase by the words that mostly stand beside it."""
    bar = max(_WHOLE * counts[phrase], 1.1)
    frequent = [(n, one) for one, n in counts.items() if n >= bar and len(phrase) < len(one) <= most]
    around = [
        (len(one), n, one)
        for n, one in frequent
        if any(one[at : at + len(phrase)] == phrase for at in range(len(one)))
        and (phrases.is_name(one) or phrases.is_noun(one))
        and (phrases.is_name(one[:1]) or not phrases.is_name(one))
    ]
    return max(around)[2] if around else phrase


def _label(single: Sequence[Phrase], phrases: _Phrases) -> str:
    """The halves of a name keep their order."""
    ordered = max(permutations(single), key=lambda order: sum(phrases.weight[a + b] for a, b in pairwise(order)))
    return " ".join(map(phrases.spelled, ordered))


def _count_phrases(articles: Sequence[Row], everywhere: Collection[str]) -> _Phrases:
    languages = Counter("en" if article["language"] == "und" else article["language"] for article in articles)
    language = min(languages, key=lambda code: (-languages[code], code))
    common = frozenset(_stem(word, language) for name in everywhere for word in name.split())
    found = _Phrases(Counter(), Counter(), Counter(), Counter(), defaultdict(Counter), {}, language, common)
    for article in articles:
        if article["language"] not in (language, "und"):
            continue
        title = _SECTION.sub("", bare_title(article["title"] or "", article["source"]))
        own: dict[Phrase, float] = {}
        for text, weight in ((article["lead_text"] or "", _IN_LEAD_ONLY if title else 1), (title, 1)):
            shows_names = not is_title_case(text)
            for phrase, spelling, opens, before_name in _phrases_in(text, language, shows_names):
                own[phrase] = weight
                if text is not title:
                    found.in_leads[phrase] += 1
                    found.before_name[phrase] += before_name
                found.anywhere.setdefault(phrase, spelling)
                if shows_names and not opens:
                    found.spellings[phrase][spelling] += 1
        found.weight.update(own)
        found.in_titles.update(phrase for phrase, weight in own.items() if title and weight == 1)
    return found


def _phrases_in(text: str, language: str, shows_names: bool) -> Iterator[tuple[Phrase, str, bool, bool]]:
    """Yield each run of words without a stop word or a mark, its spelling, whether it opens a sentence, and whether a
    name follows it."""
    spaced = " " in text
    tokens = _WORD.findall(text) if spaced else words(text)
    stems = [_stem(token, language) for token in tokens]
    for at, token in enumerate(tokens):
        if at and shows_names and token.istitle() and len(token) > 2 and not token.endswith("day"):
            stems[at] = stems[at] or token.lower()
    padded = [*tokens, "", ""]
    # A comma may stand between an office and its holder, but after a name it starts a list or an address.
    name_at = [
        padded[at + (padded[at] == "," and padded[at - 1].islower())][:1].isupper() for at in range(len(tokens) + 1)
    ]
    for start, stem in enumerate(stems):
        if stem and stem != "of":
            opens = start == 0 or tokens[start - 1] in ".:?!‘“\"'"
            for end in range(start + 1, min(start + (_LONGEST if spaced else 1), len(tokens)) + 1):
                if not stems[end - 1]:
                    break
                if stems[end - 1] != "of":
                    yield tuple(stems[start:end]), " ".join(tokens[start:end]), opens, name_at[end]


@lru_cache(maxsize=1 << 16)
def _stem(word: str, language: str) -> str:
    """Return "" for what cannot be in a name."""
    lower = word.lower().replace(".", "")
    if lower in ("of", "new") or (word.isupper() and len(lower) > 1):
        return lower
    if len(lower) < 2 or not lower[0].isalpha() or is_stop_word(lower, language):
        return ""
    return lower[:-1] if len(lower) > 4 and lower.endswith("s") and not lower.endswith("ss") else lower
