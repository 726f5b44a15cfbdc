"""Bytes to text. chardet is slow to load, so only bytes that are not UTF-8 bring it in."""

_AS_LATIN = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def decode(data: bytes, encoding: str) -> str:
    """Read UTF-8, even with a few stray bytes; or else `encoding`; or else the one that chardet names."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        text, sound = data.decode("utf-8-sig", "surrogateescape"), data.decode("utf-8-sig", "ignore")
    if len(text) - len(sound) > len(sound) - len(sound.encode("ascii", "ignore")):
        return data.decode(encoding or detect(data), "replace")
    return text[:-1].translate(_AS_LATIN) + text[-1].translate(dict.fromkeys(_AS_LATIN, "\ufffd"))  # it was cut in two


def detect(data: bytes) -> str:
    import chardet

    return chardet.detect(data, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"
