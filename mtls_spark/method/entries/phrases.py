"""The phrases of a timeline's titles and leads, and how its articles use each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, count

from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.wording import shipped_lexicon
from mtls_spark.text.terms import is_stop_word, words
from mtls_spark.text.titles import bare_title, is_title_case

Phrase = tuple[str, ...]  # in lower case

LONGEST = 5  # tokens
_TOKEN = re.compile(r"(?:[A-Z]\.){2,}|[^\W_]+(?:[-&][^\W_]+|['’](?!s\b)[^\W_]+)*|['’]s\b|\S")
LINKS = frozenset(("of", "and", "in", "on", "at", "for", "the", "'s"))  # the English stop words that a name may hold
_OPENERS = frozenset(".:?!|‘“\"'–—-")
_OF_PLACE = frozenset(("in", "near", "across"))


@dataclass(frozen=True)
class Text:
    """A title or a lead, with an empty token at each end."""

    article: int
    is_title: bool
    shows_names: bool  # it does not give every word a capital
    tokens: list[str]
    lower: tuple[str, ...]
    telling: list[bool]  # it may begin or end a name


Use = tuple[Text, int]  # and where in it the phrase starts


class Phrases:
    """`uses` has each phrase of the articles in their commonest language, and `articles` counts those that use it.

    `entities` counts the articles that have each whole name, anywhere in their text.
    """

    def __init__(self, articles: Sequence[Row]) -> None:
        languages = Counter("en" if one["language"] in ("und", None) else one["language"] for one in articles)
        self.language = min(languages, key=lambda code: (-languages[code], code))
        own = [one for one in articles if one["language"] in (self.language, "und", None)]
        self.n_articles = len(own)
        self.uses: dict[Phrase, list[Use]] = {}
        self.articles: dict[Phrase, int] = {}
        for number, one in enumerate(own):
            for text in self._read(number, one):
                self._add(text)
        self.entities = Counter(
            tuple(_TOKEN.findall(name["entity"].lower())) for one in own for name in one["entities"] or ()
        )
        self._spellings: dict[str, str] = {}

    @cached_property
    def weights(self) -> dict[str, float]:
        """Weigh each word by its articles, and by its titles again. One that all news uses counts for less."""
        use = shipped_lexicon().use if self.language == "en" else {}
        return {
            word: (self.articles[phrase] + sum([text.is_title for text, _ in uses]) - 0.5)
            / (1 + 30 * use[word] if word in use and not self.is_name(word) else 1)
            for phrase, uses in self.uses.items()
            if len(phrase) == 1 and (word := phrase[0])
        }

    def spelled(self, phrase: Phrase) -> str:
        """Spell a phrase as most of its uses do, where capitals show names."""
        text, start = self.uses[phrase][0]
        given = zip(phrase, text.tokens[start:], text.telling[start:], strict=False)
        spelled = (self.word(word) if telling else token if word == "'s" else word for word, token, telling in given)
        return re.sub(r" (?=['’]s\b)", "", " ".join(spelled))

    def word(self, word: str) -> str:
        if word not in self._spellings:
            uses = self.uses.get((word,), [])
            shown = [text.tokens[at] for text, at in uses if text.shows_names and not _opens(text, at)]
            if not shown and uses:
                first = uses[0][0].tokens[uses[0][1]]
                shown = [word if word in shipped_lexicon().use and first.istitle() else first]
            self._spellings[word] = max(dict.fromkeys(shown or [word]), key=shown.count)
        return self._spellings[word]

    def is_name(self, word: str) -> bool:
        return self.word(word) != word or word.isdecimal()

    def is_place(self, word: str) -> bool:
        """Whether the articles say that something happened in it."""
        return any(
            text.lower[at - 1] in _OF_PLACE or (text.lower[at - 2] in _OF_PLACE and text.tokens[at - 1].istitle())
            for text, at in self.uses.get((word,), ())
            if text.lower[at + 1] != "'s" and not text.telling[at + 1]
        )

    def _read(self, number: int, article: Row) -> Iterator[Text]:
        for is_title, text in (
            (True, bare_title(article["title"] or "", article["source"])),
            (False, article["lead_text"]),
        ):
            if text:
                tokens = ["", *(_TOKEN.findall(text) if " " in text else words(text)), ""]
                shows_names = not is_title_case(text)
                # A capital makes a name even of a stop word: "Six Nations", "New Orleans".
                telling = [_is_telling(token, self.language) for token in tokens]
                for at, token in enumerate(tokens if shows_names else ()):
                    if not telling[at] and token.istitle():
                        telling[at] = _is_part_of_name(*tokens[at - 1 : at + 2])
                lower = tuple([token.lower().replace("’", "'") for token in tokens])
                yield Text(number, is_title, shows_names, tokens, lower, telling)

    def _add(self, text: Text) -> None:
        """Note each of its phrases. The texts of an article must come together."""
        lower, telling, english = text.lower, text.telling, self.language == "en"
        for start in compress(count(), telling):
            use = text, start
            for at in range(start, start + LONGEST):
                if telling[at] or (lower[at].isdecimal() and _is_version(text, at)):
                    if (uses := self.uses.get(phrase := lower[start : at + 1])) is None:
                        self.uses[phrase], self.articles[phrase] = [use], 1
                    else:
                        self.articles[phrase] += uses[-1][0].article != text.article
                        uses.append(use)
                elif not (lower[at] in LINKS if english else lower[at].isalpha()):
                    break


def _is_version(text: Text, at: int) -> bool:
    """Whether the number at a place may be part of the name before it: "Terminal 5"."""
    return text.tokens[at - 1] != text.lower[at - 1] and not _goes_on(text, at)


def _goes_on(text: Text, at: int) -> bool:
    return text.lower[at + 1] in (",", ".", "%") and (text.lower[at + 1] == "%" or text.lower[at + 2][:1].isdigit())


def _opens(text: Text, at: int) -> bool:
    return at == 1 or text.tokens[at - 1] in _OPENERS


def _is_part_of_name(before: str, token: str, after: str) -> bool:
    capital = bool(before) and before not in _OPENERS and len(token) > 2
    return capital and (not _is_time(token) or (after.istitle() and not _is_time(after)))


def _is_time(token: str) -> bool:
    return token.endswith(("day", "uary", "ember")) or token in ("March", "April", "June", "July", "August", "October")


@lru_cache(maxsize=1 << 16)
def _is_telling(token: str, language: str) -> bool:
    if len(token) < 2 or not token[0].isalpha() or token.endswith(("n't", "n’t")):
        return False
    return token.isupper() or not is_stop_word(token.lower(), language)
