import os
import shutil

import pytest

from mtls_spark.store import jvm
from mtls_spark.store.jvm.classes import class_archive, loading_conf, sharing_flags

ABLE, UNABLE = shutil.which("true"), shutil.which("false")  # stand for Javas that can write an archive, and cannot


@pytest.fixture
def jars(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "jars").mkdir()
    for name in ("spark-core_2.13-4.0.0.jar", "spark-catalyst_2.13-4.0.0.jar", "xz-1.0.jar"):
        (tmp_path / "jars" / name).touch()
    return tmp_path / "jars"


def test_the_busiest_jars_come_first(jars):
    first = loading_conf(jars)["spark.driver.extraClassPath"].split(os.pathsep)
    assert first == [str(jars / f"spark-{name}_2.13-4.0.0.jar") for name in ("catalyst", "core")]


def test_another_java_or_other_jars_have_another_archive(jars):
    names = {class_archive(ABLE, jars), class_archive(ABLE, jars), class_archive(UNABLE, jars)}
    os.utime(jars / "xz-1.0.jar", (0, 0))
    assert len({*names, class_archive(ABLE, jars)}) == 3


def test_an_archive_is_written_until_it_is_finished_and_a_stale_one_goes(jars):
    archive = class_archive(ABLE, jars)
    stale = archive.with_name("classes-stale.jsa")
    stale.touch()
    os.utime(stale, (0, 0))
    assert sharing_flags(UNABLE, archive, "1g", True) == sharing_flags(ABLE, archive, "1g", False) == []
    archive.write_bytes(bytes(100))
    assert sharing_flags(ABLE, archive, "1g", True) == [f"-XX:ArchiveClassesAtExit={archive}"]
    assert not stale.exists()
    archive.write_bytes(b"header")
    assert f"-XX:SharedArchiveFile={archive}" in sharing_flags(ABLE, archive, "1g", False)


def test_a_spark_that_the_user_has_set_up_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    assert jvm.is_untouched(tmp_path)
    for name in ("SPARK_HOME", "PYSPARK_SUBMIT_ARGS", "JAVA_TOOL_OPTIONS"):
        monkeypatch.setattr(os, "environ", {name: "given"})
        assert not jvm.is_untouched(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / "conf").mkdir()
    assert not jvm.is_untouched(tmp_path)
