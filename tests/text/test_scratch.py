import os
import tempfile

from mtls_spark.text.scratch import scratch_folder


def test_falls_back_from_the_home_to_tmp_but_not_to_a_folder_that_others_can_write(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert scratch_folder() == tmp_path / "cache" / "mtls-spark"

    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert scratch_folder() == tmp_path / f"mtls-spark-{os.getuid()}"

    scratch_folder().chmod(0o777)
    assert scratch_folder() is None
