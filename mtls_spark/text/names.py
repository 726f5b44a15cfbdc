"""The names in an article, whole: "Donald Trump", "Bank of England", "UK".

A name is a run of capitalized words. The article itself settles the doubtful cases: whether the first word of a
sentence is a name, and whom a bare surname means.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache, partial

from mtls_spark.text.foreign.names import Mention, count_adjectives, split_at_places, without_nouns
from mtls_spark.text.foreign.vocabulary import calendar_words, is_english, place_in_english
from mtls_spark.text.foreign.wording import wording_of
from mtls_spark.text.terms import is_stop_word, term_of

_READ = 8000  # characters
_UPPER = "".join(filter(str.isupper, map(chr, (*range(0x530), *range(0x1E00, 0x1F00)))))  # Latin, Greek and Cyrillic
_GOES_ON = rf"\w*(?:[&'’][{_UPPER}]\w*|-(?:[{_UPPER}]\w*|\d+|au)\b)*"
_SYLLABLE = r"(?:[cs]h|[b-hj-nprstw-z])?[ywh]?(?:a[eio]?|e[eiou]?|i(?:a[o]?|u)?|o[ou]?|u[aio]?)(?:ng|[klmnp])?"
_GIVEN_NAME = rf"(?=[A-Z])(?i:{_SYLLABLE})-{_SYLLABLE}\b"  # Korean or Chinese: "Min-seo", but not "Hamas-run"
_WORD = rf"(?:(?:[A-Z]\.){{2,}}|{_GIVEN_NAME}|(?:[ae]l-)?[{_UPPER}]{_GOES_ON})"
# The same without "al-", opening with one set of characters, which `re` finds far sooner than it tries alternatives.
_FIRST_WORD = rf"[{_UPPER}](?<![\w'’@#/.].)(?:(?<=[A-Z])\.(?:[A-Z]\.)+|{_GOES_ON})"
_PARTICLE = r"(?:of|&|d[aeiu]|d[ao]s|del|della|de l[ao]s?|v[ao]n(?: de[nr]?)?|ter|bint?|ibn|[ae]l|[A-Z]\.)"
# "for" and "and" join words only in a body's name: "Centre for Harbour Studies", "the Ports and Harbours Commission".
_BODIES = "Commission|Committee|Administration|Authority|Association|Board|Act"
_HEADS = ("Centre", "Center", "Centers", "Institute", "Department", "Office", "Agency", "Council")
_FOR = "|".join(f"(?<={head} )for" for head in _HEADS)
_AND = rf"(?<=[a-z] )and(?= \w+ (?:{_BODIES})\b)"
_ARABIC_ARTICLE = re.compile(rf"-(?<=[ae]l-)[{_UPPER}]")
_ELISION = re.compile(r"(?<!\bO)['’]")  # "l'Égypte"
_LOWER = re.compile("[a-z]{2,}")
_MID_SENTENCE = re.compile(r"(?<=[\w,;)%–—] )|(?<=[(-])")
_AFTER_PLACE_WORD = re.compile(r"(?<=\b(?:in|at|of) )|(?<=\bthe )|(?<=\b(?:from|near) )|(?<=across )")
_LONGEST = 5  # capitalized words; a longer run is a heading


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What precedes one of these is an office, and what follows is its holder: "Secretary of State Ada Lunn".
OFFICES = _set(
    """Mr Mrs Ms Miss Dr Prof Professor Sir Dame Lord Lady President Minister Secretary Chancellor Premier Senator Sen
    Rep Representative Congressman Congresswoman Gov Governor Mayor Speaker Leader Chairman Chairwoman Director Chief
    Judge Justice General Gen Colonel Col Lt Capt Captain Sgt Admiral Ambassador Commissioner Counsel Attorney Sheriff
    Officer CEO MP Adviser Democrat Republican Former Rev"""
)
_CALENDAR = _set(
    """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June July August
    September October November December Jan Feb Aug Sept Oct Nov Dec"""
)
_DATE = re.compile(rf" (?:{'|'.join(sorted(_CALENDAR))})\.?(?= \d)")
# A portfolio runs into its holder's name: "minister for Ports and Fisheries Ada Lunn".
_PORTFOLIO = re.compile(
    r" for(?<=(?:inister|cretary|ssioner) for) (?:(?:[A-Z]\w+,? ){1,3}and )?(?:[A-Z]\w+ ){1,3}(?=[A-Z][\w-]+ [A-Z])"
)
_SAINT = re.compile(r"\.(?<=\b[SMF]t\.)(?= [A-Z])")
_STREET = re.compile(r"[A-Z]\w+ St\Z")
_ASKS = re.compile(r"[^.!\n]{0,300}\?")
_SUFFIXES = _set("Inc Corp Co Ltd Plc PLC LLC AG SA NV Jr Sr")
_ALSO_GIVEN_NAMES = _set("Will Don Per")
_BEARINGS = _set("North South East West New Northern Southern Eastern Western Central Latin")


def find_names(text: str, title: str = "", language: str = "en") -> Counter[str]:
    """Count the mentions of each name. A short form counts under the whole name that the article gives.

    The title only adds to names that the text has: many titles capitalize every word.
    """
    text, english = text[:_READ], is_english(language)
    if english:
        text = _DATE.sub(",", text)  # "Pay April 15" holds no name, and "Theresa May" no date
        text = _PORTFOLIO.sub(", ", text)
        text = _SAINT.sub(lambda dot: "." * bool(_STREET.search(dot.string[: dot.start()][-30:])), text)
    else:
        text = _ELISION.sub(" ", text)
    found = _runs(language, bool(_ARABIC_ARTICLE.search(text))).finditer(text)
    runs = [(match[0], start := match.start(), _MID_SENTENCE.match(text, start)) for match in found]
    proper = {run.partition(" ")[0] for run, _, inside in runs if inside}
    is_common = partial(_is_common, text)
    mentions: list[Mention] = []
    places = set()
    for run, start, inside in runs:
        if not inside:
            first, _, rest = run.partition(" ")
            # "Fans of Manchester United", "Votó el Consejo"
            apart = first.endswith("s") and rest.startswith("of ") if english else rest[:1].islower()
            if first == "Will" and _ASKS.match(text, start):
                run = rest
            elif not (first in proper or first.isupper()) and (not rest or apart or is_common(first)):
                if not rest:
                    mentions.append(((first,), False))  # a name only if it proves to be the short form of one
                run = rest
        for words in _names_in(run, language):
            mentions.append((words, True))
            if len(words) == 1 and _AFTER_PLACE_WORD.match(text, start):
                places.add(words[0])  # "in Manchester" is not Manchester United
    if not english:
        mentions = list(without_nouns(mentions, text, language))
        places = {words[0] for words, _ in mentions if place_in_english(words[0], language)}
    counts, wholes = _tie(mentions, places, is_common, {"of", "for", *wording_of(language).particles})
    if not english:
        counts += count_adjectives(counts, text, language)
    for word in set(re.findall(r"\w+", title.replace(".", ""))):
        if name := wholes.get(word, word if word in counts else None):
            counts[name] += 1
    return counts


@cache
def _runs(language: str, with_arabic_article: bool) -> re.Pattern[str]:
    """The pattern that allows for "al-" before a first capital is the slower one."""
    own = "".join(f"|{word}" for word in sorted(wording_of(language).particles))
    others = rf"(?: (?:(?:{_PARTICLE}{own}|{_FOR}|{_AND}) )?{_WORD}){{0,7}}"
    return re.compile((rf"(?<![\w'’@#/.]){_WORD}" if with_arabic_article else _FIRST_WORD) + others)


def _is_common(text: str, word: str) -> bool:
    """Say whether the text also has this word in the letters a to z, after a space or a bracket."""
    word = word.lower()
    at = text.find(word, 1) if _LOWER.fullmatch(word) else -1
    while at > 0 and (text[at - 1] not in " (" or "a" <= text[at + len(word) : at + len(word) + 1] <= "z"):
        at = text.find(word, at + 1)
    return at > 0


@lru_cache(maxsize=1 << 16)
def _names_in(run: str, language: str) -> tuple[tuple[str, ...], ...]:
    words = run.replace(".", "").split()
    is_menu = is_english(language) and len(set(words)) < len(words)  # elsewhere, a particle may come twice
    if is_menu or (len(words) > 2 and run.isupper()):
        return ()
    pieces = [(words, False)] if is_english(language) else split_at_places(words, language)
    return tuple(filter(None, (tuple(own) if whole else _stripped(list(own), language) for own, whole in pieces)))


def _stripped(words: list[str], language: str) -> tuple[str, ...]:
    """Drop the capitalized words that are no part of the name."""
    offices = wording_of(language).offices
    holders = [
        at + (3 if words[at + 1] == "of" else 1)
        for at, word in enumerate(words[:-1])
        if word in OFFICES or word.lower().endswith(offices)
    ]
    if holders and not is_institution(words[-1]):
        words = words[holders[-1] :]
    words = [word for word in words if len(word) > 1 or word == "&"]
    while (
        words
        and words[-1] != "May"
        and (words[-1] in _SUFFIXES or _is_date(words[-1], language) or words[-1].islower())
    ):
        words.pop()
    while words and words != ["May"] and (_is_date(words[0], language) or _is_function_word(words[0], language)):
        if words[0] in _ALSO_GIVEN_NAMES and len(words) == 2:
            break
        words.pop(0)
    too_long = sum(not word.islower() for word in words) > _LONGEST
    return () if too_long or (words and words[-1] in OFFICES and "of" not in words) else tuple(words)


def is_institution(word: str) -> bool:
    """Say whether a name that ends in this word is a body or a place, which its last word alone does not stand for."""
    return word in _INSTITUTIONS


_INSTITUTIONS = _set(
    """Department Ministry Committee Council Assembly Court Party House Office Agency Bank University Union Association
    Commission Service Group Company State States City County Street River Island Islands Cup League Act Times News
    Administration Authority Board Centre Center Institute Hospital Motors Electric Dynamics"""
)


def _is_date(word: str, language: str) -> bool:
    return word in _CALENDAR if is_english(language) else word.lower() in calendar_words(language)


def _is_function_word(word: str, language: str) -> bool:
    if word.isupper() or word in _BEARINGS or word[:3] in ("al-", "el-"):  # WHO, New York
        return False
    return not word[0].isupper() or is_stop_word(word.lower(), language)


def _tie(
    mentions: list[Mention], places: set[str], is_common: Callable[[str], bool], of_bodies: set[str]
) -> tuple[Counter[str], dict[str, str]]:
    """Count mentions, and return the whole name of each short form too. A name with a word `of_bodies` has none."""
    counts: Counter[str] = Counter()
    wholes: dict[str, str] = {}
    given_names: dict[str, str] = {}
    for words, certain in mentions:
        name = " ".join(words)
        if len(words) > 1:
            known = wholes.get(words[-1], name)
            whole = known if known.endswith(name) else name
            counts[whole] += 1
            if of_bodies.isdisjoint(words) and words[0] not in _BEARINGS and not is_institution(words[-1]):
                surname = words[-1].removeprefix("al-").removeprefix("el-")
                if counts[wholes.setdefault(surname, whole)] < counts[whole]:
                    wholes[surname] = whole
                given_names.setdefault(words[0], whole)  # in East Asia the surname comes first
        elif not certain and (not (name in counts or name in wholes or name in given_names) or is_common(name)):
            continue
        elif name in counts:
            counts[name] += 1
        elif name in wholes or (name in given_names and name not in places and not name.isupper()):
            counts[wholes.setdefault(name, given_names.get(name, ""))] += 1
        elif certain and name != "May":
            counts[name] += 1
    for short in [name for name in counts if name in wholes and name not in places and not name.isupper()]:
        counts[wholes[short]] += counts.pop(short)  # the surname came first
    stems: dict[int | None, str] = {}
    for name in sorted((name for name in counts if " " not in name and len(name) > 3), key=lambda n: (len(n), n)):
        if (base := stems.setdefault(term_of(name.lower()), name)) != name:  # Syrian and Syrians count under Syria
            counts[base] += counts.pop(name)
    return counts, {short: whole for short, whole in wholes.items() if short not in counts}
