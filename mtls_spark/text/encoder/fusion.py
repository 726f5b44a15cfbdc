"""Rebuild an exported int8 BERT from onnxruntime's fused operators, for one sentence at a time.

The weights stay as they are. Query, key and value become one product inside one attention operator, the mask and
the shape arithmetic go, and GELU takes its tanh form. SkipLayerNormalization is left out: it measured slower.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_RUNTIME = "com.microsoft"


class _Graph:
    """Nodes in the order they run. An input is the name of an earlier result, or an array."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add_many(self, outputs: int, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"node{len(self.nodes)}.{number}" for number in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.add_many(1, operator, *inputs, **attributes)[0]

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def serialize(self, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])]
        outputs = [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "fused", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()


def fuse(path: Path, config: dict[str, Any]) -> bytes | None:
    """Return the fused graph, or None for a model that is not a plain BERT, exported and quantized the usual way."""
    kind = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if kind != ("bert", "gelu", "absolute"):
        return None
    try:
        return _bert(_weights(onnx.load(path).graph), config)
    except KeyError:
        return None


def _weights(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """Name the weights as PyTorch does. The export numbers its matrices, but its nodes still say whose they are."""
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            layer = node.name.strip("/").rpartition("/")[0].replace("/", ".")
            matrix, scale, zero = (
                weights[node.input[1].removesuffix("quantized") + part] for part in ("quantized", "scale", "zero_point")
            )
            if matrix.dtype == np.int8 and not zero.any():
                weights[f"{layer}.matrix"] = matrix
                weights[f"{layer}.scale"] = np.broadcast_to(scale, matrix.shape[1])
    return weights


def _bert(weights: dict[str, np.ndarray], config: dict[str, Any]) -> bytes:
    graph = _Graph()

    def table(name: str) -> list[np.ndarray]:
        return [weights[f"embeddings.{name}_embeddings.weight_{part}"] for part in ("quantized", "scale", "zero_point")]

    def floats(name: str) -> np.ndarray:
        values, scale, zero = table(name)
        return (values.astype(np.float32) - zero) * scale

    def joined(*layers: str) -> list[np.ndarray]:
        parts = ("matrix", "scale", "bias")
        return [np.concatenate([weights[f"{layer}.{part}"] for layer in layers], axis=-1) for part in parts]

    def dense(x: str, block: str) -> str:
        matrix, scale, bias = joined(f"{block}.dense")
        return graph.add("DynamicQuantizeMatMul", x, matrix, scale, "", bias, domain=_RUNTIME)

    def add_and_norm(x: str, y: str, block: str) -> str:
        gain, bias = weights[f"{block}.LayerNorm.weight"], weights[f"{block}.LayerNorm.bias"]
        return graph.add("LayerNormalization", graph.add("Add", x, y), gain, bias, epsilon=config["layer_norm_eps"])

    def attend(x: str, block: str) -> str:
        matrix, scale, bias = joined(f"{block}.query", f"{block}.key", f"{block}.value")
        values, x_scale, x_zero = graph.add_many(3, "DynamicQuantizeLinear", x)
        inputs = (values, matrix, bias, x_scale, scale, "", x_zero)
        return graph.add("QAttention", *inputs, domain=_RUNTIME, num_heads=config["num_attention_heads"])

    vocabulary, *scaling = table("word")
    words = graph.add("DequantizeLinear", graph.add("Gather", vocabulary, "input_ids"), *scaling)
    positions = (floats("position") + floats("token_type")[0])[None]
    length = graph.add("Shape", "input_ids", start=1)
    x = add_and_norm(words, graph.add("Slice", positions, np.array([0]), length, np.array([1])), "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = dense(attend(x, f"{layer}.attention.self"), f"{layer}.attention.output")
        x = add_and_norm(attended, x, f"{layer}.attention.output")
        inner = graph.add("FastGelu", dense(x, f"{layer}.intermediate"), domain=_RUNTIME)
        x = add_and_norm(dense(inner, f"{layer}.output"), x, f"{layer}.output")
    return graph.serialize(x)
