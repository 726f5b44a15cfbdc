"""Find the few places in a text at which a pattern for certain words is worth trying."""

import string
from collections.abc import Iterable

import numpy as np

# Letters are numbered from 1 in either case, all digits share the next number, and any other character is 0.
_DIGIT = 27
_NUMBERS = {letter: ord(letter) % 32 for letter in string.ascii_letters} | dict.fromkeys(string.digits, _DIGIT)
_TABLE = bytes(_NUMBERS.get(chr(code), 0) for code in range(256))


def _numbered(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("ascii", "replace").translate(_TABLE), np.uint8)


class WordStarts:
    """Tells words by their first three letters, which must be ASCII."""

    def __init__(self, words: Iterable[str]) -> None:
        self._wanted = np.zeros((_DIGIT + 1,) * 3, bool)
        self._wanted[_DIGIT] = True
        for word in words:
            self._wanted[tuple(_numbered(word[:3]))] = True

    def find(self, text: str) -> list[int]:
        """Return every place where one of the words or a number starts, and some more."""
        numbers = _numbered(f" {text}  ")
        in_word = numbers > 0
        starts = (in_word[1:] > in_word[:-1]).nonzero()[0]
        return starts[self._wanted[numbers[1:][starts], numbers[2:][starts], numbers[3:][starts]]].tolist()
