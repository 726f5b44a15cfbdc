import json
import shutil

import numpy as np
import pytest
from llvmlite import binding
from scipy.special import erf, softmax

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.text.encoder import avx2, bert, load_encoder

pytestmark = pytest.mark.skipif(not binding.get_host_cpu_features().get("avx2"), reason="needs AVX2")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def model():
    return load_encoder(EncoderConfig()).model


@pytest.mark.parametrize("kind", ["random", "aligned", "opposed", "one outlier", "zero"])
def test_sixteen_bit_sums_never_overflow(random, kind):
    matrix = random.integers(-64, 65, (256, 32)).astype(np.int8)
    matrix[:, 0], matrix[:, 1], matrix[:, 2] = 64, -64, 0
    x = {
        "random": random.standard_normal((12, 256)),
        "aligned": matrix.T[:12],
        "opposed": -matrix.T[:12],
        "one outlier": np.eye(12, 256) * 1e4 + 1,
        "zero": np.zeros((12, 256)),
    }[kind]
    x = np.ascontiguousarray(x, np.float32).reshape(12, 2, avx2.SPAN)
    codes, steps, out = np.empty(x.shape, np.uint8), np.empty((12, 2), np.float32), np.ones((12, 32), np.float32)
    weights, limits = avx2.pack(matrix)
    avx2.quantize(x, limits, codes, steps)
    avx2.multiply(codes, steps, weights, np.full(32, 0.5, np.float32), out)

    rounded = (codes - 128.0) * steps[..., None]
    assert (np.abs(rounded - x) <= 0.501 * steps[..., None]).all()
    expected = 1 + 0.5 * rounded.reshape(12, 256) @ matrix
    np.testing.assert_allclose(out, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("length", [1, 2, 6, 16, 17, 64])
def test_attention_is_the_textbook_one(random, length):
    qkv = random.standard_normal((length + avx2.ROWS - 1, 3, 2, 32), np.float32)
    qkv[length:] = np.nan  # other sentences' rows must not leak in
    out = np.zeros((len(qkv), 2, 32), np.float32)
    avx2.attend(qkv, length, out)
    queries, keys, values = qkv[:length].transpose(1, 2, 0, 3)
    expected = softmax(queries @ keys.transpose(0, 2, 1), axis=2) @ values
    np.testing.assert_allclose(out[:length], expected.transpose(1, 0, 2), atol=1e-3)
    with pytest.raises(ValueError, match="do not fit"):
        avx2.attend(qkv, length + 1, out)


def test_gelu_is_near_the_exact_one():
    x = np.linspace(-40, 40, 4001, dtype=np.float32)
    expected = x * (1 + erf(x / 2**0.5)) / 2
    avx2.gelu(x)
    np.testing.assert_allclose(x, expected, atol=1e-3)


def test_no_vector_depends_on_its_neighbours(random, model):
    weights = bert.load_weights(model.folder, model.digest)
    sentences = [random.integers(1000, 30000, length).tolist() for length in (*range(2, 20), 64, 512, 3)]
    alone = np.concatenate([bert.embed(weights, [sentence]) for sentence in sentences])
    assert np.isfinite(alone).all()
    assert np.array_equal(np.concatenate([bert.embed(weights, batch) for batch in bert.batches(sentences)]), alone)


def test_damaged_weights_are_packed_again(model, tmp_path, monkeypatch):
    monkeypatch.setattr(bert, "scratch_folder", lambda: tmp_path)
    first = bert.load_weights(model.folder, "digest")
    (path,) = tmp_path.iterdir()
    size = path.stat().st_size
    path.write_bytes(path.read_bytes()[: size // 2])
    again = bert.load_weights(model.folder, "digest")
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert path.stat().st_size == size


@pytest.mark.parametrize("change", [{"hidden_act": "relu"}, {"num_attention_heads": 16}, {"num_hidden_layers": 7}])
def test_declines_other_architectures(model, tmp_path, change):
    folder = shutil.copytree(model.folder, tmp_path / "model", ignore=shutil.ignore_patterns("model.onnx"))
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    assert bert.load_weights(folder, "another") is None
