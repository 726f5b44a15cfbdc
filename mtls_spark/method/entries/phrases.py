"""The phrases of a story's titles and leads: how often each is used, and whether it is a name, a noun or an event."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from mtls_spark.method.entries.rows import Row, opening_of
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.text.foreign.names import plain_wording
from mtls_spark.text.foreign.wording import wording_of
from mtls_spark.text.terms import is_stop_word, words
from mtls_spark.text.titles import bare_title, is_title_case

Phrase = tuple[str, ...]  # in lower case, and without plural endings

LONGEST = 4  # words in a phrase
_IN_LEAD_ONLY = 0.6  # what a phrase counts for in an article whose title lacks it
_EVERYWHERE = 0.35  # what a proper name counts for if many stories have it
_OFFICE = 0.4  # the share of its uses that introduce a name
_EVENT = 0.025  # a noun names an event if so many of its uses plainly do
_NOUN = 0.12  # a common word is a noun if so many of its uses plainly are
_WORD = re.compile(r"(?:[A-Z]\.){2,}|[^\W_]+(?:[-&][^\W_]+|['’](?!s\b)[^\W_]+)*|['’]s\b|\S")
_SECTION = re.compile(r"^[A-Z]{5,}: ")  # "OPINION: "
_BEFORE_NOUN = frozenset(
    ("the", "a", "an", "of", "in", "on", "for", "over", "with", "at", "after", "its", "his", "her")
)
_BEFORE_VERB = frozenset(("to", "will", "would", "could", "should", "must", "can", "may", "not", "who"))
_NO_NOUN = ("ed", "ly", "ous", "ive", "ful", "ical", "est")


@dataclass(frozen=True)
class Phrases:
    weight: Counter[Phrase]  # the articles that use it
    in_titles: Counter[Phrase]
    in_leads: Counter[Phrase]
    before_name: Counter[Phrase]  # in leads
    as_noun: Counter[str]  # the uses of a word that look like a noun's, less those that look like a verb's
    spellings: dict[Phrase, list[str]]  # each use, where capitals show names
    anywhere: dict[Phrase, str]
    language: str
    everywhere: frozenset[str]  # the words of names that many stories have

    def spelled(self, phrase: Phrase) -> str:
        seen = self.spellings.get(phrase)
        if seen:
            return max(sorted(set(seen)), key=seen.count)
        if len(phrase) > 1:
            return " ".join(self.spelled((word,)) for word in phrase)
        return self.anywhere.get(phrase, phrase[0])  # "of" is no phrase by itself

    def is_name(self, phrase: Phrase) -> bool:
        if phrase[-1:] not in self.spellings and (
            phrase[-1] in shipped_lexicon().noun_share or (self.in_leads and phrase[-1:] not in self.in_leads)
        ):
            return False  # it has only opened sentences, or stood in titles that give every word a capital
        return not self.spelled(phrase[-1:]).islower()

    def is_noun(self, phrase: Phrase) -> bool:
        word = self.spelled(phrase).rpartition(" ")[2].lower()
        if self.language != "en":
            return len(word) > 4 and not wording_of(self.language).capitalizes_nouns
        if self.as_noun[phrase[-1]] < 0:
            return False
        shares = shipped_lexicon().noun_share
        if word in shares:
            return shares[word] >= _NOUN
        # A title's verb is in the present tense, which the leads do not use.
        return not word.endswith(_NO_NOUN) and (phrase[-1:] in self.in_leads or not self.in_leads)

    def stands_alone(self, word: Phrase) -> bool:
        """A stop word may be part of a name, as in "Six Nations", but is none by itself."""
        return bool(stem_of(self.spelled(word), self.language)) and word != ("new",)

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


def count_phrases(articles: Sequence[Row], everywhere: Collection[str]) -> Phrases:
    languages = Counter("en" if article["language"] == "und" else article["language"] for article in articles)
    language = min(languages, key=lambda code: (-languages[code], code))
    common = frozenset(stem_of(word, language) for name in everywhere for word in name.split())
    found = Phrases(Counter(), Counter(), Counter(), Counter(), Counter(), defaultdict(list), {}, language, common)
    articles = [article for article in articles if article["language"] in (language, "und")]
    reword = str if language == "en" else plain_wording(list(map(opening_of, articles)), language)
    for article in articles:
        title = reword(_SECTION.sub("", bare_title(article["title"] or "", article["source"])))
        own: dict[Phrase, float] = {}
        for text, weight in ((reword(article["lead_text"] or ""), _IN_LEAD_ONLY if title else 1), (title, 1)):
            shows_names = not is_title_case(text)
            for before, word in pairwise(text.lower().split()):
                if before in _BEFORE_NOUN or before in _BEFORE_VERB:
                    found.as_noun[stem_of(word, language)] += 1 if before in _BEFORE_NOUN else -1
            uses = list(phrases_in(text, language, shows_names))
            if text is not title:
                found.in_leads.update([phrase for phrase, _, _, _ in uses])
                found.before_name.update([phrase for phrase, _, _, before_name in uses if before_name])
            for phrase, spelling, opens, _ in uses:
                own[phrase] = weight
                found.anywhere.setdefault(phrase, spelling)
                if shows_names and not opens:
                    found.spellings[phrase].append(spelling)
        found.weight.update(own)
        found.in_titles.update(phrase for phrase, weight in own.items() if title and weight == 1)
    return found


def phrases_in(text: str, language: str, shows_names: bool) -> Iterator[tuple[Phrase, str, bool, bool]]:
    """Yield each run of words without a stop word or a mark, its spelling, whether it opens a sentence, and whether a
    name follows it."""
    spaced = " " in text
    tokens = _WORD.findall(text) if spaced else words(text)
    stems = [stem_of(token, language) for token in tokens]
    for at, token in enumerate(tokens):
        if at and shows_names and token.istitle() and len(token) > 2 and not token.endswith("day"):
            stems[at] = stems[at] or token.lower()
    padded = [*tokens, "", ""]
    # A comma may stand between an office and its holder, but after a name it starts a list or an address.
    # So may the stop of a short form: "Sen. Lunn".
    joins = [
        (mark == "," and word.islower()) or (mark == "." and len(word) < 5) for word, mark in pairwise(["", *padded])
    ]
    name_at = [padded[at + joins[at]][:1].isupper() for at in range(len(tokens) + 1)]
    for start, stem in enumerate(stems):
        if stem and stem != "of":
            opens = start == 0 or tokens[start - 1] in ".:?!‘“\"'"
            for end in range(start + 1, min(start + (LONGEST if spaced else 1), len(tokens)) + 1):
                if not stems[end - 1]:
                    break
                if stems[end - 1] != "of":
                    yield tuple(stems[start:end]), " ".join(tokens[start:end]), opens, name_at[end]


@lru_cache(maxsize=1 << 16)
def stem_of(word: str, language: str) -> str:
    """Return "" for what cannot be in a name."""
    lower = word.lower().replace(".", "")
    if lower in ("of", "new") or (word.isupper() and len(lower) > 1):
        return lower
    if len(lower) < 2 or not lower[0].isalpha() or is_stop_word(lower, language):
        return ""
    return lower[:-1] if len(lower) > 4 and lower.endswith("s") and not lower.endswith("ss") else lower
