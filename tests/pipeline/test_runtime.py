"""Which engine a command runs on, and how much of the machine it takes."""

import builtins
import os
import subprocess
import sys

import pytest

from mtls_spark.config import Config, load_config
from mtls_spark.pipeline.runtime import choose_engine
from mtls_spark.store import machine
from tests.nightly import MARCH, save

SPARK_S = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "HADOOP_CONF_DIR", "YARN_CONF_DIR")


@pytest.fixture(autouse=True)
def no_spark_configured(monkeypatch):
    for name in (*SPARK_S, "SPARK_HOME"):
        monkeypatch.delenv(name, raising=False)


def test_auto_is_duckdb_unless_a_path_or_a_setting_needs_spark():
    assert choose_engine("auto", Config(), local=True) == "duckdb"
    assert choose_engine("auto", Config(), local=False) == "spark"
    assert choose_engine("auto", load_config(None, ["run.catalog_database=news"]), local=True) == "spark"
    assert choose_engine("spark", Config(), local=True) == "spark"


@pytest.mark.parametrize("name", SPARK_S)
def test_auto_is_spark_where_it_is_configured_and_only_spark_submit_overrules_the_flag(monkeypatch, name):
    monkeypatch.setenv(name, "given")
    assert choose_engine("auto", Config(), local=True) == "spark"
    assert choose_engine("duckdb", Config(), local=True) == ("spark" if name == "PYSPARK_GATEWAY_PORT" else "duckdb")


def test_a_spark_home_counts_once_it_has_defaults(monkeypatch, tmp_path):
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    assert choose_engine("auto", Config(), local=True) == "duckdb"
    save(tmp_path / "conf/spark-defaults.conf", ["spark.master yarn"])
    assert choose_engine("auto", Config(), local=True) == "spark"


def test_without_java_a_run_works_and_one_on_spark_says_what_to_install(tmp_path):
    def mtls(*arguments):
        env = os.environ | {"PATH": str(tmp_path), "JAVA_HOME": "", "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", "mtls_spark", "run", save(tmp_path / "a.jsonl", MARCH[:3]), *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert "Published run" in mtls("--output", tmp_path / "auto").stdout
    refused = mtls("--output", tmp_path / "spark", "--engine", "spark")
    assert refused.returncode == 1 and "Install Java 17" in refused.stderr


@pytest.mark.parametrize(
    ("limits", "cores", "memory"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, 64, 17152),
        ({"cpu.max": "200000 100000", "memory.max": 3 << 30}, 2, 1024),
        ({"cpu.max": "max 100000", "memory.max": 6 << 30}, 4, 1792),
        (
            {"cpu/cpu.cfs_quota_us": 100000, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": 3 << 29},
            1,
            512,
        ),
    ],
)
def test_a_container_on_a_large_host_is_sized_by_its_own_limits(monkeypatch, tmp_path, limits, cores, memory):
    for name, limit in limits.items():
        save(tmp_path / name, [str(limit)])

    def in_the_container(function):
        def call(path, *rest, **options):
            is_limit = str(path).startswith("/sys/fs/cgroup")
            return function(str(path).replace("/sys/fs/cgroup", str(tmp_path)) if is_limit else path, *rest, **options)

        return call

    host = machine.psutil.virtual_memory()._replace(total=256 << 30)
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
        patch.setattr(machine.psutil, "virtual_memory", lambda: host)
        patch.setattr(os.path, "exists", in_the_container(os.path.exists))
        patch.setattr(builtins, "open", in_the_container(builtins.open))
        patch.setattr(machine, "Path", in_the_container(machine.Path))
        assert (machine.count_cores(), machine.default_memory_mb()) == (cores, memory)
