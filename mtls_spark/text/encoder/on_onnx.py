"""An int8 ONNX model with mean pooling, on onnxruntime."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from mtls_spark.text.encoder.files import GRAPH


def load(folder: Path, max_tokens: int) -> Callable[[list[str]], np.ndarray]:
    """Return a function from texts to vectors."""
    tokenizer, session = load_tokenizer(folder, max_tokens), open_session(folder / GRAPH)
    inputs = [entry.name for entry in session.get_inputs()]

    # One at a time: the graph scales a batch by its whole range, so each vector would depend on the others.
    def embed(text: str) -> np.ndarray:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {name: given[name] for name in inputs})[0][0].mean(axis=0)

    return lambda texts: np.stack([embed(text) for text in texts])


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def open_session(graph: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    cores = os.environ.get("OMP_NUM_THREADS", "")  # Spark sets it to the number that it gave the task
    options.intra_op_num_threads = (int(cores) if cores.isdecimal() else 0) or os.cpu_count() or 1
    options.log_severity_level = 4  # errors arrive as exceptions
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
