"""Whether a sentence can stand alone on a timeline, and the part of it that can."""

import re
from collections.abc import Callable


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
            r"[\s\u200b\ufeff•·▪■►●*|>—–]+|- |\d\d?[.)] (?=[A-Z])",
            rf"(?!FILE|PHOTO|WATCH|READ|RELATED|VIDEO|SEE|MORE|LISTEN){_PLACE}(?:{_DASH}| \| |: ){_STARTS}",
            rf"(?:New |Los |Las |San |Hong )?[A-Z][a-z]{{2,15}}(?:, {_NAME})?(?: ?— ?| -- | – )(?=[A-Z])"
            rf"(?![^—–]{{0,150}}(?:[—–]|--))",
            rf"{_NAME}(?: {_NAME}){{0,2}} \((?:CNN|Reuters|AP|AFP)(?: {_NAME})?\) ?{_STARTS}",
            rf"\((?:By|Update) [^()]{{3,80}}\) {_STARTS}",
            rf"{_AGENCY}(?:{_DASH}| ?[-:] ?| ?){_STARTS}",
            rf"(?:{_DAY}|{_CLOCK}|\d{{4}})(?:: | \| | [-—–] ){_STARTS}",
            rf"(?:\d\d?[:.]\d\d ?(?:[ap]m|{_ZONE}))(?: {_ZONE})? (?=[A-Z][a-z ])(?!{_WEEKDAY})",
            r"(?:NEW|UPDATED?(?: \d)?|Updated?|BREAKING|Breaking|EXCLUSIVE|Exclusive|LATEST|Latest)(?::| [-—–]) ",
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
_JOINED_HEADLINE = re.compile(
    r" (?=(?:The|An|A(?<![A-Z][a-z]{4} A)(?<![A-Z][a-z]{3} A)) [a-z]{2}"
    r"|((?:The|An?) (?!Hague|Times|Guardian|Independent|Hill|Post|Sun|Atlantic)[A-Z][\w'’-]{1,20} [a-z]{2}.{50}))"
)
_INTRODUCES = _words(
    "a an the and or but of in on at to by for from with as like that is was told tells said says wrote newspaper "
    "paper daily weekly magazine website book novel film movie show series song album band group influenza type "
    "vitamin hepatitis class grade category flu plan exhibit serie"
)
_HEADER_REACH = 400
_CLOCK_WITH_DOT = re.compile(r"\.\d\d ")
# Text restored from tokens leaves the mark that opens the next sentence at the end of this one.
_STRAY_MARKS = ('. "', ". '", ". “")


def trim(sentence: str) -> tuple[int, int]:
    """Return the span left after dropping a leading dateline, byline, bullet, time stamp or joined headline."""
    start, end = 0, len(sentence.rstrip())
    if sentence.endswith(_STRAY_MARKS) and (sentence[-1] == "'" or _quotes_balance(sentence[:-1])):
        end -= 2
    may_have_header = ")" in sentence or ":" in sentence or _CLOCK_WITH_DOT.search(sentence)
    for header in _JOINED_HEADER.finditer(sentence, 0, _HEADER_REACH) if may_have_header else ():
        if not header[0].startswith(")") or _AGENCY_CLOSES.search(sentence, 0, header.start() + 1):
            start = header.end()
    for _ in range(5):
        if not (prefix := _PREFIX.match(sentence, start, start + _HEADER_REACH)):
            break
        start = prefix.end()
    for join in _JOINED_HEADLINE.finditer(sentence, start, _HEADER_REACH):
        if _is_headline(sentence[start : join.start()], before_name=bool(join[1])):
            start = join.end()
    return (start, end) if start < end else (0, end)


def _is_headline(head: str, *, before_name: bool) -> bool:
    """Whether the words before a capitalized "The" or "A" are a line of their own, and not "told The Times"."""
    words = head.split()
    if len(words) < 3 or not words[-1][-1].isalpha() or words[-1].lower() in _INTRODUCES or not _quotes_balance(head):
        return False
    return not before_name or ("," not in head and not words[-1].endswith(("ed", "ing")))


# Splitting Latin-1 bytes is five times as fast as a pattern for words, and only English words are looked up.
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else 32 for code in range(256))
_NOT_ENGLISH_LETTER = re.compile(r"[^\W\x00-\x7f]")
_MARK = re.compile("[\"“‘']")
_QUOTATION = re.compile(r"""["“‘'](?:(?<=["“])[^"“”]*["”]|(?<=['‘])(?<!\w.).{1,300}?['’](?!\w))""")
_OPENS_WITH_SPEECH = re.compile(r"""["“'‘](?:[^"”]{50}|.{1,50}?[,.!?] ?["”“'’])""")
_ENDS = re.compile(
    r"""(?:(?<!\.\.)[.!?。！？।॥؟۔։።။។]|[\u0e00-\u0eff]) ?["”’'“»)」』]{0,3}\Z"""
)  # Thai has no full stop
_QUESTION = re.compile(r"""[?？؟] ?\Z""")
_LINK = re.compile(r"://|\.com/|\.(?<=www\.)|@\w+\.\w|</?[a-z]+>|&[a-z]{2,6};|\ufffd|â€|[a-z'’] MORE\b")
_SEPARATORS = ("|", "•", " · ", "▪", "►", "\t", " * ")
_DIGIT = re.compile("[0-9]")
_LIVE_STAMP = re.compile(rf"\[?{_CLOCK}(?<=[mMT.])[\]:]? |\d\d?:\d\d ")
_PAGE_STAMP = re.compile(rf"(?:Updated|updated(?=:| at)|Posted|Published)(?: at| on)?:? (?:\d|{_DAY})")
_BYLINE = re.compile(
    rf"By (?:the {_NAME} {_NAME} Staff|(?!{_MONTH}|{_WEEKDAY}|\w+day){_NAME} {_NAME}(?<!Day)(?<!Eve)(?<!['’]s))"
    r"|\(?(?:Additional r|R)eporting by|\(?(?:Edit|Writ)(?:ing|ed|ten) by|Editor['’]s [Nn]ote|Correction:"
)
_CREDIT = re.compile(
    r"\((?:[LRC]|[lrc]|left|right|cent(?:er|re)|above|below|pictured[^)]{0,20})\)"
    r"|, (?:left|right|cent(?:er|re)|pictured),"
    r"|(?:Photo(?:graph)?|Image|Picture|Credit|Illustration)s?(?::| by| courtesy| credit)"
    r"|^From (?:the )?left\b|/(?:AP|AFP|Reuters|REUTERS|EPA)\b"
)
_CREDIT_WORDS = _words(
    "left right center centre pictured Photo Photos Photograph Image Images Picture Credit Illustration"
)

_ENGLISH = _words("the and with that said from were have has been which would this his their")
_FOREIGN = _words(
    "de la le les el los las que en un una une des du et est der die das und den ist von mit zu im il di che per "
    "della ha da em um uma os het een van och att og er av af på til har i w z na się nie je se bir ve yang dan ja"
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
_SAYS = r"(?:said|says|added|adds|told|wrote|continued|explained|noted|asked|argued|warned|tweeted|recalled)\b"
_REFERRED_TO = (
    "move|decision|announcement|comments?|remarks?|statement|news|incident|episode|development|change|action|step|vote"
    "|ruling|order|measure|plan|proposal|deal|agreement|report|letter|findings?|figures?|results?|claims?|allegations?"
    "|warning|attack|meeting|visit|case|issue|problem|idea|question|answer|reason|latter|former|pair|two|rest"
    "|officials?|sources?|spokes(?:man|woman|person)|man|woman|group|company|study|poll|survey|video|tweet|exchange"
    "|effort|situation"
)
_DANGLING = re.compile(
    "|".join(
        [
            rf"The (?:{_REFERRED_TO})(?:,| (?:also|c[ao]mes?|follow(?:s|ed)?|marks?|is|are|was|were|has"
            rf"|have|had|will|would|could|did|does|men|sides|means|shows?|found|{_SAYS}"
            r"|[a-z]+ed(?! (?:by|of|with|as|last|President|[a-z]+ (?:minister|president)))))(?!\w)",
            r"(?:In (?:addition|response|fact|other words|contrast|turn|short|return|the meantime|any case)|As a result"
            r"|For (?:example|instance|one thing|(?:his|her|their) part)|At the same time|By contrast"
            r"|On the other hand|Even so|After all|Of course|If so"
            r"|To be sure|Since then|Both|Now|First|Second|Third),|Both (?:men|sides|were|are|have|of them)\b",
            r"The (?:[a-z-]+ ){1,3}(?:comes?|came)"
            r" (?:amid|as|after|at|just|on|in|ahead|\w+ (?:days?|weeks?|months?))\b",
            r"All (?:of )?(?:this|that)\b|What['’]s more|If (?:that|this)\b|(?:Exactly|Sure|True|Worse|In all),",
            r"(?:Most|More|Less) \w+ly,|Adding to |There (?:is|are),|Like everything",
            r"(?:In|Under|As part of|According to|During) the (?:[a-z]+ ){0,1}[a-z]+,",
            r"(?:\w+ ){1,3}(?:this|that|these|those|such|them)(?:,|(?<=ese) |(?<=ose) (?!who|[a-z]+ed\b))",
            r"[^,]{1,50}, (?:however|though|meanwhile|too|for (?:example|instance|(?:his|her|its|their) part)),",
            # A pronoun comes before anyone it could stand for: "On Monday, he resigned".
            rf"(?:On|In|At|By|Last|Earlier|Later|Late|Early|Yesterday|Today|Now|When|After|Before|As|If"
            r"|While|Since|During|Although|Speaking|What|\w+day|\w+ \w+s? (?:later|earlier|ago))"
            rf"(?: (?:[a-z\d]+|{_MONTH}|\w+day),?){{0,3}}"
            r"(?<!said)(?<!says),? (?:he|she|they|it)\b",
            r"(?:On|In|At|Last|Earlier|Later|Speaking|During) [^,]{1,60}, (?:he|she|they|his|her|their)\b",
        ]
    )
)
_DEFINITE = re.compile(
    rf"(?:(?:On|In|At|By|As|Last|Earlier|Later|Speaking) [^,]{{1,40}}, the|The|As the) "
    rf"(?!(?:[a-z'’-]+ ){{0,2}}(?:(?:of|for|in) (?:the )?)?(?!{_MONTH}|\w+day)[A-Z])[a-z]"
)
_EARLY_PRONOUN = re.compile(r"(?:\S+ ){1,4}(?:them|him|these|those)\b")
_BARE_REFERENCE = re.compile(
    rf"\bthe (?:{_REFERRED_TO}|crisis|problems|investigation|following|bill|program|policy"
    r"|rule|lawsuit|suit|charges|hearing)"
    r"(?:[,.]| (?:was|were|is|are|has|had|would|will|on \w+day|\w+day)\b)|^An? (?:majority|minority|third|second)\b"
)
_PRONOUNS = _words("he she they it")
_PRONOUN_SAYS = re.compile(rf"""[,"”’] ?(?:he|she|they|it) {_SAYS}(?: [^,]{{0,40}})?[.,]""")
_SPEAKER = re.compile(r"[A-Z][A-Z .'-]{2,30}: |[QA][:.] (?=[A-Z][a-z]* [a-z])")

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
    "caption": {
        "photo": r"file photo|in this .{0,40}photo|\(photo|(?:ap|afp) photo",
        "getty": r"getty images|/getty",
        "caption": r"(?:hide|toggle|image|media|photo) caption",
        "image": r"(?:expand|enlarge)(?: this)? image",
        "pictured": r"(?:is|are) pictured|^pictured",
        "file": r"^file ?[-–—:]",
    },
}
_KEYED = {key: (flaw, re.compile(phrase)) for flaw, phrases in _PHRASES.items() for key, phrase in phrases.items()}
_KEYS = frozenset(_KEYED)

# A caption tells of a dated moment in the present tense: "Police clear a street in Cairo on May 3, 2011."
_ENDS_DATED = re.compile(
    rf"(?:{_MONTH} \d\d?|\d\d? {_MONTH}|{_WEEKDAY}{_MONTH} \d\d?|, {_MONTH})(?:,? \d{{4}})?"
    r"(?:,? (?:in|at|near) [^.]{2,40})?\.\Z"
)
_POSES = _words(
    "speak speaks stand stands walk walks sit sits look looks hold holds gather gathers attend attends pose poses "
    "wave waves arrive arrives listen listens gesture gestures carry carries wait waits wear wears talks shakes "
    "reacts addresses delivers smiles watches greets chant"
)
_NARRATES = _words(
    "was were had has have will would said says told took began came went won lost met held left made gave fell broke "
    "struck hit shot found led set due expected scheduled"
)


def flaws(sentence: str) -> frozenset[str]:
    """Name what keeps a trimmed sentence from standing alone on a timeline. The set is empty if nothing does.

    Rules that read words apply to English only; those that read punctuation apply to any language.
    """
    sentence = sentence.strip()
    found = {name for name, applies in _OF_FORM.items() if applies(sentence)}
    own = _QUOTATION.sub('""', sentence) if _MARK.search(sentence) else sentence  # the reporter's own words
    words = own.encode("latin-1", "replace").translate(_LETTERS_ONLY).decode("latin-1").split()
    if own != sentence and (
        _OPENS_WITH_SPEECH.match(sentence) or (own.count(" ") < 7 and len(own) < len(sentence) / 2)
    ):
        found.add("quotation")
    vocabulary = frozenset(words)
    if vocabulary & _ENGLISH or not (vocabulary & _FOREIGN or _NOT_ENGLISH_LETTER.search(own)):
        found.update(_flaws_of_wording(own, words, vocabulary))
    return frozenset(found)


def needs_context(sentence: str) -> bool:
    """Whether a sentence from inside an article probably leans on those before it: "The inmates were freed".

    As an article's first sentence it could not, so this is no flaw of the sentence itself.
    """
    return bool(_DEFINITE.match(sentence) or _EARLY_PRONOUN.match(sentence) or _BARE_REFERENCE.search(sentence))


def _flaws_of_wording(own: str, words: list[str], vocabulary: frozenset[str]) -> list[str]:
    found = []
    if len(words) < 4 and '""' not in own:
        found.append("fragment")
    leans_back = words and words[0] in _LEANS_BACK and own.startswith(words[0]) and not _LEANS_ON_NOTHING.match(own)
    if leans_back or _DANGLING.match(own) or (vocabulary & _PRONOUNS and _PRONOUN_SAYS.search(own)):
        found.append("dangling")
    if (personal := vocabulary & _FIRST_PERSON) and _is_personal(own, personal):
        found.append("personal")
    lower = own.lower()
    for key in _KEYS.intersection(" ".join(words).lower().split()):
        flaw, phrase = _KEYED[key]
        if phrase.search(lower):
            found.append(flaw)
    if _BYLINE.match(own):
        found.append("byline")
    if (("(" in own or "/" in own or vocabulary & _CREDIT_WORDS) and _CREDIT.search(own)) or _describes_a_picture(
        own, words, vocabulary
    ):
        found.append("caption")
    if len(words) >= 6 and sum(map(str.islower, words)) < 0.15 * len(words):
        found.append("headline")
    return found


def _is_personal(own: str, personal: frozenset[str]) -> bool:
    """Not "World War I" or "Thank You Day": a capital inside the sentence belongs to a name."""
    if any(word.islower() for word in personal) or own.startswith(tuple(personal - {"I"})):
        return True
    return "I" in personal and bool(re.search(r"(?:^|\b[a-z]+,? |[,:;] |^\w+ )I[ '’]", own))


def _describes_a_picture(own: str, words: list[str], vocabulary: frozenset[str]) -> bool:
    if vocabulary & _NARRATES:
        return False
    dated = _ENDS_DATED.search(own, max(len(own) - 80, 0))
    if not dated:
        return bool(vocabulary & _POSES) and bool(re.search(r"s (?:during|at) (?:an?|the) ", own))
    if re.search(rf", {_DAY}(?<=\d{{4}})\.\Z", own[-40:]) and not re.search(r"day, \w+\.? \d+, \d+\.\Z", own[-40:]):
        return True  # "... at the port in Leeds, Britain, May 3, 2011."
    past = any(word.endswith("ed") and word.islower() for word in words[:12])
    return not past and bool(vocabulary & _POSES or re.search(r"\d{4}", dated[0]))


def _quotes_balance(text: str) -> bool:
    if "„" in text:  # German quotations close with the mark that opens English ones
        return text.count("„") == text.count("“") + text.count("”")
    opening, closing = text.find("“"), text.find("”")
    if 0 <= closing < opening and '"' not in text[:closing]:
        return False
    return (text.count('"') + text.count("“") + text.count("”")) % 2 == 0


def _is_unbalanced(sentence: str) -> bool:
    brackets = [*map(sentence.count, "([«")] != [*map(sentence.count, ")]»")]
    opens_single = sentence.startswith(("'", "‘")) and not _QUOTATION.match(sentence)
    closes_single = sentence.endswith((".'", ".’")) and not re.search(r"(?<!\w)['‘]", sentence[:-1])
    return brackets or opens_single or closes_single or not _quotes_balance(sentence)


def _is_fragment(sentence: str) -> bool:
    starts_midway = sentence[:2].islower() and sentence.split(None, 1)[0].isalpha() and sentence[0] < "\u0530"
    return starts_midway or sentence.startswith(tuple("([,.;:…")) or not _ENDS.search(sentence[-8:])


def _is_list(sentence: str) -> bool:
    commas, spaces = sentence.count(", "), sentence.count(" ")
    return (
        sentence.count(";") > 2
        or sentence.count(": ") > 2
        or spaces > 80
        or (commas > 7 and commas > spaces / 4)
        or any(map(sentence.__contains__, _SEPARATORS))
        or len(_DIGIT.findall(sentence)) > 0.25 * len(sentence) > 10
    )


_OF_FORM: dict[str, Callable[[str], object]] = {
    "fragment": _is_fragment,
    "unbalanced": _is_unbalanced,
    "list": _is_list,
    "question": lambda sentence: _QUESTION.search(sentence[-2:]),
    "markup": _LINK.search,
    "stamp": lambda sentence: _LIVE_STAMP.match(sentence) or _PAGE_STAMP.search(sentence),
    "transcript": _SPEAKER.match,
    "headline": re.compile(r"(?:[A-Z'’]{2,} ){3,}[A-Z][a-z]|(?:TODAY|TIMELINE|[A-Z][a-z]+ \d\d?:)").match,
}
