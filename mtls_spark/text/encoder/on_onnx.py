"""An int8 ONNX model with mean pooling: on onnxruntime, or on our own kernel where that is faster."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from mtls_spark.text.encoder.files import GRAPH

Embed = Callable[[list[list[int]]], np.ndarray]


def load(folder: Path, digest: str, max_tokens: int) -> Callable[[list[str]], np.ndarray]:
    """Return a function from texts to vectors."""
    tokenizer = load_tokenizer(folder, max_tokens)
    embed = (kernel_is_faster() and _on_kernel(folder, digest)) or _on_runtime(folder)
    return lambda texts: embed([tokenizer.encode(text).ids for text in texts])


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def kernel_is_faster() -> bool:
    """Say whether this processor has AVX2 but lacks VNNI, the int8 dot product that onnxruntime would use."""
    import numba
    from llvmlite import binding

    settings: Any = numba.config
    if settings.DISABLE_JIT or settings.CPU_NAME or settings.CPU_FEATURES is not None or not settings.ENABLE_AVX:
        return False  # numba was told not to compile for this processor
    try:
        has = binding.get_host_cpu_features().get
    except RuntimeError:
        return False
    return bool(has("avx2") and has("fma") and not has("avxvnni") and not has("avx512vnni"))


def open_session(graph: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _threads()
    options.log_severity_level = 4  # errors arrive as exceptions
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def _threads() -> int:
    """Spark sets this variable to the number of cores that it gave the task."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return (int(given) if given.isdecimal() else 0) or os.cpu_count() or 1


def _on_kernel(folder: Path, digest: str) -> Embed | None:
    from mtls_spark.text.encoder import bert

    weights = bert.load_weights(folder, digest)
    if weights is None:
        return None

    def embed(sentences: list[list[int]]) -> np.ndarray:
        with ThreadPoolExecutor(_threads()) as pool:
            return np.concatenate(list(pool.map(partial(bert.embed, weights), bert.batches(sentences))))

    return embed


def _on_runtime(folder: Path) -> Embed:
    session = open_session(folder / GRAPH)
    inputs = [entry.name for entry in session.get_inputs()]

    # One at a time: the graph scales a batch by its whole range, so each vector would depend on the others.
    def embed_one(sentence: list[int]) -> np.ndarray:
        ids = np.array([sentence], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {name: given[name] for name in inputs})[0][0].mean(axis=0)

    return lambda sentences: np.stack([embed_one(sentence) for sentence in sentences])
