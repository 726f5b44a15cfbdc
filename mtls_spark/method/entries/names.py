"""A story's name, as a desk would file it, and its three-word label: from the phrases of its titles and leads.

An article is a row as `headlines` takes it. The oldest come first.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, permutations

from mtls_spark.method.entries.headlines import headline
from mtls_spark.method.entries.phrases import LONGEST, Phrase, Phrases, count_phrases, phrases_in, stem_of
from mtls_spark.method.entries.rows import Row

_GROWTH = 1.5  # a story is named again when it has grown by this factor, and keeps its name in between
_SMALL = 8  # articles
_WHOLE = 0.55  # a longer phrase replaces a shorter one if it has this share of its uses
_SECOND_PART = 0.3  # a name's second part has this share of the first one's weight
MANY_STORIES, MANY_STORIES_SHARE = 5, 0.07  # at least so many of those in the news at the time


def name_and_label(articles: Sequence[Row], everywhere: Collection[str] = ()) -> tuple[str, str]:
    """The name is the heaviest proper name and the heaviest noun phrase, as far as each is shared: "Norbury dam".

    `everywhere` lists the names that many of the crawl's stories have, and that so tell little of this one.
    """
    articles = articles[: _named_at(len(articles))]
    phrases = count_phrases(articles, everywhere)
    single = sorted((phrase for phrase in phrases.weight if len(phrase) == 1), key=lambda p: (-phrases.weight[p], p))
    single = [one for one in single[:60] if phrases.stands_alone(one)]
    usable = [one for one in single if not phrases.is_office(one) and (phrases.is_name(one) or phrases.is_noun(one))]
    usable = usable or single
    usable.sort(key=lambda phrase: -phrases.telling(phrase) - 0.1 * phrases.in_titles[phrase])
    if not usable:
        text = " ".join((articles[0]["title"] or articles[0]["lead_text"] or "").split()[:3])
        return text, text
    name = _name(usable, phrases)
    person = _whole(usable[0], phrases)
    if len(person) > 1 and phrases.is_name(person) and _is_obituary(articles, phrases.spelled(person)):
        name = f"Death of {phrases.spelled(person)}"
    elif " " not in name and len(articles) <= _SMALL:
        name = _with_a_word_of(headline(articles), name, phrases)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name, _label(usable[:3], phrases)


def _named_at(n_articles: int) -> int:
    size = 3
    while int(size * _GROWTH + 0.5) <= n_articles:
        size = int(size * _GROWTH + 0.5)
    return size


def _name(single: Sequence[Phrase], phrases: Phrases) -> str:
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
        if phrases.is_name(other) != proper and share >= bar and len(first + other) <= LONGEST + 1:
            if phrases.is_name(other[:1]) == proper:
                continue
            parts = [first, other] if proper else [other, first]
            events = [one for part, one in others if part >= _SECOND_PART and phrases.is_event(one) and not one[1:]]
            if not phrases.is_event(parts[1]) and len(first + other) < LONGEST:
                events = _events_after(parts[1], phrases) or events
                parts += [one for one in events[:1] if one[0] not in other]  # "Norbury train" and "crash"
            return (" " if english else ": ").join(map(phrases.spelled, parts))
    if others and others[0][0] >= _SECOND_PART and len(first) == 1:
        joint = ", " if not english else " and " if proper else " "
        if phrases.is_name(others[0][1]) == proper:
            return joint.join(map(phrases.spelled, (first, others[0][1])))
    return phrases.spelled(first if len(first) > 1 else _grown(first, phrases.weight, phrases, 2))


def _events_after(noun: Phrase, phrases: Phrases) -> list[Phrase]:
    """List the nouns of events that often follow this one, commonest first: "attack" after "dog"."""
    bar = _SECOND_PART * phrases.weight[noun]
    found = [(-n, one[-1:]) for one, n in phrases.weight.items() if n >= bar and one[:-1] == noun]
    return [word for _, word in sorted(found) if phrases.is_event(word) and not phrases.is_name(word)]


def _is_obituary(articles: Sequence[Row], person: str) -> bool:
    """Reports of a death tell it with a verb, so they share no noun for it."""
    died = re.compile(rf"(?<!\bin )(?<!\bat ){re.escape(person)}(?:, .+)? (?:dies|has died)\b", re.IGNORECASE)
    told = sum(any(died.search(article[part] or "") for part in ("title", "lead_text")) for article in articles)
    return told >= _SECOND_PART * len(articles)


def _with_a_word_of(title: str, name: str, phrases: Phrases) -> str:
    """A few articles may share one word alone. Their headline then gives the missing noun or proper name."""
    stem = stem_of(name, phrases.language)
    proper = not name.islower()
    found = [one for one, *_ in phrases_in(title, phrases.language, False) if len(one) == 1 and one in phrases.weight]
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


def _whole(word: Phrase, phrases: Phrases) -> Phrase:
    """Give a word the phrase that it has in the titles. The first half of a proper name always gets the second."""
    phrase = _grown(word, phrases.in_titles or phrases.weight, phrases)
    longer = _grown(phrase, phrases.weight, phrases, len(phrase) + 1)
    return longer if longer[: len(phrase)] == phrase and phrases.is_name(longer) else phrase


def _grown(phrase: Phrase, counts: Counter[Phrase], phrases: Phrases, most: int = LONGEST) -> Phrase:
    """Grow a phrase by the words that mostly stand beside it."""
    bar = max(_WHOLE * counts[phrase], 1.1)
    frequent = [(n, one) for one, n in counts.items() if n >= bar and len(phrase) < len(one) <= most]
    around = [
        (len(one), n, one)
        for n, one in frequent
        if any(one[at : at + len(phrase)] == phrase for at in range(len(one)))
        and (phrases.is_name(one) or phrases.is_noun(one))
        and (phrases.is_name(one[:1]) or not phrases.is_name(one))
        and (phrases.is_name(one[:1]) or phrases.as_noun[one[0]] >= 0)
    ]
    return max(around)[2] if around else phrase


def _label(single: Sequence[Phrase], phrases: Phrases) -> str:
    """The halves of a name keep their order."""
    ordered = max(permutations(single), key=lambda order: sum(phrases.weight[a + b] for a, b in pairwise(order)))
    return " ".join(map(phrases.spelled, ordered))
