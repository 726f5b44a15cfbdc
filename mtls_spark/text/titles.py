"""An article's title without the name of its site, and what its form shows."""

import re

from mtls_spark.text.terms import count_words

_SEPARATOR = re.compile(r" [|–—-] ")
_OUTLET = re.compile(
    r"\b(?:News|Times|Post|Herald|Gazette|Journal|Tribune|Daily|Online|Magazine|Reuters)\Z|\w\.[a-z]{2,4}\Z"
)
_NOT_A_LETTER = re.compile(r"\W+")
# A question, an explainer, a quotation or a label before a colon tells less than a plain statement.
_NOT_PLAIN = re.compile(r"""[?!:|]|^['‘“"]|[a-z]{3}\. [A-Z]| [–—-] |^(?:What|Why|How|Here|Who)\b""")
_STATEMENT_WORDS = range(4, 31)
_SITE_WORDS = 4
_MAX_CHARS = 500


def bare_title(title: str, source: str | None = None) -> str:
    """Drop the site's or the section's name from the end of a title. Words after a dash that go on telling stay."""
    title = " ".join(title[:_MAX_CHARS].split())
    for separator in reversed(list(_SEPARATOR.finditer(title))):
        head, tail = title[: separator.start()], title[separator.end() :]
        if tail.count(" ") >= _SITE_WORDS or not ("|" in separator[0] or _names_a_site(head, tail, source or "")):
            break
        title = head
    return title


def is_plain_title(title: str) -> bool:
    """Whether a bare title reads as one statement."""
    return count_words(title) in _STATEMENT_WORDS and not _NOT_PLAIN.search(title)


def is_title_case(title: str) -> bool:
    """Whether every longer word has a capital, so that capitals do not show the names."""
    return not any(word.islower() and len(word) > 4 for word in title.split())


def _names_a_site(head: str, tail: str, source: str) -> bool:
    letters = _NOT_A_LETTER.sub("", tail.lower().removeprefix("the "))
    if _OUTLET.search(tail) or (len(letters) > 2 and letters in _NOT_A_LETTER.sub("", source.lower())):
        return True
    return not is_title_case(head) and all(word[0].isupper() or word in ("of", "the") for word in tail.split())
