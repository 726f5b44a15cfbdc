"""Ids that are digests of what they identify."""

import hashlib

LENGTH = 20  # hex digits: 80 bits, so that a billion sentences collide with a chance under one in a million


def digest(*parts: object) -> str:
    """Digest the parts, keeping their boundaries, and keeping None apart from empty text."""
    joined = "\x1f".join(["\x00" if part is None else str(part) for part in parts])
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:LENGTH]
