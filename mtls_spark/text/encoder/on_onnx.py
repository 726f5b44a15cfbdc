"""An int8 model on onnxruntime, with mean pooling.

Sentences run one at a time. The int8 operators scale their input by its own range, so in a batch each vector would
depend on the others; and one sentence already keeps the processor's multipliers busy, with no padding to pay for.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from mtls_spark.text.encoder.files import GRAPH, read_config
from mtls_spark.text.scratch import scratch_folder

_FUSION = 1  # names the cached graphs; raise it with any change to fusion.py


def load(folder: Path, digest: str, max_tokens: int) -> Callable[[list[str]], np.ndarray]:
    """Return a function from texts to vectors."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    session = _fused_session(folder, digest) or open_session(str(folder / GRAPH))
    inputs = [entry.name for entry in session.get_inputs()]

    def embed(text: str) -> np.ndarray:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {name: given[name] for name in inputs})[0][0].mean(axis=0)

    return lambda texts: np.stack([embed(text) for text in texts])


def open_session(graph: str | bytes) -> Any:
    """Open a graph on as many threads as Spark gave this task cores."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    options.log_severity_level = 4  # errors arrive as exceptions
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _fused_session(folder: Path, digest: str) -> Any:
    """Open the model's fused graph, which the first worker on a machine builds. None if it has no such form."""
    scratch = scratch_folder()
    path = scratch and scratch / f"fused-{_FUSION}-{digest}.onnx"
    if path and path.exists():
        with suppress(Exception):  # a damaged file is built again
            return open_session(str(path))

    from mtls_spark.text.encoder.fusion import fuse

    graph = fuse(folder / GRAPH, read_config(folder))
    if graph and path:
        with suppress(OSError):
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(graph)
            draft.replace(path)
    return graph and open_session(graph)
