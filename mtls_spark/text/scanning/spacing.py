"""Reduce a text to its words, as UTF-8 in which everything else has become spaces."""

import re

from mtls_spark.text.remnants import unusual_in

_FEW_MARKS = 20  # each takes a pass over the text


class Spacer:
    """Turns each character that matches a pattern into one space or more, and ASCII letters into lower case.

    News has few characters beyond ASCII. Replacing those one by one, and the others by a table, is ten times as fast as
    the pattern. Where all of them are marks, the table alone does it.
    """

    def __init__(self, between_words: str) -> None:
        self._pattern = re.compile(between_words)
        low = bytes(32 if self._pattern.match(chr(code)) else code for code in range(128)).lower()
        self._table, self._ascii_table = low + bytes(range(128, 256)), low + b" " * 128

    def __call__(self, text: str, *, lower: bool = False) -> bytes:
        """`lower` puts the letters beyond ASCII into lower case too."""
        data = text.encode("utf-8", "surrogatepass")
        unusual = unusual_in(data)
        if lower and unusual != unusual.lower():
            return self(text.lower())
        found = self._pattern.findall(unusual)
        if len(found) == len(unusual):
            return data.translate(self._ascii_table)
        if len(marks := set(found)) > _FEW_MARKS:
            text = self._pattern.sub(" ", text)
        else:
            for mark in marks:
                text = text.replace(mark, " ")
        return text.encode("utf-8", "surrogatepass").translate(self._table)
