import os
import shutil
import subprocess
import tarfile
import time
import warnings

import pytest

from mtls_spark import sample
from mtls_spark.cli.main import main
from mtls_spark.config import Config
from mtls_spark.pipeline.run import run
from mtls_spark.store.reader import open_run
from mtls_spark.store.tables import PUBLIC
from tests.standalone_cluster import Cluster, kill

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The two archives, and the environment unpacked once more, as if it were installed on every node."""
    folder = tmp_path_factory.mktemp("packed")
    assert main(["pack", "--output", str(folder)]) == 0
    subprocess.run(["tar", "xzf", "env.tgz"], cwd=folder, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start()
        if not started.isolated:
            warnings.warn("No user namespaces here: the executors are only told that they are offline.", stacklevel=1)
        yield started
    for unpacked in [started.folder / "tmp", *started.folder.glob("worker?")]:
        shutil.rmtree(unpacked, ignore_errors=True)


@pytest.fixture(scope="module")
def articles(tmp_path_factory):
    return shutil.copy(sample.articles_path(), tmp_path_factory.mktemp("input"))


@pytest.fixture(scope="module")
def local_run(spark, articles, tmp_path_factory):
    outcome = run([articles], str(tmp_path_factory.mktemp("local")), Config())
    assert outcome.summary["total_timelines"] > 1
    return outcome


def tables(published):
    names = PUBLIC.keys() - {"run", "evaluation"}
    return {name: sorted(map(repr, published.read(name).to_pylist())) for name in names}


def test_the_environment_has_the_presets_but_neither_torch_nor_spark(packed):
    names = set(os.listdir(packed / "lib"))
    assert {"mtls_spark", "onnxruntime", "numba"} <= names
    assert not names & {"torch", "sentence_transformers", "pyspark"}
    assert (packed / "lib" / "mtls_spark" / "conf" / "spark-defaults.conf").is_file()


def test_with_nothing_but_the_archives_and_a_worker_killed_the_tables_are_local_mode_s(
    cluster, packed, articles, local_run, tmp_path
):
    archives = [f"{packed}/env.tgz#environment", f"{packed}/model.tgz#model"]
    python = "./environment/bin/python"
    job = cluster.submit("killed", archives, python, "build_timelines.py", articles, "--output", tmp_path)
    cluster.wait_for("killed", f"embed: {local_run.summary['sentences_embedded']} new", job)
    time.sleep(1.5)  # into the stage's tasks
    kill(cluster.workers[-1])
    assert job.wait(900) == 0, cluster.log("killed")[-3000:]
    assert "Lost executor" in cluster.log("killed")
    assert tables(open_run(str(tmp_path))) == tables(local_run.run)


def test_the_doctor_finds_what_only_the_driver_can_see(cluster, packed, articles):
    if not cluster.isolated:
        pytest.skip("needs a mount namespace, to hide a folder from the executors")
    hidden = cluster.driver_only
    with tarfile.open(packed / "model.tgz") as archive:
        archive.extractall(hidden / "weights", filter="data")
    arguments = [shutil.copy(articles, hidden), "--output", hidden / "out", f"--set=encoder.model={hidden}/weights"]
    job = cluster.submit("doctor", [], packed / "bin" / "python", "check_cluster.py", *arguments)
    assert job.wait(900) == 1
    log = cluster.log("doctor")
    assert "the executors match the driver" in log
    assert "has no copy of the driver's model" in log
    assert "cannot read" in log
    assert "does not see what the executors write" in log
    assert not (hidden / "out").exists()
