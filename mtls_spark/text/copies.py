"""Recognize copies of an article: the same text, or the same lightly edited.

A signature holds MinHash band keys, which bring likely copies together without comparing all pairs, and a sample
of the text's three-word shingles with the place of each. The places tell an edited copy, whose differences are
scattered, from another article inside the same header and footer, which has a passage of its own.
"""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from mtls_spark.text.digest import digest
from mtls_spark.text.remnants import unusual_characters

_BANDS = 16
_BINS = 128
_EMPTY = 0xFFFF
_MAX_CHARS = 100_000
_LAYOUT = np.dtype([("bands", "<u4", _BANDS), ("words", "<u4"), ("values", "<u2", _BINS), ("places", "u1", _BINS)])

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: a character stands in for a word
_WORD = rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]"  # slow to compile, and seldom needed
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_SPACED_WORD = re.compile(r"\w+")

_MIN_RESEMBLANCE = 0.45
# In a text this short, a few changed words are the news.
_SHORT_WORDS, _MIN_SHORT_RESEMBLANCE = 25, 0.8
# In words: the longest dateline or byline, and the longest note above an article.
_DATELINE_WORDS, _NOTE_WORDS = 12, 25


def content_digest(cleaned_text: str) -> str:
    """Digest a text's letters and digits. Letter case, punctuation and spacing do not count."""
    return digest("".join(_SPACED_WORD.findall(cleaned_text.lower())))


def signature(cleaned_text: str) -> bytes:
    """Sketch a text in a fixed number of bytes. Letter case, punctuation and spacing do not count.

    Stored takedowns hold signatures, so these must never change.
    """
    return signatures([cleaned_text])[0]


def signatures(cleaned_texts: Sequence[str]) -> list[bytes]:
    """Sketch one or more texts at once, which is far quicker for short ones."""
    hashes = list(map(_word_hashes, cleaned_texts))
    flat, lengths = np.concatenate(hashes), np.array(list(map(len, hashes)))
    owners = np.repeat(np.arange(len(hashes)), lengths - 2)
    starts = owners.searchsorted(np.arange(len(hashes)))
    at = np.arange(len(owners)) + 2 * owners
    shingles = _combine(flat[at], flat[at + 1], flat[at + 2])
    order = np.lexsort((shingles, owners))
    shingles, places = shingles[order], order - starts[owners]
    sketches = np.zeros(len(hashes), _LAYOUT)
    minima = np.stack([(_MULTIPLIERS[:, None] * own).min(axis=1) for own in np.split(shingles, starts[1:])], axis=1)
    sketches["bands"] = _combine(*minima.reshape(3, _BANDS, -1)).T >> 32
    is_new = np.r_[True, (shingles[1:] != shingles[:-1]) | (owners[1:] != owners[:-1])]
    sketches["words"] = np.bincount(owners[is_new])
    # A shingle's first 7 bits are its bin. The sample has, of each bin's least, the next 16 and where it first stands.
    cells, least = np.unique(owners * _BINS + (shingles >> 57).astype(np.int64), return_index=True)
    sampled = np.divmod(cells, _BINS)
    sketches["values"] = _EMPTY
    sketches["values"][sampled] = np.minimum((shingles[least] >> 41).astype(np.uint16), _EMPTY - 1)
    sketches["places"][sampled] = places[least] * 256 // lengths[owners[least]]
    return [sketch.tobytes() for sketch in sketches]


def _word_hashes(cleaned_text: str) -> np.ndarray:
    """Return at least three, so that there is a shingle."""
    text = cleaned_text[:_MAX_CHARS]
    words = re.findall(_WORD if _IS_UNSPACED.search(unusual_characters(text)) else _SPACED_WORD, text.lower())
    hashes = np.zeros(max(len(words), 3), np.uint64)
    hashes[: len(words) or 1] = list(map(zlib.crc32, map(str.encode, words or [ascii(text)])))
    return hashes


def _mix(values: np.ndarray) -> np.ndarray:
    """The finalizer of SplitMix64."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


def _combine(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    return _mix(_mix(_mix(first) + second) + third)


_MULTIPLIERS = _mix(np.arange(1, 3 * _BANDS + 1, dtype=np.uint64)) | np.uint64(1)  # one for each MinHash value


def band_keys(signature: bytes) -> list[int]:
    """Return the keys under which to file a signature. Copies nearly always share at least one."""
    return [band << 32 | key for band, key in enumerate(np.frombuffer(signature, "<u4", _BANDS).tolist())]


def are_copies(a: bytes, b: bytes) -> bool:
    """Tell whether two signatures are of one report. The order does not matter."""
    if a == b:
        return True
    ours, theirs = (np.frombuffer(sketch, _LAYOUT)[0] for sketch in (a, b))
    sampled = int(np.count_nonzero(np.minimum(ours["values"], theirs["values"]) != _EMPTY))
    resemblance = np.count_nonzero((ours["values"] == theirs["values"]) & (ours["values"] != _EMPTY)) / sampled
    short = min(ours["words"], theirs["words"]) < _SHORT_WORDS
    alike = resemblance >= (_MIN_SHORT_RESEMBLANCE if short else _MIN_RESEMBLANCE)
    return bool(alike and not _differ_in_a_passage(ours, theirs, resemblance, sampled))


def is_part_of(a: bytes, b: bytes) -> bool:
    """Tell whether most of one text stands in another. A shingle below the least in the other's bin cannot."""
    ours, theirs = (np.frombuffer(sketch, _LAYOUT)["values"][0] for sketch in (a, b))
    return bool((ours < theirs).sum() < (ours == theirs)[ours != _EMPTY].sum())


def _differ_in_a_passage(a: np.void, b: np.void, resemblance: float, sampled: int) -> bool:
    """Tell whether each of two similar texts has its own passage at one place, or one has its own opening."""
    union = (a["words"] + b["words"]) / (1 + resemblance)
    # One or two samples in a row are chance, however many words each stands for.
    own_a, own_b = (np.where(own > 2, own * (union / sampled), 0) for own in (_own_runs(a, b), _own_runs(b, a)))
    replaced = np.minimum(own_a, own_b)
    # The more two texts share, the less likely it is that all of that is a site's furniture.
    allowance = (union * resemblance - 200) / 6
    return (
        replaced.max() > max(allowance, _DATELINE_WORDS)
        or replaced[0] > _NOTE_WORDS
        or max(own_a[0], own_b[0]) > max(allowance, _NOTE_WORDS)
    )


def _own_runs(a: np.void, b: np.void) -> np.ndarray:
    """Count the samples that only `a` has: before the first shared sample, between each two, and after the last."""
    order = np.argsort(a["places"], kind="stable")
    ours, theirs = a["values"][order], b["values"][order]
    gaps = np.cumsum((ours == theirs) & (ours != _EMPTY))
    # A shingle below the least in the other text's bin cannot be in that text.
    return np.bincount(gaps[ours < theirs], minlength=_BINS + 1)
