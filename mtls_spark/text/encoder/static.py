"""A model's table of word pieces without its layers: a sentence is the weighted sum of its pieces.

That sees which words two sentences share, or nearly share, and nothing of their order.
"""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np
import onnx
from scipy import sparse

from mtls_spark.text.encoder.files import GRAPH
from mtls_spark.text.encoder.on_onnx import load_tokenizer

_TABLE = "embeddings.word_embeddings.weight"
_COMMON = 1000  # a vocabulary lists its commonest words first, and the one at this place weighs a half
_STEPS = 64  # the weights are whole numbers up to this, so that the sums are exact


def load(folder: Path, max_tokens: int) -> Callable[[list[str]], np.ndarray]:
    """Return a function from texts to vectors."""
    tokenizer = load_tokenizer(folder, max_tokens)
    stored = {tensor.name: tensor for tensor in onnx.load(folder / GRAPH).graph.initializer}
    table, zero = (onnx.numpy_helper.to_array(stored[f"{_TABLE}_{part}"]) for part in ("quantized", "zero_point"))
    pieces = (tokenizer.id_to_token(number) or "" for number in range(len(table)))
    places = np.cumsum([len(piece) > 1 and piece.isalpha() for piece in pieces])
    weights = np.rint(_STEPS * places / (places + _COMMON)).astype(np.int32)

    def embed(texts: list[str]) -> np.ndarray:
        each = [one.ids for one in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        ids = np.fromiter(chain.from_iterable(each), np.int64)
        summing = sparse.csr_matrix(
            (weights[ids], np.arange(len(ids)), np.cumsum([0, *map(len, each)])), (len(each), len(ids))
        )
        return summing @ (table[ids].astype(np.int32) - int(zero))

    return embed
