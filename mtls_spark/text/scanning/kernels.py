"""Compiled loops over the words of UTF-8 text. Import this module only when it is needed: numba is slow to load."""

import zlib

import numpy as np

from mtls_spark.text.compiled import compiled

_SPACE, _ZERO, _NINE, _A = map(ord, " 09a")
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)], np.int64)


@compiled
def _crc32(text: bytes, start: int, end: int) -> int:
    """The same as `zlib.crc32(text[start:end])`."""
    crc = 0xFFFFFFFF
    for at in range(start, end):
        crc = _CRC_TABLE[(crc ^ text[at]) & 0xFF] ^ (crc >> 8)
    return crc ^ 0xFFFFFFFF


@compiled
def _mix(value: np.uint64) -> np.uint64:
    """The finalizer of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def _combine(first: np.uint64, second: np.uint64, third: np.uint64) -> np.uint64:
    return _mix(_mix(_mix(first) + second) + third)


@compiled
def hash_words(text: bytes, hashes: np.ndarray) -> int:
    """Write the CRC of each word between spaces to `hashes`, and return their number."""
    count = start = 0
    for end in range(len(text) + 1):
        if end == len(text) or text[end] == _SPACE:
            if start < end:
                hashes[count] = _crc32(text, start, end)
                count += 1
            start = end + 1
    return count


@compiled
def sample_shingles(hashes: np.ndarray, bands: np.ndarray, values: np.ndarray, places: np.ndarray) -> int:
    """Fill the parts of a signature from the hashes of three words or more. Return the number of distinct shingles.

    bands: a key for each three MinHash values.
    values, places: for each of 128 bins, 16 bits of its least shingle, and where in the text that first stands. A bin
    without a shingle is left as it is.
    """
    shingles = np.empty(len(hashes) - 2, np.uint64)
    least = np.empty(len(values), np.int64)
    least[:] = -1
    table = np.zeros(4 * len(shingles), np.int32)  # by open addressing: 1 + the place of each distinct shingle
    distinct = 0
    for at in range(len(shingles)):
        shingle = shingles[at] = _combine(hashes[at], hashes[at + 1], hashes[at + 2])
        slot = np.int64(shingle >> np.uint64(32)) * len(table) >> 32
        while table[slot] and shingles[table[slot] - 1] != shingle:
            slot = (slot + 1) % len(table)
        if not table[slot]:
            table[slot] = at + 1
            distinct += 1
            own = shingle >> np.uint64(57)
            if least[own] < 0 or shingle < shingles[least[own]]:
                least[own] = at
                values[own] = min((shingle >> np.uint64(41)) & np.uint64(0xFFFF), np.uint64(0xFFFE))
                places[own] = at * 256 // len(hashes)
    n = len(bands)
    for band in range(n):
        key = _combine(_min_hash(shingles, band), _min_hash(shingles, n + band), _min_hash(shingles, 2 * n + band))
        bands[band] = key >> np.uint64(32)
    return distinct


@compiled
def _min_hash(shingles: np.ndarray, number: int) -> np.uint64:
    multiplier = _mix(np.uint64(number + 1)) | np.uint64(1)
    least = multiplier * shingles[0]
    for at in range(len(shingles)):
        least = min(least, multiplier * shingles[at])
    return least


@compiled
def hash_stems(
    text: bytes, stop_words: np.ndarray, endings: np.ndarray, hashes: np.ndarray, others: np.ndarray
) -> tuple[int, int]:
    """Write to `hashes` the CRC of each English word's stem, as `terms.term_of` finds it. Words stand between spaces.

    A word that is not ASCII is left to the caller: `others` gets its start and end. Return how many there are of each.

    stop_words: each read as a number in base 36, sorted.
    endings: (turns, endings, letters), each spelled backwards and closed by a zero.
    """
    n_hashes = n_others = start = 0
    is_ascii = True
    for end in range(len(text) + 1):
        if end < len(text) and text[end] != _SPACE:
            is_ascii &= text[end] < 128
            continue
        while start < end and _ZERO <= text[start] <= _NINE:
            start += 1
        if not is_ascii:
            others[n_others, 0], others[n_others, 1] = start, end
            n_others += 1
        elif end - start >= 3 and not _is_among(text, start, end, stop_words):
            hashes[n_hashes] = _crc32(text, start, _end_of_stem(text, start, end, endings))
            n_hashes += 1
        start, is_ascii = end + 1, True
    return n_hashes, n_others


@compiled
def _is_among(text: bytes, start: int, end: int, words: np.ndarray) -> bool:
    if end - start > 12:  # too long for 64 bits
        return False
    number = 0
    for at in range(start, end):
        number = 36 * number + (text[at] - _ZERO if text[at] <= _NINE else text[at] - _A + 10)
    low, size = 0, len(words)
    while size > 1:
        half = size >> 1
        low += half * (words[low + half] <= number)
        size -= half
    return words[low] == number


@compiled
def _end_of_stem(text: bytes, start: int, end: int, endings: np.ndarray) -> int:
    for turn in range(endings.shape[0]):
        for row in range(endings.shape[1]):
            size = 0
            while end - size - start > 4 and endings[turn, row, size] == text[end - 1 - size]:
                size += 1
            if size and not endings[turn, row, size]:
                end -= size
                break
    return end
