import os
import shutil
import time
import warnings

import pytest

from mtls_spark import sample
from tests.cluster.standalone import Cluster, kill
from tests.nightly import rows, tables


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
    cluster.wait_for("killed", f"embed: {rows(local_run, 'run')[0]['sentences_embedded']} new", job)
    time.sleep(1.5)  # into the stage's tasks
    kill(cluster.workers[-1])
    assert job.wait(900) == 0, cluster.log("killed")[-3000:]
    assert "Lost executor" in cluster.log("killed")
    assert tables(tmp_path) == tables(local_run)


def test_the_doctor_finds_what_only_the_driver_can_see(cluster, packed, articles):
    if not cluster.isolated:
        pytest.skip("needs a mount namespace, to hide a folder from the executors")
    hidden = cluster.driver_only
    shutil.unpack_archive(packed / "model.tgz", hidden / "weights")
    arguments = [shutil.copy(articles, hidden), "--output", hidden / "out", f"--set=encoder.model={hidden}/weights"]
    job = cluster.submit("doctor", [], packed / "bin" / "python", "check_cluster.py", *arguments)
    assert job.wait(900) == 1
    log = cluster.log("doctor")
    assert "the executors match the driver" in log
    assert "has no copy of the driver's model" in log
    assert "cannot read" in log
    assert "does not see what the executors write" in log
    assert not (hidden / "out").exists()
