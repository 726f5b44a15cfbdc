"""Sentences to vectors. The driver finds the model and digests it; each worker loads the same content once."""

import importlib.util
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder.files import INT8, STATIC, Model, find_again, find_model

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reads it once, when it is imported
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # the engine has a task on each core already

_VERSION = 2  # of the code in this package that shapes a vector; raising it makes every output folder embed anew


class Encoder(Protocol):
    """Small and picklable, so that it travels with a task."""

    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """A digest of all that shapes a vector."""

    @property
    def multilingual(self) -> bool: ...

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return a float32 unit vector for each text. No vector depends on the other texts."""


@dataclass(frozen=True)
class ModelEncoder:
    """An encoder on a model's files."""

    model: Model
    max_tokens: int
    static: bool = False

    @property
    def name(self) -> str:
        return self.model.name + STATIC * self.static

    @property
    def fingerprint(self) -> str:
        return digest(_VERSION, self.model.digest, self.max_tokens, *[STATIC] * self.static)

    @property
    def multilingual(self) -> bool:
        return self.model.multilingual

    def locate(self) -> Path:
        """Find the model on this machine, without loading it."""
        _require_runtime(self.model)
        return find_again(self.model)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        # With no texts, one is encoded all the same, to learn the vectors' width.
        vectors = _load(self)(list(rows) or [""]).astype(np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors[[rows[text] for text in texts]]


def load_encoder(config: EncoderConfig, shipped: Path | None = None) -> ModelEncoder:
    """Find the model, or download it. `shipped` is the folder where Spark unpacked the driver's `--archives`."""
    model = find_model(config.model.removesuffix(STATIC), shipped)
    if config.model.endswith(STATIC) and not model.onnx:
        raise UsageError(f"{STATIC} needs an ONNX model. Take it off encoder.model, or put {INT8} before it.")
    _require_runtime(model)
    return ModelEncoder(model, config.max_tokens, config.model.endswith(STATIC))


def _require_runtime(model: Model) -> None:
    if not model.onnx and importlib.util.find_spec("sentence_transformers") is None:
        raise UsageError(
            f"The model {model.name} runs on sentence-transformers, which is not installed."
            " Install mtls-spark[transformers], or leave encoder.model at its default."
        )


@cache
def _load(encoder: ModelEncoder) -> Callable[[list[str]], np.ndarray]:
    folder = encoder.locate()
    if encoder.static:
        from mtls_spark.text.encoder.static import load
    elif encoder.model.onnx:
        from mtls_spark.text.encoder.on_onnx import load
    else:
        from mtls_spark.text.encoder.on_torch import load
    try:
        return load(folder, encoder.max_tokens)
    except Exception as error:  # the runtimes share no narrower class
        reason = str(error).strip().partition("\n")[0]
        raise MtlsError(
            f"The model in {folder} cannot be loaded ({reason}). Fetch it again, or set encoder.model."
        ) from error
