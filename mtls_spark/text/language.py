"""Tell an article's language, with Google's Compact Language Detector 2."""

import pycld2

_SAMPLE_CHARS = 1200
# Below this many letters CLD2 mistakes names for a language, unless the script gives the language away.
_FEWEST_LATIN_LETTERS = 60
# Frequent in English, and words of hardly any other language.
_ENGLISH = frozenset(
    {"the", "and", "that", "with", "from", "this", "said", "says", "have", "were", "been", "after", "their", "which"}
)
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr"}
# CLD2 takes terse English for these small relatives of it, and for Latin.
_MISTAKEN_FOR_ENGLISH = frozenset({"sco", "la", "ia", "ie", "vo", "bi", "tlh", "zzp", "crs", "mfe"})


def detect_language(text: str) -> str:
    """Return the ISO 639-1 code of the text's language (639-3 where it has none), or "und" if unsure."""
    # The middle of a page is likelier than its ends to be the article.
    start = max(0, (len(text) - _SAMPLE_CHARS) // 2)
    sample = text[start : start + _SAMPLE_CHARS]
    words = sample.lower().split()
    english = [word for word in words if word in _ENGLISH]
    if len(set(english)) >= 2 and len(english) >= 0.06 * len(words) and _is_latin(sample):
        return "en"
    code = _detect(sample)
    # The middle of an English article can be a list of names or a quotation, so a longer look must agree.
    return code if code == "en" or len(sample) == len(text) else _detect(text[: 10 * _SAMPLE_CHARS])


def _detect(sample: str) -> str:
    sample = "".join(filter(str.isprintable, " ".join(sample.split())))  # CLD2 refuses control characters
    reliable, _, guesses = pycld2.detect(sample, isPlainText=True)
    shares = {code: percent for _, code, percent, _ in guesses}
    code = guesses[0][1]
    if code == "en" or shares.get("en", 0) >= 40:
        return "en"
    if not reliable or code == "un" or code.startswith("xx") or code in _MISTAKEN_FOR_ENGLISH or shares[code] < 50:
        return "und"
    if _is_latin(sample) and sum(map(str.isalpha, sample)) < _FEWEST_LATIN_LETTERS:
        return "und"
    return _ISO_CODES.get(code, code)


def _is_latin(sample: str) -> bool:
    return len(sample.encode("ascii", "ignore")) > 0.7 * len(sample)
