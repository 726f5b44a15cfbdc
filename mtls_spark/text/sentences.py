"""Sentence boundaries, as code-point offsets into the text.

sentencex finds the full stops that end a sentence, in some 240 languages. It never splits inside quotation marks or
brackets, so one stray mark can swallow a page. Here it reads the text with those marks blanked out, and only short,
well-formed quotations are kept whole.
"""

import re
from collections.abc import Container, Iterator

from sentencex import get_sentence_boundaries

from mtls_spark.text.dates.languages import Language, language_codes, load_language

MAX_CHARS = 1000

# Lone surrogates are blanked too: they cannot be passed to sentencex as UTF-8.
# Each pattern opens with one set of characters, which `re` finds far sooner than it tries alternatives.
_BLANKED = re.compile(r"""["“”„«»‘`()\[\]{}<>「」『』\ud800-\udfff'’](?:(?<!['’])|(?!\w)|(?<!\w.))""")
_SHORT_ENCLOSURE = re.compile(
    r"""["“(\[](?<![^\s(\[—].)"""
    r"""(?:(?<=["“])[^\s"“”][^"“”]{0,160}(?<!\s)["”](?!\w)|(?<=\()[^()]{1,160}\)|(?<=\[)[^\[\]]{1,160}\])"""
)
# . ! ? and the characters of other scripts. Listing all the others takes far less time to compile.
_MAY_STOP = re.compile(r"""[^\0- "-\-/->@-\u024f\u2013-\u201f]""")
# Text restored from tokens has a space before the closing mark.
_CLOSERS = re.compile(r"""["”’'»)\]」』]{0,4}(?: [”’)](?!\S))?""")
_NEXT_WORD = re.compile(r"""\s*(["“‘'(\[]?)\s?(\w+|\S?)""")
_WORD_CHARACTER = re.compile(r"\w")

# Most sentences end in a word that cannot be one of the abbreviations below.
_PLAIN_END = re.compile(r"(?<=[a-z]{6}\.)|(?<= [a-z]{5}\.)|(?<= [a-z]{4}\.)|(?<= [a-z]{3}\.)")
# Abbreviations that news English never puts at the end of a sentence.
_TITLE = re.compile(
    r"(?<![\w.])(?:Mrs?|Ms|Dr|Prof|Sens?|Reps?|Govs?|Gens?|Lt|Col|Maj|Capt|Sgt|Cpl|Pfc|Pvt|Spc|Adm|Brig|Cmdr|Rev|Hon"
    r"|Atty|Supt|Insp|Det|Pres|Amb|Messrs|Mt|Ft|vs?|e\.g|i\.e)\.\Z"
)
# Abbreviations that may end one: the next word decides.
_ABBREVIATION = re.compile(
    r"(?<![\w.])(?:\d{0,2}[ap]\.m|(?:[A-Z]\.){0,4}[A-Z]|Ph\.D|Jr|Sr|St|Ave|Blvd|Inc|Corp|Co|Ltd|Bros|Nos?|Dept|Jan|Feb|Mar"
    r"|Apr|Aug|Sept?|Oct|Nov|Dec|Ala|Ariz|Ark|Calif|Colo|Conn|Del|Fla|Ga|Ill|Ind|Kan|Ky|La|Md|Mass|Mich|Minn|Miss|Mo"
    r"|Mont|Neb|Nev|Okla|Ore|Pa|Tenn|Va|Vt|Wash|Wisc?|Wyo|W\.Va)\.\Z"
)
_OPENER = re.compile(
    r"The|An?|He|She|It|They|We|I|You|Th(?:is|at|ese|ose|ere|en)|His|Her|Its|Their|Our|But|And|Yet|So|However|Meanwhile"
    r"|In|On|At|As|By|For|If|When|While|After|Before|Since|Although|Though|Despite|According|With|What|Some|Many|Most"
    r"|Both|Other|Another|Now|Last|Earlier|Later|Each|Every|Several|Only|Even|Such|Mrs?|Ms"
)
# Stops that are judged alike whatever sentencex says: between a whole word and a capital, or before an opener.
_WHOLE_WORD = r"(?<=[a-z]{5}\.)|(?<=\d\d\.)|(?<= [a-z]{2}\.)|(?<= [a-z]{3}\.)|(?<= [a-z]{4}\.)|(?<= May\.)"
_AFTER_WHOLE_WORD = re.compile(_WHOLE_WORD)
_CLEAR_STOP = re.compile(rf"""(?:{_WHOLE_WORD})["”]? ["“]?[A-Z]|(?<=[.!?])["”]? ["“]?(?:{_OPENER.pattern})(?![\w.])""")
# An abbreviation also ends a sentence where it can close a phrase, and a subject with its verb follows.
_TIME_OR_FIRM = re.compile(r"(?:[\d ][ap]\.m|\b(?:Inc|Corp|Ltd|Co))\.\Z")
_PLACE = re.compile(
    r"(?:\b(?:in|to|from|across|outside|into|throughout|within|with|for|of|and|by|against|left) the (?:[A-Z]\.){2,3}"
    r"|, (?:[A-Z]\.[A-Z]|[A-Z][a-z]{1,4})\.)\Z"
)
_OPENING_PHRASE = re.compile(
    r"(?:\A|[.!?] )\W?(?:At|By|Around|About|Shortly|Just|Before|After|In|From)\b(?: \S+){1,4}\Z"
)
_PART_OF_NAME = re.compile(
    r"(?:[A-Z][a-z]+day|Eastern|Central|Pacific|Mountain|Chief|Chair\w*|President|Vice|Executive|Director|Founder"
    r"|Marines|Forces|Rangers|Marshals|Virgin|Customs|Games|Championships|Series|Nationals|Olympics)\b"
)
_VERB = (
    r"(?:[a-z]{2,}ed|said|says?|told|w(?:as|ere|ill|ould)|ha[sd]|have|is|are|did|could|fell|rose|found|took|made|came"
    r"|went|began|saw|sent|left|lost|won|met|held|fled|gave|got|kept|shut|sank|broke|struck|spoke|wrote|paid|sold)\b"
)
_CLAUSE = re.compile(rf"[A-Z][\w'’-]+(?! time\b)(?: [\w'’-]+){{0,4}}? {_VERB}")
# A lone capitalized word that is plural, or takes its verb at once, is no part of a name such as "U.S. Supreme Court".
_COMMON_SUBJECT = re.compile(rf"(?:[A-Z][a-z]+[^\Ws]s|Police|People|Staff)(?: [a-z]+(?: [\w'’-]+){{0,3}}?)? {_VERB}")
_LAST_WORD = re.compile(r"(?<![\w.])(\w[\w.]*)\.\Z")
_INITIALS = re.compile(r"[A-Z]|[a-z](?:\.[a-zA-Z])+")
_ANY_STOP = re.compile(r"[.!?](?=\s+[A-Z])")


def split_sentences(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Return the (start, end) of each sentence: stripped, within one line, and at most MAX_CHARS long.

    Longer sentences are cut, at a space where there is one. Stretches without a letter or digit are left out.
    """
    spans: list[tuple[int, int]] = []
    offset = 0
    for line, whole in zip(text.splitlines(), text.splitlines(keepends=True), strict=True):
        start, ends = 0, [*_boundaries(line, language), len(line)]
        for end in ends if len(line) <= MAX_CHARS else _with_cuts(line, ends):
            piece = line[start:end]
            if piece[:1].isalnum() or _WORD_CHARACTER.search(piece):
                spans.append((offset + end - len(piece.lstrip()), offset + start + len(piece.rstrip())))
            start = end
        offset += len(whole)
    return spans


def _stops(line: str, language: str) -> tuple[list[int], Container[int]]:
    """List in order the offsets after the marks that may end a sentence, and those of them that sentencex doubts."""
    english = language == "en"
    if english:
        last_stop = len(line) - (2 if line.endswith((".”", '."')) else 1)
        clear: list[int] = []
        for mark in _MAY_STOP.finditer(line, 0, last_stop):
            if not _CLEAR_STOP.match(line, mark.end()):
                break
            clear.append(mark.end())
        else:
            # Stray marks at the line's end can make a stop of their own.
            if not clear or line[last_stop].isalnum() or line[last_stop] in ".!?:":
                return clear, ()
    blanked = _BLANKED.sub(" ", line)
    stops = {found["start_index"] + len(found["text"].rstrip()) for found in get_sentence_boundaries(language, blanked)}
    doubtful = {match.end() for match in _ANY_STOP.finditer(blanked)} - stops if english else set()
    return sorted((stops | doubtful) - {len(line)}), doubtful


def _boundaries(line: str, language: str) -> Iterator[int]:
    """Yield, in order, the offsets at which a sentence ends and another follows."""
    stops, doubtful = _stops(line, language) if line else ([], ())
    if not stops:
        return
    english = language == "en"
    table = load_language(language) if not english and language in language_codes() else None
    enclosures = map(re.Match.span, _SHORT_ENCLOSURE.finditer(line))
    opened = closed = last = 0
    for stop in stops:
        closers = _CLOSERS.match(line, stop)
        end = closers.end() if closers else stop
        following = _NEXT_WORD.match(line, end)
        if not following or not following[2] or end <= last:
            continue
        while closed <= end:
            opened, closed = next(enclosures, (len(line), len(line) + 1))
        if opened < stop or following[2] in ",;:":
            continue
        if english and not _ends_english_sentence(line, stop, following, doubtful=stop in doubtful):
            continue
        if table and not _ends_sentence_in(table, line, stop, following):
            continue
        last = end
        yield end


def _ends_english_sentence(line: str, stop: int, following: re.Match[str], *, doubtful: bool) -> bool:
    """Correct sentencex for news style: it cuts "3 p.m. Monday", and takes words such as "sat." for abbreviations."""
    mark, word = following.groups()
    before = max(stop - 12, 0)
    if word.islower() and not mark:
        return False
    if not doubtful and _PLAIN_END.match(line, stop):
        return True
    if _TITLE.search(line, before, stop):
        return False
    opener = bool(_OPENER.fullmatch(word)) and line[following.end() : following.end() + 1] != "."
    if _ABBREVIATION.search(line, before, stop):
        return opener or _opens_with_subject(line, following) or mark in ('"', "“") or line[stop] in '"”'
    if line[stop - 1] != "." and line[stop] in '"”’' and word.istitle() and not mark:
        # “Why now?” Smith asked.
        return not re.match(r"(?: [A-Z]\w+)? (?:said|asked|wrote|tweeted|added)\b", line[following.end() :][:40])
    return not doubtful or opener or bool(_AFTER_WHOLE_WORD.match(line, stop))


def _ends_sentence_in(language: Language, line: str, stop: int, following: re.Match[str]) -> bool:
    """Correct sentencex by a language's table: it cuts "le 1er janv. 2020" and "sein 80. Geburtstag"."""
    mark, word = following.groups()
    if word[0].islower() and not mark:
        return False
    last = _LAST_WORD.search(line, max(stop - 12, 0), stop)
    if not last:
        return True
    if last[1].isdigit():
        is_ordinal = language.before["before_ordinal"].search(line[max(last.start() - 12, 0) : last.start()].lower())
        return not (len(last[1]) <= 3 and (is_ordinal or _is_month(language, word)))
    if last[1].lower() in language.abbreviations or _INITIALS.fullmatch(last[1]):
        return False
    return not (word.isdigit() and _is_month(language, last[1]))


def _is_month(language: Language, word: str) -> bool:
    meaning = language.meanings.get(word.lower())
    return bool(meaning and meaning.kind.endswith("month"))


def _opens_with_subject(line: str, following: re.Match[str]) -> bool:
    """Tell "in the U.S. Officials objected" from "the U.S. Marines landed", by the words on both sides."""
    stop, word = following.start(), following[2]
    if not word.istitle() or len(word) < 2:
        return False
    before = max(stop - 40, 0)
    if _OPENING_PHRASE.search(line, before, stop) or _PART_OF_NAME.match(line, following.start(2)):
        return False
    if _TIME_OR_FIRM.search(line, before, stop):
        return bool(_CLAUSE.match(line, following.start(2)))
    return bool(_PLACE.search(line, before, stop) and _COMMON_SUBJECT.match(line, following.start(2)))


def _with_cuts(line: str, ends: list[int]) -> Iterator[int]:
    """Yield the ends of a line's sentences, and the places at which those over MAX_CHARS are cut."""
    start = 0
    for end in ends:
        while end - start > MAX_CHARS:
            space = line.rfind(" ", start + MAX_CHARS // 2, start + MAX_CHARS + 1)
            start = space if space >= 0 else start + MAX_CHARS
            yield start
        start = end
        yield end
