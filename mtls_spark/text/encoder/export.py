"""Write a sentence-transformers BERT as an int8 ONNX graph, without torch.

Tensors are named as in the usual exports, because static.py finds the table of word pieces by its name.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

_OPSET, _IR_VERSION = 17, 8  # fixed, so that the graph's bytes do not depend on the version of onnx
_MAX_WEIGHT = 64  # without VNNI, onnxruntime adds two products of a weight and a byte in 16 bits
_TABLE_ROWS = 8192  # quantized at a time, as a multilingual vocabulary takes 400 MB as floats


def export_graph(folder: Path, config: dict[str, Any]) -> ModelProto:
    """Return a graph from `input_ids` (1, tokens) to the last hidden states. ValueError says why a model has none."""
    _check_supported(folder, config)
    try:
        with safe_open(folder / "model.safetensors", "numpy") as weights:
            graph = _Graph(weights, config)
            states = graph.embeddings()
            for layer in range(config["num_hidden_layers"]):
                states = graph.layer(f"encoder.layer.{layer}", states)
    except (SafetensorError, KeyError, TypeError) as error:
        raise ValueError(f"its weights cannot be read: {error}") from error
    given = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    result = helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    return helper.make_model(
        helper.make_graph(graph.nodes, "bert", [given], [result], graph.tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )


def _check_supported(folder: Path, config: dict[str, Any]) -> None:
    kind = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if kind != ("bert", "gelu", "absolute"):
        raise ValueError(f"it is not a standard BERT, but of type {kind[0]}")
    for name in ("model.safetensors", "tokenizer.json", "modules.json"):
        if not (folder / name).exists():
            raise ValueError(f"it has no {name}")
    modules = {
        module["type"].rpartition(".")[2]: module for module in json.loads((folder / "modules.json").read_bytes())
    }
    if modules.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        raise ValueError(f"its modules are {', '.join(modules)}, and only a transformer with pooling is supported")
    pooling = json.loads((folder / modules["Pooling"]["path"] / "config.json").read_bytes())
    modes = [key for key, used in pooling.items() if key.startswith("pooling_mode_") and used]
    if modes != ["pooling_mode_mean_tokens"] and pooling.get("pooling_mode") != "mean":
        raise ValueError("it does not pool by the mean")


class _Graph:
    """A graph under construction. Its methods add nodes, and take and return the names of values."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []

    def embeddings(self) -> str:
        count = self._node("Gather", self._node("Shape", "input_ids"), self._integers(1))
        positions = self._node("Range", self._integers(0), count, self._integers(1))
        total = self._node("Add", self._look_up("word", "input_ids"), self._look_up("token_type", self._integers(0)))
        return self._normalize("embeddings", self._node("Add", total, self._look_up("position", positions)))

    def layer(self, name: str, states: str) -> str:
        attended = self._dense(f"{name}.attention.output.dense", self._attend(f"{name}.attention.self", states))
        states = self._normalize(f"{name}.attention.output", self._node("Add", attended, states))
        inner = self._gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._normalize(f"{name}.output", self._node("Add", self._dense(f"{name}.output.dense", inner), states))

    def _attend(self, name: str, states: str) -> str:
        width, heads = self.config["hidden_size"], self.config["num_attention_heads"]

        def by_head(part: str, *order: int) -> str:
            shape = self._integers([1, -1, heads, width // heads])
            return self._node(
                "Transpose", self._node("Reshape", self._dense(f"{name}.{part}", states), shape), perm=order
            )

        scores = self._node("MatMul", by_head("query", 0, 2, 1, 3), by_head("key", 0, 2, 3, 1))
        shares = self._node("Softmax", self._node("Div", scores, self._float((width // heads) ** 0.5)), axis=-1)
        mixed = self._node("Transpose", self._node("MatMul", shares, by_head("value", 0, 2, 1, 3)), perm=(0, 2, 1, 3))
        return self._node("Reshape", mixed, self._integers([1, -1, width]))

    def _gelu(self, given: str) -> str:
        share = self._node("Add", self._node("Erf", self._node("Div", given, self._float(2**0.5))), self._float(1))
        return self._node("Mul", self._node("Mul", given, share), self._float(0.5))

    def _dense(self, name: str, given: str) -> str:
        """Each output column has a scale of its own. The input is quantized afresh for every sentence."""
        matrix = self._read(f"{name}.weight").T
        scale = np.maximum(np.abs(matrix).max(axis=0), np.float32(1e-12)) / np.float32(_MAX_WEIGHT)
        codes, scale_name, zero = self._quantized(
            name, np.rint(matrix / scale).astype(np.int8), scale, np.zeros_like(scale)
        )
        given_codes, given_scale, given_zero = (f"{name}.input_{part}" for part in ("codes", "scale", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [given], [given_codes, given_scale, given_zero]))
        path = f"/{name.replace('.', '/')}/MatMul"
        product = self._node("MatMulInteger", given_codes, codes, given_zero, zero, name=path)
        floats = self._node("Cast", product, to=TensorProto.FLOAT)
        return self._node(
            "Add", self._node("Mul", floats, self._node("Mul", given_scale, scale_name)), self._copy(f"{name}.bias")
        )

    def _look_up(self, kind: str, indices: str) -> str:
        name = f"embeddings.{kind}_embeddings"
        table = self.weights.get_slice(f"{name}.weight")
        rows = table.get_shape()[0]
        parts = [slice(row, min(row + _TABLE_ROWS, rows)) for row in range(0, rows, _TABLE_ROWS)]
        low, high = (np.float32(pick([0, *(pick(table[part]) for part in parts)])) for pick in (np.min, np.max))
        scale = np.maximum(high - low, np.float32(1e-12)) / np.float32(255)
        zero = np.rint(-low / scale)
        codes = [np.clip(np.rint(table[part] / scale) + zero, 0, 255).astype(np.uint8) for part in parts]
        codes_name, scale_name, zero_name = self._quantized(name, np.concatenate(codes), scale, zero)
        return self._node("DequantizeLinear", self._node("Gather", codes_name, indices), scale_name, zero_name)

    def _normalize(self, name: str, given: str) -> str:
        gain, shift = (self._copy(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._node("LayerNormalization", given, gain, shift, epsilon=self.config["layer_norm_eps"])

    def _quantized(self, name: str, codes: np.ndarray, scale: Any, zero: Any) -> list[str]:
        parts = {"quantized": codes, "scale": scale, "zero_point": zero.astype(codes.dtype)}
        return [self._tensor(values, f"{name}.weight_{part}") for part, values in parts.items()]

    def _read(self, name: str) -> np.ndarray:
        return self.weights.get_tensor(name).astype(np.float32)

    def _copy(self, name: str) -> str:
        return self._tensor(self._read(name), name)

    def _integers(self, values: int | list[int]) -> str:
        return self._tensor(np.array(values, np.int64))

    def _float(self, value: float) -> str:
        return self._tensor(np.array(value, np.float32))

    def _tensor(self, values: Any, name: str = "") -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(values), name or f"constant_{len(self.tensors)}"))
        return self.tensors[-1].name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
