import importlib.util
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.text.encoder import load_encoder
from mtls_spark.text.encoder.devices import choose_device
from mtls_spark.text.encoder.files import GRAPH, NAME_FILE, STATIC

WHOLE_MODEL = EncoderConfig.model.removesuffix(STATIC)
TORCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "The dam failed on Monday, and the river flooded three villages.",
    "Three villages were under water after a dam broke at the start of the week.",
    "The central bank raised its rate by a quarter of a point.",
    "The central bank lowered its rate by a quarter of a point.",
    "© Müller & Co: 3 < 5 \x00 日本語 🙂",
    "",
    "Voters queued for hours in the capital, where " + "officials counted ballots and " * 400,
]


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(EncoderConfig(model=WHOLE_MODEL))


@pytest.fixture(scope="module")
def static():
    return load_encoder(EncoderConfig())


@pytest.fixture(scope="module")
def on_torch():
    return load_encoder(EncoderConfig(model=TORCH_MODEL))


@pytest.fixture
def offline(monkeypatch):
    """Refuse every connection, and list the attempts."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network")

    if hasattr(huggingface_hub, "close_session"):  # a connection that is still open would slip past
        huggingface_hub.close_session()
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return attempts


@pytest.fixture
def copy(encoder, tmp_path):
    return shutil.copytree(encoder.model.folder, tmp_path / "model", ignore=shutil.ignore_patterns("model.onnx"))


def test_vectors_are_unit_rows_that_follow_meaning(encoder):
    vectors = encoder.encode(SENTENCES)
    assert (vectors.shape, vectors.dtype) == ((len(SENTENCES), 384), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert vectors[0] @ vectors[1] > 0.6 > 0.2 > vectors[0] @ vectors[2]
    assert encoder.encode([]).shape == (0, 384)


def test_the_default_sees_the_words_that_two_sentences_share_and_not_their_order(static, encoder):
    vectors = static.encode([*SENTENCES, "On Monday the river flooded three villages, and the dam failed."])
    np.testing.assert_allclose(np.linalg.norm(np.delete(vectors, 5, axis=0), axis=1), 1, atol=1e-6)
    assert vectors[0] @ vectors[-1] > 0.999 and not vectors[5].any()
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.25
    assert static.fingerprint != encoder.fingerprint and static.name == EncoderConfig.model


@pytest.mark.parametrize("which", ["static", "encoder", pytest.param("on_torch", marks=pytest.mark.torch)])
def test_a_vector_does_not_depend_on_its_batch(request, which):
    encode = request.getfixturevalue(which).encode
    alone = np.concatenate([encode([sentence]) for sentence in SENTENCES])
    assert np.array_equal(encode(SENTENCES[::-1] * 2)[::-1][: len(alone)], alone)


@pytest.mark.torch
def test_the_batches_meant_for_a_gpu_are_independent_too(on_torch):
    from sentence_transformers import SentenceTransformer

    from mtls_spark.text.encoder.on_torch import embed

    model = SentenceTransformer(str(on_torch.model.folder), device="cpu")
    alone = np.concatenate([embed(model, 4, [sentence]) for sentence in SENTENCES[:5]])
    np.testing.assert_allclose(embed(model, 4, SENTENCES[:5]), alone, atol=1e-6)
    np.testing.assert_allclose(on_torch.encode(SENTENCES[:5]), alone, atol=1e-5)


@pytest.mark.torch
def test_the_int8_model_stays_near_torch(encoder, on_torch):
    cosines = (encoder.encode(SENTENCES[:4]) * on_torch.encode(SENTENCES[:4])).sum(axis=1)
    assert cosines.min() > 0.98
    assert encoder.fingerprint != on_torch.fingerprint


def test_another_process_gives_the_same_bits_on_two_threads_with_no_home_and_no_torch(encoder, tmp_path):
    script = (
        "import pickle, sys; encoder, texts = pickle.load(sys.stdin.buffer); vectors = encoder.encode(texts);"
        "assert 'torch' not in sys.modules; sys.stdout.buffer.write(vectors.tobytes())"
    )
    (tmp_path / "file").touch()
    env = {"HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path), "OMP_NUM_THREADS": "2"}
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((encoder, SENTENCES)), env=env)
    assert printed == encoder.encode(SENTENCES).tobytes()


def test_a_model_of_another_type_runs_and_a_large_vocabulary_makes_it_multilingual(encoder, copy):
    (copy / "config.json").write_text(json.dumps({"model_type": "xlm-roberta", "vocab_size": 250_002}))
    other = load_encoder(EncoderConfig(model=str(copy)))
    assert (other.encode(SENTENCES[:4]) * encoder.encode(SENTENCES[:4])).sum(axis=1).min() > 0.98
    assert np.array_equal(other.encode(SENTENCES)[2], other.encode(SENTENCES[2:3])[0])
    assert (other.multilingual, encoder.multilingual) == (True, False)


def test_the_fingerprint_follows_content_and_settings_but_not_the_path(encoder, copy):
    config = EncoderConfig(model=str(copy))
    assert load_encoder(config).fingerprint == encoder.fingerprint
    assert load_encoder(replace(config, max_tokens=32)).fingerprint != encoder.fingerprint
    with (copy / "tokenizer.json").open("a") as file:
        file.write(" ")
    assert load_encoder(config).fingerprint != encoder.fingerprint


@pytest.mark.parametrize(
    "name",
    [EncoderConfig.model, *(pytest.param(name, marks=pytest.mark.torch) for name in (TORCH_MODEL, "all-MiniLM-L6-v2"))],
)
def test_a_cached_model_needs_no_network(request, name):
    request.getfixturevalue("encoder" if name == EncoderConfig.model else "on_torch")
    offline = request.getfixturevalue("offline")
    assert load_encoder(EncoderConfig(model=name, max_tokens=33)).encode(["A sentence."]).shape == (1, 384)
    assert not offline


def test_a_model_that_cannot_be_downloaded_says_what_to_do(offline):
    with pytest.raises(MtlsError, match=r"cannot be downloaded.*encoder\.model"):
        load_encoder(EncoderConfig(model="example/not-cached"))


def test_the_driver_and_an_executor_find_a_shipped_model(copy, tmp_path, monkeypatch, offline):
    (copy / NAME_FILE).write_text("example/shipped")
    shipped = load_encoder(EncoderConfig(model="example/shipped"), tmp_path)
    assert shipped.model.folder == copy
    assert load_encoder(EncoderConfig(), tmp_path).model.folder != copy

    elsewhere = replace(shipped, model=replace(shipped.model, folder=tmp_path / "only-on-the-driver"))
    with pytest.raises(MtlsError, match="mtls pack"):
        elsewhere.locate()
    monkeypatch.chdir(tmp_path)
    assert elsewhere.locate() == copy
    (copy / GRAPH).write_bytes(b"another model")
    with pytest.raises(MtlsError, match="no copy of the driver's model"):
        elsewhere.locate()


def test_unusable_folders_are_refused_by_name(copy, tmp_path):
    with pytest.raises(UsageError, match="no folder"):
        load_encoder(EncoderConfig(model=str(tmp_path / "missing")))
    with pytest.raises(UsageError, match="holds no model"):
        load_encoder(EncoderConfig(model=str(tmp_path)))
    (copy / GRAPH).write_bytes(b"cut short")
    with pytest.raises(MtlsError, match="cannot be loaded"):
        load_encoder(EncoderConfig(model=str(copy))).encode(["A sentence."])
    (copy / "config.json").write_text("{")
    with pytest.raises(UsageError, match="cannot be read"):
        load_encoder(EncoderConfig(model=str(copy)))


@pytest.mark.torch
def test_a_missing_extra_is_named(on_torch, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"mtls-spark\[transformers\]"):
        load_encoder(EncoderConfig(model=TORCH_MODEL))


@pytest.mark.parametrize(("visible", "device"), [("", "cuda:3"), ("2,3,6,7", "cuda:1")])
def test_a_task_takes_the_gpu_that_spark_gave_it(monkeypatch, visible, device):
    task = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["3"])})
    monkeypatch.setattr("pyspark.TaskContext.get", lambda: task)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert (choose_device(4), choose_device(0)) == (device, "cpu")


def test_telemetry_is_off_before_onnxruntime_is_imported():
    script = (
        "import os, sys, mtls_spark.text.encoder;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=env).split() == [b"1", b"False"]
