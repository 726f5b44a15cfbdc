"""Undo what an export did to a text. Each repair first looks for evidence, so that clean text stays as it is."""

import functools
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

_PLAIN_BYTES = bytes(range(0x20, 0x7F)) + b"\n"


def unusual_characters(text: str) -> str:
    """Return what is neither printable ASCII nor a newline, in order. Searching this is far quicker than the text."""
    return text.encode("utf-8", "surrogatepass").translate(None, _PLAIN_BYTES).decode("utf-8", "surrogatepass")


# How the first two bytes of a UTF-8 character look in Latin-1, in windows-1252 or 1250, in Mac Roman and in cp1251.
_MOJIBAKE_START = re.compile("[Â-ôĂ‚√в](?:(?<=[ÂÃ√])|(?<=[Ä-ôĂ])[\x80-¿ŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]|(?<=‚)Ä|(?<=в)Ђ)")
# Mojibake that ftfy cannot see: a tokenizer has pulled it apart, or a closing quote's last byte was lost.
_BROKEN_MOJIBAKE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"â€\s?™ (?=(?:s|t|d|m|ve|ll|re)\b)", "’"),
        (r"(?<=[,.!?]) ?â€\s?[\ufffd\x9d]|â€\s?\ufffd", "”"),
        (r"â€\s(?=[™˜“”¦\x9d])", "â€"),
        (r"Ã (?=[©¡´³§£ª¨±¼¶])", "Ã"),
    ]
]
_SHORT_LINE = re.compile(r"[^\n]{1,5000}(?![^\s])|[^\n]{1,5000}")


def may_be_mojibake(text: str, unusual: str) -> bool:
    """Tell quickly whether to ask ftfy, which takes ten times as long as all other cleaning."""
    return any(map(text.__contains__, set(_MOJIBAKE_START.findall(unusual))))


def without_mojibake(text: str) -> str:
    """Repair UTF-8 that was read in another encoding."""
    if not may_be_mojibake(text, unusual_characters(text)):
        return text
    from ftfy import fix_encoding

    for pattern, replacement in _BROKEN_MOJIBAKE:
        text = pattern.sub(replacement, text)
    return _SHORT_LINE.sub(lambda line: fix_encoding(line[0]) if _MOJIBAKE_START.search(line[0]) else line[0], text)


# `C:\new` is no evidence. A break after a sentence or before a capital is, as is the code of a character.
_ESCAPED = re.compile(r"""\\(?:(?<=[.!?"”’>]\\)[rn]|(?<=[.!?] \\)n|n\\n|r\\n|n[A-Z][a-z]|u[0-9a-fA-F]{4}|xa0|xe2|")""")
_ESCAPE = re.compile(r"""\\(?:([nrt"'/])|u([0-9a-fA-F]{4})|x([0-9a-f]{2}))""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WORKBOOK_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def unescaped(text: str) -> str:
    """Resolve the backslash escapes of database dumps and of JSON encoded twice, and Excel's `_x000D_`."""
    if "\\" in text and _ESCAPED.search(text):
        text = _ESCAPE.sub(lambda m: _ESCAPES.get(m[1], m[1]) if m[1] else chr(int(m[2] or m[3], 16)), text)
    return _WORKBOOK_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_" in text else text


# A link, a heading or bold type. People write *this* in plain text too.
_MARKDOWN = re.compile(
    r"\]\((?:https?://|/)[^\s()]{1,2000}+[) (]"
    r"|(?<![^\n])#{1,6} [^\W\d]"
    r"|(?<![^\s(“\"])(\*\*|__)(?:[^\W_]|[“\"])[^*_\n]{0,300}+(?<!\s)\1(?![\w*])"
)
_LONGEST_MARKDOWN = 200_000  # the parser is slow


def markdown_as_html(text: str) -> str:
    """Render Markdown, so that its marks go the way of HTML's tags."""
    marked = [mark for mark in ("**", "__", "# ", "](") if mark[0] in text and mark in text]  # one character is quicker
    if marked and len(text) <= _LONGEST_MARKDOWN and _MARKDOWN.search(text):
        return _markdown_renderer()(text)
    return text


@functools.cache
def _markdown_renderer() -> Callable[[str], str]:
    from markdown_it import MarkdownIt

    # As a list, "2019. It was a hard year" would lose its number.
    render = MarkdownIt().enable(["table", "strikethrough"]).disable(["code", "list"]).render
    return lambda text: render(re.sub(r"(?m)^ {0,8}[-*+] +(?![-*] )", "\n", text))


_COMMA_JOIN = re.compile(r""",(?:(?<=[a-z\d]{2}[.!?],)|(?<=[.!?]["”’)],))(?=["“‘]?[A-Z])""")
_COMMA_JOINED_LINK = re.compile(r" ,([^\s,][^,\n]{0,200}+),(?=[\s.,;:’'])")
_COMMA_BREAK = re.compile(r"""(?:(?<=[.!?"”’)])|(?<=[a-z]{2})),+(?=["“‘]?[A-Z])|(?<=[.!?]),+(?=\d)""")


def split_at_comma_joins(text: str) -> str:
    """Part the paragraphs that Scrapy's CSV export has joined with bare commas."""
    # A text that has its own line breaks was not joined. Counting them is the quicker test.
    if text.count("\n", 0, 2000) > 3 or len(_COMMA_JOIN.findall(text)) <= text.strip().count("\n") / 2:
        return text
    return _COMMA_BREAK.sub("\n\n", _COMMA_JOINED_LINK.sub(r" \1", text))


_ENDS_SENTENCE = re.compile(r"""[.!?…:。]["”’')]*\s*$""")
_GOES_ON = re.compile(r"[,.;:](?:\s|$)|[’']s\b| ?[a-z]+\b(?![.-]\w)")


def joined(pieces: Sequence[str]) -> str:
    """Join a list of paragraphs, or of a page's text nodes, which also break at each link within a sentence."""
    pairs = list(pairwise(pieces))
    within = [(a, b) for a, b in pairs if _GOES_ON.match(b) and a.strip() and not _ENDS_SENTENCE.search(a[-20:])]
    spaced = any(not b[0].isalpha() for _, b in within)
    if not spaced and len(within) <= len(pairs) / 5:
        return "\n\n".join(pieces)

    def gap(before: str, after: str) -> str:
        if before[-1] in " \xa0(“‘" or after[0] in " \xa0,.;:!?)”’":
            return ""
        return "\n\n" if spaced or _ENDS_SENTENCE.search(before[-20:]) else " "

    return pieces[0] + "".join(gap(before, after) + after for before, after in pairs)
