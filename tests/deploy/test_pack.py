import shutil
import tarfile
from dataclasses import replace

import pytest

from mtls_spark.cli.main import main
from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.deploy.pack import pack_model, required_packages
from mtls_spark.text.encoder import load_encoder


@pytest.fixture(scope="module")
def model():
    return load_encoder(EncoderConfig()).model


def names(packages):
    return {package.name.lower() for package in packages}


@pytest.mark.torch
def test_torch_is_packed_only_for_a_model_that_needs_it(model):
    assert "torch" not in names(required_packages(model))
    assert "torch" in names(required_packages(replace(model, files=("model.safetensors",))))


def test_another_package_comes_with_what_it_needs(model):
    assert {"pytest", "pluggy"} <= names(required_packages(model, ["pytest"])) - names(required_packages(model))


def test_the_packed_model_is_found_under_its_name_with_the_same_content(model, tmp_path):
    pack_model(replace(model, name="example/renamed"), tmp_path / "model.tgz")
    with tarfile.open(tmp_path / "model.tgz") as archive:
        assert all(member.isfile() for member in archive)  # the hub's cache holds links
    shutil.unpack_archive(tmp_path / "model.tgz", tmp_path / "model")
    assert load_encoder(EncoderConfig(model="example/renamed"), tmp_path).model.digest == model.digest


@pytest.mark.parametrize(("other", "message"), [("not-installed-here", "not installed"), ("a b", "package's name")])
def test_a_wrong_package_is_refused_before_anything_is_written(tmp_path, capsys, other, message):
    assert main(["pack", "--output", str(tmp_path / "out"), "--with", other]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
