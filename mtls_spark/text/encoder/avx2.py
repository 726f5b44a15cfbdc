"""The loops of an int8 BERT, for processors that have AVX2 but no instruction for int8 dot products.

There onnxruntime spends two multiplications on every 32 products: one for the bytes, and one to widen their sums to
32 bits. This kernel leaves the sums in 16 bits for a whole span of 128 inputs, and widens them once. They cannot
overflow: by Cauchy and Schwarz a sum is at most the inputs' norm times the weights', and `quantize` scales each span
of each token to keep that under 2^15. Scales that fine also lose less than one scale for a whole batch does, and
they make every token's result independent of the other rows.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mtls_spark.text.compiled import compiled

ROWS, COLUMNS, SPAN = 6, 16, 128  # of a tile, whose sums fill twelve of the sixteen vector registers
MAX_WEIGHT = 64  # two products of such a weight and a byte still fit in 16 bits

_F = np.float32
# An output has two 16-bit lanes, which take the inputs two by two in turn.
_IN_SECOND_LANE = (np.arange(SPAN) // 2 % 2).astype(_F)
_BYTES, _WORDS, _INTS = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (8, 16, 32))
_FLOATS = ir.VectorType(ir.FloatType(), 8)
_HALVES = (0, 32)  # the offsets of a tile row's two vectors


def pack(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay out an int8 matrix (inputs by outputs) for `multiply`, and give the largest safe input norm of each span."""
    spans, panels = matrix.shape[0] // SPAN, matrix.shape[1] // COLUMNS
    tiles = matrix.reshape(spans, SPAN // 4, 4, panels, COLUMNS).transpose(3, 0, 1, 4, 2).reshape(panels, spans, -1)
    lanes = tiles.reshape(panels, spans, SPAN // 4, 2 * COLUMNS, 2).astype(np.int32)
    # Codes are stored plus 128. Each sum starts at minus what that will add; wrapping around on the way is harmless.
    starts = (-128 * lanes.sum(axis=(2, 4))).astype(np.int16).view(np.int8)
    norms = np.sqrt(np.square(lanes).sum(axis=(2, 4)).max(axis=(0, 2)).clip(1))
    # Rounding a lane's 64 inputs adds at most 4 to their norm.
    return np.concatenate([starts, tiles], axis=2), (32767 / norms - 4.1).astype(_F)


@partial(compiled, reorder=True)
def quantize(x: np.ndarray, limits: np.ndarray, codes: np.ndarray, steps: np.ndarray) -> None:
    """Write `x` (rows, spans, SPAN) as bytes, and the value of one step in each span."""
    bits = x.view(np.int32)
    for row in range(x.shape[0]):
        for span in range(x.shape[1]):
            top, both, second = np.int32(0), _F(0), _F(0)
            for k in range(SPAN):
                top = max(top, np.int32(bits[row, span, k] & 0x7FFFFFFF))  # integer maxima are vectorized
                square = x[row, span, k] * x[row, span, k]
                both += square
                second += square * _IN_SECOND_LANE[k]
            norm = np.sqrt(max(both - second, second))
            steps[row, span] = max(np.int32(top).view(np.float32) / _F(127), norm / limits[span], _F(1e-20))
            inverse = _F(1) / steps[row, span]
            for k in range(SPAN):
                codes[row, span, k] = np.int32(x[row, span, k] * inverse + _F(128.5))


class _Code(ir.IRBuilder):
    """Writes LLVM instructions, for the two innermost loops: no compiler finds their form by itself."""

    def pointer(self, address: Any, offset: int, kind: Any) -> Any:
        return self.inttoptr(self.add(address, address.type(offset)), kind.as_pointer())

    def read(self, address: Any, offset: int, kind: Any) -> Any:
        return self.load(self.pointer(address, offset, kind), align=1)

    def broadcast(self, address: Any, kind: Any) -> Any:
        first = self.insert_element(kind(None), self.read(address, 0, kind.element), address.type(0))
        return self.shuffle_vector(first, kind(None), _INTS(None))

    def rows(self, address: Any, stride: Any) -> list[Any]:
        return [self.add(address, self.mul(stride, address.type(row))) for row in range(ROWS)]

    def run(self, name: str, kind: Any, *values: Any) -> Any:
        declaration = ir.FunctionType(kind, [value.type for value in values])
        return self.call(cgutils.get_or_insert_function(self.module, declaration, name), values)


def _instructions(emit: Callable[..., None]) -> Any:
    """Make a compiled function of eight integers: addresses, strides in bytes and counts. It checks none of them."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[Any]) -> None:
        code = _Code(builder.block)
        emit(code, *arguments)
        builder.position_at_end(code.block)

    return intrinsic(lambda typing, a, b, c, d, e, f, g, h: (types.void(*[types.intp] * 8), generate))


@_instructions
def _int_tile(code: _Code, *arguments: Any) -> None:
    """Add the product of one span of codes and of packed weights to a tile of the output."""
    codes, codes_stride, steps, steps_stride, weights, scales, out, out_stride = arguments
    number = codes.type
    sums = [[cgutils.alloca_once_value(code, code.read(weights, h, _WORDS)) for h in _HALVES] for _ in range(ROWS)]
    with cgutils.for_range(code, number(SPAN // 4)) as loop:
        columns = [code.read(code.add(weights, code.mul(loop.index, number(64))), 64 + h, _BYTES) for h in _HALVES]
        for row, pair in zip(code.rows(codes, codes_stride), sums, strict=True):
            four = code.bitcast(code.broadcast(code.add(row, code.mul(loop.index, number(4))), _INTS), _BYTES)
            for total, eight in zip(pair, columns, strict=True):
                products = code.run("llvm.x86.avx2.pmadd.ub.sw", _WORDS, four, eight)
                code.store(code.add(code.load(total), products), total)
    for step, row, pair in zip(code.rows(steps, steps_stride), code.rows(out, out_stride), sums, strict=True):
        for total, half in zip(pair, _HALVES, strict=True):
            wide = code.sitofp(code.run("llvm.x86.avx2.pmadd.wd", _INTS, code.load(total), _WORDS([1] * 16)), _FLOATS)
            scale = code.fmul(code.broadcast(step, _FLOATS), code.read(scales, half, _FLOATS))
            result = code.run("llvm.fma.v8f32", _FLOATS, wide, scale, code.read(row, half, _FLOATS))
            code.store(result, code.pointer(row, half, _FLOATS), align=1)


@_instructions
def _float_tile(code: _Code, *arguments: Any) -> None:
    """Set a tile of the output to the product of `left` (ROWS by `count`) and `right` (`count` by COLUMNS)."""
    left, left_stride, left_step, right, right_stride, count, out, out_stride = arguments
    sums = [[cgutils.alloca_once_value(code, _FLOATS(None)) for _ in _HALVES] for _ in range(ROWS)]
    with cgutils.for_range(code, count) as loop:
        columns = [code.read(code.add(right, code.mul(loop.index, right_stride)), half, _FLOATS) for half in _HALVES]
        for row, pair in zip(code.rows(left, left_stride), sums, strict=True):
            factor = code.broadcast(code.add(row, code.mul(loop.index, left_step)), _FLOATS)
            for total, eight in zip(pair, columns, strict=True):
                code.store(code.run("llvm.fma.v8f32", _FLOATS, factor, eight, code.load(total)), total)
    for row, pair in zip(code.rows(out, out_stride), sums, strict=True):
        for total, half in zip(pair, _HALVES, strict=True):
            code.store(code.load(total), code.pointer(row, half, _FLOATS), align=1)


@compiled
def multiply(codes: np.ndarray, steps: np.ndarray, weights: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` the product of quantized rows and a packed matrix, whose columns have these `scales`."""
    rows, spans, panels = len(codes), weights.shape[1], weights.shape[0]
    fitting = codes.shape == (rows, spans, SPAN) and steps.shape == (rows, spans) and len(scales) == panels * COLUMNS
    if rows % ROWS or not fitting or out.shape != (rows, len(scales)):
        raise ValueError("the matrices do not fit together")
    for panel in range(panels):
        for row in range(0, rows, ROWS):
            for span in range(spans):
                _int_tile(
                    np.intp(codes.ctypes.data) + row * codes.strides[0] + span * SPAN,
                    codes.strides[0],
                    np.intp(steps.ctypes.data) + row * steps.strides[0] + span * 4,
                    steps.strides[0],
                    np.intp(weights.ctypes.data) + panel * weights.strides[0] + span * weights.strides[1],
                    np.intp(scales.ctypes.data) + panel * COLUMNS * 4,
                    np.intp(out.ctypes.data) + row * out.strides[0] + panel * COLUMNS * 4,
                    out.strides[0],
                )


@compiled
def attend(qkv: np.ndarray, length: int, out: np.ndarray) -> None:
    """Run self-attention on the first `length` rows of `qkv` (rows, 3, heads, size), into `out` (rows, heads, size).

    Both need ROWS - 1 rows more, for the last tile: they are read to no effect, and overwritten.
    """
    heads, size = qkv.shape[2:]
    if min(len(qkv), len(out)) < length + ROWS - 1 or size % COLUMNS or out.shape[1:] != (heads, size):
        raise ValueError("the matrices do not fit together")
    # Scores lie by key, then head, then query, so that the softmax runs along long rows.
    width = length + -length % COLUMNS
    queries = np.zeros((heads * size, width), _F)
    scores = np.empty((length + ROWS, heads * width), _F)
    for row in range(length):
        for k, value in enumerate(qkv[row, 0].reshape(-1)):
            queries[k, row] = value
    qkv_stride, scores_stride, out_stride = qkv.strides[0], scores.strides[0], out.strides[0]
    for head in range(heads):
        keys = np.intp(qkv.ctypes.data) + (heads + head) * size * 4
        for key in range(0, length, ROWS):
            for query in range(0, width, COLUMNS):
                right = np.intp(queries.ctypes.data) + (head * size * width + query) * 4
                target = np.intp(scores.ctypes.data) + key * scores_stride + (head * width + query) * 4
                _float_tile(keys + key * qkv_stride, qkv_stride, 4, right, width * 4, size, target, scores_stride)
    _softmax(scores[:length])
    for head in range(heads):
        values = np.intp(qkv.ctypes.data) + (2 * heads + head) * size * 4
        for query in range(0, length, ROWS):
            for k in range(0, size, COLUMNS):
                left = np.intp(scores.ctypes.data) + (head * width + query) * 4
                target = np.intp(out.ctypes.data) + query * out_stride + (head * size + k) * 4
                _float_tile(left, 4, scores_stride, values + k * 4, qkv_stride, length, target, out_stride)


@compiled
def _softmax(x: np.ndarray) -> None:
    """Turn each column into shares. exp is 2 to a whole power, set in the float's bits, times a cubic in the rest."""
    rows, width = x.shape
    tops, totals = x[0].copy(), np.zeros(width, _F)
    for row in range(rows):
        for k in range(width):
            tops[k] = max(tops[k], x[row, k])
    for row in range(rows):
        for k in range(width):
            power = max((x[row, k] - tops[k]) * _F(1.442695), _F(-60))
            whole = np.floor(power)
            rest = power - whole
            cubic = _F(1) + rest * (_F(0.695556) + rest * (_F(0.226173) + rest * _F(0.078141)))
            x[row, k] = cubic * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            totals[k] += x[row, k]
    for k in range(width):
        totals[k] = _F(1) / totals[k]
    for row in range(rows):
        for k in range(width):
            x[row, k] *= totals[k]


@compiled
def gelu(x: np.ndarray) -> None:
    """Apply GELU to a flat array, in its tanh form, with Lambert's continued fraction for tanh."""
    for k in range(len(x)):
        u = x[k] * (_F(0.7978846) + _F(0.0356774) * x[k] * x[k])
        u = min(max(u, _F(-4.97)), _F(4.97))
        v = u * u
        above = u * (_F(135135) + v * (_F(17325) + v * (_F(378) + v)))
        below = _F(135135) + v * (_F(62370) + v * (_F(3150) + v * _F(28)))
        x[k] *= _F(0.5) + _F(0.5) * above / below


@partial(compiled, reorder=True)
def normalize(x: np.ndarray, gain: np.ndarray, bias: np.ndarray, epsilon: np.float32) -> None:
    """Apply layer normalization to each row."""
    width = x.shape[1]
    for row in range(x.shape[0]):
        total, squares = _F(0), _F(0)
        for k in range(width):
            total += x[row, k]
            squares += x[row, k] * x[row, k]
        mean = total / _F(width)
        inverse = _F(1) / np.sqrt(max(squares / _F(width) - mean * mean, _F(0)) + epsilon)
        for k in range(width):
            x[row, k] = (x[row, k] - mean) * inverse * gain[k] + bias[k]
