"""Reduce a text to its words, as UTF-8 in which everything else has become spaces."""

import re
from collections.abc import Callable

from mtls_spark.text.remnants import unusual_characters

_FEW_MARKS = 20  # each takes a pass over the text


def spacer(between_words: str) -> Callable[[str], bytes]:
    """Return what turns each character that matches this pattern into a space, and ASCII letters into lower case.

    News has few characters beyond ASCII. Replacing those one by one, and the others by a table, is ten times as fast as
    the pattern.
    """
    pattern = re.compile(between_words)
    table = bytes(32 if code < 128 and pattern.match(chr(code)) else code for code in range(256)).lower()

    def spaced(text: str) -> bytes:
        marks = set(pattern.findall(unusual_characters(text)))
        if len(marks) > _FEW_MARKS:
            text = pattern.sub(" ", text)
        else:
            for mark in marks:
                text = text.replace(mark, " ")
        return text.encode("utf-8", "surrogatepass").translate(table)

    return spaced
