"""Whether a sentence can stand alone on a timeline, and the part of it that can."""

import re
from collections.abc import Callable

from mtls_spark.text.captions import after_credit, is_caption
from mtls_spark.text.foreign.wording import foreign_flaws


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}\.?,? "
_DAY = rf"(?:{_WEEKDAY})?(?:{_MONTH} \d\d?|\d\d? {_MONTH})(?:,? \d{{4}})?"
_ZONE = r"(?:GMT|UTC|BST|CES?T|[ECMP][SD]?T)\b"
_HALF = r" ?(?:[ap]m\b|[AP]M\b|[ap]\.m\.)"
_CLOCK = rf"(?:\d\d?[:.]\d\d(?:{_HALF})?|\d\d?{_HALF}|\d{{4}}(?= {_ZONE}))(?: {_ZONE})?"
_DASH = r"(?: ?(?:[—–―]|--) ?| [-_] )"
_NAME = r"[A-ZÀ-Þ][\w.'’-]{0,20}"
_AGENCY = (
    r"\((?:Reuters|AP|AFP|CNN|UPI|dpa|PA|Xinhua|Bloomberg|[A-Z][\w.]{1,15}(?: [A-Z][\w.]{1,15}){0,2}(?=\) ?[-—–_]))\)"
)
_PLACE = rf"[A-ZÀ-Þ][A-ZÀ-Þ.'’/ -]{{2,40}}(?<! )(?:, {_NAME}(?: {_NAME}){{0,2}}){{0,2}}(?:,? {_DAY})?"
_STARTS = r"""(?=["“‘']?[A-ZÀ-Þ\d])"""

# What a page puts in front of a sentence.
_PREFIX = re.compile(
    "|".join(
        [
            r"[\s\u200b\ufeff•·▪■►●*|>—–]+|--? |\d\d?[.)] (?=[A-Z])",
            rf"(?!FILE|PHOTO|WATCH|READ|RELATED|VIDEO|SEE|MORE|LISTEN){_PLACE}(?:{_DASH}| \| |: ){_STARTS}",
            rf"(?:New |Los |Las |San |Hong )?[A-Z][a-z]{{2,15}}(?:, {_NAME})?(?: ?— ?| -- | – )(?=[A-Z])"
            rf"(?![^—–]{{0,150}}(?:[—–]|--))",
            rf"{_NAME}(?: {_NAME}){{0,2}} \((?:CNN|Reuters|AP|AFP)(?: {_NAME})?\) ?{_STARTS}",
            rf"By (?:the (?:{_NAME} ){{1,2}}Staff|{_NAME} {_NAME},? (?:\w+ ){{0,4}}"
            rf"(?i:correspondent|reporter|producer)) {_STARTS}",
            rf"\((?:By|Update) [^()]{{3,80}}\) {_STARTS}",
            rf"{_AGENCY}(?:{_DASH}| ?[-:] ?| ?){_STARTS}",
            rf"(?:{_DAY}|{_CLOCK}|\d{{4}})(?:: | \| | [-—–] ){_STARTS}",
            rf"(?:\d\d?[:.]\d\d ?(?:[ap]m|{_ZONE}))(?: {_ZONE})? (?=[A-Z][a-z ])(?!{_WEEKDAY})",
            r"(?:NEW|UPDATED?(?: \d)?|Updated?|BREAKING|Breaking|EXCLUSIVE|Exclusive|LATEST|Latest)(?::| [-—–]) ",
            rf"(?:Add|Prefer|Follow) (?:the )?(?:{_NAME} ){{1,3}}(?:as a preferred source )?"
            rf"on {_NAME}(?: News\.?)? {_STARTS}",
            r"(?:CLOSE|ADVERTISEMENT|Advertisement|Story highlights|STORY HIGHLIGHTS) (?=[A-Z])",
            rf"By {_NAME}(?: (?:and )?{_NAME}){{1,4}}(?:, {_NAME}(?: {_NAME}){{0,2}})?(?:{_DASH}| \| ){_STARTS}",
        ]
    )
)
# Where a crawler has joined a page's lines, the sentence starts after the last of these.
_JOINED_HEADER = re.compile(
    "|".join(
        [
            rf"\)(?:{_DASH}|(?<=\(CNN\)) ?){_STARTS}",
            rf" \d{{4}}[,:;]? {_CLOCK}(?<=[A-Z]{{2}}) (?!{_WEEKDAY})(?=[A-Z])",
            rf"[Uu]pdated(?: at|:) {_CLOCK}(?:,? {_DAY}(?: {_CLOCK} UK)?)? (?!{_ZONE})(?:Help )?(?=[A-Z])",
        ]
    )
)
_AGENCY_CLOSES = re.compile(rf"(?:\((?:Reuters|AP|AFP|CNN|UPI|Xinhua|Bloomberg)\)|^{_PLACE} ?\([\w. ]{{2,30}}\))\Z")
# A capital "The" or "A" opens a sentence before a word in lower case, or a subject and its verb: "The French army has".
# Before a name alone it may be part of it: The Hague.
_JOINED_HEADLINE = re.compile(
    r" (?=(?:The|An|A(?<![A-Z][a-z]{4} A)(?<![A-Z][a-z]{3} A)) [a-z]{2}"
    r"|(?:The|An?) (?:[A-Z][\w'’-]{1,20} ){1,3}(?!that|which|also)(?:[a-z]{4,20} ){1,2}(?:has|have|said|says) )"
)
_INTRODUCES = _words(
    "a an the and or but of in on at to by for from with as like that is was told tells said says wrote newspaper "
    "paper daily weekly magazine website book novel film movie show series song album band group influenza type "
    "vitamin hepatitis class grade category flu plan exhibit serie"
)
_AFTER_TITLE = re.compile(rf"(?:{_DASH}|[.:]? ?){_STARTS}(?!{_WEEKDAY}|{_MONTH} )(?=(?:\S+ ){{5}})")
_HEADER_REACH = 400
_CLOCK_WITH_DOT = re.compile(r"\.\d\d ")
# Text restored from tokens leaves the mark that opens the next sentence at the end of this one.
_STRAY_MARKS = ('. "', ". '", ". “")


def trim(sentence: str, title: str = "") -> tuple[int, int]:
    """Return the span left after dropping a leading dateline, byline, bullet, time stamp, caption or headline.

    `title` is the article's own, which a crawler may have joined to the text.
    """
    start, end = after_credit(sentence), len(sentence.rstrip())
    if sentence.endswith(_STRAY_MARKS) and (sentence[-1] == "'" or _quotes_balance(sentence[:-1])):
        end -= 2
    may_have_header = ")" in sentence or ":" in sentence or _CLOCK_WITH_DOT.search(sentence)
    for header in _JOINED_HEADER.finditer(sentence, 0, _HEADER_REACH) if may_have_header else ():
        if not header[0].startswith(")") or _AGENCY_CLOSES.search(sentence, 0, header.start() + 1):
            start = max(start, header.end())
    if title and (found := sentence.find(title, start, _HEADER_REACH)) >= 0:
        joined = _AFTER_TITLE.match(sentence, found + len(title))
        start = joined.end() if joined and title.count(" ") > 2 else start
    for _ in range(5):
        if not (prefix := _PREFIX.match(sentence, start, start + _HEADER_REACH)):
            break
        start = prefix.end()
    for join in _JOINED_HEADLINE.finditer(sentence, start, _HEADER_REACH):
        if _is_headline(sentence[start : join.start()]):
            start = join.end()
    return (start, end) if start < end else (0, end)


def _is_headline(head: str) -> bool:
    """Whether the words before a capitalized "The" or "A" are a line of their own, and not "the influenza A virus"."""
    words = head.split()
    return (
        len(words) >= 3 and words[-1][-1].isalpha() and words[-1].lower() not in _INTRODUCES and _quotes_balance(head)
    )


# Splitting Latin-1 bytes is five times as fast as a pattern for words, and only English words are looked up.
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else 32 for code in range(256))
_MARK = re.compile("[\"“‘']")
_QUOTATION = re.compile(r"""["“‘'](?:(?<=["“])[^"“”]*["”]|(?<=['‘])(?<!\w.).{1,300}?['’](?!\w))""")
_OPENS_WITH_SPEECH = re.compile(r"""["“'‘](?:[^"”]{50}|.{1,50}?[,.!?] ?["”“'’])""")
_ENDS = re.compile(
    r"""(?:(?<!\.\.)[.!?。！？।॥؟۔։።။។]|[\u0e00-\u0eff]) ?["”’'“»)」』]{0,3}\Z"""
)  # Thai has no full stop
_NO_START = tuple("([,.;:…")
_QUESTION = re.compile(r"""[?？؟] ?\Z""")
_LINK = re.compile(r"://|\.com/|\.(?<=www\.)|@\w+\.\w|</?[a-z]+>|&[a-z]{2,6};|\ufffd|â€|MORE\b(?<=[a-z'’] MORE)")
_SEPARATOR = re.compile(r"[|•▪►\t·*](?:(?<![·*])|(?<= .) )")  # the last two only between spaces
_NOT_DIGITS = bytes(code for code in range(256) if code not in b"0123456789")
_LIVE_STAMP = re.compile(rf"\[?{_CLOCK}(?<=[mMT.])[\]:]? |\d\d?:\d\d ")
_PAGE_STAMP = re.compile(rf"(?:Updated|updated(?=:| at)|Posted|Published)(?: at| on)?:? (?:\d|{_DAY})")
_BYLINE = re.compile(
    rf"By (?:the {_NAME} {_NAME} Staff|(?!{_MONTH}|{_WEEKDAY}|\w+day){_NAME} {_NAME}(?<!Day)(?<!Eve)(?<!['’]s))"
    r"|\(?(?:Additional r|R)eporting by|\(?(?:Edit|Writ)(?:ing|ed|ten) by|Editor['’]s [Nn]ote|Correction:"
)
_FIRST_PERSON = _words("I we We us our Our ours my My me myself ourselves you You your Your yours yourself Let")
_LEANS_BACK = _words(
    "He She They It His Her Their Its Him Them This That These Those Such But And Or Nor Yet So Also However "
    "Meanwhile Moreover Furthermore Nevertheless Nonetheless Still Instead Then Thus Therefore Hence Indeed Besides "
    "Likewise Similarly Additionally Otherwise Separately Elsewhere Again Plus Which Because Here Others Neither "
    "Either Rather Conversely Consequently Regardless Yes Well Oh Maybe Perhaps Anyway Finally Afterward Afterwards "
    "Already Asked Another"
)
_LEANS_ON_NOTHING = re.compile(
    rf"This (?:morning|afternoon|evening|week|weekend|month|year|{_MONTH}|\w+day)\b"
    r"|So far,? (?!it|he|she|they)|So-called|Because of [A-Z]"
    r"|It (?:has )?emerged .{0,25}that |Her Majesty|Neither .{1,60} nor "
)

# Each phrase is looked for only in sentences that have its key word.
_PHRASES = {
    "boilerplate": {
        "click": r"\bclick (?:here|on|to|the)",
        "subscribe": r"^subscribe|subscribe (?:to|now|today|here|for)",
        "sign": r"^sign (?:up|in)|sign up (?:here|now|today)",
        "newsletter": r"newsletter(?:s\b|\.| here)|(?:our|daily|free|weekly) newsletter",
        "inbox": r"your inbox",
        "cookies": r"uses? cookies|(?:accept|enable|use of) (?:all )?cookies",
        "javascript": r"enable|disable|browser",
        "browser": r"your browser",
        "reserved": r"rights reserved",
        "copyright": r"^copyright|copyright (?:©|\(c\)|\d{4})|(?:image|media) copyright",
        "advertisement": r"^advertisement|advertisement\W*$|below advertisement",
        "read": r"^read(?! (?:was|is|has|had|said))\b|read more\b(?! than)|read the full",
        "watch": r"^watch\b",
        "listen": r"^listen\b",
        "follow": r"^follow\b",
        "google": r"^(?:add|prefer) .{1,50} on google",
        "share": r"^share (?:this|your|on)",
        "related": r"^related(?::| [a-z]+:)",
        "please": r"^please\b",
        "see": r"^see\b",
        "article": r"^this article|version of this article",
        "story": r"^this story|version of this story|(?:read|see) the story",
        "continued": r"story continue[sd] below",
        "redistributed": r"rewritten",
    },
    "byline": {"contributed": r"contributed (?:to this|reporting)", "editing": r"[;,] editing by"},
}
_KEYED = {key: (flaw, re.compile(phrase)) for flaw, phrases in _PHRASES.items() for key, phrase in phrases.items()}
_KEYS = frozenset(_KEYED)


def flaws(sentence: str, language: str = "en") -> frozenset[str]:
    """Name what plainly keeps a trimmed sentence off a timeline. The set is empty if nothing does.

    Rules that read words use those of the sentence's language; those that read punctuation apply to any.
    `benchmarks.entries.fit` measures their precision. Whatever takes judgement is left to the fitted scorer.
    """
    sentence = sentence.strip()
    found = {name for name, applies in _OF_FORM.items() if applies(sentence)}
    own = _QUOTATION.sub('""', sentence) if _MARK.search(sentence) else sentence  # the reporter's own words
    if own != sentence and (
        _OPENS_WITH_SPEECH.match(sentence) or (own.count(" ") < 7 and len(own) < len(sentence) / 2)
    ):
        found.add("quotation")
    if is_caption(own, language):
        found.add("caption")
    found.update(_flaws_of_wording(own) if language == "en" else foreign_flaws(own, language))
    return frozenset(found)


def _flaws_of_wording(own: str) -> list[str]:
    letters = own.encode("latin-1", "replace").translate(_LETTERS_ONLY).decode("latin-1")
    words = letters.split()
    found = []
    if len(words) < 4 and '""' not in own:
        found.append("fragment")
    if words and words[0] in _LEANS_BACK and own.startswith(words[0]) and not _LEANS_ON_NOTHING.match(own):
        found.append("dangling")
    if (personal := _FIRST_PERSON.intersection(words)) and _is_personal(own, personal):
        found.append("personal")
    for key in _KEYS.intersection(letters.lower().split()):
        flaw, phrase = _KEYED[key]
        if phrase.search(own.lower()):
            found.append(flaw)
    if _BYLINE.match(own):
        found.append("byline")
    if len(words) >= 6 and sum(map(str.islower, words)) < 0.15 * len(words):
        found.append("headline")
    return found


def _is_personal(own: str, personal: frozenset[str]) -> bool:
    """Not "World War I" or "Thank You Day": a capital inside the sentence belongs to a name."""
    if any(word.islower() for word in personal) or own.startswith(tuple(personal - {"I"})):
        return True
    return "I" in personal and bool(re.search(r"(?:^|\b[a-z]+,? |[,:;] |^\w+ )I[ '’]", own))


def _quotes_balance(text: str) -> bool:
    if "„" in text:  # German quotations close with the mark that opens English ones
        return text.count("„") == text.count("“") + text.count("”")
    opening, closing = text.find("“"), text.find("”")
    if 0 <= closing < opening and '"' not in text[:closing]:
        return False
    return (text.count('"') + text.count("“") + text.count("”")) % 2 == 0


def _is_unbalanced(sentence: str) -> bool:
    count = sentence.count
    brackets = count("(") != count(")") or count("[") != count("]") or count("«") != count("»")
    opens_single = sentence.startswith(("'", "‘")) and not _QUOTATION.match(sentence)
    closes_single = sentence.endswith((".'", ".’")) and not re.search(r"(?<!\w)['‘]", sentence[:-1])
    return brackets or opens_single or closes_single or not _quotes_balance(sentence)


def _is_fragment(sentence: str) -> bool:
    starts_midway = sentence[:2].islower() and sentence.split(None, 1)[0].isalpha() and sentence[0] < "\u0530"
    return starts_midway or sentence.startswith(_NO_START) or not _ENDS.search(sentence[-8:])


def _is_list(sentence: str) -> bool:
    commas, spaces = sentence.count(", "), sentence.count(" ")
    return (
        sentence.count(";") > 2
        or sentence.count(": ") > 2
        or spaces > 80
        or (commas > 7 and commas > spaces / 4)
        or bool(_SEPARATOR.search(sentence))
        or len(sentence.encode("ascii", "ignore").translate(None, _NOT_DIGITS)) > 0.25 * len(sentence) > 10
    )


_OF_FORM: dict[str, Callable[[str], object]] = {
    "fragment": _is_fragment,
    "unbalanced": _is_unbalanced,
    "list": _is_list,
    "question": lambda sentence: _QUESTION.search(sentence[-2:]),
    "markup": _LINK.search,
    "stamp": lambda sentence: _LIVE_STAMP.match(sentence) or _PAGE_STAMP.search(sentence),
    "headline": re.compile(r"(?:[A-Z'’]{2,} ){3,}[A-Z][a-z]|(?:TODAY|TIMELINE|[A-Z][a-z]+ \d\d?:)").match,
}
