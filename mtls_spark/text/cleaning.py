"""Clean one article's text, so that it reads the same whichever tool saved it."""

import html
import html.entities
import re
import unicodedata
from itertools import pairwise

from mtls_spark.text import remnants

# Undoing one fault can uncover another, as in `&lt;p&gt;`. Real text settles in two or three passes.
_MAX_PASSES = 8


def clean_text(raw: str) -> str:
    """Return plain text with one paragraph a line. Cleaning it again changes nothing."""
    text = raw
    for _ in range(_MAX_PASSES):
        restored = remnants.split_at_comma_joins(remnants.markdown_as_html(remnants.unescaped(text)))
        lines = _lines(without_markup(restored))
        cleaned = _detokenized("\n".join(_unwrapped(lines)))
        if cleaned == text or cleaned == "\n".join(filter(None, text.split("\n"))):
            return cleaned
        text = cleaned
    return text


def clean_line(raw: str) -> str:
    """Clean a title or a name as a text is, and keep it on one line."""
    if raw.isprintable() and not _WORTH_CLEANING.search(raw):
        return raw.strip()
    guarded = raw if "</" in raw else _TICKER.sub(_STAND_IN, raw)
    return clean_text(guarded).replace("\n", " ").replace(_STAND_IN, "<")


_TICKER, _STAND_IN = re.compile(r"<(?!BR>)(?=[A-Z]{1,5}>)"), "\U0010fffd"  # wires name shares so: SEARS <S>
_WORTH_CLEANING = re.compile(r"[^\w ‘’“”–—£$%.,:;!?'\"()/|-]|[_ª-\u036f]| [ ,.]")


# Only HTML's own tags are dropped, and only with attributes of the form name=value, so that `3 < 5`, `a<b and c>d`
# and `<ann@example.org>` stay.
_BLOCK_TAGS = (
    "p|br|hr|div|h[1-6]|li|ul|ol|dl|dd|dt|tr|table|tbody|thead|tfoot|caption|blockquote|pre|center|section|article"
    "|aside|header|footer|nav|main|figure|figcaption|form|html|head|body|title"
)
_INLINE_TAGS = (
    "a|b|i|u|s|q|em|strong|span|font|small|big|sub|sup|abbr|cite|code|mark|time|img|picture|source|video|audio"
    "|iframe|embed|object|param|svg|path|link|meta|input|button|label|ins|del|wbr|nobr|o:p|script|style|noscript"
)
_ATTRIBUTES = r"(?:\s++(?:(?=[^<>]{0,200}=)|(?=/?>))[^<>]{0,4000}+|/)?>"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}", re.I)
_CELL_TAG = re.compile(rf"</?t[dh]{_ATTRIBUTES}", re.I)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|<!doctype[^<>]{{0,200}}>", re.I)
_HIDDEN_START = re.compile(rf"<!--|<(script|style|noscript){_ATTRIBUTES}", re.I)
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_ENTITY = re.compile(r"&(?:amp;)*+(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)?")


def without_markup(text: str) -> str:
    if "<" in text:
        if "<![CDATA[" in text:
            text = _CDATA.sub("", text)
        text = _BLOCK_TAG.sub("\n\n", _without_hidden(text))
        text = _INLINE_TAG.sub("", _CELL_TAG.sub(" ", text))
    return _ENTITY.sub(_entity, text) if "&" in text else text


def _without_hidden(text: str) -> str:
    """Drop comments, scripts and style sheets. An opening that is never closed is searched for only once."""
    kept, done, unclosed = [], 0, set()
    for start in _HIDDEN_START.finditer(text):
        closing = rf"</{start[1].lower()}\s*>" if start[1] else "-->"
        if start.start() < done or closing in unclosed:
            continue
        if end := re.compile(closing, re.I).search(text, start.end()):
            kept.append(text[done : start.start()])
            done = end.end()
        else:
            unclosed.add(closing)
    return " ".join([*kept, text[done:]])


def _entity(match: re.Match[str]) -> str:
    # html.unescape alone would also rewrite the `&copy=1` of a URL.
    name = match[1] or ""
    return html.unescape("&" + name) if name.startswith("#") or name in html.entities.html5 else "&" + name


_INVISIBLE = [0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, 0xFFFC, 0xFFFE, 0xFFFF]
_BIDI_CONTROLS = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_CHARACTERS = (
    dict.fromkeys([*range(0x0A), *range(0x0E, 0x20), 0x7F, *_INVISIBLE, *_BIDI_CONTROLS], "")
    | dict.fromkeys([0x09, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
    | dict.fromkeys([0x0B, 0x0C, 0x0D, 0x2028, 0x2029], "\n")
    # These controls occur only where windows-1252 was taken for Latin-1.
    | {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
)
_ODD_CHARACTER = re.compile("[" + "".join(map(chr, _CHARACTERS)) + "]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,30}m")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SHORT_RUN = re.compile(r"\S{1,200}")
_MAY_COMPOSE = re.compile("[^\0-\u02ff\u2010-\u2027€]")
_SPACES = re.compile("  +")


def _lines(text: str) -> list[str]:
    """Split into stripped lines of printable characters and single spaces."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    unusual = remnants.unusual_characters(text)
    if remnants.may_be_mojibake(text, unusual):
        text = remnants.without_mojibake(text)
        unusual = remnants.unusual_characters(text)
    if not unusual.isprintable():
        text = _ODD_CHARACTER.sub(lambda match: _CHARACTERS[ord(match[0])], _COLOUR_CODE.sub("", text))
        if _SURROGATE.search(text):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if _MAY_COMPOSE.search(unusual) and not unicodedata.is_normalized("NFC", text):
        # Word by word, because normalizing takes quadratic time on a long run of accents.
        text = _SHORT_RUN.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    return [line.strip() for line in text.split("\n")]


_SHORTEST_WRAP, _LONGEST_WRAP = 25, 160
_NEVER_LAST = (" the", " a", " an", " of", " and")
_SELDOM_LAST = (" in", " on", " at", " to", " by", " for", " from", " with", " that", " was", " said", ",")


def _unwrapped(lines: list[str]) -> list[str]:
    """Join hard-wrapped lines into paragraphs, and drop blank lines."""
    width = _wrap_width(lines)
    # Where blank lines part the paragraphs, every other break is the wrapping's.
    spaced = "" in lines[1:-1]
    paragraphs: list[list[str]] = []
    last, adjacent = "", False
    for line in lines:
        if line:
            overflows = len(last) + 1 + len(line.partition(" ")[0]) > width if width else False
            wrapped = adjacent and width and (overflows or (spaced and len(last) > 0.7 * width))
            if wrapped or _runs_on(last, line):
                paragraphs[-1] += ["" if last[-1] == "-" and last[-2:-1].isalnum() else " ", line]
            else:
                paragraphs.append([line])
            last = line
        adjacent = bool(line)
    return ["".join(parts) for parts in paragraphs]


def _wrap_width(lines: list[str]) -> int:
    """Return the column at which the text was wrapped, or 0 if it was not."""
    widths = [len(line) for line in lines if " " in line]
    width = max((n for n in widths if n <= _LONGEST_WRAP), default=0)
    if sum(n > width for n in widths) > len(widths) / 10:
        return 0
    breaks = [(line, after) for line, after in pairwise(lines) if line and after and len(line) > 0.7 * width]
    broken = sum(_runs_on(line, after) or line.endswith(_SELDOM_LAST) for line, after in breaks)
    return width if broken >= max(1, len(breaks) / 4, len(widths) / 8) else 0


def _runs_on(line: str, after: str) -> bool:
    """Tell whether a line stops in the middle of a sentence that the next one goes on with."""
    if len(line) < _SHORTEST_WRAP or not (line[-1].isalnum() or line[-1] in ",-"):
        return False
    word = after.partition(" ")[0].rstrip(',."”’')
    return (word.isalpha() and word.islower()) or line.endswith(_NEVER_LAST)


_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/", "\\*": "*"}
_DETOKENIZE = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in [
        (r"`` ?", "“"),
        (r" ?''", "”"),
        (r"(?<!\w)` ([^`\n]{1,300}?) '(?= |$)", r"‘\1’"),
        (r"(?<!\w)` ", "‘"),
        (r'(?<!\S)" ([^"\n]{1,2000}?) "(?!\S)', r'"\1"'),
        (r" ((?i:n['’]t|['’](?:s|re|ve|ll|d|m)))\b", r"\1"),
        (r"(?<=s) '(?= )", "'"),
        (r"(?<=[”.,!?]) '(?= |$)", "’"),
        (r"\b([Gg]on|[Ww]an) na\b", r"\1na"),
        (r" ([,.;:!?%]++)(?![\w])", r"\1"),
        (r" ([)\]}])", r"\1"),
        (r"([(\[{]) ", r"\1"),
        (r"([$£€]) (?=\d)", r"\1"),
        (r"# (?=\d)", "£"),  # the Penn Treebank's spelling of the pound sign
    ]
]


def _detokenized(text: str) -> str:
    """Restore ordinary spacing to Penn Treebank tokens. Text where most punctuation is attached is left alone."""
    if " ." not in text and " ," not in text:
        return text
    flat = text.replace("\n", " ") + " "
    detached = flat.count(" , ") + flat.count(" . ") - 2 * flat.count(" . . ")
    if 2 * detached <= flat.count(", ") + flat.count(". "):
        return text
    for token, character in _TREEBANK.items():
        text = text.replace(token, character)
    for pattern, replacement in _DETOKENIZE:
        text = pattern.sub(replacement, text)
    return text
