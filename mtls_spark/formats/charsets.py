"""What libraries say of an encoding. Import this module only when it is needed: they are slow to load."""

import logging

import chardet
import ftfy.bad_codecs  # noqa: F401 (it registers sloppy-windows-1252)
from bs4 import UnicodeDammit
from w3lib.encoding import html_to_unicode

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of each replacement character

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# chardet's answers that are seldom right. English with a few accents fits the Latin ones, and UTF-8 with one bad byte
# the others. Without them it is windows-1252, which cleaning repairs if it was UTF-8.
_UNLIKELY = """windows-1250 windows-1254 windows-1257 cp1258 iso-8859-2 iso8859-3 iso8859-4 iso-8859-5 iso-8859-9
iso8859-10 iso-8859-13 iso8859-14 iso8859-15 iso8859-16 macroman maclatin2 maciceland macturkish macgreek maccyrillic
hp-roman8 koi8-u koi8-t tis-620 ibm855 ibm866 cp437 cp720 cp737 cp775 cp850 cp852 cp856 cp857 cp858 cp860
cp861 cp862 cp863 cp864 cp865 cp869 cp1006 cp1125""".split()  # noqa: SIM905


class _Decoder(UnicodeDammit):
    CHARSET_ALIASES = {"windows-1252": "sloppy-windows-1252"}  # noqa: RUF012 (as on the web, every byte is a character)


def decode_unknown(data: bytes, encoding: str) -> str:
    """Read by the byte order mark, or else in `encoding` if one is given, or else in the one that chardet finds."""
    known, unlikely = (["utf-8", encoding], None) if encoding else (["utf-8"], _UNLIKELY)
    return _Decoder(data, user_encodings=known, exclude_encodings=unlikely).unicode_markup or ""


def decode_page(html: bytes, content_type: str) -> str:
    """Read a page as a browser does."""
    return html_to_unicode(content_type, html)[1]


def detect_wide(head: bytes) -> str | None:
    """Name the form of UTF-16 or UTF-32 that these bytes are in, if any."""
    return chardet.detect(head, include_encodings=_WIDE, no_match_encoding=None)["encoding"]
