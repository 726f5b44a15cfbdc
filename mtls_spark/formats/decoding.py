"""Bytes to text. Libraries decide the encoding."""

import logging

import chardet
from bs4 import UnicodeDammit
from w3lib.encoding import html_to_unicode

from mtls_spark.config.input import InputConfig

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of each replacement character

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# A few accents in English text fit any of these. Ruling them out leaves windows-1252, which it nearly always is.
_LATIN_LOOKALIKES = """macroman maclatin2 maciceland macturkish hp-roman8 windows-1250 windows-1254 windows-1257 cp1258
iso-8859-2 iso8859-3 iso8859-4 iso-8859-9 iso8859-10 iso-8859-13 iso8859-14 iso8859-15 iso8859-16
cp437 cp775 cp850 cp852 cp857 cp858 cp860 cp861 cp863 cp865""".split()  # noqa: SIM905


def decode(data: bytes, config: InputConfig) -> str:
    """Read UTF-8, or else the setting's encoding, or else the one that chardet finds."""
    known = ["utf-8", config.encoding or "utf-8"]
    return UnicodeDammit(data, user_encodings=known, exclude_encodings=_LATIN_LOOKALIKES).unicode_markup or ""


def decode_page(html: bytes, content_type: str) -> str:
    """Read a page as a browser does."""
    return html_to_unicode(content_type, html)[1]


def wide_encoding(head: bytes) -> str | None:
    """Name UTF-16 or UTF-32, which cannot be split into lines before they are decoded. Both have zero bytes."""
    return chardet.detect(head, include_encodings=_WIDE, no_match_encoding=None)["encoding"] if b"\0" in head else None
