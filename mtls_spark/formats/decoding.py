"""Bytes to text. Libraries decide the encoding of what is not UTF-8."""

from mtls_spark.config.input import InputConfig


def decode(data: bytes, config: InputConfig) -> str:
    """Read UTF-8, or else the setting's encoding, or else the one that chardet finds."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        from mtls_spark.formats.charsets import decode_unknown

        return decode_unknown(data, config.encoding)


def wide_encoding(head: bytes) -> str | None:
    """Name UTF-16 or UTF-32, which cannot be split into lines before they are decoded. Both have zero bytes."""
    if b"\0" not in head:
        return None
    from mtls_spark.formats.charsets import detect_wide

    return detect_wide(head)
