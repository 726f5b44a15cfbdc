"""BERT's forward pass on the kernels of avx2.py, with the int8 weights of an ONNX export."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mtls_spark.text.encoder import avx2
from mtls_spark.text.encoder.files import GRAPH, read_config
from mtls_spark.text.scratch import scratch_folder

Weights = dict[str, np.ndarray]

_LAYOUT = 1  # names the cached weights; raise it with any change to how they are packed
_BATCH_TOKENS = 256  # few enough that a batch stays in the processor's cache


def load_weights(folder: Path, digest: str) -> Weights | None:
    """Load the packed weights, which the first worker on a machine makes. None for a model that they do not suit."""
    scratch = scratch_folder()
    path = scratch and scratch / f"bert-{_LAYOUT}-{digest}.npz"
    if path:
        with suppress(Exception), path.open("rb") as file:  # a missing or damaged file is made again
            return dict(np.load(file))
    try:
        weights = _convert(_read_export(folder / GRAPH), read_config(folder))
    except KeyError:  # exported or quantized in some other way
        return None
    if path and weights:
        with suppress(OSError):
            draft = path.with_suffix(f".{os.getpid()}.npz")
            np.savez(draft, **weights)  # type: ignore[arg-type]
            draft.replace(path)
    return weights


def batches(sentences: Sequence[list[int]]) -> Iterator[list[list[int]]]:
    """Group sentences in their order. They lie end to end in a batch, so their lengths need not match."""
    batch: list[list[int]] = []
    for sentence in sentences:
        batch.append(sentence)
        if sum(map(len, batch)) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch


def embed(weights: Weights, sentences: list[list[int]]) -> np.ndarray:
    """Return the mean of each sentence's last hidden states."""
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, sentences), initial=0))]
    rows = spans[-1].stop + avx2.ROWS - 1  # attention reaches this far
    x = np.zeros((rows + -rows % avx2.ROWS, weights["words"].shape[1]), np.float32)
    for span, ids in zip(spans, sentences, strict=True):
        x[span] = weights["words"][ids] * weights["words.scale"] + weights["positions"][: len(ids)]

    def add_product(name: str, given: np.ndarray, out: np.ndarray) -> np.ndarray:
        given = given.reshape(len(given), -1, avx2.SPAN)
        codes, steps = np.empty(given.shape, np.uint8), np.empty(given.shape[:2], np.float32)
        avx2.quantize(given, weights[f"{name}.limits"], codes, steps)
        avx2.multiply(codes, steps, weights[f"{name}.matrix"], weights[f"{name}.scale"], out)
        return out

    def dense(name: str) -> np.ndarray:
        return add_product(name, x, weights[f"{name}.bias"][None].repeat(len(x), axis=0))

    def normalize(name: str) -> None:
        avx2.normalize(x, weights[f"{name}.gain"], weights[f"{name}.shift"], weights["epsilon"][()])

    def add_and_normalize(name: str, given: np.ndarray) -> None:
        add_product(name, given, np.add(x, weights[f"{name}.bias"], out=x))
        normalize(name)

    normalize("embeddings")
    for layer in range(weights["layers"]):
        add_and_normalize(f"{layer}.attended", _attend(dense(f"{layer}.qkv"), spans, int(weights["heads"])))
        inner = dense(f"{layer}.inner")
        avx2.gelu(inner.reshape(-1))
        add_and_normalize(f"{layer}.output", inner)
    return np.stack([x[span].mean(axis=0) for span in spans])


def _attend(qkv: np.ndarray, spans: list[slice], heads: int) -> np.ndarray:
    qkv = qkv.reshape(len(qkv), 3, heads, -1)
    out = np.zeros((len(qkv), heads, qkv.shape[3]), np.float32)
    for span in spans:  # in order, as each overwrites the start of the next
        avx2.attend(qkv[span.start :], span.stop - span.start, out[span.start :])
    return out


def _read_export(path: Path) -> Weights:
    """Name the weights as PyTorch does. The export numbers its matrices, but its nodes still say whose they are."""
    import onnx

    graph = onnx.load(path).graph
    found = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            layer = node.name.strip("/").rpartition("/")[0].replace("/", ".")
            stem = node.input[1].removesuffix("_quantized")
            matrix, scale, zero = (found[f"{stem}_{part}"] for part in ("quantized", "scale", "zero_point"))
            small = matrix.dtype == np.int8 and -avx2.MAX_WEIGHT <= matrix.min() <= matrix.max() <= avx2.MAX_WEIGHT
            if small and not zero.any() and not any(size % avx2.SPAN for size in matrix.shape):
                found[f"{layer}.matrix"], found[f"{layer}.scale"] = matrix, np.broadcast_to(scale, matrix.shape[1])
    return found


def _convert(found: Weights, config: dict[str, Any]) -> Weights | None:
    kind = (config["model_type"], config["hidden_act"], config.get("position_embedding_type", "absolute"))
    if kind != ("bert", "gelu", "absolute"):
        return None

    def table(name: str) -> list[np.ndarray]:
        return [found[f"embeddings.{name}_embeddings.weight_{part}"] for part in ("quantized", "scale", "zero_point")]

    def floats(name: str) -> np.ndarray:
        values, scale, zero = table(name)
        return (values.astype(np.float32) - zero) * scale

    def dense(name: str, *layers: str) -> Weights:
        matrix, scale, bias = (
            np.concatenate([found[f"{layer}.{part}"] for layer in layers], axis=-1)
            for part in ("matrix", "scale", "bias")
        )
        matrix, limits = avx2.pack(matrix)
        return {f"{name}.matrix": matrix, f"{name}.limits": limits, f"{name}.scale": scale, f"{name}.bias": bias}

    def norm(name: str, block: str) -> Weights:
        gain, shift = (found[f"{block}.LayerNorm.{part}"].copy() for part in ("weight", "bias"))
        return {f"{name}.gain": gain, f"{name}.shift": shift}

    words, scale, zero = table("word")
    width, heads = words.shape[1], config["num_attention_heads"]
    if width % (heads * avx2.COLUMNS):
        return None
    weights = norm("embeddings", "embeddings") | {
        "words": words,
        "words.scale": scale,
        "positions": floats("position") + floats("token_type")[0] - zero * scale,
        "layers": np.array(config["num_hidden_layers"]),
        "heads": np.array(heads),
        "epsilon": np.array(config["layer_norm_eps"], np.float32),
    }
    for layer in range(config["num_hidden_layers"]):
        block = f"encoder.layer.{layer}"
        weights |= dense(f"{layer}.qkv", *(f"{block}.attention.self.{part}" for part in ("query", "key", "value")))
        for part in ("scale", "bias"):  # attention divides its scores by this root, which the queries can carry
            weights[f"{layer}.qkv.{part}"][:width] /= (width // heads) ** 0.5
        weights |= dense(f"{layer}.inner", f"{block}.intermediate.dense")
        for name, source in (("attended", f"{block}.attention.output"), ("output", f"{block}.output")):
            weights |= dense(f"{layer}.{name}", f"{source}.dense") | norm(f"{layer}.{name}", source)
    return weights
