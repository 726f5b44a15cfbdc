"""Whether the clause around a date looks back or ahead, judged by the nearest verb or preposition."""

import re
from enum import Enum
from itertools import pairwise

from mtls_spark.text.dates.context import Context, ending

_REACH = 200


class Tense(Enum):
    SETTLED = "settled"  # past beyond doubt: "since Monday", "Monday's explosion"
    PAST = "past"
    DISTANT = "distant"  # a past verb too far back to be sure that it governs the date
    FUTURE = "future"
    PRESENT = "present"  # a plan ("she meets him Monday") or a caption
    OPEN = "open"  # a past verb with an infinitive: "voted to strike on Monday"
    UNKNOWN = "unknown"


_IRREGULAR_PAST = (
    "was were had did said told took gave made came went began broke fell rose won lost met held left led sent spoke "
    "wrote saw found struck shot fled flew drew threw brought bought sold paid kept became ran sank swept stood sought "
    "fought caught heard got felt knew grew shook blew withdrew spent sat slid tore swore chose drove laid hit been "
    "taken given seen shown written spoken born begun didn wasn weren hadn arose beat lit understood"
)
_SPEECH = "said told announced confirmed reported added wrote warned tweeted testified"
_PRESENT = "is are meets goes go takes heads returns arrives comes holds hosts runs travels leaves prepares gets"
_TIMETABLE = (
    "begins begin starts resumes resume opens closes ends expires expire continues kicks airs faces awaits reopens"
)
# These are also nouns or adjectives, so they count as present verbs only next to the date: "the polls open on Sunday".
_PLAIN_TIMETABLE = "open close start end reopen continue convene reconvene return meet face play host"
_AHEAD = "will shall would won't won’t 'll ’ll gonna upcoming forthcoming"
# These look ahead when "to", "for" or the date itself follows: "is due to", "set for", "expected Monday".
_PLANS = (
    "scheduled expected due set slated planned plans plan planning going poised intends hopes aims likely preparing"
)
_DEFERRALS = "postponed adjourned delayed rescheduled extended deferred remanded"
# These look ahead when "to", "for" or "until" brings in the new date.
_MOVES = "move moved pushed put brought switched shifted rearranged reset bumped"
_NOT_VERBS = "need indeed speed hundred united red bed feed seed proceed exceed succeed sacred armed alleged"

_WORDS = {
    **dict.fromkeys(_IRREGULAR_PAST.split(), Tense.PAST),
    **dict.fromkeys(_PRESENT.split(), Tense.PRESENT),
    **dict.fromkeys(_TIMETABLE.split(), Tense.FUTURE),
    **dict.fromkeys([*_AHEAD.split(), "could"], Tense.FUTURE),
    **dict.fromkeys(_NOT_VERBS.split(), Tense.UNKNOWN),
}
_SPEECH_WORDS, _PLAN_WORDS, _DEFERRAL_WORDS = (frozenset(words.split()) for words in (_SPEECH, _PLANS, _DEFERRALS))
_PLAIN_TIMETABLE_WORDS = frozenset(_PLAIN_TIMETABLE.split())
_MOVE_WORDS = _DEFERRAL_WORDS | frozenset(_MOVES.split())
_AUXILIARIES = frozenset(
    ["to", "not", "t", "did", "was", "were", "been", "remained", "stayed", "at", "by", "s", "in", "from"]
)
_PASSIVE = frozenset(["be", "being", "is", "are"])
_UNDERTAKINGS = frozenset(["agreed", "promised", "vowed", "pledged"])  # "agreed to meet on Monday"
_CHARGES = frozenset([("accused", "of"), ("suspected", "of"), ("charged", "with")])
_NEGATIONS = frozenset(["not", "nor", "no", "never"])
_ARTICLES = frozenset(["the", "a", "an", "his", "her", "its", "their", "of"])

_TOKEN = re.compile(r"won['’]t|['’]ll|[A-Za-z]+")
# The end of a sentence or of a main clause. It opens with one set of characters, which `re` finds soonest.
_CLAUSE_END = re.compile(
    r"[\n;|,.!?](?:(?<=\n)|(?<=[;|]) |(?<=,) but "
    r"""|(?<=[.!?])(?:(?<=[a-z]{4}.)|(?<=\b[a-z]{2}.)|(?<=\b[a-z]{3}.)|(?<=[\d)"”’ ].))"""
    r"""["”’']{0,2} +(?=["“`]{0,2}[A-Z]))"""
)
_BACK = ending(r"(?:since|back (?:on|in)|anniversary of) (?:the |early |late )?")
_FORWARD = ending(
    r"(?:due|deadline(?: of)?|effective|as soon as|(?<!this )(?:is|are)(?: now)?|(?:scheduled|set|planned|slated) for"
    r"|(?:takes?|(?:goes|go|comes?) into) (?:effect|force)) (?:on )?"
)
_LEADING_UP = ending(
    r"(?:ahead of|in advance of|(?:run|lead|build)[- ]?up to|going into|eve of|(until|till)"
    r"|(?:prepar|brac|call)\w+ for(?: \w+ on)?)"
    r" (?:the |an? |at least )?"
)
_AFTER = ending(r"(?:after|following|at|during) (?:the |an? )?")
_APPOINTMENT = ending(
    r"(?:(?<!to )(?:go|goes|heads?|stands?) (?:to the polls|on trial|trial)"
    r"|who (?:appears|returns|is back) (?:in|to) court)"
    r" (?:on )?"
)
_STARTING = ending(r"(?:starting|beginning) (?:on |from )?")
_REPORTED_IN = ending(r"(?:in|during) an? (?:\w+ ){0,2}(?:interview|statement|tweet|letter|email|post) (?:on )?")
_DETERMINER = ending(r"(?:the|an?|his|her|its|their|s) ")
_NOUN = re.compile(r" (?!(?:in|at|and|when|after|with|to|as|by|for)\b)\w")
_POSSESSIVE = re.compile(r" ?['’] ?s\b")
# Nobody puts these on a calendar in advance.
_UNFORESEEN = re.compile(
    r"(?: ?['’] ?s)?(?: [a-z\d.-]{1,20}){0,2}?"
    r" (?:attack|bombing|blast|explosion|shooting|killing|murder|massacre|death|crash"
    r"|(?:earth)?quake|disaster|accident|incident|fire|raid|arrest|coup|uprising|revolution|riot|clashe|violence"
    r"|tragedy|assault|collapse|loss|defeat|victory|win"
    r"|letter|tweet|comment|remark|statement|announcement|(?:phone )?call)s?\b"
)
_FORESEEN = re.compile(r"(?: [a-z]{1,20})? (?:election|deadline|primar|caucus|referendum|ballot|runoff)")


def tense_at(context: Context, start: int, end: int) -> Tense:
    tense = _tense_of_clause(context, start, end)
    describes_noun = context.before(_DETERMINER, start) and context.after(_NOUN, end)
    if not describes_noun and not context.after(_POSSESSIVE, end):
        return tense
    # In "Monday's vote" and "the May 3 attack" the date belongs to the noun, and the verb is only a hint.
    if context.after(_UNFORESEEN, end) or context.before(_BACK, start):
        return Tense.SETTLED
    if tense in (Tense.PAST, Tense.DISTANT) and context.before(_AFTER, start):
        return tense
    if tense in (Tense.UNKNOWN, Tense.OPEN, Tense.DISTANT) and context.after(_FORESEEN, end):
        return Tense.PRESENT
    return {Tense.PAST: Tense.UNKNOWN, Tense.DISTANT: Tense.UNKNOWN, Tense.FUTURE: Tense.PRESENT}.get(tense, tense)


def _tense_of_clause(context: Context, start: int, end: int) -> Tense:
    if context.before(_BACK, start):
        return Tense.SETTLED
    if context.before(_FORWARD, start):
        return Tense.FUTURE
    if context.before(_REPORTED_IN, start):
        return Tense.PAST
    left = _TOKEN.findall(_CLAUSE_END.split(context.text[max(start - _REACH, 0) : start + 1])[-1][:-1])
    if _is_moved_to(left) or _is_timetable(left) or context.before(_APPOINTMENT, start):
        return Tense.FUTURE
    if left[-1:] == ["from"] and not _DEFERRAL_WORDS.isdisjoint(left[-6:]):
        return Tense.OPEN  # the day that a plan had may be gone or still ahead
    tense = _looking_left(left)
    if context.before(_STARTING, start) and tense is not Tense.FUTURE:
        return Tense.OPEN if tense is Tense.PAST else Tense.PRESENT
    if leading_up := context.before(_LEADING_UP, start):
        deferred = not _DEFERRAL_WORDS.isdisjoint(left) or "given" in left or left[-2:-1] in (["has"], ["have"])
        if deferred or tense is Tense.FUTURE:
            return Tense.FUTURE
        return Tense.OPEN if leading_up[1] and tense in (Tense.PAST, Tense.DISTANT) else Tense.PRESENT
    if tense is Tense.UNKNOWN and "that" not in left and any(_UNFORESEEN.fullmatch(f" {word}") for word in left[-12:]):
        return Tense.PAST  # "The killing of two guards on Monday is ..."
    if tense is Tense.UNKNOWN:
        right = _TOKEN.findall(_CLAUSE_END.split(context.text[end - 4 if end > 4 else 0 : end + _REACH], 1)[0])
        tense = _looking_right(right)
    return tense


def _is_moved_to(left: list[str]) -> bool:
    """ "The vote was rescheduled for ...", "... has been moved from Monday to ..."."""
    if left[-1:] not in (["to"], ["for"], ["until"], ["till"]):
        return False
    return not _MOVE_WORDS.isdisjoint(left[-8:] if left[-1] != "for" else left[-4:])


def _is_timetable(left: list[str]) -> bool:
    """ "The polls open on ...", "Schools reopen at nine on ...": a plural subject, a plain verb, and no past one."""
    for index in range(max(len(left) - 6, 1), len(left)):
        subject = left[index - 1]
        if left[index] in _PLAIN_TIMETABLE_WORDS and subject not in _AUXILIARIES and subject not in _ARTICLES:
            plural = (
                subject.endswith("s") or subject.lower() in ("they", "we", "who") or (index > 1 and subject.istitle())
            )
            if plural and all(
                _tense_of(left, other) is not Tense.PAST for other in range(max(index - 3, 0), len(left))
            ):
                return True
    return False


def _looking_left(words: list[str]) -> Tense:
    for index in reversed(range(len(words))):
        tense = _tense_of(words, index)
        if tense is Tense.PAST and words[index] in _SPEECH_WORDS and _reports_on_date(words[index], words[index + 1 :]):
            return Tense.UNKNOWN
        if tense is Tense.PAST and words[index] in _SPEECH_WORDS and words[-1] not in ("for", "by", "to"):
            return Tense.PAST if len(words) - index <= 6 else Tense.DISTANT
        if tense is Tense.PAST and _has_infinitive(words[index + 1 :]):
            return Tense.PRESENT if words[index] in _UNDERTAKINGS and len(words) - index <= 5 else Tense.OPEN
        if tense is Tense.PAST and (len(words) - index > 6 or words[-1] == "by"):
            return Tense.DISTANT
        if words[index] == "could" and not _NEGATIONS.isdisjoint(words):
            return Tense.PAST
        if tense is Tense.PRESENT and "will" in words[max(index - 3, 0) : index]:
            return Tense.FUTURE
        if tense is not Tense.UNKNOWN:
            return tense
    return Tense.UNKNOWN


def _has_infinitive(words: list[str]) -> bool:
    return any(a == "to" and b.islower() and b not in _ARTICLES for a, b in pairwise(words))


def _reports_on_date(verb: str, between: list[str]) -> bool:
    """In "said the vote on Monday will be close", the verb that counts comes after the date."""
    return len(between) > 1 and ("that" in (between[0], between[-1]) or (between[0] == "the" and verb != "told"))


def _looking_right(words: list[str]) -> Tense:
    tenses = (_tense_of(words, index) for index in range(len(words)))
    return next((tense for tense in tenses if tense is not Tense.UNKNOWN), Tense.UNKNOWN)


def _tense_of(words: list[str], index: int) -> Tense:
    word = words[index]
    previous = words[index - 1] if index else ""
    following = words[index + 1] if index + 1 < len(words) else "on"
    if (
        word in _PLAN_WORDS
        and following in ("to", "for", "on")
        and (previous != "than" and (previous, word) != ("as", "expected"))
    ):
        because = word == "due" and following == "to" and previous not in ("is", "are", "was", "were")
        if not because and not (following == "on" and word in ("plan", "plans", "going", "set")):
            return Tense.PRESENT if previous in ("was", "were", "been", "had") else Tense.FUTURE
    if word in ("scheduled", "planned", "plans") and following in ("a", "an") and previous not in _ARTICLES:
        return Tense.FUTURE
    if word in _DEFERRAL_WORDS and "to" in words[index + 1 :][-2:]:
        return Tense.FUTURE
    if (word, following) in _CHARGES:  # "is accused of lying on Monday"
        return Tense.PAST
    if word in ("is", "are") and following == "to":
        return Tense.FUTURE
    tense = _WORDS.get(word, Tense.PAST if word.endswith("ed") and word.islower() else Tense.UNKNOWN)
    if previous in _ARTICLES:  # "the proposed law", "his will"
        return Tense.UNKNOWN
    if tense is Tense.PAST and not _PASSIVE.isdisjoint((previous, words[index - 2] if index > 1 else "")):
        return Tense.UNKNOWN if word not in _SPEECH_WORDS or previous in _PASSIVE else tense  # "will be sentenced"
    if tense is not Tense.PAST and previous == "to":
        return Tense.UNKNOWN
    return tense
