"""Any sentence-transformers model, on a GPU where this machine has one."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from mtls_spark.text.encoder.devices import choose_device

_GPU_BATCH = 32


def load(folder: Path, max_tokens: int) -> Callable[[list[str]], np.ndarray]:
    """Return a function from texts to vectors."""
    logging.disable_progress_bar()
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    model = SentenceTransformer(str(folder), device=choose_device(gpus), local_files_only=True)
    if max_tokens < (model.max_seq_length or 0) < float("inf"):
        model.max_seq_length = max_tokens
    # A worker is reused, and its next task may be given another GPU.
    return lambda texts: embed(model.to(choose_device(gpus)), _GPU_BATCH if gpus else 1, texts)


def embed(model: Any, batch: int, texts: list[str]) -> np.ndarray:
    """Encode in full batches of equally long texts, because the rounding of a matrix product depends on its shape."""
    encode = partial(model.encode, batch_size=batch, show_progress_bar=False)
    if batch == 1:
        return encode(texts)
    by_length = defaultdict(list)
    for text in texts:
        by_length[min(len(model.tokenizer.encode(text)), model.max_seq_length)].append(text)
    vectors: dict[str, np.ndarray] = {}
    for group in by_length.values():
        filled = group + group[:1] * (-len(group) % batch)
        vectors.update(zip(group, encode(filled), strict=False))
    return np.stack([vectors[text] for text in texts])
