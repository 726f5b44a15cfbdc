import json
import shutil

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, pre_tokenizers

from mtls_spark.config import load_config
from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.text.encoder import load_encoder
from mtls_spark.text.encoder.files import find_again, find_model, read_config

WORDS = ["[UNK]", "the", "dam", "broke", "river", "rose", "on", "monday"]
SENTENCES = ["the dam broke on monday", "river", "the river rose the river rose"]
WIDTH = 128
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": WIDTH,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "layer_norm_eps": 1e-12,
    "vocab_size": len(WORDS),
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A small BERT with random weights, saved as sentence-transformers saves one."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    random = np.random.default_rng(0)
    weights = {}
    for kind, rows in (("word", len(WORDS)), ("position", 64), ("token_type", 2)):
        weights[f"embeddings.{kind}_embeddings.weight"] = random.normal(size=(rows, WIDTH))
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(2)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
        shapes = dict.fromkeys(attention, (WIDTH, WIDTH))
        for part, shape in (shapes | {"intermediate.dense": (256, WIDTH), "output.dense": (WIDTH, 256)}).items():
            weights[f"{layer}.{part}.weight"] = random.normal(0, 0.1, shape)
            weights[f"{layer}.{part}.bias"] = random.normal(0, 0.1, shape[0])
    for norm in norms:
        weights[f"{norm}.LayerNorm.weight"] = random.normal(1, 0.1, WIDTH)
        weights[f"{norm}.LayerNorm.bias"] = random.normal(0, 0.1, WIDTH)

    folder = tmp_path / "source"
    (folder / "1_Pooling").mkdir(parents=True)
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    modules = [{"type": "models.Transformer", "path": ""}, {"type": "models.Pooling", "path": "1_Pooling"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}))
    return folder


def in_floats(folder, sentences):
    """BERT and mean pooling, straight from the definition."""
    weights, config = load_file(folder / "model.safetensors"), read_config(folder)
    tokenizer, heads = Tokenizer.from_file(str(folder / "tokenizer.json")), config["num_attention_heads"]

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def embed(ids):
        rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
        x = norm("embeddings", sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items()))
        for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
            parts = (dense(f"{layer}.attention.self.{part}", x) for part in ("query", "key", "value"))
            q, k, v = (part.reshape(len(x), heads, -1) for part in parts)
            shares = softmax(np.einsum("ihd,jhd->hij", q, k) / q.shape[2] ** 0.5, axis=2)
            mixed = np.einsum("hij,jhd->ihd", shares, v).reshape(x.shape)
            x = norm(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", mixed))
            inner = dense(f"{layer}.intermediate.dense", x)
            x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", inner * (1 + erf(inner / 2**0.5)) / 2))
        return x.mean(0) / np.linalg.norm(x.mean(0))

    return np.stack([embed(tokenizer.encode(sentence).ids) for sentence in sentences])


def test_the_int8_form_gives_the_models_vectors_without_torch(source):
    encoder = load_encoder(EncoderConfig(model=f"{source}:int8"))
    assert encoder.model.onnx
    assert (encoder.encode(SENTENCES) * in_floats(source, SENTENCES)).sum(axis=1).min() > 0.998


def test_an_executor_converts_to_the_same_bytes(source):
    model = find_model(f"{source}:int8")
    shutil.rmtree(model.folder)
    assert find_again(model) == model.folder
    assert find_model(f"{source}:int8").digest == model.digest != find_model(str(source)).digest


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("config.json", json.dumps(CONFIG | {"model_type": "mpnet"}), "not a standard BERT"),
        ("1_Pooling/config.json", json.dumps({"pooling_mode_cls_token": True}), "does not pool by the mean"),
        ("modules.json", json.dumps([{"type": "Transformer"}, {"type": "Pooling"}, {"type": "Dense"}]), "Dense"),
        ("model.safetensors", "cut short", "weights cannot be read"),
    ],
)
def test_a_model_that_would_come_out_wrong_is_refused(source, file, content, reason):
    (source / file).write_text(content)
    with pytest.raises(UsageError, match=f"{reason}.*Take :int8 off"):
        find_model(f"{source}:int8")


def test_a_cache_that_cannot_be_written_is_named(source, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(source / "config.json"))
    with pytest.raises(MtlsError, match="HF_HOME"):
        find_model(f"{source}:int8")


def test_the_multilingual_preset_needs_no_torch_and_uses_every_language():
    encoder = load_config("multilingual").encoder
    assert encoder.model.endswith(":int8")
    assert encoder.languages == "auto"
