"""Invented crawls with planted stories, and an encoder that needs no model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class WordEncoder:
    """Vectors from hashed words, so that sentences which share words lie near each other."""

    name: str = "hashed words"
    fingerprint: str = "hashed-words-384"
    multilingual: bool = False

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), 384), np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in text.lower().encode().split():
                if len(word) > 3:
                    code = zlib.crc32(word.strip(b".,"))
                    row[code % 384] += 1 if code >> 31 else -1
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
