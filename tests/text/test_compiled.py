import os
import subprocess
import sys


def test_compiles_where_the_package_and_the_home_cannot_be_written(tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    (tmp_path / "home").touch()
    (tmp_path / "__pycache__").touch()
    (tmp_path / "probe.py").write_text(
        "from mtls_spark.text.compiled import compiled\nprint(compiled(lambda x: x + 1)(1))"
    )
    env = {k: v for k, v in os.environ.items() if k not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    env |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, tmp_path / "probe.py"], env=env, text=True) == "2\n"
    assert list(tmp_path.glob("mtls-spark-*/*/*.nbc"))
