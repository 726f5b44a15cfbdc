import importlib.util
import os
from pathlib import Path

import pytest

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
# The tests' JVM mostly plans queries, for which its optimizing compiler takes more time than it gives back.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give all of Spark's tests to one process, so that they share a JVM. Skip those that need a missing torch."""
    items.sort(key=lambda item: not item.get_closest_marker("spark"))  # the longest group starts first
    has_torch = importlib.util.find_spec("sentence_transformers") is not None
    for item in items:
        module = item.nodeid.partition("::")[0]  # its tests share their fixtures
        item.add_marker(pytest.mark.xdist_group("spark" if item.get_closest_marker("spark") else module))
        if item.get_closest_marker("torch") and not has_torch:
            item.add_marker(pytest.mark.skip(reason="needs sentence-transformers: make test-torch"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and independent scorers: $MTLS_SHARED, or `shared` beside the checkout."""
    folder = Path(os.environ.get("MTLS_SHARED") or Path(__file__).parents[2] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the benchmark data, which is not at {folder}; set MTLS_SHARED")
    return folder


@pytest.fixture(scope="session")
def spark():
    from mtls_spark.config import Config
    from mtls_spark.engine.session import spark_session

    with spark_session(Config()) as session:
        yield session


@pytest.fixture(scope="session", autouse=True)
def seeded_examples():
    """Hypothesis draws on the constants of whichever modules are loaded, so a seed alone does not fix its examples."""
    from hypothesis.internal.conjecture import providers

    with pytest.MonkeyPatch.context() as patch:
        if hasattr(providers, "_get_local_constants") and hasattr(providers, "_local_constants"):
            patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield
