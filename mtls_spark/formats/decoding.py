"""Bytes to text. chardet is slow to load, so only bytes that are not UTF-8 bring it in."""

import re

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes, encoding: str) -> str:
    """Read UTF-8, even with a few stray bytes; or else `encoding`; or else the one that chardet names."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        text, strays = _STRAY_BYTE.subn(_as_latin, data.decode(errors="surrogateescape"))
    if 2 * strays <= len(text) - len(text.encode("ascii", "ignore")):
        return text.removeprefix("\ufeff")
    return data.decode(encoding or detect(data), "replace")


def _as_latin(stray: re.Match[str]) -> str:
    return chr(ord(stray[0]) & 0xFF) if stray.end() < len(stray.string) else "\ufffd"  # the last was cut in two


def detect(data: bytes) -> str:
    import chardet

    return chardet.detect(data, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"
