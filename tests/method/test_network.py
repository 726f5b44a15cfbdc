import json
import re
from importlib.resources import files

import numpy as np
import pytest

from benchmarks.fit.training import Examples, train, train_ranker
from mtls_spark.method.network import fitted

SHIPPED = sorted(file.name.removesuffix(".json") for file in files("mtls_spark.method").joinpath("fitted").iterdir())


def test_the_categories_hold_only_numbers():
    stored = json.loads(files("mtls_spark.method").joinpath("fitted", "category.json").read_text())
    assert len(stored) == 17 and all(re.fullmatch(r"\d+|bias", term) for own in stored.values() for term in own)


@pytest.mark.parametrize("name", [name for name in SHIPPED if name != "category"])
def test_a_shipped_model_holds_only_numbers_and_the_names_of_features(name):
    stored = json.loads(files("mtls_spark.method").joinpath("fitted", f"{name}.json").read_text())
    assert all(re.fullmatch(r"[a-z_\d]+", feature) for feature in stored.pop("features"))
    assert all(np.isfinite(np.array(part, float)).all() for part in stored.values())


def test_a_value_far_outside_the_fit_counts_as_the_furthest_inside_it():
    model = fitted("story")
    at_the_edge = dict(zip(model.features, model.high[:, None], strict=True))
    assert model.odds({name: value + 1000 for name, value in at_the_edge.items()}) == model.odds(at_the_edge)


def test_a_fit_finds_the_chances_and_a_skewed_kind_does_not_move_them():
    x = np.linspace(-3, 3, 200)
    fair, skewed = (Examples({"x": x}, 1 / (1 + np.exp(-2 * x - bias)), np.ones(200)) for bias in (1, -4))
    assert train([fair], 1e-7, [skewed]).odds({"x": np.array([0.0, 1])}) == pytest.approx([1, 3], abs=0.05)


def test_a_ranker_with_a_hidden_layer_learns_a_peak():
    draw = np.random.default_rng(0)
    lists = [Examples({"x": x}, (abs(x) == abs(x).min()).astype(float), np.ones(5)) for x in draw.normal(size=(200, 5))]
    assert train_ranker([lists], 1e-3, hidden=4).odds({"x": np.array([-1.5, 0, 1.5])}).argmax() == 1
