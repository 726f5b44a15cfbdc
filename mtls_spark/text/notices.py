"""What a site may show in an article's place: a wall that asks for a login or for consent, or a retraction."""

import re
from collections.abc import Sequence

from mtls_spark.text.terms import count_words

WALL, RETRACTION = "wall", "retraction"
_WALL = re.compile(
    r"subscri|abonn|suscri|sign in\b|log in\b|free account|cookies|paywall|premium (?:article|content)|javascript"
    r"|(?:continue|keep) reading|free articles|unlimited access|captcha|access denied|ad.?blocker"
)
_RETRACTION = re.compile(r"^correction\b|\b(?:article|story|report)\b.{0,40}\b(?:retracted|withdrawn)\b")
_GATE = re.compile(
    r"(?:you are|you['’]re|are you) (?:not )?(?:an? )?(?:robot|bot|human)\b|captcha|(?:unusual|automated) traffic"
    r"|(?:security of|checking) your connection"
    r"|your browser|enable (?:javascript|cookies)|^access denied|page (?:was )?not found|^404\b|(?:use|accept) cookies",
    re.I,
)


def is_gate(text: str) -> bool:
    """Tell a robot check, an error page or a request for consent: it is short, and speaks to the visitor."""
    return len(text) < 1000 and bool(_GATE.search(text))


def weigh(sentences: Sequence[str]) -> tuple[int, str | None]:
    """Count the words of a text's sentences that are no part of a wall, and say which kind of notice it holds."""
    lowered = [sentence.lower() for sentence in sentences]
    news = [sentence for sentence in lowered if not _WALL.search(sentence)]
    notice = RETRACTION if any(map(_RETRACTION.search, lowered[:2])) else WALL if len(news) < len(lowered) else None
    return count_words(" ".join(news)), notice
